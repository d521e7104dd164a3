//! The `shop_movements` and `payment_ids` tables.

use std::collections::BTreeSet;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::{json_column, rows};

use super::Movement;

pub(in crate::import) struct Change {
    pub added: Vec<Movement>,
    /// Whether the stored movements are dropped first.
    pub starts_afresh: bool,
}

impl Change {
    pub fn save(self, db: &Connection) -> Result<()> {
        if self.starts_afresh {
            db.execute("DELETE FROM shop_movements", [])?;
        }
        for movement in self.added {
            db.prepare_cached("REPLACE INTO shop_movements VALUES (?)")?
                .execute([serde_json::to_string(&movement)?])?;
        }
        Ok(())
    }
}

pub(super) fn movements(db: &Connection) -> Result<BTreeSet<Movement>> {
    Ok(rows(db, "SELECT * FROM shop_movements", [], |row| json_column(row, "movement_json"))?.into_iter().collect())
}

pub(in crate::import) fn save_payment_ids(db: &Connection, order_key: &str, ids: &[String]) -> Result<()> {
    for id in ids {
        db.prepare_cached("INSERT OR IGNORE INTO payment_ids VALUES (?, ?)")?.execute((id, order_key))?;
    }
    Ok(())
}

/// Takes out the folded names that `is_purged`, and keeps the amounts.
pub(crate) fn purge(db: &Connection, is_purged: impl Fn(&str) -> bool) -> Result<()> {
    let mut added = Vec::from_iter(movements(db)?);
    added.iter_mut().filter(|movement| is_purged(&movement.name)).for_each(|movement| movement.name.clear());
    Change { added, starts_afresh: true }.save(db)
}
