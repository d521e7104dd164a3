//! A blocking client of the control API, for the command line and the desktop shell.

use std::io::{BufRead, BufReader};

pub use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use salver_core::home::Home;
use salver_core::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::presence::{self, Address};

/// Do not make, use or drop one on an async thread.
#[derive(Clone)]
pub struct ApiClient {
    http: reqwest::blocking::Client,
    address: Address,
}

impl ApiClient {
    /// Starts the host when none runs.
    pub fn connect(home: &Home) -> Result<Self> {
        Self::new(crate::launch::ensure_host(home)?)
    }

    /// Never starts a host.
    pub fn attach(home: &Home) -> Result<Self> {
        let none = || Error::new(Code::Unavailable, "Salver is not running. Open the app, or run `salver serve`.");
        Self::new(presence::find(home).ok_or_else(none)?)
    }

    fn new(address: Address) -> Result<Self> {
        // No proxy may see the owner's token. No certificates are loaded, since loopback is plain HTTP.
        let builder = reqwest::blocking::Client::builder().no_proxy().timeout(None).tls_certs_only([]);
        Ok(Self { http: builder.build().map_err(Error::internal)?, address })
    }

    pub fn url(&self) -> &str {
        &self.address.url
    }

    /// A request to `/api/` and these segments, each of which is escaped.
    pub fn request(&self, method: Method, segments: &[&str]) -> Result<RequestBuilder> {
        let mut url = reqwest::Url::parse(&self.address.url).map_err(Error::internal)?;
        url.path_segments_mut()
            .map_err(|()| Error::internal("The host's address has no path"))?
            .push("api")
            .extend(segments);
        Ok(self.http.request(method, url).bearer_auth(&self.address.owner_token))
    }

    pub fn get<T: DeserializeOwned>(&self, segments: &[&str]) -> Result<T> {
        json(self.request(Method::GET, segments)?)
    }

    pub fn query<T: DeserializeOwned>(&self, segments: &[&str], query: &impl Serialize) -> Result<T> {
        json(self.request(Method::GET, segments)?.query(query))
    }

    pub fn post<T: DeserializeOwned>(&self, segments: &[&str], body: &impl Serialize) -> Result<T> {
        self.send(Method::POST, segments, body)
    }

    pub fn send<T: DeserializeOwned>(&self, method: Method, segments: &[&str], body: &impl Serialize) -> Result<T> {
        json(self.request(method, segments)?.json(body))
    }

    /// A stream of JSON lines, such as `events`. It ends when the host stops.
    pub fn stream<T: DeserializeOwned>(&self, segments: &[&str]) -> Result<impl Iterator<Item = T> + use<T>> {
        lines(self.request(Method::GET, segments)?)
    }
}

/// Sends a request and reads its answer's JSON lines as they come.
pub fn lines<T: DeserializeOwned>(request: RequestBuilder) -> Result<impl Iterator<Item = T> + use<T>> {
    let lines = BufReader::new(checked(request)?).lines().map_while(Result::ok);
    Ok(lines.filter_map(|line| serde_json::from_str(&line).ok()))
}

/// Sends a request and reads its JSON answer.
pub fn json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    Ok(serde_json::from_slice(&checked(request)?.bytes().map_err(unreachable)?)?)
}

/// Sends a request. A refusal comes back as the host's own error.
pub fn checked(request: RequestBuilder) -> Result<Response> {
    let response = request.send().map_err(unreachable)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let body = response.text().map_err(unreachable)?;
    Err(serde_json::from_str(&body).unwrap_or_else(|_| Error::internal(format!("Salver answered {status}: {body}"))))
}

fn unreachable(cause: reqwest::Error) -> Error {
    let message = "The connection to Salver was lost. `salver status` says whether it is running.";
    Error::new(Code::Unavailable, message).with_detail(cause.without_url())
}
