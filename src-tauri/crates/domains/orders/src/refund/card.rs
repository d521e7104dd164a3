//! What the owner sees of a refund before approving it, and what they can correct.

use rust_decimal::Decimal;
use salver_core::tool::{Block, Editable, EditableLine, Preview, PreviewLine};
use serde_json::json;

use super::portion::{Basis, Portion};
use super::{Prepared, Refund};
use crate::balance::{refunded_by_shop_alone, standing};
use crate::details::{RefundState, ShopRefund};
use crate::order::{Status, grouped_money};
use crate::shares::sum;
use crate::shops::Payout;
use crate::tickets::{RefundLine, Ticket, TicketStatus};

pub(super) fn preview(refund: &Refund, prepared: &Prepared) -> Preview {
    let Prepared { order, balance, portion, sending, .. } = prepared;
    let currency = || order.currency.clone();
    let title = format!("Refund {}", grouped_money(portion.amount, order.currency.as_deref()));
    let customer = if order.customer.is_empty() { "No name" } else { &order.customer };
    let mut preview = Preview::new(title, format!("{customer} · {}", order.id)).text("Customer", customer);
    if let Some(email) = &order.details.email {
        preview = preview.text("Mail", email);
    }
    preview = preview.text("Order", &order.id).time("Ordered", order.created_at);
    if !portion.lines.is_empty() {
        let lines = portion.lines.iter().map(|line| shown_line(line, prepared)).collect();
        preview = preview.with(Block::Lines { label: "Items".into(), lines, currency: currency() });
    }
    let is_whole = portion.amount == order.amount;
    if !is_whole {
        preview =
            preview.money("Paid", order.amount, currency()).money("Refunded before", balance.refunded, currency());
    }
    preview = preview.money("Amount", portion.amount, currency());
    if !is_whole {
        preview = preview.money("Left afterwards", balance.refundable - portion.amount, currency());
    }
    if order.status != Status::Refunding {
        preview = preview.change("Status", order.status, Status::Refunding);
    }
    preview = preview.text("Reason", &refund.reason);
    if let Some(code) = refund.reason_code {
        preview = preview.text("Reason code", code.words());
    }
    if order.sample {
        preview = preview.text("Note", "This is a sample order.");
    }
    if let Some(sending) = sending {
        preview = preview.text("Sent to", &sending.quote.destination);
        preview.moves_money = matches!(sending.quote.payout, Payout::Shop);
    }
    cautions(prepared).into_iter().fold(preview, Preview::warning)
}

fn shown_line(line: &RefundLine, prepared: &Prepared) -> PreviewLine {
    let item = prepared.order.details.items.iter().find(|item| item.line_id == line.line_id);
    PreviewLine {
        name: line.name.clone(),
        code: line.sku.clone(),
        quantity: line.quantity,
        out_of: item.map_or(line.quantity, |item| item.quantity),
        amount: line.amount,
    }
}

fn cautions(prepared: &Prepared) -> Vec<String> {
    let Prepared { order, portion, sending, tickets, .. } = prepared;
    let shown = |sum| grouped_money(sum, order.currency.as_deref());
    let mut cautions = Vec::new();
    if let Some(sending) = sending {
        let (shop, amount) = (sending.shop.name(), shown(portion.amount));
        cautions.push(match sending.quote.payout {
            Payout::Shop => {
                format!("Approving moves money: {shop} pays {amount} to the customer. It cannot be undone.")
            }
            Payout::Owner => format!("{shop} only records this refund. You must pay the customer {amount} yourself."),
            Payout::Unknown => format!("Approving sends this refund to {shop}, which may pay {amount} at once."),
        });
        cautions.extend(sending.quote.cautions.iter().cloned());
    }
    if let Some(paid) = paid_for_lines(portion)
        && portion.basis != Basis::Rest
        && paid != portion.amount
    {
        let cause = if portion.basis == Basis::Lines { ", but no more is left of the order" } else { "" };
        cautions.push(format!("The customer paid {} for these items{cause}.", shown(paid)));
    }
    let has_shipped = |status| status == Status::Shipped;
    let is_open = |ticket: &&Ticket| ticket.status == TicketStatus::Open;
    if has_shipped(order.status) || tickets.iter().find(is_open).is_some_and(|it| has_shipped(it.earlier_status)) {
        cautions.push("This order has shipped. Check delivery first: has it arrived, and is it coming back?".into());
    }
    cautions
}

