//! A body as text that a model can read.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use salver_core::files::blocking;

use crate::html::{self, Tables};

const WHOLE_TIME: Duration = Duration::from_secs(15);

pub(super) fn is_text(media_type: &str, body: &[u8]) -> bool {
    let endings = ["json", "xml", "javascript", "yaml", "toml", "x-www-form-urlencoded"];
    let is_named = media_type.starts_with("text/") || endings.iter().any(|ending| media_type.ends_with(ending));
    body.is_empty() || is_named || media_type.is_empty() && str::from_utf8(body).is_ok()
}

/// With a note when it is not all that was asked for. `content_type` is in lower case.
pub(super) async fn readable(body: &[u8], content_type: &str) -> (String, Option<&'static str>) {
    let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let encoding = label.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes())).unwrap_or(UTF_8);
    let text = encoding.decode(body).0.into_owned();
    if !content_type.starts_with("text/html") && !content_type.starts_with("application/xhtml") {
        return (text, None);
    }
    let (page, whole) = (text.clone(), text.len());
    match tokio::time::timeout(WHOLE_TIME, blocking(move || Ok(html::to_text(&page, Tables::HoldData)))).await {
        Ok(Ok(Some((page, read)))) => {
            (page, (read < whole).then_some("The page is too large, so this is only its start."))
        }
        _ => (text, Some("The page could not be turned into text, so this is its HTML.")),
    }
}
