//! Refunds that a file lists as rows of their own. Such a row is no order: it lowers what is left of one.

use std::collections::{HashMap, HashSet};

use rust_decimal::Decimal;
use salver_core::clock::Millis;

use super::columns::Layout;
use super::fields::Field;
use super::lines::Line;
use super::options::Options;
use super::repeats::Repeats;
use super::report::{Problem, Report};
use super::table::Row;
use super::{amounts, statuses};
use crate::order::fold;

const REFUND_STEMS: [&str; 8] = ["refund", "erstatt", "rückzahl", "rembours", "reembols", "退款", "返金", "退还"];
/// In a row's type: money that leaves the account, but not for the customer.
const OTHER_OUTGOINGS: &str = "fee fees commission label postage withdrawal payout transfer conversion hold gebühr \
                               abbuchung frais comisión 手续费 提现";
/// In a row's type, these take back the refund that it speaks of.
const NEGATIONS: [&str; 7] = ["no", "non", "not", "reversal", "reversed", "cancellation", "cancel"];
/// In the type of money that goes out, these say that it was paid to someone, unless one of [`TAKEN_BACK`] is there too.
const PAYMENTS: [&str; 8] =
    ["payment", "purchase", "authorization", "debit card", "zahlung", "paiement", "pago", "付款"];
const TAKEN_BACK: [&str; 7] = ["revers", "cancel", "return", "dispute", "storn", "rückbuch", "annul"];
/// In a refund row's status, as [`statuses::key`] spells them.
pub(super) const NOT_MADE: [&str; 6] = ["failed", "denied", "declined", "cancelled", "canceled", "voided"];

pub(super) fn is_mentioned(folded: &str) -> bool {
    REFUND_STEMS.iter().any(|stem| folded.contains(stem))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Sale,
    Refund,
    /// Money paid out. A supplier's invoice may have an order's number, so it is a refund only if the customer got it.
    Payment,
    /// PayPal keeps a payment while it is disputed.
    Hold,
    Release,
    /// A fee, a payout, or a refund that failed.
    Neither,
}

impl Direction {
    pub fn of(row: &Row, layout: &Layout) -> Self {
        let kind = fold(layout.text(row, Field::Kind));
        let words = || kind.split(|c: char| !c.is_alphanumeric());
        // Under a bare "Type", a return may be a kind of ticket.
        let is_return = kind == "return" && fold(layout.text(layout.header, Field::Kind)) != "type";
        let names_one = |word: &str| word == "chargeback" || is_mentioned(word) && !word.ends_with("able");
        let has_word = |among: &[&str]| words().any(|word| among.contains(&word));
        let says_refund = is_return || words().any(names_one) && !has_word(&NEGATIONS);
        let has = |field| layout.cell(row, field).is_some();
        let names_order = has(Field::OrderNo) || has(Field::RefundOf);
        let status = || statuses::key(layout.text(row, Field::Status));
        let has_failed = || NOT_MADE.contains(&status().as_str());
        let is_release = has_word(&["hold"]) && (has_word(&NEGATIONS) || has_word(&["release"]));
        if has_word(&["hold"]) && has_word(&["dispute", "temporary", "chargeback"]) {
            return match (names_order, is_release || has_failed() || status() == "removed") {
                (false, _) => Self::Neither,
                (true, true) => Self::Release,
                (true, false) => Self::Hold,
            };
        }
        if is_release || kind == "payment release" {
            return Self::Neither;
        }
        let mut factors = [Field::Amount, Field::Quantity].into_iter().filter_map(|field| layout.cell(row, field));
        let is_negative = factors.any(amounts::is_negative);
        if !is_negative && !says_refund {
            return Self::Sale;
        }
        let is_other = words().any(|word| OTHER_OUTGOINGS.split(' ').any(|other| other == word))
            || has(Field::Kind) && !says_refund && !names_order;
        let has_stem = |stems: &[&str]| stems.iter().any(|stem| kind.contains(stem));
        if is_other || has_failed() {
            Self::Neither
        } else if !says_refund && has(Field::PaymentId) && has_stem(&PAYMENTS) && !has_stem(&TAKEN_BACK) {
            Self::Payment
        } else {
            Self::Refund
        }
    }
}

