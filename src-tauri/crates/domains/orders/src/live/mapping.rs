//! From a backend's JSON to an order. What does not fit is an error that names the field, never a guess.

use rust_decimal::Decimal;
use salver_core::text::clip;
use salver_core::tool::Moment;
use salver_core::{Code, Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::description::{Description, OTHERS, at, text_of};
use crate::import::currencies::with_usual_scale;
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
        let (amount, refunded_in_shop) = (with_usual_scale(amount, currency.as_deref()), Decimal::ZERO);
        let moment = Moment::deserialize(json!(text(&fields.created_at)))?;
        let created_at = moment.millis().map_err(|_| unfit(&fields.created_at, "ISO 8601 or an epoch time"))?;
        let names: Vec<_> = fields.customer.0.iter().map(|place| text(place)).filter(|it| !it.is_empty()).collect();
        let (customer, source) = (names.join(" "), Some(self.source()));
        Ok(Order { id, customer, status, amount, refunded_in_shop, currency, created_at, sample: false, source })
    }

    fn status_of(&self, word: &str) -> Option<Status> {
        let listing = |word: &str| {
            let has = |words: &[String]| words.iter().any(|other| other.to_lowercase() == word.to_lowercase());
            self.statuses.iter().find(|(_, words)| has(&words.0)).and_then(|(name, _)| name.parse().ok())
        };
        listing(word).or_else(|| listing(OTHERS).filter(|_| !word.is_empty()))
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
