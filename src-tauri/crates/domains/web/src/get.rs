//! The tool that fetches, and what a model gets of the answer.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use salver_core::secrets::Redactor;
use salver_core::text::clip;
use salver_core::tool::{Action, Applied, Call, Fact, Limit, Plan, Preview, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Http;
use super::fetch::{self, Fetched};
use salver_remote::allow::{Allow, entry_for};
use salver_remote::body::Shown;

/// These would change where the request goes, or how it is framed.
const OWN_HEADERS: [&str; 7] =
    ["host", "content-length", "transfer-encoding", "connection", "upgrade", "te", "accept-encoding"];
const MOST_HEADERS: usize = 40;

/// Fetches one URL with GET, and returns its status, headers and body: a web page, PDF or Office file as readable text,
/// JSON as JSON, and a picture as an image. A binary file also gets an exportId, which Obsidian_attachExport can save in
/// the vault. It cannot search the web, post or log in. The owner is asked first unless they have allowed the host, so
/// keep private data out of the URL. While the result has nextOffset, pass it and captureId to Http_readResponse
/// instead of fetching again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Get {
    /// The whole address, such as https://example.com/prices?year=2026.
    url: String,
    /// Request headers, such as {"Accept": "application/json"}.
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    url: String,
    status: u16,
    headers: BTreeMap<String, String>,
    #[serde(flatten)]
    shown: Shown,
}

impl Action<Http> for Get {
    const NAME: &str = "Http_get";
    const TITLE: &str = "Fetch a web address";
    const TRAITS: Traits =
        Traits { runs_in_rehearsal: true, sends_outside: true, returns_outside_text: true, ..Traits::DESTRUCTIVE }
            .limited_by(Limit::Hosts);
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
            fetch::fetch(fetch::parse(&get.url, None)?, get.header_map()?, &allow, &call.redirects).await?;
        let mut shown = Shown::of(&http.services, call, (&url, &headers, body), &Redactor::default()).await?;
        let note = onward
            .map(|next| format!("This redirects to a host that is not allowed without asking. To go on, fetch {next}"));
        shown.note = note.or(shown.note);
        let answer = Answer { url: url.to_string(), status: status.as_u16(), headers: listed(&headers), shown };
        Ok(answer.shown.output(&answer)?.into())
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
