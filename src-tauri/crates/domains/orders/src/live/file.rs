//! `order-backend.toml`, read afresh for each use. Half of a saved file can be valid and lack a refund's body, and
//! without the file a refund would open a ticket and send nothing. So neither is ever taken for the owner's wish.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use salver_core::home::Home;
use salver_core::settings::STILL_TIME;
use salver_core::{Code, Error, Result, files};

use super::description::Description;
use crate::Orders;

/// This file is in the home. While it exists, orders come from the API that it describes.
pub const FILE: &str = "order-backend.toml";
const TRIES: usize = 3;

pub(super) fn file_in(home: &Home) -> PathBuf {
    home.root().join(FILE)
}

/// The description that was last in force.
fn last_good_in(home: &Home) -> PathBuf {
    home.data().join("order-backend.last-good.toml")
}

impl Orders {
    pub(crate) fn has_description(&self) -> bool {
        let home = &self.services.home;
        file_in(home).exists() || last_good_in(home).exists()
    }

    /// Waits for a hand edit to end. A broken file is an error, and does not switch back to the imported orders.
    pub(super) async fn description(&self) -> Result<Option<Description>> {
        let file = file_in(&self.services.home);
        for _ in 0..TRIES {
            let home = self.services.home.clone();
            let Some((text, is_known)) = files::blocking(move || read(&home)).await? else { return Ok(None) };
            let description = Description::parse(&text)?;
            if is_known {
                return Ok(Some(description));
            }
            let changed_at = modified(&file).await;
            let age = changed_at.and_then(|time| time.elapsed().ok()).unwrap_or_default();
            tokio::time::sleep(STILL_TIME.saturating_sub(age)).await;
            if modified(&file).await == changed_at
                && tokio::fs::read(&file).await.is_ok_and(|now| now == text.as_bytes())
            {
                let home = self.services.home.clone();
                return files::blocking(move || {
                    remember(&home, &text);
                    Ok(Some(description))
                })
                .await;
            }
        }
        Err(Error::new(Code::Unavailable, "Another program keeps changing order-backend.toml. Try again."))
    }
}

/// Returns the file's text, and whether that text is already in force.
fn read(home: &Home) -> Result<Option<(String, bool)>> {
    let text = files::read_optional(&file_in(home)).map_err(|error| {
        Error::new(Code::NotSetUp, "The order API's description cannot be read as UTF-8 text.").with_detail(error)
    })?;
    match (text, files::read_optional(&last_good_in(home)).ok().flatten()) {
        (Some(text), known) => {
            let is_known = known.as_ref() == Some(&text);
            Ok(Some((text, is_known)))
        }
        (None, None) => Ok(None),
        (None, Some(_)) => Err(Error::new(
            Code::NotSetUp,
            "order-backend.toml is missing from Salver's home. Copy data/order-backend.last-good.toml in its place, or \
             remove the order system under Connections, or with `salver orders backend --remove`.",
        )),
    }
}

/// What Salver writes is in force at once.
pub(super) fn write(home: &Home, text: &str) -> Result<()> {
    files::write_atomic(&file_in(home), text.as_bytes()).map(|()| remember(home, text))
}

/// Takes the description out of force. The file is not deleted, but renamed to end in `.removed`.
pub(super) fn remove(home: &Home) -> Result<()> {
    let (file, copy) = (file_in(home), last_good_in(home));
    if file.exists() {
        std::fs::rename(&file, file.with_added_extension("removed")).map_err(Error::io("remove", &file))?;
    }
    if copy.exists() { std::fs::remove_file(&copy).map_err(Error::io("remove", &copy)) } else { Ok(()) }
}

fn remember(home: &Home, text: &str) {
    if let Err(error) = files::write_private(&last_good_in(home), text.as_bytes()) {
        tracing::warn!("{error}");
    }
}

async fn modified(file: &Path) -> Option<SystemTime> {
    tokio::fs::metadata(file).await.and_then(|found| found.modified()).ok()
}
