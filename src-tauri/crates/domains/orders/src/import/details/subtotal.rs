//! What Shopify's export shows of each line's worth: which lines bear tax, and whether a discount or some of the tax
//! belongs to the shipping. Its `Subtotal` is the goods after their discounts.

use rust_decimal::Decimal;

use super::taxes::{Tax, Taxed};
use super::{Headers, money};
use crate::details::Details;
use crate::import::Contents;
use crate::import::lines::Line;
use crate::import::table::Row;
use crate::shares::{price_of_line, share_out, sum};

pub(super) struct SubtotalColumns {
    subtotal: usize,
    taxable: usize,
    /// For each tax, the column of its name with its rate, such as `VAT 20%`, and that of its sum.
    taxes: Vec<(usize, Option<usize>)>,
}

impl SubtotalColumns {
    pub fn find(Headers { keys, .. }: &Headers) -> Option<Self> {
        let column = |wanted: &str| keys.iter().position(|key| key == wanted);
        let tax = |number| Some((column(&format!("tax{number}name"))?, column(&format!("tax{number}value"))));
        let taxes = (1..=5).filter_map(tax).collect();
        Some(Self { subtotal: column("subtotal")?, taxable: column("lineitemtaxable")?, taxes })
    }

    pub fn is_taxed(&self, row: &Row) -> bool {
        !row.text(Some(self.taxable)).eq_ignore_ascii_case("false")
    }

    pub fn read(&self, lines: &[Line], file: &Contents) -> Option<Subtotal> {
        let (line, goods) = lines.iter().find_map(|line| Some((line, money(line, self.subtotal, file)?)))?;
        let row = file.layout.row(line.index);
        let tax = |&(name, value): &(usize, Option<usize>)| {
            let (before, _) = row.text(Some(name)).rsplit_once('%')?;
            let number = before.trim_end().rsplit(|c: char| !c.is_ascii_digit() && !".,".contains(c)).next()?;
            Some((number.replace(',', ".").parse().ok()?, value.and_then(|column| money(line, column, file))))
        };
        Some(Subtotal { goods, taxes: self.taxes.iter().filter_map(tax).collect() })
    }
}

pub(super) struct Subtotal {
    goods: Decimal,
    /// The rate of each tax in percent, and its sum if the file has that.
    taxes: Vec<(Decimal, Option<Decimal>)>,
}

impl Subtotal {
    /// States what was paid for each item, where sharing the order out by prices would be wrong. That is stated only
    /// if the sums explain the order's `amount`.
    pub fn apply(&self, details: &mut Details, is_taxed: &[bool], amount: Decimal, decimals: u32) {
        let Some(prices) = details.items.iter().map(price_of_line).collect::<Option<Vec<_>>>() else { return };
        let [listed_shipping, tax, discount] =
            [details.shipping, details.tax, details.discount].map(Option::unwrap_or_default);
        let line_discounts = sum(&Vec::from_iter(details.items.iter().filter_map(|item| item.discount)));
        let off_goods = sum(&[sum(&prices), line_discounts, -self.goods]);
        let waived = discount.saturating_sub(off_goods).min(listed_shipping).max(Decimal::ZERO);
        let shipping = listed_shipping - waived;
        let added_tax = sum(&[amount, -self.goods, -shipping]);
        let nets = share_out(self.goods, &prices, decimals);
        let bases = Vec::from_iter(nets.iter().zip(is_taxed).map(|(net, is)| if *is { *net } else { Decimal::ZERO }));
        let taxed = Taxed { bases: &bases, shipping, decimals };
        let by_rates = if added_tax.is_zero() { None } else { taxed.by_line(&self.each_tax(tax)) };
        let is_explained = added_tax.is_zero() || added_tax == tax;
        let is_by_price = |taxes: &[Decimal]| taxed.are_alike(taxes, &share_out(sum(taxes), &nets, decimals));
        let has_rates = !self.taxes.is_empty() && !added_tax.is_zero() && !tax.is_zero();
        let is_unknown = match &by_rates {
            Some(taxes) => !is_explained && !is_by_price(taxes),
            None => has_rates && bases.iter().chain([&shipping]).filter(|base| !base.is_zero()).count() > 1,
        };
        details.items.iter_mut().for_each(|item| item.is_tax_unknown = is_unknown);
        if !is_explained {
            return;
        }
        let taxes = by_rates.unwrap_or_else(|| share_out(added_tax, &bases, decimals));
        if waived.is_zero() && taxes == share_out(added_tax, &nets, decimals) {
            return;
        }
        for (item, (net, tax)) in details.items.iter_mut().zip(nets.into_iter().zip(taxes)) {
            item.paid = Some(net.saturating_add(tax));
        }
        if !waived.is_zero() {
            (details.shipping, details.discount) = (Some(shipping), Some(discount - waived));
        }
    }

    /// Taxes whose own sums do not make up the order's `total` are taken as one.
    fn each_tax(&self, total: Decimal) -> Vec<Tax> {
        let each = Vec::from_iter(self.taxes.iter().filter_map(|&(percent, sum)| Some(Tax { percent, sum: sum? })));
        if sum(&Vec::from_iter(each.iter().map(|tax| tax.sum))) == total {
            return each;
        }
        vec![Tax { percent: sum(&Vec::from_iter(self.taxes.iter().map(|(percent, _)| *percent))), sum: total }]
    }
}
