//! Finds orders with Shopify's search syntax, in which a user's text is always quoted.

use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use jiff::Timestamp;
use salver_core::clock::{HOUR, Millis};
use salver_core::text::clip;
use salver_core::{Error, Result};
use serde::Deserialize;
use serde_json::json;

use super::order::RawOrder;
use super::wire::{Connection, Installation};
use super::{CUSTOMERS_ARE_HIDDEN, OLD_ORDERS_ARE_HIDDEN, Shopify};
use crate::order::{fold, spellings};
use crate::shops::pages::{Batch, Pages};
use crate::{Filter, store};

pub(super) const ORDERS: &str = document!("orders", "order-fields", "refund-fields", "sum");
/// One more than a tool's page, and within the cost limit however Shopify prices it.
pub(super) const FIRST_PAGE_SIZE: u32 = 11;
const LARGEST_PAGE_SIZE: u32 = 100;
/// Shopify refuses a query of over 1,000 points.
const MOST_POINTS: u64 = 950;
const VISIBLE_AGE: Millis = 60 * 24 * HOUR;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Orders<Node = RawOrder> {
    current_app_installation: Installation,
    orders: Connection<Node>,
}

impl<Node> Orders<Node> {
    fn hides_old_ones(&self) -> bool {
        !self.current_app_installation.has("read_all_orders")
    }
}

impl Shopify {
    /// Returns Shopify's id of the order that has exactly this number, with or without its `#`.
    pub(super) async fn find_id(&self, order_no: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Named {
            id: String,
            name: String,
        }
        let (typed, shown) = (order_no.trim(), clip(order_no.trim(), 80));
        let bare = typed.trim_start_matches('#').trim_start();
        let query = format!("name:{} OR name:{}", phrase(&format!("#{bare}")), phrase(bare));
        let found: Orders<Named> = self.client.read(document!("names"), json!({"query": query})).await?.data;
        for spelling in spellings(typed) {
            match Vec::from_iter(found.orders.nodes.iter().filter(|it| fold(&it.name) == spelling))[..] {
                [] => {}
                [order] => return Ok(order.id.clone()),
                _ => {
                    let message = format!("Several orders in Shopify have the number \"{shown}\". Handle them there.");
                    return Err(Error::conflict(message));
                }
            }
        }
        let hidden = if found.hides_old_ones() { format!(" {OLD_ORDERS_ARE_HIDDEN}") } else { String::new() };
        Err(Error::not_found(format!("Shopify has no order \"{shown}\".{hidden}")).advise(store::CHECK_THE_NUMBER))
    }

    /// Shopify's prices grow no faster than a page does, and often far slower, so a long list can take larger pages.
    fn fit_page_size(&self, size: u32, cost: u64) {
        let fitting = u32::try_from(u64::from(size) * MOST_POINTS / cost.max(1)).unwrap_or(u32::MAX);
        self.page_size.store(fitting.clamp(1, LARGEST_PAGE_SIZE), Relaxed);
    }
}

#[async_trait]
impl Pages for Shopify {
    async fn batch(&self, filter: &Filter, cursor: Option<&str>) -> Result<Batch> {
        let size = self.page_size.load(Relaxed);
        let variables = json!({"query": query(filter), "first": size, "after": cursor});
        let answer = self.client.read::<Orders>(ORDERS, variables).await?;
        if let Some(cost) = answer.cost {
            self.fit_page_size(size, cost);
        }
        let (found, customer) = (answer.data, fold(&filter.customer));
        let next = found.orders.next().map(str::to_owned);
        let oldest_visible = self.client.services.clock.millis() - VISIBLE_AGE;
        let reaches_hidden = next.is_none() && filter.since.is_none_or(|since| since < oldest_visible);
        let has_text = !customer.is_empty() || !filter.text.trim().is_empty();
        let notes = [
            (has_text && cursor.is_none() && found.orders.nodes.is_empty())
                .then_some("Shopify finds only whole words."),
            (reaches_hidden && found.hides_old_ones()).then_some(OLD_ORDERS_ARE_HIDDEN),
            // Every page would say this, and only equal notes are merged.
            (answer.lacks_customers && has_text && cursor.is_none()).then_some(CUSTOMERS_ARE_HIDDEN),
        ];
        let notes: Vec<_> = notes.into_iter().flatten().collect();
        let mut orders = Vec::new();
        for raw in found.orders.nodes {
            orders.push(if raw.is_whole() {
                raw.into_order(&self.client.access.source, answer.lacks_customers)
            } else {
                self.read_order(&raw.id).await?
            });
        }
        // Shopify has no filter for a name alone, so it has also found the name in products and streets.
        orders.retain(|order| order.customer.is_empty() || fold(&order.customer).contains(&customer));
        let note = (!notes.is_empty()).then(|| notes.join(" "));
        let remark = (answer.lacks_customers && !has_text).then(|| CUSTOMERS_ARE_HIDDEN.to_owned());
        Ok(Batch { orders, next, total: None, has_matched_text: true, note, remark })
    }
}

fn query(filter: &Filter) -> String {
    let (text, customer) = (filter.text.trim(), filter.customer.trim());
    let words: Vec<_> = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).map(term).collect();
    let text = match &words[..] {
        _ if text.is_empty() => None,
        [] => Some(term(text)),
        [word] => Some(word.clone()),
        // A number or a SKU may have a space in it.
        words => Some(format!("(name:{0} OR sku:{0} OR ({1}))", phrase(text), words.join(" AND "))),
    };
    // Shopify's times are whole seconds. The bounds take in the whole second, and Salver trims the rest.
    let time = |term: &str, at: Option<Millis>| Some(format!("{term}'{:.0}'", Timestamp::from_millisecond(at?).ok()?));
    let terms = [
        text,
        (!customer.is_empty()).then(|| phrase(customer)),
        time("processed_at:>=", filter.since),
        time("processed_at:<=", filter.before),
        time("updated_at:>=", filter.changed_since),
    ];
    Vec::from_iter(terms.into_iter().flatten()).join(" AND ")
}

fn term(word: &str) -> String {
    let is_mail = word.split_once('@').is_some_and(|(user, domain)| !user.is_empty() && domain.contains('.'));
    let word = phrase(word);
    if is_mail { format!("email:{word}") } else { format!("({word} OR name:{word} OR sku:{word})") }
}

fn phrase(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_stays_inside_its_phrase() {
        let filter = Filter { customer: "a\\\" OR\nid:>0".into(), since: Some(1500), ..Filter::default() };
        assert_eq!(query(&filter), r#""a\\\" OR id:>0" AND processed_at:>='1970-01-01T00:00:01Z'"#);
        let filter = Filter { text: " ann@example.test ".into(), ..Filter::default() };
        assert_eq!(query(&filter), r#"email:"ann@example.test""#);
    }
}
