//! The `shop_refunds` table: what imports say was refunded or stopped in the shop, apart from Salver's tickets.

use std::collections::{BTreeMap, HashMap};

use rusqlite::{Connection, Row};
use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::{json_column, rows};
use serde::{Deserialize, Serialize};

use super::Status;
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
    pub stops: Stops,
}

/// Why a file's status keeps an order from being refunded, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Stop {
    Refunding,
    Disputed,
    Closed,
}

/// Files do not say when they were made, so these outlast one that is silent about them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stops {
    pub stop: Option<Stop>,
    /// The latest hold for a dispute, and the latest release of one.
    pub held_at: Option<Millis>,
    pub released_at: Option<Millis>,
    /// What a held order goes back to. The file that releases it need not list it.
    pub status_unless_held: Option<Status>,
}

impl Stops {
    pub fn is_held(self) -> bool {
        self.held_at > self.released_at
    }

    fn with(self, other: Self) -> Self {
        Self {
            stop: self.stop.max(other.stop),
            held_at: self.held_at.max(other.held_at),
            released_at: self.released_at.max(other.released_at),
            ..self
        }
    }
}

impl ShopRefunds {
    /// What two sources say together. A total and rows describe the same refunds, so they are not added up.
    pub fn with(mut self, other: Self) -> Self {
        self.rows.extend(other.rows);
        let of_rows = self.rows.values().fold(Decimal::ZERO, |sum, amount| sum.saturating_add(*amount));
        Self { total: self.total.max(other.total).max(of_rows), stops: self.stops.with(other.stops), ..self }
    }
}

/// By their orders' keys.
pub(super) fn all(db: &Connection) -> Result<HashMap<String, ShopRefunds>> {
    let read = |row: &Row| {
        let refunds = ShopRefunds {
            total: amount_column(row, "amount")?,
            rows: json_column(row, "rows_json")?,
            stops: json_column(row, "stops_json")?,
        };
        Ok((row.get::<_, String>("order_key")?, refunds))
    };
    Ok(rows(db, "SELECT * FROM shop_refunds", [], read)?.into_iter().collect())
}

pub(super) fn save(db: &Connection, order_key: &str, refunds: &ShopRefunds) -> Result<()> {
    let (rows, stops) = (serde_json::to_string(&refunds.rows)?, serde_json::to_string(&refunds.stops)?);
    let row = (order_key, refunds.total.to_string(), rows, stops);
    db.prepare_cached("REPLACE INTO shop_refunds VALUES (?, ?, ?, ?)")?.execute(row)?;
    Ok(())
}
