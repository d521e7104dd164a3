//! Rows that share an order number: line items, or the same order twice.

use std::ops::Range;

use rust_decimal::Decimal;
use salver_core::clock::Millis;

use super::amounts::Written;
use super::columns::Layout;
use super::exports::Items;
use super::fields::Field;
use super::lines::Line;
use super::options::{Options, Setting};
use super::payments::{self, Fate};
use super::report::{Choice, Named, Problem, Report, quote};
use super::{Contents, ids, statuses};
use crate::order::fold;
use crate::{Order, Status};

/// In the amount's header, these say that it is the whole order's.
const WHOLE_ORDER: [&str; 7] = ["total", "order", "gesamt", "订单", "訂單", "总", "实际支付"];
/// These words say that the amount is one item's even beside a word of [`WHOLE_ORDER`], as in "Item total".
const ONE_ITEM: [&str; 6] = ["item", "line", "unit", "product", "artikel", "商品"];

/// A till may stamp each line of one invoice with the minute in which it was entered.
const ONE_SALE_MILLIS: Millis = 3_600_000;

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
pub(super) struct Listed {
    /// Where its lines are among the file's.
    pub lines: Range<usize>,
    pub order_no: String,
    pub customer: Option<String>,
    pub status: Status,
    pub fate: Option<Fate>,
    /// The status comes from an option, not from the file.
    pub is_status_assumed: bool,
    pub amount: Option<Decimal>,
    /// The amount was added up from parts, so a total that an earlier file gave is better.
    pub is_amount_derived: bool,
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
            lines: 0..0,
            order_no: stored.id,
            customer: None,
            status: stored.status,
            fate: None,
            is_status_assumed: true,
            amount: None,
            is_amount_derived: false,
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
    let header = fold(layout.heading(field));
    let has = |words: &[&str]| words.iter().any(|word| header.contains(word));
    has(&WHOLE_ORDER) && !has(&ONE_ITEM)
}

/// Reports what keeps the file's lines from being joined into orders.
pub(super) fn check(file: &Contents, report: &mut Report) {
    let (layout, repeats) = (&file.layout, file.options.repeats);
    let groups = || file.groups().map(|lines| &file.lines[lines]).filter(|group| group.len() > 1);
    // Several rows are no news where each row is an item.
    if layout.export.name.is_empty() {
        report
            .note("On several rows, and read as one order each", &groups().map(|it| it[0].order_no(layout)).collect());
    }
    let mut doubts = groups().filter_map(|group| doubt(group, layout, repeats == Some(Repeats::Sum)));
    match repeats {
        None => doubts.next().into_iter().for_each(|problem| report.problem(ask(problem))),
        Some(Repeats::Sum) => doubts.for_each(|problem| report.problem(problem)),
        Some(Repeats::First | Repeats::Last) => {}
    }
    let mut owing = Named::default();
    for lines in file.groups() {
        match join(lines, file) {
            Ok((listed, true)) => owing.push(listed.order_no),
            Ok((_, false)) => {}
            Err(question) if question.picker.is_some() => report.problem_once(*question),
            Err(problem) => report.problem(*problem),
        }
    }
    report.note("Not paid in full, so only what was paid can be refunded", &owing);
}

/// Joins the lines of one order, and says whether any of its amount is still owed.
pub(super) fn join(lines: Range<usize>, file: &Contents) -> Result<(Listed, bool), Box<Problem>> {
    let (layout, options, group) = (&file.layout, &file.options, &file.lines[lines.clone()]);
    let sums_refunds = options.repeats == Some(Repeats::Sum) && !is_of_whole_order(Field::Refunded, layout);
    let mut line = joined(group, options.repeats, sums_refunds);
    if file.is_amount_derived() {
        line.amount = line.amount.map(|goods| goods.saturating_add(file.columns.charges(group, file)));
    }
    let is_owing = take_off_outstanding(&mut line, layout, options)?;
    Ok((complete(line, lines, file)?, is_owing))
}

impl Contents {
    fn is_amount_derived(&self) -> bool {
        self.layout.export.items == Items::WithoutCharges && self.options.repeats == Some(Repeats::Sum)
    }
}

