//! `[http] allow`: the hosts that are fetched without asking, and the private addresses that may be reached at all.

use std::net::{IpAddr, SocketAddr};

use reqwest::Url;
use salver_core::settings::{Edit, Values};
use salver_core::{Code, Error, Result, Services};
use serde::Deserialize;

use super::addresses::is_public;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    allow: Vec<String>,
}

/// As the owner wrote them.
pub fn allowed_hosts(settings: &Values) -> Result<Vec<String>> {
    Ok(settings.section::<Section>("http")?.unwrap_or_default().allow)
}

/// Whether an entry names this address's host.
pub fn is_allowed(settings: &Values, url: &str) -> bool {
    Allow::of(settings).ok().zip(Url::parse(url).ok()).is_some_and(|(allow, url)| allow.covers(&url))
}

pub async fn set_allowed(services: &Services, host: String, is_allowed: bool) -> Result<()> {
    let host = host.trim().to_owned();
    allowed_hosts(&services.settings.current())?;
    if is_allowed && Entry::parse(&host).is_none() {
        return Err(Error::invalid(not_a_host(&host)));
    }
    let edit = move |settings: &Values| {
        let mut hosts = allowed_hosts(settings).unwrap_or_default();
        hosts.retain(|other| other.trim() != host);
        hosts.extend(is_allowed.then_some(host));
        vec![Edit::set_list(&["http", "allow"], &hosts)]
    };
    services.settings.edit(edit).await
}

struct Entry {
    /// As a URL spells it.
    host: String,
    /// `None` for any.
    port: Option<u16>,
    has_subdomains: bool,
}

impl Entry {
    /// A pasted `https://example.com/` will do. A path will not, since it would seem to narrow the entry.
    fn parse(written: &str) -> Option<Self> {
        let written = written.trim();
        let rest = written.split_once("://").map_or(written, |(_, rest)| rest).trim_end_matches('/');
        let (has_subdomains, rest) = rest.strip_prefix("*.").map_or((false, rest), |domain| (true, domain));
        let rest = rest.parse::<std::net::Ipv6Addr>().map_or_else(|_| rest.to_owned(), |bare| format!("[{bare}]"));
        if rest.contains(['/', '?', '#', '@', '*']) {
            return None;
        }
        let url = Url::parse(&format!("http://{rest}")).ok()?;
        let port = rest.rsplit_once(':').and_then(|(_, port)| port.parse().ok());
        Some(Self { host: host_of(&url), port, has_subdomains })
    }

    fn covers(&self, host: &str, port: u16) -> bool {
        let is_below = self.has_subdomains && host.strip_suffix(&self.host).is_some_and(|front| front.ends_with('.'));
        (host == self.host || is_below) && self.port.is_none_or(|own| own == port)
    }
}

pub struct Allow(Vec<Entry>);

impl Allow {
    pub fn of(settings: &Values) -> Result<Self> {
        let wrong =
            |host: &String| Error::new(Code::NotSetUp, format!("salver.toml, [http] allow: {}", not_a_host(host)));
        let entries = allowed_hosts(settings)?;
        entries.iter().map(|host| Entry::parse(host).ok_or_else(|| wrong(host))).collect::<Result<_>>().map(Self)
    }

    pub fn covers(&self, url: &Url) -> bool {
        self.0.iter().any(|entry| entry.covers(&host_of(url), url.port_or_known_default().unwrap_or_default()))
    }

    /// Whether an entry names this very host, and not only a domain above it.
    pub fn names(&self, url: &Url) -> bool {
        let (host, port) = (host_of(url), url.port_or_known_default().unwrap_or_default());
        self.0.iter().any(|entry| entry.host == host && entry.covers(&host, port))
    }

