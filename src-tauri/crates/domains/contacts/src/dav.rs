//! The few WebDAV requests that contacts need.

use reqwest::header::{CONTENT_TYPE, ETAG, IF_MATCH, IF_NONE_MATCH, LOCATION, WWW_AUTHENTICATE};
use reqwest::{Method, Response, StatusCode, Url};
use roxmltree::Node;
use salver_core::Services;
use salver_core::secrets::Secret;

use super::account::Account;
use salver_remote::{Fault, FaultKind, is_loopback, tls};

const DAV: &str = "DAV:";
const CARDDAV: &str = "urn:ietf:params:xml:ns:carddav";
const NAMESPACES: &str = r#"xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:carddav""#;
const MOST_REDIRECTS: usize = 5;
const LARGEST_ANSWER: usize = 64 << 20;

#[derive(Clone)]
pub struct Dav {
    http: reqwest::Client,
    pub start: Url,
    sign_in: Option<(String, Secret)>,
}

/// What a server says of one resource.
pub struct Entry {
    pub url: Url,
    pub name: Option<String>,
    pub is_collection: bool,
    pub is_address_book: bool,
    pub etag: Option<String>,
    /// Changes whenever anything in a collection does.
    pub sync_token: Option<String>,
    pub principal: Option<Url>,
    pub homes: Vec<Url>,
    pub card: Option<String>,
}

pub struct Fetched {
    pub bytes: Vec<u8>,
    pub etag: Option<String>,
}

/// What a write expects to find.
#[derive(Clone, Copy)]
pub enum Expecting<'a> {
    Nothing,
    /// Sent back just as it came, with or without quotes.
    Version(&'a str),
    /// The server gives no ETag that could be matched.
    Anything,
}

impl Dav {
    /// `typed` takes the place of the stored password.
    pub async fn open(services: &Services, account: &Account, typed: Option<Secret>) -> Result<Self, Fault> {
        let start = account.url()?;
        let password = match (typed, &account.password) {
            (None, Some(reference)) => Some(services.secrets.read_for(reference, &[start.as_str()]).await?),
            (typed, _) => typed,
        };
        let http = tls::http_client(services, &start, account.ca_file.as_deref()).await?;
        Ok(Self { http, start, sign_in: account.username.clone().zip(password) })
    }

    /// `None` where nothing answers as WebDAV does.
    pub async fn list(&self, url: &Url, depth: &'static str, properties: &str) -> Result<Option<Vec<Entry>>, Fault> {
        let body = format!(
            r#"<?xml version="1.0" encoding="utf-8"?><propfind {NAMESPACES}><prop>{properties}</prop></propfind>"#
        );
        self.multistatus("PROPFIND", url, depth, body).await
    }

    pub async fn cards(&self, book: &Url, urls: &[Url]) -> Result<Vec<Entry>, Fault> {
        let hrefs: String =
            urls.iter().map(|url| format!("<href>{}</href>", url.path().replace('&', "&amp;"))).collect();
        let body = format!(
            r#"<?xml version="1.0" encoding="utf-8"?><c:addressbook-multiget {NAMESPACES}><prop><getetag/><c:address-data/></prop>{hrefs}</c:addressbook-multiget>"#
        );
        Ok(self.multistatus("REPORT", book, "0", body).await?.unwrap_or_default())
    }

