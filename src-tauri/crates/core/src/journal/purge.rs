//! Forgetting every call that mentions someone.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::Journal;
use crate::Result;
use crate::caller::Caller;
use crate::db::rows;
use crate::events::Event;
use crate::mentions::Mentions;

#[derive(Debug, Default, PartialEq)]
pub struct Purged {
    pub calls: usize,
    pub exports: usize,
    /// Calls that stay, because they are running or their requests are open or have an unknown outcome.
    pub kept: usize,
}

/// SQL that says whether the row of `calls` is still needed. A call may have made a request that is not yet linked to
/// it.
const IS_IN_USE: &str = "(calls.status = 'running' OR EXISTS (
    SELECT 1 FROM requests held WHERE held.state IN ('pending', 'applying', 'unknown')
    AND (held.id = calls.request_id OR held.call_id = calls.id)))";

impl Journal {
    /// Deletes the calls that mention someone, with their requests and exports. Deleted text stays in the database file
    /// until [`Db::scrub`](crate::db::Db::scrub).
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

/// Returns the calls that can be deleted, and how many others must stay.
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
    // A call links only to its latest request, so its earlier, stale ones are found by their `call_id`.
    let sql = "DELETE FROM requests WHERE call_id IN (SELECT value FROM json_each(?))";
    db.execute(sql, [serde_json::to_string(&calls)?])?;
    // An agent's chain also stands for its run, so it stays even when it has no calls left.
    let read = |row: &rusqlite::Row| Ok((row.get::<_, String>("id")?, Caller::from_row(row)?));
    for (id, caller) in rows(db, "SELECT * FROM chains WHERE call_count <= 0", [], read)? {
        if !caller.is_agent() {
            db.execute("DELETE FROM chains WHERE id = ?", [id])?;
        }
    }
    forget_readings(db, &calls, mentions)?;
    db.execute_batch("INSERT INTO call_text (call_text) VALUES ('optimize')")?;
    Ok(spared.len())
}

/// A reading quotes its call's arguments, and so do the grounds of later requests. The reading itself stays, so that it
/// still counts against its caller.
fn forget_readings(db: &Connection, calls: &BTreeSet<String>, mentions: &Mentions) -> Result<()> {
    let sql = "SELECT seq, reading_json, reading_json ->> 'callId' FROM readings";
    for (seq, text, call) in rows(db, sql, [], |row| <(i64, String, Option<String>)>::try_from(row))? {
        if call.is_some_and(|call| calls.contains(&call)) || mentions.are_in(&text) {
            let sql = "UPDATE readings SET reading_json = json_set(reading_json, '$.what', 'Purged') WHERE seq = ?";
            db.execute(sql, [seq])?;
        }
    }
    let sql = "SELECT requests.id, reading.fullkey FROM requests, json_each(plan_json, '$.grounds.read') reading
        WHERE reading.value ->> 'callId' IN (SELECT value FROM json_each(?))";
    for (id, place) in rows(db, sql, [serde_json::to_string(calls)?], |row| <(String, String)>::try_from(row))? {
        let sql = "UPDATE requests SET plan_json = json_set(plan_json, ? || '.what', 'Purged') WHERE id = ?";
        db.execute(sql, (place, id))?;
    }
    Ok(())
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
