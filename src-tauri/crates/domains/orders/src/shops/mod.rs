//! Live shops. While one is connected, orders come from it and refunds go to it. Tickets stay Salver's.

pub mod account;
mod follow;
mod known;
pub(crate) mod pages;
mod rest;
mod shopify;
mod stripe;
mod woocommerce;

use async_trait::async_trait;
use rust_decimal::Decimal;
use salver_core::Result;
use serde_json::Value;

pub(crate) use self::follow::Follower;
pub(crate) use self::known::KnownTickets;
use crate::details::ShopRefund;
use crate::reason::ReasonCode;
use crate::refund::portion::Portion;
use crate::tickets::Ticket;
use crate::{Filter, Order, Orders, Page, Paging};

#[async_trait]
pub(crate) trait Shop: Send + Sync {
    /// What cards and messages call it, such as "Stripe".
    fn name(&self) -> &str;

    /// What marks an order as this shop's. Its tickets are stored under this, so it never changes.
    fn source(&self) -> String;

    /// Whether [`Self::get`] lists an order's refunds, with their states and the keys that Salver sent.
    fn lists_refunds(&self) -> bool {
        true
    }

    /// Returns the order as the shop has it, whether or not the number was typed with its `#`. A shop that is down is
    /// `unavailable`, and never `not_found`.
    async fn get(&self, order_no: &str) -> Result<Order>;

    /// Returns the matching orders with `tickets` laid over them, newest first. A list that may be cut short says so.
    async fn search(&self, filter: &Filter, paging: Paging, tickets: &KnownTickets) -> Result<Page<Order>>;

    /// Works out what would be sent for a refund, and changes nothing. The request's key is empty.
    async fn quote(&self, request: RefundRequest<'_>) -> Result<Quote>;

    /// Sends the refund, whose portion is the quote's, and returns what the shop made of it. An error means that no refund
    /// was made, unless its code is `outcome_unknown`.
    async fn refund(&self, request: RefundRequest<'_>, quote: &Quote) -> Result<ShopRefund>;

    /// Tries the key by reading, and returns a sentence or two for the owner.
    async fn test(&self) -> Result<String>;
}

#[derive(Clone, Copy)]
pub(crate) struct RefundRequest<'a> {
    pub order: &'a Order,
    pub portion: &'a Portion,
    /// What is left of the order. No quote can be for more.
    pub most: Decimal,
    pub reason: &'a str,
    pub code: Option<ReasonCode>,
    /// Unique to this refund. The shop should keep it with the refund, so that it comes back as [`ShopRefund::key`].
    pub key: &'a str,
}

pub(crate) struct Quote {
    /// The request's portion, with the shop's own sums where it works them out. An amount that the caller gave stays.
    pub portion: Portion,
    /// For the card, such as "Stripe: the card that ends in 4242".
    pub destination: String,
    pub payout: Payout,
    /// What else the owner should know before approving, in sentences.
    pub cautions: Vec<String>,
    /// What would be sent, without credentials or the key. The card goes stale if this changes.
    pub request: Value,
}

/// Who pays the customer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Payout {
    Shop,
    /// The shop only records the refund, as for cash on delivery.
    Owner,
    /// An API's description does not say.
    Unknown,
}

impl Orders {
    /// Whether orders come from a live shop. It is true too if that shop's settings are broken.
    pub fn has_backend(&self) -> bool {
        self.has_description() || self.services.settings.current().has_section(account::SECTION)
    }

    /// Contacts nothing, and reads no secret.
    pub(crate) async fn source(&self) -> Result<Option<String>> {
        match self.shop_account()? {
            Some(account) => account.source().map(Some),
            None => self.described_source().await,
        }
    }

    pub(crate) async fn shop(&self) -> Result<Option<Box<dyn Shop>>> {
        match self.shop_account()? {
            Some(account) => account.open(&self.services, None).await.map(Some),
            None => Ok(self.backend().await?.map(|backend| Box::new(backend) as _)),
        }
    }

    /// Returns a live order with its tickets laid over it, and those tickets, newest first.
    pub(crate) async fn live_order(&self, shop: &dyn Shop, order_no: &str) -> Result<(Order, Vec<Ticket>)> {
        let order = shop.get(order_no).await?;
        let tickets = self.follow_order(shop, &order).await?;
        Ok((known::laid_over(order, &tickets), tickets))
    }
}
