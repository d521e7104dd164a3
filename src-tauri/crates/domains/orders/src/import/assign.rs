//! Finding the order of each refund row, in the file or among the stored orders.

use std::collections::HashMap;

use rusqlite::Connection;
use salver_core::Result;

use super::Contents;
use super::refunds::{Direction, RefundRow};
use super::repeats::Listed;
use super::report::{Problem, Report, quote};
use crate::order::fold;
use crate::shop_refunds::ShopRefunds;
use crate::store;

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
    let (mut times_met, mut purchases) = (HashMap::new(), Vec::new());
    for refund in std::mem::take(&mut file.refunds) {
        let place = place_of(db, &refund, &mut file.orders, &mut places)?;
        if refund.direction == Direction::Payment && !may_be_to_customer(db, &refund, place.map(|at| &file.orders[at]))?
        {
            purchases.push(format!("row {}", refund.row));
            continue;
        }
        let is_of_hold = matches!(refund.direction, Direction::Hold | Direction::Release);
        let keys: Vec<_> = match place {
            Some(place) => {
                let Listed { order_no, currency, .. } = &file.orders[place];
                if let (Some(paid), Some(refunded)) = (currency, &refund.currency)
                    && paid != refunded
                    && !is_of_hold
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
            if is_of_hold {
                let stops = &mut by_order.entry(key).or_default().stops;
                let latest =
                    if refund.direction == Direction::Hold { &mut stops.held_at } else { &mut stops.released_at };
                *latest = (*latest).max(Some(refund.at.unwrap_or_default()));
                continue;
            }
            let name = format!("{} at {}", refund.amount.normalize(), refund.at.unwrap_or_default());
            let nth = times_met.entry((key.clone(), name.clone())).and_modify(|nth| *nth += 1).or_insert(1_usize);
            by_order.entry(key).or_default().rows.insert(format!("{name} #{nth}"), refund.amount);
        }
    }
    report.note("Refunds of orders that Salver does not have, which count once those are imported", &without_order);
    report.note("Left out as purchases, since they were not paid to an order's customer", &purchases);
    Ok(by_order)
}

fn may_be_to_customer(db: &Connection, payment: &RefundRow, order: Option<&Listed>) -> Result<bool> {
    let Some(order) = order else { return Ok(false) };
    let customer = match &order.customer {
        Some(customer) => customer.clone(),
        None => store::find(db, &order.order_no)?.map(|stored| stored.customer).unwrap_or_default(),
    };
    Ok(customer.is_empty() || payment.name.as_ref().is_none_or(|name| fold(name) == fold(&customer)))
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
