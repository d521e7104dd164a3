//! Refund tickets. An order is REFUNDING for as long as it has an open one.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use rusqlite::{Connection, Params, Row};
use rust_decimal::Decimal;
use salver_core::clock::Millis;
use salver_core::db::{json_column, name_column, rows, variant_name};
use salver_core::{Error, Result, ids};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::balance::{counted, refunded_by_shop_alone, standing};
use super::order::{Order, Page, Paging, Status, fold, in_any_case, key, money, spellings, unrefunded};
use super::reason::ReasonCode;
use super::store;

const TICKETS: &str = "SELECT t.*, o.order_no, o.sample, coalesce(d.lines_json, '[]') AS lines_json, d.reason_code,
        coalesce(d.shop_refunded_at_open, '0') AS shop_refunded_at_open,
        coalesce(d.is_in_shop_total, 0) AS is_in_shop_total, d.doubt
    FROM refund_tickets t JOIN orders o ON o.key = t.order_key LEFT JOIN ticket_details d ON d.ticket_id = t.id";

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
    /// The items that it is for. A refund of an amount alone has none.
    pub lines: Vec<RefundLine>,
    pub reason: String,
    pub reason_code: Option<ReasonCode>,
    pub status: TicketStatus,
    /// The order's status apart from its open tickets, to which it goes back if something is left.
    pub earlier_status: Status,
    pub requested_by: String,
    /// `null` when the owner's policy let the refund run without asking.
    pub approved_by: Option<String>,
    /// The request that opened it, which has the words of a rule that approved it.
    pub request_id: String,
    pub created_at: Millis,
    pub ended_by: Option<String>,
    pub ended_at: Option<Millis>,
    pub sample: bool,
    /// What a live shop calls the refund.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub backend_id: Option<String>,
    /// Why an open ticket must not be paid or closed without a look.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub warning: Option<String>,
    /// What the shop had refunded, apart from tickets, when this one was opened.
    #[serde(skip)]
    #[ts(skip)]
    pub(crate) shop_refunded_at_open: Decimal,
    /// An import has shown this refund in the shop's own total.
    #[serde(skip)]
    #[ts(skip)]
    pub(crate) is_in_shop_total: bool,
}

/// Some units of one line of an order, as they were when the refund was approved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RefundLine {
    pub line_id: String,
    pub name: String,
    pub sku: Option<String>,
    pub quantity: u32,
    /// What the buyer paid for them. The ticket's own amount may be another.
    #[ts(type = "string | null")]
    pub amount: Option<Decimal>,
}

impl Ticket {
    pub(super) fn is_open(&self) -> bool {
        self.status == TicketStatus::Open
    }

    pub(super) fn is_in_currency_of(&self, order: &Order) -> bool {
        self.currency.as_ref().zip(order.currency.as_ref()).is_none_or(|(own, orders)| own == orders)
    }

    /// If an import has left the order with too little for this open ticket, returns what it has. `tickets` are all of
    /// the order's, and `status` is the order's apart from them.
    pub(super) fn shortfall(&self, order: &Order, tickets: &[Ticket], status: Status) -> Option<Decimal> {
        let mut others = standing(order, tickets);
        others.retain(|other| other.ticket.id != self.id);
        let taken = if status == Status::Closed { order.amount } else { counted(order, &others) };
        let left = unrefunded(order.amount, taken);
        (self.amount > left || !self.is_in_currency_of(order)).then_some(left)
    }

    fn warning_by_imports(&self, order: &Order, tickets: &[Ticket]) -> Option<String> {
        if let Some(left) = self.shortfall(order, tickets, self.earlier_status) {
            return Some(format!(
                "By a later import, the order has {} left to refund. If this refund has been paid, close the ticket. \
                 If not, do not pay it: cancel it, and ask again for what is left.",
                money(left, order.currency.as_deref())
            ));
        }
        let since_opened = refunded_by_shop_alone(order, tickets) - self.shop_refunded_at_open;
        (since_opened >= self.amount).then(|| {
            format!(
                "By a later import, the shop has refunded {} since this was opened. If this refund is part of that, \
                 close the ticket, and do not pay it again.",
                money(since_opened, order.currency.as_deref())
            )
        })
    }
}

/// How a ticket ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The refund was paid.
    Close,
    /// No refund is paid, so its amount and its items can be refunded again.
    Cancel,
}

pub(super) struct NewTicket<'a> {
    pub order: &'a Order,
    /// The order's tickets so far, newest first.
    pub earlier: &'a [Ticket],
    pub amount: Decimal,
    pub lines: &'a [RefundLine],
    pub reason: &'a str,
    pub reason_code: Option<ReasonCode>,
    pub backend_id: Option<String>,
    pub requested_by: &'a str,
    pub approved_by: Option<&'a str>,
    pub idempotency_key: &'a str,
    pub now: Millis,
}

