//! Forgetting every call that mentions someone.

use std::collections::BTreeSet;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Journal;
use super::record::searchable;
use crate::Result;
use crate::db::rows;
use crate::events::Event;

/// Names and numbers, each to be found as a whole: Ann is not in Anna, nor SO1 in SO10.
#[derive(Clone)]
pub struct Mentions(Vec<String>);

impl Mentions {
    pub fn of(names: impl IntoIterator<Item = String>) -> Self {
        Self(names.into_iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect())
    }

    /// `text` may be JSON, or JSON inside JSON.
    pub fn are_in(&self, text: &str) -> bool {
        let text = searchable(&searchable(text));
        // Chinese and Japanese put no spaces around a name.
        let joins = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
        let is_whole = |(at, name): (usize, &str)| {
            !(text[..at].ends_with(joins) && name.starts_with(joins)
                || text[at + name.len()..].starts_with(joins) && name.ends_with(joins))
        };
        self.0.iter().any(|name| text.match_indices(name.as_str()).any(is_whole))
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Purged {
    pub calls: usize,
    pub exports: usize,
    /// Calls that stay, because their requests are pending or have an unknown outcome.
    pub kept: usize,
}

impl Journal {
    /// With their requests and exports. Deleted text stays in the file until [`Db::scrub`](crate::db::Db::scrub).
    pub async fn purge(&self, mentions: Mentions, is_trial: bool) -> Result<Purged> {
        let wanted = mentions.clone();
        let (calls, kept) = self.read(move |db| mentioning(db, &wanted)).await?;
        let exports = self.services.exports.mentioning(&mentions, &calls).await?;
        let purged = Purged { calls: calls.len(), exports: exports.len(), kept };
        if !is_trial {
            for id in exports {
                self.services.exports.delete(&id).await?;
            }
            self.services.db.write(move |db| forget(db, &calls, &mentions)).await?;
            self.services.events.emit(Event::Reset);
        }
        Ok(purged)
    }
}

/// The calls that can go, and how many cannot.
fn mentioning(db: &Connection, mentions: &Mentions) -> Result<(BTreeSet<String>, usize)> {
    let sql = "SELECT calls.id, coalesce(state IN ('pending', 'applying', 'unknown'), 0),
                      concat_ws(' ', arguments_json, calls.output_json, calls.error_json, plan_json, requests.output_json,
                                requests.error_json, undo_json, reason, effect_json)
               FROM calls LEFT JOIN requests ON requests.id = calls.request_id
               LEFT JOIN rehearsal_calls ON rehearsal_calls.call_id = calls.id";
    let (mut statement, mut calls, mut kept) = (db.prepare(sql)?, BTreeSet::new(), 0);
    for row in statement.query_map([], |row| <(String, bool, String)>::try_from(row))? {
        match row? {
            (.., text) if !mentions.are_in(&text) => {}
            (_, true, _) => kept += 1,
            (id, ..) => drop(calls.insert(id)),
        }
    }
    Ok((calls, kept))
}

fn forget(db: &Connection, calls: &BTreeSet<String>, mentions: &Mentions) -> Result<()> {
    for id in calls {
        for sql in [
            "DELETE FROM call_text WHERE rowid = (SELECT seq FROM calls WHERE id = ?)",
            "UPDATE chains SET call_count = call_count - 1 WHERE id = (SELECT chain_id FROM calls WHERE id = ?)",
            "DELETE FROM requests WHERE id = (SELECT request_id FROM calls WHERE id = ?)",
            "DELETE FROM rehearsal_calls WHERE call_id = ?",
            "DELETE FROM calls WHERE id = ?",
        ] {
            db.prepare_cached(sql)?.execute([id])?;
        }
    }
    // An earlier, stale request of the same call is no longer linked from it.
    db.execute("DELETE FROM requests WHERE finished_at IS NOT NULL AND state != 'unknown' AND call_id IN (SELECT value FROM json_each(?))", [serde_json::to_string(calls)?])?;
    db.execute("DELETE FROM chains WHERE call_count <= 0 AND caller_id NOT LIKE 'agent:%'", [])?;
    // That outside text was read still counts.
    for (seq, text) in rows(db, "SELECT seq, reading_json FROM readings", [], |row| <(i64, String)>::try_from(row))? {
        if mentions.are_in(&text) {
            db.execute(
                "UPDATE readings SET reading_json = json_set(reading_json, '$.what', 'Purged') WHERE seq = ?",
                [seq],
            )?;
        }
    }
    Ok(db.execute_batch("INSERT INTO call_text (call_text) VALUES ('optimize')")?)
}

#[test]
fn a_name_is_found_whole_and_in_any_case() {
    let mentions = Mentions::of(["Ann Lee", "SO1", "张伟", " "].map(String::from));
    let texts = [r#"{"text":"{\"a\":\"x\\nANN LEE\"}"}"#, "order:so1.", "给张伟退款", "Joann Lee", "SO10", "a b"];
    assert_eq!(texts.map(|text| mentions.are_in(text)), [true, true, true, false, false, false]);
}
