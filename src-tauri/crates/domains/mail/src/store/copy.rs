//! The copy's database, and adding messages to it.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params};
use salver_core::clock::Millis;
use salver_core::db::{json_column, rows};
use salver_core::{Result, Services};
use tokio::sync::{Mutex, Notify};

use super::CopyFile;
use super::frontier::Novelty;
use super::people::note_if_sent;
use super::reread::renew;
use crate::message::{Effort, Enclosure, Head, MOST_SEARCHED, Parsed};
use crate::records::{self, Place, Record};
use crate::terms::indexed;
use crate::view::written;

/// Room in a key for the messages of one second.
const COUNTER_BITS: u32 = 20;
/// The nearest ancestors. With the first, they connect a thread even when messages are missing.
const MOST_LINKS: usize = 8;

/// The first key of those that arrived at `at` or later.
pub fn key_at(at: Millis) -> i64 {
    ((at.max(0) + 999) / 1000) << COUNTER_BITS
}

pub fn received_at(key: i64) -> Millis {
    (key >> COUNTER_BITS) * 1000
}

pub struct Arrival {
    pub id: String,
    pub place: Option<Place>,
    pub novelty: Novelty,
    /// Gmail's own number for it.
    pub server_id: Option<i64>,
    pub received_at: Millis,
    pub size: u32,
    pub head: Head,
    pub text: String,
    pub enclosures: Vec<Enclosure>,
}

impl Arrival {
    pub fn read(id: String, bytes: &[u8], received_at: Millis, effort: Effort) -> Result<Self> {
        let parsed = Parsed::of(bytes);
        let size = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        let (head, text, enclosures) = parsed.whole(effort)?;
        Ok(Self { id, place: None, novelty: Novelty::NEW, server_id: None, received_at, size, head, text, enclosures })
    }
}

pub struct LocalCopy {
    services: Services,
    current: Mutex<Option<Arc<CopyFile>>>,
    /// Held from choosing sequence numbers until the records have them.
    turn: Mutex<()>,
    /// Told when a damaged copy has been discarded.
    pub(super) discarded: Arc<Notify>,
}

impl LocalCopy {
    pub fn new(services: &Services) -> Self {
        Self {
            services: services.clone(),
            current: Mutex::default(),
            turn: Mutex::default(),
            discarded: Arc::default(),
        }
    }

    pub fn exists(&self) -> bool {
        self.file().exists()
    }

    fn file(&self) -> std::path::PathBuf {
        self.services.home.cache().join("mail.db")
    }

    pub async fn db(&self) -> Result<Arc<CopyFile>> {
        let mut current = self.current.lock().await;
        if let Some(file) = current.as_ref()
            && !file.is_discarded().await
        {
            return Ok(file.clone());
        }
        let file = Arc::new(CopyFile::open(self.file(), self.discarded.clone()).await?);
        self.update_records(&file).await?;
        Ok(current.insert(file).clone())
    }

    pub async fn add(&self, db: &CopyFile, account: &str, mut arrivals: Vec<Arrival>) -> Result<()> {
        let _turn = self.turn.lock().await;
        // The index takes rising keys fastest.
        arrivals.sort_by_key(|arrival| (arrival.received_at, arrival.place.as_ref().map(|place| place.uid)));
        let ids: Vec<_> = arrivals.iter().map(|arrival| arrival.id.clone()).collect();
        let look = move |db: &Connection| {
            let earlier: Result<Vec<_>> =
                ids.iter().map(|id| Ok((records::on_return(db, id)?, records::is_old(db, id)?))).collect();
            Ok((earlier?, records::last_seq(db)?))
        };
        self.services.db.flush().await;
        let (earlier, recorded) = self.services.db.read(look).await?;
        let (account, clock) = (account.to_owned(), self.services.clock.clone());
        let write = move |db: &rusqlite::Transaction| {
            let (mut last, mut old) = (recorded.max(last_seq(db)?), Vec::new());
            for (arrival, ((old_seq, old_due_at), was_old)) in arrivals.iter().zip(earlier) {
                let known = db
                    .prepare_cached("SELECT key FROM messages WHERE id = ?")?
                    .query_row([&arrival.id], |row| row.get(0));
                let is_unfinished = arrival.head.is_partial && arrival.place.is_some();
                let key = match known.optional()? {
                    Some(key) if is_unfinished => key,
                    Some(key) => renew(db, &account, key, arrival).map(|()| key)?,
                    None => {
                        let Novelty { is_new, is_news, news_since } = arrival.novelty;
                        let due_at = arrival.received_at.max(if is_new { clock.millis() } else { 0 });
                        last += i64::from(old_seq.is_none());
                        let order = (old_seq.unwrap_or(last), old_due_at.unwrap_or(due_at));
                        let key = insert(db, &account, arrival, order)?;
                        if is_unfinished {
                            db.prepare_cached("INSERT INTO outdated VALUES (?)")?.execute([key])?;
                        }
                        if !was_old && old_due_at.map_or(is_news, |due_at| due_at >= news_since) {
                            db.prepare_cached("INSERT INTO news VALUES (?)")?.execute([key])?;
                        } else {
                            old.push(arrival.id.clone());
                        }
                        key
                    }
                };
                if let Some(server_id) = arrival.server_id {
                    db.prepare_cached("INSERT OR REPLACE INTO server_ids VALUES (?, ?, ?)")?
                        .execute((&account, server_id, key))?;
                }
                if let Some(Place { folder, uid, .. }) = &arrival.place {
                    db.prepare_cached("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?)")?
                        .execute((&account, folder, uid, key))?;
                    note_if_sent(db, &account, key)?;
                }
            }
            Ok(old)
        };
        let old = db.write(write).await?;
        if !old.is_empty() {
            self.services.db.record(move |db| records::note_old(db, &old), || {});
        }
        self.update_records(db).await
    }

