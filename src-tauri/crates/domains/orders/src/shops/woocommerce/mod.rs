//! WooCommerce, through version 3 of its REST API.

mod api;
mod find;
mod list;
mod order;
mod refund;

use async_trait::async_trait;
use reqwest::Url;
use salver_core::{Error, Result, Services};

use self::api::WooCommerce;
use self::list::Listing;
use super::account::Access;
use super::rest::matches_nothing;
use super::{KnownTickets, Quote, RefundRequest, Shop, pages};
use crate::details::ShopRefund;
use crate::order::{grouped, grouped_money};
use crate::{Filter, Order, Page, Paging};

const NAME: &str = "WooCommerce";

/// Returns the site's own address, given that of any page of its dashboard or its API.
pub(super) fn address(typed: &str) -> Result<String> {
    let whole = if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
    let mut url = Url::parse(&whole).map_err(|_| Error::invalid("Type your site's address, such as example.com."))?;
    let is_inside = |part: &&str| matches!(*part, "wp-admin" | "wp-json") || part.ends_with(".php");
    let folder = Vec::from_iter(url.path().split('/').take_while(|part| !is_inside(part))).join("/");
    url.set_path(&folder);
    url.set_query(None);
    url.set_fragment(None);
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

pub(super) async fn open(services: &Services, access: Access) -> Result<Box<dyn Shop>> {
    Ok(Box::new(WooCommerce::open(services, access).await?))
}

#[async_trait]
impl Shop for WooCommerce {
    fn name(&self) -> &str {
        NAME
    }

    fn source(&self) -> String {
        self.source.clone()
    }

    async fn get(&self, order_no: &str) -> Result<Order> {
        self.whole_order(self.find(order_no).await?).await
    }

    async fn search(&self, filter: &Filter, paging: Paging, tickets: &KnownTickets) -> Result<Page<Order>> {
        if matches_nothing(filter, tickets) {
            return Ok(paging.of(Vec::new(), 0));
        }
        let listing = Listing { shop: self, reads_refunds: paging.limit() == Paging::EVERYTHING.limit() };
        pages::search(&listing, filter, paging, tickets).await
    }

    async fn quote(&self, request: RefundRequest<'_>) -> Result<Quote> {
        self.quote_refund(request).await
    }

    async fn refund(&self, request: RefundRequest<'_>, quote: &Quote) -> Result<ShopRefund> {
        self.send_refund(request, quote).await
    }

    async fn test(&self) -> Result<String> {
        let list = self.list("orders", vec![("per_page", "1".into())]).await?;
        let Some(newest) = list.entries.first() else { return Ok("WooCommerce answers. It has no orders yet.".into()) };
        let Order { id, amount, currency, .. } = self.order_in(newest, None)?;
        let count = list.total.map(|total| format!(" Orders: {}.", grouped(total))).unwrap_or_default();
        Ok(format!(
            "WooCommerce answers.{count} The newest is {id}, of {}.",
            grouped_money(amount, currency.as_deref())
        ))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_site_is_found_in_whatever_is_pasted() {
        let cases = [
            ("Shop.Example.test", "https://shop.example.test"),
            ("shop.example.test:8443/", "https://shop.example.test:8443"),
            ("https://example.test/store/", "https://example.test/store"),
            ("example.test/store/wp-admin/admin.php?page=wc-settings#keys", "https://example.test/store"),
            ("https://example.test/wp-json/wc/v3/orders", "https://example.test"),
            ("https://example.test/wp-login.php?redirect_to=x", "https://example.test"),
        ];
        for (typed, site) in cases {
            assert_eq!(super::address(typed).unwrap(), site);
        }
        assert!(super::address("").is_err() && super::address("my shop").is_err());
    }
}
