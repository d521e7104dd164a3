//! Writing calls down. These writes are batched; what must survive a crash is in the call's request.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::{CallKind, Journal, tallies};
use crate::approvals::{Request, RuleName};
use crate::caller::Caller;
use crate::clock::Millis;
use crate::db::variant_name;
use crate::events::Event;
use crate::mentions::searchable;
use crate::tool::{Effect, Output};
use crate::{Code, Error, Result};

pub struct Entry {
    pub id: String,
    pub chain_id: String,
    pub chain_inferred: bool,
    pub caller: Caller,
    pub kind: CallKind,
    /// Empty when no server has the name that was called.
    pub server: String,
    pub tool: String,
    pub effect: Effect,
    pub arguments: Value,
}

impl Journal {
    pub(crate) fn begin(&self, entry: Entry) {
        let now = self.services.clock.millis();
        let announce = self.announcer(&entry.id, &entry.chain_id);
        self.services.db.record(move |db| insert_call(db, &entry, now), announce);
    }

    pub(crate) fn open_chain(&self, id: String, caller: Caller) {
        let (now, events, event) =
            (self.services.clock.millis(), self.services.events.clone(), Event::Chain { chain_id: id.clone() });
        let insert = move |db: &Connection| {
            // Chains are ordered and paged by their latest call's number, so a chain with no calls reserves a number of
            // its own.
            db.execute_batch(
                "INSERT INTO sqlite_sequence SELECT 'calls', 0 WHERE 'calls' NOT IN (SELECT name FROM sqlite_sequence);
                 UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'calls'",
            )?;
            let sql = "INSERT OR IGNORE INTO chains SELECT ?1, ?2, ?3, 0, ?4, ?4, seq, 0, 0 FROM sqlite_sequence WHERE name = 'calls'";
            Ok(db.execute(sql, (id, caller.id, caller.name, now)).map(drop)?)
        };
        self.services.db.record(insert, move || events.emit(event));
    }

    /// Records what the caller was answered, internal details included.
    pub(crate) fn finish(&self, id: &str, chain_id: &str, took: Duration, answer: Result<Output>) {
        let announce = self.announcer(id, chain_id);
        let (id, chain_id) = (id.to_owned(), chain_id.to_owned());
        self.services.db.record(move |db| finish_call(db, &id, &chain_id, took, &answer), announce);
    }

    /// Names the rule that decided a call for which no request is stored.
    pub(crate) fn note_rule(&self, call_id: &str, rule: &RuleName) {
        let (call_id, rule) = (call_id.to_owned(), rule.clone());
        self.services.db.record(move |db| link_rule(db, &call_id, &rule), || ());
    }

    /// Closes the calls that were running when the host died.
    pub(crate) async fn close_interrupted(&self) -> Result<()> {
        let error = Error::new(Code::Interrupted, "Salver stopped during this call.").to_stored_json()?;
        let sql = "UPDATE calls SET status = 'error', error_json = ? WHERE status = 'running'";
        self.services.db.write(move |db| Ok(db.execute(sql, [error]).map(drop)?)).await
    }

    fn announcer(&self, id: &str, chain_id: &str) -> impl FnOnce() + Send + use<> {
        let (events, event) = (self.services.events.clone(), Event::Call { id: id.into(), chain_id: chain_id.into() });
        move || events.emit(event)
    }
}

pub(super) fn insert_call(db: &Connection, entry: &Entry, now: Millis) -> Result<()> {
    let Entry { id, chain_id, caller, server, tool, .. } = entry;
    let (kind, effect) = (variant_name(entry.kind), variant_name(entry.effect));
    let sql = "INSERT INTO calls (id, chain_id, caller_id, caller_name, kind, server, tool, effect, status,
                   started_at, arguments_json) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'running', ?, ?)";
    let row = (id, chain_id, &caller.id, &caller.name, kind, server, tool, effect, now, entry.arguments.to_string());
    let seq = db.prepare_cached(sql)?.insert(row)?;
    let sql = "INSERT INTO chains VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, 1, 0)
               ON CONFLICT DO UPDATE SET last_at = ?5, last_seq = ?6, call_count = call_count + 1";
    db.prepare_cached(sql)?.execute((chain_id, &caller.id, &caller.name, entry.chain_inferred, now, seq))?;
    Ok(())
}

