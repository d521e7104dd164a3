//! Finds the charge that an id or a shop's order number stands for.

use std::collections::BTreeSet;

use salver_core::{Error, Result};
use serde_json::Value;

use super::NAME;
use super::api::{Stripe, paging};
use super::payment::{NUMBER_KEYS, number_of};
use crate::shops::rest::{each, no_such_order, text};

/// Stripe keeps no longer value in metadata.
pub(super) const LONGEST_VALUE: usize = 500;
/// A query repeats the number ten times, and its length is limited too.
const LONGEST_NUMBER: usize = 100;

impl Stripe {
    pub async fn charge_of(&self, order_no: &str) -> Result<Value> {
        let mut charges = self.charges_named(order_no).await?;
        if charges.iter().any(has_not_failed) {
            charges.retain(has_not_failed);
        }
        if charges.len() > 1 {
            let ids = Vec::from_iter(charges.iter().filter_map(number_of)).join(", ");
            return Err(Error::conflict(format!("Stripe has several payments with this order number: {ids}."))
                .advise("Use the id of the one that is meant."));
        }
        let hint = "It takes the id of a payment (pi_…, ch_…) or of a paid Checkout Session (cs_…), or an order \
                    number that the shop has put in the payment's metadata.";
        charges.pop().ok_or_else(|| no_such_order(NAME, order_no, hint))
    }

    /// Returns one charge for each payment that has this id or order number.
    pub async fn charges_named(&self, order_no: &str) -> Result<Vec<Value>> {
        let bare = order_no.trim().trim_start_matches('#').trim_start();
        let ids = if is_id(bare) { BTreeSet::from([bare.to_owned()]) } else { self.ids_with_number(bare).await? };
        let mut charges = Vec::new();
        for id in ids {
            charges.extend(self.charge_with_id(&id).await?);
        }
        Ok(charges)
    }

    async fn charge_with_id(&self, id: &str) -> Result<Option<Value>> {
        if !is_id(id) {
            return Ok(None);
        }
        let intent = if id.starts_with("pi_") {
            Some(id.to_owned())
        } else if id.starts_with("cs_") {
            let session = self.read(&format!("checkout/sessions/{id}"), Vec::new()).await?;
            match text(&session["invoice"]).filter(|id| session["payment_intent"].is_null() && is_plain(id)) {
                // A session that starts a subscription is paid through its first invoice.
                Some(invoice) => text(&self.read(&format!("invoices/{invoice}"), Vec::new()).await?["payment_intent"]),
                None => text(&session["payment_intent"]),
            }
        } else {
            let charge = self.expanded(&format!("charges/{id}"), Vec::new(), "").await?;
            match text(&charge["payment_intent"]) {
                Some(intent) if !has_not_failed(&charge) => Some(intent),
                _ => return Ok(charge.is_object().then_some(charge)),
            }
        };
        let Some(intent) = intent else { return Ok(None) };
        // A payment has a charge for each attempt, and at most one of them did not fail.
        let attempts = self.charges("charges", vec![("payment_intent", intent)]).await?;
        let attempts = each(&attempts["data"]);
        Ok(attempts.iter().find(|charge| has_not_failed(charge)).or(attempts.first()).cloned())
    }

    async fn ids_with_number(&self, number: &str) -> Result<BTreeSet<String>> {
        if number.is_empty() || number.len() > LONGEST_NUMBER {
            return Ok(BTreeSet::new());
        }
        let spellings = [quoted(number), quoted(&format!("#{number}"))];
        let clauses = NUMBER_KEYS.map(|key| spellings.each_ref().map(|it| format!("metadata[\"{key}\"]:{it}")));
        let query = [paging(None), vec![("query", clauses.concat().join(" OR "))]].concat();
        let mut found = self.read("charges/search", query.clone()).await?;
        // Metadata that was put on a PaymentIntent after it was paid is not copied to its charge.
        if each(&found["data"]).is_empty() {
            found = self.read_if_allowed("payment_intents/search", query).await?.unwrap_or_default();
        }
        Ok(each(&found["data"]).iter().filter_map(number_of).collect())
    }
}

fn has_not_failed(charge: &Value) -> bool {
    charge["status"] != "failed"
}

pub(super) fn is_id(text: &str) -> bool {
    matches!(text.split_once('_'), Some(("pi" | "ch" | "py" | "cs", rest)) if !rest.is_empty()) && is_plain(text)
}

/// Whether the text can stand in a path as it is.
fn is_plain(text: &str) -> bool {
    text.len() <= 255 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Writes a value of Stripe's search language.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " "))
}
