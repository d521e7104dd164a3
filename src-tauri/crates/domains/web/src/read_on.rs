//! The tool that reads on in a long body.

use salver_core::Result;
use salver_core::tool::{Call, Output, Query, Traits};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Http;
use salver_remote::captures::Captures;

/// Reads the next part of a long body that Http_get has fetched. It sends no request and asks nobody. Bodies are kept
/// for a week.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReadResponse {
    /// The captureId that Http_get returned, such as cap_7k2m9x4qtb3c.
    capture_id: String,
    /// Where to start, in characters: the nextOffset of the part before. The default is 0.
    offset: Option<usize>,
}

impl Query<Http> for ReadResponse {
    const NAME: &str = "Http_readResponse";
    const TITLE: &str = "Read on in a response";
    const TRAITS: Traits = Traits { returns_outside_text: true, ..Traits::READ };

    async fn run(self, http: &Http, call: &Call) -> Result<Output> {
        Captures::of(&http.services, call).read(&self.capture_id, self.offset.unwrap_or(0)).await
    }
}
