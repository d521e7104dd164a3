//! Finding the order that a movement belongs to: by a payment's id, through other movements, or by its number.

use std::collections::{BTreeSet, HashMap, HashSet};

use rusqlite::{Connection, Row};
use salver_core::Result;
use salver_core::clock::{DAY, Millis};
use salver_core::db::rows;

use super::{Kind, Movement, store};
use crate::import::{Contents, ids};
use crate::order::fold;

/// The longest chain of references is a release that names a hold, which names a review, which names the payment.
const LONGEST_CHAIN: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Place {
    /// `named` is the order that it is known to belong to, and `possible` are others that it may belong to.
    Among {
        named: Option<String>,
        possible: Vec<String>,
    },
    /// It is one of the shop's own purchases, or follows from one.
    Purchase,
    Unknown,
}

impl Place {
    fn at(key: &str) -> Self {
        Self::Among { named: Some(key.to_owned()), possible: Vec::new() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        let (named, possible) = match self {
            Self::Among { named, possible } => (named.as_ref(), possible.as_slice()),
            Self::Purchase | Self::Unknown => (None, [].as_slice()),
        };
        named.into_iter().chain(possible)
    }
}

struct Entry {
    order_no: String,
    /// The customer's name, folded.
    customer: String,
    currency: Option<String>,
    created_at: Millis,
}

/// The stored orders with a file's laid over them. Every map leads to an order's key.
pub(super) struct Directory {
    orders: HashMap<String, Entry>,
    by_payment: HashMap<String, BTreeSet<String>>,
    by_customer: HashMap<String, BTreeSet<String>>,
    with_payment_id: HashSet<String>,
}

type ById<'m> = HashMap<&'m str, Vec<&'m Movement>>;

impl Directory {
    pub fn load(db: &Connection, file: &Contents, now: Millis) -> Result<Self> {
        let sql =
            "SELECT key, order_no, customer_key, currency, created_at FROM orders WHERE source IS NULL AND NOT sample";
        let read = |row: &Row| {
            let (key, order_no, customer, currency, created_at): (String, _, _, _, _) = row.try_into()?;
            Ok((key, Entry { order_no, customer, currency, created_at }))
        };
        let mut orders: HashMap<_, _> = rows(db, sql, [], read)?.into_iter().collect();
        for listed in &file.orders {
            let new =
                Entry { order_no: listed.order_no.clone(), customer: String::new(), currency: None, created_at: now };
            let entry = orders.entry(fold(&listed.order_no)).or_insert(new);
            if let Some(customer) = &listed.customer {
                entry.customer = fold(customer);
            }
            entry.currency = listed.currency.clone().or(entry.currency.take());
            entry.created_at = listed.created_at.unwrap_or(entry.created_at);
        }
        let (mut by_payment, mut by_customer) = (HashMap::<_, BTreeSet<_>>::new(), HashMap::<_, BTreeSet<_>>::new());
        let mut with_payment_id = HashSet::new();
        let payment_ids = store::payment_ids(db)?.into_iter().chain(file.payment_ids.iter().cloned());
        for (id, key) in payment_ids.filter(|(_, key)| orders.contains_key(key)) {
            with_payment_id.insert(key.clone());
            by_payment.entry(id).or_default().insert(key);
        }
        for (key, entry) in orders.iter().filter(|(_, entry)| !entry.customer.is_empty()) {
            by_customer.entry(entry.customer.clone()).or_default().insert(key.clone());
        }
        Ok(Self { orders, by_payment, by_customer, with_payment_id })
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

    pub fn places<'m>(&self, movements: &'m BTreeSet<Movement>) -> HashMap<&'m Movement, Place> {
        let mut by_id = ById::new();
        for movement in movements.iter().filter(|movement| !movement.id.is_empty()) {
            by_id.entry(&movement.id).or_default().push(movement);
        }
        // Rows that share an id have the same order, and following them all would multiply at each link of a chain.
        by_id.values_mut().for_each(|rows| rows.truncate(LONGEST_CHAIN));
        let place = |movement| match self.place(movement, &by_id, LONGEST_CHAIN) {
            Place::Unknown => self.by_name(movement),
            found => found,
        };
        movements.iter().map(|movement| (movement, place(movement))).collect()
    }

