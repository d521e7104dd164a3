//! Writes the request that asks a backend for a refund.

use salver_core::{Code, Error, Result};
use salver_remote::endpoint::{Request, escaped, fill};
use serde_json::{Value, json};

use super::description::{BodyFormat, Refund};
use super::fields::Fields;
use super::place::{at, text_of};
use super::{Backend, fill_path};
use crate::reason::ReasonCode;
use crate::shares::{share_out, sum};
use crate::shops::{RefundRequest, Shop};

impl Backend {
    pub(super) fn described_refund(&self) -> Result<&Refund> {
        self.description.refund.as_ref().ok_or_else(|| {
            Error::new(Code::NotSetUp, format!("{} is connected for reading only: it has no [refund].", self.name()))
        })
    }

    pub(super) fn refund_request(&self, wanted: RefundRequest) -> Result<Request> {
        let (refund, fields) = (self.described_refund()?, &self.description.fields);
        let values = Values { refund, fields, wanted };
        let value_of = |name: &str| match name {
            "items" => values.items(),
            _ if is_amount(name, fields) => fields.in_own_unit(wanted.portion.amount, wanted.order),
            _ => values.of_order(name),
        };
        let url = self.description.endpoint().at(&fill_path(&refund.path, |name| Ok(text_of(&value_of(name)?)))?)?;
        let body = filled(refund.body.as_ref().unwrap_or(&json!({"reason": "{reason}"})), &value_of)?;
        let body = match refund.format {
            BodyFormat::Json => ("application/json".into(), body.to_string()),
            BodyFormat::Form => ("application/x-www-form-urlencoded".into(), form_pairs("", &body).join("&")),
        };
        let header = refund.idempotency_header.as_deref().unwrap_or("Idempotency-Key");
        Ok(Request {
            method: refund.method.as_deref().unwrap_or("POST").to_uppercase(),
            url: url.into(),
            headers: vec![(header.to_owned(), wanted.key.to_owned())],
            body: Some(body),
        })
    }
}

impl Refund {
    /// The path, and each text in the body.
    pub(super) fn templates(&self) -> Vec<&str> {
        let (mut texts, mut values) = (vec![self.path.as_str()], Vec::from_iter(&self.body));
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(entries) => values.extend(entries),
                Value::Object(fields) => values.extend(fields.values()),
                _ => {}
            }
        }
        texts
    }

    /// Whether the API is told how much to refund. An amount in the same text as the reason is only a remark.
    pub(super) fn carries_amount(&self, fields: &Fields) -> bool {
        let is_remark = |text: &str| text != self.path && text.contains("{reason}");
        let texts = self.templates().into_iter().filter(|text| !is_remark(text));
        let mut names = texts.flat_map(|text| text.split('{').skip(1)).filter_map(|rest| rest.split_once('}'));
        names.any(|(name, _)| is_amount(name, fields))
    }
}

/// The card shows this refund's amount, so the order's whole amount is never sent, by either of its names.
fn is_amount(name: &str, fields: &Fields) -> bool {
    name == "amount" || name.strip_prefix("order.") == Some(&fields.amount)
}

/// What the placeholders of one refund stand for.
struct Values<'a> {
    refund: &'a Refund,
    fields: &'a Fields,
    wanted: RefundRequest<'a>,
}

impl Values<'_> {
    fn of_order(&self, name: &str) -> Result<Value> {
        let RefundRequest { order, reason, key, .. } = self.wanted;
        let value = match name {
            "orderNo" => json!(order.id),
            "reason" => json!(reason),
            "reasonCode" => json!(self.reason_code()),
            "currency" => json!(order.currency),
            "idempotencyKey" => json!(key),
            _ if is_amount(name, self.fields) => Value::Null,
            _ => name.strip_prefix("order.").map_or(Value::Null, |place| at(&order.details.for_refund, place).clone()),
        };
        known(name, value)
    }

    fn reason_code(&self) -> String {
        let code = self.wanted.code.unwrap_or(ReasonCode::Other);
        let word_for = |code| self.refund.reason_codes.iter().find(|(name, _)| name.parse() == Ok(code));
        word_for(code)
            .or_else(|| word_for(ReasonCode::Other))
            .map_or_else(|| code.to_string(), |(_, word)| word.clone())
    }

    fn items(&self) -> Result<Value> {
        let RefundRequest { order, portion, .. } = self.wanted;
        let Some(fields) = &self.fields.items else { return known("items", Value::Null) };
        let usual = json!({"line_id": "{lineId}", "quantity": "{quantity}"});
        // An API may add the lines up, so together they never pass the amount that was approved.
        let paid = portion.lines.iter().map(|line| line.amount).collect::<Option<Vec<_>>>();
        let shares = paid.map(|paid| share_out(sum(&paid).min(portion.amount), &paid, order.decimals()));
        let mut entries = Vec::new();
        for (index, line) in portion.lines.iter().enumerate() {
            let position = order.details.items.iter().position(|item| item.line_id == line.line_id);
            let raw = position.map_or(&Value::Null, |position| &at(&order.details.for_refund, &fields.at)[position]);
            let value_of = |name: &str| match (name, name.strip_prefix("item."), &shares) {
                ("lineId", ..) => Ok(fields.line_id.as_ref().map_or(json!(line.line_id), |it| at(raw, it).clone())),
                ("quantity", ..) => Ok(json!(line.quantity)),
                ("lineAmount", _, Some(shares)) => self.fields.in_own_unit(shares[index], order),
                (_, Some(place), _) => known(name, at(raw, place).clone()),
                _ => self.of_order(name),
            };
            entries.push(filled(self.refund.item.as_ref().unwrap_or(&usual), &value_of)?);
        }
        Ok(entries.into())
    }
}

fn known(name: &str, value: Value) -> Result<Value> {
    if value.is_null() {
        let message = format!("The order API's description: [refund] has no value for {{{name}}}.");
        return Err(Error::new(Code::NotSetUp, message));
    }
    Ok(value)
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

/// Writes what is nested as `a[b][0]=value`.
fn form_pairs(name: &str, value: &Value) -> Vec<String> {
    let inner =
        |key: &str, value| form_pairs(&if name.is_empty() { key.into() } else { format!("{name}[{key}]") }, value);
    match value {
        Value::Array(entries) => entries.iter().enumerate().flat_map(|(at, it)| inner(&at.to_string(), it)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(key, field)| inner(key, field)).collect(),
        other => vec![format!("{}={}", escaped(name), escaped(&text_of(other)))],
    }
}
