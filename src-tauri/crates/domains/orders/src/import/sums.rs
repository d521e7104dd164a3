//! The money of each line: its amount, its currency, and what of it was refunded.

use std::collections::BTreeSet;

use rust_decimal::Decimal;

use super::amounts::{Mark, Written};
use super::charges::{self, Charge};
use super::columns::Layout;
use super::convention::{Readings, settle};
use super::fields::{Field, LEFT_AFTER_REFUNDS, key};
use super::lines::Line;
use super::options::Options;
use super::report::{Problem, Report, quote};
use super::source::Source;
use super::table::{Cell, Row};
use super::{currencies, roles, statuses};
use crate::Status;
use crate::order::fold;

/// A file may have one of these words in place of the amount that was refunded.
pub(super) const YES: [&str; 7] = ["true", "yes", "y", "ja", "oui", "sí", "是"];
pub(super) const NO: [&str; 13] = ["false", "no", "n", "nein", "non", "否", "无", "none", "null", "n/a", "-", "–", "—"];
const CENT: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

pub(super) fn read(lines: &mut [Line], layout: &Layout, options: &Options, report: &mut Report) {
    let header = |field| fold(layout.text(layout.header, field));
    let mut column = amounts_and_currencies(lines, layout, options, report);
    if layout.has(Field::Refunded) {
        column.extend(refunded(lines, layout, report));
    }
    let outstanding_from = column.len();
    if layout.has(Field::Outstanding) {
        column.extend(lines.iter().map(|line| {
            let row = &layout.body[line.index];
            let cell = layout.cell(row, Field::Outstanding).filter(|cell| !NO.contains(&fold(&cell.text).as_str()))?;
            readings(row, cell, &Written::new(cell), report)
        }));
    }
    let charges_from = column.len();
    let mut charges = charges::find(lines, layout, options, report);
    if let Some(discounts) = layout.column(Field::Discount) {
        charges.push(Charge::discount(discounts));
        let title = quote(layout.text(layout.header, Field::Discount));
        report.notes.push(format!("The discounts under {title} were taken off the amounts."));
    }
    for line in lines.iter() {
        let row = &layout.body[line.index];
        column.extend(charges.iter().map(|charge| {
            let cell = row.cells.get(charge.column).filter(|cell| !cell.text.is_empty())?;
            readings(row, cell, &Written::new(cell), report)
        }));
    }
    // One decimal mark holds for all these columns.
    let mut amounts = settle(&column, options.decimal, None, report);
    let charged = amounts.split_off(charges_from);
    let outstanding = amounts.split_off(outstanding_from);
    let refunded = amounts.split_off(lines.len());

    let is_in_cents = says_cents(&header(Field::Amount));
    let are_in_cents = |field, sums: &[Option<Decimal>]| {
        says_cents(&header(field)) || is_in_cents && sums.iter().flatten().all(|amount| amount.scale() == 0)
    };
    let are_refunds_in_cents = are_in_cents(Field::Refunded, &refunded);
    let are_debts_in_cents = are_in_cents(Field::Outstanding, &outstanding);
    // As in "Order Total Amount (- Refund)".
    let is_net = roles::mentions_refund(&header(Field::Amount));
    let gives_what_is_left = key(&header(Field::Refunded)) == LEFT_AFTER_REFUNDS;
    let in_units = |amount: Decimal, is_in_cents: bool| if is_in_cents { amount * CENT } else { amount };
    for (index, (line, amount)) in lines.iter_mut().zip(amounts).enumerate() {
        line.refunded = refunded.get(index).copied().flatten().map(|sum| in_units(sum.abs(), are_refunds_in_cents));
        line.outstanding = outstanding.get(index).copied().flatten().map(|sum| in_units(sum, are_debts_in_cents));
        let taken_off = if is_net && line.is_sale() { line.refunded.unwrap_or_default() } else { Decimal::ZERO };
        let row = &layout.body[line.index];
        let lacks_price = layout.cell(row, Field::Quantity).is_some() && layout.cell(row, Field::Amount).is_none();
        if lacks_price && line.is_sale() && line.status != Some(Status::Closed) {
            report.problem(Problem::at(
                row.number,
                "It has a quantity, but no price. Write 0 for an item that was free.",
            ));
        }
        let amount = amount.and_then(|price| times_quantity(price, row, layout, report));
        let has_charges = line.is_sale() || layout.source == Source::Amazon;
        let sums = charges.iter().zip(&charged[index * charges.len()..]);
        let shares = sums.filter_map(|(charge, sum)| Some(charge.share((*sum)?, line, options)));
        let amount = if has_charges { amount.map(|price| shares.fold(price, Decimal::saturating_add)) } else { amount };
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
    let unrounded = lines.iter().filter(is_unrounded).map(|line| &line.order_no).collect();
    report.note("Kept with four or more decimal places, as the file has them", &unrounded);
}

/// Amazon may leave a cancelled item's price in the report, beside the items that were sent.
fn is_cancelled_item(line: &Line, layout: &Layout) -> bool {
    let status = statuses::key(layout.text(&layout.body[line.index], Field::ItemStatus));
    ["cancelled", "canceled"].contains(&status.as_str())
        && line.status != Some(Status::Closed)
        && key(layout.text(layout.header, Field::Amount)) == "itemprice"
}

fn times_quantity(price: Decimal, row: &Row, layout: &Layout, report: &mut Report) -> Option<Decimal> {
    let Some(cell) = layout.cell(row, Field::Quantity) else { return Some(price) };
    // 1.500 is one and a half in some places, and 1500 in others.
    let written = Written::new(cell);
    let quantity = match (written.read(Mark::Point), written.read(Mark::Comma)) {
        (Some(one), Some(other)) if one != other => None,
        (one, other) => one.or(other),
    };
    let amount = quantity.and_then(|quantity| price.checked_mul(quantity.normalize()));
    if amount.is_none() {
        report.problem(Problem::at(row.number, format!("{} is not a plain quantity such as 3.", quote(&cell.text))));
    }
    amount
}

fn says_cents(header: &str) -> bool {
    header.split(|c: char| !c.is_alphanumeric()).any(|word| ["cents", "cent", "pence", "分"].contains(&word))
}

/// Sets each line's currency, and gives the ways to read its amount.
fn amounts_and_currencies(
    lines: &mut [Line],
    layout: &Layout,
    options: &Options,
    report: &mut Report,
) -> Vec<Option<Readings<Mark>>> {
    let of_file = options.currency.clone().or_else(|| currencies::in_header(layout.text(layout.header, Field::Amount)));
    let (mut column, mut unclear_signs) = (Vec::new(), BTreeSet::new());
    for line in lines {
        let row = &layout.body[line.index];
        let cell = layout.cell(row, Field::Amount);
        let written = cell.map(Written::new).unwrap_or_default();
        column.push(cell.and_then(|cell| readings(row, cell, &written, report)));

        let named = layout.text(row, Field::Currency);
        let of_column = currencies::code(named);
        if of_column.is_none() && !named.is_empty() && !currencies::is_shared_sign(named) {
            report.problem(Problem::at(row.number, format!("{} is not a currency such as USD.", quote(named))));
        }
        line.currency = of_column.or(currencies::known(&written.sign)).or_else(|| cell.and(of_file.clone()));
        line.sign.clone_from(&written.sign);
        check_currency("amount", &written.sign, line, row, report);
        if line.currency.is_none() {
            unclear_signs.extend([named.to_owned(), written.sign].into_iter().filter(|sign| !sign.is_empty()));
        }
    }
    report.note("No currency is taken from a sign that several share", &unclear_signs.iter().collect());
    column
}

/// The ways to read what was refunded of each line. A plain "yes" closes the order.
fn refunded(lines: &mut [Line], layout: &Layout, report: &mut Report) -> Vec<Option<Readings<Mark>>> {
    let header = layout.text(layout.header, Field::Refunded);
    let of_header = currencies::in_header(header).unwrap_or_default();
    let is_bit = |line: &Line| matches!(layout.text(&layout.body[line.index], Field::Refunded), "" | "0" | "1");
    let has_flags = fold(header) == "refunded" && lines.iter().all(is_bit);
    let read = |line: &mut Line| {
        let row = &layout.body[line.index];
        let cell = layout.cell(row, Field::Refunded)?;
        let word = fold(&cell.text);
        if YES.contains(&word.as_str()) || has_flags && word == "1" {
            (line.status, line.fate) = (line.status.map(|_| Status::Closed), None);
            return None;
        }
        if NO.contains(&word.as_str()) {
            return None;
        }
        let written = Written::new(cell);
        if !written.is_zero() {
            let sign = if written.sign.is_empty() { &of_header } else { &written.sign };
            check_currency("refund", sign, line, row, report);
        }
        readings(row, cell, &written, report)
    };
    lines.iter_mut().map(read).collect()
}

fn readings(row: &Row, cell: &Cell, written: &Written, report: &mut Report) -> Option<Readings<Mark>> {
    if written.may_be_rounded() {
        let fault = "does not show its cents, so it may have been rounded. Export the file again, with that column as \
                     plain numbers.";
        report.problem(Problem::at(row.number, format!("{} {fault}", quote(&cell.text))));
        return None;
    }
    Some(Readings::new(row.number, &cell.text, |mark| written.read(mark)))
}

fn check_currency(what: &str, sign: &str, line: &Line, row: &Row, report: &mut Report) {
    if sign.is_empty() {
        return;
    }
    let Some(code) = &line.currency else { return };
    let other = currencies::known(sign).filter(|other| other != code);
    if let Some(other) = other.or_else(|| currencies::rules_out(sign, code).then(|| sign.to_owned())) {
        report.problem(Problem::at(row.number, format!("The {what} is in {other}, but the currency is {code}.")));
    }
}
