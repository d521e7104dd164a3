//! Agents after a restore: none runs until the owner has switched it on.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::restored::Carried;

use super::runs::IS_OPEN;
use super::states::{self, Pause};

/// A restore keeps these tables as they are now, because the work that they record was really done.
pub const CARRIED: &[Carried] = &[
    // An agent that was deleted after the backup comes back as itself, with its runs and its notepad.
    (
        "agent_states",
        "REPLACE INTO main.agent_states SELECT * FROM present.agent_states WHERE state_json ->> 'isDeleted' IS NOT 1",
    ),
    ("agent_drafts", "REPLACE INTO main.agent_drafts SELECT * FROM present.agent_drafts"),
    ("agent_cursors", "REPLACE INTO main.agent_cursors SELECT * FROM present.agent_cursors"),
    // The backup's text becomes the previous one, so that the owner can still have it back.
    (
        "agent_notepads",
        "INSERT INTO main.agent_notepads SELECT * FROM present.agent_notepads WHERE true ON CONFLICT DO UPDATE SET
             previous_json = iif(notepad_json = excluded.notepad_json, excluded.previous_json, notepad_json),
             notepad_json = excluded.notepad_json",
    ),
];
/// A restore stores its pause under this id, which no agent can have. The next start copies it to every agent.
const EVERYONE: &str = "*";

/// Ends the restored database's open runs, and has every agent paused at the next start. None of its runs gets a
/// follow-up, since it may have had one after the backup.
pub fn disarm(db: &Connection, now: i64) -> Result<()> {
    let sql = format!(
        "UPDATE runs SET status = 'interrupted', started_at = coalesce(started_at, ?1), ended_at = ?1,
             message = 'Salver was restored from a backup.' WHERE {IS_OPEN}"
    );
    db.execute(&sql, [now])?;
    db.execute("DELETE FROM followed_runs", [])?;
    let reason = "Salver was restored from a backup. Check what this agent has done since, then switch it on.".into();
    states::change(db, EVERYONE, |state| state.pause = Some(Pause { reason, request: Some("restore".into()) }))
}

pub(crate) fn pause_all_if_restored(db: &Connection, agent_ids: Vec<String>) -> Result<()> {
    let Some(pause) = states::get(db, EVERYONE)?.pause else { return Ok(()) };
    for id in states::all(db)?.into_keys().chain(agent_ids) {
        states::change(db, &id, |state| state.pause = Some(pause.clone()))?;
    }
    Ok(db.execute("DELETE FROM agent_states WHERE agent_id = ?", [EVERYONE]).map(drop)?)
}
