//! WebToffee's export for WooCommerce packs an item, or all of an order's refunds, into one cell of `name:value` pairs.

use rust_decimal::Decimal;

use super::currencies;
use crate::details::Item;

/// The header of the refunds, as [`super::fields::key`] spells it.
pub(super) const REFUNDS: &str = "refunditems";
pub(super) const REFUND_START: &str = "amount:";
pub(super) const ITEM_START: &str = "name:";
/// A price that is worked out from a line's total keeps this many places, so that it multiplies back to the total.
const PRICE_PLACES: u32 = 6;

/// Adds up `amount:5.00|reason:Late|date:…;amount:10|…`.
pub(super) fn refunds(cell: &str) -> Option<Decimal> {
    let mut total = Decimal::ZERO;
    for refund in cell.strip_prefix(REFUND_START)?.split(";amount:") {
        let amount: Decimal = refund.split('|').next()?.parse().ok()?;
        total = total.checked_add(amount.abs())?;
    }
    Some(total)
}

/// Reads `name:Mug|product_id:7|sku:M1|quantity:3|total:27.00|sub_total:30.00|tax:2.70|refunded:9.00`.
pub(super) fn item(cell: &str, currency: Option<&str>) -> Option<Item> {
    // A name may hold the separator.
    let cell = cell.strip_prefix(ITEM_START)?;
    let (name, rest) = cell.split_once("|product_id:").or_else(|| cell.split_once('|'))?;
    let text = |key: &str| rest.split('|').find_map(|pair| pair.strip_prefix(key));
    let money = |key: &str| text(key).and_then(|text| text.parse::<Decimal>().ok());
    let quantity: u32 = text("quantity:").and_then(|text| text.parse().ok()).unwrap_or(1);
    let (total, before_discount) = (money("total:"), money("sub_total:"));
    let units_refunded = money("refunded:")
        .zip(total)
        .and_then(|(refunded, total)| refunded.saturating_mul(Decimal::from(quantity)).checked_div(total))
        .map(|units| units.round_dp(2))
        .filter(|units| units.is_integer());
    let discount = before_discount.zip(total).map(|(before, after)| before.saturating_sub(after));
    Some(Item {
        is_tax_unknown: false,
        line_id: String::new(),
        name: name.to_owned(),
        sku: text("sku:").filter(|sku| !sku.is_empty()).map(str::to_owned),
        quantity,
        unit_price: before_discount.or(total).and_then(|sum| unit_price(sum, Decimal::from(quantity), currency)),
        discount: discount.filter(|sum| *sum > Decimal::ZERO),
        paid: total.map(|total| total.saturating_add(money("tax:").unwrap_or_default())),
        refunded_in_shop: units_refunded.and_then(|units| u32::try_from(units).ok()).unwrap_or(0).min(quantity),
    })
}

pub(super) fn unit_price(total: Decimal, quantity: Decimal, currency: Option<&str>) -> Option<Decimal> {
    let price = total.checked_div(quantity)?.round_dp(PRICE_PLACES).normalize();
    Some(currencies::with_usual_scale(price, currency))
}
