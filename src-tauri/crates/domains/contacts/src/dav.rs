//! The few WebDAV requests that contacts need.

use reqwest::header::{ACCEPT, CONTENT_TYPE, ETAG, IF_MATCH, IF_NONE_MATCH, LOCATION, WWW_AUTHENTICATE};
use reqwest::{Method, Response, StatusCode, Url};
use salver_core::Services;
use salver_core::secrets::Secret;

use super::account::Account;
use super::entry::{Entry, entries};
use super::sign_in::SignIn;
use super::vcard::is_version_4;
use salver_remote::{Fault, FaultKind, is_loopback, tls};

const NAMESPACES: &str = r#"xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:carddav""#;
const MOST_REDIRECTS: usize = 5;
const LARGEST_ANSWER: usize = 64 << 20;

#[derive(Clone)]
pub struct Dav {
    http: reqwest::Client,
    pub start: Url,
    sign_in: Option<SignIn>,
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
        let sign_in =
            account.username.clone().zip(password).map(|(username, password)| SignIn::new(username, password));
        Ok(Self { http, start, sign_in })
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

    pub async fn takes_version_4(&self, book: &Url) -> Result<bool, Fault> {
        let entries = self.list(book, "0", "<c:supported-address-data/>").await?;
        Ok(entries.into_iter().flatten().any(|entry| entry.takes_version_4))
    }

    /// A card in whichever version the server likes to give.
    pub async fn get(&self, url: &Url) -> Result<Option<Fetched>, Fault> {
        self.get_with(url, &[]).await
    }

    /// A card in the version that it is stored in. Nextcloud and Baïkal convert every card to the version that is asked
    /// for, or else to 3.0, and only its properties tell of the stored one.
    pub async fn get_as_stored(&self, url: &Url) -> Result<Option<Fetched>, Fault> {
        let is_new = |fetched: &Fetched| is_version_4(&String::from_utf8_lossy(&fetched.bytes));
        let usual = match self.get(url).await? {
            Some(usual) if !is_new(&usual) => usual,
            other => return Ok(other),
        };
        let stored = self.list(url, "0", "<getcontentlength/><c:address-data/>").await?.and_then(|mut all| all.pop());
        let length = match stored {
            Some(Entry { card: Some(card), .. }) if is_version_4(&card) => None,
            Some(Entry { card: None, length: Some(length), .. }) if length != usual.bytes.len() => Some(length),
            _ => return Ok(Some(usual)),
        };
        let asked = self.get_with(url, &[(ACCEPT.as_str(), "text/vcard; version=4.0, */*; q=0.1")]).await?;
        Ok(asked.map(|asked| if length.is_none_or(|length| length == asked.bytes.len()) { asked } else { usual }))
    }

    async fn get_with(&self, url: &Url, headers: &[(&str, &str)]) -> Result<Option<Fetched>, Fault> {
        let response = self.send("GET", url, headers, String::new()).await?;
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
        let bytes = read(accepted(self.send("GET", url, headers, String::new()).await?)?).await?;
        Ok(Some(Fetched { bytes, etag }))
    }

    /// Writes a card, or with `None` deletes it. Gives where the server says that it is, or `None` when the server
    /// holds something else than expected.
    pub async fn write(&self, url: &Url, card: Option<&str>, expecting: Expecting<'_>) -> Result<Option<Url>, Fault> {
        let mut headers = match expecting {
            Expecting::Nothing => vec![(IF_NONE_MATCH.as_str(), "*")],
            Expecting::Version(etag) => vec![(IF_MATCH.as_str(), etag)],
            Expecting::Anything => Vec::new(),
        };
        headers.extend(card.map(|_| (CONTENT_TYPE.as_str(), "text/vcard; charset=utf-8")));
        let method = if card.is_some() { "PUT" } else { "DELETE" };
        let response = self.send(method, url, &headers, card.unwrap_or_default().to_owned()).await?;
        if response.status() == StatusCode::PRECONDITION_FAILED {
            return Ok(None);
        }
        let location = accepted(response)?.headers().get(LOCATION).and_then(|it| url.join(it.to_str().ok()?).ok());
        Ok(Some(location.unwrap_or_else(|| url.clone())))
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
        Ok(Some(entries(&document, &base)))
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
            let mut response = self.send_once(&method, &url, headers, &body).await?;
            if response.status() == StatusCode::UNAUTHORIZED
                && self.sign_in.as_ref().is_some_and(|sign_in| sign_in.learn(response.headers()))
            {
                response = self.send_once(&method, &url, headers, &body).await?;
            }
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

    async fn send_once(
        &self,
        method: &Method,
        url: &Url,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<Response, Fault> {
        let mut request = self.http.request(method.clone(), url.clone()).body(body.to_owned());
        request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        if let Some(sign_in) = &self.sign_in {
            request = sign_in.sign(request, method, url);
        }
        request.send().await.map_err(|cause| {
            let fault = Fault::of_request(&server(url), &cause);
            // Nothing was sent, so a write is known not to have happened.
            if cause.is_connect()
                && fault.kind == FaultKind::Unreachable
                && [Method::PUT, Method::DELETE].contains(method)
            {
                Fault { kind: FaultKind::Busy, ..fault }
            } else {
                fault
            }
        })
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
