//! Reads one of Shopify's orders, and turns it into Salver's.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rust_decimal::Decimal;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::refund::Refund;
use super::wire::{Connection, Priced, Sum, in_words, scaled, short_id, total};
use super::{CUSTOMERS_ARE_HIDDEN, Shopify};
use crate::details::{Details, Item, RefundState, ShopRefund};
use crate::shares::sum;
use crate::{Order, Status};

/// No order has this many pages of lines, so a cursor that leads further goes in a circle.
const MOST_PAGES_OF_LINES: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RawOrder {
    pub id: String,
    name: String,
    processed_at: Timestamp,
    cancelled_at: Option<Timestamp>,
    test: bool,
    taxes_included: bool,
    presentment_currency_code: String,
    display_financial_status: Option<String>,
    display_fulfillment_status: String,
    email: Option<String>,
    phone: Option<String>,
    billing_address: Option<Address>,
    shipping_address: Option<Address>,
    total_received_set: Sum,
    total_refunded_set: Sum,
    total_shipping_price_set: Sum,
    total_tax_set: Option<Sum>,
    total_discounts_set: Option<Sum>,
    disputes: Vec<Dispute>,
    fulfillments: Vec<Fulfillment>,
    refunds: Vec<Refund>,
    line_items: Connection<LineItem>,
}