    /// An allowed name is not enough for a private address, since whoever owns the name chooses where it leads.
    pub fn reaches(&self, address: SocketAddr) -> Result<()> {
        let address = SocketAddr::new(address.ip().to_canonical(), address.port());
        let names_it = |entry: &Entry| {
            let is_it =
                ip_of(&entry.host) == Some(address.ip()) || entry.host == "localhost" && is_localhost(address.ip());
            is_it && entry.port.is_none_or(|port| port == address.port())
        };
        if is_public(address.ip()) || self.0.iter().any(names_it) {
            return Ok(());
        }
        let message = format!(
            "{address} is on this machine or a private network, so it is not fetched. To permit it, add {address} to \
             the allowed hosts, under Connections or [http] allow."
        );
        Err(Error::new(Code::DeniedByPolicy, message).advise("Only the owner can do that."))
    }

    /// What can be told without looking a name up, which would already carry it out.
    pub fn may_reach(&self, url: &Url) -> Result<()> {
        let host = host_of(url);
        let is_local = host == "localhost" || host.ends_with(".localhost");
        let Some(ip) = ip_of(&host).or(is_local.then_some([127, 0, 0, 1].into())) else { return Ok(()) };
        self.reaches(SocketAddr::new(ip, url.port_or_known_default().unwrap_or_default()))
    }
}

/// The entry that would allow this URL's host.
pub fn entry_for(url: &Url) -> String {
    host_of(url) + &url.port().map(|port| format!(":{port}")).unwrap_or_default()
}

pub fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().trim_end_matches('.').to_owned()
}

pub fn ip_of(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|ip| ip.to_canonical())
}

fn is_localhost(ip: IpAddr) -> bool {
    ip == IpAddr::from([127, 0, 0, 1]) || ip == IpAddr::from(std::net::Ipv6Addr::LOCALHOST)
}

fn not_a_host(written: &str) -> String {
    format!(
        "\"{written}\" is not a host. Write one such as example.com, *.example.com or 127.0.0.1:8080, with no path."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allow(hosts: &[&str]) -> Result<Allow> {
        Allow::of(&Values::parse(&format!("[http]\nallow = {hosts:?}")).unwrap())
    }

    #[test]
    fn an_entry_covers_its_own_host_and_no_lookalike() {
        let allow = allow(&[" https://Example.test/ ", "*.docs.test", "api.test:80", "bücher.test"]).unwrap();
        let cases = [
            ("https://example.test.:8443/x", true),
            ("https://a.example.test", false),
            ("https://example.test.other.test", false),
            ("https://example.test@other.test", false),
            ("https://a.b.docs.test", true),
            ("https://notdocs.test", false),
            ("http://api.test", true),
            ("https://api.test", false),
            ("https://xn--bcher-kva.test", true),
        ];
        for (url, expected) in cases {
            assert_eq!(allow.covers(&url.parse().unwrap()), expected, "{url}");
        }
    }

    #[test]
    fn a_private_address_needs_an_entry_of_its_own() {
        let allow = allow(&["example.test", "127.0.0.1:8080", "localhost:3000", "fd00::1"]).unwrap();
        let cases = [
            ("http://127.0.0.1:8080", true),
            ("http://localhost:8080", true),
            ("http://[::1]:3000", true),
            ("http://[fd00::1]:9", true),
            ("http://127.0.0.1:8081", false),
            ("http://2130706433", false),
            ("http://0x7f.1", false),
            ("http://[::ffff:127.0.0.1]", false),
            ("http://a.localhost", false),
            ("http://169.254.169.254", false),
        ];
        for (url, expected) in cases {
            assert_eq!(allow.may_reach(&url.parse().unwrap()).is_ok(), expected, "{url}");
        }
        assert!(allow.reaches("10.0.0.1:443".parse().unwrap()).is_err(), "an allowed name may lead there");
    }

    #[test]
    fn an_entry_that_is_no_host_is_named() {
        for entry in ["example.test/docs", "*", "", "a b"] {
            assert!(allow(&[entry]).err().unwrap().message.contains(&format!("\"{entry}\" is not a host")));
        }
    }
}
