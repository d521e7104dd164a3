//! Reading again the messages that were stored when less of a mail was read. Each stays searchable meanwhile, and
//! keeps its place among the others, so none becomes news.

use std::collections::BTreeMap;

use rusqlite::Connection;
use salver_core::db::rows;
use salver_core::{Result, files};

use super::budget::Budget;
use super::copy::insert_contents;
use super::fill::MOST_COPIED;
use super::workers::Worker;
use super::{Arrival, CopyFile};
use crate::Mail;
use crate::imap::{Salvage, Wanted};
use crate::message::email_id;
use crate::settings::Account;
use salver_remote::{Fault, FaultKind};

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
            let has_synced = {
                let now = standing.borrow_and_update();
                !now.is_syncing && now.fault.as_ref().is_none_or(|fault| fault.kind == FaultKind::Refused)
            };
            if has_synced && let Err(fault) = self.reread(&worker.account).await {
                tracing::warn!("the stored mail of {} is not read again yet: {fault}", worker.account.name);
            }
        }
    }

    /// Newest first, until the day's downloads are spent. What the server does not deliver is tried next time.
    async fn reread(&self, account: &Account) -> Result<(), Fault> {
        let (copy, mut below) = (self.copy.db().await?, i64::MAX);
        loop {
            let key = account.key();
            let batch = copy.read(move |db| next_batch(db, &key, below)).await?;
            let Some(last) = batch.last() else { return Ok(()) };
            below = last.key;
            let mut by_folder = BTreeMap::<(String, u32), Vec<Outdated>>::new();
            for message in batch {
                by_folder.entry((message.folder.clone(), message.validity)).or_default().push(message);
            }
            for ((folder, validity), messages) in by_folder {
                let mut imap = self.imap(account).await?;
                let mut budget = Budget::of(self, account, imap.is_gmail()).await?;
                if budget.is_spent() || imap.examine(&folder).await?.validity != validity {
                    return Ok(());
                }
                budget.spend(messages.iter().map(|message| message.bytes).sum());
                budget.record().await?;
                let uids: Vec<_> = messages.iter().map(|message| message.uid).collect();
                let mut salvage = Salvage { mail: self, account, folder: &folder, validity, unreadable: Vec::new() };
                let fetched = salvage.fetch(&mut imap, &uids, Wanted::Start(MOST_COPIED)).await?;
                drop(imap);
                let mut read = Vec::new();
                for one in fetched {
                    let id = email_id(&account.key(), &one.bytes);
                    let Some(key) = messages.iter().find(|it| it.id == id).map(|it| it.key) else { continue };
                    let is_partial = one.bytes.len() == MOST_COPIED;
                    let mut arrival = files::blocking(move || Arrival::read(id, &one.bytes, one.received_at)).await?;
                    arrival.head.is_partial = is_partial;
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

fn next_batch(db: &Connection, account: &str, below: i64) -> Result<Vec<Outdated>> {
    let sql = "SELECT outdated.key, id, size, places.folder, validity, uid
               FROM outdated CROSS JOIN messages ON messages.key = outdated.key
               CROSS JOIN places ON places.key = outdated.key
               CROSS JOIN folders ON folders.account = places.account AND folders.folder = places.folder
               WHERE +messages.account = ? AND outdated.key < ? ORDER BY outdated.key DESC LIMIT ?";
    let read = |row: &rusqlite::Row| {
        let (key, id, size, folder, validity, uid): (i64, String, u32, String, u32, u32) = row.try_into()?;
        Ok(Outdated { key, id, bytes: MOST_COPIED.min(size as usize), folder, validity, uid })
    };
    let (mut batch, mut bytes) = (rows(db, sql, (account, below, BATCH_MESSAGES), read)?, 0);
    batch.dedup_by_key(|message| message.key);
    batch.retain(|message| {
        bytes += message.bytes;
        bytes <= BATCH_BYTES
    });
    Ok(batch)
}

/// Replaces what the copy holds of a message, if that is outdated.
pub(super) fn renew(db: &Connection, account: &str, key: i64, arrival: &Arrival) -> Result<()> {
    if db.prepare_cached("DELETE FROM outdated WHERE key = ?")?.execute([key])? == 0 {
        return Ok(());
    }
    let mut same = db.prepare_cached("SELECT 1 FROM contents WHERE key = ? AND head = ? AND text = ?")?;
    if arrival.enclosures.is_empty() && same.exists((key, serde_json::to_string(&arrival.head)?, &arrival.text))? {
        return Ok(());
    }
    db.prepare_cached("DELETE FROM words WHERE rowid = ?")?.execute([key])?;
    for table in ["contents", "enclosures", "participants", "links"] {
        db.prepare_cached(&format!("DELETE FROM {table} WHERE key = ?"))?.execute([key])?;
    }
    insert_contents(db, account, key, arrival)
}
