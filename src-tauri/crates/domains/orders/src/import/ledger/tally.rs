//! What an order's movements come to.

use std::collections::{BTreeMap, HashMap, HashSet};

use rust_decimal::Decimal;
use salver_core::clock::Millis;

use super::directory::Directory;
use super::place::Place;
use super::{Kind, LOST, Movement, Returned};
use crate::shop_refunds::Stated;

/// Stripe's lists give a time with or without its seconds.
const MINUTE: Millis = 60_000;

#[derive(Debug, Default)]
pub(in crate::import) struct Tally {
    /// The time and amount of each refund that stands, oldest first.
    pub(super) refunds: Vec<(Option<Millis>, Decimal)>,
    pub(super) chargebacks: Vec<(Option<Millis>, Decimal)>,
    held: Option<String>,
    pub returns: Vec<Returned>,
}

impl Tally {
    /// All that the customer has got back. A stated total and rows describe the same refunds, so they are not added up.
    pub fn total(&self, stated: Stated) -> Decimal {
        let of_rows = sum(self.refunds.iter().map(|(_, amount)| *amount));
        stated.amount.max(of_rows).saturating_add(sum(self.chargebacks.iter().map(|(_, amount)| *amount)))
    }

    /// Why nothing may be refunded for now, as a clause.
    pub fn held(&self, stated: Stated) -> Option<String> {
        let mut so_far = Decimal::ZERO;
        let is_sum_of_first_rows = self.refunds.iter().any(|(_, amount)| {
            so_far = so_far.saturating_add(*amount);
            so_far == stated.amount
        });
        let may_be_later = self.refunds.iter().any(|(at, _)| at.is_none() || *at > stated.as_of);
        let is_in_doubt = !stated.amount.is_zero() && !is_sum_of_first_rows && may_be_later;
        let doubt = "one file has a total of refunds that may or may not include a refund in another";
        self.held.clone().or_else(|| is_in_doubt.then(|| doubt.to_owned()))
    }
}

pub(super) fn by_order(places: &HashMap<&Movement, Place>, directory: &Directory) -> BTreeMap<String, Tally> {
    let mut by_order = BTreeMap::<&String, (Vec<&Movement>, Vec<&Movement>)>::new();
    for (&movement, place) in places {
        let Place::Among { named, possible } = place else { continue };
        if let Some(key) = named {
            by_order.entry(key).or_default().0.push(movement);
        }
        for key in possible {
            by_order.entry(key).or_default().1.push(movement);
        }
    }
    by_order.into_iter().map(|(key, (own, possible))| (key.clone(), tally(key, own, possible, directory))).collect()
}

fn tally(key: &str, mut own: Vec<&Movement>, mut possible: Vec<&Movement>, directory: &Directory) -> Tally {
    own.sort();
    possible.sort();
    let is_lost = own.iter().any(|row| row.label == LOST);
    let (own, possible) = (Standing::of(&own), Standing::of(&possible));
    let taken = || own.refunds.iter().chain(&own.chargebacks).copied();
    let is_foreign = |movement: &&Movement| directory.other_currency(key, movement).is_some();
    let foreign = taken().find_map(|movement| directory.other_currency(key, movement));
    let unplaced = [possible.refunds, possible.chargebacks, possible.holds, possible.unclear].concat();
    let held = if is_lost && !own.holds.is_empty() {
        Some("a dispute was lost, and the customer's bank took its payment back".to_owned())
    } else if !own.holds.is_empty() {
        Some("its payment is held for a dispute".to_owned())
    } else if let Some(row) = own.unclear.first() {
        Some(format!("Salver cannot tell how much a row marked {} took from its payment", row.label))
    } else if let Some((paid, refunded)) = foreign {
        Some(format!("it was paid in {paid} and has a refund in {refunded}"))
    } else {
        unplaced.first().map(|row| match row.kind {
            Kind::CreditNote if row.order_key == key => {
                format!("the credit note {} has its number, but another customer's name", row.label)
            }
            Kind::CreditNote => format!("its customer has the credit note {}, which names no order", row.label),
            Kind::Payment => "money was paid out under its number, and may have gone to its customer".to_owned(),
            _ => "a refund or dispute may be its own, and names no payment that is this order's alone".to_owned(),
        })
    };
    Tally {
        refunds: own.refunds.iter().filter(|it| !is_foreign(it)).map(|it| (it.at, it.amount)).collect(),
        chargebacks: own.chargebacks.iter().filter(|it| !is_foreign(it)).map(|it| (it.at, it.amount)).collect(),
        held,
        returns: own.refunds.iter().filter_map(|it| it.returned.clone()).collect(),
    }
}

