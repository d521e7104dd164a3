//! The `shop_refunds` table: what imports say was refunded in the shop, apart from Salver's tickets.

use std::collections::{BTreeMap, HashMap};

use rusqlite::{Connection, Row};
use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::db::{json_column, rows};

use super::store::amount_column;

/// SQL for a column that holds what the shop has refunded of the order `o`.
macro_rules! refunded_in_shop {
    () => {
        "coalesce((SELECT s.amount FROM shop_refunds s WHERE s.order_key = o.key AND NOT o.sample), '0') AS refunded_in_shop"
    };
}
pub(super) use refunded_in_shop;

/// Of one order.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct ShopRefunds {
    pub total: Decimal,
    /// The refunds that came as rows of their own, by a name that is the same in every file that lists them.
    pub rows: BTreeMap<String, Decimal>,
}

impl ShopRefunds {
    /// What two sources say together. A total and rows describe the same refunds, so they are not added up.
    pub fn with(mut self, other: Self) -> Self {
        self.rows.extend(other.rows);
        let of_rows = self.rows.values().fold(Decimal::ZERO, |sum, amount| sum.saturating_add(*amount));
        Self { total: self.total.max(other.total).max(of_rows), ..self }
    }
}

/// By their orders' keys.
pub(super) fn all(db: &Connection) -> Result<HashMap<String, ShopRefunds>> {
    let read = |row: &Row| {
        let refunds = ShopRefunds { total: amount_column(row, "amount")?, rows: json_column(row, "rows_json")? };
        Ok((row.get::<_, String>("order_key")?, refunds))
    };
    Ok(rows(db, "SELECT * FROM shop_refunds", [], read)?.into_iter().collect())
}

pub(super) fn save(db: &Connection, order_key: &str, refunds: &ShopRefunds) -> Result<()> {
    let row = (order_key, refunds.total.to_string(), serde_json::to_string(&refunds.rows)?);
    db.prepare_cached("REPLACE INTO shop_refunds VALUES (?, ?, ?)")?.execute(row)?;
    Ok(())
}
