//! The groups of one currency, and how they are cut down to a number that a reader can use.

use std::cmp::Reverse;
use std::collections::HashMap;

use rust_decimal::Decimal;
use salver_core::text::clip;

use super::answer::{Group, Grouping, RefundTotals, Total};
use crate::import::currencies::with_usual_scale;

/// This many groups with the largest sales are kept, and as many with the largest refunds.
const MOST_GROUPS: usize = 20;
const MOST_DATES: usize = 100;
const MOST_EXAMPLES: usize = 8;
const LONGEST_TEXT: usize = 120;

pub(super) struct Label {
    /// Labels with the same key are one group.
    pub key: String,
    pub name: String,
    pub id: Option<String>,
}

impl Label {
    pub fn named(name: impl ToString) -> Self {
        Self { key: name.to_string(), name: name.to_string(), id: None }
    }
}

impl Total {
    pub(super) fn add(&mut self, amount: Decimal) {
        *self = self.plus(Self { count: 1, amount });
    }

    fn plus(self, other: Self) -> Self {
        Self { count: self.count.saturating_add(other.count), amount: self.amount.saturating_add(other.amount) }
    }

    pub(super) fn in_currency(self, currency: Option<&str>) -> Self {
        Self { amount: with_usual_scale(self.amount.normalize(), currency), ..self }
    }
}

#[derive(Default)]
pub(super) struct Figures {
    pub sales: Total,
    pub open: Total,
    pub paid: Total,
    pub units_sold: u32,
    pub units_refunded: u32,
    /// The reasons of the largest refunds, largest first.
    examples: Vec<(Reverse<Decimal>, String)>,
}

impl Figures {
    pub fn add_refund(&mut self, amount: Decimal, is_open: bool) {
        if is_open { &mut self.open } else { &mut self.paid }.add(amount);
    }

    pub fn add_example(&mut self, amount: Decimal, reason: &str) {
        let reason = clip(reason.trim(), LONGEST_TEXT);
        if !reason.is_empty() && self.examples.iter().all(|(_, other)| *other != reason) {
            self.examples.push((Reverse(amount), reason));
            self.examples.sort();
            self.examples.truncate(MOST_EXAMPLES);
        }
    }

    pub fn refunds(&self, currency: Option<&str>) -> RefundTotals {
        let [open, paid, together] = [self.open, self.paid, self.refunded()].map(|it| it.in_currency(currency));
        RefundTotals { open, paid, together }
    }

    fn refunded(&self) -> Total {
        self.open.plus(self.paid)
    }

    fn absorb(&mut self, other: &Self) {
        self.sales = self.sales.plus(other.sales);
        self.open = self.open.plus(other.open);
        self.paid = self.paid.plus(other.paid);
        self.units_sold = self.units_sold.saturating_add(other.units_sold);
        self.units_refunded = self.units_refunded.saturating_add(other.units_refunded);
    }
}

#[derive(Default)]
pub(super) struct Groups {
    by_key: HashMap<String, (Label, Figures)>,
    /// The sum of the groups that were merged, and how many they were.
    rest: Figures,
    merged: usize,
}

impl Groups {
    pub fn of(&mut self, label: Label) -> &mut Figures {
        &mut self.by_key.entry(label.key.clone()).or_insert_with(|| (label, Figures::default())).1
    }

    pub fn count(&self) -> usize {
        self.by_key.len()
    }

    pub fn merge_small(&mut self) {
        let kept = self.take_largest();
        self.by_key.extend(kept.into_iter().map(|group| (group.0.key.clone(), group)));
    }

    fn take_largest(&mut self) -> Vec<(Label, Figures)> {
        let mut groups = self.take_by_key();
        groups.sort_by_key(|(_, figures)| Reverse(figures.sales.amount));
        let mut others = groups.split_off(groups.len().min(MOST_GROUPS));
        let mut refunded: Vec<_> = groups.iter().chain(&others).map(|(_, it)| it.refunded().amount).collect();
        refunded.sort_by_key(|amount| Reverse(*amount));
        let least = refunded.get(MOST_GROUPS - 1).copied().unwrap_or_default();
        let is_much_refunded =
            |(_, it): &mut (Label, Figures)| it.refunded().count > 0 && it.refunded().amount >= least;
        others.sort_by_key(|(_, figures)| Reverse(figures.refunded().amount));
        groups.extend(others.extract_if(.., is_much_refunded).take(MOST_GROUPS));
        self.merge(&others);
        groups.sort_by_key(|(_, figures)| Reverse((figures.sales.amount, figures.refunded().amount)));
        groups
    }

    fn take_latest(&mut self) -> Vec<(Label, Figures)> {
        let mut earlier = self.take_by_key();
        let latest = earlier.split_off(earlier.len().saturating_sub(MOST_DATES));
        self.merge(&earlier);
        latest
    }

    fn take_by_key(&mut self) -> Vec<(Label, Figures)> {
        let mut groups: Vec<_> = self.by_key.drain().map(|(_, group)| group).collect();
        groups.sort_unstable_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        groups
    }

    fn merge(&mut self, groups: &[(Label, Figures)]) {
        groups.iter().for_each(|(_, figures)| self.rest.absorb(figures));
        self.merged += groups.len();
    }

    pub fn finish(mut self, grouping: Grouping, currency: Option<&str>) -> Vec<Group> {
        let is_by_date = matches!(grouping, Grouping::Day | Grouping::Month);
        let mut groups = if is_by_date { self.take_latest() } else { self.take_largest() };
        if self.merged > 0 {
            let (place, word) = if is_by_date { (0, "earlier") } else { (groups.len(), "more") };
            groups.insert(place, (Label::named(format!("({} {word})", self.merged)), self.rest));
        }
        let group = |(label, figures): (Label, Figures)| Group {
            name: clip(&label.name, LONGEST_TEXT),
            id: label.id.map(|id| clip(&id, LONGEST_TEXT)),
            sales: (grouping != Grouping::Reason).then(|| figures.sales.in_currency(currency)),
            refunds: figures.refunds(currency),
            units_sold: (grouping == Grouping::Product).then_some(figures.units_sold),
            units_refunded: (grouping == Grouping::Product).then_some(figures.units_refunded),
            examples: figures.examples.into_iter().map(|(_, reason)| reason).collect(),
        };
        groups.into_iter().map(group).collect()
    }
}
