//! Lists orders, with as much of the filter applied by the site as it can take.

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use salver_core::{Code, Result};

use super::api::WooCommerce;
use crate::Filter;
use crate::shops::pages::{Batch, Pages};
use crate::shops::rest::{Parameters, next_second};

const AT_ONCE: usize = 4;

pub(super) struct Listing<'a> {
    pub shop: &'a WooCommerce,
    /// Whether to read each refund's date and items, at one request for each order that has refunds.
    pub reads_refunds: bool,
}

/// A cursor is a page's number. In a search for a SKU, a colon and the product's id follow it.
#[async_trait]
impl Pages for Listing<'_> {
    async fn batch(&self, filter: &Filter, cursor: Option<&str>) -> Result<Batch> {
        let cursor = cursor.unwrap_or("1");
        let (page, product) = cursor.split_once(':').map_or((cursor, None), |(page, id)| (page, Some(id)));
        let page: u32 = page.parse().unwrap_or(1);
        let (text, customer) = (filter.text.trim().trim_start_matches('#'), filter.customer.trim());
        let words = [text, customer].into_iter().find(|words| !words.is_empty());
        let mut parameters = dates(filter);
        parameters.extend(match product {
            Some(id) => Some(("product", id.to_owned())),
            None => words.map(|words| ("search", words.to_owned())),
        });
        let list = self.shop.page("orders", parameters, page).await?;
        if list.entries.is_empty() && cursor == "1" && !text.is_empty() {
            // The site's search does not look at SKUs.
            return Ok(Batch { next: self.product_with(text).await?.map(|id| format!("1:{id}")), ..Batch::default() });
        }
        let orders = if self.reads_refunds {
            let whole = Vec::from_iter(list.entries.into_iter().map(|order| self.shop.whole_order(order)));
            stream::iter(whole).buffered(AT_ONCE).try_collect().await?
        } else {
            list.entries.iter().map(|order| self.shop.order_in(order, None)).collect::<Result<_>>()?
        };
        let has_matched_text = customer.is_empty() && product.is_none();
        let is_exact = has_matched_text && filter.status.is_none() && !filter.without_open_ticket;
        let next = product.map_or_else(|| (page + 1).to_string(), |id| format!("{}:{id}", page + 1));
        Ok(Batch {
            orders,
            next: list.has_more.then_some(next),
            total: if is_exact { list.total } else { None },
            has_matched_text,
            ..Batch::default()
        })
    }
}

impl Listing<'_> {
    /// Orders are filtered by a product, and not by one of its variations.
    async fn product_with(&self, sku: &str) -> Result<Option<u64>> {
        let parameters = vec![("sku", sku.to_owned()), ("_fields", "id,parent_id".to_owned())];
        let products = match self.shop.list("products", parameters).await {
            // The key's user may see orders and not products.
            Err(error) if error.code == Code::NotSetUp => return Ok(None),
            products => products?.entries,
        };
        Ok(products.first().and_then(|it| it["parent_id"].as_u64().filter(|id| *id > 0).or(it["id"].as_u64())))
    }
}

/// All three bounds leave out their own second.
fn dates(filter: &Filter) -> Parameters {
    let bounds = [
        ("after", filter.since.map(|since| next_second(since) - 1)),
        ("before", filter.before.map(next_second)),
        ("modified_after", filter.changed_since.map(|since| next_second(since) - 1)),
    ];
    let written = |second: i64| Some(Timestamp::from_second(second.max(0)).ok()?.strftime("%FT%T").to_string());
    let bounds = bounds.into_iter().filter_map(|(name, second)| Some((name, written(second?)?)));
    bounds.chain([("dates_are_gmt", "true".to_owned())]).collect()
}
