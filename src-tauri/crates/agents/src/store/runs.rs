//! The SQL behind runs and their turns.

use std::ops::Range;

use rusqlite::{Connection, Row, params};
use rust_decimal::Decimal;
use salver_core::clock::Millis;
use salver_core::db::{json_column, name_column, rows, variant_name};
use salver_core::{Error, Result};

use super::{Run, RunStatus, Turn};

/// SQLite uses the partial index `runs_open` only for a condition that is spelt exactly like this.
pub const IS_OPEN: &str = "status IN ('queued', 'running')";
pub const IS_REAL: &str = "cause != 'rehearsal'";
/// See [`Run::is_regular`].
pub const IS_REGULAR: &str = "cause NOT IN ('followUp', 'rehearsal')";

/// The message of an interrupted run.
pub const STOPPED: &str = "Salver stopped during this run.";

pub fn select(db: &Connection, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Run>> {
    rows(db, &format!("SELECT * FROM runs WHERE {condition}"), params, read)
}

pub fn count(db: &Connection, condition: &str, params: impl rusqlite::Params) -> Result<u32> {
    Ok(db
        .prepare_cached(&format!("SELECT count(*) FROM runs WHERE {condition}"))?
        .query_row(params, |row| row.get(0))?)
}

/// Finds a run by its own id or its chain's.
pub fn get(db: &Connection, id: &str) -> Result<Run> {
    let found = select(db, "id = ?1 OR chain_id = ?1", [id.trim()])?.pop();
    found.ok_or_else(|| Error::not_found(format!("There is no run {id}.")))
}

pub fn claimed(db: &Connection, agent_id: &str, claim: Option<&str>) -> Result<Option<Run>> {
    Ok(select(db, "agent_id = ? AND claim = ?", (agent_id, claim))?.pop())
}

/// When the agent's schedule last queued a run. Runs that a wrong clock dated after `now` do not count.
pub fn last_scheduled_at(db: &Connection, agent_id: &str, now: Millis) -> Result<Option<Millis>> {
    let sql = "SELECT created_at FROM runs WHERE agent_id = ? AND cause IN ('schedule', 'catchUp') AND created_at <= ?
               ORDER BY seq DESC LIMIT 1";
    Ok(rows(db, sql, (agent_id, now), |row| row.get(0))?.pop())
}

/// Lets the due times of runs that a wrong clock dated after `now` be claimed again.
pub fn release_due_times(db: &Connection, agent_id: &str, now: Millis) -> Result<()> {
    let sql = "UPDATE runs SET claim = NULL WHERE agent_id = ? AND cause IN ('schedule', 'catchUp') AND created_at > ?";
    Ok(db.execute(sql, (agent_id, now)).map(drop)?)
}

pub fn open_count(db: &Connection, agent_id: &str) -> Result<u32> {
    // The + keeps SQLite from using the index on agent_id, which would visit all of the agent's past runs.
    count(db, &format!("{IS_OPEN} AND +agent_id = ?"), [agent_id])
}

pub fn insert(db: &Connection, run: &Run) -> Result<Run> {
    let sql = "INSERT INTO runs (id, agent_id, chain_id, status, cause, started_by, claim, root_id, depth, created_at,
                   tools_json, input_json, draft, against, follows_json, round)
               VALUES (?, ?, ?, 'queued', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let (cause, tools) = (variant_name(run.cause), serde_json::to_string(&run.tools)?);
    let input = run.input.as_ref().map(ToString::to_string);
    let (follows, round) = (serde_json::to_string(&run.follows)?, run.round);
    let Run { id, agent_id, chain_id, started_by, claim, root_id, depth, created_at, draft, against, .. } = run;
    db.execute(
        sql,
        params![
            id, agent_id, chain_id, cause, started_by, claim, root_id, depth, created_at, tools, input, draft, against,
            follows, round
        ],
    )?;
    get(db, id)
}

pub fn update(db: &Connection, run: &Run) -> Result<()> {
    let sql = "UPDATE runs SET status = ?, started_at = ?, ended_at = ?, version = ?, model = ?, turn_count = ?,
                   cost_usd = ?, usage_json = ?, tools_json = ?, message = ?, summary = ?, news_json = ?,
                   follows_json = ? WHERE id = ?";
    db.prepare_cached(sql)?.execute(params![
        variant_name(run.status),
        run.started_at,
        run.ended_at,
        run.version,
        run.model,
        run.turn_count,
        run.cost_usd.map(|cost| cost.normalize().to_string()),
        serde_json::to_string(&run.usage)?,
        serde_json::to_string(&run.tools)?,
        run.message,
        run.summary,
        serde_json::to_string(&run.news)?,
        serde_json::to_string(&run.follows)?,
        run.id,
    ])?;
    Ok(())
}

pub fn save_turn(db: &Connection, run_id: &str, turn: &Turn) -> Result<()> {
    let row = (run_id, turn.number, serde_json::to_string(turn)?);
    Ok(db.prepare_cached("INSERT OR REPLACE INTO run_turns VALUES (?, ?, ?)")?.execute(row).map(drop)?)
}

pub fn turns(db: &Connection, run_id: &str) -> Result<Vec<Turn>> {
    let sql = "SELECT turn_json FROM run_turns WHERE run_id = ? ORDER BY number";
    rows(db, sql, [run_id], |row| json_column(row, "turn_json"))
}

/// The cost of the runs that started in that time, for one agent or for all.
pub fn spend(db: &Connection, time: Range<Millis>, agent_id: Option<&str>) -> Result<Decimal> {
    let sql = "SELECT cost_usd FROM runs WHERE started_at >= ?1 AND started_at < ?2 AND (?3 IS NULL OR agent_id = ?3)";
    Ok(rows(db, sql, (time.start, time.end, agent_id), cost)?.into_iter().flatten().sum::<Decimal>().normalize())
}

/// The start, agent, status and cost of a run.
pub type Outline = (Millis, String, RunStatus, Option<Decimal>);

pub fn outlines(db: &Connection, since: Millis) -> Result<Vec<Outline>> {
    let sql = "SELECT started_at, agent_id, status, cost_usd FROM runs WHERE started_at >= ?";
    rows(db, sql, [since], |row| Ok((row.get(0)?, row.get(1)?, name_column(row, "status")?, cost(row)?)))
}

pub fn close_interrupted(db: &Connection, now: Millis) -> Result<()> {
    let sql = format!(
        "UPDATE runs SET status = 'interrupted', ended_at = ?, message = ? WHERE {IS_OPEN} AND status = 'running'"
    );
    Ok(db.execute(&sql, (now, STOPPED)).map(drop)?)
}

/// A run that gets follow-ups stays while a card of its own, or of a run that it followed up, is open or has ended since
/// the cutoff. Its follow-up needs both what it was doing and what has been told.
pub fn forget_before(db: &Connection, cutoff: Millis) -> Result<()> {
    let sql = "DELETE FROM runs WHERE started_at < ?1 AND ended_at < ?1 AND NOT EXISTS (
                   SELECT 1 FROM followed_runs CROSS JOIN requests
                   WHERE followed_runs.run_id = runs.id AND asked AND coalesce(finished_at, ?1) >= ?1
                   AND requests.chain_id IN (
                       SELECT runs.chain_id UNION SELECT value ->> 'chainId' FROM json_each(follows_json)))";
    Ok(db.execute(sql, [cutoff]).map(drop)?)
}

