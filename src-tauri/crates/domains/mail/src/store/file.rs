//! The copy's file. It is a cache, so one that is damaged is deleted and made anew.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction};
use salver_core::db::{self, Db, Schema};
use salver_core::{Code, Error, Result, files};
use serde::de::IgnoredAny;
use tokio::sync::{Notify, OnceCell, RwLock};

const SCHEMA: Schema =
    Schema { owner: "mail-copy", steps: &[include_str!("001.sql"), include_str!("002.sql"), include_str!("003.sql")] };
/// A copy up to this size is checked whole when it is opened. In a larger one, damage is found by what runs into it.
const CHECKED_AT_START: u64 = 64 << 20;

/// One life of the copy. Work that spans several steps holds on to one, so that it never goes on in the next.
pub struct CopyFile {
    path: PathBuf,
    /// `None` once it has been discarded.
    db: RwLock<Option<Db>>,
    on_discard: Arc<Notify>,
    pub(crate) has_inbound: OnceCell<()>,
}

impl CopyFile {
    pub async fn open(path: PathBuf, on_discard: Arc<Notify>) -> Result<Self> {
        let own = path.clone();
        let db = files::blocking(move || open_sound(&own)).await.map_err(|cause| {
            Error::new(Code::Unavailable, "The mail copy, cache/mail.db, cannot be opened.").with_detail(cause)
        })?;
        Ok(Self { path, db: RwLock::new(Some(db)), on_discard, has_inbound: OnceCell::new() })
    }

    pub async fn is_discarded(&self) -> bool {
        self.db.read().await.is_none()
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.db.read().await.as_ref().ok_or_else(being_rebuilt)?.read(work).await;
        self.checked(outcome).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.db.read().await.as_ref().ok_or_else(being_rebuilt)?.write(work).await;
        self.checked(outcome).await
    }

    /// Damage shows as many kinds of error, so any that is unexpected has the file checked.
    async fn checked<T>(&self, outcome: Result<T>) -> Result<T> {
        if !outcome.as_ref().is_err_and(|error| error.code == Code::Internal) {
            return outcome;
        }
        let (mut db, path) = (self.db.write().await, self.path.clone());
        if db.is_some() && !files::blocking(move || Ok(is_damaged(&path))).await? {
            return outcome;
        }
        if let Some(damaged) = db.take() {
            self.on_discard.notify_one();
            damaged.close().await?;
            delete(&self.path)?;
        }
        Err(being_rebuilt())
    }
}

fn being_rebuilt() -> Error {
    Error::new(Code::Unavailable, "The mail copy was damaged, and is being made anew. No mail is lost. Try again.")
}

fn open_sound(path: &Path) -> Result<Db> {
    // An empty file is a copy that was never begun.
    let size = || path.metadata().map_or(0, |about| about.len());
    if size() == 0 && path.exists() || (1..=CHECKED_AT_START).contains(&size()) && is_damaged(path) {
        delete(path)?;
    }
    match Db::open(path, &[SCHEMA]) {
        // A conflict is the copy of a newer Salver.
        Err(cause) if cause.code == Code::Conflict || is_damaged(path) => {
            delete(path).and_then(|()| Db::open(path, &[SCHEMA]))
        }
        opened => opened,
    }
}

/// SQLite checks its own structure, but not the texts in it.
fn is_damaged(path: &Path) -> bool {
    let has_bad_text = || {
        let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut select = db.prepare("SELECT head, text FROM contents")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let (head, _): (String, String) = row.try_into()?;
            if serde_json::from_str::<IgnoredAny>(&head).is_err() {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let is_the_files_fault = |cause: rusqlite::Error| {
        use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, OutOfMemory, PermissionDenied, SystemIoFailure};
        let code = cause.sqlite_error_code();
        !matches!(code, Some(CannotOpen | DatabaseBusy | DiskFull | OutOfMemory | PermissionDenied | SystemIoFailure))
    };
    db::is_damaged(path) || has_bad_text().unwrap_or_else(is_the_files_fault)
}

/// The side files go first, so that none is ever taken for that of the next copy.
fn delete(path: &Path) -> Result<()> {
    tracing::warn!("{} is damaged, and is made anew", path.display());
    for file in ["db-wal", "db-shm", "db"].map(|extension| path.with_extension(extension)) {
        match std::fs::remove_file(&file) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(Error::io("delete", &file)(cause)),
            _ => {}
        }
    }
    Ok(())
}
