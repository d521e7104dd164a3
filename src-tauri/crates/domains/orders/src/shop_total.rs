//! Tells when the refunds in an imported file are tickets that the owner has paid in the shop.
//!
//! A file gives a total, and does not say which refunds make it up. A paid ticket counts as part of that total only when
//! the total has grown by exactly its amount. Otherwise both count, which may leave too little and never too much.

use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::Result;

use super::balance::refunded_by_shop_alone;
use super::order::Order;
use super::tickets::{Ticket, TicketStatus};

/// Every combination of up to this many tickets is tried.
const MOST_COMBINED: usize = 12;

/// How an import has changed the shop's total.
#[derive(Debug, Clone, Copy)]
pub(super) enum Change {
    /// It was this before.
    From(Decimal),
    /// The owner says that the file's total is the whole truth, so it holds each paid ticket that it has room for.
    Replaced,
}

/// Marks the paid tickets that `order`'s total includes, and returns whether any ticket changed.
pub(super) fn recognise(order: &Order, tickets: &mut [Ticket], change: Change) -> bool {
    let before = tickets.to_vec();
    if !matches!(change, Change::From(earlier) if earlier <= order.refunded_in_shop) {
        tickets.iter_mut().for_each(|ticket| ticket.is_in_shop_total = false);
    }
    let paid: Vec<_> = (0..tickets.len())
        .rev()
        .filter(|index| tickets[*index].status == TicketStatus::Closed && !tickets[*index].is_in_shop_total)
        .filter(|index| tickets[*index].is_in_currency_of(order))
        .take(MOST_COMBINED)
        .collect();
    match change {
        Change::From(earlier) => {
            let alone = refunded_by_shop_alone(order, tickets);
            let just_before = alone - (order.refunded_in_shop - earlier).max(Decimal::ZERO);
            let starts: Vec<_> = paid.iter().map(|index| tickets[*index].shop_refunded_at_open).collect();
            let found = starts.into_iter().chain([just_before]).find_map(|start| {
                // A ticket cannot be in what the total had grown by before the ticket was opened.
                let could_be: Vec<_> =
                    paid.iter().copied().filter(|index| tickets[*index].shop_refunded_at_open <= start).collect();
                adding_up_to(alone - start, &could_be, tickets)
            });
            found.into_iter().flatten().for_each(|index| tickets[index].is_in_shop_total = true);
        }
        Change::Replaced => {
            for index in paid {
                let room = refunded_by_shop_alone(order, tickets) - tickets[index].shop_refunded_at_open;
                tickets[index].is_in_shop_total = tickets[index].amount <= room;
            }
        }
    }
    // What was taken for the shop's own when a later ticket was opened may have turned out to be an earlier ticket.
    let alone = refunded_by_shop_alone(order, tickets);
    for ticket in tickets.iter_mut() {
        ticket.shop_refunded_at_open = ticket.shop_refunded_at_open.min(alone);
    }
    before != tickets
}

/// Marks the open tickets that would be recognised if they were closed now, as when the owner has paid one in the shop
/// and imported that before closing it. This is for sums alone: what may be refunded never rests on a likelihood.
pub(super) fn presume(order: &Order, tickets: &mut [Ticket]) {
    if order.refunded_in_shop.is_zero() || !tickets.iter().any(Ticket::is_open) {
        return;
    }
    let mut closed = tickets.to_vec();
    closed.iter_mut().filter(|it| it.is_open()).for_each(|it| it.status = TicketStatus::Closed);
    recognise(order, &mut closed, Change::From(order.refunded_in_shop));
    for (ticket, closed) in tickets.iter_mut().zip(closed) {
        ticket.is_in_shop_total = closed.is_in_shop_total;
    }
}

/// Finds some of the `candidates`, which are indexes of `tickets`, whose amounts add up to `sum`.
fn adding_up_to(sum: Decimal, candidates: &[usize], tickets: &[Ticket]) -> Option<Vec<usize>> {
    let chosen = |bits: u32| (0..candidates.len()).filter(move |bit| bits >> bit & 1 == 1).map(|bit| candidates[bit]);
    let total = |bits| chosen(bits).fold(Decimal::ZERO, |total, index| total.saturating_add(tickets[index].amount));
    (1..1_u32 << candidates.len()).find(|bits| total(*bits) == sum).map(|bits| chosen(bits).collect())
}

pub(super) fn save(db: &Connection, tickets: &[Ticket]) -> Result<()> {
    let sql = "INSERT INTO ticket_details (ticket_id, shop_refunded_at_open, is_in_shop_total) VALUES (?1, ?2, ?3)
        ON CONFLICT DO UPDATE SET shop_refunded_at_open = ?2, is_in_shop_total = ?3";
    for ticket in tickets {
        let row = (&ticket.id, ticket.shop_refunded_at_open.to_string(), ticket.is_in_shop_total);
        db.prepare_cached(sql)?.execute(row)?;
    }
    Ok(())
}