fn cost(row: &Row) -> rusqlite::Result<Option<Decimal>> {
    Ok(row.get::<_, Option<String>>("cost_usd")?.and_then(|cost| cost.parse().ok()))
}

fn read(row: &Row) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get("id")?,
        seq: row.get("seq")?,
        agent_id: row.get("agent_id")?,
        chain_id: row.get("chain_id")?,
        status: name_column(row, "status")?,
        cause: name_column(row, "cause")?,
        started_by: row.get("started_by")?,
        input: json_column(row, "input_json")?,
        created_at: row.get("created_at")?,
        started_at: row.get("started_at")?,
        ended_at: row.get("ended_at")?,
        version: row.get("version")?,
        model: row.get("model")?,
        tools: json_column(row, "tools_json")?,
        turn_count: row.get("turn_count")?,
        usage: json_column(row, "usage_json")?,
        cost_usd: cost(row)?,
        message: row.get("message")?,
        summary: row.get("summary")?,
        news: json_column(row, "news_json")?,
        follows: json_column(row, "follows_json")?,
        round: row.get("round")?,
        against: row.get("against")?,
        draft: row.get("draft")?,
        cursor_moves: Vec::new(),
        claim: row.get("claim")?,
        root_id: row.get("root_id")?,
        depth: row.get("depth")?,
    })
}
