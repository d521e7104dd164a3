//! The orders that movements may belong to. Only those that a movement names in some way are held in memory.

use std::collections::{BTreeSet, HashMap, HashSet};

use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::Millis;

use super::{Kind, Movement};
use crate::details::Item;
use crate::import::Contents;
use crate::import::details::product;
use crate::import::twins::Twins;
use crate::order::{fold, spellings};
use crate::store;

#[derive(Default)]
pub(super) struct Entry {
    order_no: String,
    /// The customer's name, folded.
    pub customer: String,
    currency: Option<String>,
    pub created_at: Millis,
    pub has_payment_id: bool,
    pub has_items: bool,
    /// How many it has of each product that any movement returns.
    pub products: HashMap<String, u32>,
    /// Whether the file that is being imported has it.
    is_listed: bool,
}

impl Entry {
    /// An order keeps its products if a file lists it without any.
    fn set_products(&mut self, items: &[Item], returned: &HashSet<&str>) {
        if !items.is_empty() {
            self.products.clear();
        }
        for item in items.iter().filter(|item| returned.contains(product(item).as_str())) {
            let count = self.products.entry(product(item)).or_default();
            *count = count.saturating_add(item.quantity);
        }
        self.has_items |= !items.is_empty();
    }
}

/// The stored orders with a file's laid over them. Every map leads to an order's key.
#[derive(Default)]
pub(super) struct Directory {
    pub orders: HashMap<String, Entry>,
    pub by_payment: HashMap<String, BTreeSet<String>>,
    pub by_customer: HashMap<String, BTreeSet<String>>,
    /// An order is also found by its twin's number, and with or without its `#`.
    pub by_number: HashMap<String, String>,
}

impl Directory {
    pub fn load(
        db: &Connection,
        file: Option<&Contents>,
        twins: &Twins,
        movements: &BTreeSet<Movement>,
        now: Millis,
    ) -> Result<Self> {
        let named = movements.iter().flat_map(|it| it.references.iter().chain([&it.id, &it.order_key]));
        let named: HashSet<&str> = named.map(String::as_str).filter(|text| !text.is_empty()).collect();
        let names: HashSet<&str> = movements.iter().map(|it| it.name.as_str()).filter(|it| !it.is_empty()).collect();
        let meanings = |number: &str| spellings(number).into_iter().flat_map(|key| twins.resolve(&key));

        let mut directory = Self::default();
        let mut wanted: HashSet<String> = named.iter().flat_map(|number| meanings(number)).collect();
        each_payment_id(db, file, twins, |id, key| {
            if named.contains(id) {
                directory.by_payment.entry(id.to_owned()).or_default().insert(key.clone());
                wanted.insert(key);
            }
        })?;
        let is_named = |name: &Option<String>| name.as_ref().is_some_and(|name| names.contains(fold(name).as_str()));
        wanted.extend(
            file.into_iter()
                .flat_map(Contents::orders)
                .filter(|it| is_named(&it.customer))
                .flat_map(|it| twins.resolve(&fold(&it.order_no))),
        );
        directory.add_stored(db, |key, customer| {
            (wanted.contains(key) || names.contains(customer)) && twins.get(key).is_none()
        })?;
        let returned: HashSet<_> =
            movements.iter().filter_map(|it| Some(it.returned.as_ref()?.product.as_str())).collect();
        if !returned.is_empty() {
            for (key, entry) in &mut directory.orders {
                store::find(db, key)?.into_iter().for_each(|order| entry.set_products(&order.details.items, &returned));
            }
        }
        if let Some(file) = file {
            directory.add_listed(file, twins, &wanted, &returned, now);
        }

        let Self { orders, by_payment, by_customer, by_number } = &mut directory;
        each_payment_id(db, file, twins, |_, key| {
            orders.get_mut(&key).into_iter().for_each(|it| it.has_payment_id = true)
        })?;
        by_payment.values_mut().for_each(|keys| keys.retain(|key| orders.contains_key(key)));
        for (key, entry) in orders.iter().filter(|(_, entry)| !entry.customer.is_empty()) {
            by_customer.entry(entry.customer.clone()).or_default().insert(key.clone());
        }
        for number in named {
            by_number.extend(meanings(number).find(|key| orders.contains_key(key)).map(|key| (number.to_owned(), key)));
        }
        Ok(directory)
    }

    fn add_stored(&mut self, db: &Connection, is_wanted: impl Fn(&str, &str) -> bool) -> Result<()> {
        let sql =
            "SELECT key, order_no, customer_key, currency, created_at FROM orders WHERE source IS NULL AND NOT sample";
        let mut statement = db.prepare(sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let (key, order_no, customer, currency, created_at): (String, _, String, _, _) = row.try_into()?;
            if is_wanted(&key, &customer) {
                let entry = Entry { order_no, customer, currency, created_at, ..Entry::default() };
                self.orders.insert(key, entry);
            }
        }
        Ok(())
    }

    fn add_listed(
        &mut self,
        file: &Contents,
        twins: &Twins,
        wanted: &HashSet<String>,
        returned: &HashSet<&str>,
        now: Millis,
    ) {
        for listed in file.orders() {
            let key = fold(&listed.order_no);
            if let Some(twin) = twins.get(&key) {
                for key in &twin.orders {
                    self.orders.get_mut(key).into_iter().for_each(|entry| entry.is_listed = true);
                }
            } else if wanted.contains(&key) || self.orders.contains_key(&key) {
                let new = Entry { order_no: listed.order_no.clone(), created_at: now, ..Entry::default() };
                let entry = self.orders.entry(key).or_insert(new);
                if !returned.is_empty() {
                    let items = file.columns.read(&listed, file).map(|details| details.items).unwrap_or_default();
                    entry.set_products(&items, returned);
                }
                if let Some(customer) = &listed.customer {
                    entry.customer = fold(customer);
                }
                entry.currency = listed.currency.or(entry.currency.take());
                entry.created_at = listed.created_at.unwrap_or(entry.created_at);
                entry.is_listed = true;
            }
        }
    }

    pub fn is_listed(&self, key: &str) -> bool {
        self.orders.get(key).is_some_and(|entry| entry.is_listed)
    }

    pub fn order_no(&self, key: &str) -> &str {
        self.orders.get(key).map_or("", |entry| &entry.order_no)
    }

    /// The order's currency and the movement's, if they differ and the movement's amount counts.
    pub fn other_currency<'a>(&'a self, key: &str, movement: &'a Movement) -> Option<(&'a str, &'a str)> {
        let (paid, moved) = (self.orders.get(key)?.currency.as_deref()?, movement.currency.as_deref()?);
        let lowers = matches!(movement.kind, Kind::Refund | Kind::CreditNote | Kind::Payment | Kind::Chargeback);
        (lowers && paid != moved).then_some((paid, moved))
    }
}

/// Visits each payment's id, stored or in the file, with the key of an order that it paid for.
fn each_payment_id(
    db: &Connection,
    file: Option<&Contents>,
    twins: &Twins,
    mut visit: impl FnMut(&str, String),
) -> Result<()> {
    let mut visit = |id: &str, key: &str| twins.resolve(key).into_iter().for_each(|key| visit(id, key));
    let mut statement = db.prepare("SELECT id, order_key FROM payment_ids")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (id, key): (String, String) = row.try_into()?;
        visit(&id, &key);
    }
    for listed in file.into_iter().flat_map(Contents::orders) {
        listed.payment_ids.iter().for_each(|id| visit(id, &fold(&listed.order_no)));
    }
    Ok(())
}
