//! The way to a host: straight to addresses that were checked, or through the system's proxy.

use std::net::SocketAddr;
use std::time::Duration;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use reqwest::{Client, ClientBuilder, Proxy, Url, redirect};
use salver_core::files::blocking;
use salver_core::{Code, Error, Result};
use salver_remote::addresses::{is_public, is_stand_in};
use salver_remote::allow::{Allow, entry_for, host_of, ip_of};

/// On a network that only a proxy leads out of, a look-up may never be answered.
const LOOK_UP_BESIDE_PROXY: Duration = Duration::from_secs(5);
/// Names that only a private network knows.
const LOCAL_DOMAINS: [&str; 10] =
    ["corp", "home", "home.arpa", "internal", "intranet", "lan", "local", "localdomain", "localhost", "private"];

pub(super) struct Route {
    pub client: Client,
    /// What a failure should say of the proxy, starting with a space. Empty without one.
    pub remark: String,
}

#[derive(Debug, PartialEq)]
enum Way {
    /// To these addresses only, so a name cannot change its answer in between.
    Direct(Vec<SocketAddr>),
    Proxy,
}

impl Route {
    pub async fn to(url: &Url, allow: &Allow) -> Result<Self> {
        let proxy = system_proxy(url).await?;
        let found = match proxy {
            Some(_) => tokio::time::timeout(LOOK_UP_BESIDE_PROXY, look_up(url)).await.unwrap_or_default(),
            None => look_up(url).await,
        };
        let way = choose(url, &found, proxy.is_some(), allow)?;
        let remark = match (&way, &proxy) {
            (Way::Proxy, Some(proxy)) => format!(" It went through the proxy {}.", proxy.uri()),
            (_, Some(_)) if !may_hand_over(url, allow) && !is_local(url) => format!(" {}", plain_http_advice(url)),
            _ => String::new(),
        };
        let builder = Client::builder().no_proxy().redirect(redirect::Policy::none());
        let builder = match (way, proxy) {
            (Way::Direct(addresses), _) => builder.resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses),
            (Way::Proxy, proxy) => through(builder, &proxy.ok_or_else(|| Error::internal("There is no proxy"))?)?,
        };
        let builder = builder.user_agent(concat!("Salver/", env!("CARGO_PKG_VERSION")));
        Ok(Self { client: blocking(move || builder.build().map_err(Error::internal)).await?, remark })
    }
}

