//! Decides whether a backend can make a refund, sends it, and reads what the answer says became of it.

use salver_core::text::{clip, one_line};
use salver_core::{Error, Result};
use salver_remote::{Fault, FaultKind};
use serde_json::{Value, json};

use super::Backend;
use super::description::{Refund, RefundStatuses};
use super::place::{at, text_of};
use crate::details::{RefundState, ShopRefund};
use crate::shops::{Payout, Quote, RefundRequest, Shop};
use crate::{Order, money, tickets};

impl Backend {
    pub(super) async fn quote_refund(&self, wanted: RefundRequest<'_>) -> Result<Quote> {
        let (order, refund) = (wanted.order, self.described_refund()?);
        self.ensure_measured(order).await?;
        let mut cautions = Vec::new();
        if !refund.carries_amount(&self.description.fields) {
            // After an earlier ticket or refund, even all that is left is less than the order's amount.
            if wanted.portion.amount != order.amount {
                let [part, whole] =
                    [wanted.portion.amount, order.amount].map(|it| money(it, order.currency.as_deref()));
                return Err(Error::conflict(format!(
                    "{part} of order {} cannot be refunded here: the request names no amount, so {} would refund all \
                     {whole}. Add {{amount}} under [refund] in the API's description, as in \
                     body = {{ amount = \"{{amount}}\", reason = \"{{reason}}\" }}.",
                    order.id,
                    self.name()
                )));
            }
            cautions.push(format!("The request names no amount. Check that {} refunds the whole order.", self.name()));
        }
        let request = self.refund_request(wanted)?;
        Ok(Quote {
            portion: wanted.portion.clone(),
            destination: format!("{}: {} {}", self.name(), request.method, request.url),
            payout: if refund.statuses.paid.0.is_empty() { Payout::Unknown } else { Payout::Shop },
            cautions,
            request: json!(request),
        })
    }

    async fn ensure_measured(&self, order: &Order) -> Result<()> {
        let recorded = order.for_records();
        let tickets = self.services.db.read(move |db| tickets::of_order(db, &recorded)).await?;
        let Some((place, value)) = self.description.unmeasured_refund(order, &tickets) else { return Ok(()) };
        let shown = if value.is_array() { "a list".to_owned() } else { clip(&value.to_string(), 80) };
        let message = format!(
            "Order {} cannot be refunded here: the API has {shown} at \"{place}\", and how much was refunded is not \
             known. `refunded`, under [fields] in the API's description, must give the place of that amount.",
            order.id
        );
        Err(Error::conflict(message).quoting_outside_text())
    }

    pub(super) async fn send_refund(&self, wanted: RefundRequest<'_>) -> Result<ShopRefund> {
        let (line, refund, request) = (&self.line, self.described_refund()?, self.refund_request(wanted)?);
        let reply = line.send(&request).await?;
        let mut answer = serde_json::from_slice(&reply.body).unwrap_or_default();
        line.redactor.json(&mut answer);
        let is_refusal = refund.is_refusal(&answer);
        if !reply.status.is_success() && !is_refusal {
            return Err(line.refusal(&request, &reply));
        }
        let made = if is_refusal {
            Ok(failed(refund, &answer, wanted))
        } else if refund.id.is_none() && reply.body.trim_ascii_start().starts_with(b"<") {
            // A sign-in page, and some APIs' errors, come with 200.
            Err("a web page".to_owned())
        } else {
            self.refund_in(refund, &answer, wanted)
        };
        made.map_err(|doubt| {
            let message = format!("{} answered {}, but with {doubt}.", line.host(), reply.status);
            Fault::new(FaultKind::Unreachable, message).after_sending().quoting_outside_text()
        })
    }

    /// The error says what the answer has in place of what the description promises.
    fn refund_in(&self, refund: &Refund, answer: &Value, wanted: RefundRequest) -> Result<ShopRefund, String> {
        let state = match &refund.status {
            Some(place) => refund.statuses.state_of(&text_of(at(answer, place))).ok_or_else(|| {
                let found = clip(&at(answer, place).to_string(), 80);
                format!("{found} at \"{place}\", which is not among the refund's statuses")
            })?,
            None => RefundState::Recorded,
        };
        if state == RefundState::Failed {
            return Ok(failed(refund, answer, wanted));
        }
        let id = refund.id.as_ref().map(|place| match text_of(at(answer, place)) {
            id if id.is_empty() => Err(format!("no refund id at \"{place}\"")),
            id => Ok(id),
        });
        let id = id.transpose()?;
        let amount = match &refund.amount {
            Some(place) => {
                let stated = self.description.fields.amount_of(at(answer, place), wanted.order.currency.as_deref());
                stated.ok_or_else(|| format!("no amount at \"{place}\""))?.abs()
            }
            None => wanted.portion.amount,
        };
        Ok(ShopRefund { id, amount, state, at: None, reason: None, key: None, failure: None })
    }
}

/// Without words at the place of the failure, the whole answer stands for them.
fn failed(refund: &Refund, answer: &Value, wanted: RefundRequest) -> ShopRefund {
    let words = refund.failure.as_ref().map(|place| text_of(at(answer, place))).filter(|words| !words.is_empty());
    let failure = Some(one_line(&words.unwrap_or_else(|| answer.to_string())));
    let (amount, state) = (wanted.portion.amount, RefundState::Failed);
    ShopRefund { id: None, amount, state, at: None, reason: None, key: None, failure }
}

impl Refund {
    fn is_refusal(&self, answer: &Value) -> bool {
        self.refusals.iter().any(|refusal| refusal.iter().all(|(place, words)| words.has(&text_of(at(answer, place)))))
    }
}

impl RefundStatuses {
    fn state_of(&self, word: &str) -> Option<RefundState> {
        let states = [
            (&self.paid, RefundState::Paid),
            (&self.pending, RefundState::Pending),
            (&self.failed, RefundState::Failed),
        ];
        states.into_iter().find(|(words, _)| words.has(word)).map(|(_, state)| state)
    }
}