pub(super) struct RefundRow {
    /// As a spreadsheet shows it.
    pub row: usize,
    /// What its order's number may be, likeliest first.
    pub order_nos: Vec<String>,
    pub direction: Direction,
    pub name: Option<String>,
    /// Above zero.
    pub amount: Decimal,
    pub currency: Option<String>,
    pub at: Option<Millis>,
}

/// The lines that are orders or their items, and the refunds.
pub(super) fn separate(
    lines: Vec<Line>,
    layout: &Layout,
    options: &Options,
    report: &mut Report,
) -> (Vec<Line>, Vec<RefundRow>) {
    let (refunds, mut sales): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.is_refund);
    if refunds.is_empty() {
        return (sales, Vec::new());
    }
    let reference = |line: &Line| layout.text(&layout.body[line.index], Field::RefundOf);
    let id = |line: &Line| layout.text(&layout.body[line.index], Field::PaymentId);
    let direction = |line: &Line| Direction::of(&layout.body[line.index], layout);
    let mut numbers = numbers_by_id(&sales, &refunds.iter().map(reference).collect(), layout);
    // A release may name its hold, and not the payment.
    for hold in refunds.iter().filter(|line| direction(line) == Direction::Hold && !id(line).is_empty()) {
        let referred = numbers.get(reference(hold)).map_or(reference(hold), String::as_str);
        let order_no = if hold.order_no.is_empty() { referred.to_owned() } else { hold.order_no.clone() };
        numbers.entry(id(hold)).or_insert(order_no);
    }
    let paid_out: HashSet<_> = refunds.iter().filter(|line| direction(line) == Direction::Payment).map(id).collect();
    let is_summing = options.repeats == Some(Repeats::Sum);
    let summed: HashSet<_> = sales.iter().filter(|_| is_summing).map(|s| (fold(&s.order_no), s.created_at)).collect();
    let mut rows = Vec::new();
    for line in refunds {
        let row = &layout.body[line.index];
        // Among an order's line items, a negative one of the same moment is a discount.
        let is_item = [line.created_at, None].iter().any(|at| summed.contains(&(fold(&line.order_no), *at)));
        let direction = direction(&line);
        match line.amount {
            // A supplier's refund to the shop.
            Some(amount) if amount.is_sign_positive() && paid_out.contains(reference(&line)) => {}
            Some(amount)
                if is_item
                    && direction == Direction::Refund
                    && amount.is_sign_negative()
                    && !is_mentioned(&fold(layout.text(row, Field::Kind))) =>
            {
                sales.push(line);
            }
            Some(amount) => {
                let referred = numbers.get(reference(&line)).map_or(reference(&line), String::as_str);
                let order_nos = [line.order_no.as_str(), referred].into_iter().filter(|no| !no.is_empty());
                let order_nos = order_nos.map(str::to_owned).collect();
                let (name, currency, at) = (line.customer, line.currency, line.created_at);
                rows.push(RefundRow {
                    row: row.number,
                    order_nos,
                    direction,
                    name,
                    amount: amount.abs(),
                    currency,
                    at,
                });
            }
            None => report.problem(Problem::at(row.number, "The refund has no amount.")),
        }
    }
    (sales, rows)
}

/// A refund may name its payment by an id that is not the order's number, as PayPal's do.
fn numbers_by_id<'a>(sales: &[Line], ids: &HashSet<&str>, layout: &Layout<'a>) -> HashMap<&'a str, String> {
    let with_id = |sale: &Line| {
        let id = layout.text(&layout.body[sale.index], Field::PaymentId);
        (!id.is_empty() && ids.contains(id)).then(|| (id, sale.order_no.clone()))
    };
    sales.iter().filter_map(with_id).collect()
}