/// The movements that nothing has undone, each once.
struct Standing<'m> {
    refunds: Vec<&'m Movement>,
    chargebacks: Vec<&'m Movement>,
    holds: Vec<&'m Movement>,
    unclear: Vec<&'m Movement>,
}

impl<'m> Standing<'m> {
    /// `rows` must be sorted.
    fn of(rows: &[&'m Movement]) -> Self {
        let is_void = |row: &Movement| {
            let voids = |other: &&Movement| other.is_void && other.kind == row.kind && other.id == row.id;
            row.is_void || row.has_unique_id() && rows.iter().any(voids)
        };
        let standing = |kinds: &[Kind], undoing: Kind| {
            let mut left = distinct(rows, kinds);
            let mut undoings = distinct(rows, &[undoing]);
            // A reversal that names its row is matched first, so that no other reversal takes that row.
            undoings.retain(|undo| remove_first(&mut left, |row| names(undo, row)).is_none());
            for undo in undoings {
                remove_first(&mut left, |row| may_undo(undo, row));
            }
            left.retain(|row| !is_void(row));
            left
        };
        Self {
            refunds: standing(&[Kind::Refund, Kind::CreditNote, Kind::Payment], Kind::RefundUndone),
            chargebacks: standing(&[Kind::Chargeback], Kind::ChargebackUndone),
            holds: standing(&[Kind::Hold], Kind::Release),
            unclear: distinct(rows, &[Kind::Unclear]),
        }
    }
}

/// The rows of these `kinds`, without those that are another file's copy of one. Files may differ in their columns and
/// their zones, and one may give a refund an id where another does not.
fn distinct<'m>(rows: &[&'m Movement], kinds: &[Kind]) -> Vec<&'m Movement> {
    let (mut seen, mut alike) = (HashSet::new(), BTreeMap::<_, [Vec<&Movement>; 2]>::new());
    for &row in rows.iter().filter(|row| kinds.contains(&row.kind) && !rows.iter().any(|it| says_more(it, row))) {
        let subject = Some(&row.order_key).filter(|key| !key.is_empty()).or(row.references.first());
        let details = (!row.has_unique_id() && row.entry.is_empty()).then_some((
            subject,
            row.amount,
            row.at,
            row.nth,
            &row.returned,
        ));
        if seen.insert((if row.id.is_empty() { &row.entry } else { &row.id }, details)) {
            let minute = row.at.map(|at| at.div_euclid(MINUTE));
            alike.entry((minute, row.amount)).or_default()[usize::from(row.id.is_empty())].push(row);
        }
    }
    alike
        .into_values()
        .flat_map(|[with_id, without]| if without.len() > with_id.len() { without } else { with_id })
        .collect()
}

/// Whether `fuller` is the same row as `row`, with a product or one of Stripe's ids that `row` lacks.
fn says_more(fuller: &Movement, row: &Movement) -> bool {
    if fuller.returned.is_some() && row.returned.is_none() {
        return (&fuller.order_key, fuller.at, fuller.amount) == (&row.order_key, row.at, row.amount);
    }
    let is_same = match row.entry.as_str() {
        "" => row.is_from_account && fuller.id.is_empty() && (fuller.at, fuller.amount) == (row.at, row.amount),
        entry => fuller.entry == entry && !fuller.id.is_empty(),
    };
    row.id.is_empty() && !fuller.entry.is_empty() && fuller.kind == row.kind && is_same
}

fn names(undo: &Movement, row: &Movement) -> bool {
    let is_named = undo.references.contains(&row.id) || row.has_unique_id() && undo.id == row.id;
    is_named && (undo.kind == Kind::Release || undo.amount >= row.amount)
}

fn may_undo(undo: &Movement, row: &Movement) -> bool {
    // Otherwise it names a row that was not imported.
    let follows_same_payment = undo.references.is_empty()
        || row.references.is_empty()
        || undo.references.iter().any(|id| row.references.contains(id));
    follows_same_payment && undo.at >= row.at && (undo.kind == Kind::Release || undo.amount == row.amount)
}

fn remove_first<'m>(rows: &mut Vec<&'m Movement>, matches: impl Fn(&Movement) -> bool) -> Option<&'m Movement> {
    rows.iter().position(|row| matches(row)).map(|place| rows.remove(place))
}

fn sum(amounts: impl Iterator<Item = Decimal>) -> Decimal {
    amounts.fold(Decimal::ZERO, Decimal::saturating_add)
}
