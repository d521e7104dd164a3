//! An order's refunds, each once: its tickets, and what its shop refunded apart from those.

use rust_decimal::Decimal;
use salver_core::clock::Millis;

use crate::balance::{Standing, refunded_by_shop_alone, standing};
use crate::details::{RefundState, ShopRefund};
use crate::{Order, Ticket};

pub(super) struct Refund<'a> {
    pub amount: Decimal,
    pub at: Option<Millis>,
    pub is_open: bool,
    pub reason: Option<&'a str>,
    /// It is `None` for the shop's own refunds.
    pub ticket: Option<Standing<'a>>,
}

/// `tickets` are the order's, newest first. `imported` has the time and amount of each refund that came as a row.
pub(super) fn of<'a>(order: &'a Order, tickets: &'a [Ticket], mut imported: Vec<(Millis, Decimal)>) -> Vec<Refund<'a>> {
    let (mut left, mut room) = (refunded_by_shop_alone(order, tickets), order.amount);
    let mut refunds = Vec::new();
    for it in standing(order, tickets) {
        let ticket = it.ticket;
        // The ticket's own row is the last with its amount, unless the shop has made another just like it since.
        if it.is_in_shop_total
            && let Some(row) = imported.iter().rposition(|(_, amount)| *amount == ticket.amount)
        {
            imported.remove(row);
        }
        // What would pass the order's amount is a ticket that the shop has paid, and that is not known for that yet.
        if ticket.is_in_currency_of(order) {
            room = room.saturating_sub(ticket.amount);
            left = left.min(room);
        }
        let (at, reason) = (Some(ticket.created_at), Some(ticket.reason.as_str()));
        refunds.push(Refund { amount: ticket.amount, at, is_open: ticket.is_open(), reason, ticket: Some(it) });
    }

    let has_ticket = |id: &Option<String>| {
        id.is_some() && refunds.iter().flat_map(|refund| &refund.ticket).any(|it| it.ticket.backend_id == *id)
    };
    let is_shops_own = |it: &&ShopRefund| it.state != RefundState::Failed && !has_ticket(&it.id);
    let paid = |at, amount| Refund { amount, at, is_open: false, reason: None, ticket: None };
    let listed = order.details.refunds.iter().flatten().filter(is_shops_own).map(|it| Refund {
        is_open: it.state == RefundState::Pending,
        reason: it.reason.as_deref(),
        ..paid(it.at, it.amount)
    });
    let imported = imported.into_iter().map(|(at, amount)| paid(Some(at), amount));
    // The shop's total decides how much there is, and its single refunds only say when and why.
    for refund in Vec::from_iter(listed.chain(imported).chain([paid(None, left)])) {
        let amount = refund.amount.min(left);
        if amount > Decimal::ZERO {
            left -= amount;
            refunds.push(Refund { amount, ..refund });
        }
    }
    refunds
}
