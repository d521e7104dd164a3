//! The money that moved after sales, from every file imported so far.
//!
//! Rows are stored as they were read, and never as a change to an order. Each import works out afresh which order a row
//! belongs to and what it leaves of that order, so the result does not depend on the order in which files came.

mod directory;
mod place;
pub(crate) mod store;
mod tally;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::clock::Millis;
use serde::{Deserialize, Serialize};

use self::directory::Directory;
use self::place::Place;
pub(super) use self::tally::Tally;
use super::Contents;
use super::refunds::MovementRow;
use super::report::{Named, Problem, Report, quote};
use super::twins::Twins;

/// The label of a hold whose dispute was lost.
pub(super) const LOST: &str = "lost";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Kind {
    Refund,
    /// A refund with a number of its own.
    CreditNote,
    /// Money paid out. A supplier's invoice may have an order's number, so it is a refund only if the customer got it.
    Payment,
    RefundUndone,
    /// Money that the bank or the provider took back. Shops do not count it among an order's refunds.
    Chargeback,
    ChargebackUndone,
    /// The provider keeps a payment while it is disputed.
    Hold,
    Release,
    /// Salver cannot tell what the row did to its order.
    Unclear,
}

/// One row. Ids, keys and names are folded, and empty where the row has none. Movements sort by their time.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Movement {
    pub at: Option<Millis>,
    pub kind: Kind,
    /// It failed or was removed, whatever another file says of the row with its id.
    pub is_void: bool,
    /// Never negative.
    pub amount: Decimal,
    pub currency: Option<String>,
    pub id: String,
    /// The id of Stripe's balance transaction, which some of its reports give in place of the refund's.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub entry: String,
    pub order_key: String,
    /// The payment, movement or order that it follows from.
    pub references: Vec<String>,
    /// Whether the row is from PayPal or Stripe, whose ids are more reliable than an invoice number.
    pub is_from_account: bool,
    /// The other party.
    pub name: String,
    /// What a message calls it, in quotation marks.
    pub label: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned: Option<Returned>,
    /// How many rows just like it came before it in its file.
    pub nth: usize,
}

/// The goods that a refund's row is for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Returned {
    /// The folded SKU, or the name of a product that has none.
    pub product: String,
    pub quantity: u32,
}

impl Movement {
    pub fn has_unique_id(&self) -> bool {
        self.is_from_account && !self.id.is_empty()
    }
}

/// The ledger with one more file in it.
pub(super) struct Entered {
    /// The tally of each order that has any movement, by the order's key.
    pub tallies: BTreeMap<String, Tally>,
    /// The keys of the orders that the file has a movement of.
    pub moved: HashSet<String>,
    pub change: store::Change,
}

/// Works out what the ledger would be with `file` added. Nothing is stored.
pub(super) fn enter(
    db: &Connection,
    file: &Contents,
    twins: &Twins,
    now: Millis,
    report: &mut Report,
) -> Result<Entered> {
    let mut movements = store::movements(db)?;
    let of_file: BTreeSet<_> = file.movements.iter().map(|row| row.movement.clone()).collect();
    let mut change = store::Change { added: of_file.difference(&movements).cloned().collect(), starts_afresh: false };
    movements.extend(change.added.iter().cloned());
    if movements.is_empty() {
        return Ok(Entered { tallies: BTreeMap::new(), moved: HashSet::new(), change });
    }
    let directory = Directory::load(db, Some(file), twins, &movements, now)?;
    let mut places = directory.places(&movements);
    remark(&file.movements, &places, &directory, report);
    let moved: HashSet<_> = of_file.iter().flat_map(|movement| places[movement].keys()).cloned().collect();
    let kept: BTreeSet<_>;
    if file.options.replaces_refunds {
        // A movement that may be another order's must go on holding that one.
        let is_replaced = |place: &Place| {
            place.keys().next().is_some() && place.keys().all(|key| moved.contains(key) || directory.is_listed(key))
        };
        kept = movements.iter().filter(|it| of_file.contains(*it) || !is_replaced(&places[*it])).cloned().collect();
        places = directory.places(&kept);
        (change.added, change.starts_afresh) = (kept.iter().cloned().collect(), true);
    }
    Ok(Entered { tallies: tally::by_order(&places, &directory), moved, change })
}

/// Returns the time and amount of each stored chargeback and refund that has a time, by its order's key.
pub(crate) fn dated_refunds(db: &Connection) -> Result<HashMap<String, Vec<(Millis, Decimal)>>> {
    let movements = store::movements(db)?;
    if movements.is_empty() {
        return Ok(HashMap::new());
    }
    let directory = Directory::load(db, None, &Twins::stored(db)?, &movements, 0)?;
    let tallies = tally::by_order(&directory.places(&movements), &directory);
    let dated = |Tally { refunds, chargebacks, .. }| {
        chargebacks.into_iter().chain(refunds).filter_map(|(at, amount)| Some((at?, amount))).collect()
    };
    Ok(tallies.into_iter().map(|(key, tally)| (key, dated(tally))).collect())
}

/// Reports the file's rows that count for no order, and those that contradict an order that it lists.
fn remark(rows: &[MovementRow], places: &HashMap<&Movement, Place>, directory: &Directory, report: &mut Report) {
    let (mut without_order, mut purchases) = (Named::default(), Named::default());
    for MovementRow { row, movement } in rows.iter().filter(|row| !row.movement.is_void) {
        match &places[movement] {
            Place::Unknown => without_order.push(format!("row {row}")),
            Place::Purchase => purchases.push(format!("row {row}")),
            Place::Among { named: Some(key), .. } if directory.is_listed(key) => {
                if let Some((paid, refunded)) = directory.other_currency(key, movement) {
                    let order = quote(directory.order_no(key));
                    let fault = format!("The refund is in {refunded}, but order {order} is in {paid}.");
                    report.problem(Problem::at(*row, fault));
                }
            }
            Place::Among { .. } => {}
        }
    }
    report.note("Refunds of orders that Salver does not have, which count once those are imported", &without_order);
    report.note("Left out as purchases, since they were not paid to an order's customer", &purchases);
}
