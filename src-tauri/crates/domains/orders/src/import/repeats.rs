//! Rows that share an order number: line items, or the same order twice.

use std::collections::HashMap;

use rust_decimal::Decimal;
use salver_core::clock::Millis;

use super::columns::Layout;
use super::fields::Field;
use super::lines::Line;
use super::options::{Options, Setting};
use super::payments::{self, Fate};
use super::report::{Choice, Named, Problem, Report, quote};
use super::{ids, statuses};
use crate::order::fold;
use crate::{Order, Status};

/// In the amount's header, these say that it is the whole order's.
const WHOLE_ORDER: [&str; 7] = ["total", "order", "gesamt", "订单", "訂單", "总", "实际支付"];
/// These words say that the amount is one item's even beside a word of [`WHOLE_ORDER`], as in "Item total".
const ONE_ITEM: [&str; 6] = ["item", "line", "unit", "product", "artikel", "商品"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Repeats {
    Sum,
    First,
    Last,
}

impl Repeats {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Sum, Self::First, Self::Last].into_iter().find(|way| format!("{way:?}").eq_ignore_ascii_case(name))
    }
}

/// An order as the file lists it. `None` is what the file does not say.
#[derive(Clone)]
pub(super) struct Listed {
    pub order_no: String,
    pub customer: Option<String>,
    pub status: Status,
    pub fate: Option<Fate>,
    /// The status comes from an option, not from the file.
    pub is_status_assumed: bool,
    pub amount: Option<Decimal>,
    pub refunded: Option<Decimal>,
    /// The row and the word by which the file says so.
    pub said_partly_refunded: Option<(usize, String)>,
    pub currency: Option<String>,
    pub sign: String,
    pub created_at: Option<Millis>,
    /// The folded ids of its payments.
    pub payment_ids: Vec<String>,
    /// What a shop may call this sale, if the file is a provider's.
    pub shop_number: Option<String>,
}

impl Listed {
    pub fn unchanged(stored: Order) -> Self {
        Self {
            order_no: stored.id,
            customer: None,
            status: stored.status,
            fate: None,
            is_status_assumed: true,
            amount: None,
            refunded: None,
            said_partly_refunded: None,
            currency: stored.currency,
            sign: String::new(),
            created_at: None,
            payment_ids: Vec::new(),
            shop_number: None,
        }
    }
}

fn is_of_whole_order(field: Field, layout: &Layout) -> bool {
    let header = fold(layout.text(layout.header, field));
    let has = |words: &[&str]| words.iter().any(|word| header.contains(word));
    has(&WHOLE_ORDER) && !has(&ONE_ITEM)
}

/// Joins the lines that share an order number. The orders keep the sequence that they have in the file.
pub(super) fn join(lines: Vec<Line>, layout: &Layout, options: &Options, report: &mut Report) -> Vec<Listed> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<Line>>::new());
    for line in lines {
        let place = *places.entry(fold(&line.order_no)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(line),
            None => groups.push(vec![line]),
        }
    }
    let repeated = groups.iter().filter(|group| group.len() > 1).map(|group| &group[0].order_no).collect();
    report.note("On several rows, and read as one order each", &repeated);

    let mut doubts = groups.iter().filter_map(|group| doubt(group, layout, options.repeats == Some(Repeats::Sum)));
    match options.repeats {
        None => doubts.next().into_iter().for_each(|problem| report.problem(ask(problem))),
        Some(Repeats::Sum) => doubts.for_each(|problem| report.problem(problem)),
        Some(Repeats::First | Repeats::Last) => {}
    }
    let mut owing = Named::default();
    let whole = |(mut line, first_row, payment_ids): (Line, usize, Vec<String>)| {
        match take_off_outstanding(&mut line, layout, options) {
            Ok(true) => owing.push(&line.order_no),
            Ok(false) => {}
            Err(question) => report.problem_once(*question),
        }
        let listed = complete(line, first_row, layout, options).map_err(|problem| report.problem(*problem)).ok()?;
        Some(Listed { payment_ids, ..listed })
    };
    let sums_refunds = options.repeats == Some(Repeats::Sum) && !is_of_whole_order(Field::Refunded, layout);
    let join = |group: Vec<Line>| {
        let first_row = group.first()?.index;
        let payment_ids = group.iter().flat_map(|line| ids::of_payment(&layout.body[line.index], layout)).collect();
        Some((joined(group, options.repeats, sums_refunds)?, first_row, payment_ids))
    };
    let orders = groups.into_iter().filter_map(join).filter_map(whole).collect();
    report.note("Not paid in full, so only what was paid can be refunded", &owing);
    orders
}

/// Leaves an open order with what was paid of it, or closes it if nothing was. Says whether anything is owed.
fn take_off_outstanding(line: &mut Line, layout: &Layout, options: &Options) -> Result<bool, Box<Problem>> {
    let (Some(Status::Paid | Status::Shipped), Some(amount)) = (line.status, line.amount) else { return Ok(false) };
    let Some(owed) = line.outstanding.filter(|owed| *owed > Decimal::ZERO) else {
        let row = &layout.body[line.index];
        let is_measured = line.outstanding.is_some() || layout.is_amount_what_was_paid(options);
        return match payments::partly_paid(row, layout) {
            Some(word) if !is_measured => Err(statuses::unknown_part("paid", word, row.number, &line.order_no).into()),
            _ => Ok(false),
        };
    };
    if owed < amount {
        line.amount = Some(amount - owed);
    } else {
        (line.status, line.fate) = (Some(Status::Closed), Some(Fate::Unpaid));
    }
    Ok(true)
}

