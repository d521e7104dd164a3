//! From a backend's JSON to an order. What does not fit is an error that names the field, never a guess.

use rust_decimal::Decimal;
use salver_core::text::clip;
use salver_core::tool::Moment;
use salver_core::{Code, Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::description::{Description, OTHERS};
use super::fields::{Decimals, Fields, ItemFields};
use super::place::{Words, all_at, at, is_blank, text_of};
use crate::details::{Details, Item};
use crate::import::currencies::with_usual_scale;
use crate::order::fold;
use crate::shares::sum;
use crate::{Order, Status};

impl Description {
    pub(super) fn order_in(&self, raw: &Value) -> Result<Order> {
        let (fields, text) = (&self.fields, |place: &str| text_of(at(raw, place)));
        let id = text(&fields.order_no);
        let currency = fields.currency.as_deref().map(|place| text(place).to_uppercase()).filter(|it| !it.is_empty());
        let order = Reader { fields, raw, order_no: &id, currency: currency.as_deref() };
        if id.is_empty() {
            return Err(order.unfit(&fields.order_no, "an order number"));
        }
        let status = self.status_of(&text(&fields.status));
        let status = status.ok_or_else(|| order.unfit(&fields.status, "under [statuses]"))?;
        let is_code = |text: &str| text.len() == 3 && text.bytes().all(|letter| letter.is_ascii_alphabetic());
        if fields.amount_decimals == Some(Decimals::OfCurrency) && !order.currency.is_some_and(is_code) {
            return Err(order.unfit(fields.currency.as_deref().unwrap_or_default(), "a currency code such as EUR"));
        }
        let (amount, refunded_in_shop) = (order.amount(&fields.amount, at(raw, &fields.amount))?, order.refunded()?);
        let moment = Moment::deserialize(json!(text(&fields.created_at)))?.in_zone(&self.zone()?);
        let created_at = moment.map_err(|_| order.unfit(&fields.created_at, "ISO 8601 or an epoch time"))?;
        let details = Box::new(order.details()?);
        Ok(Order {
            id,
            customer: fields.customer.joined(raw, " ").unwrap_or_default(),
            status,
            amount,
            refunded_in_shop,
            currency,
            created_at: created_at.timestamp().as_millisecond(),
            sample: false,
            source: Some(self.source()),
            details,
        })
    }

    fn status_of(&self, word: &str) -> Option<Status> {
        let listing = |word: &str| {
            self.statuses.iter().find(|(_, words)| words.has(word)).and_then(|(name, _)| name.parse().ok())
        };
        listing(word).or_else(|| if word.is_empty() { None } else { listing(OTHERS) })
    }
}

/// Reads the values of one order.
struct Reader<'a> {
    fields: &'a Fields,
    raw: &'a Value,
    order_no: &'a str,
    currency: Option<&'a str>,
}

impl Reader<'_> {
    fn refunded(&self) -> Result<Decimal> {
        let mut amounts = Vec::new();
        if let Some(place) = &self.fields.refunded {
            // A place that is absent may be misspelt, so only a null or an empty list says that there were no refunds.
            let values = all_at(self.raw, place).ok_or_else(|| self.unfit(place, self.wanted_amount()))?;
            let is_list = place.contains('*');
            for value in values.into_iter().filter(|value| is_list || !value.is_null()) {
                amounts.push(self.amount(place, value)?.abs());
            }
        }
        Ok(with_usual_scale(sum(&amounts), self.currency))
    }

    fn details(&self) -> Result<Details> {
        let Self { fields, raw, .. } = self;
        Ok(Details {
            email: fields.email.joined(raw, ", "),
            phone: fields.phone.joined(raw, ", "),
            address: fields.address.joined(raw, ", "),
            tracking: fields.tracking.joined(raw, ", "),
            shipping: self.total("", &fields.shipping)?,
            tax: self.total("", &fields.tax)?,
            discount: self.total("", &fields.discount)?.map(|discount| discount.abs()),
            items: fields.items.as_ref().map(|items| self.items(items)).transpose()?.unwrap_or_default(),
            ..Details::default()
        })
    }

    fn items(&self, fields: &ItemFields) -> Result<Vec<Item>> {
        let lines = match at(self.raw, &fields.at) {
            Value::Null => return Ok(Vec::new()),
            other => other.as_array().ok_or_else(|| self.unfit(&fields.at, "a list"))?,
        };
        let mut items = Vec::<Item>::new();
        for (index, line) in lines.iter().enumerate() {
            let within = format!("{}.{index}.", fields.at);
            let line_id = fields.line_id.as_ref().map_or_else(|| (index + 1).to_string(), |it| text_of(at(line, it)));
            if line_id.is_empty() || items.iter().any(|item| fold(&item.line_id) == fold(&line_id)) {
                let place = format!("{within}{}", fields.line_id.as_deref().unwrap_or_default());
                return Err(self.unfit(&place, "an id of that line alone"));
            }
            let refunded = fields.refunded_quantity.as_ref().filter(|place| !is_blank(at(line, place)));
            items.push(Item {
                line_id,
                name: fields.name.joined(line, " ").unwrap_or_default(),
                sku: fields.sku.joined(line, " "),
                quantity: self.count(&format!("{within}{}", fields.quantity))?,
                unit_price: self.total(&within, &fields.unit_price)?,
                paid: self.total(&within, &fields.paid)?,
                refunded_in_shop: refunded.map_or(Ok(0), |place| self.count(&format!("{within}{place}")))?,
                ..Item::default()
            });
        }
        Ok(items)
    }

    /// Adds up the amounts at `places`, each of which follows `within`. It is `None` if there are none.
    fn total(&self, within: &str, places: &Words) -> Result<Option<Decimal>> {
        let mut amounts = Vec::new();
        for place in places.0.iter().map(|place| format!("{within}{place}")) {
            for value in all_at(self.raw, &place).into_iter().flatten().filter(|value| !is_blank(value)) {
                amounts.push(self.amount(&place, value)?);
            }
        }
        Ok((!amounts.is_empty()).then(|| with_usual_scale(sum(&amounts), self.currency)))
    }

    fn amount(&self, place: &str, value: &Value) -> Result<Decimal> {
        self.fields.amount_of(value, self.currency).ok_or_else(|| self.unfit_value(place, value, self.wanted_amount()))
    }

    fn count(&self, place: &str) -> Result<u32> {
        let number = text_of(at(self.raw, place)).parse::<Decimal>().ok().filter(Decimal::is_integer);
        number.and_then(|number| u32::try_from(number).ok()).ok_or_else(|| self.unfit(place, "a count such as 2"))
    }

    fn wanted_amount(&self) -> &'static str {
        if self.fields.amount_decimals.is_some() { "a whole number" } else { "an amount such as 399.00" }
    }

    fn unfit(&self, place: &str, wanted: &str) -> Error {
        self.unfit_value(place, at(self.raw, place), wanted)
    }

    fn unfit_value(&self, place: &str, value: &Value, wanted: &str) -> Error {
        let (which, found) = (format!("order {}", self.order_no), clip(&value.to_string(), 80));
        let message = format!("The API's {} has {found} at \"{place}\", which is not {wanted}.", which.trim_end());
        Error::new(Code::UpstreamError, format!("{message} The API's description needs mending."))
            .quoting_outside_text()
    }
}
