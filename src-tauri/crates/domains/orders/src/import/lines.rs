//! The rows under the header as orders, or as parts of orders.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use jiff::ZonedDateTime;
use rust_decimal::Decimal;
use salver_core::clock::Millis;

use super::amounts::{self, Mark};
use super::columns::Layout;
use super::convention::{Convention, Evidence, Readings, Settled};
use super::currencies::Code;
use super::dates::{self, DateOrder};
use super::fields::Field;
use super::options::Options;
use super::payments::Fate;
use super::report::{Named, Problem, Report, quote};
use super::roles::{self, Role};
use super::source::Source;
use super::statuses::{self, Meaning};
use super::table::Row;
use super::{ids, payments, sums, zones};
use crate::Status;
use crate::order::fold;

const TOTALS: [&str; 12] =
    ["total", "grand total", "subtotal", "sum", "gesamt", "average", "count", "合计", "总计", "小计", "合計", "總計"];

/// What one row says. `None` is a blank cell, or a column that the file does not have. A file may have millions, so its
/// texts stay in the table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Line {
    /// The index of its row in [`Layout::body`].
    pub index: usize,
    /// The same for all lines with one order number: the place of the first among the lines as they were read.
    pub order: u32,
    pub status: Option<Status>,
    pub fate: Option<Fate>,
    pub amount: Option<Decimal>,
    /// What the customer has yet to pay of the amount.
    pub outstanding: Option<Decimal>,
    /// What the shop has refunded of the amount.
    pub refunded: Option<Decimal>,
    pub role: Role,
    pub currency: Option<Code>,
    pub created_at: Option<Millis>,
}

impl Line {
    pub fn is_sale(&self) -> bool {
        self.role == Role::Sale
    }

    pub fn order_no<'t>(&self, layout: &'t Layout) -> &'t str {
        let row = &layout.row(self.index);
        if self.is_sale() { ids::sale_no(row, layout) } else { ids::order_no(row, layout) }
    }

    pub fn customer(&self, layout: &Layout) -> Option<String> {
        let name =
            [Field::Customer, Field::LastName].map(|field| layout.text(&layout.row(self.index), field)).join(" ");
        // Some programs write a column of customer numbers as 17850.0 if it has a blank, and otherwise as 17850.
        let name = name.trim().strip_suffix(".0").filter(|id| id.parse::<u64>().is_ok()).unwrap_or(&name);
        Some(layout.export.unescaped(name.split_whitespace().collect::<Vec<_>>().join(" ")))
            .filter(|name| !name.is_empty())
    }
}

/// Returns the lines and the file's decimal mark, or `None` if there are problems that must be resolved first.
pub(super) fn read(
    layout: &Layout,
    options: &Options,
    now: &ZonedDateTime,
    report: &mut Report,
) -> Option<(Vec<Line>, Settled<Mark>)> {
    let mut lines = order_rows(layout, report);
    number_orders(&mut lines, layout);
    read_statuses(&mut lines, layout, options, report);
    let mark = sums::read(&mut lines, layout, options, report);
    read_dates(&mut lines, layout, options, now, report);
    report.problems.is_empty().then_some((lines, mark))
}

/// Sets each line's `order`. Sorting hashes takes a fraction of the memory that a map of the numbers would.
fn number_orders(lines: &mut [Line], layout: &Layout) {
    let key = |line: &Line| fold(line.order_no(layout).trim_start_matches('#'));
    let hasher = RandomState::new();
    let mut hashes: Vec<_> = lines.iter().map(|line| hasher.hash_one(key(line)) as u32).zip(0_u32..).collect();
    hashes.sort_unstable();
    for alike in hashes.chunk_by(|one, other| one.0 == other.0) {
        let mut firsts = HashMap::new();
        for &(_, place) in alike {
            let line = &mut lines[place as usize];
            line.order = if alike.len() == 1 { place } else { *firsts.entry(key(line)).or_insert(place) };
        }
    }
}

