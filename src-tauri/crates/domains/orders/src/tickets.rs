//! Refund tickets. An order is REFUNDING for as long as its ticket is open.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use rusqlite::{Connection, Row};
use rust_decimal::Decimal;
use salver_core::clock::Millis;
use salver_core::db::{name_column, rows, variant_name};
use salver_core::tool::Call;
use salver_core::{Error, Result, ids};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::order::{Order, Page, Paging, Status, fold, in_any_case, key, money, unrefunded};
use super::shop_refunds::refunded_in_shop;
use super::store;

const TICKETS: &str = concat!(
    "SELECT t.*, o.order_no, o.sample, o.amount AS order_amount, o.currency AS order_currency, ",
    refunded_in_shop!(),
    " FROM refund_tickets t JOIN orders o ON o.key = t.order_key"
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "UPPERCASE")]
pub enum TicketStatus {
    Open,
    /// The refund was paid.
    Closed,
    #[serde(alias = "CANCELED")]
    Cancelled,
}

impl fmt::Display for TicketStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&variant_name(self))
    }
}

impl FromStr for TicketStatus {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        in_any_case(text)
            .ok_or_else(|| Error::invalid(format!("\"{text}\" is not a ticket status. Use OPEN, CLOSED or CANCELLED.")))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    pub id: String,
    pub order_no: String,
    pub customer: String,
    #[ts(type = "string")]
    pub amount: Decimal,
    pub currency: Option<String>,
    pub reason: String,
    pub status: TicketStatus,
    /// What the order goes back to if the ticket is cancelled.
    pub earlier_status: Status,
    pub requested_by: String,
    /// `null` when the owner's policy let the refund run without asking.
    pub approved_by: Option<String>,
    pub created_at: Millis,
    pub ended_by: Option<String>,
    pub ended_at: Option<Millis>,
    pub sample: bool,
    /// What a live backend calls the refund.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub backend_id: Option<String>,
    /// Why an open ticket must not be paid as it stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub warning: Option<String>,
}

impl Ticket {
    /// Whether it is for more than its order has `left`, or in another currency.
    pub(super) fn exceeds(&self, left: Decimal, currency: Option<&str>) -> bool {
        self.amount > left || self.currency.as_deref().zip(currency).is_some_and(|(own, orders)| own != orders)
    }
}

/// How the owner ends a ticket.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The refund was paid, so the order is CLOSED.
    Close,
    /// No refund is paid, and the order goes back to its earlier status.
    Cancel,
}

pub(super) fn open(
    db: &Connection,
    order: Order,
    reason: &str,
    backend_id: Option<String>,
    call: &Call,
) -> Result<Ticket> {
    let id = ids::new_id("tkt");
    store::save(db, &Order { status: Status::Refunding, ..order.clone() })?;
    db.execute(
        "INSERT INTO refund_tickets VALUES (?, ?, ?, ?, ?, ?, 'OPEN', ?, ?, ?, ?, ?, NULL, NULL, ?)",
        rusqlite::params![
            id,
            order.key(),
            order.customer,
            order.unrefunded().to_string(),
            order.currency,
            reason,
            order.status.to_string(),
            call.caller.name,
            call.approver,
            call.idempotency_key,
            call.clock.millis(),
            backend_id,
        ],
    )?;
    get(db, None, &id)
}

pub(super) fn end(
    db: &Connection,
    source: Option<&str>,
    id: &str,
    ending: Ending,
    by: &str,
    now: Millis,
) -> Result<Ticket> {
    let ticket = get(db, source, id)?;
    if ticket.status != TicketStatus::Open {
        let Ticket { id, status, ended_by, .. } = ticket;
        let by = ended_by.unwrap_or_default();
        return Err(Error::conflict(format!("Ticket {id} is already {status}, by {by}. Nothing was changed.")));
    }
    let (status, order_status) = match ending {
        Ending::Close => (TicketStatus::Closed, Status::Closed),
        Ending::Cancel => (TicketStatus::Cancelled, ticket.earlier_status),
    };
    let sql = "UPDATE refund_tickets SET status = ?, ended_by = ?, ended_at = ? WHERE id = ?";
    db.execute(sql, (status.to_string(), by, now, &ticket.id))?;
    let sql = "UPDATE orders SET status = ? WHERE key = (SELECT order_key FROM refund_tickets WHERE id = ?)";
    db.execute(sql, (order_status.to_string(), &ticket.id))?;
    get(db, source, &ticket.id)
}

