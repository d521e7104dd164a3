//! The rows that are no orders, as movements for the ledger: refunds, holds, and the shop's own purchases.

use std::collections::{HashMap, HashSet};

use rust_decimal::Decimal;

use super::columns::Layout;
use super::details::ItemColumns;
use super::fields::Field;
use super::ids;
use super::ledger::{Kind, LOST, Movement};
use super::lines::Line;
use super::options::Options;
use super::repeats::Repeats;
use super::report::{Problem, Report, quote};
use super::roles::{self, Role};
use super::source::Source;
use crate::order::fold;

pub(super) struct MovementRow {
    /// The row's number, as a spreadsheet shows it.
    pub row: usize,
    pub movement: Movement,
}

/// Splits the lines into the orders with their items, and the movements.
pub(super) fn separate(
    mut sales: Vec<Line>,
    layout: &Layout,
    items: &ItemColumns,
    options: &Options,
    report: &mut Report,
) -> (Vec<Line>, Vec<MovementRow>) {
    let mut others: Vec<_> = sales.iter().filter(|line| !line.is_sale()).copied().collect();
    sales.retain(Line::is_sale);
    if layout.source == Source::Amazon {
        others = netted(others);
    }
    let mut summed = HashSet::new();
    if options.repeats == Some(Repeats::Sum) {
        let orders: HashSet<_> = others.iter().map(|line| line.order).collect();
        summed
            .extend(sales.iter().filter(|sale| orders.contains(&sale.order)).map(|sale| (sale.order, sale.created_at)));
    }
    let (mut rows, mut times_met) = (Vec::new(), HashMap::new());
    for line in others {
        let row = &layout.row(line.index);
        let (Role::Moves(kind) | Role::Voids(kind)) = line.role else { continue };
        // Among an order's line items, a negative one of the same moment is a discount.
        let is_discount = matches!(kind, Kind::Refund | Kind::CreditNote)
            && line.amount.is_some_and(|amount| amount.is_sign_negative())
            && [line.created_at, None].iter().any(|at| summed.contains(&(line.order, *at)))
            && !roles::mentions_refund(&fold(layout.text(row, Field::Kind)));
        let needs_amount = !matches!(kind, Kind::Hold | Kind::Release | Kind::Unclear);
        if is_discount {
            sales.push(line);
        } else if needs_amount && line.amount.is_none() {
            report.problem(Problem::at(row.number, "The refund has no amount."));
        } else if !needs_amount || line.amount != Some(Decimal::ZERO) {
            let mut movement = Movement { returned: items.returned(row), ..movement(line, kind, layout) };
            if !movement.has_unique_id() {
                movement.nth = *times_met.entry(movement.clone()).and_modify(|nth| *nth += 1).or_insert(0);
            }
            rows.push(MovementRow { row: row.number, movement });
        }
    }
    (sales, rows)
}

fn movement(line: Line, kind: Kind, layout: &Layout) -> Movement {
    let row = &layout.row(line.index);
    // A name is kept only where the row's order may have to be found or checked by it.
    let needs_name = matches!(kind, Kind::Payment | Kind::CreditNote) || layout.source.is_account();
    let label = match (kind, layout.text(row, Field::Kind)) {
        (Kind::CreditNote, _) => quote(line.order_no(layout)),
        (Kind::Unclear, "") => quote(layout.text(row, Field::Status)),
        (Kind::Unclear, words) => quote(words),
        (Kind::Hold, _) if fold(layout.text(row, Field::Status)) == LOST => LOST.to_owned(),
        _ => String::new(),
    };
    Movement {
        at: line.created_at,
        kind,
        is_void: line.role == Role::Voids(kind),
        amount: line.amount.unwrap_or_default().abs().normalize(),
        currency: line.currency.map(|code| code.as_str().to_owned()),
        id: ids::own(row, layout),
        entry: ids::balance_entry(row, layout),
        order_key: fold(line.order_no(layout)),
        references: ids::references(row, layout),
        is_from_account: layout.source.is_account(),
        name: if needs_name { line.customer(layout).as_deref().map(fold).unwrap_or_default() } else { String::new() },
        label,
        returned: None,
        nth: 0,
    }
}

/// Amazon lists one refund as several rows, some of them positive: each item, its tax, and a promotion taken back.
fn netted(lines: Vec<Line>) -> Vec<Line> {
    let (mut places, mut refunds) = (HashMap::new(), Vec::<Line>::new());
    for line in lines {
        let place = *places.entry((line.order, line.created_at)).or_insert(refunds.len());
        match refunds.get_mut(place) {
            Some(first) => first.amount = first.amount.zip(line.amount).map(|(sum, part)| sum.saturating_add(part)),
            None => refunds.push(line),
        }
    }
    for refund in &mut refunds {
        if refund.role == Role::Moves(Kind::Refund) && refund.amount > Some(Decimal::ZERO) {
            refund.role = Role::Moves(Kind::RefundUndone);
        }
    }
    refunds
}