/// Leaves an open order with what was paid of it, or closes it if nothing was. Says whether anything is owed.
fn take_off_outstanding(line: &mut Line, layout: &Layout, options: &Options) -> Result<bool, Box<Problem>> {
    let (Some(Status::Paid | Status::Shipped), Some(amount)) = (line.status, line.amount) else { return Ok(false) };
    let Some(owed) = line.outstanding.filter(|owed| *owed > Decimal::ZERO) else {
        let row = &layout.row(line.index);
        let is_measured = line.outstanding.is_some() || layout.is_amount_what_was_paid(options);
        return match payments::partly_paid(row, layout) {
            Some(word) if !is_measured => {
                Err(statuses::unknown_part("paid", word, row.number, line.order_no(layout)).into())
            }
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

fn complete(line: Line, lines: Range<usize>, file: &Contents) -> Result<Listed, Box<Problem>> {
    let (layout, options, group) = (&file.layout, &file.options, &file.lines[lines.clone()]);
    let Line { index, status, fate, amount, refunded, currency, created_at, .. } = line;
    let order_no = file.order_no(&line);
    let lacks = |what| Problem::at(layout.row(index).number, format!("Order {} has no {what}.", quote(&order_no)));
    let status = status.ok_or_else(|| lacks("status"))?;
    // Amazon gives a cancelled order no amount.
    if amount.is_none() && status != Status::Closed {
        return Err(lacks("amount").into());
    }
    if let Some(sum) = amount.filter(|sum| *sum < Decimal::ZERO) {
        let message = format!("Order {} adds up to {sum}, which is less than nothing.", quote(&order_no));
        return Err(Problem::at(layout.row(index).number, message).into());
    }
    if created_at.is_none() && layout.has(Field::CreatedAt) {
        return Err(lacks("date").into());
    }
    // A refund or a dispute in the file stops an order whatever the option says.
    let is_stopped_by_file =
        matches!(status, Status::Closed | Status::Refunding) && options.statuses.get("") != Some(&Some(status));
    let first_row = &layout.row(group[0].index);
    let is_status_assumed = layout.cell(first_row, Field::Status).is_none()
        && !is_stopped_by_file
        && !statuses::has_shipping_date(first_row, layout);
    // An owner who says that no column holds the refunds thereby says that the amounts are net of refunds.
    let is_net = options.columns.contains_key(&Field::Refunded) && !layout.has(Field::Refunded);
    let row = &layout.row(index);
    let said_partly_refunded =
        if is_net { None } else { statuses::partly_refunded(row, layout).map(|word| (row.number, word)) };
    Ok(Listed {
        lines,
        order_no,
        customer: line.customer(layout).or_else(|| group.iter().find_map(|line| line.customer(layout))),
        status,
        fate,
        is_status_assumed,
        amount,
        is_amount_derived: file.is_amount_derived(),
        refunded,
        said_partly_refunded,
        currency: currency.map(|code| code.as_str().to_owned()),
        sign: layout.cell(row, Field::Amount).map(|cell| Written::new(cell).sign).unwrap_or_default(),
        created_at,
        payment_ids: group.iter().flat_map(|line| ids::of_payment(&layout.row(line.index), layout)).collect(),
        shop_number: if layout.is_providers { ids::shop_number(row, layout) } else { None },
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
    let other_cells = |line: &Line| line.amount.map(|_| layout.unread(&layout.row(line.index)));
    let refunded = |line: &Line| line.refunded.filter(|sum| !sum.is_zero());
    let item_clash = if may_be_items { clash(group, other_cells) } else { None };
    let first_date = group.iter().find_map(|line| line.created_at).unwrap_or_default();
    let is_same_sale = |at: Millis| summing && (at - first_date).abs() < ONE_SALE_MILLIS;
    let date = |line: &Line| line.created_at.map(|at| if is_same_sale(at) { first_date } else { at });
    let clashes = [
        (clash(group, |line| line.customer(layout).as_deref().map(fold)), "with another customer"),
        (clash(group, |line| line.status), "with another status"),
        (clash(group, date), "with another date"),
        (clash(group, |line| line.currency), "in another currency"),
        (if summing { None } else { clash(group, |line| line.amount) }, "with another amount"),
        (if summing { None } else { clash(group, refunded) }, "with another refund"),
        (item_clash, "and the amount may be each item's or the whole order's"),
    ];
    let ((first, other), how) = clashes.into_iter().find_map(|(rows, how)| Some((rows?, how)))?;
    let message =
        format!("Order {} is also in row {}, {how}.", quote(group[0].order_no(layout)), layout.row(first).number);
    Some(Problem::at(layout.row(other).number, message))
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
fn joined(group: &[Line], way: Option<Repeats>, sums_refunds: bool) -> Line {
    let nth = |n: usize| group[if way == Some(Repeats::Last) { group.len() - 1 - n } else { n }];
    (1..group.len()).map(nth).fold(nth(0), |lead, next| Line {
        amount: match (lead.amount, next.amount) {
            (Some(sum), Some(item)) if way == Some(Repeats::Sum) => Some(sum.saturating_add(item)),
            (lead, next) => lead.or(next),
        },
        // Whichever row is kept, a refund that another knows of was made.
        refunded: match (lead.refunded, next.refunded) {
            (Some(sum), Some(item)) if sums_refunds => Some(sum.saturating_add(item)),
            (lead, next) => lead.max(next),
        },
        status: lead.status.or(next.status),
        fate: if lead.status.is_some() { lead.fate } else { next.fate },
        outstanding: lead.outstanding.or(next.outstanding),
        currency: lead.currency.or(next.currency),
        created_at: lead.created_at.or(next.created_at),
        ..lead
    })
}