pub(super) fn set_earlier_status(db: &Connection, id: &str, status: Status) -> Result<()> {
    db.execute("UPDATE refund_tickets SET earlier_status = ? WHERE id = ?", (status.to_string(), id))?;
    Ok(())
}

/// Finds a ticket by its id, or else the latest ticket of the order with that number.
fn get(db: &Connection, source: Option<&str>, id: &str) -> Result<Ticket> {
    let sql = format!("{TICKETS} WHERE t.id = ?1 OR t.order_key = ?2 ORDER BY t.rowid DESC LIMIT 1");
    let missing = || format!("There is no refund ticket for \"{id}\". `salver orders tickets` lists them.");
    rows(db, &sql, [fold(id), key(source, id)], read)?.pop().ok_or_else(|| Error::not_found(missing()))
}

pub(super) fn made_by(db: &Connection, idempotency_key: &str) -> Result<Option<Ticket>> {
    Ok(rows(db, &format!("{TICKETS} WHERE t.idempotency_key = ?"), [idempotency_key], read)?.pop())
}

/// Returns the order's tickets, newest first. Only the first can be open or closed, since no ticket follows either.
pub(super) fn of_order(db: &Connection, order: &Order) -> Result<Vec<Ticket>> {
    rows(db, &format!("{TICKETS} WHERE t.order_key = ? ORDER BY t.rowid DESC"), [order.key()], read)
}

/// Whether each of a backend's refunded orders, by its key, still has its ticket open.
pub(super) fn standing(db: &Connection, source: &str) -> Result<HashMap<String, bool>> {
    let sql = "SELECT t.order_key, t.status = 'OPEN' FROM refund_tickets t JOIN orders o ON o.key = t.order_key
        WHERE o.source = ? AND t.status != 'CANCELLED'";
    Ok(rows(db, sql, [source], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
}

/// Lists the open tickets first, then the newest.
pub(super) fn list(
    db: &Connection,
    source: Option<&str>,
    status: Option<TicketStatus>,
    created_by: Option<Millis>,
    paging: Paging,
) -> Result<Page<Ticket>> {
    const MATCHING: &str =
        "WHERE (?1 IS NULL OR t.status = ?1) AND (?2 IS NULL OR t.created_at <= ?2) AND o.source IS ?3";
    let status = status.map(|status| status.to_string());
    let count = format!("SELECT count(*) FROM ({TICKETS} {MATCHING})");
    let total = db.query_row(&count, (&status, created_by, source), |row| row.get(0))?;
    let sql = format!("{TICKETS} {MATCHING} ORDER BY t.status != 'OPEN', t.rowid DESC LIMIT ?4 OFFSET ?5");
    Ok(paging.of(rows(db, &sql, (&status, created_by, source, paging.limit(), paging.offset()), read)?, total))
}

fn read(row: &Row) -> rusqlite::Result<Ticket> {
    let ticket = Ticket {
        id: row.get("id")?,
        order_no: row.get("order_no")?,
        customer: row.get("customer")?,
        amount: store::amount_column(row, "amount")?,
        currency: row.get("currency")?,
        reason: row.get("reason")?,
        status: name_column(row, "status")?,
        earlier_status: name_column(row, "earlier_status")?,
        requested_by: row.get("requested_by")?,
        approved_by: row.get("approved_by")?,
        created_at: row.get("created_at")?,
        ended_by: row.get("ended_by")?,
        ended_at: row.get("ended_at")?,
        sample: row.get("sample")?,
        backend_id: row.get("backend_id")?,
        warning: None,
    };
    let left = unrefunded(store::amount_column(row, "order_amount")?, store::amount_column(row, "refunded_in_shop")?);
    let currency: Option<String> = row.get("order_currency")?;
    let warning = (ticket.status == TicketStatus::Open && ticket.exceeds(left, currency.as_deref())).then(|| {
        format!(
            "By a later import, the order has {} left to refund. If this refund has been paid, close the ticket. If \
             not, do not pay it: cancel it, and ask again for what is left.",
            money(left, currency.as_deref())
        )
    });
    Ok(Ticket { warning, ..ticket })
}
