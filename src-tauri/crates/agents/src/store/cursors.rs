//! How far each agent has got with the news that it waits for.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::{json_column, rows};
use serde_json::Value;

pub fn get(db: &Connection, agent_id: &str, source: &str) -> Result<Option<Value>> {
    let sql = "SELECT cursor_json FROM agent_cursors WHERE agent_id = ? AND source = ?";
    Ok(rows(db, sql, [agent_id, source], |row| json_column(row, "cursor_json"))?.pop())
}

/// Moves a cursor only if it still stands at `from`, so that a slow poll never moves it back.
pub fn advance(db: &Connection, agent_id: &str, source: &str, from: Option<&Value>, to: &Value) -> Result<()> {
    if get(db, agent_id, source)?.as_ref() == from {
        db.execute("INSERT OR REPLACE INTO agent_cursors VALUES (?, ?, ?)", (agent_id, source, to.to_string()))?;
    }
    Ok(())
}

/// Deletes the agent's other cursors. If it waits for their news again later, it starts from then and gets no backlog.
pub fn keep_only(db: &Connection, agent_id: &str, sources: &[String]) -> Result<()> {
    let sql = "DELETE FROM agent_cursors WHERE agent_id = ? AND source NOT IN (SELECT value FROM json_each(?))";
    Ok(db.execute(sql, (agent_id, serde_json::to_string(sources)?)).map(drop)?)
}
