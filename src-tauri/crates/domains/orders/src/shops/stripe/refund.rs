//! Refunds a charge. Stripe knows only the amount, so the items stay on Salver's ticket.

use rust_decimal::{Decimal, RoundingStrategy};
use salver_core::text::clip;
use salver_core::{Code, Error, Result};
use salver_remote::endpoint::Request;
use salver_remote::{Fault, FaultKind};
use serde_json::json;

use super::api::Stripe;
use super::find::LONGEST_VALUE;
use super::payment::{KEY, REASON, refund_in};
use super::units::Units;
use crate::details::ShopRefund;
use crate::money;
use crate::reason::ReasonCode;
use crate::refund::portion::{Basis, Portion};
use crate::shops::rest::{encoded, json_in, send_patiently, sentence, text};
use crate::shops::{Payout, Quote, RefundRequest};

const CAUTIONS: [(&str, &str); 3] = [
    ("isTest", "This payment is in Stripe's test mode, so the money is not real."),
    ("hasInvoice", "This payment is for an invoice. The refund makes no credit note, and ends no subscription."),
    ("hasTransfer", "This payment was passed on to a connected account. You pay the refund, and it keeps its share."),
];

pub(super) fn quote(request: RefundRequest) -> Result<Quote> {
    let (known, portion) = (&request.order.details.for_refund, payable(request)?);
    let mut cautions: Vec<_> =
        CAUTIONS.iter().filter(|(fact, _)| known[fact] == true).map(|(_, words)| (*words).to_owned()).collect();
    if portion.amount != request.portion.amount {
        let exact = money(request.portion.amount, request.order.currency.as_deref());
        cautions.push(format!("These items come to {exact}, which is rounded down to a sum that Stripe can pay."));
    }
    Ok(Quote {
        request: json!(form(RefundRequest { portion: &portion, ..request })?),
        destination: format!("Stripe: {}", known["method"].as_str().unwrap_or_default()),
        payout: Payout::Shop,
        cautions,
        portion,
    })
}

/// Rounds the price of items down to a sum that Stripe can pay. A sum that the caller chose is never changed.
fn payable(RefundRequest { order, portion, most, .. }: RefundRequest) -> Result<Portion> {
    let finest = Units::of(order.currency.as_deref()).finest;
    let odd = portion.amount - portion.amount.round_dp_with_strategy(finest, RoundingStrategy::ToZero);
    let mut portion = portion.clone();
    if odd.is_zero() || portion.amount == most {
        return Ok(portion);
    }
    if portion.basis != Basis::Lines || odd == portion.amount {
        let (step, amount) = (money(Decimal::new(1, finest), order.currency.as_deref()), portion.amount);
        return Err(Error::invalid(format!("Stripe refunds in steps of {step}, so it cannot pay {amount}.")));
    }
    portion.amount -= odd;
    if let Some(largest) = portion.lines.iter_mut().filter_map(|line| line.amount.as_mut()).max() {
        *largest -= odd;
    }
    Ok(portion)
}

fn form(RefundRequest { order, portion, reason, code, key, .. }: RefundRequest) -> Result<String> {
    let charge =
        text(&order.details.for_refund["charge"]).ok_or_else(|| Error::internal("The order has no charge."))?;
    let minor = Units::of(order.currency.as_deref()).minor(portion.amount);
    let minor = minor.ok_or_else(|| Error::invalid(format!("Stripe cannot pay {}.", portion.amount)))?;
    let (key_name, reason_name) = (format!("metadata[{KEY}]"), format!("metadata[{REASON}]"));
    let mut fields = vec![
        ("charge", charge),
        ("amount", minor.to_string()),
        (key_name.as_str(), key.to_owned()),
        (reason_name.as_str(), clip(reason, LONGEST_VALUE - 1)),
    ];
    fields.extend(code.and_then(stripes_reason).map(|reason| ("reason", reason.to_owned())));
    Ok(encoded(&fields))
}

fn stripes_reason(code: ReasonCode) -> Option<&'static str> {
    match code {
        ReasonCode::Duplicate => Some("duplicate"),
        // Stripe's `fraudulent` also blocks the card and the mail address, which is more than the owner approves.
        ReasonCode::Fraud | ReasonCode::Goodwill | ReasonCode::Other => None,
        _ => Some("requested_by_customer"),
    }
}

impl Stripe {
    pub async fn send_refund(&self, refund: RefundRequest<'_>) -> Result<ShopRefund> {
        let request = Request {
            method: "POST".into(),
            url: self.endpoint.at("refunds")?.into(),
            headers: vec![("Idempotency-Key".into(), refund.key.into())],
            body: Some(("application/x-www-form-urlencoded".into(), form(refund)?)),
        };
        let reply = send_patiently(&self.line, &request).await?;
        let (answer, status) = (json_in(&self.line, &reply), reply.status);
        let unknown = |what: &str| Fault::new(FaultKind::Unreachable, format!("Stripe {what}.")).after_sending();
        if status.is_success() {
            let made = refund_in(&answer, Units::of(refund.order.currency.as_deref()));
            return made.ok_or_else(|| unknown(&format!("answered {status}, but with no refund")));
        }
        let error = &answer["error"];
        if error["type"] == "idempotency_error" || error["code"] == "idempotency_key_in_use" {
            return Err(unknown("has had a request with this refund's key before"));
        }
        let (true, Some(said)) = (status.is_client_error(), text(&error["message"])) else {
            return Err(self.line.refusal(&request, &reply));
        };
        let (code, next) = match status.as_u16() {
            _ if error["code"] == "approval_required" => {
                (Code::Conflict, " Stripe wants an approval of its own: go on in its Dashboard, and not here.")
            }
            401 | 403 => (Code::NotSetUp, " The key needs Write for Charges and Refunds."),
            429 => (Code::Unavailable, ""),
            _ => (Code::Conflict, ""),
        };
        let message = format!("Stripe refused the refund: {} No money has moved.{next}", sentence(&said));
        Err(Error::new(code, message).quoting_outside_text())
    }
}
