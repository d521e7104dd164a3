//! Works out which lines bear which tax, from each tax's rate and its sum over the order.

use rust_decimal::{Decimal, RoundingStrategy};

use crate::shares::{fraction, share_out, sum};

/// Every choice among up to this many lines is tried.
const MOST_LINES: usize = 10;

pub(super) struct Tax {
    pub percent: Decimal,
    pub sum: Decimal,
}

/// What an order's taxes may be on.
pub(super) struct Taxed<'a> {
    /// Each line after its discounts, or zero if it is not taxable.
    pub bases: &'a [Decimal],
    pub shipping: Decimal,
    pub decimals: u32,
}

/// One way in which a tax may have come about.
struct Fit {
    /// How far it is from the tax's sum.
    miss: Decimal,
    by_line: Vec<Decimal>,
}

impl Taxed<'_> {
    /// Returns each line's tax. It is `None` unless there is just one way to come by each of the taxes.
    pub fn by_line(&self, taxes: &[Tax]) -> Option<Vec<Decimal>> {
        let mut by_line = vec![Decimal::ZERO; self.bases.len()];
        for tax in taxes.iter().filter(|tax| !tax.sum.is_zero()) {
            by_line
                .iter_mut()
                .zip(self.shares(tax, taxes.len() == 1)?)
                .for_each(|(all, share)| *all = all.saturating_add(share));
        }
        Some(by_line)
    }

    /// Whether two sharings differ by no more than rounding.
    pub fn are_alike(&self, one: &[Decimal], other: &[Decimal]) -> bool {
        one.iter().zip(other).all(|(one, other)| one.saturating_sub(*other).abs() <= self.slack())
    }

    /// The shop rounds each line's tax, and the shipping's.
    fn slack(&self) -> Decimal {
        Decimal::new(self.bases.len() as i64 + 1, self.decimals)
    }

    /// An order's only tax is taken to be on every line if that fits.
    fn shares(&self, tax: &Tax, is_only_tax: bool) -> Option<Vec<Decimal>> {
        let mut fits = self.fits(tax, self.bases);
        if (fits.is_empty() || !is_only_tax) && self.bases.len() <= MOST_LINES {
            let chosen = |bits: u32| {
                let base = |(line, base): (usize, &Decimal)| if bits >> line & 1 == 1 { *base } else { Decimal::ZERO };
                Vec::from_iter(self.bases.iter().enumerate().map(base))
            };
            fits = (0..1 << self.bases.len()).flat_map(|bits| self.fits(tax, &chosen(bits))).collect();
        }
        let best = fits.iter().min_by_key(|fit| fit.miss)?;
        fits.iter().all(|fit| self.are_alike(&fit.by_line, &best.by_line)).then(|| best.by_line.clone())
    }

    /// Tries the tax on `bases` with none of the shipping, all of it, and their own part of it.
    fn fits(&self, tax: &Tax, bases: &[Decimal]) -> Vec<Fit> {
        let tax_on = |base: Decimal| {
            let exact = base.saturating_mul(tax.percent) / Decimal::ONE_HUNDRED;
            exact.round_dp_with_strategy(self.decimals, RoundingStrategy::MidpointAwayFromZero)
        };
        let (goods, each) = (sum(bases), Vec::from_iter(bases.iter().copied().map(tax_on)));
        let fit = |shipping: Decimal| {
            let on_goods = tax.sum.saturating_sub(tax_on(shipping));
            let miss = sum(&each).saturating_sub(on_goods).abs();
            (miss <= self.slack()).then(|| Fit { miss, by_line: share_out(on_goods, &each, self.decimals) })
        };
        let own_part = fraction(self.shipping, goods, sum(self.bases), self.decimals);
        [Decimal::ZERO, self.shipping, own_part].into_iter().filter_map(fit).collect()
    }
}
