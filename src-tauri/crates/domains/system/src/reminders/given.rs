//! Reminders that were given late. A clock that is wrongly ahead looks like a long sleep, so these are kept out of sight
//! for a while, and wait again if the clock comes back.

use async_trait::async_trait;
use salver_core::Result;
use salver_core::clock::{DAY, Millis};
use salver_core::db::rows;
use salver_module::{People, Traces};

use crate::System;

const KEPT: Millis = 3 * DAY;

impl System {
    /// Returns whether any are still kept.
    pub(super) async fn review_given(&self) -> Result<bool> {
        let (db, clock) = (&self.services.db, &self.services.clock);
        let sql = "SELECT id, at, given_at FROM reminders WHERE given_at IS NOT NULL";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        let given: Vec<(String, Millis, Millis)> = db.read(move |db| rows(db, sql, [], read)).await?;
        let mut keeps_any = false;
        for (id, at, given_at) in given {
            let sql = if at > clock.millis() {
                "UPDATE reminders SET shown_at = NULL, given_at = NULL WHERE id = ?"
            } else if clock.ages().of(given_at) > KEPT {
                "DELETE FROM reminders WHERE id = ?"
            } else {
                keeps_any = true;
                continue;
            };
            db.write(move |db| Ok(db.execute(sql, [id])?)).await?;
            self.reminders_changed();
        }
        Ok(keeps_any)
    }
}

/// The owner cannot see these, so a purge takes them all, whomever they name.
#[async_trait]
impl People for System {
    async fn find(&self, _: &str) -> Result<Traces> {
        Ok(Traces { counts: Vec::new(), mentions: Vec::new(), namesakes: Vec::new() })
    }

    async fn forget(&self, _: &str) -> Result<()> {
        let sql = "DELETE FROM reminders WHERE given_at IS NOT NULL";
        self.services.db.write(move |db| Ok(db.execute(sql, []).map(drop)?)).await
    }
}
