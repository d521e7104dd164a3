//! What a summary says. Amounts are decimal text, so that no reader rounds them.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "OrderGrouping")]
pub enum Grouping {
    Day,
    Month,
    Status,
    Product,
    Customer,
    #[default]
    Reason,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct OrderSummary {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    pub group_by: Grouping,
    /// The one with the most orders comes first. The list is empty if the period has no order and no refund.
    pub currencies: Vec<CurrencySummary>,
    /// What was left out or assumed, in sentences.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OrderCurrencySummary")]
pub struct CurrencySummary {
    /// It is `null` for the orders that name none.
    pub currency: Option<String>,
    /// Orders at their whole amounts, before refunds. CLOSED orders that have no refund are left out.
    pub sales: Total,
    pub refunds: RefundTotals,
    /// Their amounts add up to `sales` and `refunds`. Days and months are oldest first, and other groups are largest first.
    pub groups: Vec<Group>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "OrderTotal")]
pub struct Total {
    pub count: u32,
    #[ts(type = "string")]
    pub amount: Decimal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "OrderRefundTotals")]
pub struct RefundTotals {
    /// Agreed, and not paid yet.
    pub open: Total,
    pub paid: Total,
    pub together: Total,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OrderGroup", optional_fields)]
pub struct Group {
    /// A day (2026-05-31), a month (2026-05), a status, a reason code, or a product's or a customer's name. A group that
    /// is none of these has a name in brackets, such as "(no reason code)".
    pub name: String,
    /// A product's SKU, or a customer's mail address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// It is absent in groups by reason, since a sale has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sales: Option<Total>,
    pub refunds: RefundTotals,
    /// In groups by product.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub units_sold: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub units_refunded: Option<u32>,
    /// In groups by reason: the words that were given for the largest refunds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub examples: Vec<String>,
}
