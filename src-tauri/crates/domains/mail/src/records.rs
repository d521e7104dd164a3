//! What is kept of mail when the copy is deleted: what each id means, and when it was first stored.

use rusqlite::{Connection, OptionalExtension, params};
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::Schema;

pub const SCHEMA: Schema = Schema { owner: "mail", steps: &[include_str!("001.sql"), include_str!("002.sql")] };

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Place {
    /// As the server writes it.
    pub folder: String,
    pub validity: u32,
    pub uid: u32,
}

impl Place {
    pub fn told(folder: &str, numbers: Option<(u32, u32)>) -> Option<Self> {
        numbers.map(|(validity, uid)| Self { folder: folder.to_owned(), validity, uid })
    }
}

#[derive(Debug, Clone)]
pub(super) struct Record {
    pub id: String,
    pub account: String,
    pub message_id: Option<String>,
    pub size: u32,
    pub place: Option<Place>,
    /// Its `seq` and `due_at`.
    pub stored: Option<(i64, Millis)>,
}

pub(super) fn get(db: &Connection, id: &str) -> Result<Option<Record>> {
    let read = |row: &rusqlite::Row| {
        let (folder, validity, uid): (Option<String>, Option<u32>, Option<u32>) =
            (row.get("folder")?, row.get("validity")?, row.get("uid")?);
        Ok(Record {
            id: row.get("id")?,
            account: row.get("account")?,
            message_id: row.get("message_id")?,
            size: row.get("size")?,
            place: folder.and_then(|folder| Place::told(&folder, validity.zip(uid))),
            stored: row.get::<_, Option<i64>>("seq")?.zip(row.get("due_at")?),
        })
    };
    Ok(db.prepare_cached("SELECT * FROM mail_ids WHERE id = ?")?.query_row([id], read).optional()?)
}

/// A record without a place, or that was not stored, keeps the one that it had.
pub(super) fn save(db: &Connection, records: &[Record]) -> Result<()> {
    let mut insert = db.prepare_cached(
        "INSERT INTO mail_ids VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 0) ON CONFLICT (id) DO UPDATE SET
         folder = coalesce(?5, folder), validity = coalesce(?6, validity), uid = coalesce(?7, uid),
         seq = coalesce(?8, seq), due_at = coalesce(?9, due_at)",
    )?;
    for Record { id, account, message_id, size, place, stored } in records {
        let (folder, (validity, uid)) =
            (place.as_ref().map(|it| &it.folder), place.as_ref().map(|it| (it.validity, it.uid)).unzip());
        let (seq, due_at) = stored.unzip();
        insert.execute(params![id, account, message_id, size, folder, validity, uid, seq, due_at])?;
    }
    Ok(())
}

/// The `seq` and `due_at` under which a message comes back into the copy. One that was never listed gets no `seq`, and
/// so a new one, since a cursor may have passed its old place while it was away.
pub(super) fn on_return(db: &Connection, id: &str) -> Result<(Option<i64>, Option<Millis>)> {
    let mut select = db.prepare_cached("SELECT iif(was_listed, seq, NULL), due_at FROM mail_ids WHERE id = ?")?;
    Ok(select.query_row([id], |row| row.try_into()).optional()?.unwrap_or_default())
}

/// Whether it was old when it came into view, and so is never news.
pub(super) fn is_old(db: &Connection, id: &str) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM mail_old_ids WHERE id = ?")?.exists([id])?)
}

pub(super) fn note_old(db: &Connection, ids: &[String]) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO mail_old_ids VALUES (?)")?;
    Ok(ids.iter().try_for_each(|id| insert.execute([id]).map(drop))?)
}

pub(super) fn note_listed(db: &Connection, seqs: &[i64]) -> Result<()> {
    let mut update = db.prepare_cached("UPDATE mail_ids SET was_listed = 1 WHERE seq = ? AND NOT was_listed")?;
    Ok(seqs.iter().try_for_each(|seq| update.execute([seq]).map(drop))?)
}

pub(super) fn last_seq(db: &Connection) -> Result<i64> {
    Ok(db.query_row("SELECT coalesce(max(seq), 0) FROM mail_ids", [], |row| row.get(0))?)
}

pub(super) fn was_synced(db: &Connection, account: &str, folder: Option<&str>) -> Result<bool> {
    let sql = "SELECT 1 FROM mail_folders WHERE account = ?1 AND (?2 IS NULL OR folder = ?2)";
    Ok(db.prepare_cached(sql)?.exists((account, folder))?)
}

pub(super) fn note_synced(db: &Connection, account: &str, folders: &[String]) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO mail_folders VALUES (?, ?)")?;
    Ok(folders.iter().try_for_each(|folder| insert.execute((account, folder)).map(drop))?)
}
