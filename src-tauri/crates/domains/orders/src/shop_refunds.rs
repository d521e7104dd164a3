//! The `shop_refunds` table: what imports say was refunded or stopped in the shop, apart from Salver's tickets.

use rusqlite::{Connection, OptionalExtension, Row};
use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::json_column;
use serde::{Deserialize, Serialize};

use super::Status;
use super::order::fold;
use super::store::amount_column;

/// SQL for a column that holds what the shop has refunded of the order `o`.
macro_rules! refunded_in_shop {
    () => {
        "coalesce((SELECT s.amount FROM shop_refunds s WHERE s.order_key = o.key AND NOT o.sample), '0') AS refunded_in_shop"
    };
}
pub(super) use refunded_in_shop;

/// What imports say about the refunds of one order.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct ShopRefunds {
    pub total: Decimal,
    pub stated: Stated,
    pub stops: Stops,
}

/// The total of refunds that a file gave beside the order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stated {
    pub amount: Decimal,
    /// It includes the refunds up to this time, and maybe later ones.
    pub as_of: Option<Millis>,
}

/// Why a file's status keeps an order from being refunded, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Stop {
    Refunding,
    Disputed,
    Closed,
}

/// What keeps an order from being refunded. Files do not say when they were made, so a file that is silent about a stop
/// does not lift it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stops {
    pub stop: Option<Stop>,
    /// Why the ledger keeps the order CLOSED for now, as a clause.
    pub held: Option<String>,
    /// What an order that is held, or has nothing left, goes back to. The file that reopens it need not list it.
    pub status_if_reopened: Option<Status>,
}

pub(super) fn of_order(db: &Connection, order_key: &str) -> Result<ShopRefunds> {
    let mut statement = db.prepare_cached("SELECT * FROM shop_refunds WHERE order_key = ?")?;
    Ok(statement.query_row([order_key], read).optional()?.unwrap_or_default())
}

/// Returns the keys of the imported orders whose refunds are `wanted`. Only a live order's key has a line break.
pub(super) fn keys_where(db: &Connection, wanted: impl Fn(&str, &ShopRefunds) -> bool) -> Result<Vec<String>> {
    let mut statement = db.prepare("SELECT * FROM shop_refunds WHERE NOT instr(order_key, char(10))")?;
    let (mut rows, mut keys) = (statement.query([])?, Vec::new());
    while let Some(row) = rows.next()? {
        let key: String = row.get("order_key")?;
        if wanted(&key, &read(row)?) {
            keys.push(key);
        }
    }
    Ok(keys)
}

fn read(row: &Row) -> rusqlite::Result<ShopRefunds> {
    Ok(ShopRefunds {
        total: amount_column(row, "amount")?,
        stated: json_column(row, "stated_json")?,
        stops: json_column(row, "stops_json")?,
    })
}

pub(super) fn why_held(db: &Connection, order_no: &str) -> Result<Option<String>> {
    let sql = "SELECT stops_json ->> 'held' FROM shop_refunds WHERE order_key = ?";
    Ok(db.query_row(sql, [fold(order_no)], |row| row.get::<_, Option<String>>(0)).optional()?.flatten())
}

/// Closes an order for good if it is held. This is for an order that loses its customer's name, which may be all that
/// ties it to the movement that holds it.
pub(super) fn close_if_held(db: &Connection, order_key: &str) -> Result<()> {
    let sql = "UPDATE shop_refunds SET stops_json = json_set(stops_json, '$.stop', 'Closed')
        WHERE order_key = ? AND stops_json ->> 'held' IS NOT NULL";
    db.prepare_cached(sql)?.execute([order_key])?;
    Ok(())
}

pub(super) fn save(db: &Connection, order_key: &str, refunds: &ShopRefunds) -> Result<()> {
    let (stated, stops) = (serde_json::to_string(&refunds.stated)?, serde_json::to_string(&refunds.stops)?);
    let row = (order_key, refunds.total.to_string(), stated, stops);
    db.prepare_cached("REPLACE INTO shop_refunds VALUES (?, ?, ?, ?)")?.execute(row)?;
    Ok(())
}
