//! The request that asks a backend for a refund.

use salver_core::text::clip;
use salver_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::description::{at, text_of};
use super::{Backend, fill_path};
use crate::details::{RefundState, ShopRefund};
use crate::shops::{Payout, Quote, RefundRequest, Shop};
use salver_remote::endpoint::{Request, fill};
use salver_remote::{Fault, FaultKind};

impl Backend {
    pub(super) fn quote_refund(&self, refund: RefundRequest) -> Result<Quote> {
        let order = refund.order;
        if let Some((place, value)) = self.description.unmeasured_refund(order, &order.details.for_refund) {
            let shown = if value.is_array() { "a list".to_owned() } else { clip(&value.to_string(), 80).to_string() };
            return Err(Error::conflict(format!(
                "Order {} cannot be refunded here: the API has {shown} at \"{place}\", and how much was refunded is not \
                 known. `refunded`, under [fields] in the API's description, must give the place of that amount.",
                order.id
            )));
        }
        let request = self.refund_request(refund)?;
        Ok(Quote {
            portion: refund.portion.clone(),
            destination: format!("{}: {} {}", self.name(), request.method, request.url),
            payout: Payout::Unknown,
            cautions: Vec::new(),
            request: json!(request),
        })
    }

    pub(super) fn refund_request(&self, wanted: RefundRequest) -> Result<Request> {
        let RefundRequest { order, portion, reason, key, .. } = wanted;
        let not_set_up = |message: String| Error::new(Code::NotSetUp, message);
        let Some(refund) = &self.description.refund else {
            return Err(not_set_up(format!("{} is connected for reading only: it has no [refund].", self.name())));
        };
        // The card shows what is left, so the whole amount is never sent, by either of its names.
        let is_amount =
            |name: &str| name == "amount" || name.strip_prefix("order.") == Some(&self.description.fields.amount);
        let value_of = |name: &str| {
            let value = match name {
                "orderNo" => json!(order.id),
                "reason" => json!(reason),
                _ if is_amount(name) => self.description.in_own_unit(portion.amount, order)?,
                "currency" => json!(order.currency),
                "idempotencyKey" => json!(key),
                other => other
                    .strip_prefix("order.")
                    .map_or(Value::Null, |place| at(&order.details.for_refund, place).clone()),
            };
            let unknown = || not_set_up(format!("The order API's description: [refund] has no value for {{{name}}}."));
            Some(value).filter(|value| !value.is_null()).ok_or_else(unknown)
        };
        let url = self.description.endpoint().at(&fill_path(&refund.path, |name| Ok(text_of(&value_of(name)?)))?)?;
        let body = filled(refund.body.as_ref().unwrap_or(&json!({"reason": "{reason}"})), &value_of)?;
        let header = refund.idempotency_header.as_deref().unwrap_or("Idempotency-Key");
        Ok(Request {
            method: refund.method.as_deref().unwrap_or("POST").to_uppercase(),
            url: url.into(),
            headers: vec![(header.to_owned(), key.to_owned())],
            body: Some(("application/json".into(), body.to_string())),
        })
    }

    pub(super) async fn send_refund(&self, wanted: RefundRequest<'_>) -> Result<ShopRefund> {
        let (line, refund, request) = (&self.line, &self.description.refund, self.refund_request(wanted)?);
        let reply = line.send(&request).await?;
        if !reply.status.is_success() {
            return Err(line.refusal(&request, &reply));
        }
        let answer = serde_json::from_slice(&reply.body).unwrap_or_default();
        let place = refund.as_ref().and_then(|refund| refund.id.as_ref());
        let id = place.map(|place| text_of(at(&answer, place)));
        // A sign-in page, and some APIs' errors, come with 200.
        let doubt = match place {
            Some(place) if id.as_deref() == Some("") => format!("with no refund id at \"{place}\""),
            None if reply.body.trim_ascii_start().starts_with(b"<") => "with a web page".to_owned(),
            _ => {
                let (amount, state) = (wanted.portion.amount, RefundState::Recorded);
                return Ok(ShopRefund { id, amount, state, at: None, reason: None, key: None, failure: None });
            }
        };
        let message = format!("{} answered {}, but {doubt}.", line.host(), reply.status);
        Err(Fault::new(FaultKind::Unreachable, message).after_sending())
    }
}

/// A text that is one `{name}` becomes the value itself, so a number stays a number.
fn filled(template: &Value, value_of: &dyn Fn(&str) -> Result<Value>) -> Result<Value> {
    match template {
        Value::String(text) => match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) if !name.contains('{') => value_of(name),
            _ => fill(text, |name| Ok(text_of(&value_of(name)?))).map(Value::from),
        },
        Value::Array(items) => items.iter().map(|item| filled(item, value_of)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| Ok((name, filled(field, value_of)?))).collect(),
        other => Ok(other.clone()),
    }
}
