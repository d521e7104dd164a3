//! What a shop says of an order beside its number, customer, status, amount and date. All of it may be missing.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use salver_core::clock::Millis;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::order::fold;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(rename = "OrderParticulars", optional_fields)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// Stands in for the mail address of a live order that is stored, so that a purge by that address finds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub email_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phone: Option<String>,
    /// Where it goes, on one line and with its postcode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Item>>", optional)]
    pub items: Vec<Item>,
    /// The part of the order's amount that paid for delivery.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    pub shipping: Option<Decimal>,
    /// All of the tax, whether or not the prices include it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    pub tax: Option<Decimal>,
    /// All discounts as a positive sum, those on single lines included.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    pub discount: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracking: Option<String>,
    /// An imported file's other columns, by their headers.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[ts(type = "Record<string, string>", optional)]
    pub other: BTreeMap<String, String>,
    /// The refunds that a live shop lists. It is absent where only their total is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refunds: Option<Vec<ShopRefund>>,
    /// What a live shop needs to refund this order, such as its own ids. It is never stored or shown.
    #[serde(skip)]
    #[ts(skip)]
    pub for_refund: Value,
    /// Whether a live shop has it as a test among its real orders.
    #[serde(skip)]
    #[ts(skip)]
    pub is_test: bool,
}

impl Details {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn digest_of_email(&self) -> Option<String> {
        self.email.as_deref().map(email_digest).or_else(|| self.email_digest.clone())
    }

    /// Keeps the lines and the sums, which later refunds need. Other columns go, since any of them may be personal.
    pub(super) fn without_person(self) -> Self {
        let Self { items, shipping, tax, discount, .. } = self;
        Self { items, shipping, tax, discount, ..Self::default() }
    }
}

pub(super) fn email_digest(email: &str) -> String {
    salver_core::ids::digest(fold(email))
}

/// One line of an order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(rename = "OrderItem", optional_fields)]
pub struct Item {
    /// Tickets refer to a line by this, so it stays the same for as long as the order has the line.
    pub line_id: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sku: Option<String>,
    pub quantity: u32,
    /// The price of one, before discounts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    pub unit_price: Option<Decimal>,
    /// The discount on the whole line, as a positive sum.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    pub discount: Option<Decimal>,
    /// What the buyer paid for the whole line, after all discounts and with tax, where the shop says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    pub paid: Option<Decimal>,
    /// The order's lines bear different taxes, and its file leaves open which are this one's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(skip)]
    pub is_tax_unknown: bool,
    /// How many the shop says that it has refunded. Salver's own tickets are counted apart.
    #[serde(skip_serializing_if = "is_zero")]
    #[ts(as = "Option<u32>", optional)]
    pub refunded_in_shop: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// A refund as a live shop has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ShopRefund {
    pub id: Option<String>,
    /// A positive sum, in the order's currency.
    #[ts(type = "string")]
    pub amount: Decimal,
    pub state: RefundState,
    pub at: Option<Millis>,
    pub reason: Option<String>,
    /// The key that Salver sent with it, by which it is found when the shop's answer was lost.
    pub key: Option<String>,
    /// The shop's words for why it failed.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum RefundState {
    /// The shop has it in its books, and does not say that money has moved.
    Recorded,
    Pending,
    Paid,
    Failed,
}
