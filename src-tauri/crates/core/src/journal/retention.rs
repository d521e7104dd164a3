//! Forgetting old chains.

use super::Journal;
use crate::Result;
use crate::clock::DAY;
use crate::db::rows;
use crate::events::Event;

/// Chains for each transaction, so that live calls get their turn in between.
const AT_A_TIME: u32 = 50;

impl Journal {
    /// Deletes chains that have been silent for longer than `keep_days`. One with an open, unknown or lately
    /// decided request stays.
    pub(crate) async fn prune(&self) -> Result<()> {
        let keep_days = self.services.settings.current().journal.keep_days;
        if keep_days == 0 {
            return Ok(());
        }
        let cutoff = self.services.clock.millis() - i64::from(keep_days) * DAY;
        let mut pruned = false;
        while self.services.db.write(move |db| prune_some(db, cutoff)).await? {
            pruned = true;
        }
        if pruned {
            self.services.events.emit(Event::Reset);
        }
        Ok(())
    }
}

fn prune_some(db: &rusqlite::Connection, cutoff: i64) -> Result<bool> {
    let sql = "SELECT id FROM chains WHERE last_at < ?1 AND NOT EXISTS (
                   SELECT 1 FROM requests WHERE chain_id = chains.id
                   AND (state IN ('pending', 'applying', 'unknown') OR finished_at >= ?1)) LIMIT ?2";
    let old = rows(db, sql, (cutoff, AT_A_TIME), |row| row.get::<_, String>(0))?;
    for id in &old {
        for sql in [
            "DELETE FROM call_text WHERE rowid IN (SELECT seq FROM calls WHERE chain_id = ?)",
            "DELETE FROM calls WHERE chain_id = ?",
            "DELETE FROM requests WHERE chain_id = ?",
            "DELETE FROM readings WHERE chain_id = ?",
            "DELETE FROM rehearsal_calls WHERE chain_id = ?",
            "DELETE FROM chains WHERE id = ?",
        ] {
            db.prepare_cached(sql)?.execute([id])?;
        }
    }
    Ok(!old.is_empty())
}
