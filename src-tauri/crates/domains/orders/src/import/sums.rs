//! The money of each line: its amount, its currency, and what of it was refunded.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::amounts::{Mark, Written};
use super::charges::{self, Charge};
use super::columns::{Layout, NONE};
use super::convention::{Evidence, Readings, Settled};
use super::currencies::Code;
use super::fields::{Field, LEFT_AFTER_REFUNDS, key};
use super::lines::Line;
use super::options::{Options, Setting};
use super::repeats::Repeats;
use super::report::{Choice, Picker, Problem, Report, quote};
use super::source::Source;
use super::table::{Cell, Row};
use super::{currencies, packed, roles, statuses};
use crate::Status;
use crate::order::fold;

/// A file may have one of these words in place of the amount that was refunded.
pub(super) const YES: [&str; 7] = ["true", "yes", "y", "ja", "oui", "sí", "是"];
pub(super) const NO: [&str; 14] =
    ["无退款申请", "false", "no", "n", "nein", "non", "否", "无", "none", "null", "n/a", "-", "–", "—"];
pub(super) const CENT: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

/// Returns the decimal mark, which is one for all of the columns.
pub(super) fn read(lines: &mut [Line], layout: &Layout, options: &Options, report: &mut Report) -> Settled<Mark> {
    let header = |field| fold(layout.heading(field));
    read_currencies(lines, layout, options, report);
    let has_flags = read_refund_flags(lines, layout, report);
    let mut charges = charges::find(lines, layout, options, report);
    if let Some(discounts) = layout.column(Field::Discount) {
        charges.push(Charge::discount(discounts));
        let title = quote(layout.heading(Field::Discount));
        report.notes.push(format!("The discounts under {title} were taken off the amounts."));
    }
    let columns = [Field::Amount, Field::Refunded, Field::Outstanding].map(|field| layout.column(field));
    let [amounts, refunds, debts] = columns;
    let refunds = if has_flags { None } else { refunds };
    let cell_of = |line: &Line, column: Option<usize>| {
        let is_word = |cell: &Cell| {
            let word = fold(cell.text);
            NO.contains(&word.as_str())
                || column == refunds && (YES.contains(&word.as_str()) || packed::refunds(cell.text).is_some())
        };
        let may_have_words = column == refunds || column == debts;
        layout.row(line.index).cell(column?).filter(|cell| !(cell.text.is_empty() || may_have_words && is_word(cell)))
    };
    let mut evidence = Evidence::new();
    for column in [amounts, refunds, debts].into_iter().chain(charges.iter().map(|charge| Some(charge.column))) {
        for (line, cell) in lines.iter().filter_map(|line| Some((line, cell_of(line, column)?))) {
            let row = layout.row(line.index);
            match readings(line, &row, cell, options) {
                Some(cell) => evidence.add(cell),
                None => report.problem(may_be_rounded(&row, cell)),
            }
        }
    }
    let mark = evidence.settle(options.decimal, options.usual_decimal, report);
    let value = |line: &Line, column: Option<usize>, report: &mut Report| {
        mark.value(&readings(line, &layout.row(line.index), cell_of(line, column)?, options)?, report)
    };
    for line in lines.iter_mut() {
        line.amount = value(line, amounts, report);
        (line.refunded, line.outstanding) = (value(line, refunds, report), value(line, debts, report));
        if line.refunded.is_none() {
            line.refunded = packed::refunds(layout.row(line.index).text(refunds));
        }
    }

    let is_in_cents = says_cents(&header(Field::Amount));
    let are_in_cents = |field, sum: fn(&Line) -> Option<Decimal>| {
        says_cents(&header(field)) || is_in_cents && lines.iter().filter_map(sum).all(|amount| amount.scale() == 0)
    };
    let are_refunds_in_cents = are_in_cents(Field::Refunded, |line| line.refunded);
    let are_debts_in_cents = are_in_cents(Field::Outstanding, |line| line.outstanding);
    // As in "Order Total Amount (- Refund)".
    let is_net = roles::mentions_refund(&header(Field::Amount));
    let totals = layout.headed(layout.export.total_before_refunds);
    let gives_what_is_left = key(&header(Field::Refunded)) == LEFT_AFTER_REFUNDS;
    let in_units = |amount: Decimal, is_in_cents: bool| if is_in_cents { amount * CENT } else { amount };
    for line in lines.iter_mut() {
        line.refunded = line.refunded.map(|sum| in_units(sum.abs(), are_refunds_in_cents));
        line.outstanding = line.outstanding.map(|sum| in_units(sum, are_debts_in_cents));
        let (row, refunded) = (&layout.row(line.index), line.refunded.unwrap_or_default());
        let total = cell_of(line, totals).and_then(|cell| mark.sure_value(|mark| Written::new(cell).read(mark)));
        let is_net = is_net || total.is_some() && total == line.amount.map(|rest| rest.saturating_add(refunded));
        let taken_off = if is_net && line.is_sale() { refunded } else { Decimal::ZERO };
        if line.is_sale() && line.status != Some(Status::Closed) && lacks_price(line, layout, options) {
            let message = "It has a quantity, but no price. Write 0 for an item that was free.";
            report.problem(Problem::at(row.number, message));
        }
        let mut amount = line.amount.and_then(|price| times_quantity(price, row, layout, report));
        if line.is_sale() || layout.source == Source::Amazon {
            for charge in &charges {
                let share = value(line, Some(charge.column), report).map(|sum| charge.share(sum, line, options));
                amount = amount.map(|sum| sum.saturating_add(share.unwrap_or_default()));
            }
        }
        line.amount = amount.map(|amount| in_units(amount, is_in_cents).saturating_add(taken_off));
        if is_cancelled_item(line, layout) {
            line.amount = Some(Decimal::ZERO);
        }
        if gives_what_is_left {
            let left = line.refunded.filter(|left| !left.is_zero());
            line.refunded = line.amount.zip(left).map(|(amount, left)| amount.saturating_sub(left).max(Decimal::ZERO));
        }
    }
    report
        .notes
        .extend(is_in_cents.then(|| "The amounts are in cents, as their header says, and were divided by 100.".into()));
    let is_unrounded = |line: &&Line| line.amount.is_some_and(|amount| amount.normalize().scale() > 3);
    let unrounded = lines.iter().filter(is_unrounded).map(|line| line.order_no(layout)).collect();
    report.note("Kept with four or more decimal places, as the file has them", &unrounded);
    mark
}

