//! Bodies as they were read, kept in the cache so that a long one can be read on without fetching it again.

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use salver_core::clock::{Clock, DAY, Millis};
use salver_core::files::{self, blocking};
use salver_core::journal::Mentions;
use salver_core::text::part_from;
use salver_core::tool::{Call, Output};
use salver_core::{Error, Result, Services, ids};
use serde::Serialize;
use serde_json::json;

const PART_CHARACTERS: usize = 20_000;
const KEPT_FOR: Millis = 7 * DAY;
const MOST_KEPT_BYTES: u64 = 200 << 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    capture_id: String,
    total_characters: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

fn captures_folder(services: &Services) -> PathBuf {
    services.home.cache().join("captures")
}

/// Deletes those that are too old, and the oldest of too many.
pub async fn trim(services: &Services) -> Result<()> {
    let (folder, clock) = (captures_folder(services), services.clock.clone());
    blocking(move || {
        forget_old(&folder, &clock);
        Ok(())
    })
    .await
}

pub async fn trim_hourly(services: Services) {
    while trim(&services).await.is_ok() {
        tokio::time::sleep(Duration::from_secs(3600)).await;
    }
}

/// Deletes those that hold a mention, or in a trial only counts them.
pub async fn purge(services: &Services, mentions: Mentions, is_trial: bool) -> Result<usize> {
    let folder = captures_folder(services);
    blocking(move || {
        let mut count = 0;
        for file in std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if std::fs::read(&file).is_ok_and(|bytes| mentions.are_in(&String::from_utf8_lossy(&bytes))) {
                count += 1;
                if !is_trial {
                    std::fs::remove_file(&file).map_err(Error::io("delete", &file))?;
                }
            }
        }
        Ok(count)
    })
    .await
}

/// Those of one server, which only its own tools can read.
pub struct Captures {
    folder: PathBuf,
    server: String,
    clock: Clock,
}

impl Captures {
    pub fn of(services: &Services, call: &Call) -> Self {
        Self { folder: captures_folder(services), server: call.server.clone(), clock: services.clock.clone() }
    }

    /// Gives the text's first part.
    pub async fn keep(self, text: String) -> Result<(String, Place)> {
        let id = ids::new_id("cap");
        blocking(move || {
            files::private_dir(&self.folder)?;
            forget_old(&self.folder, &self.clock);
            files::write_private(&self.file(&id), text.as_bytes())?;
            part(id, &text, 0)
        })
        .await
    }

    pub async fn read(self, id: &str, offset: usize) -> Result<Output> {
        let id = id.trim().to_owned();
        let is_id = id.strip_prefix("cap_").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let read = move || {
            let text = is_id.then(|| std::fs::read_to_string(self.file(&id)).ok()).flatten();
            let gone =
                || Error::not_found(format!("There is no capture {id}, or no longer.")).advise("Fetch it again.");
            part(id.clone(), &text.ok_or_else(gone)?, offset)
        };
        let (body, place) = blocking(read).await?;
        let mut answer = json!(place);
        answer["body"] = body.into();
        Output::json(&answer)
    }

    fn file(&self, id: &str) -> PathBuf {
        self.folder.join(if self.server == "http" { id.to_owned() } else { format!("{}.{id}", self.server) })
    }
}

fn part(capture_id: String, text: &str, offset: usize) -> Result<(String, Place)> {
    let (part, next_offset) = part_from(text, offset, PART_CHARACTERS)?;
    Ok((part.to_owned(), Place { capture_id, total_characters: text.chars().count(), next_offset }))
}

fn forget_old(folder: &std::path::Path, clock: &Clock) {
    let aged = |entry: std::fs::DirEntry| {
        let found = entry.metadata().ok()?;
        let written_at = found.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis;
        Some((written_at, found.len(), entry.path()))
    };
    let mut captures: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(aged).collect();
    captures.sort();
    let (cutoff, mut total) = (clock.ages().cutoff(KEPT_FOR), 0);
    for (written_at, size, file) in captures.into_iter().rev() {
        total += size;
        if written_at < cutoff || total > MOST_KEPT_BYTES {
            let _ = std::fs::remove_file(file);
        }
    }
}
