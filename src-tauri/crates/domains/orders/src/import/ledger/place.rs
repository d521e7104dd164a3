//! Finding the order that a movement belongs to: by a payment's id, through other movements, or by its number.

use std::collections::{BTreeSet, HashMap};

use salver_core::clock::DAY;

use super::directory::Directory;
use super::{Kind, Movement};
use crate::import::ids;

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

type ById<'m> = HashMap<&'m str, Vec<&'m Movement>>;

impl Directory {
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
        let numbered = numbers.find_map(|number| self.by_number.get(number));
        if let Some(place) = self.of_credit_note(movement) {
            return place;
        }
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

    /// A credit note has a number of its own, which may be that of another customer's invoice by chance.
    fn of_credit_note(&self, note: &Movement) -> Option<Place> {
        if note.kind != Kind::CreditNote {
            return None;
        }
        let numbered = self.by_number.get(&note.order_key)?;
        if let Some(original) = note.references.iter().find_map(|number| self.by_number.get(number)) {
            return Some(Place::at(original));
        }
        match self.paid_to(numbered, &note.name) {
            Place::Purchase if self.by_customer.contains_key(&note.name) => Some(Place::Unknown),
            // A name that no order has may be another spelling of this customer's.
            Place::Purchase => Some(Place::Among { named: None, possible: vec![numbered.clone()] }),
            _ => None,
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
                placed_by(DAY) && !self.orders[*key].has_payment_id
            }
        };
        match keys.iter().filter(could_be).cloned().collect::<Vec<_>>() {
            possible if possible.is_empty() => Place::Unknown,
            possible if is_credit_note && possible.iter().any(|key| key == serial) => Place::at(serial),
            possible => self.by_product(movement, possible),
        }
    }

    /// Narrows the orders that a return may be of to those that had its product.
    fn by_product(&self, movement: &Movement, orders: Vec<String>) -> Place {
        let Some(returned) = &movement.returned else { return Place::Among { named: None, possible: orders } };
        let bought = |key: &String| self.orders[key].products.get(&returned.product).copied().unwrap_or(0);
        if orders.iter().all(|key| bought(key) == 0) {
            return Place::Among { named: None, possible: orders };
        }
        let could_be = |key: &String| bought(key) > 0 || !self.orders[key].has_items;
        let possible: Vec<_> = orders.into_iter().filter(could_be).collect();
        match &possible[..] {
            [only] if bought(only) >= returned.quantity => Place::at(only),
            _ => Place::Among { named: None, possible },
        }
    }
}
