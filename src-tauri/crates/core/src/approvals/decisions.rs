//! Which of a caller's requests waited for the owner, for a caller that acts once they have been decided.

use rusqlite::Connection;

use super::State;
use crate::Result;
use crate::caller::Caller;
use crate::clock::Millis;
use crate::db::{name_column, rows};

#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    pub approval_id: String,
    pub chain_id: String,
    pub state: State,
    /// `None` while the request is open.
    pub finished_at: Option<Millis>,
    /// Whether the caller has been given the outcome.
    pub is_delivered: bool,
}

/// The caller's requests that are open or ended after `since`, oldest first. They are those with a card, and those
/// whose unknown outcome the owner has settled. One that was withdrawn, or has a fresh preview, is left out.
pub fn of(db: &Connection, caller: &Caller, since: Millis) -> Result<Vec<Decision>> {
    let sql = "SELECT id, chain_id, state, finished_at, delivered_at IS NOT NULL AS is_delivered FROM requests
               WHERE (caller_id = ?1 AND finished_at IS NULL OR caller_id = ?1 AND finished_at > ?2)
                 AND (asked OR decided_at IS NOT NULL AND delivered_at IS NULL)
                 AND superseded_by IS NULL AND state != 'withdrawn'
               ORDER BY seq";
    rows(db, sql, (&caller.id, since), |row| {
        Ok(Decision {
            approval_id: row.get("id")?,
            chain_id: row.get("chain_id")?,
            state: name_column(row, "state")?,
            finished_at: row.get("finished_at")?,
            is_delivered: row.get("is_delivered")?,
        })
    })
}

/// Whether the chain has made a change, or has asked to.
pub fn has_requests(db: &Connection, chain_id: &str) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM requests WHERE chain_id = ?")?.exists([chain_id])?)
}
