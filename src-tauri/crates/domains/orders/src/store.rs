//! The `orders` table.

use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row};
use rust_decimal::Decimal;
use salver_core::db::rows;
use salver_core::{Error, Result};

use super::details::Details;
use super::import::currencies::with_usual_scale;
use super::order::{Order, Status, fold, spellings};
use super::search;
use super::shop_refunds::{self, ShopRefunds, refunded_in_shop};

pub(super) const CHECK_THE_NUMBER: &str = "Check the number, or look for the customer with search_orders.";

/// Selects whole orders, as `o`, for [`read`].
pub(super) const ORDERS: &str = concat!(
    "SELECT o.*, ",
    refunded_in_shop!(),
    ", coalesce((SELECT details_json FROM order_details d WHERE d.order_key = o.key), '{}') AS details_json FROM orders o"
);

/// Finds the imported order with exactly this number, in any case.
pub(super) fn find(db: &Connection, order_no: &str) -> Result<Option<Order>> {
    with_key(db, &fold(order_no))
}

pub(super) fn with_key(db: &Connection, key: &str) -> Result<Option<Order>> {
    Ok(db.prepare_cached(&format!("{ORDERS} WHERE key = ?"))?.query_row([key], read).optional()?)
}

pub(super) fn of_ticket(db: &Connection, ticket_id: &str) -> Result<Order> {
    let sql = format!("{ORDERS} WHERE key = (SELECT order_key FROM refund_tickets WHERE id = ?)");
    Ok(db.prepare_cached(&sql)?.query_row([ticket_id], read)?)
}

/// Finds an imported order by a number that a person has typed, with or without its `#`.
pub(super) fn get(db: &Connection, order_no: &str) -> Result<Order> {
    for number in spellings(order_no) {
        if let Some(order) = find(db, &number)? {
            return Ok(order);
        }
    }
    let any: bool = db.query_row("SELECT EXISTS (SELECT 1 FROM orders WHERE source IS NULL)", [], |row| row.get(0))?;
    let shown: String = order_no.trim().chars().take(80).collect();
    let missing = |hint: &str| Error::not_found(format!("There is no order \"{shown}\".{hint}"));
    Err(match numbers_containing(db, order_no.trim().trim_start_matches('#'), 4)?.as_slice() {
        _ if !any => missing(" Salver holds no orders yet.").advise("The owner can import them on its Orders screen."),
        near if (1..4).contains(&near.len()) => missing(&format!(" Did you mean {}?", near.join(" or "))),
        _ => missing("").advise(CHECK_THE_NUMBER),
    })
}

/// The numbers that start with `part` come first, then those of the newest orders.
pub(super) fn numbers_containing(db: &Connection, part: &str, most: u32) -> Result<Vec<String>> {
    let sql = "SELECT order_no FROM orders WHERE source IS NULL AND instr(key, ?1)
        ORDER BY instr(key, ?1) > 1, created_at DESC LIMIT ?2";
    rows(db, sql, (fold(part), most), |row| row.get(0))
}

/// Adds the order, or replaces the one with its number. What the shop has refunded of it is kept in `shop_refunds`.
pub(super) fn save(db: &Connection, order: &Order) -> Result<()> {
    let Order { id, customer, status, amount, currency, created_at, sample, source, details, refunded_in_shop: _ } =
        order;
    let sql = "INSERT INTO orders VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (key) DO UPDATE SET
        order_no = ?2, customer = ?3, customer_key = ?4, status = ?5, amount = ?6, currency = ?7, created_at = ?8,
        sample = ?9";
    let (status, amount) = (status.to_string(), amount.to_string());
    let row = (order.key(), id, customer, fold(customer), status, amount, currency, created_at, sample, source);
    db.prepare_cached(sql)?.execute(row)?;
    save_details(db, &order.key(), details)
}

pub(super) fn save_details(db: &Connection, order_key: &str, details: &Details) -> Result<()> {
    if details.is_empty() {
        db.prepare_cached("DELETE FROM order_details WHERE order_key = ?")?.execute([order_key])?;
    } else {
        let row = (order_key, serde_json::to_string(details)?);
        db.prepare_cached("REPLACE INTO order_details VALUES (?, ?)")?.execute(row)?;
    }
    Ok(())
}

/// Makes the order REFUNDING. A live order is stored here for its tickets to refer to, with what its shop had refunded.
pub(super) fn save_for_ticket(db: &Connection, order: &Order) -> Result<()> {
    if order.source.is_some() {
        save(db, &order.for_records())?;
        let refunds = ShopRefunds { total: order.refunded_in_shop, ..ShopRefunds::default() };
        shop_refunds::save(db, &order.key(), &refunds)?;
    }
    set_status(db, &order.key(), Status::Refunding)
}

pub(super) fn set_status(db: &Connection, order_key: &str, status: Status) -> Result<()> {
    db.prepare_cached("UPDATE orders SET status = ? WHERE key = ?")?.execute((status.to_string(), order_key))?;
    search::note_new_status(db, order_key)
}

/// Reads the columns by their places, since finding a million rows' columns by name takes seconds.
pub(super) fn read(row: &Row) -> rusqlite::Result<Order> {
    let currency: Option<String> = row.get(6)?;
    Ok(Order {
        id: row.get(1)?,
        customer: row.get(2)?,
        status: parsed(row, 4, str::parse)?,
        amount: parsed(row, 5, str::parse)?,
        created_at: row.get(7)?,
        sample: row.get(8)?,
        source: row.get(9)?,
        refunded_in_shop: with_usual_scale(parsed(row, 10, str::parse)?, currency.as_deref()),
        details: parsed(row, 11, |json| serde_json::from_str(json))?,
        currency,
    })
}

pub(super) fn amount_column(row: &Row, name: &str) -> rusqlite::Result<Decimal> {
    parsed(row, row.as_ref().column_index(name)?, str::parse)
}

fn parsed<T, Cause: std::error::Error + Send + Sync + 'static>(
    row: &Row,
    column: usize,
    parse: impl FnOnce(&str) -> Result<T, Cause>,
) -> rusqlite::Result<T> {
    parse(row.get_ref(column)?.as_str()?)
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(cause)))
}

/// The imported orders, newest first.
#[cfg(test)]
pub(super) fn all(db: &Connection) -> Vec<Order> {
    rows(db, &format!("{ORDERS} WHERE source IS NULL ORDER BY created_at DESC, key DESC"), [], read).unwrap()
}
