//! Works out which part of an order a refund is for, and refuses one that asks for more than is left.

use rust_decimal::Decimal;
use salver_core::text::clip;
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::balance::{Balance, LineBalance};
use crate::details::Item;
use crate::order::{Order, fold, money};
use crate::shares::{fraction, sum};
use crate::tickets::RefundLine;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct WantedLine {
    /// A lineId of the order's items, as get_order gives it.
    pub line_id: String,
    /// How many of that line to refund.
    #[schemars(range(min = 1))]
    pub quantity: u32,
}

/// What a caller asks to refund. With neither part, that is all that is left.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Wanted {
    pub amount: Option<Decimal>,
    pub items: Option<Vec<WantedLine>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Portion {
    pub amount: Decimal,
    pub lines: Vec<RefundLine>,
    pub basis: Basis,
}

/// Where a portion's amount comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Basis {
    /// It is all that is left of the order.
    Rest,
    /// The caller gave it.
    Amount,
    /// It is what was paid for the lines, or what is left of the order if that is less.
    Lines,
}

impl Wanted {
    /// The order must have something left to refund.
    pub fn of(&self, order: &Order, balance: &Balance) -> Result<Portion> {
        let lines = || order.details.items.iter().zip(&balance.lines);
        let Some(items) = self.items.as_deref() else {
            if let Some(amount) = self.amount {
                return Ok(Portion {
                    amount: checked(amount, order, balance)?,
                    lines: Vec::new(),
                    basis: Basis::Amount,
                });
            }
            let rest = lines().filter(|(_, line)| line.quantity_left > 0);
            let lines = rest.map(|(item, line)| units(order, item, line, line.quantity_left)).collect();
            return Ok(Portion { amount: balance.refundable, lines, basis: Basis::Rest });
        };
        let mut chosen = Vec::new();
        for ((item, line), quantity) in lines().zip(quantities(items, order)?).filter(|(_, quantity)| *quantity > 0) {
            if quantity > line.quantity_left {
                return Err(Error::conflict(format!(
                    "Line {} of order {} has {} left to refund, not {quantity}: {} bought, and {} refunded already.",
                    item.line_id, order.id, line.quantity_left, item.quantity, line.refunded_quantity
                )));
            }
            chosen.push(units(order, item, line, quantity));
        }
        if let Some(amount) = self.amount {
            return Ok(Portion { amount: checked(amount, order, balance)?, lines: chosen, basis: Basis::Amount });
        }
        if chosen.is_empty() {
            return Err(Error::invalid("No item is chosen, and no amount is given.")
                .advise("To refund all that is left, leave out both items and amount."));
        }
        match chosen.iter().map(|line| line.amount).collect::<Option<Vec<_>>>().map(|amounts| sum(&amounts)) {
            Some(paid) if paid > Decimal::ZERO => {
                Ok(Portion { amount: paid.min(balance.refundable), lines: chosen, basis: Basis::Lines })
            }
            Some(_) => Err(Error::conflict("Nothing was paid for these items, so give an amount too.")),
            None if order.details.items.iter().any(|item| item.is_tax_unknown) => Err(Error::conflict(format!(
                "The items of order {} bear different taxes, and its file does not show which has which. Look up what \
                 was paid for these in the shop, and give that amount too.",
                order.id
            ))),
            None => {
                Err(Error::conflict(format!("Order {} has no prices for its items, so give an amount too.", order.id)))
            }
        }
    }
}

/// Returns how many are wanted of each of the order's lines. A line that is named twice adds up.
fn quantities(wanted: &[WantedLine], order: &Order) -> Result<Vec<u32>> {
    let items = &order.details.items;
    let mut quantities = vec![0_u32; items.len()];
    for WantedLine { line_id, quantity } in wanted {
        let Some(index) = items.iter().position(|item| fold(&item.line_id) == fold(line_id)) else {
            let ids: Vec<_> = items.iter().map(|item| item.line_id.as_str()).collect();
            return Err(Error::invalid(if ids.is_empty() {
                format!("The items of order {} are not known, so give an amount in their place.", order.id)
            } else {
                let (asked, ids) = (clip(line_id, 80), ids.join(", "));
                format!("Order {} has no line \"{asked}\". Its lines are {}.", order.id, clip(&ids, 400))
            }));
        };
        quantities[index] = quantities[index].saturating_add(*quantity);
    }
    Ok(quantities)
}

/// The last units of a line take all that is left of its money, so rounding never strands a cent.
fn units(order: &Order, item: &Item, line: &LineBalance, quantity: u32) -> RefundLine {
    let share = |rest| fraction(rest, quantity.into(), line.quantity_left.into(), order.decimals());
    RefundLine {
        line_id: item.line_id.clone(),
        name: item.name.clone(),
        sku: item.sku.clone(),
        quantity,
        amount: line.paid_for_rest.map(share),
    }
}

/// Returns the amount with the order's decimal places, if it can be refunded.
pub(crate) fn checked(amount: Decimal, order: &Order, balance: &Balance) -> Result<Decimal> {
    let (mut amount, shown) = (amount.normalize(), |sum| money(sum, order.currency.as_deref()));
    if amount <= Decimal::ZERO {
        return Err(Error::invalid(format!("The amount must be above zero, and {amount} is not.")));
    }
    if amount.scale() > order.decimals() {
        let (places, id) = (order.decimals(), &order.id);
        return Err(Error::invalid(format!("{amount} has too many decimal places: order {id} takes {places}.")));
    }
    amount.rescale(order.decimals());
    if amount > balance.refundable {
        return Err(Error::conflict(format!(
            "Order {} has {} left to refund, not {}: {} was paid, and {} is refunded already.",
            order.id,
            shown(balance.refundable),
            shown(amount),
            shown(order.amount),
            shown(balance.refunded)
        )));
    }
    Ok(amount)
}
