//! An HTTP API that the owner has described: its address, and the credentials that Salver adds to each request.

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, StatusCode, Url};
use salver_core::secrets::{Destination, Redactor, Secret, Supplied, Supplies, is_credential};
use salver_core::text::{clip, one_line};
use salver_core::{Code, Error, Result, Services};
use serde::{Deserialize, Serialize};

use super::{Fault, FaultKind, body, is_loopback, tls};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Default)]
pub struct Endpoint {
    pub url: String,
    pub headers: Supplies,
    pub query: Supplies,
    pub ca_file: Option<PathBuf>,
    pub timeout_seconds: Option<f64>,
}

/// A request as a card shows it and a plan stores it, so without credentials.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// Its media type and its text.
    pub body: Option<(String, String)>,
}

impl Request {
    pub fn get(url: &Url) -> Self {
        Self { method: Method::GET.to_string(), url: url.to_string(), headers: Vec::new(), body: None }
    }

    pub fn only_reads(&self) -> bool {
        self.method == "GET" || self.method == "HEAD"
    }
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// An endpoint with its credentials at hand.
pub struct Line {
    pub redactor: Redactor,
    /// What messages call the server.
    name: String,
    base: Url,
    client: Client,
    headers: HeaderMap,
    query: Vec<(String, Secret)>,
    patience: Duration,
}

impl Endpoint {
    pub fn base(&self) -> Result<Url> {
        let wrong = |cause: &str| Error::new(Code::NotSetUp, format!("The address cannot be used: {cause}."));
        let url = Url::parse(self.url.trim()).map_err(|cause| wrong(&format!("{cause}. It starts with https://")))?;
        let is_secret = |(name, value): (&String, &Supplied)| match value {
            Supplied::Plain(text) => is_credential(name, text),
            Supplied::Secret { .. } | Supplied::Typed { .. } => true,
        };
        let has_credentials = self.headers.iter().chain(&self.query).any(is_secret);
        match url.scheme() {
            _ if !url.username().is_empty() || url.password().is_some() => {
                Err(wrong("a user name and a password belong in an Authorization header"))
            }
            "https" => Ok(url),
            "http" if !has_credentials || url.host_str().is_some_and(is_loopback) => Ok(url),
            "http" => Err(wrong("it must start with https://, so that no key is sent in the clear")),
            _ => Err(wrong("it must start with https://")),
        }
    }

    /// Pairs each secret in the headers and the query with the address. A faulty address gets none.
    pub fn secret_destinations(&self) -> Vec<Destination> {
        let Ok(base) = self.base() else { return Vec::new() };
        let secrets = self.headers.values().chain(self.query.values()).filter_map(Supplied::reference);
        secrets.map(|secret| (secret.clone(), base.to_string())).collect()
    }

    /// `path` is escaped already, and may have a query.
    pub fn at(&self, path: &str) -> Result<Url> {
        let mut url = self.base()?;
        let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
        let root = url.path().trim_end_matches('/').to_owned();
        url.set_path(&format!("{root}/{}", path.trim_start_matches('/')));
        let queries: Vec<_> = url.query().into_iter().chain(query).map(str::to_owned).collect();
        url.set_query(Some(queries.join("&").as_str()).filter(|query| !query.is_empty()));
        if !url.path().starts_with(&format!("{root}/")) {
            return Err(Error::invalid(format!("The path {path} leads out of the API.")));
        }
        Ok(url)
    }

    pub async fn open(&self, services: &Services) -> Result<Line> {
        self.open_with(services, Redactor::default()).await
    }

    /// Opens an endpoint whose address holds a key, which `redactor` has learnt already.
    pub async fn open_with(&self, services: &Services, mut redactor: Redactor) -> Result<Line> {
        let base = self.base()?;
        let mut headers = HeaderMap::new();
        for (name, value) in services.secrets.supply(&self.headers, &[base.as_str()], &mut redactor).await? {
            let (name, mut value) = header(&name, value.expose()).map_err(|it| Error { code: Code::NotSetUp, ..it })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let query = services.secrets.supply(&self.query, &[base.as_str()], &mut redactor).await?;
        base.query_pairs().filter(|(name, it)| is_credential(name, it)).for_each(|(_, key)| redactor.learn(&key));
        let builder = tls::http_builder(services, &base, self.ca_file.as_deref()).await?;
        // A kept connection that has gone stale would make a change's outcome unknown for no reason.
        let client = builder.pool_max_idle_per_host(0).build().map_err(Error::internal)?;
        let (name, patience) = (base.authority().to_owned(), patience(self.timeout_seconds, tls::PATIENCE));
        Ok(Line { redactor, name, base, client, headers, query, patience })
    }
}

pub fn patience(seconds: Option<f64>, usual: Duration) -> Duration {
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.clamp(0.1, 86_400.0)).ok()).unwrap_or(usual)
}

