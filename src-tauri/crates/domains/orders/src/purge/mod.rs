//! Taking a customer out of orders and tickets. Numbers, amounts and statuses stay, so nothing is refunded twice.

mod records;

use std::collections::BTreeSet;

use async_trait::async_trait;
use salver_core::text::clip;
use salver_core::{Error, Result};
use salver_module::{People, Traces};

use self::records::{CustomerRecords, Name, find};
use super::import::ledger;
use super::order::fold;
use super::{Filter, Order, Orders, Paging, shop_refunds, store};

const PURGED_REASON: &str = "Purged";
/// No one customer has more orders than these.
const MOST_IN_SHOP: u32 = 1000;

#[async_trait]
impl People for Orders {
    async fn find(&self, customer: &str) -> Result<Traces> {
        let (in_shop, customer) = (self.ask_shop_about(customer).await?, customer.to_owned());
        let records = self.services.db.read(move |db| find(db, &customer, &in_shop)).await?;
        ensure_one_person(&records)?;
        Ok(Traces {
            counts: vec![("orders", records.orders.len()), ("tickets", records.tickets.len())],
            mentions: records.order_numbers.into_iter().flat_map(mentions_of_order).chain(records.spellings).collect(),
            namesakes: Vec::from_iter(records.namesakes),
        })
    }

    /// Finds the customer's records again, since a ticket may have been opened after they were counted.
    async fn forget(&self, customer: &str) -> Result<()> {
        let (in_shop, customer) = (self.ask_shop_about(customer).await?, customer.to_owned());
        self.change(move |db| {
            let (records, name) = (find(db, &customer, &in_shop)?, Name::new(&customer));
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
        .await?;
        // The old index has the customer's details, so a purge has failed for as long as that is there.
        self.searcher.refresh(&self.services.db).await
    }
}

impl Orders {
    /// Only a live shop knows the numbers and the name of a customer's orders that have no ticket, and who else has
    /// that name.
    async fn ask_shop_about(&self, customer: &str) -> Result<Vec<Order>> {
        let search = async |filter| Ok::<_, Error>(self.search(filter, Paging::new(None, MOST_IN_SHOP)).await?.items);
        let named = |name: &str| Filter { customer: name.to_owned(), ..Filter::default() };
        let asking = async {
            if !self.has_backend() {
                return Ok(Vec::new());
            } else if !customer.contains('@') {
                return search(named(customer)).await;
            }
            let (name, mut orders) =
                (Name::new(customer), search(Filter { text: customer.into(), ..Filter::default() }).await?);
            let names = BTreeSet::from_iter(orders.iter().filter(|it| name.has(it)).map(|it| it.customer.clone()));
            for name in names.into_iter().filter(|name| !name.is_empty()) {
                orders.extend(search(named(&name)).await?);
            }
            Ok(orders)
        };
        asking.await.map_err(|error| {
            let cause = &error.message;
            let message = format!(
                "The shop could not be asked which orders are this customer's. {cause} Purge again when it answers, or \
                 remove it under Connections first."
            );
            Error { message, ..error }
        })
    }
}

/// A purge cannot be undone, so a name that may be several people's is not enough.
fn ensure_one_person(records: &CustomerRecords) -> Result<()> {
    let addresses = &records.addresses;
    if addresses.len() < 2 || records.spellings.first().is_some_and(|asked| asked.contains('@')) {
        return Ok(());
    }
    let mut known = Vec::from_iter(addresses.values().flatten().map(String::as_str));
    known.sort_unstable();
    known.extend((known.len() < addresses.len()).then_some("those that only the shop has"));
    Err(Error::conflict(format!(
        "Orders with this name have {} mail addresses, so they may be different people's: {}. Nothing was deleted. \
         Purge each address that is this customer's.",
        addresses.len(),
        clip(&known.join(", "), 500)
    )))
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
