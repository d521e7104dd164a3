//! Taking a customer out of orders and tickets. Numbers, amounts and statuses stay, so nothing is refunded twice.

use std::collections::BTreeSet;

use async_trait::async_trait;
use rusqlite::Connection;
use salver_core::db::rows;
use salver_core::journal::Mentions;
use salver_core::text::clip;
use salver_core::{Error, Result};
use salver_module::{People, Traces};

use super::details::Details;
use super::import::ledger;
use super::order::fold;
use super::{Order, Orders, shop_refunds, store};

const PURGED_REASON: &str = "Purged";
const TITLES: &str = "mr mrs ms miss mx dr prof herr frau m mme mlle sr sra";

/// Where a customer is found among the orders and tickets.
#[derive(Default)]
struct CustomerRecords {
    /// The name as it was given and as it is stored, and the customer's mail addresses, phones and addresses.
    spellings: Vec<String>,
    order_numbers: Vec<String>,
    /// The other customers whose names contain this customer's name.
    namesakes: BTreeSet<String>,
    orders: Vec<Order>,
    /// Their own tickets, and those whose reason names them, each with whether it is their own.
    tickets: Vec<(String, bool)>,
}

#[async_trait]
impl People for Orders {
    async fn find(&self, customer: &str) -> Result<Traces> {
        let customer = customer.to_owned();
        let records = self.services.db.read(move |db| find(db, &customer)).await?;
        ensure_one_person(&records)?;
        Ok(Traces {
            counts: vec![("orders", records.orders.len()), ("tickets", records.tickets.len())],
            mentions: records.order_numbers.into_iter().flat_map(mentions_of_order).chain(records.spellings).collect(),
            namesakes: Vec::from_iter(records.namesakes),
        })
    }

    /// Finds the customer's records again, since a ticket may have been opened after they were counted.
    async fn forget(&self, customer: &str) -> Result<()> {
        let customer = customer.to_owned();
        self.change(move |db| {
            let (records, name) = (find(db, &customer)?, Name::new(&customer));
            let mut names = BTreeSet::new();
            for order in records.orders {
                let key = order.key();
                db.prepare_cached("UPDATE orders SET customer = '', customer_key = '' WHERE key = ?")?
                    .execute([&key])?;
                store::save_details(db, &key, &order.details.without_person())?;
                shop_refunds::close_if_held(db, &key)?;
                names.insert(fold(&order.customer));
            }
            // A namesake's rows keep the name, since it may be all that ties them to their orders.
            names.retain(|other| records.spellings.iter().any(|spelling| fold(spelling) == *other));
            ledger::store::purge(db, |other| name.is(other) || names.contains(other))?;
            for (id, is_own) in &records.tickets {
                let sql = "UPDATE refund_tickets SET customer = iif(?, '', customer), reason = ? WHERE id = ?";
                db.execute(sql, (is_own, PURGED_REASON, id))?;
            }
            Ok(())
        })
        .await
    }
}

/// A purge cannot be undone, so a name that may be several people's is not enough.
fn ensure_one_person(records: &CustomerRecords) -> Result<()> {
    let addresses = BTreeSet::from_iter(records.orders.iter().filter_map(|it| it.details.email.as_deref()).map(fold));
    if addresses.len() < 2 || records.spellings.first().is_some_and(|asked| asked.contains('@')) {
        return Ok(());
    }
    Err(Error::conflict(format!(
        "Orders with this name have {} mail addresses, so they may be different people's: {}. Nothing was deleted. \
         Purge each address that is this customer's.",
        addresses.len(),
        clip(&Vec::from_iter(addresses).join(", "), 500)
    )))
}

/// Whether a contact detail is one person's own: a mail address, or a phone number or a street address in full.
fn gives_away(text: &str) -> bool {
    text.contains('@') || text.chars().count() >= 8 && text.contains(|c: char| c.is_ascii_digit())
}

