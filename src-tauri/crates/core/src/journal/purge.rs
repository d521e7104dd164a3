//! Forgetting every call that mentions someone.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::Journal;
use super::record::searchable;
use crate::Result;
use crate::db::rows;
use crate::events::Event;

/// Names and numbers, each to be found as a whole: Ann is not in Anna, nor SO1 in SO10.
#[derive(Clone)]
pub struct Mentions {
    names: BTreeSet<String>,
    /// Longer names of other people.
    others: BTreeSet<String>,
}

impl Mentions {
    pub fn of(names: impl IntoIterator<Item = String>) -> Self {
        Self { names: lower_case(names), others: BTreeSet::new() }
    }

    /// Ann Lee is not in Mary-Ann Lee, once that is known to be someone else.
    pub fn apart_from(self, others: impl IntoIterator<Item = String>) -> Self {
        Self { others: lower_case(others), ..self }
    }

    /// `text` may be JSON, or JSON inside JSON.
    pub fn are_in(&self, text: &str) -> bool {
        let text = searchable(&searchable(&without_unicode_escapes(text)));
        // Chinese and Japanese put no spaces around a name.
        let joins = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
        let is_whole = |(at, name): (usize, &str)| {
            !(text[..at].ends_with(joins) && name.starts_with(joins)
                || text[at + name.len()..].starts_with(joins) && name.ends_with(joins))
        };
        let is_anothers = |(at, name): (usize, &str)| {
            self.others.iter().any(|other| {
                let mut starts = other.match_indices(name).filter_map(|(within, _)| at.checked_sub(within));
                starts.any(|start| text.get(start..start + other.len()) == Some(other.as_str()))
            })
        };
        self.names.iter().any(|name| text.match_indices(name.as_str()).any(|it| is_whole(it) && !is_anothers(it)))
    }
}

fn lower_case(names: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    names.into_iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect()
}

/// Reads back what many APIs write for letters outside ASCII, such as `\u00fc`.
fn without_unicode_escapes(text: &str) -> String {
    let mut parts = text.split("\\u");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.get(..4).and_then(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?)) {
            Some(letter) => {
                // JSON inside JSON has one more backslash.
                plain.truncate(plain.trim_end_matches('\\').len());
                plain.push(letter);
                plain.push_str(&part[4..]);
            }
            None => plain.extend(["\\u", part]),
        }
    }
    plain
}

#[derive(Debug, Default, PartialEq)]
pub struct Purged {
    pub calls: usize,
    pub exports: usize,
    /// Calls that stay, because they are running or their requests are open or have an unknown outcome.
    pub kept: usize,
}

/// SQL that says whether the row of `calls` is still needed. It may own a request that it is not yet linked to.
const IS_IN_USE: &str = "(calls.status = 'running' OR EXISTS (
    SELECT 1 FROM requests held WHERE held.state IN ('pending', 'applying', 'unknown')
    AND (held.id = calls.request_id OR held.call_id = calls.id)))";

impl Journal {
    /// With their requests and exports. Deleted text stays in the file until [`Db::scrub`](crate::db::Db::scrub).
    pub async fn purge(&self, mentions: Mentions, is_trial: bool) -> Result<Purged> {
        let wanted = mentions.clone();
        let (calls, kept) = self.read(move |db| mentioning(db, &wanted)).await?;
        let exports = self.services.exports.mentioning(&mentions, &calls).await?;
        let found = Purged { calls: calls.len(), exports: exports.len(), kept };
        if is_trial {
            return Ok(found);
        }
        for id in exports {
            self.services.exports.delete(&id).await?;
        }
        let spared = self.services.db.write(move |db| forget(db, calls, &mentions)).await?;
        self.services.events.emit(Event::Reset);
        Ok(Purged { calls: found.calls - spared, kept: kept + spared, ..found })
    }
}

/// The calls that can go, and how many cannot.
fn mentioning(db: &Connection, mentions: &Mentions) -> Result<(BTreeSet<String>, usize)> {
    let sql = format!(
        "SELECT calls.id, {IS_IN_USE},
                concat_ws(' ', arguments_json, calls.output_json, calls.error_json, plan_json, requests.output_json,
                          requests.error_json, undo_json, reason, effect_json)
         FROM calls LEFT JOIN requests ON requests.id = calls.request_id
         LEFT JOIN rehearsal_calls ON rehearsal_calls.call_id = calls.id"
    );
    let (mut statement, mut calls, mut kept) = (db.prepare(&sql)?, BTreeSet::new(), 0);
    for row in statement.query_map([], |row| <(String, bool, String)>::try_from(row))? {
        match row? {
            (.., text) if !mentions.are_in(&text) => {}
            (_, true, _) => kept += 1,
            (id, ..) => drop(calls.insert(id)),
        }
    }
    Ok((calls, kept))
}

/// Returns how many of the calls were spared, because they have come into use since they were found.
fn forget(db: &Connection, mut calls: BTreeSet<String>, mentions: &Mentions) -> Result<usize> {
    let sql = format!("SELECT id FROM calls WHERE id IN (SELECT value FROM json_each(?)) AND {IS_IN_USE}");
    let spared = rows(db, &sql, [serde_json::to_string(&calls)?], |row| row.get::<_, String>(0))?;
    calls.retain(|id| !spared.contains(id));
    for id in &calls {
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
    let sql = "DELETE FROM requests WHERE call_id IN (SELECT value FROM json_each(?))";
    db.execute(sql, [serde_json::to_string(&calls)?])?;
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
    db.execute_batch("INSERT INTO call_text (call_text) VALUES ('optimize')")?;
    Ok(spared.len())
}

#[test]
fn a_name_is_found_whole_and_in_any_case() {
    let mentions = Mentions::of(["Ann Lee", "SO1", "张伟", " "].map(String::from));
    let texts = [r#"{"text":"{\"a\":\"x\\nANN LEE\"}"}"#, "order:so1.", "给张伟退款", "Joann Lee", "SO10", "a b"];
    assert_eq!(texts.map(|text| mentions.are_in(text)), [true, true, true, false, false, false]);
    assert!(mentions.are_in(r#"{"text":"{\"name\":\"\\u5f20\\u4F1F\"}"}"#));
}

#[test]
fn a_request_that_opens_after_the_scan_is_spared() {
    use serde_json::json;

    use crate::tool::{Output, Plan};

    let dir = tempfile::tempdir().unwrap();
    let db = crate::db::open_alone(&dir.path().join("t.db"), &[crate::services::SCHEMA]).unwrap();
    for name in ["pending", "applying", "applied"] {
        let arguments = json!({"customer": "Ann"});
        let (plan, output) = (Plan::of_arguments(name, &arguments), Output::default());
        super::OwnerChange { server: "shop", name, arguments, plan, output, by: String::new() }.record(&db, 0).unwrap();
    }
    let mentions = Mentions::of(["Ann".to_owned()]);
    let (calls, kept) = mentioning(&db, &mentions).unwrap();
    assert_eq!((calls.len(), kept), (3, 0));

    db.execute("UPDATE requests SET state = tool", []).unwrap();
    assert_eq!(forget(&db, calls, &mentions).unwrap(), 2);
    let sql = "SELECT state FROM requests JOIN calls ON calls.id = call_id ORDER BY state";
    assert_eq!(rows(&db, sql, [], |row| row.get::<_, String>(0)).unwrap(), ["applying", "pending"]);
}
