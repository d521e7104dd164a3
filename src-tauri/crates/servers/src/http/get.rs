//! The tool that fetches, and what a model gets of the answer.

use std::collections::BTreeMap;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use salver_core::text::clip;
use salver_core::tool::{Action, Applied, Call, Fact, Output, Plan, Preview, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::allow::{Allow, entry_for};
use super::fetch::{self, Fetched};
use super::text::{is_text, readable};
use super::{Http, captures};

/// These would change where the request goes, or how it is framed.
const OWN_HEADERS: [&str; 7] =
    ["host", "content-length", "transfer-encoding", "connection", "upgrade", "te", "accept-encoding"];
const MOST_HEADERS: usize = 40;

/// Fetches one URL with GET, and returns its status, headers and body: a web page as readable text, JSON as JSON, and a
/// binary file as an exportId, which Obsidian_attachExport can save in the vault. It cannot search the web, post or log
/// in. The owner is asked first unless they have allowed the host, so keep private data out of the URL. While the
/// result has nextOffset, pass it and captureId to Http_readResponse instead of fetching again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Get {
    /// The whole address, such as https://example.com/prices?year=2026.
    url: String,
    /// Request headers, such as {"Accept": "application/json"}.
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    url: String,
    status: u16,
    headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    export_id: Option<String>,
    #[serde(flatten)]
    place: Option<captures::Place>,
    /// Raw, so that 399.00 and long ids stay as they were sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Box<RawValue>>,
}

impl Action<Http> for Get {
    const NAME: &str = "Http_get";
    const TITLE: &str = "Fetch a web address";
    const TRAITS: Traits = Traits { sends_outside: true, returns_outside_text: true, ..Traits::DESTRUCTIVE };
    type Change = Self;

    async fn plan(self, http: &Http, _: &Call) -> Result<Plan<Self>> {
        let (url, allow) = (fetch::parse(&self.url, None)?, Allow::of(&http.services.settings.current())?);
        allow.may_reach(&url)?;
        self.header_map()?;
        let host = entry_for(&url);
        let mut preview = Preview::new(format!("Fetch from {host}"), clip(url.path(), 80)).text("Address", &url);
        for (name, value) in url.query_pairs().take(MOST_HEADERS) {
            preview = preview.text("Sends", format!("{name} = {value}"));
        }
        for (name, value) in &self.headers {
            preview = preview.text("Header", format!("{name}: {value}"));
        }
        let plan = Plan::new(self, preview).fact(Fact::Host { host });
        Ok(if allow.covers(&url) { plan.already_allowed() } else { plan })
    }

    async fn apply(get: Self, http: &Http, call: &Call) -> Result<Applied> {
        let allow = Allow::of(&http.services.settings.current())?;
        let Fetched { url, status, headers, body, onward } =
            fetch::fetch(fetch::parse(&get.url, None)?, get.header_map()?, &allow).await?;
        let note = onward.map(|next| format!("This redirects to a host that is not allowed. To go on, fetch {next}"));
        let mut answer = Answer {
            url: url.to_string(),
            status: status.as_u16(),
            headers: listed(&headers),
            note,
            ..Answer::default()
        };

        let content_type =
            headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default().to_lowercase();
        let media_type = content_type.split(';').next().unwrap_or_default().trim().to_owned();
        if is_text(&media_type, &body) {
            let is_json = media_type.ends_with("json");
            let (text, caveat) = readable(&body, &content_type).await;
            answer.note = answer.note.or(caveat.map(str::to_owned));
            let (part, place) = captures::keep(http, text).await?;
            let whole_json = (is_json && place.next_offset.is_none()).then(|| RawValue::from_string(part.clone()).ok());
            answer.body = Some(whole_json.flatten().map_or_else(|| serde_json::value::to_raw_value(&part), Ok)?);
            answer.place = Some(place);
        } else {
            let last = url.path_segments().and_then(|mut names| names.next_back()).unwrap_or_default();
            let mut name = percent_encoding::percent_decode_str(last).decode_utf8_lossy().into_owned();
            if let Some([extension, ..]) =
                mime_guess::get_mime_extensions_str(&media_type).filter(|_| !name.contains('.'))
            {
                name = format!("{}.{extension}", if name.is_empty() { "download" } else { &name });
            }
            answer.note =
                Some(format!("The body is not text. Its {} bytes are saved as the export {name}.", body.len()));
            let media_type = if media_type.is_empty() { "application/octet-stream" } else { &media_type };
            answer.export_id = Some(http.services.exports.create(call, &name, media_type, body).await?.id);
        }
        Ok(Output::json(&answer)?.into())
    }

    async fn settle(_: Self, _: &Http, _: &Call) -> Result<Settled> {
        Ok(Settled::Unknown)
    }
}

impl Get {
    fn header_map(&self) -> Result<HeaderMap> {
        let header = |(name, value): (&String, &String)| {
            let parsed = HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok());
            let wrong = || {
                Error::invalid(format!(
                    "The header {name:?} is set by Salver, or holds a character that no header can."
                ))
            };
            parsed.filter(|(name, _)| !OWN_HEADERS.contains(&name.as_str())).ok_or_else(wrong)
        };
        if self.headers.len() > MOST_HEADERS {
            return Err(Error::invalid(format!("There are over {MOST_HEADERS} headers.")));
        }
        self.headers.iter().map(header).collect()
    }
}

fn listed(headers: &HeaderMap) -> BTreeMap<String, String> {
    let joined = |name: &HeaderName| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        (name.to_string(), clip(&values.join(", "), 300))
    };
    headers.keys().take(MOST_HEADERS).map(joined).collect()
}
