//! From a backend's JSON to an order. What does not fit is an error that names the field, never a guess.

use rust_decimal::Decimal;
use salver_core::text::clip;
use salver_core::tool::Moment;
use salver_core::{Code, Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::description::{Description, OTHERS, at, text_of};
use crate::import::currencies::with_usual_scale;
use crate::import::statuses::says_partly_refunded;
use crate::{Order, Status};

impl Description {
    pub(super) fn order_in(&self, raw: &Value) -> Result<Order> {
        let (fields, text) = (&self.fields, |place: &str| text_of(at(raw, place)));
        let id = text(&fields.order_no);
        let unfit = |place: &str, wanted: &str| {
            let (which, found) = (format!("order {id}"), clip(&at(raw, place).to_string(), 80));
            let message = format!("The API's {} has {found} at \"{place}\", which is not {wanted}.", which.trim_end());
            Error::new(Code::UpstreamError, format!("{message} The API's description needs mending."))
        };
        if id.is_empty() {
            return Err(unfit(&fields.order_no, "an order number"));
        }
        let status = self.status_of(&text(&fields.status)).ok_or_else(|| unfit(&fields.status, "under [statuses]"))?;
        let currency = fields.currency.as_deref().map(|place| text(place).to_uppercase()).filter(|it| !it.is_empty());
        let wanted = if fields.amount_decimals.is_some() { "a whole number" } else { "an amount such as 399.00" };
        let amount = self.amount_of(&text(&fields.amount)).ok_or_else(|| unfit(&fields.amount, wanted))?;
        let refunded = match &fields.refunded {
            // A place that is absent may be misspelt, so only a null says that there were no refunds.
            Some(place) if raw.pointer(&format!("/{}", place.replace('.', "/"))) != Some(&Value::Null) => {
                self.amount_of(&text(place)).ok_or_else(|| unfit(place, wanted))?.abs()
            }
            _ => Decimal::ZERO,
        };
        let [amount, refunded_in_shop] = [amount, refunded].map(|sum| with_usual_scale(sum, currency.as_deref()));
        let moment = Moment::deserialize(json!(text(&fields.created_at)))?;
        let created_at = moment.millis().map_err(|_| unfit(&fields.created_at, "ISO 8601 or an epoch time"))?;
        let names: Vec<_> = fields.customer.0.iter().map(|place| text(place)).filter(|it| !it.is_empty()).collect();
        let (customer, source) = (names.join(" "), Some(self.source()));
        Ok(Order {
            id,
            customer,
            status,
            amount,
            refunded_in_shop,
            currency,
            created_at,
            sample: false,
            source,
            details: Box::default(),
        })
    }

    /// The place and the value by which the API says that `order` has had a refund whose amount is not known.
    pub(super) fn unmeasured_refund<'a>(&'a self, order: &Order, raw: &'a Value) -> Option<(&'a str, &'a Value)> {
        let tells_of_refund = |(place, value): &(&str, &Value)| {
            let name = place.to_lowercase();
            let is_about_refunds = name.contains("refunded")
                || name.ends_with("refunds")
                || name.contains("refund")
                    && !name.contains("refundable")
                    && (name.contains("amount") || name.contains("total"));
            let has_any = match value {
                Value::Bool(is_refunded) => *is_refunded,
                Value::Array(refunds) => !refunds.is_empty(),
                other => text_of(other).parse::<Decimal>().is_ok_and(|sum| !sum.is_zero()),
            };
            says_partly_refunded(&text_of(value)) || self.fields.refunded.is_none() && is_about_refunds && has_any
        };
        let status = (self.fields.status.as_str(), at(raw, &self.fields.status));
        let others = raw.as_object().into_iter().flatten().map(|(place, value)| (place.as_str(), value));
        if order.refunded_in_shop.is_zero() { [status].into_iter().chain(others).find(tells_of_refund) } else { None }
    }

    /// An amount of `order`, in the unit and the type that the API gave the order's own amount.
    pub(super) fn in_own_unit(&self, amount: Decimal, order: &Order) -> Result<Value> {
        let whole = at(&order.details.for_refund, &self.fields.amount);
        if amount == order.amount {
            return Ok(whole.clone());
        }
        let left = match self.fields.amount_decimals {
            Some(decimals) => amount.saturating_mul(10_u64.pow(decimals).into()).normalize(),
            None => amount,
        };
        Ok(if whole.is_string() { left.to_string().into() } else { serde_json::from_str(&left.to_string())? })
    }

    fn status_of(&self, word: &str) -> Option<Status> {
        let listing = |word: &str| {
            let has = |words: &[String]| words.iter().any(|other| other.to_lowercase() == word.to_lowercase());
            self.statuses.iter().find(|(_, words)| has(&words.0)).and_then(|(name, _)| name.parse().ok())
        };
        listing(word).or_else(|| if word.is_empty() { None } else { listing(OTHERS) })
    }

    fn amount_of(&self, text: &str) -> Option<Decimal> {
        let amount = text.parse::<Decimal>().ok()?.normalize();
        match self.fields.amount_decimals {
            Some(decimals) if amount.scale() == 0 => {
                Decimal::try_from_i128_with_scale(amount.mantissa(), decimals).ok()
            }
            Some(_) => None,
            None => Some(amount),
        }
    }
}
