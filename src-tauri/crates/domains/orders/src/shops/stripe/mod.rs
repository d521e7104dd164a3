//! Stripe. An order is a payment, and its number is the id of its PaymentIntent, or of its charge if it has none.

mod api;
mod find;
mod items;
mod list;
mod payment;
mod refund;
mod units;

use async_trait::async_trait;
use reqwest::Url;
use salver_core::{Code, Error, Result, Services};
use salver_remote::is_loopback;

use self::api::Stripe;
use super::account::Access;
use super::rest::{each, matches_nothing};
use super::{KnownTickets, Quote, RefundRequest, Shop, pages};
use crate::details::ShopRefund;
use crate::{Filter, Order, Page, Paging};

const NAME: &str = "Stripe";
const ADDRESS: &str = "https://api.stripe.com";

/// What a restricted key can be denied, and what is then missing.
const OPTIONAL: [(&str, &str); 4] = [
    ("checkout/sessions", "Checkout Sessions, so their payments have no items"),
    ("invoices", "Invoices, so their payments have no items"),
    ("customers", "Customers, so only the name and mail address on a payment itself are known"),
    ("payment_intents", "Payment Intents, so some order numbers are not found"),
];

/// A key for Stripe goes nowhere but to Stripe, or to a stand-in on this machine.
pub(super) fn address(typed: &str) -> Result<String> {
    let is_local = Url::parse(typed).is_ok_and(|url| url.host_str().is_some_and(is_loopback));
    match typed.trim_end_matches('/') {
        "" | ADDRESS => Ok(ADDRESS.into()),
        local if is_local => Ok(local.into()),
        _ => Err(Error::invalid("Stripe needs no address. Leave it empty.")),
    }
}

pub(super) async fn open(services: &Services, access: Access) -> Result<Box<dyn Shop>> {
    let wrong = match access.key.expose().split_once('_') {
        Some(("rk" | "sk", _)) => return Ok(Box::new(Stripe::open(services, access).await?)),
        Some(("pk", _)) => "This is a publishable key, which cannot read payments",
        Some(("whsec", _)) => "This is a webhook's signing secret",
        _ => "This is not one of Stripe's API keys",
    };
    Err(Error::new(Code::NotSetUp, format!("{wrong}. Create a restricted key, which starts with rk_.")))
}

#[async_trait]
impl Shop for Stripe {
    fn name(&self) -> &str {
        NAME
    }

    fn source(&self) -> String {
        self.source.clone()
    }

    async fn get(&self, order_no: &str) -> Result<Order> {
        let charge = self.charge_of(order_no).await?;
        let mut order = self.order_of(&charge).await?;
        self.add_items(&mut order, &charge).await?;
        Ok(order)
    }

    async fn search(&self, filter: &Filter, paging: Paging, tickets: &KnownTickets) -> Result<Page<Order>> {
        if matches_nothing(filter, tickets) {
            return Ok(paging.of(Vec::new(), 0));
        }
        pages::search(self, filter, paging, tickets).await
    }

    async fn quote(&self, request: RefundRequest<'_>) -> Result<Quote> {
        refund::quote(request)
    }

    async fn refund(&self, request: RefundRequest<'_>, _: &Quote) -> Result<ShopRefund> {
        self.send_refund(request).await
    }

    async fn test(&self) -> Result<String> {
        let one = || vec![("limit", "1".to_owned())];
        let newest = match each(&self.charges("charges", one()).await?["data"]).first() {
            Some(charge) => {
                let Order { id, amount, currency, .. } = self.order_of(charge).await?;
                format!("Its newest payment is {id}, of {}.", crate::order::grouped_money(amount, currency.as_deref()))
            }
            None => "It has no payments yet.".into(),
        };
        let mode = if self.is_test_mode { "test mode: no real money moves" } else { "live mode: refunds are real" };
        let mut finding = format!("Stripe answers, in {mode}. {newest}");
        for (path, loss) in OPTIONAL {
            if self.read_if_allowed(path, one()).await?.is_none() {
                finding += &format!(" The key may not read {loss}.");
            }
        }
        Ok(finding)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_goes_only_to_stripe_or_this_machine() {
        assert_eq!(super::address("").unwrap(), "https://api.stripe.com");
        assert_eq!(super::address("https://api.stripe.com/").unwrap(), "https://api.stripe.com");
        assert_eq!(super::address("http://127.0.0.1:4242/").unwrap(), "http://127.0.0.1:4242");
        for other in ["https://shop.example.test", "https://api.stripe.com.example.test", "my shop"] {
            assert!(super::address(other).is_err(), "{other}");
        }
    }
}