fn paid_for_lines(portion: &Portion) -> Option<Decimal> {
    let amounts: Vec<_> = portion.lines.iter().map(|line| line.amount).collect::<Option<_>>()?;
    (!amounts.is_empty()).then(|| sum(&amounts))
}

/// Says why this may repeat an earlier refund.
pub(super) fn possible_duplicate(prepared: &Prepared) -> Option<String> {
    like_a_ticket(prepared).or_else(|| like_a_refund_in_shop(prepared))
}

/// The shop has refunded the same amount by itself, or has refunded something and does not say which items.
fn like_a_refund_in_shop(Prepared { order, portion, tickets, .. }: &Prepared) -> Option<String> {
    let alone = refunded_by_shop_alone(order, tickets);
    if alone.is_zero() || portion.basis == Basis::Rest {
        return None;
    }
    let shown = |sum| grouped_money(sum, order.currency.as_deref());
    if portion.lines.is_empty() {
        let is_same = |it: &ShopRefund| it.state != RefundState::Failed && it.amount == portion.amount;
        let has_same = alone == portion.amount || order.details.refunds.iter().flatten().any(is_same);
        return has_same
            .then(|| format!("This may be a duplicate: the shop has refunded {} already.", shown(portion.amount)));
    }
    let included = standing(order, tickets).into_iter().filter(|it| it.is_in_shop_total);
    let by_tickets: u64 = included.flat_map(|it| &it.ticket.lines).map(|line| u64::from(line.quantity)).sum();
    let named: u64 = order.details.items.iter().map(|item| u64::from(item.refunded_in_shop)).sum();
    (named <= by_tickets).then(|| {
        format!("This may be a duplicate: the shop has refunded {}, and does not say for which items.", shown(alone))
    })
}

/// An earlier ticket has the same items, or has none and the same amount.
fn like_a_ticket(Prepared { portion, tickets, .. }: &Prepared) -> Option<String> {
    let units = |lines: &[RefundLine]| Vec::from_iter(lines.iter().map(|it| (it.line_id.clone(), it.quantity)));
    let mut standing = tickets.iter().filter(|ticket| ticket.status != TicketStatus::Cancelled);
    standing.find_map(|ticket| {
        let same = if portion.lines.is_empty() || ticket.lines.is_empty() {
            (ticket.amount == portion.amount).then_some("amount")
        } else {
            (units(&ticket.lines) == units(&portion.lines)).then_some("items")
        };
        let (same, state) = (same?, if ticket.status == TicketStatus::Open { "open" } else { "paid" });
        Some(format!("This may be a duplicate: ticket {} is for the same {same}, and is {state}.", ticket.id))
    })
}

pub(super) fn editable(refund: &Refund, Prepared { order, balance, portion, .. }: &Prepared) -> Vec<Editable> {
    let chosen = |id: &str| portion.lines.iter().find(|line| line.line_id == id).map_or(0, |line| line.quantity);
    let items = order.details.items.iter().zip(&balance.lines).filter(|(_, line)| line.quantity_left > 0);
    let lines: Vec<_> = items
        .map(|(item, line)| EditableLine {
            id: item.line_id.clone(),
            name: item.name.clone(),
            quantity: chosen(&item.line_id),
            most: line.quantity_left,
        })
        .collect();
    let mut fields = vec![
        Editable::new("amount", "Amount", &portion.amount.to_string()),
        Editable::new("reason", "Reason", &refund.reason),
    ];
    if !lines.is_empty() {
        let value = portion.lines.iter().map(|line| json!({"lineId": line.line_id, "quantity": line.quantity}));
        let items = Editable::new("items", "Items", &json!(Vec::from_iter(value)).to_string());
        fields.insert(0, Editable { lines, replaces: Some("amount".into()), ..items });
    }
    fields
}
