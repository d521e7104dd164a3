//! The versions of many notes, stored once, so that a cursor need only list what has changed since. A snapshot never
//! changes, and is named by what it holds.

use std::collections::BTreeMap;

use rusqlite::OptionalExtension;
use salver_core::Result;
use salver_core::db::{Db, Schema};
use salver_core::restored::Carried;

use crate::obsidian::files::version;

pub const SCHEMA: Schema = Schema { owner: "vault", steps: &[include_str!("001.sql")] };
/// A restore keeps the agents' cursors as they are now, and those name these.
pub const CARRIED: &[Carried] =
    &[("note_snapshots", "REPLACE INTO main.note_snapshots SELECT * FROM present.note_snapshots")];

#[derive(Default)]
pub(super) struct Snapshot {
    /// The empty snapshot has none, and is not stored.
    pub id: Option<String>,
    /// For each note in the order of paths: its version, a space, its path and a NUL.
    text: String,
    ends: Vec<usize>,
}

impl Snapshot {
    fn new(id: String, text: String) -> Self {
        Self { id: Some(id), ends: memchr::memchr_iter(0, text.as_bytes()).collect(), text }
    }

    /// Each note's path and version.
    pub fn notes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.ends.iter().map(|end| self.note_ending_at(*end))
    }

    pub fn version(&self, path: &str) -> Option<&str> {
        let at = self.ends.binary_search_by(|end| self.note_ending_at(*end).0.cmp(path)).ok()?;
        Some(self.note_ending_at(self.ends[at]).1)
    }

    fn note_ending_at(&self, end: usize) -> (&str, &str) {
        let start = memchr::memrchr(0, &self.text.as_bytes()[..end]).map_or(0, |before| before + 1);
        let (version, path) = self.text[start..end].split_once(' ').unwrap_or_default();
        (path, version)
    }

    /// `changes` are paths with their new versions. A note without one is gone.
    pub fn with<'a>(&'a self, changes: impl Iterator<Item = (&'a str, Option<&'a str>)>) -> Self {
        let notes: BTreeMap<_, _> = self.notes().map(|(path, version)| (path, Some(version))).chain(changes).collect();
        let present = notes.into_iter().filter_map(|(path, version)| Some([version?, " ", path, "\0"]));
        let text: String = present.flatten().collect();
        Self::new(version(text.as_bytes()), text)
    }

    /// Returns `None` if the snapshot is not there.
    pub async fn load(db: &Db, owner: String, id: Option<String>) -> Result<Option<Self>> {
        let Some(id) = id else { return Ok(Some(Self::default())) };
        db.read(move |db| {
            let sql = "SELECT notes FROM note_snapshots WHERE owner = ? AND id = ?";
            let bytes: Option<Vec<u8>> = db.query_row(sql, (owner, &id), |row| row.get(0)).optional()?;
            Ok(bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map(|text| Self::new(id, text)))
        })
        .await
    }

    /// Deletes the snapshots whose owners begin with `start`, and are not among `kept`.
    pub async fn keep_only(db: &Db, start: String, kept: Vec<String>) -> Result<()> {
        let sql = "DELETE FROM note_snapshots
                   WHERE instr(owner, ?) = 1 AND owner NOT IN (SELECT value FROM json_each(?))";
        db.write(move |db| Ok(db.execute(sql, (start, serde_json::to_string(&kept)?)).map(drop)?)).await
    }

    /// `follows` is the snapshot that the owner's stored cursor names. No cursor can name any other than these two, so
    /// the rest are deleted.
    pub async fn store(self, db: &Db, owner: String, follows: Option<String>) -> Result<()> {
        db.write(move |db| {
            db.execute(
                "INSERT OR IGNORE INTO note_snapshots VALUES (?, ?, ?)",
                (&owner, &self.id, self.text.as_bytes()),
            )?;
            if follows.is_some() {
                db.execute(
                    "DELETE FROM note_snapshots WHERE owner = ? AND id NOT IN (?, ?)",
                    (owner, self.id, follows),
                )?;
            }
            Ok(())
        })
        .await
    }
}

/// An owner is a watcher's id, a space and a pattern.
pub fn change_watcher(db: &rusqlite::Connection, old: &str, new: &str) -> Result<()> {
    let sql = "UPDATE OR REPLACE note_snapshots SET owner = ?2 || substr(owner, length(?1) + 1)
               WHERE substr(owner, 1, length(?1) + 1) = ?1 || ' '";
    Ok(db.execute(sql, (old, new)).map(drop)?)
}