#[derive(Default, Deserialize)]
struct Address {
    name: Option<String>,
    phone: Option<String>,
    formatted: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dispute {
    initiated_as: String,
    status: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fulfillment {
    status: String,
    tracking_info: Vec<Tracking>,
}

#[derive(Deserialize)]
struct Tracking {
    company: Option<String>,
    number: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LineItem {
    id: String,
    name: String,
    sku: Option<String>,
    quantity: u32,
    refundable_quantity: u32,
    original_unit_price_set: Sum,
    discount_allocations: Vec<Priced>,
    tax_lines: Vec<Priced>,
}

/// What an order carries in [`Details::for_refund`].
#[derive(Serialize, Deserialize)]
pub(super) struct ForRefund {
    pub id: String,
    pub cautions: Vec<String>,
}

impl Shopify {
    /// Reads the order with this id of Shopify's, with all of its lines.
    pub(super) async fn read_order(&self, id: &str) -> Result<Order> {
        #[derive(Deserialize)]
        struct Data {
            order: Option<RawOrder>,
        }
        let (mut lines, mut after) = (Vec::new(), None::<String>);
        for _ in 0..MOST_PAGES_OF_LINES {
            let document = document!("order", "order-fields", "refund-fields", "sum");
            let answer = self.client.read::<Data>(document, json!({"id": id, "afterLine": after})).await?;
            let mut raw = answer.data.order.ok_or_else(gone)?;
            lines.append(&mut raw.line_items.nodes);
            after = raw.line_items.next().map(str::to_owned);
            if after.is_none() {
                raw.line_items.nodes = lines;
                return Ok(raw.into_order(&self.client.access.source, answer.lacks_customers));
            }
        }
        Err(Error::new(Code::Unavailable, "Shopify's list of the order's lines does not end."))
    }
}

pub(super) fn gone() -> Error {
    Error::not_found("The order is no longer in Shopify.")
}

impl RawOrder {
    /// Whether the answer holds all of its lines and all of its refunds' transactions.
    pub fn is_whole(&self) -> bool {
        self.line_items.next().is_none() && self.refunds.iter().all(Refund::is_whole)
    }

    pub fn into_order(mut self, source: &str, lacks_customers: bool) -> Order {
        let billing = self.billing_address.take().unwrap_or_default();
        let shipping = self.shipping_address.take().unwrap_or_default();
        let currency = Some(self.presentment_currency_code.as_str());
        let shown = |sum: Sum| scaled(sum.amount(), currency);
        let refunds: Vec<_> = self.refunds.iter().map(|refund| refund.in_currency(currency)).collect();
        // Shopify also writes a refund, with no money in it, when a line is removed from an order.
        let refunds: Vec<_> = refunds.into_iter().filter(|it| !it.amount.is_zero() || it.key.is_some()).collect();
        let standing = refunds.iter().filter(|it| it.state != RefundState::Failed).map(|it| it.amount);
        // Shopify's own total may leave out a refund that is pending.
        let refunded = scaled(sum(&Vec::from_iter(standing)).max(self.total_refunded_set.amount()), currency);
        let amount = shown(self.total_received_set);
        let status = self.status(amount, refunded, &refunds);
        let address = if shipping.formatted.is_empty() { billing.formatted } else { shipping.formatted };
        let details = Details {
            email_digest: None,
            email: first_filled([self.email.clone()]),
            phone: first_filled([self.phone.clone(), shipping.phone, billing.phone]),
            address: first_filled([Some(address.join(", "))]),
            items: self.line_items.nodes.iter().map(|line| line.to_item(self.taxes_included, currency)).collect(),
            shipping: Some(shown(self.total_shipping_price_set)),
            tax: self.total_tax_set.map(shown),
            discount: self.total_discounts_set.map(shown),
            tracking: self.tracking(),
            other: self.remarks(lacks_customers),
            refunds: Some(refunds),
            for_refund: json!(ForRefund { id: self.id.clone(), cautions: self.cautions() }),
            is_test: self.test,
        };
        Order {
            id: self.name,
            customer: first_filled([billing.name, shipping.name]).unwrap_or_default(),
            status,
            amount,
            refunded_in_shop: refunded,
            currency: Some(self.presentment_currency_code),
            created_at: self.processed_at.as_millisecond(),
            sample: false,
            source: Some(source.to_owned()),
            details: Box::new(details),
        }
    }

    /// Cancelling an order does not close it here, since Shopify lets the refund be left for later.
    fn status(&self, received: Decimal, refunded: Decimal, refunds: &[ShopRefund]) -> Status {
        let is_spent = refunded >= received;
        // Only its ticket knows whether the owner has paid such a refund.
        let is_owners_to_pay = |it: &ShopRefund| it.state == RefundState::Recorded && it.key.is_some();
        if self.disputes.iter().any(Dispute::takes_the_money) {
            Status::Closed
        } else if is_spent && refunds.iter().any(|it| it.state == RefundState::Pending) {
            Status::Refunding
        } else if is_spent && !refunds.iter().any(is_owners_to_pay) {
            Status::Closed
        } else if self.fulfillments.iter().any(Fulfillment::has_left) {
            Status::Shipped
        } else {
            Status::Paid
        }
    }

    fn tracking(&self) -> Option<String> {
        let parcels = self.fulfillments.iter().filter(|it| it.has_left()).flat_map(|it| &it.tracking_info);
        let named = parcels.filter_map(|Tracking { company, number }| {
            Some(format!("{} {}", company.as_deref().unwrap_or_default(), number.as_deref()?).trim().to_owned())
        });
        first_filled([Some(Vec::from_iter(named).join(", "))])
    }

    /// What Salver's four statuses cannot say.
    fn remarks(&self, lacks_customers: bool) -> BTreeMap<String, String> {
        let disputes = self.disputes.iter().map(|it| in_words(&format!("{}: {}", it.initiated_as, it.status)));
        let remarks = [
            ("Payment", self.display_financial_status.as_deref().map(in_words)),
            ("Fulfillment", Some(in_words(&self.display_fulfillment_status))),
            ("Cancelled", self.cancelled_at.map(|at| salver_core::clock::local_instant(at.as_millisecond()))),
            ("Dispute", first_filled([Some(Vec::from_iter(disputes).join(", "))])),
            ("Test order", self.test.then(|| "yes".into())),
            ("Customer details", lacks_customers.then(|| CUSTOMERS_ARE_HIDDEN.into())),
        ];
        remarks.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    fn cautions(&self) -> Vec<String> {
        let cautions = [
            (self.test, "This is a test order, so the money is not real."),
            (self.cancelled_at.is_some(), "This order was cancelled in Shopify."),
            (self.disputes.iter().any(|it| it.status != "WON"), "The customer's bank is inquiring into this payment."),
        ];
        cautions.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words.to_owned()).collect()
    }
}

impl Dispute {
    /// A bank takes the money as soon as a chargeback opens, but not for an inquiry that is still open.
    fn takes_the_money(&self) -> bool {
        match self.status.as_str() {
            "WON" => false,
            "NEEDS_RESPONSE" | "UNDER_REVIEW" => self.initiated_as != "INQUIRY",
            _ => true,
        }
    }
}

impl Fulfillment {
    fn has_left(&self) -> bool {
        self.status == "SUCCESS"
    }
}

impl LineItem {
    fn to_item(&self, taxes_included: bool, currency: Option<&str>) -> Item {
        let unit_price = self.original_unit_price_set.amount();
        let discount = total(self.discount_allocations.iter().map(|it| it.set));
        let tax = if taxes_included { Decimal::ZERO } else { total(self.tax_lines.iter().map(|it| it.set)) };
        let paid = unit_price.saturating_mul(self.quantity.into()).saturating_sub(discount).saturating_add(tax);
        Item {
            is_tax_unknown: false,
            line_id: short_id(&self.id).to_owned(),
            name: self.name.clone(),
            sku: first_filled([self.sku.clone()]),
            quantity: self.quantity,
            unit_price: Some(scaled(unit_price, currency)),
            discount: (!discount.is_zero()).then(|| scaled(discount, currency)),
            paid: Some(scaled(paid, currency)),
            refunded_in_shop: self.quantity.saturating_sub(self.refundable_quantity),
        }
    }
}

fn first_filled(texts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    texts.into_iter().flatten().find(|text| !text.trim().is_empty())
}