pub(super) fn finish_call(
    db: &Connection,
    id: &str,
    chain_id: &str,
    took: Duration,
    answer: &Result<Output>,
) -> Result<()> {
    let (status, output, error) = match answer {
        Ok(output) => ("ok", Some(serde_json::to_string(output)?), None),
        Err(error) => ("error", None, Some(error.to_stored_json()?)),
    };
    let sql = "UPDATE calls SET status = ?, duration_ms = ?, output_json = ?, error_json = ? WHERE id = ?";
    db.prepare_cached(sql)?.execute((status, took.as_secs_f64() * 1000.0, output, error, id))?;
    // An error with an approval id only reports a request's state. The chain shows that state separately, so it is not
    // counted as a failure.
    let has_failed = answer.as_ref().is_err_and(|error| error.approval_id.is_none());
    tallies::count(db, id, has_failed)?;
    if has_failed {
        db.prepare_cached("UPDATE chains SET error_count = error_count + 1 WHERE id = ?")?.execute([chain_id])?;
    }
    index(db, id, &answer_text(answer))
}

/// Ties a call to the request that it made or joined, and makes it findable by what the card shows.
pub fn link_request(db: &Connection, call_id: &str, request: &Request) -> Result<()> {
    db.prepare_cached("UPDATE calls SET request_id = ? WHERE id = ?")?.execute((&request.id, call_id))?;
    if let Some(rule) = &request.stored.grounds.rule {
        link_rule(db, call_id, rule)?;
    }
    index(db, call_id, &format!("{} {}", request.id, request.stored.plan.preview.headline()))
}

fn link_rule(db: &Connection, call_id: &str, rule: &RuleName) -> Result<()> {
    db.prepare_cached("UPDATE calls SET rule_id = ? WHERE id = ?")?.execute((&rule.id, call_id))?;
    index(db, call_id, &rule.id)
}

/// Makes a call findable by an outcome that may have come after its answer.
pub fn note_outcome(db: &Connection, request: &Request) -> Result<()> {
    request.outcome().map_or(Ok(()), |outcome| index(db, &request.call_id, &answer_text(&outcome)))
}

fn answer_text(answer: &Result<Output>) -> String {
    match answer {
        Ok(output) => output.to_text(),
        Err(error) => format!("{} {error}", variant_name(error.code)),
    }
}

/// Indexes a call again by its names and arguments alone, after its result was pruned.
pub(super) fn index_anew(db: &Connection, seq: i64, call_id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM call_text WHERE rowid = ?")?.execute([seq])?;
    index(db, call_id, "")
}

/// Adds to a call's searchable text, which starts with its names and arguments.
fn index(db: &Connection, call_id: &str, more: &str) -> Result<()> {
    let sql = "SELECT seq, call_text.text, concat_ws(' ', id, tool, caller_name, arguments_json)
               FROM calls LEFT JOIN call_text ON call_text.rowid = seq WHERE id = ?";
    let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
    let found: Option<(i64, Option<String>, String)> = db.prepare_cached(sql)?.query_row([call_id], read).optional()?;
    let Some((seq, indexed, start)) = found else { return Ok(()) };
    let more = searchable(more);
    if indexed.as_ref().is_some_and(|text| text.contains(&more)) {
        return Ok(());
    }
    let text = format!("{}\n{more}", indexed.unwrap_or_else(|| searchable(&start)));
    db.prepare_cached("INSERT OR REPLACE INTO call_text (rowid, text) VALUES (?, ?)")?.execute((seq, text))?;
    Ok(())
}
