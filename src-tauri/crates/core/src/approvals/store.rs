//! The SQL behind requests.

use std::ops::Range;

use rusqlite::{Connection, Row, named_params, params};
use serde::Serialize;

use super::{Authority, Request, State, StoredPlan};
use crate::caller::Caller;
use crate::clock::{MINUTE, Millis};
use crate::db::{json_column, name_column, rows, variant_name};
use crate::tool::Target;
use crate::{Error, Result};

/// For this long after a decision, a repeat of the call gets the same outcome. For as long, an applied change counts as
/// recent on other cards.
pub const RECENT: Millis = 10 * MINUTE;

pub fn select(db: &Connection, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Request>> {
    rows(db, &format!("SELECT * FROM requests WHERE {condition}"), params, read)
}

pub fn get(db: &Connection, id: &str) -> Result<Request> {
    select(db, "id = ?", [id])?.pop().ok_or_else(|| missing(id))
}

pub fn missing(id: &str) -> Error {
    Error::not_found(format!("There is no approval request {id}."))
}

/// The request that a repeat of this call joins, or whose outcome it gets.
pub fn identical_request(db: &Connection, caller: &Caller, fingerprint: &str, now: Millis) -> Result<Option<Request>> {
    let latest = "SELECT max(seq) FROM requests WHERE (asked OR answers_repeats) AND caller_id = ? AND fingerprint = ?";
    let found = select(db, &format!("seq = ({latest}) AND NOT {IS_UNDONE}"), (&caller.id, fingerprint))?.pop();
    Ok(found.filter(|request| still_answers_repeats(request, now)))
}

fn still_answers_repeats(request: &Request, now: Millis) -> bool {
    let is_recent = request.delivered_at.is_none() || request.decided_at.is_some_and(|at| (now - at).abs() < RECENT);
    match request.state {
        State::Pending => now < request.expires_at,
        State::Applying | State::Unknown => true,
        State::Applied | State::Denied => is_recent,
        // A failure that invites a retry must not be the answer to that retry.
        State::Failed => is_recent && !request.error.as_ref().is_some_and(|error| error.retryable),
        State::Expired | State::Withdrawn | State::Stale => false,
    }
}

/// A request with an unknown outcome on any of these targets.
pub fn unknown_outcome_on(db: &Connection, keys: &[String]) -> Result<Option<Request>> {
    let unknown = select(db, "state = 'unknown'", [])?;
    Ok(unknown.into_iter().find(|other| other.stored.plan.targets.iter().any(|target| keys.contains(&target.key))))
}

/// The latest change to any of these targets that is open or unknown, or that was applied within `applied_in`.
pub fn possible_duplicate(db: &Connection, targets: &[Target], applied_in: Range<Millis>) -> Result<Option<Request>> {
    let keys = serde_json::to_string(&targets.iter().map(|target| &target.key).collect::<Vec<_>>())?;
    let condition = "id IN (SELECT request_id FROM request_targets WHERE key IN (SELECT value FROM json_each(?)))
                     AND effect != 'read' AND undoes IS NULL
                     AND (+state IN ('pending', 'applying', 'unknown') OR +state = 'applied' AND finished_at > ? AND finished_at < ?)
                     ORDER BY seq DESC LIMIT 1";
    Ok(select(db, &format!("NOT {IS_UNDONE} AND {condition}"), (keys, applied_in.start, applied_in.end))?.pop())
}

/// SQL that says whether the row of `requests` has been taken back.
pub const IS_UNDONE: &str =
    "EXISTS (SELECT 1 FROM requests later WHERE later.undoes = requests.id AND later.state = 'applied')";

pub fn is_undone(db: &Connection, id: &str) -> Result<bool> {
    Ok(db
        .prepare_cached(&format!("SELECT {IS_UNDONE} FROM requests WHERE id = ?"))?
        .query_row([id], |row| row.get(0))?)
}

/// The changes that a call or a chain made, newest first, each with whether it has been taken back.
pub fn changes_of(db: &Connection, id: &str) -> Result<Vec<(Request, bool)>> {
    let sql = "SELECT EXISTS (SELECT 1 FROM calls WHERE id = ?1) OR EXISTS (SELECT 1 FROM chains WHERE id = ?1)";
    if !db.query_row(sql, [id], |row| row.get::<_, bool>(0))? {
        return Err(Error::not_found(format!("There is no call or chain {id}. `salver log` lists them.")));
    }
    let sql = format!(
        "SELECT *, {IS_UNDONE} AS is_undone FROM requests
         WHERE id IN (SELECT request_id FROM calls WHERE calls.id = ?1 UNION SELECT id FROM requests WHERE chain_id = ?1)
           AND state IN ('applied', 'unknown') AND effect != 'read'
         ORDER BY finished_at DESC, seq DESC"
    );
    rows(db, &sql, [id], |row| Ok((read(row)?, row.get("is_undone")?)))
}

pub fn insert(db: &Connection, request: &Request) -> Result<()> {
    // The authority is spread over several columns. `read_authority` puts it together again, so the two must agree.
    let fingerprint = if request.authority == Authority::OwnerDirectly { "" } else { request.fingerprint.as_str() };
    let rule_answers_repeats = matches!(request.authority, Authority::Rule { answers_repeats: true, .. });
    let undoes = if let Authority::Undo { request_id } = &request.authority { Some(request_id) } else { None };
    let sql = "INSERT INTO requests (id, call_id, chain_id, caller_id, caller_name, server, tool, effect, fingerprint,
                   state, asked, notice, created_at, expires_at, decided_at, decided_by, undoes, plan_json,
                   answers_repeats, delivered_at)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.prepare_cached(sql)?.execute(params![
        &request.id,
        &request.call_id,
        &request.chain_id,
        &request.caller.id,
        &request.caller.name,
        &request.server,
        &request.tool,
        variant_name(request.effect),
        fingerprint,
        variant_name(request.state),
        request.asks_owner(),
        variant_name(request.notice),
        request.created_at,
        request.expires_at,
        request.decided_at,
        request.decided_by,
        undoes,
        serde_json::to_string(&request.stored)?,
        rule_answers_repeats,
        request.delivered_at,
    ])?;
    insert_targets(db, request)
}