    /// After the copy, never before it: a number that was taken and then not stored could be passed by a cursor.
    async fn update_records(&self, copy: &CopyFile) -> Result<()> {
        let recorded = self.services.db.read(records::last_seq).await?;
        let read = |row: &rusqlite::Row| {
            Ok(Record {
                id: row.get("id")?,
                account: row.get("account")?,
                message_id: json_column::<Head>(row, "head")?.message_id,
                size: row.get("size")?,
                place: None,
                stored: Some((row.get("seq")?, row.get("due_at")?)),
            })
        };
        let sql = "SELECT id, account, size, seq, due_at, head FROM messages JOIN contents USING (key) WHERE seq > ?";
        let new = copy.read(move |db| rows(db, sql, [recorded], read)).await?;
        if new.is_empty() { Ok(()) } else { self.services.db.write(move |db| records::save(db, &new)).await }
    }

    /// Those of an account's copied folders that only show mail which is elsewhere too.
    pub async fn views(&self, account: &str) -> Result<Vec<String>> {
        let sql = "SELECT folder FROM folders WHERE account = ? AND role IN ('all', 'flagged', 'important')";
        let account = account.to_owned();
        self.db().await?.read(move |db| rows(db, sql, [account], |row| row.get(0))).await
    }

    /// Where the last sync saw a message, the Inbox first.
    pub async fn places(&self, id: &str) -> Result<Vec<Place>> {
        let sql = "SELECT folder, validity, uid FROM places JOIN folders USING (account, folder)
                   WHERE key = (SELECT key FROM messages WHERE id = ?) ORDER BY folder <> 'INBOX'";
        let read = |row: &rusqlite::Row| Ok(Place { folder: row.get(0)?, validity: row.get(1)?, uid: row.get(2)? });
        let id = id.to_owned();
        self.db().await?.read(move |db| rows(db, sql, [id], read)).await
    }
}

pub fn last_seq(db: &Connection) -> Result<i64> {
    Ok(db.prepare_cached("SELECT coalesce(max(seq), 0) FROM messages")?.query_row([], |row| row.get(0))?)
}

fn insert(db: &Connection, account: &str, arrival: &Arrival, (seq, due_at): (i64, Millis)) -> Result<i64> {
    let Arrival { id, size, .. } = arrival;
    let first = key_at(arrival.received_at / 1000 * 1000);
    let free = "SELECT coalesce(max(key) + 1, ?1) FROM messages WHERE key >= ?1 AND key < ?2";
    let key: i64 = db.prepare_cached(free)?.query_row((first, first + (1 << COUNTER_BITS)), |row| row.get(0))?;
    db.prepare_cached("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)")?
        .execute(params![key, id, account, size, seq, due_at])?;
    insert_contents(db, account, key, arrival).map(|()| key)
}

/// All that is read from the message's own bytes.
pub(super) fn insert_contents(db: &Connection, account: &str, key: i64, arrival: &Arrival) -> Result<()> {
    let Arrival { head, text, enclosures, .. } = arrival;
    db.prepare_cached("INSERT INTO contents VALUES (?, ?, ?)")?.execute((key, serde_json::to_string(head)?, text))?;
    let kind = (key, head.is_automatic, !head.attachments.is_empty(), head.is_partial);
    db.prepare_cached("INSERT INTO kinds VALUES (?, ?, ?, ?)")?.execute(kind)?;
    for Enclosure { name, text } in enclosures {
        db.prepare_cached("INSERT INTO enclosures VALUES (?, ?, ?)")?.execute((key, name, text))?;
    }

    let recipients = [&head.to[..], &head.cc, &head.bcc].concat();
    let names = head.attachments.iter().map(|attachment| attachment.name.as_str());
    let attached: Vec<_> = names.chain(enclosures.iter().map(|file| file.text.as_str())).collect();
    let body = format!("{}\n{}", &text[..text.floor_char_boundary(MOST_SEARCHED)], attached.join("\n"));
    let [subject, sender, others, body] =
        [&head.subject, &written(&head.from).join("\n"), &written(&recipients).join("\n"), &body]
            .map(|text| indexed(text));
    db.prepare_cached("INSERT INTO words (rowid, subject, sender, recipients, body) VALUES (?, ?, ?, ?, ?)")?
        .execute((key, subject, sender, others, body))?;

    let written_to = if head.from.iter().any(|sender| sender.key() == account) { 2 } else { 0 };
    let people = head.from.iter().map(|one| (one, 1)).chain(recipients.iter().map(|one| (one, written_to)));
    for (person, part) in people.filter(|(person, _)| person.address.contains('@')) {
        db.prepare_cached("INSERT OR IGNORE INTO participants VALUES (?, ?, ?, ?)")?.execute((
            person.key(),
            key,
            part,
            &person.name,
        ))?;
    }
    for name in linked_names(head) {
        db.prepare_cached("INSERT OR IGNORE INTO links VALUES (?, ?)")?.execute((name, key))?;
    }
    Ok(())
}

/// The Message-IDs by which a message is joined to its conversation.
pub(super) fn linked_names(head: &Head) -> impl Iterator<Item = &String> {
    let ancestors = head.references.first().into_iter().chain(head.references.iter().rev().take(MOST_LINKS));
    ancestors.chain(&head.message_id)
}
