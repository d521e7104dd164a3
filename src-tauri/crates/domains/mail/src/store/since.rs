//! Going through new mail in batches, with none skipped and none twice.

use std::time::Duration;

use rusqlite::Connection;
use salver_core::clock::Millis;
use salver_core::db::rows;
use salver_core::tool::{Call, Moment, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::copy::last_seq;
use super::freshness::Need;
use super::people::Address;
use super::rows::Reader;
use super::threads::Threads;
use crate::records::note_listed;
use crate::view::{MOST_BYTES, View, json_bytes};
use crate::{Mail, READS_MAIL, given};

const SYNC_TIME: Duration = Duration::from_secs(20);
const USUAL_LIMIT: usize = 50;
const MOST: usize = 200;
const MOST_ADDRESSES: usize = 2000;
/// Up to here it is quicker to sort a round than to walk the index of times.
const SMALL_ROUND: i64 = 5000;
/// Counting takes a step for each row, so this counts from the nearer end, and then takes off the other rounds.
const REST_OF_LARGE_ROUND: &str = "SELECT iif(
        2 * ?1 < (SELECT min(due_at) FROM messages) + (SELECT max(due_at) FROM messages),
        (SELECT count(*) FROM messages) - (SELECT count(*) FROM messages WHERE due_at <= ?1),
        (SELECT count(*) FROM messages WHERE due_at > ?1)
    ) + (SELECT count(*) FROM messages WHERE due_at = ?1 AND seq > ?2)
    - (SELECT count(*) FROM messages WHERE seq <= ?3 AND (+due_at, +seq) > (?1, ?2))
    - (SELECT count(*) FROM messages WHERE seq > ?4 AND (+due_at, +seq) > (?1, ?2))";

/// Lists the received and sent mail that is new since a time, in all accounts, oldest first: emailId, subject,
/// dateReceived and every From, To and Cc, without the text. The owner's own mail has fromMe, and newsletters and
/// automatic replies have automatic. It syncs first, and changes no mail. Use it to work through new mail, then pass
/// the ids that matter to EmailStore_findMessagesByEmailIds. While remaining is above 0, call it again with the same
/// dateReceived and the cursor from the answer. For later runs, save the cursor once you have handled its messages, and
/// keep passing the dateReceived that you first gave: then no message is skipped or repeated. If you save only a time
/// instead, move it forward only when remaining is 0 and copy.complete is true.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindSince {
    /// The earliest time, inclusive: epoch milliseconds or seconds, or ISO 8601 such as 2026-10-27T10:00:00+08:00. A
    /// bare date is local midnight, and 0 is all mail. Mail that arrived earlier but was copied only later counts too.
    date_received: Moment,
    /// The most to return, from 1 to 200. The default is 50. About 90 fit in one answer.
    limit: Option<usize>,
    /// From the previous answer, to get what follows it.
    cursor: Option<String>,
    /// Only mail with one of these in From, To or Cc, such as ["ann@example.com", "@acme.com"]. The cursor passes all
    /// other mail.
    addresses: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Batch {
    items: Vec<View>,
    remaining: u32,
    cursor: String,
    #[serde(skip)]
    seqs: Vec<i64>,
}

impl super::rows::Findings for Batch {
    fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

/// A message's key, `due_at` and `seq`.
type Entry = (i64, Millis, i64);

/// Mail is stored in any order, and listed by time. So it is listed in rounds: each holds what was stored between two
/// sequence numbers, and what is stored meanwhile waits for the next, however old it is.
#[derive(Clone, Copy, Default)]
struct Cursor {
    above: i64,
    up_to: i64,
    /// The `due_at` and `seq` of the round's last listed message.
    after: (Millis, i64),
}

impl Cursor {
    fn parse(text: &str) -> Result<Self> {
        let numbers: Option<Vec<_>> =
            text.strip_prefix("c_").and_then(|rest| rest.split('_').map(|it| it.parse().ok()).collect());
        match numbers.as_deref() {
            Some(&[above, up_to, due_at, seq]) if above <= up_to => Ok(Self { above, up_to, after: (due_at, seq) }),
            _ => Err(Error::invalid("That is not a cursor. Pass the one from the previous answer unchanged, or none.")),
        }
    }

    fn text(self) -> String {
        format!("c_{}_{}_{}_{}", self.above, self.up_to, self.after.0, self.after.1)
    }

    /// The next messages of this round, and how many are left with them.
    fn rest(self, db: &Connection, since: Millis) -> Result<(Vec<Entry>, u32)> {
        let (due_at, seq) = self.after.max((since, 0));
        let values = [due_at, seq, self.above, self.up_to];
        // A plus keeps SQLite off that column's index.
        let (rest, count) = if self.up_to - self.above <= SMALL_ROUND {
            let rest = "(+due_at, +seq) > (?1, ?2) AND seq > ?3 AND seq <= ?4";
            (rest, format!("SELECT count(*) FROM messages WHERE {rest}"))
        } else {
            ("(due_at, seq) > (?1, ?2) AND +seq > ?3 AND +seq <= ?4", REST_OF_LARGE_ROUND.to_owned())
        };
        let next = format!("SELECT key, due_at, seq FROM messages WHERE {rest} ORDER BY due_at, seq LIMIT {MOST}");
        Ok((
            rows(db, &next, values, |row| row.try_into())?,
            db.prepare_cached(&count)?.query_row(values, |row| row.get(0))?,
        ))
    }

