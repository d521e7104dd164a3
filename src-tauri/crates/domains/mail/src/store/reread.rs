//! Reading whole the messages of which only a part was read: large ones, those with slow files, and those that an
//! earlier Salver stored. Each stays searchable meanwhile, and keeps its place among the others, so none becomes news.

use std::collections::BTreeMap;

use rusqlite::Connection;
use salver_core::clock::DAY;
use salver_core::db::rows;
use salver_core::{Result, files};
use serde_json::json;

use super::budget::Budget;
use super::copy::{insert_contents, key_at};
use super::people::note_if_sent;
use super::workers::Worker;
use super::{Arrival, CopyFile};
use crate::Mail;
use crate::imap::{Fetched, Salvage, Wanted};
use crate::message::Effort;
use crate::settings::Account;
use salver_remote::{Fault, FaultKind};

/// Of one message. Gmail's 25 MB of files are 34 MB when encoded.
const MOST_READ: usize = 48 << 20;
/// Mail of the last so many days does not wait for another day's downloads.
const RECENT_DAYS: i64 = 7;
const BATCH_BYTES: usize = 8 << 20;
const BATCH_MESSAGES: u32 = 200;

struct Outdated {
    key: i64,
    id: String,
    bytes: usize,
    folder: String,
    validity: u32,
    uid: u32,
}

impl Mail {
    /// After each sync and beside the next, so that new mail never waits for it.
    pub(super) async fn reread_after_syncs(&self, worker: &Worker) {
        let mut standing = worker.standing.subscribe();
        while standing.changed().await.is_ok() {
            let now = standing.borrow_and_update().clone();
            if now.is_syncing {
                continue;
            }
            let has_synced = now.fault.is_none_or(|fault| fault.kind == FaultKind::Refused);
            if has_synced && let Err(fault) = self.reread(&worker.account).await {
                tracing::warn!("the stored mail of {} is not read again yet: {fault}", worker.account.name);
            }
            worker.read_after.send_replace(now.served);
        }
    }

    /// Always the newest next, so that a backlog holds up no new mail. What the server does not deliver is tried after
    /// the next sync.
    async fn reread(&self, account: &Account) -> Result<(), Fault> {
        let (copy, mut first, mut undelivered) = (self.copy.db().await?, 0, Vec::<i64>::new());
        loop {
            let (key, passed) = (account.key(), json!(undelivered).to_string());
            let batch = copy.read(move |db| next_batch(db, &key, first, &passed)).await?;
            if batch.is_empty() {
                return Ok(());
            }
            let mut by_folder = BTreeMap::<(String, u32), Vec<Outdated>>::new();
            for message in batch {
                by_folder.entry((message.folder.clone(), message.validity)).or_default().push(message);
            }
            for ((folder, validity), mut messages) in by_folder {
                let mut imap = self.imap(account).await?;
                let mut budget = Budget::of(self, account, imap.is_gmail()).await?;
                if budget.is_spent() {
                    first = key_at(self.services.clock.millis() - RECENT_DAYS * DAY);
                    messages.retain(|message| message.key >= first);
                }
                if imap.examine(&folder).await?.validity != validity {
                    return Ok(());
                }
                budget.spend(messages.iter().map(|message| message.bytes).sum());
                budget.record().await?;
                let uids: Vec<_> = messages.iter().map(|message| message.uid).collect();
                let mut salvage = Salvage { mail: self, account, folder: &folder, validity, unreadable: Vec::new() };
                let mut fetched = salvage.fetch(&mut imap, &uids, Wanted::Start(MOST_READ)).await?;
                drop(imap);
                let mut read = Vec::new();
                for Outdated { key, id, uid, .. } in messages {
                    let Some(at) = fetched.iter().position(|one| one.uid == uid) else {
                        undelivered.push(key);
                        continue;
                    };
                    let Fetched { bytes, received_at, .. } = fetched.swap_remove(at);
                    let is_cut = bytes.len() == MOST_READ;
                    let mut arrival =
                        files::blocking(move || Arrival::read(id, &bytes, received_at, Effort::Thorough)).await?;
                    arrival.head.is_partial |= is_cut;
                    read.push((key, arrival));
                }
                let owner = account.key();
                copy.write(move |db| read.iter().try_for_each(|(key, arrival)| renew(db, &owner, *key, arrival)))
                    .await?;
            }
        }
    }
}

impl CopyFile {
    pub(crate) async fn is_outdated(&self, id: &str) -> Result<bool> {
        let (sql, id) = ("SELECT 1 FROM messages JOIN outdated USING (key) WHERE id = ?", id.to_owned());
        self.read(move |db| Ok(db.prepare_cached(sql)?.exists([id])?)).await
    }
}

/// From the key `first` on, without those in the JSON list `passed`.
fn next_batch(db: &Connection, account: &str, first: i64, passed: &str) -> Result<Vec<Outdated>> {
    let sql = "SELECT outdated.key, id, size, places.folder, validity, uid
               FROM outdated CROSS JOIN messages ON messages.key = outdated.key
               CROSS JOIN places ON places.key = outdated.key
               CROSS JOIN folders ON folders.account = places.account AND folders.folder = places.folder
               WHERE +messages.account = ? AND outdated.key >= ?
               AND outdated.key NOT IN (SELECT value FROM json_each(?)) ORDER BY outdated.key DESC LIMIT ?";
    let read = |row: &rusqlite::Row| {
        let (key, id, size, folder, validity, uid): (i64, String, u32, String, u32, u32) = row.try_into()?;
        Ok(Outdated { key, id, bytes: MOST_READ.min(size as usize), folder, validity, uid })
    };
    let (mut batch, mut bytes) = (rows(db, sql, (account, first, passed, BATCH_MESSAGES), read)?, 0);
    batch.dedup_by_key(|message| message.key);
    batch.retain(|message| {
        let is_first = bytes == 0;
        bytes += message.bytes;
        is_first || bytes <= BATCH_BYTES
    });
    Ok(batch)
}

/// Replaces what the copy holds of a message, if that is outdated.
pub(super) fn renew(db: &Connection, account: &str, key: i64, arrival: &Arrival) -> Result<()> {
    if db.prepare_cached("DELETE FROM outdated WHERE key = ?")?.execute([key])? == 0 {
        return Ok(());
    }
    let mut same = db.prepare_cached("SELECT 1 FROM contents WHERE key = ? AND head = ? AND text = ?")?;
    let is_plain = arrival.enclosures.is_empty() && !arrival.head.is_partial;
    if is_plain && same.exists((key, serde_json::to_string(&arrival.head)?, &arrival.text))? {
        return note_if_sent(db, account, key);
    }
    db.prepare_cached("DELETE FROM words WHERE rowid = ?")?.execute([key])?;
    for table in ["contents", "kinds", "enclosures", "participants", "links"] {
        db.prepare_cached(&format!("DELETE FROM {table} WHERE key = ?"))?.execute([key])?;
    }
    insert_contents(db, account, key, arrival)?;
    note_if_sent(db, account, key)
}
