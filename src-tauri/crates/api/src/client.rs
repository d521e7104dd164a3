//! A blocking client, for the command line and the desktop shell.

use std::io::{BufRead, BufReader};

use reqwest::blocking::{RequestBuilder, Response};
use salver_core::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Endpoint, Lines, Upload};

/// This client blocks, so it must not be made, used or dropped on an async thread.
#[derive(Clone)]
pub struct ApiClient {
    http: reqwest::blocking::Client,
    url: String,
    owner_token: String,
}

impl ApiClient {
    pub fn new(url: String, owner_token: String) -> Result<Self> {
        // No proxy may see the owner's token. No certificates are loaded, since loopback is plain HTTP.
        let builder = reqwest::blocking::Client::builder().no_proxy().timeout(None).tls_certs_only([]);
        Ok(Self { http: builder.build().map_err(Error::internal)?, url, owner_token })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Calls an endpoint. If the host refuses, its own error is returned.
    pub fn call<E>(&self, call: E) -> Result<E::Reply>
    where
        E: Endpoint<Query: WriteQuery, Body: WriteBody, Reply: DeserializeOwned>,
    {
        Ok(serde_json::from_slice(&self.send(call)?.bytes().map_err(unreachable)?)?)
    }

    /// Gives each line as it comes. The lines end early when the host stops.
    pub fn follow<E, T: DeserializeOwned>(&self, call: E) -> Result<impl Iterator<Item = T> + use<E, T>>
    where
        E: Endpoint<Query: WriteQuery, Body: WriteBody, Reply = Lines<T>>,
    {
        let lines = BufReader::new(self.send(call)?).lines().map_while(Result::ok);
        Ok(lines.filter_map(|line| serde_json::from_str(&line).ok()))
    }

    fn send<E: Endpoint<Query: WriteQuery, Body: WriteBody>>(&self, call: E) -> Result<Response> {
        let (path, query, body) = call.into_parts();
        let request = self.http.request(E::METHOD, format!("{}/api{path}", self.url)).bearer_auth(&self.owner_token);
        checked(body.write(query.write(request)))
    }
}

fn checked(request: RequestBuilder) -> Result<Response> {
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

pub trait WriteQuery {
    fn write(self, request: RequestBuilder) -> RequestBuilder;
}

impl WriteQuery for () {
    fn write(self, request: RequestBuilder) -> RequestBuilder {
        request
    }
}

impl<T: Serialize> WriteQuery for (T,) {
    fn write(self, request: RequestBuilder) -> RequestBuilder {
        request.query(&self.0)
    }
}

pub trait WriteBody {
    fn write(self, request: RequestBuilder) -> RequestBuilder;
}

impl WriteBody for () {
    fn write(self, request: RequestBuilder) -> RequestBuilder {
        request
    }
}

impl<T: Serialize> WriteBody for (T,) {
    fn write(self, request: RequestBuilder) -> RequestBuilder {
        request.json(&self.0)
    }
}

impl<const MOST_BYTES: usize> WriteBody for (Upload<MOST_BYTES>,) {
    fn write(self, request: RequestBuilder) -> RequestBuilder {
        request.body(self.0.0)
    }
}