/// `first_row` is the index of the row that gave the order its status.
fn complete(line: Line, first_row: usize, layout: &Layout, options: &Options) -> Result<Listed, Box<Problem>> {
    let Line { index, order_no, customer, status, fate, amount, refunded, currency, sign, created_at, .. } = line;
    let lacks = |what| Problem::at(layout.body[index].number, format!("Order {} has no {what}.", quote(&order_no)));
    let status = status.ok_or_else(|| lacks("status"))?;
    // Amazon gives a cancelled order no amount.
    if amount.is_none() && status != Status::Closed {
        return Err(lacks("amount").into());
    }
    if let Some(sum) = amount.filter(|sum| *sum < Decimal::ZERO) {
        let message = format!("Order {} adds up to {sum}, which is less than nothing.", quote(&order_no));
        return Err(Problem::at(layout.body[index].number, message).into());
    }
    if created_at.is_none() && layout.has(Field::CreatedAt) {
        return Err(lacks("date").into());
    }
    // A refund or a dispute in the file stops an order whatever the option says.
    let is_stopped_by_file =
        matches!(status, Status::Closed | Status::Refunding) && options.statuses.get("") != Some(&Some(status));
    let is_status_assumed = layout.cell(&layout.body[first_row], Field::Status).is_none() && !is_stopped_by_file;
    // An owner who says that no column holds the refunds thereby says that the amounts are net of refunds.
    let is_net = options.columns.contains_key(&Field::Refunded) && !layout.has(Field::Refunded);
    let row = &layout.body[index];
    let said_partly_refunded =
        if is_net { None } else { statuses::partly_refunded(row, layout).map(|word| (row.number, word)) };
    Ok(Listed {
        order_no,
        customer,
        status,
        fate,
        is_status_assumed,
        amount,
        refunded,
        said_partly_refunded,
        currency,
        sign,
        created_at,
        payment_ids: Vec::new(),
        shop_number: ids::shop_number(row, layout),
    })
}

/// Returns a problem if the rows of one order disagree, so that they cannot simply be joined.
fn doubt(group: &[Line], layout: &Layout, summing: bool) -> Option<Problem> {
    fn clash<T: PartialEq>(group: &[Line], value: impl Fn(&Line) -> Option<T>) -> Option<(usize, usize)> {
        let mut given = group.iter().filter_map(|line| Some((line.index, value(line)?)));
        let (first, expected) = given.next()?;
        given.find(|(_, other)| *other != expected).map(|(other, _)| (first, other))
    }
    if group.len() < 2 {
        return None;
    }
    // Equal amounts on rows that differ are the order's total repeated, or two items at one price.
    let may_be_items = !summing && !is_of_whole_order(Field::Amount, layout);
    let other_cells = |line: &Line| line.amount.map(|_| layout.unread(&layout.body[line.index]));
    let refunded = |line: &Line| line.refunded.filter(|sum| !sum.is_zero());
    let item_clash = if may_be_items { clash(group, other_cells) } else { None };
    let clashes = [
        (clash(group, |line| line.customer.as_deref().map(fold)), "with another customer"),
        (clash(group, |line| line.status), "with another status"),
        (clash(group, |line| line.created_at), "with another date"),
        (clash(group, |line| line.currency.clone()), "in another currency"),
        (if summing { None } else { clash(group, |line| line.amount) }, "with another amount"),
        (if summing { None } else { clash(group, refunded) }, "with another refund"),
        (item_clash, "and the amount may be each item's or the whole order's"),
    ];
    let ((first, other), how) = clashes.into_iter().find_map(|(rows, how)| Some((rows?, how)))?;
    let message = format!("Order {} is also in row {}, {how}.", quote(&group[0].order_no), layout.body[first].number);
    Some(Problem::at(layout.body[other].number, message))
}

fn ask(problem: Problem) -> Problem {
    let choices = [
        ("sum", "They are line items: add their amounts up"),
        ("first", "Keep the first row of each"),
        ("last", "Keep the last row of each"),
    ];
    problem.ask("Orders on several rows", choices.map(|(value, label)| Choice::new(Setting::Repeats, value, label)))
}

/// The leading row, with its blanks filled from the others.
fn joined(mut group: Vec<Line>, way: Option<Repeats>, sums_refunds: bool) -> Option<Line> {
    if way == Some(Repeats::Last) {
        group.reverse();
    }
    group.into_iter().reduce(|lead, next| Line {
        amount: match (lead.amount, next.amount) {
            (Some(sum), Some(item)) if way == Some(Repeats::Sum) => Some(sum.saturating_add(item)),
            (lead, next) => lead.or(next),
        },
        // Whichever row is kept, a refund that another knows of was made.
        refunded: match (lead.refunded, next.refunded) {
            (Some(sum), Some(item)) if sums_refunds => Some(sum.saturating_add(item)),
            (lead, next) => lead.max(next),
        },
        customer: lead.customer.or(next.customer),
        status: lead.status.or(next.status),
        fate: if lead.status.is_some() { lead.fate } else { next.fate },
        outstanding: lead.outstanding.or(next.outstanding),
        currency: lead.currency.or(next.currency),
        created_at: lead.created_at.or(next.created_at),
        ..lead
    })
}
