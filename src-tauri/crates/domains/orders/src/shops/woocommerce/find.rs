//! Finds an order by the number that the customer sees. The API goes by ids, and a plugin may make the two differ.

use salver_core::{Error, Result};
use serde_json::Value;

use super::NAME;
use super::api::WooCommerce;
use super::order::number_of;
use crate::order::fold;
use crate::shops::rest::no_such_order;

const MOST_PAGES_OF_NUMBERS: u32 = 10;
const LONGEST_NUMBER: usize = 100;

impl WooCommerce {
    /// An order whose id is this number, and whose own number is another, is never taken: it may be someone else's.
    pub async fn find(&self, order_no: &str) -> Result<Value> {
        let typed = order_no.trim().trim_start_matches('#').trim_start();
        if typed.is_empty() || typed.len() > LONGEST_NUMBER {
            return Err(no_such_order(NAME, order_no, ""));
        }
        let is_it = |order: &Value| number_of(order).is_some_and(|it| fold(it.trim_start_matches('#')) == fold(typed));
        // Many plugins only put a prefix or a suffix around the id.
        let ids = typed.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
        let by_id = self.with_ids(ids.map(u64::from).collect()).await?;
        let mut found: Vec<_> = by_id.into_iter().filter(is_it).collect();
        if found.is_empty() {
            found = self.page("orders", vec![("search", typed.to_owned())], 1).await?.entries;
            found.retain(is_it);
        }
        let mut hint = "";
        for number in 1..=MOST_PAGES_OF_NUMBERS {
            if !found.is_empty() {
                break;
            }
            // Not every plugin lets its numbers be searched.
            let page = self.page("orders", vec![("_fields", "id,number".into())], number).await?;
            let ids = page.entries.iter().filter(|order| is_it(order)).filter_map(|order| order["id"].as_u64());
            found = self.with_ids(ids.collect()).await?;
            if !page.has_more || page.entries.iter().all(|order| number_of(order) == Some(order["id"].to_string())) {
                break;
            }
            if number == MOST_PAGES_OF_NUMBERS {
                hint = "If the site cannot search by order number, only its newest thousand orders can be found.";
            }
        }
        if found.len() > 1 {
            let message = format!("WooCommerce has {} orders with the number {typed}. Handle them there.", found.len());
            return Err(Error::conflict(message));
        }
        found.pop().ok_or_else(|| no_such_order(NAME, order_no, hint))
    }

    /// A list is asked for, since a 404 for one order could as well come from a site that is down.
    async fn with_ids(&self, ids: Vec<u64>) -> Result<Vec<Value>> {
        let ids: Vec<_> = ids.into_iter().filter(|id| *id > 0).map(|id| id.to_string()).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.page("orders", vec![("include", ids.join(","))], 1).await?.entries)
    }
}