    pub async fn get(&self, url: &Url) -> Result<Option<Fetched>, Fault> {
        let response = self.send("GET", url, &[], String::new()).await?;
        if matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::GONE) {
            return Ok(None);
        }
        let etag = response.headers().get(ETAG).and_then(|etag| etag.to_str().ok()).map(str::to_owned);
        let bytes = read(accepted(response)?).await?;
        if etag.as_ref().is_some_and(|etag| !etag.starts_with("W/")) {
            return Ok(Some(Fetched { bytes, etag }));
        }
        // A web server in front may strip or weaken the header. Read again after asking, so that the ETag is never
        // newer than the card.
        let etag = self.list(url, "0", "<getetag/>").await?.into_iter().flatten().find_map(|entry| entry.etag);
        let bytes = read(accepted(self.send("GET", url, &[], String::new()).await?)?).await?;
        Ok(Some(Fetched { bytes, etag }))
    }

    /// Writes a card, or with `None` deletes it. False when the server holds something else than expected.
    pub async fn write(&self, url: &Url, card: Option<&str>, expecting: Expecting<'_>) -> Result<bool, Fault> {
        let mut headers = match expecting {
            Expecting::Nothing => vec![(IF_NONE_MATCH.as_str(), "*")],
            Expecting::Version(etag) => vec![(IF_MATCH.as_str(), etag)],
            Expecting::Anything => Vec::new(),
        };
        headers.extend(card.map(|_| (CONTENT_TYPE.as_str(), "text/vcard; charset=utf-8")));
        let method = if card.is_some() { "PUT" } else { "DELETE" };
        let response = self.send(method, url, &headers, card.unwrap_or_default().to_owned()).await?;
        if response.status() == StatusCode::PRECONDITION_FAILED { Ok(false) } else { accepted(response).map(|_| true) }
    }

    async fn multistatus(
        &self,
        method: &str,
        url: &Url,
        depth: &str,
        body: String,
    ) -> Result<Option<Vec<Entry>>, Fault> {
        let headers = [("depth", depth), (CONTENT_TYPE.as_str(), "application/xml; charset=utf-8")];
        let response = self.send(method, url, &headers, body).await?;
        if response.status() != StatusCode::MULTI_STATUS {
            let is_passing = response.status().is_server_error() && response.status() != StatusCode::NOT_IMPLEMENTED;
            return if is_passing || response.status() == StatusCode::TOO_MANY_REQUESTS {
                accepted(response).map(|_| None)
            } else {
                Ok(None)
            };
        }
        let (base, bytes) = (response.url().clone(), read(response).await?);
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let document = roxmltree::Document::parse(text.trim_start()).map_err(|cause| {
            Fault::new(
                FaultKind::Refused,
                format!("{} sent an answer that Salver cannot read: {cause}.", server(&base)),
            )
        })?;
        Ok(Some(
            document
                .descendants()
                .filter(|node| node.has_tag_name((DAV, "response")))
                .filter_map(|node| entry(node, &base))
                .collect(),
        ))
    }

    /// Follows redirects itself, since an HTTP client would change the method or drop the password.
    async fn send(&self, method: &str, url: &Url, headers: &[(&str, &str)], body: String) -> Result<Response, Fault> {
        let method = Method::from_bytes(method.as_bytes()).map_err(salver_core::Error::internal)?;
        let mut url = url.clone();
        for _ in 0..=MOST_REDIRECTS {
            if !is_same_provider(&self.start, &url) {
                let message = format!(
                    "{} points to {}, which gets no password. If you trust it, set it as the address.",
                    server(&self.start),
                    url.origin().ascii_serialization()
                );
                return Err(Fault::new(FaultKind::Settings, message));
            }
            let mut request = self.http.request(method.clone(), url.clone()).body(body.clone());
            request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
            if let Some((username, password)) = &self.sign_in {
                request = request.basic_auth(username, Some(password.expose()));
            }
            let response = request.send().await.map_err(|cause| {
                let fault = Fault::of_request(&server(&url), &cause);
                // Nothing was sent, so a write is known not to have happened.
                if cause.is_connect()
                    && fault.kind == FaultKind::Unreachable
                    && [Method::PUT, Method::DELETE].contains(&method)
                {
                    Fault { kind: FaultKind::Busy, ..fault }
                } else {
                    fault
                }
            })?;
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            if response.status() == StatusCode::UNAUTHORIZED {
                let wants_token =
                    header(WWW_AUTHENTICATE).is_some_and(|it| it.starts_with("Bearer") && !it.contains("Basic"));
                let only_oauth = format!("{} needs OAuth, which Salver offers only for mail.", server(&url));
                return Err(if wants_token {
                    Fault::new(FaultKind::OauthNeeded, only_oauth)
                } else {
                    Fault::of_sign_in(&server(&url), "401 Unauthorized", false)
                });
            }
            if !response.status().is_redirection() {
                return Ok(response);
            }
            match header(LOCATION).and_then(|next| url.join(next).ok()) {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
        Err(Fault::new(FaultKind::Refused, format!("{} redirects in a circle.", server(&url))))
    }
}

pub fn server(url: &Url) -> String {
    url.authority().to_owned()
}

fn accepted(response: Response) -> Result<Response, Fault> {
    let (status, server) = (response.status(), server(response.url()));
    let (kind, cause) = match status.as_u16() {
        200..300 => return Ok(response),
        400 | 415 | 422 => (FaultKind::Refused, "it does not take this card"),
        403 | 405 => (FaultKind::Refused, "the address book may be read-only"),
        // A gateway may have passed the request on.
        502 | 504 => (FaultKind::Unreachable, "it is not answering"),
        429 | 500.. => (FaultKind::Busy, "try again later"),
        _ => (FaultKind::Refused, "it refused"),
    };
    Err(Fault::new(kind, format!("{server} answered {status}: {cause}.")))
}

async fn read(mut response: Response) -> Result<Vec<u8>, Fault> {
    let (server, mut bytes) = (server(response.url()), Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(|cause| Fault::of_request(&server, &cause))? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > LARGEST_ANSWER {
            return Err(Fault::new(
                FaultKind::Refused,
                format!("An answer of {server} is over {} MiB.", LARGEST_ANSWER >> 20),
            ));
        }
    }
    Ok(bytes)
}

/// Properties that a server lacks come back empty, so their status need not be read.
fn entry(response: Node, base: &Url) -> Option<Entry> {
    let named = |space, name| response.descendants().filter(move |node| node.has_tag_name((space, name)));
    let text = |space, name| named(space, name).find_map(|node| node.text().filter(|text| !text.trim().is_empty()));
    let hrefs = |node: Node| -> Vec<Url> {
        let hrefs = node.children().filter(|child| child.has_tag_name((DAV, "href")));
        hrefs.filter_map(|href| base.join(href.text()?.trim()).ok()).collect()
    };
    Some(Entry {
        url: hrefs(response).pop()?,
        name: text(DAV, "displayname").map(|name| name.trim().to_owned()),
        is_collection: named(DAV, "collection").next().is_some(),
        is_address_book: named(CARDDAV, "addressbook").next().is_some(),
        etag: text(DAV, "getetag").map(|etag| etag.trim().to_owned()),
        sync_token: text(DAV, "sync-token").map(str::to_owned),
        principal: named(DAV, "current-user-principal").flat_map(hrefs).next(),
        homes: named(CARDDAV, "addressbook-home-set").flat_map(hrefs).collect(),
        card: text(CARDDAV, "address-data").map(str::to_owned),
    })
}

/// iCloud keeps the cards on a sister host of the one that is signed in to. Elsewhere a sister may be a stranger's.
fn is_same_provider(start: &Url, next: &Url) -> bool {
    let (Some(own), Some(other)) = (start.host_str(), next.host_str()) else { return false };
    let domain = if own.ends_with(".icloud.com") { "icloud.com" } else { own };
    let is_within = other == domain || other.ends_with(&format!(".{domain}"));
    is_loopback(own) && is_loopback(other) || next.scheme() == "https" && is_within
}

#[test]
fn the_password_follows_only_within_a_provider() {
    let cases = [
        ("https://contacts.icloud.com", "https://p42-contacts.icloud.com:443/1/", true),
        ("https://example.test", "https://dav.example.test", true),
        ("http://127.0.0.1:1", "http://localhost:2", true),
        ("https://dav.example.test", "http://dav.example.test", false),
        ("https://dav.example.test", "https://notexample.test", false),
        ("https://mine.shared.test", "https://theirs.shared.test", false),
        ("https://example.test", "https://other.test", false),
        ("https://dav.example.test", "http://127.0.0.1", false),
    ];
    for (start, next, follows) in cases {
        assert_eq!(is_same_provider(&start.parse().unwrap(), &next.parse().unwrap()), follows, "{start} {next}");
    }
}