fn order_rows(layout: &Layout, report: &mut Report) -> Vec<Line> {
    let width = layout.width();
    // Some programs end every row but the header with a separator.
    let usual_width = layout.body().map(|row| row.width()).filter(|cells| *cells >= width).min();
    let (mut lines, mut left_out, mut outgoings) =
        (Vec::with_capacity(layout.body().count()), Named::default(), Named::default());
    let roles = roles::Reader::new(layout);
    for (index, row) in layout.body().enumerate() {
        let row = &row;
        let order_no = ids::order_no(row, layout);
        let spills = row.texts().skip(width).any(|text| !text.is_empty())
            || usual_width.is_some_and(|usual| row.width() > usual);
        let role = roles.role(row);
        let fault = if is_no_order(index, layout) {
            left_out.push(format!("row {}", row.number));
            continue;
        } else if spills {
            let cells = row.width();
            format!(
                "It has {cells} cells, and the header has {width}. Put quotes around a value that holds the separator."
            )
        } else if role == Role::Nothing {
            outgoings.push(format!("row {}", row.number));
            continue;
        } else if order_no.contains('\n')
            || has_lost_digits(order_no, layout.cell(row, Field::OrderNo).is_some_and(|c| c.numeric))
        {
            format!(
                "{} is not a whole order number. Spreadsheets shorten long numbers: export the file again, with that \
                 column as text.",
                quote(order_no)
            )
        } else {
            lines.push(Line {
                index,
                order: 0,
                status: None,
                fate: None,
                amount: None,
                outstanding: None,
                refunded: None,
                role,
                currency: None,
                created_at: None,
            });
            continue;
        };
        report.problem(Problem::at(row.number, fault));
    }
    report.note("Left out as totals, notes or headers", &left_out);
    let why = if layout.source.lists_orders() {
        "Left out as neither a sale nor a refund that was made, such as fees, authorizations or suppliers' bills"
    } else {
        "Left out, since only refunds and disputes are read from this statement"
    };
    report.note(why, &outgoings);
    lines
}

/// Whether the row is a repeated header, a total, a remark, or a line item that says nothing about its order.
fn is_no_order(index: usize, layout: &Layout) -> bool {
    let row = &layout.row(index);
    if row.filled().eq(layout.header().filled()) {
        return true;
    }
    let has = |field| layout.cell(row, field).is_some();
    let says_total = |text: &str| {
        let text = fold(text);
        TOTALS.iter().any(|word| text.starts_with(word))
    };
    let order_no = layout.text(row, Field::OrderNo);
    let could_be_number = order_no.contains(|c: char| c.is_ascii_digit()) && !order_no.contains([' ', ':', '：']);
    if could_be_number || dates::is_date(layout.text(row, Field::CreatedAt)) && row.filled().count() > 1 {
        return false;
    }
    // The label of a totals row can stand in any column.
    if says_total(order_no) || !(has(Field::OrderNo) && has(Field::Status)) && row.filled().any(says_total) {
        return true;
    }
    if has(Field::Amount) {
        return !has(Field::OrderNo)
            && !has(Field::Customer)
            && !has(Field::Status)
            && is_sum_of_rows_above(index, layout);
    }
    row.filled().count() == 1 || !has(Field::Status) && !has(Field::CreatedAt) && !could_be_order(row, layout)
}

fn could_be_order(row: &Row, layout: &Layout) -> bool {
    let order_no = layout.text(row, Field::OrderNo);
    layout.cell(row, Field::Customer).is_some()
        && (order_no.is_empty() || order_no.contains(|c: char| c.is_ascii_digit()))
}

fn is_sum_of_rows_above(index: usize, layout: &Layout) -> bool {
    let amount = |row: Row, mark| amounts::Written::new(layout.cell(&row, Field::Amount)?).read(mark);
    let is_last = layout.body().skip(index + 1).all(|row| layout.cell(&row, Field::Amount).is_none());
    let adds_up = |&mark: &Mark| {
        amount(layout.row(index), mark) == Some(layout.body().take(index).filter_map(|row| amount(row, mark)).sum())
    };
    is_last && Mark::ALL.iter().any(adds_up)
}

/// Whether a spreadsheet has rounded the order number, as in `2.02610E+17`.
fn has_lost_digits(order_no: &str, numeric: bool) -> bool {
    let is_exponent = order_no.contains(['E', 'e']) && order_no.replace(',', ".").parse::<f64>().is_ok();
    is_exponent && (numeric || order_no.contains(['.', ',', '+']))
}

