//! Counts and sums of sales and refunds. Orders pass through one at a time, so only the groups are held in memory.

mod answer;
mod groups;
mod products;
mod refunds;
mod sources;
mod tally;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use salver_core::tool::{Call, Moment, Output, Query, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use self::answer::Grouping;
pub use self::answer::OrderSummary;
use crate::filter::Period;
use crate::order::fold;
use crate::{Orders, optional};

/// Adds up sales and refunds exactly, for each currency, in totals and in groups. Refunds are given as open (not paid
/// yet), paid and together. Changes nothing. Use it for any question of how much, how many, which most, or why: "What
/// did we refund in May, and why?" is one call, with since 2026-05-01 and before 2026-06-01. Never add up pages of
/// search_orders or list_refund_tickets, which are for single orders and tickets. A sale counts on its order's date,
/// and a refund on its own. Pass on what `notes` says was left out or assumed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SummarizeOrders {
    /// The first day or moment to count, such as 2026-05-01. Leave it out to start at the first order.
    since: Option<Moment>,
    /// The first day or moment not to count, such as 2026-06-01 for up to the end of May.
    before: Option<Moment>,
    /// One of reason (the default: refunds by reason code, with some of the reasons' own words), day, month, status,
    /// product and customer.
    group_by: Option<String>,
}

impl Query<Orders> for SummarizeOrders {
    const NAME: &str = "summarize_orders";
    const TITLE: &str = "Add up sales and refunds";
    const TRAITS: Traits = Traits::READ.quoting_outsiders();

    async fn run(self, orders: &Orders, _: &Call) -> Result<Output> {
        let summary = orders.summarize(Period::new(self.since, self.before)?, self.group_by.as_deref()).await?;
        Ok(Output::json(&summary)?.empty_if(summary.currencies.is_empty()))
    }
}

impl Orders {
    pub(crate) async fn summarize(&self, period: Period, group_by: Option<&str>) -> Result<OrderSummary> {
        let grouping = optional(group_by)?.unwrap_or_default();
        match self.source().await? {
            Some(source) => sources::of_shop(self, source, period, grouping).await,
            None => self.services.db.read(move |db| sources::of_imports(db, period, grouping)).await,
        }
    }
}

impl FromStr for Grouping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match fold(text).replace([' ', '_', '-'], "").as_str() {
            "reasoncode" => Ok(Self::Reason),
            name => serde_json::from_value(name.into()).map_err(|_| {
                Error::invalid(format!(
                    "Orders cannot be grouped by \"{text}\". Use day, month, status, product, customer or reason."
                ))
            }),
        }
    }
}