pub fn replace_plan(db: &Connection, request: &Request) -> Result<()> {
    db.execute(
        "UPDATE requests SET plan_json = ? WHERE id = ?",
        (serde_json::to_string(&request.stored)?, &request.id),
    )?;
    db.execute("DELETE FROM request_targets WHERE request_id = ?", [&request.id])?;
    insert_targets(db, request)
}

fn insert_targets(db: &Connection, request: &Request) -> Result<()> {
    for target in &request.stored.plan.targets {
        db.prepare_cached("INSERT OR IGNORE INTO request_targets VALUES (?, ?, ?, ?, ?)")?.execute((
            &target.key,
            &request.id,
            &target.label,
            &target.optional_suffix,
            target.is_source,
        ))?;
    }
    Ok(())
}

/// Saves the parts of a request that change after it is made.
pub fn update(db: &Connection, request: &Request) -> Result<()> {
    let sql =
        "UPDATE requests SET state = :state, notice = :notice, decided_at = :decided_at, decided_by = :decided_by,
                   reason = :reason, finished_at = :finished_at, delivered_at = :delivered_at,
                   superseded_by = :superseded_by, error_json = :error, output_json = :output, undo_json = :undo
               WHERE id = :id";
    db.prepare_cached(sql)?.execute(named_params! {
        ":state": variant_name(request.state),
        ":notice": variant_name(request.notice),
        ":decided_at": request.decided_at,
        ":decided_by": request.decided_by,
        ":reason": request.reason,
        ":finished_at": request.finished_at,
        ":delivered_at": request.delivered_at,
        ":superseded_by": request.superseded_by,
        ":error": request.error.as_ref().map(Error::to_stored_json).transpose()?,
        ":output": optional_json(&request.output)?,
        ":undo": optional_json(&request.undo)?,
        ":id": request.id,
    })?;
    Ok(())
}

fn optional_json(value: &Option<impl Serialize>) -> Result<Option<String>> {
    Ok(value.as_ref().map(serde_json::to_string).transpose()?)
}

fn read(row: &Row) -> rusqlite::Result<Request> {
    let stored = json_column(row, "plan_json")?;
    Ok(Request {
        id: row.get("id")?,
        call_id: row.get("call_id")?,
        chain_id: row.get("chain_id")?,
        caller: Caller::from_row(row)?,
        server: row.get("server")?,
        tool: row.get("tool")?,
        effect: name_column(row, "effect")?,
        fingerprint: row.get("fingerprint")?,
        state: name_column(row, "state")?,
        authority: read_authority(row, &stored)?,
        notice: name_column(row, "notice")?,
        created_at: row.get("created_at")?,
        expires_at: row.get("expires_at")?,
        decided_at: row.get("decided_at")?,
        decided_by: row.get("decided_by")?,
        reason: row.get("reason")?,
        finished_at: row.get("finished_at")?,
        delivered_at: row.get("delivered_at")?,
        superseded_by: row.get("superseded_by")?,
        stored,
        error: json_column(row, "error_json")?,
        output: json_column(row, "output_json")?,
        undo: json_column(row, "undo_json")?,
    })
}

/// The order of the checks matters. A request that asked the owner can name a rule too, but that rule made it ask and
/// did not allow it.
fn read_authority(row: &Row, stored: &StoredPlan) -> rusqlite::Result<Authority> {
    Ok(if row.get("asked")? {
        Authority::Owner
    } else if let Some(request_id) = row.get("undoes")? {
        Authority::Undo { request_id }
    } else if let Some(chain_id) = stored.grounds.rehearsal.clone() {
        Authority::Rehearsal { chain_id }
    } else if let Some(rule) = stored.grounds.rule.clone() {
        Authority::Rule { rule, answers_repeats: row.get("answers_repeats")? }
    } else if row.get::<_, String>("fingerprint")?.is_empty() {
        // No tool was called, so there is no call that could be repeated.
        Authority::OwnerDirectly
    } else {
        Authority::Policy
    })
}