impl NewTicket<'_> {
    pub fn into_ticket(self) -> Ticket {
        let open = self.earlier.iter().find(|ticket| ticket.is_open());
        Ticket {
            id: ids::new_id("tkt"),
            order_no: self.order.id.clone(),
            customer: self.order.customer.clone(),
            amount: self.amount,
            currency: self.order.currency.clone(),
            lines: self.lines.to_vec(),
            reason: self.reason.to_owned(),
            reason_code: self.reason_code,
            status: TicketStatus::Open,
            earlier_status: open.map_or(self.order.status, |open| open.earlier_status),
            requested_by: self.requested_by.to_owned(),
            approved_by: self.approved_by.map(str::to_owned),
            request_id: self.idempotency_key.to_owned(),
            created_at: self.now,
            ended_by: None,
            ended_at: None,
            sample: self.order.sample,
            backend_id: self.backend_id,
            warning: None,
            shop_refunded_at_open: refunded_by_shop_alone(self.order, self.earlier),
            is_in_shop_total: false,
        }
    }
}

pub(super) fn open(db: &Connection, new: NewTicket) -> Result<Ticket> {
    let (order, idempotency_key) = (new.order, new.idempotency_key);
    let ticket = new.into_ticket();
    store::save_for_ticket(db, order)?;
    db.execute(
        "INSERT INTO refund_tickets VALUES (?, ?, ?, ?, ?, ?, 'OPEN', ?, ?, ?, ?, ?, NULL, NULL, ?)",
        rusqlite::params![
            ticket.id,
            order.key(),
            ticket.customer,
            ticket.amount.to_string(),
            ticket.currency,
            ticket.reason,
            ticket.earlier_status.to_string(),
            ticket.requested_by,
            ticket.approved_by,
            idempotency_key,
            ticket.created_at,
            ticket.backend_id,
        ],
    )?;
    let (lines, code) = (serde_json::to_string(&ticket.lines)?, ticket.reason_code.map(|code| code.to_string()));
    let row = (&ticket.id, lines, code, ticket.shop_refunded_at_open.to_string());
    db.execute("INSERT INTO ticket_details VALUES (?, ?, ?, ?, 0, NULL)", row)?;
    Ok(ticket)
}

/// Gives a ticket the amount that its shop has refunded, with a doubt that keeps it open for the owner to look at.
pub(super) fn correct_amount(db: &Connection, ticket: &Ticket, shop: &str, amount: Decimal) -> Result<Ticket> {
    let [made, approved] = [amount, ticket.amount].map(|sum| money(sum, ticket.currency.as_deref()));
    let doubt = format!("{shop} refunded {made}, though {approved} was approved. Check the order there.");
    db.execute("UPDATE refund_tickets SET amount = ? WHERE id = ?", (amount.to_string(), &ticket.id))?;
    db.execute("UPDATE ticket_details SET doubt = ? WHERE ticket_id = ?", (doubt, &ticket.id))?;
    get(db, None, &ticket.id)
}

/// Sets the status that the order goes back to when its open tickets have ended.
pub(super) fn set_earlier_status(db: &Connection, order_key: &str, status: Status) -> Result<()> {
    let sql = "UPDATE refund_tickets SET earlier_status = ? WHERE order_key = ? AND status = 'OPEN'";
    db.execute(sql, (status.to_string(), order_key))?;
    Ok(())
}

/// Finds a ticket by its id. An order's number stands for its one open ticket, or else for its latest.
pub(super) fn get(db: &Connection, source: Option<&str>, id: &str) -> Result<Ticket> {
    let mut found = Vec::new();
    for number in spellings(id) {
        let condition = "WHERE t.id = ? OR t.order_key = ? ORDER BY t.status != 'OPEN', t.rowid DESC";
        found = select(db, condition, [fold(id), key(source, &number)])?;
        if !found.is_empty() {
            break;
        }
    }
    if found.get(1).is_some_and(Ticket::is_open) {
        let name = |it: &Ticket| format!("{} ({})", it.id, money(it.amount, it.currency.as_deref()));
        let open: Vec<_> = found.iter().filter(|ticket| ticket.is_open()).map(name).collect();
        return Err(Error::invalid(format!("Order {id} has several open tickets. Name one: {}.", open.join(", "))));
    }
    let missing = || format!("There is no refund ticket for \"{id}\". `salver orders tickets` lists them.");
    found.into_iter().next().ok_or_else(|| Error::not_found(missing()))
}

