//! The `shop_movements` and `payment_ids` tables.

use std::collections::BTreeSet;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::{json_column, rows};

use super::Movement;

#[derive(Default)]
pub(in crate::import) struct Change {
    pub added: Vec<Movement>,
    /// Whether the stored movements are dropped first.
    pub starts_afresh: bool,
    /// The payments' ids, each with its order's key.
    pub payment_ids: Vec<(String, String)>,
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
        for pair in self.payment_ids {
            db.prepare_cached("INSERT OR IGNORE INTO payment_ids VALUES (?, ?)")?.execute(pair)?;
        }
        Ok(())
    }
}

pub(super) fn movements(db: &Connection) -> Result<BTreeSet<Movement>> {
    Ok(rows(db, "SELECT * FROM shop_movements", [], |row| json_column(row, "movement_json"))?.into_iter().collect())
}

pub(super) fn payment_ids(db: &Connection) -> Result<Vec<(String, String)>> {
    rows(db, "SELECT id, order_key FROM payment_ids", [], |row| row.try_into())
}

/// Takes out the folded names that `is_purged`, and keeps the amounts.
pub(crate) fn purge(db: &Connection, is_purged: impl Fn(&str) -> bool) -> Result<()> {
    let mut added = Vec::from_iter(movements(db)?);
    added.iter_mut().filter(|movement| is_purged(&movement.name)).for_each(|movement| movement.name.clear());
    Change { added, starts_afresh: true, ..Change::default() }.save(db)
}
