//! What Shopify's export shows of each line's worth: which lines bear tax, and whether a discount or some of the tax
//! belongs to the shipping. Its `Subtotal` is the goods after their discounts.

use rust_decimal::Decimal;

use super::{Headers, money};
use crate::details::Details;
use crate::import::Contents;
use crate::import::lines::Line;
use crate::import::table::Row;
use crate::shares::{fraction, price_of_line, share_out, sum};

pub(super) struct SubtotalColumns {
    subtotal: usize,
    taxable: usize,
    /// Each holds a name with its rate, such as `VAT 20%`.
    tax_names: Vec<usize>,
}

impl SubtotalColumns {
    pub fn find(Headers { keys, .. }: &Headers) -> Option<Self> {
        let column = |wanted: &str| keys.iter().position(|key| key == wanted);
        let tax_names = (1..=5).filter_map(|number| column(&format!("tax{number}name"))).collect();
        Some(Self { subtotal: column("subtotal")?, taxable: column("lineitemtaxable")?, tax_names })
    }

    pub fn is_taxed(&self, row: &Row) -> bool {
        !row.text(Some(self.taxable)).eq_ignore_ascii_case("false")
    }

    pub fn read(&self, lines: &[Line], file: &Contents) -> Option<Subtotal> {
        let (line, goods) = lines.iter().find_map(|line| Some((line, money(line, self.subtotal, file)?)))?;
        let row = file.layout.row(line.index);
        let percent = |column: &usize| {
            let (before, _) = row.text(Some(*column)).split_once('%')?;
            before.split_whitespace().last()?.replace(',', ".").parse().ok()
        };
        Some(Subtotal { goods, tax_percent: sum(&Vec::from_iter(self.tax_names.iter().filter_map(percent))) })
    }
}

pub(super) struct Subtotal {
    goods: Decimal,
    tax_percent: Decimal,
}

impl Subtotal {
    /// States what was paid for each item, where sharing the order out by prices would be wrong. It changes nothing
    /// unless the sums explain the order's `amount`.
    pub fn apply(&self, details: &mut Details, is_taxed: &[bool], amount: Decimal, decimals: u32) {
        let Some(prices) = details.items.iter().map(price_of_line).collect::<Option<Vec<_>>>() else { return };
        let [listed_shipping, tax, discount] =
            [details.shipping, details.tax, details.discount].map(Option::unwrap_or_default);
        let line_discounts = sum(&Vec::from_iter(details.items.iter().filter_map(|item| item.discount)));
        let off_goods = sum(&[sum(&prices), line_discounts, -self.goods]);
        let waived = discount.saturating_sub(off_goods).min(listed_shipping).max(Decimal::ZERO);
        let shipping = listed_shipping - waived;
        let added_tax = sum(&[amount, -self.goods, -shipping]);
        if !added_tax.is_zero() && added_tax != tax {
            return;
        }

        let nets = share_out(self.goods, &prices, decimals);
        let taxed = Vec::from_iter(nets.iter().zip(is_taxed).map(|(net, is)| if *is { *net } else { Decimal::ZERO }));
        let tax_on = |base: Decimal| fraction(base, self.tax_percent, Decimal::ONE_HUNDRED, decimals);
        let miss = |base: Decimal| tax_on(base).saturating_sub(added_tax).abs();
        // The shop rounds each line's tax.
        let slack = Decimal::new(prices.len() as i64 + 1, decimals);
        let miss_with_shipping = miss(sum(&taxed).saturating_add(shipping));
        let is_shipping_taxed = miss_with_shipping <= slack && miss_with_shipping < miss(sum(&taxed));
        let shipping_tax = if is_shipping_taxed { tax_on(shipping).min(added_tax) } else { Decimal::ZERO };
        if waived.is_zero() && shipping_tax.is_zero() && (added_tax.is_zero() || taxed == nets) {
            return;
        }

        let taxes = share_out(added_tax - shipping_tax, &taxed, decimals);
        for (item, (net, tax)) in details.items.iter_mut().zip(nets.into_iter().zip(taxes)) {
            item.paid = Some(net.saturating_add(tax));
        }
        if !waived.is_zero() {
            (details.shipping, details.discount) = (Some(shipping), Some(discount - waived));
        }
    }
}
