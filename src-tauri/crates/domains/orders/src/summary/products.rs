//! Divides a sale or a refund among its products. The parts always add up to the whole.

use rust_decimal::Decimal;

use super::groups::Label;
use super::refunds::Refund;
use crate::Order;
use crate::details::Item;
use crate::order::fold;
use crate::shares::{fraction, share_out, sum};
use crate::tickets::RefundLine;

pub(super) struct Part {
    pub label: Label,
    pub amount: Decimal,
    pub units: u32,
}

impl Part {
    fn new(name: &str, sku: Option<&str>, amount: Decimal, units: u32) -> Self {
        let key = sku.map_or_else(|| format!("name {}", fold(name)), |sku| format!("sku {}", fold(sku)));
        Self { label: Label { key, name: name.to_owned(), id: sku.map(str::to_owned) }, amount, units }
    }
}

pub(super) fn of_sale(order: &Order) -> Vec<Part> {
    let part = |(item, paid): (&Item, _)| Part::new(&item.name, item.sku.as_deref(), paid, item.quantity);
    fitted(order, order.amount, lines(order).map(part).collect())
}

/// `refunds` are all of the order's, and `refund` is one of them.
pub(super) fn of_refund(order: &Order, refund: &Refund, refunds: &[Refund]) -> Vec<Part> {
    let parts = match &refund.ticket {
        Some(it) => {
            let lines = &it.ticket.lines;
            let unpriced = if lines.len() == 1 { refund.amount } else { Decimal::ZERO };
            let part =
                |it: &RefundLine| Part::new(&it.name, it.sku.as_deref(), it.amount.unwrap_or(unpriced), it.quantity);
            lines.iter().map(part).collect()
        }
        None if refund.amount >= order.amount => return fitted(order, refund.amount, of_sale(order)),
        // A shop says which units it has refunded, and not in which of its refunds.
        None if refunds.iter().filter(|other| other.ticket.is_none()).count() > 1 => Vec::new(),
        None => lines(order).filter_map(|(item, paid)| refunded_by_shop(order, item, paid, refunds)).collect(),
    };
    fitted(order, refund.amount, parts)
}

fn lines(order: &Order) -> impl Iterator<Item = (&Item, Decimal)> {
    let paid = order.paid_by_line().unwrap_or_default().into_iter();
    order.details.items.iter().zip(paid.chain(std::iter::repeat(Decimal::ZERO)))
}

fn refunded_by_shop(order: &Order, item: &Item, paid: Decimal, refunds: &[Refund]) -> Option<Part> {
    let included = refunds.iter().flat_map(|refund| &refund.ticket).filter(|it| it.is_in_shop_total);
    let of_item = included.flat_map(|it| &it.ticket.lines).filter(|line| line.line_id == item.line_id);
    let units = of_item.fold(item.refunded_in_shop, |units, line| units.saturating_sub(line.quantity));
    let amount = fraction(paid, units.into(), item.quantity.into(), order.decimals());
    (units > 0).then(|| Part::new(&item.name, item.sku.as_deref(), amount, units))
}

/// Scales the parts down if they pass `whole`, adds one for what is then missing, and joins those of one product.
fn fitted(order: &Order, whole: Decimal, mut parts: Vec<Part>) -> Vec<Part> {
    let mut amounts: Vec<_> = parts.iter().map(|part| part.amount).collect();
    if sum(&amounts) > whole {
        amounts = share_out(whole, &amounts, order.decimals());
        parts.iter_mut().zip(&amounts).for_each(|(part, amount)| part.amount = *amount);
    }
    let amount = whole.saturating_sub(sum(&amounts));
    if !amount.is_zero() || parts.is_empty() {
        parts.push(Part { label: Label::named("(shipping, and amounts of no known item)"), amount, units: 0 });
    }
    parts.sort_by(|a, b| a.label.key.cmp(&b.label.key));
    parts.dedup_by(|next, kept| {
        let is_same = next.label.key == kept.label.key;
        if is_same {
            kept.amount = kept.amount.saturating_add(next.amount);
            kept.units = kept.units.saturating_add(next.units);
        }
        is_same
    });
    parts
}