/// Bare digits are also someone else's amount, or a year, so they count only as an order number. A call may
/// have named it with or without its `#`.
fn mentions_of_order(number: String) -> Vec<String> {
    let bare = number.trim_start_matches('#');
    if bare.contains(char::is_alphabetic) {
        return vec![bare.to_owned()];
    }
    vec![format!(r#""orderNo":"{bare}""#), format!(r##""orderNo":"#{bare}""##), format!(r#""orderNo":{bare}"#)]
}

struct Name {
    folded: String,
    mentions: Mentions,
}

impl Name {
    fn new(customer: &str) -> Self {
        Self { folded: fold(customer), mentions: Mentions::of([fold(customer)]) }
    }

    /// "Dr Ann Lee" and "Ann Lee <ann@shop.test>" are Ann Lee, and "Mary Ann Lee" is someone else. One word alone is
    /// too many people's name, so it must be all there is.
    fn is(&self, folded_customer: &str) -> bool {
        let mut parts = folded_customer.split(['<', '>', '(', ')', ',', '"']);
        folded_customer == self.folded
            || self.folded.contains([' ', '@']) && parts.any(|part| without_titles(part) == self.folded)
    }
}

fn without_titles(folded: &str) -> String {
    let is_title = |word: &&str| TITLES.split(' ').any(|title| title == word.trim_end_matches('.'));
    folded.split_whitespace().skip_while(is_title).collect::<Vec<_>>().join(" ")
}

fn find(db: &Connection, customer: &str) -> Result<CustomerRecords> {
    type Texts = (String, String, String, String);
    let name = Name::new(customer);
    let mut records = CustomerRecords { spellings: vec![customer.to_owned()], ..CustomerRecords::default() };
    let sql = format!(
        "{} WHERE instr(customer_key, ?1)
         OR ?2 AND key IN (SELECT order_key FROM order_details WHERE lower(details_json ->> 'email') = ?1)",
        store::ORDERS
    );
    for order in rows(db, &sql, (&name.folded, name.folded.contains('@')), store::read)? {
        let folded = fold(&order.customer);
        if name.is(&folded) || order.details.email.as_deref().is_some_and(|email| fold(email) == name.folded) {
            let Details { email, phone, address, .. } = &*order.details;
            let contacts = [email, phone, address].into_iter().flatten().filter(|text| gives_away(text));
            records.spellings.extend(contacts.cloned());
            records.order_numbers.push(order.id.clone());
            records.orders.push(order);
        } else if name.mentions.are_in(&folded) {
            records.namesakes.insert(order.customer);
        }
    }
    for order in records.orders.iter().filter(|order| !order.customer.is_empty()) {
        // Someone who is found by their mail address may share their name with another customer.
        let folded = fold(&order.customer);
        let own = records.orders.iter().filter(|other| fold(&other.customer) == folded).count();
        let count = "SELECT count(*) FROM orders WHERE customer_key = ?";
        if !records.spellings.contains(&order.customer)
            && (name.is(&folded) || db.query_row(count, [&folded], |row| row.get::<_, u32>(0))? as usize == own)
        {
            records.spellings.push(order.customer.clone());
        }
    }
    let mentions = name.mentions.clone().apart_from(records.namesakes.iter().map(|other| fold(other)));
    let sql =
        "SELECT t.id, o.order_no, t.customer, t.reason FROM refund_tickets t JOIN orders o ON o.key = t.order_key";
    for (id, order_no, holder, reason) in rows(db, sql, [], |row| Texts::try_from(row))? {
        // A later import may have given the order another name.
        if name.is(&fold(&holder)) {
            records.tickets.push((id, true));
            records.order_numbers.push(order_no);
            records.spellings.push(holder);
        } else if records.order_numbers.contains(&order_no) || mentions.are_in(&fold(&reason)) {
            let is_own = records.orders.iter().any(|order| order.id == order_no && order.customer == holder);
            records.tickets.push((id, is_own));
        }
    }
    Ok(records)
}
