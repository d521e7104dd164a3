//! Refunds an order, through its payment gateway if that can refund.

use rust_decimal::Decimal;
use salver_core::text::clip;
use salver_core::{Code, Error, Result};
use salver_remote::endpoint::Request;
use salver_remote::{Fault, FaultKind};
use serde_json::{Value, json};

use super::api::WooCommerce;
use super::order::{KEY, decimal, refund_in, refunds_path, with_tax};
use crate::details::{RefundState, ShopRefund};
use crate::refund::portion::Basis;
use crate::shares::{fraction, share_out, sum};
use crate::shops::rest::{each, json_in, sentence, text};
use crate::shops::{Payout, Quote, RefundRequest};

/// Bank transfer, cheque and cash on delivery.
const OFFLINE: [&str; 3] = ["bacs", "cheque", "cod"];
/// This code comes with status 500, after WooCommerce has deleted the refund again.
const REFUSED: &str = "woocommerce_rest_cannot_create_order_refund";

impl WooCommerce {
    pub async fn quote_refund(&self, request: RefundRequest<'_>) -> Result<Quote> {
        let known = &request.order.details.for_refund;
        let payout = self.payout(known["gateway"].as_str().unwrap_or_default()).await?;
        let gateway = text(&known["gatewayName"]).or_else(|| text(&known["gateway"]));
        let gateway = clip(gateway.as_deref().unwrap_or("no payment method"), 80);
        let mut cautions = vec!["WooCommerce may mail the customer about this refund, with its reason.".to_owned()];
        if known["isPaid"] == false {
            cautions
                .push("WooCommerce has no date of payment for this order. Check that the customer has paid.".into());
        }
        Ok(Quote {
            portion: request.portion.clone(),
            destination: format!("WooCommerce: {gateway}"),
            payout,
            cautions,
            // Without an amount WooCommerce records a refund of nothing, and by default it restocks damaged goods too.
            request: json!({
                "amount": request.portion.amount.to_string(),
                "reason": request.reason,
                "api_refund": payout == Payout::Shop,
                "api_restock": false,
                "line_items": line_items(request),
            }),
        })
    }

    async fn payout(&self, gateway: &str) -> Result<Payout> {
        if gateway.is_empty() || OFFLINE.contains(&gateway) {
            return Ok(Payout::Owner);
        }
        // The other fields hold each gateway's own keys.
        let gateways = match self.list("payment_gateways", vec![("_fields", "id,method_supports".into())]).await {
            // If the gateway cannot refund after all, WooCommerce refuses and says so.
            Err(error) if error.code == Code::NotSetUp => return Ok(Payout::Shop),
            gateways => gateways?.entries,
        };
        let can_refund =
            gateways.iter().find(|it| it["id"] == gateway).is_some_and(|it| match &it["method_supports"] {
                Value::Array(features) => features.iter().any(|feature| feature == "refunds"),
                // PHP writes a list from which an entry was removed as an object.
                Value::Object(features) => features.values().any(|feature| feature == "refunds"),
                _ => true,
            });
        Ok(if can_refund { Payout::Shop } else { Payout::Owner })
    }

