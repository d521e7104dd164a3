//! Detects a home that has lost its database. Treating such a home as new would drop every rule that denies, and forget
//! every change that must not be repeated.

use std::path::{Path, PathBuf};

use crate::home::Home;
use crate::{Error, Result, files};

/// A database of one page has no tables.
const PAGE_BYTES: u64 = 4096;
const HEADER_BYTES: u64 = 100;

/// This looks only at sizes, since opening an empty database would make SQLite delete its log.
pub fn is_empty(database: &Path) -> bool {
    let size = |file: &Path| file.metadata().map_or(0, |found| found.len());
    let mut log = database.as_os_str().to_owned();
    log.push("-wal");
    size(database) < HEADER_BYTES || size(database) <= PAGE_BYTES && size(log.as_ref()) == 0
}

pub fn refuse_lost(home: &Home) -> Result<()> {
    // Both files are written only after the database has its tables.
    let has_had_records = marker(home).exists() || home.last_good_settings().exists();
    if !has_had_records || !is_empty(&home.database()) {
        return Ok(());
    }
    Err(Error::conflict(format!(
        "{} is {}, but Salver has kept its rules and records there, so it does not start. Put the file back, or run \
         `salver restore FILE` with a backup. To begin again with no rules, records or stored secrets, move the folder \
         {} away.",
        home.database().display(),
        if home.database().exists() { "empty" } else { "missing" },
        home.data().display(),
    )))
}

pub(crate) fn note_records(home: &Home) -> Result<()> {
    if marker(home).exists() { Ok(()) } else { files::write_private(&marker(home), b"") }
}

fn marker(home: &Home) -> PathBuf {
    home.data().join("has-records")
}
