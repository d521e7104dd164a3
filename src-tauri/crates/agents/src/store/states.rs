//! What an agent carries from one run to the next.

use std::collections::HashMap;
use std::path::PathBuf;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::{json_column, rows};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    /// Absent while no schedule is in force, so that a schedule which comes into force does not catch up on the past.
    pub claim: Option<Claim>,
    pub pause: Option<Pause>,
    /// `failures` and `times_unreachable` count from the last success, or from when the agent was last resumed.
    pub failures: u32,
    pub times_unreachable: u32,
    pub last_success: Option<Success>,
    /// When a scheduled run was last left out, because nothing was new.
    pub last_idle_at: Option<Millis>,
    /// The file that last had this id. If that file gets another, the agent has been renamed.
    pub file: Option<PathBuf>,
    /// What it was called before. Links and webhooks with those ids still reach it.
    pub former_ids: Vec<String>,
    /// Salver deleted the file, so one that gets this id later is another agent.
    pub is_deleted: bool,
}

/// How far an agent's schedule has been dealt with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The schedule's key.
    pub schedule: String,
    /// Every due time up to this one has had its run.
    pub through: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pause {
    pub reason: String,
    /// The call that paused the agent. It is `None` when the agent's own failures did, and a successful run then
    /// resumes it.
    pub request: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Success {
    pub started_at: Millis,
    pub chain_id: String,
    /// The span of the clock's history in which the run ended. With it, `started_at` can be corrected after a jump.
    #[serde(default)]
    pub span: i64,
}

impl State {
    pub fn resume(&mut self) {
        self.pause = None;
        self.failures = 0;
        self.times_unreachable = 0;
    }
}

pub fn all(db: &Connection) -> Result<HashMap<String, State>> {
    let read = |row: &rusqlite::Row| Ok((row.get("agent_id")?, json_column(row, "state_json")?));
    Ok(rows(db, "SELECT * FROM agent_states", [], read)?.into_iter().collect())
}

pub fn get(db: &Connection, agent_id: &str) -> Result<State> {
    let sql = "SELECT state_json FROM agent_states WHERE agent_id = ?";
    Ok(rows(db, sql, [agent_id], |row| json_column(row, "state_json"))?.pop().unwrap_or_default())
}

/// Edits an agent's state, and writes it only if that changed it.
pub fn change<T>(db: &Connection, agent_id: &str, change: impl FnOnce(&mut State) -> T) -> Result<T> {
    let before = get(db, agent_id)?;
    let mut state = before.clone();
    let outcome = change(&mut state);
    if state != before {
        db.execute("INSERT OR REPLACE INTO agent_states VALUES (?, ?)", (agent_id, serde_json::to_string(&state)?))?;
    }
    Ok(outcome)
}
