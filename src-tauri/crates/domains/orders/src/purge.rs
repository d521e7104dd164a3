//! Taking a customer out of orders and tickets. Numbers, amounts and statuses stay, so nothing is refunded twice.

use std::collections::BTreeSet;

use async_trait::async_trait;
use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::rows;
use salver_core::journal::Mentions;
use salver_module::{People, Traces};

use super::import::ledger;
use super::order::fold;
use super::{Orders, shop_refunds};

const PURGED_REASON: &str = "Purged";
const TITLES: &str = "mr mrs ms miss mx dr prof herr frau m mme mlle sr sra";

/// Where a customer is found among the orders and tickets.
#[derive(Default)]
struct CustomerRecords {
    /// The name as it was given, and as it is stored.
    spellings: Vec<String>,
    order_numbers: Vec<String>,
    /// The other customers whose names contain this customer's name.
    namesakes: BTreeSet<String>,
    order_keys: Vec<String>,
    /// Their own tickets, and those whose reason names them.
    ticket_ids: Vec<String>,
}

#[async_trait]
impl People for Orders {
    async fn find(&self, customer: &str) -> Result<Traces> {
        let customer = customer.to_owned();
        let records = self.services.db.read(move |db| find(db, &customer)).await?;
        Ok(Traces {
            counts: vec![("orders", records.order_keys.len()), ("tickets", records.ticket_ids.len())],
            mentions: records.order_numbers.into_iter().flat_map(mentions_of_order).chain(records.spellings).collect(),
            namesakes: Vec::from_iter(records.namesakes),
        })
    }

    /// Finds the customer's records again, since a ticket may have been opened after they were counted.
    async fn forget(&self, customer: &str) -> Result<()> {
        let customer = customer.to_owned();
        self.change(move |db| {
            let (records, name) = (find(db, &customer)?, Name::new(&customer));
            for key in &records.order_keys {
                db.prepare_cached("UPDATE orders SET customer = '', customer_key = '' WHERE key = ?")?
                    .execute([key])?;
                shop_refunds::close_if_held(db, key)?;
            }
            ledger::store::purge(db, |other| name.is(other))?;
            for id in &records.ticket_ids {
                let sql = "SELECT customer FROM refund_tickets WHERE id = ?";
                let holder: String = db.query_row(sql, [id], |row| row.get(0))?;
                let holder = if name.is(&fold(&holder)) { "" } else { &holder };
                db.execute(
                    "UPDATE refund_tickets SET customer = ?, reason = ? WHERE id = ?",
                    (holder, PURGED_REASON, id),
                )?;
            }
            Ok(())
        })
        .await
    }
}

/// Bare digits are also someone else's amount, or a year, so they count only as an order number.
fn mentions_of_order(number: String) -> Vec<String> {
    if number.contains(char::is_alphabetic) {
        return vec![number];
    }
    vec![format!(r#""orderNo":"{number}""#), format!(r#""orderNo":{number}"#)]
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
    let sql = "SELECT key, order_no, customer, customer_key FROM orders WHERE instr(customer_key, ?)";
    for (key, order_no, stored, folded) in rows(db, sql, [&name.folded], |row| Texts::try_from(row))? {
        if name.is(&folded) {
            records.order_keys.push(key);
            records.order_numbers.push(order_no);
            records.spellings.push(stored);
        } else if name.mentions.are_in(&folded) {
            records.namesakes.insert(stored);
        }
    }
    let mentions = name.mentions.clone().apart_from(records.namesakes.iter().map(|other| fold(other)));
    let sql =
        "SELECT t.id, o.order_no, t.customer, t.reason FROM refund_tickets t JOIN orders o ON o.key = t.order_key";
    for (id, order_no, holder, reason) in rows(db, sql, [], |row| Texts::try_from(row))? {
        // A later import may have given the order another name.
        if name.is(&fold(&holder)) {
            records.ticket_ids.push(id);
            records.order_numbers.push(order_no);
            records.spellings.push(holder);
        } else if records.order_numbers.contains(&order_no) || mentions.are_in(&fold(&reason)) {
            records.ticket_ids.push(id);
        }
    }
    Ok(records)
}
