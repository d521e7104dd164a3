//! Sends a refund, and reads its state. A refund of Shopify's has no state of its own: its transactions move the money.

use jiff::Timestamp;
use salver_core::text::{clip, one_line};
use salver_core::{Error, Result};
use serde::Deserialize;
use serde_json::json;

use super::Shopify;
use super::client::lost;
use super::wire::{Connection, Transaction, in_words, scaled, short_id, total};
use crate::details::{RefundState, ShopRefund};
use crate::shops::{Quote, RefundRequest};

/// Shopify does not show the idempotency key again, so the refund's note ends with this, the key and a `]`.
const KEY_MARK: &str = " [Salver ";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Refund {
    id: String,
    processed_at: Timestamp,
    note: Option<String>,
    transactions: Connection<Transaction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    refund_create: Created,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Created {
    refund: Option<Refund>,
    user_errors: Vec<UserError>,
}

#[derive(Deserialize)]
struct UserError {
    message: String,
}

impl Shopify {
    pub(super) async fn send_refund(&self, request: RefundRequest<'_>, quote: &Quote) -> Result<ShopRefund> {
        let mut input = quote.request.clone();
        input["note"] = format!("{}{KEY_MARK}{}]", request.reason, request.key).into();
        let (document, variables) =
            (document!("refund", "refund-fields", "sum"), json!({"input": input, "key": request.key}));
        let Created { refund, user_errors } = self.client.change::<Data>(document, variables).await?.data.refund_create;
        if let Some(refund) = refund {
            return Ok(refund.in_currency(request.order.currency.as_deref()));
        }
        let words = one_line(&Vec::from_iter(user_errors.into_iter().map(|it| it.message)).join("; "));
        let words = clip(words.trim_end_matches('.'), 500);
        let error = if words.is_empty() {
            lost("Shopify answered with neither a refund nor a refusal.")
        } else if ["idempoten", "in progress"].iter().any(|sign| words.to_lowercase().contains(sign)) {
            // Shopify has seen this key before, so it may have made the refund then.
            lost(format!("Shopify said: {words}."))
        } else {
            Error::conflict(format!("Shopify refused the refund: {words}. No money has moved."))
        };
        Err(error.quoting_outside_text())
    }
}

impl Refund {
    pub fn is_whole(&self) -> bool {
        self.transactions.next().is_none()
    }

    /// When only some of its transactions have failed, its amount is that of the others.
    pub fn in_currency(&self, currency: Option<&str>) -> ShopRefund {
        let transactions = self.transactions.nodes.iter().filter(|it| it.kind == "REFUND");
        let (failed, standing): (Vec<_>, Vec<_>) = transactions.partition(|it| it.has_failed());
        let state = if standing.is_empty() {
            RefundState::Failed
        } else if standing.iter().any(|it| it.status != "SUCCESS") {
            RefundState::Pending
        } else if standing.iter().any(|it| it.manual_payment_gateway) {
            RefundState::Recorded
        } else {
            RefundState::Paid
        };
        let failure = match failed.first() {
            Some(it) => {
                Some(it.error_code.as_deref().map_or_else(|| "the payment provider gave no reason".into(), in_words))
            }
            None => standing.is_empty().then(|| "it was recorded without a payment".into()),
        };
        let counted = if standing.is_empty() { failed } else { standing };
        let note = self.note.as_deref().unwrap_or_default();
        let marked = note.rsplit_once(KEY_MARK).and_then(|(reason, rest)| Some((reason, rest.split_once(']')?.0)));
        let reason = marked.map_or(note, |(reason, _)| reason).trim();
        ShopRefund {
            id: Some(short_id(&self.id).to_owned()),
            amount: scaled(total(counted.iter().map(|it| it.amount_set)), currency),
            state,
            at: Some(self.processed_at.as_millisecond()),
            reason: (!reason.is_empty()).then(|| reason.to_owned()),
            key: marked.map(|(_, key)| key.to_owned()),
            failure,
        }
    }
}
