//! Requests to one provider: its address, its key, and the reading of a stream.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Response, Url};
use salver_core::files::blocking;
use salver_core::secrets::Secret;
use salver_core::{Error, Result, Services};
use serde_json::Value;
use sse_stream::SseStream;

use super::Reply;
use super::chat::Chunks;
use super::fault::{Fault, FaultKind};
use super::providers::{ANTHROPIC_URL, Api, OPENAI_URL, Provider, not_set_up};

const API_VERSION: &str = "2026-10-21";
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const LONGEST_LOOK_UP: Duration = Duration::from_secs(15);

pub(super) struct Client {
    pub api: Api,
    /// Whether the server is on this machine or is reached without TLS, as no hosted provider is.
    pub is_self_hosted: bool,
    http: reqwest::Client,
    /// What the API's paths are added to. It usually ends in `/v1`.
    base: String,
    key: Option<Key>,
}

struct Key {
    secret: Secret,
    plain: HeaderValue,
    bearer: HeaderValue,
    goes_as_bearer: AtomicBool,
}

impl Client {
    /// Uses the key that the provider's settings point to, unless one is `typed`. Contacts nothing.
    pub async fn open(services: &Services, provider: &Provider, typed: Option<Secret>) -> Result<Self> {
        let key = match (typed, &provider.api_key) {
            (None, Some(reference)) => Some(services.secrets.read_for(reference, &[provider.address()]).await?),
            (typed, _) => typed,
        };
        let provider = provider.clone();
        blocking(move || Self::new(&provider, key)).await
    }

    /// Blocks, while it loads the system's certificates.
    fn new(provider: &Provider, key: Option<Secret>) -> Result<Self> {
        let base = base_of(provider);
        let url = Url::parse(&base).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or_else(|| {
            not_set_up("The model's address must start with https:// or http://, as https://api.anthropic.com does.")
        })?;
        let (is_local, is_plain) = (provider.is_on_this_machine(), url.scheme() == "http");
        let needs_key = [ANTHROPIC_URL, OPENAI_URL, "https://openrouter.ai/"]
            .iter()
            .any(|known| Url::parse(known).is_ok_and(|known| known.origin() == url.origin()));
        if key.is_none() && needs_key {
            return Err(not_set_up("The model has no key. Add it under Connections."));
        }
        if key.is_some() && is_plain && !is_local {
            return Err(not_set_up(
                "The key would cross the network unencrypted. Use https://, or a tunnel to 127.0.0.1.",
            ));
        }
        let key = key.map(|secret| Key::new(secret, provider.api)).transpose()?;

        let mut headers = HeaderMap::new();
        if provider.api == Api::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static(API_VERSION));
        }
        if let Some(workspace) = &provider.workspace_id {
            headers.insert("anthropic-workspace-id", header_value("workspace id", workspace.trim())?);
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
            .connect_timeout(Duration::from_secs(10));
        let is_self_hosted = is_local || is_plain;
        // A model on a CPU is silent for as long as it reads its prompt, so only the run's own time limit binds it.
        let builder = if is_self_hosted { builder } else { builder.read_timeout(LONGEST_SILENCE) };
        let builder = if is_local { builder.no_proxy() } else { builder };
        let builder = if is_plain { builder.tls_certs_only([]) } else { builder };
        Ok(Self { api: provider.api, is_self_hosted, http: builder.build().map_err(Error::internal)?, base, key })
    }

    /// Fills `reply` as the stream comes, so that the tokens of a stream that breaks are still counted.
    pub async fn stream(
        &self,
        body: &Value,
        reply: &mut Reply,
        mut on_progress: impl FnMut(&Reply),
    ) -> Result<(), Fault> {
        let (path, api_name) = match self.api {
            Api::Anthropic => ("messages", "the Messages API"),
            Api::Openai => ("chat/completions", "Chat Completions"),
        };
        let read = async {
            let response = self.send(|| self.http.post(format!("{}/{path}", self.base)).json(body)).await?;
            let kind = response.headers().get(CONTENT_TYPE);
            if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
                let answer = response.json::<Value>().await.unwrap_or_default();
                return Err(match &answer["error"] {
                    Value::Null => FaultKind::Permanent
                        .because(format!("The answer is not a stream of {api_name}. Check the model's address.")),
                    error => Fault::of_event(error),
                });
            }
            let mut events = SseStream::from_bytes_stream(response.bytes_stream());
            let mut chunks = Chunks::default();
            while let Some(Ok(event)) = events.next().await {
                let Some(data) = event.data.filter(|data| !data.trim().is_empty()) else { continue };
                // The `[DONE]` of Chat Completions ends the loop here too.
                let Ok(event) = serde_json::from_str(&data) else { break };
                reply.has_begun = true;
                match self.api {
                    Api::Anthropic if reply.add_event(&event)? => return Ok(()),
                    Api::Anthropic => {}
                    Api::Openai => chunks.add(&event, reply)?,
                }
                on_progress(reply);
            }
            if self.api == Api::Openai && chunks.finish(reply) {
                return Ok(());
            }
            Err(FaultKind::Outage.because("The model's reply was cut off."))
        };
        read.await.map_err(|fault| self.without_key(fault))
    }

    pub async fn listing(&self) -> Result<Value, Fault> {
        let query = if self.api == Api::Anthropic { "?limit=1000" } else { "" };
        self.get(format!("{}/models{query}", self.base)).await
    }

    /// Asks for a path of the server's own API, which lies beside `/v1`. A server that has no such path gives null.
    pub async fn native(&self, path: &str) -> Value {
        self.get(format!("{}{path}", self.base.trim_end_matches("/v1"))).await.unwrap_or_default()
    }

    async fn get(&self, url: String) -> Result<Value, Fault> {
        let response = self.send(|| self.http.get(&url).timeout(LONGEST_LOOK_UP)).await;
        Ok(response.map_err(|fault| self.without_key(fault))?.json().await.unwrap_or_default())
    }

    /// Servers of the Messages API take the key as `x-api-key` or as a bearer token, and may refuse a request that has
    /// both. So the second form is tried when the first is refused, and is kept if it works.
    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Response, Fault> {
        let Some(key) = &self.key else { return self.send_once(request()).await };
        let as_bearer = || self.send_once(request().header(AUTHORIZATION, key.bearer.clone()));
        if key.goes_as_bearer.load(Ordering::Relaxed) {
            return as_bearer().await;
        }
        let first = self.send_once(request().header(HeaderName::from_static("x-api-key"), key.plain.clone())).await;
        let is_denied = |answer: &Result<Response, Fault>| answer.as_ref().is_err_and(Fault::is_denial);
        if !is_denied(&first) {
            return first;
        }
        let second = as_bearer().await;
        if is_denied(&second) {
            return first;
        }
        key.goes_as_bearer.store(true, Ordering::Relaxed);
        second
    }

    async fn send_once(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let response = request.send().await.map_err(|cause| Fault::of_transport(cause, self.is_self_hosted))?;
        let (status, headers) = (response.status(), response.headers().clone());
        if status.is_success() {
            return Ok(response);
        }
        Err(Fault::of_answer(status, &headers, &response.text().await.unwrap_or_default()))
    }

    /// Some servers quote the key that they refuse.
    fn without_key(&self, mut fault: Fault) -> Fault {
        const SHORTEST_REAL_KEY: usize = 8;
        let key = self.key.as_ref().map(|key| key.secret.expose().trim());
        if let Some(key) = key.filter(|key| key.len() >= SHORTEST_REAL_KEY) {
            fault.message = fault.message.replace(key, "[the key]");
        }
        fault
    }
}

