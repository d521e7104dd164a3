//! `[fields]` in a description: where an API's order has each value, and the unit of its amounts.

use rust_decimal::Decimal;
use salver_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::place::{Words, all_at, at, text_of};
use crate::import::currencies::{decimals, with_usual_scale};
use crate::{Order, money};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fields {
    #[serde(alias = "orderNo")]
    pub order_no: String,
    pub customer: Words,
    pub status: String,
    pub amount: String,
    /// What has been refunded of the amount so far, in the same unit.
    pub refunded: Option<String>,
    pub amount_decimals: Option<Decimals>,
    pub currency: Option<String>,
    #[serde(alias = "createdAt")]
    pub created_at: String,
    #[serde(default)]
    pub email: Words,
    #[serde(default)]
    pub phone: Words,
    #[serde(default)]
    pub address: Words,
    #[serde(default)]
    pub tracking: Words,
    #[serde(default)]
    pub shipping: Words,
    #[serde(default)]
    pub tax: Words,
    #[serde(default)]
    pub discount: Words,
    pub items: Option<ItemFields>,
}

/// `at` is the place of the order's list of lines, and the others are places in each line.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ItemFields {
    pub at: String,
    pub line_id: Option<String>,
    pub name: Words,
    pub quantity: String,
    #[serde(default)]
    pub sku: Words,
    #[serde(default)]
    pub unit_price: Words,
    #[serde(default)]
    pub paid: Words,
    pub refunded_quantity: Option<String>,
}

/// How many of a whole amount's digits are decimal places: 2 for an amount in cents.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub(super) enum Decimals {
    Fixed(u32),
    OfCurrency,
}

impl TryFrom<Value> for Decimals {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value.as_u64().and_then(|places| u32::try_from(places).ok()) {
            Some(places) => Ok(Self::Fixed(places)),
            None if value == "currency" => Ok(Self::OfCurrency),
            None => Err("amount_decimals is a number, or \"currency\""),
        }
    }
}

impl Fields {
    /// Reads an amount that is in the API's unit.
    pub fn amount_of(&self, value: &Value, currency: Option<&str>) -> Option<Decimal> {
        let amount = text_of(value).parse::<Decimal>().ok()?.normalize();
        let amount = match self.places(currency) {
            Some(places) if amount.scale() == 0 => Decimal::try_from_i128_with_scale(amount.mantissa(), places).ok()?,
            Some(_) => return None,
            None => amount,
        };
        Some(with_usual_scale(amount, currency))
    }

    /// Writes an amount of `order` in the unit and the type that the API gave the order's own amount.
    pub fn in_own_unit(&self, amount: Decimal, order: &Order) -> Result<Value> {
        let (whole, currency) = (at(&order.details.for_refund, &self.amount), order.currency.as_deref());
        if amount == order.amount {
            return Ok(whole.clone());
        }
        let own = match self.places(currency) {
            Some(places) if amount.normalize().scale() > places => {
                let amount = money(amount, currency);
                return Err(Error::invalid(format!("The API cannot take {amount}: it has {places} decimal places.")));
            }
            Some(places) => amount.saturating_mul(10_u64.pow(places).into()).normalize(),
            None => amount,
        };
        Ok(if whole.is_string() { own.to_string().into() } else { serde_json::from_str(&own.to_string())? })
    }

    /// Whether an order has more to be found by than its number and its customer's name.
    pub fn has_searchable_details(&self) -> bool {
        self.items.is_some() || [&self.email, &self.phone, &self.address].iter().any(|places| !places.0.is_empty())
    }

    /// Returns the optional places that an order lacks. A misspelt one reads as a value that is not known.
    pub fn absent_from(&self, raw: &Value) -> Vec<String> {
        let details =
            [&self.email, &self.phone, &self.address, &self.tracking, &self.shipping, &self.tax, &self.discount];
        let mut places: Vec<_> = details.into_iter().flat_map(|places| places.0.clone()).collect();
        match &self.items {
            Some(items) if all_at(raw, &items.at).is_none() => places.push(items.at.clone()),
            Some(items) => {
                let of_line =
                    [&items.name, &items.sku, &items.unit_price, &items.paid].into_iter().flat_map(|it| &it.0);
                places.extend(of_line.chain(&items.refunded_quantity).map(|place| format!("{}.*.{place}", items.at)));
            }
            None => {}
        }
        places.retain(|place| all_at(raw, place).is_none());
        places
    }

    fn places(&self, currency: Option<&str>) -> Option<u32> {
        self.amount_decimals.map(|rule| match rule {
            Decimals::Fixed(places) => places,
            Decimals::OfCurrency => decimals(currency),
        })
    }
}
