//! How much of an order has been refunded, by the shop and by tickets together, and how much is left.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::details::{Item, RefundState};
use super::order::{Order, Status};
use super::shares::fraction;
use super::tickets::{RefundLine, Ticket, TicketStatus};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OrderBalance")]
pub struct Balance {
    /// The shop's own refunds, and the tickets that are open or paid. It is never more than the order's amount.
    #[ts(type = "string")]
    pub refunded: Decimal,
    /// The most that a new ticket can be for. It is zero when the order's status bars refunds.
    #[ts(type = "string")]
    pub refundable: Decimal,
    /// One for each of the order's items, in their order.
    pub lines: Vec<LineBalance>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OrderLineBalance")]
pub struct LineBalance {
    pub refunded_quantity: u32,
    pub quantity_left: u32,
    /// What the buyer paid for the units that are left. It is `null` if the order does not say.
    #[ts(type = "string | null")]
    pub paid_for_rest: Option<Decimal>,
}

impl Balance {
    /// `tickets` are the order's own, newest first.
    pub(super) fn of(order: &Order, tickets: &[Ticket]) -> Self {
        let standing = standing(order, tickets);
        let scaled = |mut sum: Decimal| {
            sum.rescale(order.decimals().max(order.amount.scale()).max(sum.normalize().scale()));
            sum
        };
        let amount = order.amount.max(Decimal::ZERO);
        let refunded = counted(order, &standing).min(amount);
        let refundable = if allows_refunds(order, tickets) { amount - refunded } else { Decimal::ZERO };
        let paid = order.paid_by_line();
        let line = |(index, item): (usize, &Item)| {
            of_line(order, item, paid.as_ref().filter(|_| !item.is_tax_unknown).map(|paid| paid[index]), &standing)
        };
        let lines = order.details.items.iter().enumerate().map(line).collect();
        Self { refunded: scaled(refunded), refundable: scaled(refundable), lines }
    }

    /// Whether refunds have taken all of the order's amount.
    pub(super) fn is_spent(&self, order: &Order) -> bool {
        self.refunded >= order.amount
    }
}

/// A ticket that is open or paid.
pub(super) struct Standing<'a> {
    pub ticket: &'a Ticket,
    /// Whether the shop's own total counts this refund already.
    pub is_in_shop_total: bool,
}

/// Returns the tickets that are open or paid, oldest first.
pub(super) fn standing<'a>(order: &Order, tickets: &'a [Ticket]) -> Vec<Standing<'a>> {
    let mut tickets_so_far = Decimal::ZERO;
    let standing = |ticket: &'a Ticket| {
        tickets_so_far = tickets_so_far.saturating_add(ticket.amount);
        let is_in_shop_total = match (&order.source, &order.details.refunds) {
            (None, _) => ticket.is_in_shop_total,
            (Some(_), Some(refunds)) => refunds
                .iter()
                .any(|it| it.id.is_some() && it.id == ticket.backend_id && it.state != RefundState::Failed),
            // The refund was sent to this API, so it is in the total once that has grown enough to hold it.
            (Some(_), None) => order.refunded_in_shop >= ticket.shop_refunded_at_open.saturating_add(tickets_so_far),
        };
        Standing { ticket, is_in_shop_total }
    };
    tickets.iter().rev().filter(|ticket| ticket.status != TicketStatus::Cancelled).map(standing).collect()
}

/// What the shop has refunded by itself, apart from tickets.
pub(super) fn refunded_by_shop_alone(order: &Order, tickets: &[Ticket]) -> Decimal {
    let included = standing(order, tickets).into_iter().filter(|it| it.is_in_shop_total);
    included.fold(order.refunded_in_shop, |rest, it| rest.saturating_sub(it.ticket.amount)).max(Decimal::ZERO)
}

/// Adds up the refunds. The sum can pass the order's amount after an import.
pub(super) fn counted(order: &Order, standing: &[Standing]) -> Decimal {
    let apart = standing.iter().filter(|it| !it.is_in_shop_total);
    apart.fold(order.refunded_in_shop, |sum, it| {
        // A refund in another currency cannot be set against the amount, so nothing is known to be left.
        sum.saturating_add(if it.ticket.is_in_currency_of(order) { it.ticket.amount } else { order.amount })
    })
}

/// An order is REFUNDING while it has an open ticket. Its status apart from that decides.
fn allows_refunds(order: &Order, tickets: &[Ticket]) -> bool {
    let open = tickets.iter().find(|ticket| ticket.status == TicketStatus::Open);
    let status = match open {
        Some(ticket) if order.status == Status::Refunding => ticket.earlier_status,
        _ => order.status,
    };
    matches!(status, Status::Paid | Status::Shipped)
}

fn of_line(order: &Order, item: &Item, paid: Option<Decimal>, standing: &[Standing]) -> LineBalance {
    let (mut in_shop_total, mut apart, mut by_tickets) = (0_u32, 0_u32, Decimal::ZERO);
    for it in standing {
        let is_this = |line: &&RefundLine| line.line_id == item.line_id;
        for line in it.ticket.lines.iter().filter(is_this) {
            let count = if it.is_in_shop_total { &mut in_shop_total } else { &mut apart };
            *count = count.saturating_add(line.quantity);
            by_tickets = by_tickets.saturating_add(line.amount.unwrap_or_default());
        }
    }
    let by_shop_alone = item.refunded_in_shop.saturating_sub(in_shop_total);
    let refunded_quantity = by_shop_alone.saturating_add(in_shop_total).saturating_add(apart).min(item.quantity);
    let rest = |paid: Decimal| {
        let by_shop = fraction(paid, by_shop_alone.into(), item.quantity.into(), order.decimals());
        paid.saturating_sub(by_shop).saturating_sub(by_tickets).max(Decimal::ZERO)
    };
    LineBalance { refunded_quantity, quantity_left: item.quantity - refunded_quantity, paid_for_rest: paid.map(rest) }
}
