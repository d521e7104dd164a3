//! Lists payments. Stripe cannot search them by name or mail address, so Salver first asks what Stripe can look up, and
//! then reads through the newest payments, which finds guests too.

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use salver_core::{Code, Result};
use serde_json::Value;

use super::api::{Stripe, last_if_more, paging};
use super::find::{LONGEST_VALUE, is_id, quoted};
use crate::shops::pages::{Batch, Pages};
use crate::shops::rest::{Parameters, each, next_second, text};
use crate::{Filter, Order};

/// A cursor is one of these, followed by the id that the page starts after.
const CHARGES: &str = "charges:";
const REFUNDS: &str = "refunds:";
/// Each customer or session that is looked up costs a request.
const MOST_LOOKED_UP: &str = "20";
const AT_ONCE: usize = 4;

#[async_trait]
impl Pages for Stripe {
    async fn batch(&self, filter: &Filter, cursor: Option<&str>) -> Result<Batch> {
        let words = [filter.text.trim(), filter.customer.trim()].into_iter().find(|words| !words.is_empty());
        let after = |cursor: &str| cursor.split_once(':').map(|(_, id)| id.to_owned()).filter(|id| !id.is_empty());
        match (cursor, words) {
            (None, Some(words)) => self.looked_up(filter, words).await,
            (Some(cursor), _) if cursor.starts_with(REFUNDS) => self.refunded_since(filter, after(cursor)).await,
            _ => self.newest(filter, cursor.and_then(after)).await,
        }
    }
}

impl Stripe {
    async fn newest(&self, filter: &Filter, after: Option<String>) -> Result<Batch> {
        let parameters = [paging(after.as_deref()), created(filter.since.max(filter.changed_since), filter.before)];
        let list = self.charges("charges", parameters.concat()).await?;
        let next = match last_if_more(&list) {
            Some(id) => Some(format!("{CHARGES}{id}")),
            None => (filter.changed_since > filter.since).then(|| REFUNDS.to_owned()),
        };
        Ok(Batch { orders: self.orders_of(each(&list["data"])).await?, next, ..Batch::default() })
    }

    /// Lists the payments that have had a refund since `changed_since`, however old they are.
    async fn refunded_since(&self, filter: &Filter, after: Option<String>) -> Result<Batch> {
        let parameters = [paging(after.as_deref()), created(filter.changed_since, None)].concat();
        let list = self.expanded("refunds", parameters, "data.charge.").await?;
        let charges = each(&list["data"]).iter().map(|refund| refund["charge"].clone()).filter(Value::is_object);
        let next = last_if_more(&list).map(|id| format!("{REFUNDS}{id}"));
        Ok(Batch { orders: self.orders_of(&Vec::from_iter(charges)).await?, next, ..Batch::default() })
    }

    async fn looked_up(&self, filter: &Filter, words: &str) -> Result<Batch> {
        let has_matched_text = filter.customer.trim().is_empty();
        let mut charges = Vec::new();
        if !filter.text.trim().is_empty() && !words.contains('@') {
            charges = without_search(self.charges_named(words).await)?;
        }
        if is_id(words) {
            return Ok(Batch { orders: self.orders_of(&charges).await?, has_matched_text, ..Batch::default() });
        }
        let most = || ("limit", MOST_LOOKED_UP.to_owned());
        let (mut sessions, mut customers) = (None, None);
        if words.len() <= LONGEST_VALUE && words.contains('@') {
            let parameters = vec![most(), ("customer_details[email]", words.to_owned())];
            sessions = without_search(self.read_if_allowed("checkout/sessions", parameters).await)?;
        }
        // Stripe matches no part that is shorter than three characters.
        if words.len() <= LONGEST_VALUE && words.chars().count() >= 3 {
            let query = ["email", "name", "phone"].map(|field| format!("{field}~{}", quoted(words))).join(" OR ");
            let parameters = vec![most(), ("query", query)];
            customers = without_search(self.read_if_allowed("customers/search", parameters).await)?;
        }
        let (sessions, customers) = (sessions.unwrap_or_default(), customers.unwrap_or_default());
        let owners = |list: &Value, field: &str, name: &'static str| {
            Vec::from_iter(each(&list["data"]).iter().filter_map(|it| Some((name, text(&it[field])?))))
        };
        let owners = [owners(&sessions, "payment_intent", "payment_intent"), owners(&customers, "id", "customer")];
        let mut requests = Vec::new();
        for owner in owners.concat() {
            let parameters = [paging(None), created(filter.since, filter.before), vec![owner]];
            requests.push(self.charges("charges", parameters.concat()));
        }
        let lists: Vec<_> = stream::iter(requests).buffered(AT_ONCE).try_collect().await?;
        charges.extend(lists.iter().flat_map(|list| each(&list["data"])).cloned());
        let orders = self.orders_of(&charges).await?;
        Ok(Batch { orders, next: Some(CHARGES.into()), has_matched_text, ..Batch::default() })
    }

    async fn orders_of(&self, charges: &[Value]) -> Result<Vec<Order>> {
        let mut orders = Vec::new();
        for charge in charges {
            orders.push(self.order_of(charge).await?);
        }
        Ok(orders)
    }
}

/// Stripe's search is not offered in every country, and a list can do without it.
fn without_search<T: Default>(found: Result<T>) -> Result<T> {
    match found {
        Err(error) if error.code == Code::UpstreamError => Ok(T::default()),
        found => found,
    }
}

fn created(since: Option<i64>, before: Option<i64>) -> Parameters {
    let bounds = [("created[gte]", since), ("created[lt]", before)];
    bounds.into_iter().filter_map(|(name, time)| Some((name, next_second(time?).max(0).to_string()))).collect()
}
