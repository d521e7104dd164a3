//! One payment under two numbers. Stripe's list calls it `ch_1` and PayPal's `WC-1003`, while the shop has it as order
//! 1003. The provider's record is then a twin: what it says counts for the shop's order, and it is no order itself.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::DAY;
use salver_core::db::rows;

use super::Contents;
use super::repeats::Listed;
use super::source::{STRIPE_PAYMENTS, is_stripe_id};
use crate::order::{fold, spellings};
use crate::{Order, store};

/// A payment that only its number ties to an order must be this near to it in time.
const PAID_WITHIN_DAYS: i64 = 7;

#[derive(Default)]
pub(super) struct Twin {
    /// The keys of the shop's orders that it paid for.
    pub orders: BTreeSet<String>,
    pub currency: Option<String>,
}

/// The stored twins, and those that a file brings to light.
#[derive(Default)]
pub(super) struct Twins {
    by_key: BTreeMap<String, Twin>,
    by_order: HashMap<String, BTreeSet<String>>,
    /// The keys of the twins that the file has tied to an order.
    pub found: BTreeSet<String>,
}

impl Twins {
    pub fn stored(db: &Connection) -> Result<Self> {
        let mut twins = Self::default();
        for (twin, order, currency) in rows(db, "SELECT * FROM payment_twins", [], |row| row.try_into())? {
            twins.link(twin, order, currency);
        }
        Ok(twins)
    }

    pub fn find(db: &Connection, file: &Contents) -> Result<Self> {
        let mut twins = Self::stored(db)?;
        let sql = "SELECT EXISTS (SELECT 1 FROM provider_orders) OR EXISTS (SELECT 1 FROM payment_ids)";
        if !file.layout.is_providers && !db.query_row(sql, [], |row| row.get::<_, bool>(0))? {
            return Ok(twins);
        }
        for listed in file.orders() {
            let key = fold(&listed.order_no);
            let is_payment = file.layout.is_providers && (is_providers(db, &key)? || store::find(db, &key)?.is_none());
            if !is_payment && file.layout.is_providers || !file.layout.is_providers && twins.get(&key).is_some() {
                continue;
            }
            for other in counterparts(db, &listed, is_payment)? {
                let (twin, order, currency) = match is_payment {
                    true => (key.clone(), other.key(), listed.currency.clone()),
                    false => (other.key(), key.clone(), other.currency),
                };
                if twins.link(twin.clone(), order, currency) {
                    twins.found.insert(twin);
                }
            }
        }
        Ok(twins)
    }

    /// Returns whether the link is new.
    fn link(&mut self, twin_key: String, order_key: String, currency: Option<String>) -> bool {
        self.by_order.entry(order_key.clone()).or_default().insert(twin_key.clone());
        let twin = self.by_key.entry(twin_key).or_default();
        twin.currency = currency;
        twin.orders.insert(order_key)
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Twin> {
        self.by_key.get(key)
    }

    /// The twins of a shop's order, with their keys.
    pub fn of_order(&self, order_key: &str) -> impl Iterator<Item = (&String, &Twin)> {
        self.by_order.get(order_key).into_iter().flatten().filter_map(|key| self.by_key.get_key_value(key))
    }

    /// The orders that `key` stands for: those of a twin, or else itself.
    pub fn resolve(&self, key: &str) -> Vec<String> {
        self.get(key).map_or_else(|| vec![key.to_owned()], |twin| twin.orders.iter().cloned().collect())
    }

    pub fn save(&self, db: &Connection) -> Result<()> {
        for (key, twin) in self.found.iter().filter_map(|key| self.by_key.get_key_value(key)) {
            for order in &twin.orders {
                db.prepare_cached("REPLACE INTO payment_twins VALUES (?, ?, ?)")?.execute((
                    key,
                    order,
                    &twin.currency,
                ))?;
            }
        }
        Ok(())
    }
}

/// Records that only a provider has named this order, or that a shop now has too.
pub(super) fn set_origin(db: &Connection, listed: &Listed, is_providers: bool) -> Result<()> {
    let key = fold(&listed.order_no);
    match is_providers {
        true => db.prepare_cached("REPLACE INTO provider_orders VALUES (?, ?)")?.execute((key, &listed.shop_number))?,
        false => db.prepare_cached("DELETE FROM provider_orders WHERE order_key = ?")?.execute([key])?,
    };
    Ok(())
}

fn is_providers(db: &Connection, key: &str) -> Result<bool> {
    Ok(is_stripe_id(key, &STRIPE_PAYMENTS)
        || db.prepare_cached("SELECT 1 FROM provider_orders WHERE order_key = ?")?.exists([key])?)
}

/// Finds the stored orders of a provider's payment, or the stored payments of a shop's order.
fn counterparts(db: &Connection, listed: &Listed, is_payment: bool) -> Result<Vec<Order>> {
    let own = fold(&listed.order_no);
    if !is_payment && is_stripe_id(&own, &STRIPE_PAYMENTS) {
        return Ok(Vec::new());
    }
    let of_other_kind = |keys: Vec<String>| -> Result<Vec<Order>> {
        let mut orders = Vec::new();
        for key in keys {
            if key != own && is_providers(db, &key)? != is_payment {
                orders.extend(store::find(db, &key)?.filter(|order| !order.sample));
            }
        }
        Ok(orders)
    };
    let mut sharing_id = Vec::new();
    for id in &listed.payment_ids {
        sharing_id
            .extend(rows(db, "SELECT order_key FROM payment_ids WHERE id = ?", [id], |row| row.get::<_, String>(0))?);
    }
    let mut found = of_other_kind(sharing_id)?;
    if found.is_empty() {
        let sql = "SELECT order_key FROM provider_orders WHERE shop_number = ?";
        found = of_other_kind(match is_payment {
            true => listed.shop_number.iter().flat_map(|number| spellings(number)).collect(),
            false => rows(db, sql, [own.trim_start_matches('#')], |row| row.get(0))?,
        })?;
        found.retain(|order| is_same_sale(listed, order));
    }
    Ok(found)
}

/// Short numbers are often alike by chance, so the time must agree too, and the customer or the amount.
fn is_same_sale(listed: &Listed, order: &Order) -> bool {
    let is_same_customer = listed.customer.as_ref().is_some_and(|name| fold(name) == fold(&order.customer));
    listed.created_at.is_none_or(|at| (at - order.created_at).abs() <= PAID_WITHIN_DAYS * DAY)
        && (is_same_customer || listed.amount == Some(order.amount))
}
