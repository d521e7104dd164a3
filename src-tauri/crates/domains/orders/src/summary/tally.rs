//! Decides what counts as a sale or a refund of the period, and in which group.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use salver_core::clock::{Millis, local_instant};

use super::answer::{CurrencySummary, Grouping, OrderSummary, Total};
use super::groups::{Figures, Groups, Label};
use super::products::{self, Part};
use super::refunds::Refund;
use super::sources::customer_key;
use crate::filter::Period;
use crate::{Order, Status, money};

const MOST_GROUPS_HELD: usize = 2000;

pub(super) struct Tally {
    grouper: Grouper,
    period: Period,
    currencies: BTreeMap<Option<String>, InCurrency>,
    pub notes: Vec<String>,
}

#[derive(Default)]
struct InCurrency {
    totals: Figures,
    groups: Groups,
    /// The rest is what the notes speak of.
    closed: Total,
    undated: Total,
    refunding: Total,
    presumed: Total,
}

impl Tally {
    pub fn new(period: Period, grouping: Grouping) -> Self {
        let grouper = Grouper { grouping, zone: TimeZone::system() };
        Self { grouper, period, currencies: BTreeMap::new(), notes: Vec::new() }
    }

    /// `refunds` are all of the order's, whatever their dates.
    pub fn add(&mut self, order: &Order, refunds: &[Refund]) {
        if self.period.contains(order.created_at) {
            self.add_sale(order, refunds);
        }
        for refund in refunds {
            if self.period.contains(refund.at.unwrap_or(order.created_at)) {
                self.add_refund(order, refund, refunds);
            }
        }
    }

    fn add_sale(&mut self, order: &Order, refunds: &[Refund]) {
        let sums = self.currencies.entry(order.currency.clone()).or_default();
        // Shops' cancelled and unpaid orders are stored as CLOSED. Only a refund shows that such an order was paid.
        if order.status == Status::Closed && refunds.is_empty() {
            return sums.closed.add(order.amount);
        }
        if order.status == Status::Refunding && !refunds.iter().any(|refund| refund.is_open) {
            sums.refunding.add(order.amount);
        }
        sums.totals.sales.add(order.amount);
        for Part { label, amount, units } in self.grouper.of_sale(order) {
            let group = sums.groups.of(label);
            group.sales.add(amount);
            group.units_sold = group.units_sold.saturating_add(units);
        }
    }

    fn add_refund(&mut self, order: &Order, refund: &Refund, refunds: &[Refund]) {
        let currency = refund.ticket.as_ref().and_then(|it| it.ticket.currency.clone());
        let sums = self.currencies.entry(currency.or_else(|| order.currency.clone())).or_default();
        sums.totals.add_refund(refund.amount, refund.is_open);
        if refund.at.is_none() {
            sums.undated.add(refund.amount);
        }
        if order.source.is_none() && refund.is_open && refund.ticket.as_ref().is_some_and(|it| it.is_in_shop_total) {
            sums.presumed.add(refund.amount);
        }
        for Part { label, amount, units } in self.grouper.of_refund(order, refund, refunds) {
            let group = sums.groups.of(label);
            group.add_refund(amount, refund.is_open);
            group.units_refunded = group.units_refunded.saturating_add(units);
            if self.grouper.grouping == Grouping::Reason {
                group.add_example(amount, refund.reason.unwrap_or_default());
            }
        }
    }

    /// Saves memory. Nothing more may be added to the groups so far.
    pub fn merge_if_many(&mut self) {
        let crowded = self.currencies.values_mut().filter(|sums| sums.groups.count() > MOST_GROUPS_HELD);
        crowded.for_each(|sums| sums.groups.merge_small());
    }

    pub fn finish(mut self) -> OrderSummary {
        let grouping = self.grouper.grouping;
        self.note(
            |sums| sums.closed,
            "Not counted as sales: CLOSED orders with no refund on record",
            "They may be cancelled, never paid, disputed or simply finished.",
        );
        self.note(
            |sums| sums.undated,
            "Counted on their orders' dates: refunds that the shop gives no date for",
            "They may have been made later.",
        );
        self.note(
            |sums| sums.refunding,
            "Not counted as open refunds: orders that the shop has as REFUNDING, with no ticket here",
            "How much of them is being refunded is not known.",
        );
        self.note(
            |sums| sums.presumed,
            "Counted once, as open: tickets whose very amount the shop has refunded since",
            "They are probably paid, and waiting to be closed.",
        );
        if grouping == Grouping::Product {
            self.notes.push("An order or a refund with several products is in the count of each.".to_owned());
        }
        let summary = |(currency, InCurrency { totals, groups, .. }): (Option<String>, _)| CurrencySummary {
            sales: totals.sales.in_currency(currency.as_deref()),
            refunds: totals.refunds(currency.as_deref()),
            groups: groups.finish(grouping, currency.as_deref()),
            currency,
        };
        let mut currencies: Vec<_> = self.currencies.into_iter().map(summary).collect();
        currencies.sort_by_key(|summary| Reverse(summary.sales.count));
        let (since, before) = (self.period.since.map(local_instant), self.period.before.map(local_instant));
        OrderSummary { since, before, group_by: grouping, currencies, notes: self.notes }
    }

    fn note(&mut self, total: fn(&InCurrency) -> Total, what: &str, why: &str) {
        let in_words = |(currency, sums): (&Option<String>, &InCurrency)| {
            let Total { count, amount } = total(sums).in_currency(currency.as_deref());
            (count > 0).then(|| format!("{count} for {}", money(amount, currency.as_deref())))
        };
        let totals: Vec<_> = self.currencies.iter().filter_map(in_words).collect();
        if !totals.is_empty() {
            self.notes.push(format!("{what} ({}). {why}", totals.join(", ")));
        }
    }
}

struct Grouper {
    grouping: Grouping,
    zone: TimeZone,
}

impl Grouper {
    fn of_sale(&self, order: &Order) -> Vec<Part> {
        match self.grouping {
            Grouping::Product => products::of_sale(order),
            Grouping::Reason => Vec::new(),
            _ => whole(self.label(order, order.created_at), order.amount),
        }
    }

    fn of_refund(&self, order: &Order, refund: &Refund, refunds: &[Refund]) -> Vec<Part> {
        let label = match (self.grouping, refund.ticket.as_ref().map(|it| it.ticket.reason_code)) {
            (Grouping::Product, _) => return products::of_refund(order, refund, refunds),
            (Grouping::Reason, Some(Some(code))) => Label::named(code),
            (Grouping::Reason, Some(None)) => Label::named("(no reason code)"),
            (Grouping::Reason, None) => Label::named("(refunded in the shop)"),
            _ => self.label(order, refund.at.unwrap_or(order.created_at)),
        };
        whole(label, refund.amount)
    }

    /// For the groupings that treat sales and refunds alike.
    fn label(&self, order: &Order, at: Millis) -> Label {
        let date = Timestamp::from_millisecond(at).map(|at| self.zone.to_datetime(at).date());
        match (self.grouping, date) {
            (Grouping::Status, _) => Label::named(order.status),
            (Grouping::Customer, _) => {
                let name = if order.customer.is_empty() { "(no name)" } else { &order.customer };
                Label { key: customer_key(order), name: name.to_owned(), id: order.details.email.clone() }
            }
            (Grouping::Month, Ok(date)) => Label::named(date.strftime("%Y-%m")),
            (_, Ok(date)) => Label::named(date),
            (_, Err(_)) => Label::named("(no date)"),
        }
    }
}

fn whole(label: Label, amount: Decimal) -> Vec<Part> {
    vec![Part { label, amount, units: 0 }]
}