/// From the environment, or else the settings of macOS or Windows. A SOCKS proxy is passed over.
async fn system_proxy(url: &Url) -> Result<Option<Intercept>> {
    let Ok(origin) = url.origin().ascii_serialization().parse() else { return Ok(None) };
    let proxy = blocking(move || Ok(Matcher::from_system().intercept(&origin))).await?;
    Ok(proxy.filter(|proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https"))))
}

fn through(builder: ClientBuilder, found: &Intercept) -> Result<ClientBuilder> {
    let proxy = Proxy::all(found.uri().to_string()).map_err(Error::internal)?;
    Ok(builder.proxy(found.basic_auth().cloned().into_iter().fold(proxy, Proxy::custom_http_auth)))
}

/// Empty when the name is not known.
async fn look_up(url: &Url) -> Vec<SocketAddr> {
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    match ip_of(host) {
        Some(ip) => vec![SocketAddr::new(ip, port)],
        // RFC 6761 has these fail without a question to anyone.
        None if host.ends_with(".invalid") => Vec::new(),
        None => tokio::net::lookup_host((host, port)).await.map(Iterator::collect).unwrap_or_default(),
    }
}

/// `found` is what the host's name leads to from this machine.
fn choose(url: &Url, found: &[SocketAddr], has_proxy: bool, allow: &Allow) -> Result<Way> {
    let is_name = ip_of(&host_of(url)).is_none();
    let is_hidden = |address: &SocketAddr| is_name && is_stand_in(address.ip());
    let may_hand_over = may_hand_over(url, allow);
    if has_proxy && may_hand_over && found.iter().all(|address| is_public(address.ip()) || is_hidden(address)) {
        return Ok(Way::Proxy);
    }
    let is_open = |address: &SocketAddr| allow.reaches(*address).is_ok() || may_hand_over && is_hidden(address);
    let open: Vec<_> = found.iter().copied().filter(is_open).collect();
    if !open.is_empty() {
        return Ok(Way::Direct(open));
    }
    if !is_local(url) && (found.iter().any(is_hidden) || has_proxy && found.is_empty()) {
        return Err(Error::new(Code::DeniedByPolicy, plain_http_advice(url)));
    }
    let unknown = || Error::new(Code::Unavailable, format!("The host {} was not found.", host_of(url)));
    Err(found.first().and_then(|first| allow.reaches(*first).err()).unwrap_or_else(unknown))
}

/// Whether a proxy or a VPN may be left to find the address, which Salver then cannot check. Over HTTPS, a name that
/// leads somewhere else meets the wrong certificate, and no request is sent. Plain HTTP takes the owner's word.
fn may_hand_over(url: &Url, allow: &Allow) -> bool {
    ip_of(&host_of(url)).is_some() || !is_local(url) && (url.scheme() == "https" || allow.names(url))
}

fn is_local(url: &Url) -> bool {
    let host = host_of(url);
    !host.contains('.') || LOCAL_DOMAINS.iter().any(|domain| host.ends_with(&format!(".{domain}")))
}

fn plain_http_advice(url: &Url) -> String {
    format!(
        "Through a proxy or a VPN, Salver cannot see where a plain http:// address leads. Use https://, or add {} itself \
         to the allowed hosts, under Connections or [http] allow.",
        entry_for(url)
    )
}

#[test]
fn a_proxy_or_a_vpn_opens_no_private_address() {
    let settings = "[http]\nallow = [\"named.test\", \"*.wide.test\", \"nas.local\", \"10.0.0.2\"]";
    let allow = Allow::of(&salver_core::settings::Values::parse(settings).unwrap()).unwrap();
    // The address, what its name leads to, and the way without a proxy and with one.
    let cases = [
        ("https://a.test", "1.1.1.1", "1.1.1.1", "proxy"),
        ("https://a.test", "", "not found", "proxy"),
        ("https://a.test", "198.18.0.84", "198.18.0.84", "proxy"),
        ("https://a.test", "fc00::1 198.19.0.1", "198.19.0.1", "198.19.0.1"),
        ("https://a.test", "1.1.1.1 127.0.0.1", "1.1.1.1", "1.1.1.1"),
        ("https://named.test", "10.0.0.1", "private", "private"),
        ("https://named.test", "10.0.0.2", "10.0.0.2", "10.0.0.2"),
        ("http://named.test", "198.18.0.84", "198.18.0.84", "proxy"),
        ("http://named.test", "", "not found", "proxy"),
        ("http://a.wide.test", "1.1.1.1", "1.1.1.1", "1.1.1.1"),
        ("http://a.wide.test", "198.18.0.84", "Use https", "Use https"),
        ("http://a.test", "", "not found", "Use https"),
        ("http://1.1.1.1", "1.1.1.1", "1.1.1.1", "proxy"),
        ("https://198.18.0.84", "198.18.0.84", "private", "private"),
        ("https://nas.local", "198.18.0.84", "private", "private"),
        ("https://nas.local.", "", "not found", "not found"),
        ("https://router", "", "not found", "not found"),
        ("https://WIKI.Private", "", "not found", "not found"),
        ("https://a.localhost", "127.0.0.1", "private", "private"),
        ("https://0x7f.1", "127.0.0.1", "private", "private"),
        ("https://[::ffff:10.0.0.1]", "10.0.0.1", "private", "private"),
        ("https://[fd00::1]", "fd00::1", "private", "private"),
        ("https://a.test", "64:ff9b::a00:1", "private", "private"),
    ];
    for (url, found, direct, proxied) in cases {
        let found: Vec<_> = found.split_whitespace().map(|ip| SocketAddr::new(ip.parse().unwrap(), 443)).collect();
        for (has_proxy, expected) in [(false, direct), (true, proxied)] {
            let way = match choose(&url.parse().unwrap(), &found, has_proxy, &allow) {
                Ok(Way::Proxy) => "proxy".to_owned(),
                Ok(Way::Direct(open)) => open.iter().map(|it| it.ip().to_string()).collect(),
                Err(error) => {
                    let mut causes = ["not found", "private", "Use https"].into_iter();
                    causes.find(|cause| error.message.contains(cause)).unwrap().to_owned()
                }
            };
            assert_eq!(way, expected, "{url} {found:?} {has_proxy}");
        }
    }
}