pub(super) fn made_by(db: &Connection, idempotency_key: &str) -> Result<Option<Ticket>> {
    Ok(select(db, "WHERE t.idempotency_key = ?", [idempotency_key])?.pop())
}

/// Returns the order's tickets, newest first.
pub(super) fn of_order(db: &Connection, order: &Order) -> Result<Vec<Ticket>> {
    let mut tickets = select(db, "WHERE t.order_key = ? ORDER BY t.rowid DESC", [order.key()])?;
    if order.source.is_none() {
        for index in 0..tickets.len() {
            if tickets[index].is_open() {
                tickets[index].warning = tickets[index].warning_by_imports(order, &tickets);
            }
        }
    }
    Ok(tickets)
}

/// Returns the tickets that are open or paid, of a live shop or else of imports, by their orders' keys and newest first.
pub(super) fn standing_by_order(db: &Connection, source: Option<&str>) -> Result<HashMap<String, Vec<Ticket>>> {
    let mut by_order = HashMap::<_, Vec<_>>::new();
    for ticket in select(db, "WHERE o.source IS ? AND t.status != 'CANCELLED' ORDER BY t.rowid DESC", [source])? {
        by_order.entry(key(source, &ticket.order_no)).or_default().push(ticket);
    }
    Ok(by_order)
}

/// Which tickets to list. The times are those at which they were opened.
#[derive(Debug, Clone, Default)]
pub struct TicketFilter {
    pub status: Option<TicketStatus>,
    pub since: Option<Millis>,
    /// Exclusive.
    pub before: Option<Millis>,
    pub order_no: Option<String>,
}

/// Lists the open tickets first, then the newest.
pub(super) fn list(
    db: &Connection,
    source: Option<&str>,
    filter: &TicketFilter,
    paging: Paging,
) -> Result<Page<Ticket>> {
    const MATCHING: &str = "WHERE (?1 IS NULL OR t.status = ?1) AND (?2 IS NULL OR t.created_at >= ?2)
        AND (?3 IS NULL OR t.created_at < ?3) AND (?4 IS NULL OR t.order_key IN (?4, ?5)) AND o.source IS ?6";
    let status = filter.status.map(|status| status.to_string());
    let keys = filter.order_no.as_deref().map(|number| spellings(number).map(|number| key(source, &number)));
    let (typed, other) = keys.map(|[typed, other]| (typed, other)).unzip();
    let wanted = (&status, filter.since, filter.before, &typed, &other, source);
    let total = db.query_row(&format!("SELECT count(*) FROM ({TICKETS} {MATCHING})"), wanted, |row| row.get(0))?;
    let (limit, offset) = (paging.limit(), paging.offset());
    let paged = format!("{MATCHING} ORDER BY t.status != 'OPEN', t.rowid DESC LIMIT {limit} OFFSET {offset}");
    let mut tickets = select(db, &paged, wanted)?;
    if source.is_none() {
        for ticket in tickets.iter_mut().filter(|ticket| ticket.is_open()) {
            let order = store::of_ticket(db, &ticket.id)?;
            ticket.warning = ticket.warning_by_imports(&order, &of_order(db, &order)?);
        }
    }
    Ok(paging.of(tickets, total))
}

fn select(db: &Connection, condition: &str, parameters: impl Params) -> Result<Vec<Ticket>> {
    rows(db, &format!("{TICKETS} {condition}"), parameters, read)
}

fn read(row: &Row) -> rusqlite::Result<Ticket> {
    let status = name_column(row, "status")?;
    Ok(Ticket {
        id: row.get("id")?,
        order_no: row.get("order_no")?,
        customer: row.get("customer")?,
        amount: store::amount_column(row, "amount")?,
        currency: row.get("currency")?,
        lines: json_column(row, "lines_json")?,
        reason: row.get("reason")?,
        reason_code: row.get::<_, Option<String>>("reason_code")?.and_then(|code| code.parse().ok()),
        status,
        earlier_status: name_column(row, "earlier_status")?,
        requested_by: row.get("requested_by")?,
        approved_by: row.get("approved_by")?,
        request_id: row.get("idempotency_key")?,
        created_at: row.get("created_at")?,
        ended_by: row.get("ended_by")?,
        ended_at: row.get("ended_at")?,
        sample: row.get("sample")?,
        backend_id: row.get("backend_id")?,
        warning: if status == TicketStatus::Open { row.get("doubt")? } else { None },
        shop_refunded_at_open: store::amount_column(row, "shop_refunded_at_open")?,
        is_in_shop_total: row.get("is_in_shop_total")?,
    })
}