impl Line {
    /// Has messages name the service, which its owner knows better than its host.
    pub fn to_service(self, service: &str) -> Self {
        Self { name: format!("{service} ({})", self.host()), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// For a protocol that makes its own requests.
    pub fn parts(&self) -> (Client, Url, HeaderMap) {
        (self.client.clone(), self.with_query(self.base.clone()), self.headers.clone())
    }

    /// A change that may have arrived, and got no answer, is `outcome_unknown`.
    pub async fn send(&self, request: &Request) -> Result<Reply> {
        let url = Url::parse(&request.url).ok().filter(|url| url.origin() == self.base.origin());
        let url = url.ok_or_else(|| Error::new(Code::Stale, "The API's address has changed. Nothing was sent."))?;
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json, */*;q=0.5"))]);
        let media_type = request.body.iter().map(|(media_type, _)| (CONTENT_TYPE.as_str(), media_type));
        for (name, value) in request.headers.iter().map(|(name, value)| (name.as_str(), value)).chain(media_type) {
            let (name, value) = header(name, value)?;
            headers.insert(name, value);
        }
        headers.extend(self.headers.clone());
        let method = Method::from_bytes(request.method.as_bytes()).map_err(Error::internal)?;
        let mut sending = self.client.request(method, self.with_query(url)).headers(headers).timeout(self.patience);
        if !request.only_reads() {
            sending = sending.body(request.body.clone().map(|(_, text)| text).unwrap_or_default());
        }
        let mut response = sending.send().await.map_err(|error| self.broke(request, error))?;
        let body = match body::read(&mut response, |error| self.broke(request, error)).await {
            // The status has said what became of the change.
            Err(_) if !request.only_reads() => Vec::new(),
            body => body?,
        };
        Ok(Reply { status: response.status(), headers: response.headers().clone(), body })
    }

    /// The error that a status other than success stands for.
    pub fn refusal(&self, request: &Request, reply: &Reply) -> Error {
        let words = self.redactor.text(&String::from_utf8_lossy(&reply.body));
        let is_page = words.trim_start().starts_with('<');
        let words = if is_page { String::new() } else { clip(&one_line(words.trim()), 1500) };
        let said = format!("{} answered {}. {words}", self.name, reply.status);
        let quoting = |error: Error| Error { quotes_outside_text: !words.is_empty(), ..error };
        let (code, cause) = match reply.status.as_u16() {
            400 | 422 => (Code::InvalidArguments, ""),
            401 => (Code::NotSetUp, "The key was refused. It can be changed in Salver, under Connections. "),
            404 | 410 => (Code::NotFound, ""),
            409 | 412 => (Code::Conflict, ""),
            408 | 429 => (Code::Unavailable, ""),
            300..=303 | 500.. if !request.only_reads() => {
                return quoting(Fault::new(FaultKind::Unreachable, said.trim_end()).after_sending());
            }
            300..400 => (Code::UpstreamError, "Salver follows no redirect, since requests carry credentials. "),
            500.. => (Code::Unavailable, ""),
            _ => (Code::UpstreamError, ""),
        };
        quoting(Error::new(code, format!("{cause}{}", said.trim_end())))
    }

    pub fn host(&self) -> &str {
        self.base.authority()
    }

    fn broke(&self, request: &Request, error: reqwest::Error) -> Error {
        let error = error.without_url();
        let fault = if error.is_timeout() && !error.is_connect() {
            let message = format!("{} did not answer within {} seconds.", self.name, self.patience.as_secs_f64());
            Fault::new(FaultKind::Unreachable, message)
        } else {
            Fault::of_request(&self.name, &error)
        };
        if request.only_reads() || error.is_connect() { fault.into() } else { fault.after_sending() }
    }

    fn with_query(&self, mut url: Url) -> Url {
        for (name, value) in &self.query {
            url.query_pairs_mut().append_pair(name, value.expose());
        }
        url
    }
}

pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let parsed = HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok());
    parsed.ok_or_else(|| Error::invalid(format!("The header {name:?} holds a character that no header can.")))
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Escaping is not enough: many servers decode %2F before they route, and some drop what follows a semicolon.
pub fn segment(name: &str, value: &str) -> Result<String> {
    let is_odd = |text: &str| text.contains(['/', '\\']) || text.split(';').next().is_some_and(is_dots);
    if is_odd(value) || is_odd(&percent_encoding::percent_decode_str(value).decode_utf8_lossy()) {
        return Err(Error::invalid(format!(
            "{name} is one part of a path, so it cannot be empty, be only dots or hold a slash."
        )));
    }
    Ok(escaped(value))
}

fn is_dots(text: &str) -> bool {
    text.trim().chars().all(|c| c == '.')
}

/// Puts a value in place of each `{name}`, and does not look into the values.
pub fn fill(template: &str, mut value_of: impl FnMut(&str) -> Result<String>) -> Result<String> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, (name, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        filled += before;
        filled += &value_of(name)?;
        rest = after;
    }
    Ok(filled + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_in_its_segment() {
        for value in ["", ".", "..", "..;x", "a/b", "a\\b", "%2e%2e", "a%2Fb", "//example.test"] {
            assert!(segment("id", value).is_err(), "{value}");
        }
        assert_eq!(segment("id", "a b?c#d@é.{x}").unwrap(), "a%20b%3Fc%23d%40%C3%A9.%7Bx%7D");
    }

    #[test]
    fn a_path_stays_under_the_base() {
        let endpoint = Endpoint { url: "https://shop.example.test/v1/?t=1".into(), ..Endpoint::default() };
        let at = |path| endpoint.at(path).ok().map(String::from);
        assert_eq!(at("/a?b=2").unwrap(), "https://shop.example.test/v1/a?t=1&b=2");
        assert_eq!(at("//@other.example.test").unwrap(), "https://shop.example.test/v1/@other.example.test?t=1");
        assert_eq!([at("/../v2"), at("/%2e%2e/v2")], [None, None]);
    }

    #[test]
    fn a_key_goes_in_the_clear_only_to_this_machine() {
        let cases = [
            ("http://shop.example.test", "X-Shop", true),
            ("http://shop.example.test", "X-Api-Key", false),
            ("http://127.0.0.1:1", "X-Api-Key", true),
            ("https://a:b@shop.example.test", "X-Shop", false),
            ("file:///etc", "X-Shop", false),
        ];
        for (url, name, is_usable) in cases {
            let headers = Supplies::from([(name.into(), Supplied::Plain("value".into()))]);
            assert_eq!(Endpoint { url: url.into(), headers, ..Endpoint::default() }.base().is_ok(), is_usable, "{url}");
        }
    }
}
