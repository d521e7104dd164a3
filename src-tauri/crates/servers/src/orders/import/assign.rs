//! Finding the order of each refund row, in the file or among the stored orders.

use std::collections::HashMap;

use rusqlite::Connection;
use salver_core::Result;

use super::Contents;
use super::refunds::RefundRow;
use super::repeats::Listed;
use super::report::{Problem, Report, quote};
use crate::orders::order::fold;
use crate::orders::shop_refunds::ShopRefunds;
use crate::orders::store;

/// By their orders' keys. A stored order that the file has only refunds for joins the file's orders.
pub(super) fn refunds_by_order(
    db: &Connection,
    file: &mut Contents,
    report: &mut Report,
) -> Result<HashMap<String, ShopRefunds>> {
    let (mut by_order, mut without_order) = (HashMap::<String, ShopRefunds>::new(), Vec::new());
    if file.refunds.is_empty() {
        return Ok(by_order);
    }
    let mut places: HashMap<_, _> = file.orders.iter().map(|order| fold(&order.order_no)).zip(0..).collect();
    let mut times_met = HashMap::new();
    for refund in std::mem::take(&mut file.refunds) {
        let keys: Vec<_> = match place_of(db, &refund, &mut file.orders, &mut places)? {
            Some(place) => {
                let Listed { order_no, currency, .. } = &file.orders[place];
                if let (Some(paid), Some(refunded)) = (currency, &refund.currency)
                    && paid != refunded
                {
                    let fault = format!("The refund is in {refunded}, but order {} is in {paid}.", quote(order_no));
                    report.problem(Problem::at(refund.row, fault));
                }
                vec![fold(order_no)]
            }
            None => {
                without_order.push(format!("row {}", refund.row));
                refund.order_nos.iter().map(|order_no| fold(order_no)).collect()
            }
        };
        for key in keys {
            let name = format!("{} at {}", refund.amount.normalize(), refund.at.unwrap_or_default());
            let nth = times_met.entry((key.clone(), name.clone())).and_modify(|nth| *nth += 1).or_insert(1_usize);
            by_order.entry(key).or_default().rows.insert(format!("{name} #{nth}"), refund.amount);
        }
    }
    report.note("Refunds of orders that Salver does not have, which count once those are imported", &without_order);
    Ok(by_order)
}

/// The index of the refund's order in `orders`.
fn place_of(
    db: &Connection,
    refund: &RefundRow,
    orders: &mut Vec<Listed>,
    places: &mut HashMap<String, usize>,
) -> Result<Option<usize>> {
    for order_no in &refund.order_nos {
        if let Some(place) = places.get(&fold(order_no)) {
            return Ok(Some(*place));
        }
        if let Some(stored) = store::find(db, order_no)?.filter(|stored| !stored.sample) {
            places.insert(fold(order_no), orders.len());
            orders.push(Listed::unchanged(stored));
            return Ok(Some(orders.len() - 1));
        }
    }
    Ok(None)
}