/// Whether the row is of an item whose price belongs in the order's amount, and is blank.
fn lacks_price(line: &Line, layout: &Layout, options: &Options) -> bool {
    let row = &layout.row(line.index);
    // These rows have their line's whole price, so their quantity is no field of the order.
    let is_summed_item = || {
        let count = layout.headed("quantitypurchased quantity").and_then(|column| quantity(row.cell(column)?));
        let is_summed = options.repeats == Some(Repeats::Sum) && layout.export.has_row_for_each_item();
        is_summed && count != Some(Decimal::ZERO) && !is_cancelled_item(line, layout)
    };
    layout.cell(row, Field::Amount).is_none() && (layout.cell(row, Field::Quantity).is_some() || is_summed_item())
}

/// Amazon may leave a cancelled item's price in the report, beside the items that were sent.
pub(super) fn is_cancelled_item(line: &Line, layout: &Layout) -> bool {
    let status = statuses::key(layout.text(&layout.row(line.index), Field::ItemStatus));
    ["cancelled", "canceled"].contains(&status.as_str())
        && line.status != Some(Status::Closed)
        && key(layout.heading(Field::Amount)) == "itemprice"
}

pub(super) fn quantity(cell: Cell) -> Option<Decimal> {
    // 1.500 is one and a half in some places, and 1500 in others.
    let written = Written::new(cell);
    match (written.read(Mark::Point), written.read(Mark::Comma)) {
        (Some(one), Some(other)) if one != other => None,
        (one, other) => one.or(other).map(|quantity| quantity.normalize()),
    }
}

fn times_quantity(price: Decimal, row: &Row, layout: &Layout, report: &mut Report) -> Option<Decimal> {
    let Some(cell) = layout.cell(row, Field::Quantity) else { return Some(price) };
    let amount = quantity(cell).and_then(|quantity| price.checked_mul(quantity));
    if amount.is_none() {
        report.problem(Problem::at(row.number, format!("{} is not a plain quantity such as 3.", quote(cell.text))));
    }
    amount
}

pub(super) fn says_cents(header: &str) -> bool {
    header.split(|c: char| !c.is_alphanumeric()).any(|word| ["cents", "cent", "pence", "分"].contains(&word))
}

