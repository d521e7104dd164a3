//! The shapes that several of Shopify's answers share.

use rust_decimal::Decimal;
use serde::Deserialize;

use crate::import::currencies::with_usual_scale;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Connection<Node> {
    pub nodes: Vec<Node>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<Node> Connection<Node> {
    /// Where the next page starts, if there is one.
    pub fn next(&self) -> Option<&str> {
        if self.page_info.has_next_page { self.page_info.end_cursor.as_deref() } else { None }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sum {
    presentment_money: Money,
}

#[derive(Clone, Copy, Deserialize)]
struct Money {
    amount: Decimal,
}

impl Sum {
    pub fn amount(self) -> Decimal {
        self.presentment_money.amount
    }
}

/// An object of which only one sum is read, under the alias `set`.
#[derive(Deserialize)]
pub(super) struct Priced {
    pub set: Sum,
}

#[derive(Deserialize)]
pub(super) struct Reference {
    pub id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Installation {
    access_scopes: Vec<Scope>,
}

#[derive(Deserialize)]
struct Scope {
    handle: String,
}

impl Installation {
    pub fn has(&self, scope: &str) -> bool {
        self.access_scopes.iter().any(|it| it.handle == scope)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Transaction {
    pub kind: String,
    pub status: String,
    pub error_code: Option<String>,
    pub manual_payment_gateway: bool,
    pub amount_set: Sum,
}

impl Transaction {
    /// Any other status, UNKNOWN included, may yet move money.
    pub fn has_failed(&self) -> bool {
        matches!(self.status.as_str(), "FAILURE" | "ERROR")
    }
}

/// Shopify writes ten euros, and ten yen, as "10.0".
pub(super) fn scaled(amount: Decimal, currency: Option<&str>) -> Decimal {
    with_usual_scale(amount.normalize(), currency)
}

pub(super) fn total(sums: impl IntoIterator<Item = Sum>) -> Decimal {
    sums.into_iter().fold(Decimal::ZERO, |total, sum| total.saturating_add(sum.amount()))
}

/// The 5 of "gid://shopify/LineItem/5".
pub(super) fn short_id(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

/// "CARD_DECLINED" as "card declined".
pub(super) fn in_words(code: &str) -> String {
    code.to_lowercase().replace('_', " ")
}