/// Drops the orders whose status is to be skipped. Only an order's first row must have a status, and a refund's status
/// is not its order's.
fn read_statuses(lines: &mut Vec<Line>, layout: &Layout, options: &Options, report: &mut Report) {
    let (mut reader, mut seen, mut skipped) =
        (statuses::Reader::new(options), vec![false; lines.len()], HashMap::new());
    let (mut names, mut withheld, mut tests) = (Named::default(), Named::default(), Named::default());
    let payment_method = layout.header().texts().position(|title| fold(title) == "payment method");
    lines.retain_mut(|line| {
        let row = &layout.row(line.index);
        let (has, order_no) = (|field| layout.cell(row, field).is_some(), line.order_no(layout));
        if !line.is_sale() {
            let has_id = layout.source != Source::Stripe && has(Field::PaymentId);
            if order_no.is_empty() && !has_id && ids::references(row, layout).is_empty() {
                let message = "It has no order number, and names no payment. Export the file again, with the column of \
                               either, such as Charge ID.";
                report.problem(Problem::at(row.number, message));
            }
            return true;
        }
        if order_no.is_empty() {
            // A payment that was abandoned never got a number.
            match has(Field::Status).then(|| reader.read(row, layout, report)) {
                Some(Meaning::Skip | Meaning::Is(Status::Closed)) => names.push(format!("row {}", row.number)),
                Some(Meaning::Open) => {}
                Some(Meaning::Is(_)) | None => report.problem(Problem::at(row.number, "It has no order number.")),
            }
            return false;
        }
        // Shopify's test orders are paid through this, and no money moves.
        if row.text(payment_method).contains("Bogus Gateway") {
            tests.push(order_no);
            skipped.entry(line.order).or_insert_with(Vec::new).push(ids::of_payment(row, layout));
            return false;
        }
        if !std::mem::replace(&mut seen[line.order as usize], true) && !skipped.contains_key(&line.order)
            || has(Field::Status)
        {
            match reader.read(row, layout, report) {
                Meaning::Is(said) => {
                    let (status, fate) = payments::outcome(said, row, layout);
                    (line.status, line.fate) = (Some(status), fate);
                    if status != said {
                        withheld.push(order_no);
                    }
                }
                Meaning::Skip => {
                    let attempts: &mut Vec<_> = skipped.entry(line.order).or_default();
                    if attempts.is_empty() {
                        names.push(order_no);
                    }
                    attempts.push(ids::of_payment(row, layout));
                    return false;
                }
                Meaning::Open => {}
            }
        }
        true
    });
    // A failed attempt to pay must not take along the payment that went through, and what was refunded of that.
    let is_skipped = |line: &Line| {
        let Some(attempts) = skipped.get(&line.order) else { return false };
        let own = ids::of_payment(&layout.row(line.index), layout);
        own.is_empty() || attempts.contains(&own)
    };
    lines.retain(|line| skipped.is_empty() || !line.is_sale() || !is_skipped(line));
    report.note("Left out for their status", &names);
    report.note("Left out as test orders", &tests);
    report.note("CLOSED, because their payments are disputed or were not captured", &withheld);
}

fn read_dates(lines: &mut [Line], layout: &Layout, options: &Options, now: &ZonedDateTime, report: &mut Report) {
    let header = fold(layout.heading(Field::CreatedAt));
    let (of_header, mut zones) = (dates::zone_in_header(&header), zones::Reader::new(options, now));
    let mut readings = |line: &Line, report: &mut Report| {
        let row = &layout.row(line.index);
        let (date, time) = (layout.cell(row, Field::CreatedAt)?.text, layout.text(row, Field::Time));
        let text = if time.contains(':') && !date.contains(':') { format!("{date} {time}") } else { date.to_owned() };
        let written = match &of_header {
            Some(zone) => dates::Written::new(&text, zone),
            None => dates::Written::new(&text, zones.read(layout.text(row, Field::Zone), row.number, report)),
        };
        // 27/10/26 is not an order of 2027, while that year is still to come.
        let is_likely = |order, at: &ZonedDateTime| {
            options.date_order.is_some() || !written.starts_with_short_year(order) || at.year() <= now.year()
        };
        Some(Readings::new(row.number, &text, |order| written.read(order).filter(|at| is_likely(order, at))))
    };
    let millis = |at: &ZonedDateTime| at.timestamp().as_millisecond();
    let mut evidence = Evidence::new();
    for line in lines.iter_mut() {
        let Some(cell) = readings(line, report) else { continue };
        line.created_at = cell.plain_value().map(millis);
        evidence.add(cell);
    }
    // Wherever dates are written with points, the day comes first.
    let dates = || lines.iter().map(|line| layout.text(&layout.row(line.index), Field::CreatedAt));
    let has_points = |date: &str| date.split(' ').next().is_some_and(|day| day.matches('.').count() > 1);
    let usual = (dates().any(has_points) && !dates().any(|date| date.contains('/'))).then_some(DateOrder::Dmy);
    let order = evidence.settle(options.date_order, usual.or(options.usual_date_order), report);
    for line in lines.iter_mut().filter(|line| line.created_at.is_none()) {
        line.created_at = readings(line, report).and_then(|cell| order.value(&cell, report)).as_ref().map(millis);
    }
}
