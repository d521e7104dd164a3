//! What the buyer paid for each line of an order. Discounts and tax are shared out so that no cent is made or lost.

use rust_decimal::{Decimal, RoundingStrategy};

use super::details::Item;
use super::import::currencies::decimals;
use super::order::Order;

impl Order {
    /// The decimal places that a refund of this order can have: its currency's, or more if its own amount has more.
    pub(super) fn decimals(&self) -> u32 {
        decimals(self.currency.as_deref()).max(self.amount.normalize().scale())
    }

    /// What was paid for each line, in the lines' order. It is `None` if the lines lack prices to tell that by.
    pub(super) fn paid_by_line(&self) -> Option<Vec<Decimal>> {
        let (details, items) = (&self.details, &self.details.items);
        if let Some(stated) = items.iter().map(|item| item.paid).collect::<Option<Vec<_>>>() {
            // The amount is lower than its lines when, for example, a part of it is still outstanding.
            return Some(share_out(sum(&stated).min(self.amount), &stated, self.decimals()));
        }
        let goods = self.amount.saturating_sub(details.shipping.unwrap_or_default()).max(Decimal::ZERO);
        let Some(prices) = items.iter().map(price_of_line).collect::<Option<Vec<_>>>() else {
            return (items.len() == 1).then(|| vec![goods]);
        };
        let line_discounts = sum(&items.iter().filter_map(|item| item.discount).collect::<Vec<_>>());
        let order_discount = details.discount.unwrap_or_default().saturating_sub(line_discounts).max(Decimal::ZERO);
        // Charges that nothing explains, such as shipping that the file does not name, belong to no line.
        let explained = sum(&prices).saturating_sub(order_discount).saturating_add(details.tax.unwrap_or_default());
        Some(share_out(goods.min(explained), &prices, self.decimals()))
    }
}

pub(super) fn price_of_line(item: &Item) -> Option<Decimal> {
    let listed = item.unit_price?.saturating_mul(item.quantity.into());
    Some(listed.saturating_sub(item.discount.unwrap_or_default()))
}

pub(super) fn sum(amounts: &[Decimal]) -> Decimal {
    amounts.iter().fold(Decimal::ZERO, |sum, amount| sum.saturating_add(*amount))
}

/// Divides `total` in proportion to `weights`. Running totals are rounded, not the shares, so the shares add up to the
/// total and each is within one unit of exact. A weight below zero, such as a voucher's, gets nothing.
pub(super) fn share_out(total: Decimal, weights: &[Decimal], decimals: u32) -> Vec<Decimal> {
    let weights: Vec<_> = weights.iter().map(|weight| Decimal::ZERO.max(*weight)).collect();
    let whole = sum(&weights);
    let (mut weight_so_far, mut given) = (Decimal::ZERO, Decimal::ZERO);
    let share = |weight: &Decimal| {
        weight_so_far = weight_so_far.saturating_add(*weight);
        let due = fraction(total.max(Decimal::ZERO), weight_so_far, whole, decimals);
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().map(share).collect()
}

/// `total × part / whole`, rounded to `decimals` places. It is zero when `whole` is.
pub(super) fn fraction(total: Decimal, part: Decimal, whole: Decimal, decimals: u32) -> Decimal {
    // Dividing first is less exact, so that is only for sums which are too large to multiply.
    let exact = match total.checked_mul(part) {
        Some(product) => product.checked_div(whole),
        None => part.checked_div(whole).map(|ratio| total.saturating_mul(ratio)),
    };
    let mut rounded = exact.unwrap_or_default().round_dp_with_strategy(decimals, RoundingStrategy::MidpointTowardZero);
    rounded.rescale(decimals);
    rounded
}
