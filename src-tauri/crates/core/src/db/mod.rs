//! SQLite, off the async threads: one writer thread and a few read connections.

pub mod lost;
mod migrations;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, Transaction};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

pub use self::migrations::Schema;
use self::writer::{Job, Writer};
use crate::{Error, Result, files};

const IDLE_READERS: usize = 3;

#[derive(Clone)]
pub struct Db {
    writer: Writer,
    path: Arc<PathBuf>,
    readers: Arc<Mutex<Vec<Connection>>>,
}

impl Db {
    /// Opens the database and brings every schema up to date. One from a newer version is refused, untouched.
    pub fn open(path: &Path, schemas: &[Schema]) -> Result<Self> {
        let writer = Writer::spawn(open_alone(path, schemas)?)?;
        Ok(Self { writer, path: Arc::new(path.to_owned()), readers: Arc::default() })
    }

    /// Rewrites the file, so that no deleted text is left in it or in its log.
    pub async fn scrub(&self) -> Result<()> {
        let (reply, result) = oneshot::channel();
        self.writer.send(Job::Now(Box::new(move |connection| {
            let _ = reply.send(connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"));
        })));
        Ok(result.await.map_err(Error::internal)??)
    }

    /// Lets go of the file, so that it can be deleted. No clone may be used afterwards.
    pub async fn close(self) -> Result<()> {
        let (reply, closed) = oneshot::channel();
        self.readers.lock().clear();
        self.writer.send(Job::Now(Box::new(move |connection| {
            let _ = reply.send(Connection::open_in_memory().map(|nowhere| *connection = nowhere));
        })));
        Ok(closed.await.map_err(Error::internal)??)
    }

    /// Writes one consistent snapshot to a new file, without holding up writes.
    pub async fn copy_to(&self, file: PathBuf) -> Result<()> {
        self.flush().await;
        let path = self.path.clone();
        files::blocking(move || Ok(connect(&path)?.execute("VACUUM INTO ?", [file.to_string_lossy()]).map(drop)?)).await
    }

    /// Runs `work` in one transaction, which is synced to disk before this returns. An error rolls it back.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, result) = oneshot::channel();
        self.writer.send(Job::Now(Box::new(move |connection| {
            let _ = reply.send(writer::transact(connection, work));
        })));
        result.await.map_err(|_| Error::internal("A database write ended without a result"))?
    }

    /// Queues a write without waiting for it. It is committed together with other such writes, and is not synced.
    /// `then` runs after the commit.
    pub fn record(
        &self,
        work: impl FnOnce(&Connection) -> Result<()> + Send + 'static,
        then: impl FnOnce() + Send + 'static,
    ) {
        self.writer.send(Job::Batched(writer::Record { work: Box::new(work), then: Box::new(then) }));
    }

    /// Returns once every earlier [`Db::record`] is visible to readers.
    pub async fn flush(&self) {
        let (reply, done) = oneshot::channel();
        self.writer.send(Job::Now(Box::new(move |_| {
            let _ = reply.send(());
        })));
        let _ = done.await;
    }

    /// Reads from one consistent snapshot, without holding up writes.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (path, readers) = (self.path.clone(), self.readers.clone());
        files::blocking(move || {
            let idle = readers.lock().pop();
            let mut connection = idle.map_or_else(|| connect_reader(&path), Ok)?;
            let result = work(&*connection.transaction()?);
            let mut readers = readers.lock();
            if readers.len() < IDLE_READERS {
                readers.push(connection);
            }
            result
        })
        .await
    }
}

/// As [`Db::open`], but returns a plain connection, for work without a host. It blocks.
pub fn open_alone(path: &Path, schemas: &[Schema]) -> Result<Connection> {
    // SQLite gives its side files the mode of the main one. An existing file is not opened here, because closing any
    // descriptor would drop this process's SQLite locks.
    if !path.exists() {
        files::private_options().open(path).map_err(Error::io("create", path))?;
    }
    let mut connection = connect(path)?;
    // When a newer database is refused, closing must not write its leftover log into the file.
    migrations::refuse_newer(&connection, schemas, path)
        .inspect_err(|_| drop(connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)))?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    migrations::apply(&mut connection, schemas).map(|()| connection)
}

/// Reads the whole file, and changes nothing.
pub fn is_damaged(path: &Path) -> bool {
    let verdict = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .and_then(|db| db.query_row("PRAGMA quick_check", [], |row| row.get::<_, String>(0)));
    match verdict {
        Ok(verdict) => verdict != "ok",
        Err(cause) => matches!(cause.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)),
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

fn connect_reader(path: &Path) -> Result<Connection> {
    let connection = connect(path)?;
    connection.pragma_update(None, "query_only", true)?;
    Ok(connection)
}

/// A column that holds JSON. NULL reads as JSON's null, so `Option<T>` works.
pub fn json_column<T: DeserializeOwned>(row: &Row, name: &str) -> rusqlite::Result<T> {
    let text: Option<String> = row.get(name)?;
    serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(conversion_failure)
}

/// A column that holds the serde name of a unit variant.
pub fn name_column<T: DeserializeOwned>(row: &Row, name: &str) -> rusqlite::Result<T> {
    serde_json::from_value(serde_json::Value::String(row.get(name)?)).map_err(conversion_failure)
}

/// The serde name of a unit variant, as [`name_column`] reads it.
pub fn variant_name(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

fn conversion_failure(cause: serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(cause))
}

/// Every row of a query.
pub fn rows<T>(
    connection: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
}
