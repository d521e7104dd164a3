//! What an order is.

use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;
use salver_core::clock::Millis;
use salver_core::db::variant_name;
use salver_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use unicode_normalization::UnicodeNormalization;

use super::details::Details;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "UPPERCASE")]
#[ts(rename = "OrderStatus")]
pub enum Status {
    Paid,
    Shipped,
    Refunding,
    Closed,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&variant_name(self))
    }
}

impl FromStr for Status {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        in_any_case(text).ok_or_else(|| {
            Error::invalid(format!("\"{text}\" is not an order status. Use PAID, SHIPPED, REFUNDING or CLOSED."))
        })
    }
}

pub(super) fn in_any_case<Variant: DeserializeOwned>(text: &str) -> Option<Variant> {
    serde_json::from_value(text.trim().to_uppercase().into()).ok()
}

/// A filter that was left out or left empty lets everything through.
pub fn optional<T: FromStr<Err = Error>>(text: Option<&str>) -> Result<Option<T>> {
    text.filter(|text| !text.trim().is_empty()).map(str::parse).transpose()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    /// The order number.
    pub id: String,
    pub customer: String,
    pub status: Status,
    #[ts(type = "string")]
    pub amount: Decimal,
    /// The part of the amount that imports say was refunded. Salver's own tickets are counted apart.
    #[serde(default)]
    #[ts(type = "string")]
    pub refunded_in_shop: Decimal,
    /// An ISO 4217 code.
    pub currency: Option<String>,
    pub created_at: Millis,
    pub sample: bool,
    /// The address of the live backend that it is from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub source: Option<String>,
    #[serde(default)]
    pub details: Box<Details>,
}

impl Order {
    pub(super) fn key(&self) -> String {
        key(self.source.as_deref(), &self.id)
    }

    /// A live order as Salver's records keep it. The shop stays the only place that has the customer's details.
    pub(super) fn for_records(&self) -> Self {
        let details = Details { email_digest: self.details.digest_of_email(), ..self.details.clone().without_person() };
        Self { details: Box::new(details), ..self.clone() }
    }
}

/// The number as it was typed, and the same with or without its `#`.
pub(super) fn spellings(order_no: &str) -> [String; 2] {
    let typed = fold(order_no);
    let other = typed.strip_prefix('#').map_or_else(|| format!("#{typed}"), |bare| bare.trim_start().to_owned());
    [typed, other]
}

pub(super) fn unrefunded(amount: Decimal, refunded: Decimal) -> Decimal {
    if refunded < amount { amount - refunded } else { Decimal::new(0, amount.scale()) }
}

/// No folded number has a line break, so a backend's orders never meet Salver's own.
pub(super) fn key(source: Option<&str>, order_no: &str) -> String {
    source.map_or_else(|| fold(order_no), |source| format!("{source}\n{}", fold(order_no)))
}

/// "399.00", or "399.00 EUR".
pub fn money(amount: Decimal, currency: Option<&str>) -> String {
    currency.map_or_else(|| amount.to_string(), |currency| format!("{amount} {currency}"))
}

/// "1,299.00 EUR", as the window writes amounts. It is for a card's own words, which stand beside those.
pub(super) fn grouped_money(amount: Decimal, currency: Option<&str>) -> String {
    grouped(money(amount, currency))
}

/// Puts commas into the number that the text starts with.
pub(super) fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    let start = usize::from(text.starts_with('-'));
    let digits = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    for from_end in (3..digits).step_by(3) {
        text.insert(start + digits - from_end, ',');
    }
    text
}

/// Text as it is compared: trimmed, and the same in any case, width or composition. Keys are stored in this form.
pub(super) fn fold(text: &str) -> String {
    // Most text is plain, and the rest of this would take most of the time that a million orders need.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ") {
        return text.trim().to_ascii_lowercase();
    }
    // Through upper case, so that ß meets SS and ς meets σ. The dot is what İ leaves behind.
    let folded = text.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase).filter(|c| *c != '\u{307}');
    folded.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "OrdersPage")]
pub struct Page<Item> {
    pub items: Vec<Item>,
    pub page: u32,
    pub size: u32,
    pub total: u32,
    /// What the list leaves out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub note: Option<String>,
}

/// Which part of a list to read.
#[derive(Debug, Clone, Copy)]
pub struct Paging {
    page: u32,
    size: u32,
}

impl Paging {
    pub(super) const EVERYTHING: Self = Self { page: 1, size: u32::MAX };

    /// A page below 1 is page 1.
    pub fn new(page: Option<i64>, size: u32) -> Self {
        Self { page: u32::try_from(page.unwrap_or(1).max(1)).unwrap_or(u32::MAX), size }
    }

    pub(super) fn limit(self) -> u32 {
        self.size
    }

    pub(super) fn offset(self) -> i64 {
        i64::from(self.page - 1).saturating_mul(self.size.into())
    }

    pub(super) fn of<Item>(self, items: Vec<Item>, total: u32) -> Page<Item> {
        Page { items, page: self.page, size: self.size, total, note: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_digits_are_grouped() {
        let grouped = |amount: &str| grouped_money(amount.parse().unwrap(), Some("KWD"));
        assert_eq!(grouped("999.1234"), "999.1234 KWD");
        assert_eq!(grouped("1040.450"), "1,040.450 KWD");
        assert_eq!(grouped("-123456789"), "-123,456,789 KWD");
    }

    #[test]
    fn text_matches_in_any_case_and_form() {
        let same = [
            (" so1 ", "SO1"),
            ("ＳＯ１", "so1"),
            ("ÉLODIE", "e\u{301}lodie"),
            ("Strauß", "STRAUSS"),
            ("ΟΔΥΣ", "οδυς"),
            ("İpek", "ipek"),
            ("Иван\u{a0} Петров", "иван петров"),
        ];
        for (a, b) in same {
            assert_eq!(fold(a), fold(b));
        }
        assert_ne!(fold("SO-1"), fold("SO1"));
    }
}
