//! The two requests that Salver makes: a streamed message, and the list of models.

use std::time::Duration;

use futures::StreamExt;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{RequestBuilder, Response, StatusCode, Url};
use salver_core::secrets::Secret;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sse_stream::SseStream;
use ts_rs::TS;

use super::fault::{Fault, FaultKind};
use super::{ANTHROPIC_URL, Reply};

const API_VERSION: &str = "2026-10-21";
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ListedModel {
    pub id: String,
    pub name: String,
}

pub struct Client {
    http: reqwest::Client,
    /// The server's address, without `/v1`.
    base: String,
    key: Option<Secret>,
}

impl Client {
    /// Contacts nothing. Blocks, while it loads the system's certificates.
    pub fn new(base_url: &str, key: Option<Secret>) -> Result<Self> {
        let unusable = |message: &str| Error::new(Code::NotSetUp, message);
        let base = base_url.trim().trim_end_matches('/').trim_end_matches("/messages").trim_end_matches("/v1");
        let url = Url::parse(base).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or_else(|| {
            unusable("The model's address must start with https:// or http://, as https://api.anthropic.com does.")
        })?;
        let is_local = super::is_on_this_machine(base);

        let mut headers = HeaderMap::new();
        headers.insert("anthropic-version", HeaderValue::from_static(API_VERSION));
        match &key {
            None if base == ANTHROPIC_URL => return Err(unusable("The model has no key. Add it under Connections.")),
            None => {}
            Some(_) if url.scheme() == "http" && !is_local => {
                return Err(unusable(
                    "The key would cross the network unencrypted. Use https://, or a tunnel to 127.0.0.1.",
                ));
            }
            Some(key) => {
                let value = HeaderValue::from_str(key.expose().trim());
                let mut value = value.map_err(|_| {
                    unusable("The model's key holds a line break or a control character. Set it again.")
                })?;
                value.set_sensitive(true);
                headers.insert("x-api-key", value);
            }
        }
        let builder = reqwest::Client::builder()
            .default_headers(headers)
            .user_agent(concat!("salver/", env!("CARGO_PKG_VERSION")))
            // Following a redirect would send the key to another address.
            .redirect(reqwest::redirect::Policy::none())
            // Answers are small, and a compressed one could expand to any size.
            .no_gzip()
            .no_brotli()
            .no_deflate()
            // Connections are not reused, because llama.cpp closes them even after it has agreed to keep them alive.
            .pool_max_idle_per_host(0)
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(LONGEST_SILENCE);
        let builder = if is_local { builder.no_proxy() } else { builder };
        let builder = if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        Ok(Self { http: builder.build().map_err(Error::internal)?, base: base.to_owned(), key })
    }

    /// Fills `reply` as the stream comes, so that the tokens of a stream that breaks are still counted.
    pub(crate) async fn stream(
        &self,
        request: &Value,
        reply: &mut Reply,
        mut on_progress: impl FnMut(&Reply),
    ) -> Result<(), Fault> {
        let read = async {
            let response = send(self.http.post(format!("{}/v1/messages", self.base)).json(request)).await?;
            if !response
                .headers()
                .get(CONTENT_TYPE)
                .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
            {
                return Err(FaultKind::Permanent
                    .because("The answer is not a stream of the Messages API. Check the model's address."));
            }
            let mut events = SseStream::from_bytes_stream(response.bytes_stream());
            while let Some(Ok(event)) = events.next().await {
                let Some(data) = event.data else { continue };
                let Ok(event) = serde_json::from_str(&data) else { break };
                if reply.add_event(&event)? {
                    return Ok(());
                }
                on_progress(reply);
            }
            Err(FaultKind::Temporary.because("The model's reply was cut off."))
        };
        read.await.map_err(|fault| self.without_key(fault))
    }

    /// Tests the address and the key at no cost. A server that has no list of models gives `None`.
    pub async fn models(&self) -> Result<Option<Vec<ListedModel>>> {
        let request = self.http.get(format!("{}/v1/models?limit=1000", self.base)).timeout(Duration::from_secs(20));
        let listing = match send(request).await {
            Ok(response) => response.json::<Value>().await.unwrap_or_default(),
            Err(fault) if fault.status == Some(StatusCode::NOT_FOUND) => Value::Null,
            Err(fault) => return Err(Error::conflict(self.without_key(fault).message)),
        };
        let model = |entry: &Value| {
            let id = entry["id"].as_str()?;
            Some(ListedModel { id: id.to_owned(), name: entry["display_name"].as_str().unwrap_or(id).to_owned() })
        };
        Ok(listing["data"].as_array().map(|entries| entries.iter().filter_map(model).collect()))
    }

    /// Some servers quote the key that they refuse.
    fn without_key(&self, mut fault: Fault) -> Fault {
        const SHORTEST_REAL_KEY: usize = 8;
        if let Some(key) = self.key.as_ref().map(|key| key.expose().trim()).filter(|key| key.len() >= SHORTEST_REAL_KEY)
        {
            fault.message = fault.message.replace(key, "[the key]");
        }
        fault
    }
}

async fn send(request: RequestBuilder) -> Result<Response, Fault> {
    let response = request.send().await.map_err(Fault::of_transport)?;
    let (status, headers) = (response.status(), response.headers().clone());
    if status.is_success() {
        return Ok(response);
    }
    Err(Fault::of_answer(status, &headers, &response.text().await.unwrap_or_default()))
}

#[test]
fn an_address_or_key_that_cannot_work_is_refused_before_any_request() {
    let cases = [
        ("api.example.test", Some("k"), "must start with"),
        ("localhost:8080", None, "must start with"),
        ("https://api.anthropic.com/v1/", None, "no key"),
        ("http://models.example.test", Some("k"), "unencrypted"),
        ("http://127.0.0.1:1", Some("a\nb"), "line break"),
    ];
    for (address, key, cause) in cases {
        let refusal = Client::new(address, key.map(Secret::from_text)).err().unwrap();
        assert!(refusal.message.contains(cause), "{address}: {refusal}");
    }
}
