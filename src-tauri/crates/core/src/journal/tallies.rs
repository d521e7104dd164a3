//! Counts of calls, kept as they end, so that a chart need not read the journal.

use rusqlite::Connection;

use super::Journal;
use crate::Result;
use crate::caller::Caller;
use crate::clock::{MINUTE, Millis};
use crate::db::rows;

const QUARTER: Millis = 15 * MINUTE;

/// One caller's calls in one quarter of an hour.
pub struct Tally {
    pub at: Millis,
    pub caller: Caller,
    pub calls: u32,
    pub failures: u32,
}

pub(super) fn count(db: &Connection, call_id: &str, has_failed: bool) -> Result<()> {
    let sql = "INSERT INTO call_tallies SELECT started_at / ?1, caller_id, caller_name, 1, ?2 FROM calls WHERE id = ?3
               ON CONFLICT DO UPDATE SET calls = calls + 1, failures = failures + ?2";
    Ok(db.prepare_cached(sql)?.execute((QUARTER, has_failed, call_id)).map(drop)?)
}

impl Journal {
    pub async fn tallies(&self, since: Millis) -> Result<Vec<Tally>> {
        let read = |row: &rusqlite::Row| {
            Ok(Tally {
                at: row.get::<_, i64>("quarter")? * QUARTER,
                caller: Caller::from_row(row)?,
                calls: row.get("calls")?,
                failures: row.get("failures")?,
            })
        };
        self.read(move |db| rows(db, "SELECT * FROM call_tallies WHERE quarter >= ?", [since / QUARTER], read)).await
    }
}
