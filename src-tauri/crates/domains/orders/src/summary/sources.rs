//! Reads the orders that a summary needs: those placed in its period, and earlier ones that may have a refund in it.

use std::collections::HashSet;

use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::clock::Millis;
use salver_core::db::rows;

use super::answer::{Grouping, OrderSummary};
use super::refunds;
use super::tally::Tally;
use crate::filter::Period;
use crate::import::ledger;
use crate::shop_refunds::refunded_in_shop;
use crate::{Filter, Order, Orders, shop_total, store, tickets};

/// As [`store::ORDERS`], but quicker, for groups that need no items or mail addresses.
const BARE_ORDERS: &str = concat!("SELECT o.*, ", refunded_in_shop!(), ", '{}' AS details_json FROM orders o");
/// These have no details but the mail address, so there is less to sort and to read.
const ORDERS_WITH_EMAIL: &str = concat!(
    "SELECT o.*, ",
    refunded_in_shop!(),
    ", json_object('email', d.details_json ->> 'email') FROM orders o LEFT JOIN order_details d ON d.order_key = key"
);
const WANTED: &str = "WHERE source IS NULL AND sample = ?1 AND (created_at >= ?2 AND created_at < ?3 OR key IN (
    SELECT order_key FROM refund_tickets WHERE created_at >= ?2 AND created_at < ?3
    UNION ALL SELECT order_key FROM shop_refunds WHERE ?4 AND amount != '0'))";
/// This must put orders together just as [`customer_key`] does.
const BY_CUSTOMER: &str = "ORDER BY coalesce(lower(d.details_json ->> 'email'), customer_key)";

/// People share names, so a mail address tells them apart where there is one.
pub(super) fn customer_key(order: &Order) -> String {
    order.details.email.as_deref().map_or_else(|| crate::order::fold(&order.customer), str::to_ascii_lowercase)
}

pub(super) fn of_imports(db: &Connection, period: Period, grouping: Grouping) -> Result<OrderSummary> {
    let mut tally = Tally::new(period, grouping);
    let sql = "SELECT EXISTS (SELECT 1 FROM orders WHERE sample),
        EXISTS (SELECT 1 FROM orders WHERE source IS NULL AND NOT sample)";
    let (has_samples, has_real): (bool, bool) = db.query_row(sql, [], |row| row.try_into())?;
    tally.notes.extend(match (has_samples, has_real) {
        (true, true) => Some("The sample orders are left out.".to_owned()),
        (true, false) => Some("These are sample orders, not real ones.".to_owned()),
        (false, true) => None,
        (false, false) => Some("Salver holds no orders yet.".to_owned()),
    });
    let with_tickets = rows(db, "SELECT order_key FROM refund_tickets", [], |row| row.get::<_, String>(0))?;
    let (with_tickets, mut dated) = (HashSet::<_>::from_iter(with_tickets), ledger::dated_refunds(db)?);
    let mut statement = db.prepare(&match grouping {
        Grouping::Customer => format!("{ORDERS_WITH_EMAIL} {WANTED} {BY_CUSTOMER}"),
        Grouping::Product => format!("{} {WANTED}", store::ORDERS),
        _ => format!("{BARE_ORDERS} {WANTED}"),
    })?;
    let (since, before) = (period.since.unwrap_or(Millis::MIN), period.before.unwrap_or(Millis::MAX));
    let mut orders = statement.query((!has_real, since, before, !dated.is_empty()))?;
    let mut customer = String::new();
    while let Some(row) = orders.next()? {
        let (key, order): (String, _) = (row.get(0)?, store::read(row)?);
        // Each customer's orders come together, so the groups so far are complete, and the small ones can be merged.
        if grouping == Grouping::Customer && std::mem::replace(&mut customer, customer_key(&order)) != customer {
            tally.merge_if_many();
        }
        let mut tickets = if with_tickets.contains(&key) { tickets::of_order(db, &order)? } else { Vec::new() };
        shop_total::presume(&order, &mut tickets);
        tally.add(&order, &refunds::of(&order, &tickets, dated.remove(&key).unwrap_or_default()));
    }
    Ok(tally.finish())
}

pub(super) async fn of_shop(
    orders: &Orders,
    source: String,
    period: Period,
    grouping: Grouping,
) -> Result<OrderSummary> {
    let filter = Filter { changed_since: period.since, before: period.before, ..Filter::default() };
    let listed = orders.everything(filter).await?;
    let add_up = move |db: &Connection| {
        let mut tally = Tally::new(period, grouping);
        tally.notes.extend(listed.note.map(|note| format!("These figures may be too low. {note}")));
        let mut by_order = tickets::standing_by_order(db, Some(&source))?;
        if listed.items.iter().any(|order| order.details.is_test) {
            tally.notes.push("The shop's test orders are left out.".to_owned());
        }
        for order in listed.items {
            let tickets = by_order.remove(&order.key()).unwrap_or_default();
            if !order.details.is_test {
                tally.add(&order, &refunds::of(&order, &tickets, Vec::new()));
            }
        }
        // A shop may not list an order whose refund it has yet to show. Its tickets count all the same.
        for tickets in by_order.values() {
            let Some(newest) = tickets.first() else { continue };
            let order = Order { refunded_in_shop: Decimal::ZERO, ..store::of_ticket(db, &newest.id)? };
            tally.add(&order, &refunds::of(&order, tickets, Vec::new()));
        }
        Ok(tally.finish())
    };
    orders.services.db.read(add_up).await
}