    pub async fn send_refund(&self, refund: RefundRequest<'_>, quote: &Quote) -> Result<ShopRefund> {
        let RefundRequest { order, key, .. } = refund;
        // WooCommerce has no idempotency keys. The order was read just now, so it shows an earlier attempt.
        if let Some(made) = order.details.refunds.iter().flatten().find(|made| made.key.as_deref() == Some(key)) {
            return Ok(made.clone());
        }
        let (order_id, mut body) = (&order.details.for_refund["id"], quote.request.clone());
        body["meta_data"] = json!([{"key": KEY, "value": key}]);
        let request = Request {
            method: "POST".into(),
            url: self.url(&refunds_path(order_id)?, Vec::new())?.into(),
            headers: Vec::new(),
            body: Some(("application/json".into(), body.to_string())),
        };
        let reply = self.line.send(&request).await?;
        let (answer, status) = (json_in(&self.line, &reply), reply.status);
        if !status.is_success() {
            let (true, Some(said)) = (status.is_client_error() || answer["code"] == REFUSED, text(&answer["message"]))
            else {
                return Err(self.line.refusal(&request, &reply));
            };
            let (code, next) = match status.as_u16() {
                401 | 403 => (Code::NotSetUp, " The key needs the permission Read/Write."),
                429 => (Code::Unavailable, ""),
                _ => (Code::Conflict, ""),
            };
            let message = format!("WooCommerce refused the refund: {} No money has moved.{next}", sentence(&said));
            return Err(Error::new(code, message).quoting_outside_text());
        }
        let Some(made) = refund_in(&answer, order.decimals()) else {
            let message = format!("{} answered {status}, but with no refund.", self.line.host());
            return Err(Fault::new(FaultKind::Unreachable, message).after_sending());
        };
        if quote.payout != Payout::Shop || made.state == RefundState::Paid {
            return Ok(made);
        }
        // The answer leaves out `refunded_payment`. If the list cannot be read now, the ticket is followed later.
        let listed = self.refunds_of(order_id).await.unwrap_or_default();
        let listed = listed.iter().find(|it| it["id"] == answer["id"]);
        Ok(listed.and_then(|it| refund_in(it, order.decimals())).unwrap_or(made))
    }
}

/// Books the amount against the order's lines, so that WooCommerce's reports of items and tax stay right. They never
/// come to more than the amount.
fn line_items(RefundRequest { order, portion, .. }: RefundRequest) -> Vec<Value> {
    let (known, places) = (&order.details.for_refund, order.decimals());
    let prices = Vec::from_iter(portion.lines.iter().map(|line| line.amount.unwrap_or_default()));
    let shares = share_out(sum(&prices).min(portion.amount), &prices, places);
    let mut booked = Vec::new();
    for (wanted, share) in portion.lines.iter().zip(&shares) {
        if let Some(line) = each(&known["items"]).iter().find(|line| line["id"].as_u64() == wanted.line_id.parse().ok())
        {
            let mut entry = split(line, *share, places);
            entry["quantity"] = json!(wanted.quantity);
            booked.push(entry);
        }
    }
    // Only a refund of all that is left is known to be for the shipping and the fees.
    let charges = each(&known["charges"]).iter().filter_map(|line| Some((line, with_tax(line, places)?)));
    let (lines, amounts): (Vec<_>, Vec<_>) = charges.filter(|(_, amount)| *amount > Decimal::ZERO).unzip();
    if portion.basis == Basis::Rest && sum(&amounts) == portion.amount - sum(&shares) {
        booked.extend(lines.into_iter().zip(amounts).map(|(line, amount)| split(line, amount, places)));
    }
    booked
}

/// Divides an amount between a line's price and each of its taxes, as the line itself is divided.
fn split(line: &Value, amount: Decimal, places: u32) -> Value {
    let taxes: Vec<_> =
        each(&line["taxes"]).iter().filter_map(|it| Some((&it["id"], decimal(&it["total"])?))).collect();
    let weights = Vec::from_iter(taxes.iter().map(|(_, tax)| *tax));
    let whole = decimal(&line["total"]).unwrap_or_default().saturating_add(sum(&weights));
    let tax = fraction(amount, sum(&weights), whole, places).clamp(Decimal::ZERO, amount);
    let number = |sum: Decimal| sum.normalize().to_string().parse::<Value>().unwrap_or_default();
    let parts = taxes.iter().zip(share_out(tax, &weights, places));
    let parts = Vec::from_iter(parts.map(|((id, _), part)| json!({"id": id, "refund_total": number(part)})));
    json!({"id": line["id"], "refund_total": number(amount - tax), "refund_tax": parts})
}
