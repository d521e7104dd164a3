//! The request that asks a backend for a refund.

use salver_core::text::clip;
use salver_core::{Code, Error, Result, ids};
use serde_json::{Value, json};

use super::description::{at, text_of};
use super::{Backend, Found, fill_path};
use salver_remote::endpoint::{Request, fill};
use salver_remote::{Fault, FaultKind};

pub(crate) struct Sending {
    pub backend: Backend,
    pub request: Request,
    /// The version of the request, which does not cover its idempotency key.
    pub version: String,
}

impl Backend {
    pub(crate) fn refund(self, found: &Found, reason: &str, key: &str) -> Result<Sending> {
        if let Some((place, value)) = self.description.unmeasured_refund(&found.order, &found.raw) {
            let shown = if value.is_array() { "a list".to_owned() } else { clip(&value.to_string(), 80).to_string() };
            return Err(Error::conflict(format!(
                "Order {} cannot be refunded here: the API has {shown} at \"{place}\", and how much was refunded is not \
                 known. `refunded`, under [fields] in the API's description, must give the place of that amount.",
                found.order.id
            )));
        }
        let version = ids::digest(serde_json::to_string(&self.refund_request(found, reason, "")?)?);
        Ok(Sending { request: self.refund_request(found, reason, key)?, version, backend: self })
    }

    pub(super) fn refund_request(&self, found: &Found, reason: &str, key: &str) -> Result<Request> {
        let not_set_up = |message: String| Error::new(Code::NotSetUp, message);
        let Some(refund) = &self.description.refund else {
            return Err(not_set_up(format!("{} is connected for reading only: it has no [refund].", self.name())));
        };
        // The card shows what is left, so the whole amount is never sent, by either of its names.
        let is_amount =
            |name: &str| name == "amount" || name.strip_prefix("order.") == Some(&self.description.fields.amount);
        let value_of = |name: &str| {
            let value = match name {
                "orderNo" => json!(found.order.id),
                "reason" => json!(reason),
                _ if is_amount(name) => self.description.amount_left(&found.order, &found.raw)?,
                "currency" => json!(found.order.currency),
                "idempotencyKey" => json!(key),
                other => other.strip_prefix("order.").map_or(Value::Null, |place| at(&found.raw, place).clone()),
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
}

impl Sending {
    /// Returns the backend's id for the refund, if it gives one.
    pub async fn send(self) -> Result<Option<String>> {
        let (line, refund) = (&self.backend.line, &self.backend.description.refund);
        let reply = line.send(&self.request).await?;
        if !reply.status.is_success() {
            return Err(line.refusal(&self.request, &reply));
        }
        let answer = serde_json::from_slice(&reply.body).unwrap_or_default();
        let place = refund.as_ref().and_then(|refund| refund.id.as_ref());
        let id = place.map(|place| text_of(at(&answer, place)));
        // A sign-in page, and some APIs' errors, come with 200.
        let doubt = match place {
            Some(place) if id.as_deref() == Some("") => format!("with no refund id at \"{place}\""),
            None if reply.body.trim_ascii_start().starts_with(b"<") => "with a web page".to_owned(),
            _ => return Ok(id),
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
