//! Which orders and tickets are one customer's, and which texts name them.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::rows;
use salver_core::journal::Mentions;

use crate::details::{Details, email_digest};
use crate::order::fold;
use crate::{Order, store};

const TITLES: &str = "mr mrs ms miss mx dr prof herr frau m mme mlle sr sra";

/// Where a customer is found among the orders and tickets.
#[derive(Default)]
pub(super) struct CustomerRecords {
    /// The name as it was given and as it is stored, and the customer's mail addresses, phones and addresses.
    pub spellings: Vec<String>,
    pub order_numbers: Vec<String>,
    /// The other customers whose names contain this customer's name.
    pub namesakes: BTreeSet<String>,
    /// Their mail addresses, by digest. Of a live order that is stored, only the digest is known.
    pub addresses: BTreeMap<String, Option<String>>,
    /// Those that are stored here.
    pub orders: Vec<Order>,
    /// Their own tickets, and those whose reason names them, each with whether it is their own.
    pub tickets: Vec<(String, bool)>,
}

/// Whether a contact detail is one person's own: a mail address, or a phone number or a street address in full.
fn gives_away(text: &str) -> bool {
    text.contains('@') || text.chars().count() >= 8 && text.contains(|c: char| c.is_ascii_digit())
}

pub(super) struct Name {
    folded: String,
}

impl Name {
    pub fn new(customer: &str) -> Self {
        Self { folded: fold(customer) }
    }

    /// Whether the order is theirs, by its name or its mail address.
    pub fn has(&self, order: &Order) -> bool {
        self.is(&fold(&order.customer)) || order.details.digest_of_email() == Some(email_digest(&self.folded))
    }

    /// "Dr Ann Lee" and "Ann Lee <ann@shop.test>" are Ann Lee, and "Mary Ann Lee" is someone else. One word alone is
    /// too many people's name, so it must be all there is.
    pub fn is(&self, folded_customer: &str) -> bool {
        let mut parts = folded_customer.split(['<', '>', '(', ')', ',', '"']);
        folded_customer == self.folded
            || self.folded.contains([' ', '@']) && parts.any(|part| without_titles(part) == self.folded)
    }
}

fn without_titles(folded: &str) -> String {
    let is_title = |word: &&str| TITLES.split(' ').any(|title| title == word.trim_end_matches('.'));
    folded.split_whitespace().skip_while(is_title).collect::<Vec<_>>().join(" ")
}

/// `in_shop` is what a live shop lists for the customer and for their names.
pub(super) fn find(db: &Connection, customer: &str, in_shop: &[Order]) -> Result<CustomerRecords> {
    let name = Name::new(customer);
    let mut records = CustomerRecords { spellings: vec![customer.to_owned()], ..CustomerRecords::default() };
    // SQLite folds only ASCII, so other addresses are all read.
    let sql = format!(
        "{} WHERE instr(customer_key, ?1) OR ?2 AND key IN (SELECT order_key FROM order_details
            WHERE lower(details_json ->> 'email') = ?1 OR details_json ->> 'emailDigest' = ?3
                OR details_json ->> 'email' GLOB '*[^ -~]*')",
        store::ORDERS
    );
    let wanted = (&name.folded, name.folded.contains('@'), email_digest(customer));
    let mut stored = rows(db, &sql, wanted, store::read)?;
    for order in in_shop.iter().filter(|order| name.has(order)) {
        if stored.iter().all(|other| other.key() != order.key()) {
            stored.extend(store::with_key(db, &order.key())?);
        }
    }
    let all = || stored.iter().chain(in_shop);
    let keys = BTreeSet::from_iter(all().filter(|order| name.has(order)).map(Order::key));
    let (own, others): (Vec<_>, Vec<_>) = all().partition(|order| keys.contains(&order.key()));
    let mut others = BTreeSet::from_iter(others.into_iter().map(|order| order.customer.clone()));
    for order in &own {
        let Details { email, phone, address, .. } = &*order.details;
        let contacts = [email, phone, address].into_iter().flatten().filter(|text| gives_away(text));
        records.spellings.extend(contacts.cloned());
        records.order_numbers.push(order.id.clone());
        if let Some(digest) = order.details.digest_of_email() {
            let address = records.addresses.entry(digest).or_default();
            *address = address.take().or_else(|| email.as_deref().map(fold));
        }
    }
    for spelling in BTreeSet::from_iter(own.iter().map(|order| &order.customer).filter(|it| !it.is_empty())) {
        let folded = fold(spelling);
        if !name.is(&folded) {
            let sql = "SELECT key, customer FROM orders WHERE instr(customer_key, ?)";
            let alike = rows(db, sql, [&folded], |row| <(String, String)>::try_from(row))?;
            others.extend(alike.into_iter().filter(|(key, _)| !keys.contains(key)).map(|(_, other)| other));
        }
        // Someone who is found by their mail address may share their name with another customer.
        if others.iter().all(|other| fold(other) != folded) {
            records.spellings.push(spelling.clone());
        }
    }
    let mentions = Mentions::of(records.spellings.iter().map(|spelling| fold(spelling)));
    records.namesakes = others.into_iter().filter(|other| mentions.are_in(&fold(other))).collect();
    let mentions = mentions.apart_from(records.namesakes.iter().map(|other| fold(other)));

    let sql = "SELECT t.id, o.key, o.order_no, t.customer, t.reason
        FROM refund_tickets t JOIN orders o ON o.key = t.order_key";
    for (id, key, order_no, holder, reason) in
        rows(db, sql, [], |row| <(String, String, String, String, String)>::try_from(row))?
    {
        // A later import may have given the order another name.
        if name.is(&fold(&holder)) {
            records.tickets.push((id, true));
            records.order_numbers.push(order_no);
            records.spellings.push(holder);
        } else if keys.contains(&key) || mentions.are_in(&fold(&reason)) {
            records.tickets.push((id, keys.contains(&key)));
        }
    }
    records.orders = stored.into_iter().filter(|order| keys.contains(&order.key())).collect();
    Ok(records)
}