impl Key {
    fn new(secret: Secret, api: Api) -> Result<Self> {
        let text = secret.expose().trim();
        let (mut plain, mut bearer) = (header_value("key", text)?, header_value("key", &format!("Bearer {text}"))?);
        plain.set_sensitive(true);
        bearer.set_sensitive(true);
        Ok(Self { secret, plain, bearer, goes_as_bearer: (api == Api::Openai).into() })
    }
}

fn header_value(what: &str, text: &str) -> Result<HeaderValue> {
    HeaderValue::from_str(text)
        .map_err(|_| not_set_up(format!("The model's {what} holds a line break or a control character. Set it again.")))
}

/// People paste an address with or without its `/v1`, and with or without the path of the request.
fn base_of(provider: &Provider) -> String {
    let typed = provider.address().trim().trim_end_matches('/');
    match provider.api {
        Api::Anthropic => format!("{}/v1", typed.trim_end_matches("/messages").trim_end_matches("/v1")),
        Api::Openai if Url::parse(typed).is_ok_and(|url| url.path() == "/") => format!("{typed}/v1"),
        Api::Openai => typed.trim_end_matches("/chat/completions").to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(api: Api, address: &str) -> Provider {
        Provider { api, base_url: Some(address.into()), ..Provider::default() }
    }

    #[test]
    fn an_address_or_key_that_cannot_work_is_refused_before_any_request() {
        let cases = [
            ("api.example.test", Some("k"), "must start with"),
            ("localhost:8080", None, "must start with"),
            ("https://api.anthropic.com/v1/", None, "no key"),
            ("https://api.openai.com/v1", None, "no key"),
            ("http://models.example.test", Some("k"), "unencrypted"),
            ("http://127.0.0.1:1", Some("a\nb"), "line break"),
        ];
        for (address, key, cause) in cases {
            for api in [Api::Anthropic, Api::Openai] {
                let refusal = Client::new(&at(api, address), key.map(Secret::from_text)).err().unwrap();
                assert!(refusal.message.contains(cause), "{address}: {refusal}");
            }
        }
    }

    #[test]
    fn an_address_is_taken_as_people_paste_it() {
        let cases = [
            (Api::Anthropic, "https://a.test", "https://a.test/v1"),
            (Api::Anthropic, " https://a.test/api/v1/messages/ ", "https://a.test/api/v1"),
            (Api::Openai, "http://a.test:8080/", "http://a.test:8080/v1"),
            (Api::Openai, "https://a.test/api/v1/chat/completions", "https://a.test/api/v1"),
            (Api::Openai, "https://a.test/v1beta/openai/", "https://a.test/v1beta/openai"),
        ];
        for (api, typed, base) in cases {
            assert_eq!(base_of(&at(api, typed)), base);
        }
    }
}