/// Sets each line's currency, and offers a choice of one if any amount names none.
fn read_currencies(lines: &mut [Line], layout: &Layout, options: &Options, report: &mut Report) {
    let of_header = currencies::in_header(layout.heading(Field::Amount));
    let of_file = options.currency.as_deref().or(of_header.as_deref()).and_then(Code::new);
    // The signs beside the amounts that name no currency, with a blank for those that have no sign.
    let mut signs = BTreeSet::new();
    for line in lines {
        let row = &layout.row(line.index);
        let cell = layout.cell(row, Field::Amount);
        let sign = cell.map(|cell| Written::new(cell).sign).unwrap_or_default();
        let named = layout.text(row, Field::Currency);
        let of_column = currencies::code(named);
        if of_column.is_none() && !named.is_empty() && !currencies::is_shared_sign(named) {
            report.problem(Problem::at(row.number, format!("{} is not a currency such as USD.", quote(named))));
        }
        let own = of_column.or_else(|| currencies::known(&sign)).as_deref().and_then(Code::new);
        line.currency = own.or(cell.and(of_file));
        check_currency("amount", &sign, line, row, report);
        if own.is_none() && cell.is_some() {
            signs.insert(if sign.is_empty() { fold(named) } else { sign });
        }
    }
    if of_file.is_none() {
        let shared = signs.iter().filter(|sign| !sign.is_empty()).collect();
        report.note("No currency is taken from a sign that several share, unless you choose one", &shared);
    }
    let Some(sign) = signs.last().filter(|sign| currencies::is_shared_sign(sign) || sign.is_empty()) else { return };
    if of_header.is_none() {
        let codes = currencies::meanings(sign).into_iter().map(|code| Choice::new(Setting::Currency, &code, &code));
        let choices: Vec<_> = [Choice::new(Setting::Currency, NONE, "None")].into_iter().chain(codes).collect();
        let chosen = choices.iter().position(|choice| choice.value == options.currency.as_deref().unwrap_or(NONE));
        let pickers = if sign.is_empty() { &mut report.columns } else { &mut report.offers };
        pickers.push(Picker { label: "Currency".into(), choices, chosen });
    }
}

/// Closes the orders that have a plain "yes" for what was refunded, and checks the currency of the other refunds.
/// Returns whether the column holds only 0 and 1, for no and yes.
fn read_refund_flags(lines: &mut [Line], layout: &Layout, report: &mut Report) -> bool {
    let header = layout.heading(Field::Refunded);
    let of_header = currencies::in_header(header).unwrap_or_default();
    let is_bit = |line: &Line| matches!(layout.text(&layout.row(line.index), Field::Refunded), "" | "0" | "1");
    let has_flags = fold(header) == "refunded" && lines.iter().all(is_bit);
    for line in lines {
        let row = &layout.row(line.index);
        let Some(cell) = layout.cell(row, Field::Refunded) else { continue };
        let (word, written) = (fold(cell.text), Written::new(cell));
        if YES.contains(&word.as_str()) || has_flags && word == "1" {
            (line.status, line.fate) = (line.status.map(|_| Status::Closed), None);
        } else if !written.is_zero() {
            let sign = if written.sign.is_empty() { &of_header } else { &written.sign };
            check_currency("refund", sign, line, row, report);
        }
    }
    has_flags
}

/// The ways to read a cell, or `None` if it may have been rounded.
fn readings(line: &Line, row: &Row, cell: Cell, options: &Options) -> Option<Readings<Mark>> {
    let written = Written::new(cell);
    let currency = if options.decimal.is_some() { None } else { line.currency };
    (!written.may_be_rounded()).then(|| Readings::new(row.number, cell.text, |mark| written.read_in(currency, mark)))
}

fn may_be_rounded(row: &Row, cell: Cell) -> Problem {
    let fault = "does not show its cents, so it may have been rounded. Export the file again, with that column as \
                 plain numbers.";
    Problem::at(row.number, format!("{} {fault}", quote(cell.text)))
}

fn check_currency(what: &str, sign: &str, line: &Line, row: &Row, report: &mut Report) {
    if sign.is_empty() {
        return;
    }
    let Some(code) = line.currency.as_ref().map(Code::as_str) else { return };
    let other = currencies::known(sign).filter(|other| other != code);
    if let Some(other) = other.or_else(|| currencies::rules_out(sign, code).then(|| sign.to_owned())) {
        report.problem(Problem::at(row.number, format!("The {what} is in {other}, but the currency is {code}.")));
    }
}
