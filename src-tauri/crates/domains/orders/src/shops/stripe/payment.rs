//! Reads a charge as an order.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use salver_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::api::Stripe;
use super::units::Units;
use crate::details::{Details, RefundState, ShopRefund};
use crate::shares::sum;
use crate::shops::rest::{each, joined, text};
use crate::{Order, Status};

/// The names under which a refund's metadata keeps what Salver sent.
pub(super) const KEY: &str = "salver_key";
pub(super) const REASON: &str = "salver_reason";
/// Where shops and their plugins put their own order number in a payment's metadata.
pub(super) const NUMBER_KEYS: [&str; 5] = ["order_id", "order_number", "orderId", "order_no", "order"];

impl Stripe {
    /// The charge must have its refunds expanded. The order has no items yet.
    pub async fn order_of(&self, charge: &Value) -> Result<Order> {
        let refunds = match text(&charge["id"]) {
            Some(id) if charge["refunds"]["has_more"] == true => self.read_all("refunds", vec![("charge", id)]).await?,
            _ => each(&charge["refunds"]["data"]).to_vec(),
        };
        order_in(charge, &refunds, &self.source).ok_or_else(|| {
            Error::new(Code::UpstreamError, "Stripe sent a payment or a refund without its id, amount or date.")
        })
    }
}

pub(super) fn number_of(charge: &Value) -> Option<String> {
    text(&charge["payment_intent"]).or_else(|| text(&charge["id"]))
}

/// `refunds` are all of the charge's, newest first.
fn order_in(charge: &Value, refunds: &[Value], source: &str) -> Option<Order> {
    let currency = text(&charge["currency"])?.to_uppercase();
    let units = Units::of(Some(&currency));
    let captured = if charge["status"] == "succeeded" { charge["amount_captured"].as_i64()? } else { 0 };
    let refunds = of_captured(refunds, captured, charge["amount"].as_i64()?);
    let refunds: Vec<_> = refunds.iter().map(|refund| refund_in(refund, units)).collect::<Option<_>>()?;
    let total = |is_counted: fn(RefundState) -> bool| {
        sum(&Vec::from_iter(refunds.iter().filter(|it| is_counted(it.state)).map(|it| it.amount)))
    };
    let amount = units.amount(captured);
    let (refunded, pending) = (total(|it| it != RefundState::Failed), total(|it| it == RefundState::Pending));
    let refunded = if charge["refunded"] == true { amount } else { refunded };
    let (billing, shipping, customer) = (&charge["billing_details"], &charge["shipping"], &charge["customer"]);
    let (obstacle, tracking) = (obstacle(charge), text(&shipping["tracking_number"]));
    let status = if obstacle.is_some() || refunded >= amount && pending == Decimal::ZERO {
        Status::Closed
    } else if tracking.is_some() {
        Status::Shipped
    } else {
        Status::Paid
    };
    let shop_number = NUMBER_KEYS.iter().find_map(|key| text(&charge["metadata"][key]));
    let other = [("Payment", obstacle), ("Shop's number", shop_number), ("Description", text(&charge["description"]))];
    let details = Details {
        email: [&billing["email"], &charge["receipt_email"], &customer["email"]].into_iter().find_map(text),
        phone: [billing, shipping, customer].into_iter().find_map(|it| text(&it["phone"])),
        address: [shipping, billing].into_iter().find_map(|it| address(&it["address"])),
        tracking: tracking.and(joined(shipping, &["carrier", "tracking_number"], " ")),
        other: BTreeMap::from_iter(other.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)))),
        refunds: Some(refunds),
        for_refund: json!({
            "charge": charge["id"],
            "method": method(&charge["payment_method_details"]),
            "isTest": charge["livemode"] == false,
            "hasInvoice": !charge["invoice"].is_null(),
            "hasTransfer": !charge["transfer_data"].is_null(),
        }),
        ..Details::default()
    };
    Some(Order {
        id: number_of(charge)?,
        customer: [billing, shipping, customer].into_iter().find_map(|it| text(&it["name"])).unwrap_or_default(),
        status,
        amount,
        refunded_in_shop: refunded,
        currency: Some(currency),
        created_at: charge["created"].as_i64()?.checked_mul(1000)?,
        sample: false,
        source: Some(source.to_owned()),
        details: Box::new(details),
    })
}

/// Stripe lists the release of money that was authorised and never captured as a charge's first refund.
fn of_captured(refunds: &[Value], captured: i64, authorised: i64) -> &[Value] {
    let is_release =
        |first: &Value| first["amount"] == authorised.saturating_sub(captured) && first["metadata"][KEY].is_null();
    match refunds.split_last() {
        _ if captured == 0 => &[],
        Some((first, later)) if captured < authorised && is_release(first) => later,
        _ => refunds,
    }
}

/// Says why a charge cannot be refunded.
fn obstacle(charge: &Value) -> Option<String> {
    Some(match charge["status"].as_str() {
        Some("succeeded") if charge["disputed"] == true => "The customer has disputed it.".into(),
        Some("succeeded") if charge["captured"] == true => return None,
        Some("succeeded") => "It was authorised, and has not been captured.".into(),
        Some("pending") => "It has not arrived yet.".into(),
        _ => format!("It failed. {}", text(&charge["failure_message"]).unwrap_or_default()).trim_end().into(),
    })
}

pub(super) fn address(address: &Value) -> Option<String> {
    joined(address, &["line1", "line2", "city", "state", "postal_code", "country"], ", ")
}

fn method(details: &Value) -> String {
    let kind = details["type"].as_str().unwrap_or("original");
    let words = kind.trim_end_matches("_present").replace('_', " ");
    match text(&details[kind]["last4"]) {
        Some(digits) => format!("the {words} that ends in {digits}"),
        None => format!("the {words} payment method"),
    }
}

pub(super) fn refund_in(refund: &Value, units: Units) -> Option<ShopRefund> {
    let failure = text(&refund["failure_reason"]).map(|reason| reason.replace('_', " "));
    let (state, failure) = match refund["status"].as_str() {
        Some("succeeded") => (RefundState::Paid, None),
        Some("failed") => (RefundState::Failed, failure),
        Some("canceled") => (RefundState::Failed, Some("it was cancelled".to_owned())),
        // With `requires_action`, Stripe waits for the customer's bank details. A new status is not taken for paid.
        _ => (RefundState::Pending, None),
    };
    let own_reason = || text(&refund["reason"]).map(|reason| reason.replace('_', " "));
    Some(ShopRefund {
        id: Some(text(&refund["id"])?),
        amount: units.amount_in(&refund["amount"])?,
        state,
        at: refund["created"].as_i64().and_then(|seconds| seconds.checked_mul(1000)),
        reason: text(&refund["metadata"][REASON]).or_else(own_reason),
        key: text(&refund["metadata"][KEY]),
        failure,
    })
}
