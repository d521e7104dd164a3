//! `order-backend.toml`, read afresh for each use. Half of a saved file can be valid and lack a refund's body, and
//! without the file a refund would open a ticket and send nothing. So neither is ever taken for the owner's wish.

use std::path::Path;
use std::time::SystemTime;

use salver_core::home::Home;
use salver_core::secrets::Destination;
use salver_core::settings::STILL_TIME;
use salver_core::{Code, Error, Result, files};

use super::description::Description;
use crate::Orders;

const TRIES: usize = 3;

impl Orders {
    pub fn has_backend(&self) -> bool {
        let home = &self.services.home;
        home.order_backend_file().exists() || home.last_good_order_backend().exists()
    }

    /// Waits for a hand edit to end. A broken file is an error, not a return to the table.
    pub(super) async fn description(&self) -> Result<Option<Description>> {
        let file = self.services.home.order_backend_file();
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

/// Where the description sends its keys.
pub async fn secret_destinations(home: &Home) -> Vec<Destination> {
    let text = tokio::fs::read_to_string(home.order_backend_file()).await.unwrap_or_default();
    Description::parse(&text).map(|description| description.endpoint().secret_destinations()).unwrap_or_default()
}

/// Its text, and whether that is in force already.
fn read(home: &Home) -> Result<Option<(String, bool)>> {
    let text = files::read_optional(&home.order_backend_file()).map_err(|error| {
        Error::new(Code::NotSetUp, "The order API's description cannot be read as UTF-8 text.").with_detail(error)
    })?;
    match (text, files::read_optional(&home.last_good_order_backend()).ok().flatten()) {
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
    files::write_atomic(&home.order_backend_file(), text.as_bytes()).map(|()| remember(home, text))
}

/// The file stays beside its old name.
pub(super) fn remove(home: &Home) -> Result<()> {
    let (file, copy) = (home.order_backend_file(), home.last_good_order_backend());
    if file.exists() {
        std::fs::rename(&file, file.with_added_extension("removed")).map_err(Error::io("remove", &file))?;
    }
    if copy.exists() { std::fs::remove_file(&copy).map_err(Error::io("remove", &copy)) } else { Ok(()) }
}

fn remember(home: &Home, text: &str) {
    if let Err(error) = files::write_private(&home.last_good_order_backend(), text.as_bytes()) {
        tracing::warn!("{error}");
    }
}

async fn modified(file: &Path) -> Option<SystemTime> {
    tokio::fs::metadata(file).await.and_then(|found| found.modified()).ok()
}
