//! Shopify, through its GraphQL Admin API.

/// Joins an operation with the fragments that it uses, all from `queries/`.
macro_rules! document {
    ($($name:literal),+) => { concat!($(include_str!(concat!("queries/", $name, ".graphql"))),+) };
}

mod address;
mod client;
mod order;
mod quote;
mod refund;
mod search;
mod token;
mod wire;

use std::sync::atomic::AtomicU32;

use async_trait::async_trait;
use salver_core::text::clip;
use salver_core::{Code, Error, Result, Services};
use serde::Deserialize;
use serde_json::json;

pub(super) use self::address::address;
use self::client::Client;
use self::wire::Installation;
use super::account::Access;
use super::{KnownTickets, Quote, RefundRequest, Shop, pages};
use crate::details::ShopRefund;
use crate::{Filter, Order, Page, Paging};

const OLD_ORDERS_ARE_HIDDEN: &str =
    "Shopify hides orders that are over 60 days old, since the app lacks the scope read_all_orders.";
const CUSTOMERS_ARE_HIDDEN: &str =
    "Shopify withholds customers' details, since the app has no access to protected customer data.";

struct Shopify {
    client: Client,
    /// How many orders the next page of a list asks for.
    page_size: AtomicU32,
}

pub(super) async fn open(services: &Services, access: Access) -> Result<Box<dyn Shop>> {
    Ok(Box::new(Shopify { client: Client::new(services, access)?, page_size: search::FIRST_PAGE_SIZE.into() }))
}

#[async_trait]
impl Shop for Shopify {
    fn name(&self) -> &str {
        "Shopify"
    }

    fn source(&self) -> String {
        self.client.access.source.clone()
    }

    async fn get(&self, order_no: &str) -> Result<Order> {
        self.read_order(&self.find_id(order_no).await?).await
    }

    async fn search(&self, filter: &Filter, paging: Paging, tickets: &KnownTickets) -> Result<Page<Order>> {
        pages::search(self, filter, paging, tickets).await
    }

    async fn quote(&self, request: RefundRequest<'_>) -> Result<Quote> {
        self.quote_refund(request).await
    }

    async fn refund(&self, request: RefundRequest<'_>, quote: &Quote) -> Result<ShopRefund> {
        self.send_refund(request, quote).await
    }

    async fn test(&self) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Data {
            shop: Store,
            current_app_installation: Installation,
        }
        #[derive(Deserialize)]
        struct Store {
            name: String,
        }
        // A token keeps the scopes that it was issued with, and the owner may just have added one.
        self.client.forget_token().await;
        let Data { shop, current_app_installation: app } = self.client.read(document!("store"), json!({})).await?.data;
        let name = clip(&shop.name, 100);
        // The scope that writes also reads.
        if !app.has("write_orders") && !app.has("read_orders") {
            let message = format!(
                "{name} answers, but the app lacks the scopes read_orders and write_orders. Add them in Shopify, \
                 release the new version, and accept it in your store."
            );
            return Err(Error::new(Code::NotSetUp, message));
        }
        let ability = if app.has("write_orders") {
            "Salver can read and refund its orders."
        } else {
            "Salver can read its orders, but cannot refund them until the app has the scope write_orders."
        };
        let hidden = self.client.read::<search::Orders>(search::ORDERS, json!({"query": "", "first": 1})).await?;
        let limits = [
            (!app.has("read_all_orders")).then_some(OLD_ORDERS_ARE_HIDDEN),
            hidden.lacks_customers.then_some(CUSTOMERS_ARE_HIDDEN),
        ];
        let sentences: Vec<_> = [ability].into_iter().chain(limits.into_iter().flatten()).collect();
        Ok(format!("{name} answers. {}", sentences.join(" ")))
    }
}