    /// As [`Self::rest`], of those messages only whose keys are in a JSON list.
    fn rest_among(self, db: &Connection, since: Millis, keys: &str) -> Result<(Vec<Entry>, u32)> {
        let (due_at, seq) = self.after.max((since, 0));
        let sql = "SELECT key, due_at, seq FROM messages WHERE key IN (SELECT value FROM json_each(?5))
                   AND (+due_at, +seq) > (?1, ?2) AND +seq > ?3 AND +seq <= ?4 ORDER BY +due_at, +seq";
        let rest: Vec<Entry> = rows(db, sql, (due_at, seq, self.above, self.up_to, keys), |row| row.try_into())?;
        let count = rest.len() as u32;
        Ok((rest, count))
    }

    fn next_round(self, last: i64) -> Self {
        Self { above: self.up_to, up_to: last.max(self.up_to), after: (0, 0) }
    }
}

impl Query<Mail> for FindSince {
    const NAME: &str = "EmailStore_findAllMessageMetadataSinceDateReceived";
    const TITLE: &str = "List new mail";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let (since, limit) = (self.date_received.millis()?, self.limit.unwrap_or(USUAL_LIMIT).clamp(1, MOST));
        let cursor = given(&self.cursor).map(Cursor::parse).transpose()?.unwrap_or_default();
        let addresses = self.addresses.unwrap_or_default();
        if addresses.len() > MOST_ADDRESSES {
            return Err(Error::invalid(format!("Give at most {MOST_ADDRESSES} addresses, or none for all mail.")));
        }
        let addresses = addresses.iter().map(|typed| Address::all_in(typed)).collect::<Result<Vec<_>>>()?.concat();
        let copy = mail.synced_within(SYNC_TIME, Need::Messages, call).await?;
        mail.ensure_not_rebuilding().await?;
        let records = mail.services.db.clone();
        let list = move |reader: &Reader| {
            let mut batch = batch(reader, since, limit, cursor, &addresses)?;
            let seqs = std::mem::take(&mut batch.seqs);
            records.record(move |db| note_listed(db, &seqs), || {});
            Ok(batch)
        };
        mail.answer(copy, list).await
    }
}

fn batch(reader: &Reader, since: Millis, limit: usize, mut cursor: Cursor, addresses: &[Address]) -> Result<Batch> {
    let (db, mut threads) = (reader.db, Threads::new(reader));
    let among = match addresses {
        [] => None,
        _ => Some(serde_json::to_string(&reader.keys_with(addresses)?)?),
    };
    let rounds = [cursor, cursor.next_round(last_seq(db)?)];
    let (mut items, mut seqs, mut bytes, mut left) = (Vec::new(), Vec::new(), 0, 0);
    for round in rounds.into_iter().filter(|round| round.above < round.up_to) {
        let (next, count) = match &among {
            Some(keys) => round.rest_among(db, since, keys)?,
            None => round.rest(db, since)?,
        };
        left += count;
        for (key, due_at, seq) in next.into_iter().take(limit - items.len()) {
            let mut view = threads.message(key)?.view;
            view.cut_to(MOST_BYTES);
            // A message that does not fit stays counted, so that no smaller one takes the cursor past it.
            bytes += json_bytes(&view);
            if bytes > MOST_BYTES && !items.is_empty() {
                break;
            }
            items.push(view);
            seqs.push(seq);
            cursor = Cursor { after: (due_at, seq), ..round };
        }
    }
    Ok(Batch { remaining: left - items.len() as u32, items, cursor: cursor.text(), seqs })
}

#[test]
fn small_and_large_rounds_agree_with_a_plain_filter() {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch(include_str!("001.sql")).unwrap();
    let all: Vec<_> = (1..=8000).map(|seq| (seq, seq * 7 % 100, seq)).collect();
    for (key, due_at, seq) in &all {
        db.execute("INSERT INTO messages VALUES (?1, ?1, '', 0, ?2, ?3)", (key, seq, due_at)).unwrap();
    }
    for (above, up_to) in [(0, 8000), (500, 7000), (7000, 7900)] {
        for (since, after) in [(0, (0, 0)), (10, (0, 0)), (10, (20, 4000)), (0, (80, 7500)), (200, (0, 0))] {
            let is_left = |(_, due_at, seq): &&(i64, i64, i64)| {
                *due_at >= since && (*due_at, *seq) > after && (above + 1..=up_to).contains(seq)
            };
            let mut left: Vec<_> = all.iter().filter(is_left).copied().collect();
            left.sort_by_key(|(_, due_at, seq)| (*due_at, *seq));
            let (next, count) = Cursor { above, up_to, after }.rest(&db, since).unwrap();
            assert_eq!((&next[..], count as usize), (&left[..left.len().min(MOST)], left.len()));
        }
    }
}
