//! Bodies as they were read, kept in the cache so that a long one can be read on without fetching it again.

use std::path::PathBuf;
use std::time::Duration;

use salver_core::files::{self, blocking};
use salver_core::text::part_from;
use salver_core::tool::{Call, Output, Query, Traits};
use salver_core::{Error, Result, ids};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Http;

const PART_CHARACTERS: usize = 20_000;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_KEPT_BYTES: u64 = 200 << 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Place {
    capture_id: String,
    total_characters: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

/// Gives the text's first part.
pub(super) async fn keep(http: &Http, text: String) -> Result<(String, Place)> {
    let (folder, id) = (folder(http), ids::new_id("cap"));
    blocking(move || {
        files::private_dir(&folder)?;
        forget_old(&folder);
        std::fs::write(folder.join(&id), &text).map_err(Error::io("write", &folder))?;
        part(id, &text, 0)
    })
    .await
}

fn part(capture_id: String, text: &str, offset: usize) -> Result<(String, Place)> {
    let (part, next_offset) = part_from(text, offset, PART_CHARACTERS)?;
    Ok((part.to_owned(), Place { capture_id, total_characters: text.chars().count(), next_offset }))
}

fn folder(http: &Http) -> PathBuf {
    http.services.home.cache().join("captures")
}

fn forget_old(folder: &std::path::Path) {
    let aged = |entry: std::fs::DirEntry| {
        let found = entry.metadata().ok()?;
        Some((found.modified().ok()?.elapsed().unwrap_or_default(), found.len(), entry.path()))
    };
    let mut captures: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(aged).collect();
    captures.sort();
    let mut total = 0;
    for (age, size, file) in captures {
        total += size;
        if age > KEPT_FOR || total > MOST_KEPT_BYTES {
            let _ = std::fs::remove_file(file);
        }
    }
}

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

    async fn run(self, http: &Http, _: &Call) -> Result<Output> {
        let (id, folder) = (self.capture_id.trim().to_owned(), folder(http));
        let is_id = id.strip_prefix("cap_").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let read = move || {
            let text = is_id.then(|| std::fs::read_to_string(folder.join(&id)).ok()).flatten();
            let gone =
                || Error::not_found(format!("There is no capture {id}, or no longer. Fetch it again with Http_get."));
            part(id.clone(), &text.ok_or_else(gone)?, self.offset.unwrap_or(0))
        };
        let (body, place) = blocking(read).await?;
        let mut answer = json!(place);
        answer["body"] = body.into();
        Output::json(&answer)
    }
}
