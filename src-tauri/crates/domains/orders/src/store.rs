//! The `orders` table.

use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row};
use rust_decimal::Decimal;
use salver_core::clock::Millis;
use salver_core::db::{name_column, rows};
use salver_core::{Error, Result};

use super::import::currencies::with_usual_scale;
use super::order::{Order, Page, Paging, Status, fold};
use super::shop_refunds::refunded_in_shop;

pub(super) const CHECK_THE_NUMBER: &str = "Check the number, or look for the customer with search_orders.";

#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Part of the customer's name.
    pub customer: String,
    /// Part of the customer's name or of the order number.
    pub text: String,
    pub status: Option<Status>,
    pub created_by: Option<Millis>,
    pub without_open_ticket: bool,
}

pub(super) fn find(db: &Connection, order_no: &str) -> Result<Option<Order>> {
    let sql = concat!("SELECT *, ", refunded_in_shop!(), " FROM orders o WHERE key = ?");
    Ok(db.prepare_cached(sql)?.query_row([fold(order_no)], read).optional()?)
}

pub(super) fn get(db: &Connection, order_no: &str) -> Result<Order> {
    if let Some(order) = find(db, order_no)? {
        return Ok(order);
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

/// Returns a page of the matching orders, newest first.
pub(super) fn search(db: &Connection, filter: &Filter, paging: Paging) -> Result<Page<Order>> {
    // `instr` rather than LIKE, so that % and _ are ordinary characters.
    const MATCHING: &str = "FROM orders o WHERE source IS NULL
        AND instr(customer_key, ?1) AND (instr(customer_key, ?2) OR instr(key, ?2))
        AND (?3 IS NULL OR status = ?3) AND (?4 IS NULL OR created_at <= ?4)
        AND NOT (?5 AND key IN (SELECT order_key FROM refund_tickets WHERE status = 'OPEN'))";
    let (customer, text) = (fold(&filter.customer), fold(&filter.text));
    let status = filter.status.map(|status| status.to_string());
    let wanted = (&customer, &text, &status, filter.created_by, filter.without_open_ticket);
    let total = db.prepare_cached(&format!("SELECT count(*) {MATCHING}"))?.query_row(wanted, |row| row.get(0))?;
    let paged = (wanted.0, wanted.1, wanted.2, wanted.3, wanted.4, paging.limit(), paging.offset());
    let sql =
        format!("SELECT *, {} {MATCHING} ORDER BY created_at DESC, key DESC LIMIT ?6 OFFSET ?7", refunded_in_shop!());
    Ok(paging.of(rows(db, &sql, paged, read)?, total))
}

/// The numbers that start with `part` come first, then those of the newest orders.
pub(super) fn numbers_containing(db: &Connection, part: &str, most: u32) -> Result<Vec<String>> {
    let sql = "SELECT order_no FROM orders WHERE source IS NULL AND instr(key, ?1)
        ORDER BY instr(key, ?1) > 1, created_at DESC LIMIT ?2";
    rows(db, sql, (fold(part), most), |row| row.get(0))
}

/// Adds the order, or replaces the one with its number. What the shop has refunded of it is kept in `shop_refunds`.
pub(super) fn save(db: &Connection, order: &Order) -> Result<()> {
    let Order { id, customer, status, amount, currency, created_at, sample, source, refunded_in_shop: _ } = order;
    let sql = "INSERT INTO orders VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (key) DO UPDATE SET
        order_no = ?2, customer = ?3, customer_key = ?4, status = ?5, amount = ?6, currency = ?7, created_at = ?8,
        sample = ?9";
    let (status, amount) = (status.to_string(), amount.to_string());
    let row = (order.key(), id, customer, fold(customer), status, amount, currency, created_at, sample, source);
    db.prepare_cached(sql)?.execute(row)?;
    Ok(())
}

fn read(row: &Row) -> rusqlite::Result<Order> {
    let currency: Option<String> = row.get("currency")?;
    let refunded = amount_column(row, "refunded_in_shop")?;
    Ok(Order {
        id: row.get("order_no")?,
        customer: row.get("customer")?,
        status: name_column(row, "status")?,
        amount: amount_column(row, "amount")?,
        refunded_in_shop: with_usual_scale(refunded, currency.as_deref()),
        currency,
        created_at: row.get("created_at")?,
        sample: row.get("sample")?,
        source: row.get("source")?,
    })
}

pub(super) fn amount_column(row: &Row, name: &str) -> rusqlite::Result<Decimal> {
    let text: String = row.get(name)?;
    text.parse().map_err(|cause| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(cause)))
}
