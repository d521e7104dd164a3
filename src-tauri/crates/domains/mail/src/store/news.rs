//! The mail that has arrived, wherever it was filed, in the order in which the copy got it.

use async_trait::async_trait;
use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::rows;
use salver_core::feed::{Feed, Interest, News, OwnChange, Topic};
use salver_core::ids::digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::EmailStore;
use super::copy::last_seq;
use super::rows::Reader;
use crate::{inbound, records};

pub const TOPIC: Topic =
    Topic { name: "new_mail", server: super::STORE, words: "new mail", item_key: "emailId", pattern: None };

/// Beyond this, `remaining` is only a lower bound.
const MOST_COUNTED: usize = 1000;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cursor {
    seq: i64,
    /// When the waiting began. A first sync stores old mail under new numbers.
    since: Millis,
    /// The clock's span at that time.
    #[serde(default)]
    span: i64,
}

struct Arrived {
    id: String,
    seq: i64,
    due_at: Millis,
    message_id: String,
    item: serde_json::Value,
}

#[async_trait]
impl Feed for EmailStore {
    async fn holds_outside_text(&self, _: &News) -> bool {
        true
    }

    fn senders(&self, items: &[serde_json::Value]) -> Option<Vec<String>> {
        Some(items.iter().filter_map(sender).collect())
    }

    async fn since(&self, interest: Interest) -> Result<News> {
        let (mail, records) = (&self.0, &self.0.services.db);
        let copy = mail.copy.db().await?;
        mail.index_inbound().await?;
        let Some(mut cursor) = interest.cursor.clone().map(serde_json::from_value::<Cursor>).transpose()? else {
            let since = mail.services.clock.millis() / 1000 * 1000;
            let seq = copy.read(last_seq).await?.max(records.read(records::last_seq).await?);
            return Ok(News {
                cursor: json!(Cursor { seq, since, span: mail.services.clock.span() }),
                ..News::default()
            });
        };
        mail.ensure_not_rebuilding().await?;
        let settings = mail.settings()?;
        let place = Cursor { since: mail.services.clock.corrected(cursor.since, cursor.span), ..cursor };
        let mut arrived = copy.read(move |db| arrived(&Reader { db, settings }, place)).await?;
        let moves = interest.own_changes(records, Some("Email_moveMessage"), None).await?;
        let moved: Vec<_> = moves.iter().flat_map(moved_by).collect();
        arrived.extend(records.read(move |db| moved_away(db, moved, place)).await?);
        arrived.sort_by_key(|message| message.seq);
        arrived.dedup_by_key(|message| message.seq);
        let sent = if arrived.is_empty() {
            Vec::new()
        } else {
            interest.own_changes(records, Some("Email_sendMessage"), None).await?
        };

        let (mut news, mut listed) = (News::default(), Vec::new());
        for Arrived { id, seq, due_at, message_id, item } in arrived {
            if news.items.len() == interest.most {
                news.remaining += 1;
                continue;
            }
            let is_own = sent.iter().any(|change| message_id.contains(&digest(&change.key)[..32]))
                || moves.iter().any(|change| change.at <= due_at && moved_ids(change).any(|moved| moved == id));
            news.items.extend((!is_own).then_some(item));
            cursor.seq = seq;
            listed.push(seq);
        }
        // They then keep their numbers if the copy is ever made anew.
        if !listed.is_empty() {
            records.record(move |db: &Connection| records::note_listed(db, &listed), || {});
        }
        Ok(News { cursor: json!(cursor), ..news })
    }
}

/// The one address in From. The name before it and Reply-To are whatever the sender likes, so they do not count.
fn sender(item: &serde_json::Value) -> Option<String> {
    let [from] = item["from"].as_array()?.as_slice() else { return None };
    let written = from.as_str()?;
    let bracketed = written.strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
    Some(bracketed.map_or(written, |(_, address)| address).to_owned())
}

fn moved_ids(change: &OwnChange) -> impl Iterator<Item = &str> {
    change.targets.iter().filter_map(|target| target.key.strip_prefix("mail:"))
}

/// Each message's id, with its subject if it was moved alone.
fn moved_by(change: &OwnChange) -> impl Iterator<Item = (String, Option<String>)> {
    moved_ids(change).map(|id| (id.to_owned(), (change.targets.len() == 1).then(|| change.subject.clone())))
}

/// A run that failed may first have moved its mail to a folder that is not copied.
fn moved_away(db: &Connection, moved: Vec<(String, Option<String>)>, cursor: Cursor) -> Result<Vec<Arrived>> {
    let mut found = Vec::new();
    for (id, subject) in moved {
        let stored = records::get(db, &id)?.and_then(|record| record.stored);
        if let Some((seq, due_at)) = stored.filter(|(seq, due_at)| *seq > cursor.seq && *due_at >= cursor.since)
            && !records::is_old(db, &id)?
        {
            let item = json!({"emailId": id, "subject": subject, "note": "An earlier run of yours has moved it."});
            found.push(Arrived { id, seq, due_at, message_id: String::new(), item });
        }
    }
    Ok(found)
}

/// Outside the Inbox, what the owner wrote or threw away is no news.
fn arrived(reader: &Reader, cursor: Cursor) -> Result<Vec<Arrived>> {
    let sql = "SELECT key, id, seq, due_at FROM messages WHERE seq > ? AND +due_at >= ?
               AND EXISTS (SELECT 1 FROM news WHERE news.key = messages.key)
               AND (+account = ?
                    OR EXISTS (SELECT 1 FROM places WHERE places.key = messages.key AND upper(folder) = 'INBOX')
                    OR NOT EXISTS (SELECT 1 FROM places JOIN folders USING (account, folder)
                                   WHERE places.key = messages.key AND role IN ('sent', 'drafts', 'junk', 'trash'))
                    AND NOT EXISTS (SELECT 1 FROM participants
                                    WHERE address = messages.account AND participants.key = messages.key AND part = 1))
               ORDER BY seq LIMIT ?";
    let found: Vec<(i64, String, i64, Millis)> =
        rows(reader.db, sql, (cursor.seq, cursor.since, inbound::ACCOUNT, MOST_COUNTED as i64), |row| row.try_into())?;
    let read = |(key, id, seq, due_at)| {
        let stored = reader.message(key)?;
        Ok(Arrived {
            id,
            seq,
            due_at,
            message_id: stored.head.message_id.unwrap_or_default(),
            item: json!(stored.view),
        })
    };
    found.into_iter().map(read).collect()
}