    fn place(&self, movement: &Movement, by_id: &ById, links_left: usize) -> Place {
        let mut numbers = [&movement.order_key].into_iter().chain(&movement.references);
        let numbered = numbers.find(|key| self.orders.contains_key(*key));
        let by_id = self.by_id(movement, by_id, links_left);
        match (numbered, by_id) {
            (_, Place::Purchase) => Place::Purchase,
            (None, Place::Unknown) if movement.kind == Kind::Payment => Place::Purchase,
            (Some(key), Place::Unknown) if movement.kind == Kind::Payment => self.paid_to(key, &movement.name),
            (Some(key), Place::Unknown) => Place::at(key),
            // It names an order's payment, but may have gone to a partner.
            (_, Place::Among { named: Some(key), mut possible })
                if movement.kind == Kind::Payment && self.paid_to(&key, &movement.name) != Place::at(&key) =>
            {
                possible.push(key);
                Place::Among { named: None, possible }
            }
            // A shop's own ids may be small numbers, which another file can have too.
            (Some(key), _) if !movement.is_from_account => Place::at(key),
            (_, found) => found,
        }
    }

    fn by_id(&self, movement: &Movement, by_id: &ById, links_left: usize) -> Place {
        // Some providers give a refund the id of its payment.
        let ids = movement.references.iter().chain([&movement.id]);
        let keys: BTreeSet<_> = ids.filter_map(|id| self.by_payment.get(id)).flatten().collect();
        if !keys.is_empty() {
            let is_named =
                |key: &&String| keys.len() == 1 || **key == movement.order_key || movement.references.contains(key);
            let named = keys.iter().copied().find(is_named);
            let possible = keys.iter().copied().filter(|key| Some(*key) != named).cloned().collect();
            return Place::Among { named: named.cloned(), possible };
        }
        let Some(links_left) = links_left.checked_sub(1) else { return Place::Unknown };
        let earlier = movement.references.iter().filter_map(|id| by_id.get(id.as_str())).flatten();
        let mut places = earlier.take(LONGEST_CHAIN).map(|earlier| self.place(earlier, by_id, links_left));
        places.find(|place| *place != Place::Unknown).unwrap_or(Place::Unknown)
    }

    /// Places money that was paid out under the number of the order `key`. If the payee is not that order's customer,
    /// it is one of the shop's own purchases.
    fn paid_to(&self, key: &str, payee: &str) -> Place {
        let customer = self.orders.get(key).map_or("", |entry| &entry.customer);
        if customer.is_empty() || payee.is_empty() {
            Place::Among { named: None, possible: vec![key.to_owned()] }
        } else if customer == payee {
            Place::at(key)
        } else {
            Place::Purchase
        }
    }

    /// A movement that names no known order or payment may belong to any earlier order of its customer.
    fn by_name(&self, movement: &Movement) -> Place {
        let Some(keys) = self.by_customer.get(&movement.name) else { return Place::Unknown };
        let is_credit_note = movement.kind == Kind::CreditNote;
        let (prefix, serial) = ids::split_prefix(&movement.order_key);
        let could_be = |key: &&String| {
            let placed_by = |slack| movement.at.is_none_or(|at| self.orders[*key].created_at <= at + slack);
            if is_credit_note {
                // Where orders are numbered like it, its number is that of an order that was not imported.
                placed_by(0) && (prefix.is_empty() || ids::split_prefix(key).0 != prefix)
            } else {
                // The shop's file and the provider's may be in different zones.
                placed_by(DAY) && !self.with_payment_id.contains(*key)
            }
        };
        match keys.iter().filter(could_be).cloned().collect::<Vec<_>>() {
            possible if possible.is_empty() => Place::Unknown,
            possible if is_credit_note && possible.iter().any(|key| key == serial) => Place::at(serial),
            possible => Place::Among { named: None, possible },
        }
    }
}
