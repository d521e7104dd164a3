//! Which orders a list is for.

use salver_core::clock::{Millis, local_instant};
use salver_core::tool::Moment;
use salver_core::{Error, Result};

use super::order::{Order, Status};
use super::search::Terms;

#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Part of the customer's name.
    pub customer: String,
    /// Words that must each be part of the number, the customer's name, mail address, phone or address, or an item's
    /// name or SKU.
    pub text: String,
    pub status: Option<Status>,
    /// The orders were created at this time or later.
    pub since: Option<Millis>,
    /// The orders were created before this time.
    pub before: Option<Millis>,
    /// For a live shop: only orders that were created or refunded at this time or later are needed. More may be listed.
    pub changed_since: Option<Millis>,
    pub without_open_ticket: bool,
}

impl Filter {
    /// Tests all but `changed_since` and `without_open_ticket`, which the order itself does not show.
    pub(crate) fn matches(&self, order: &Order) -> bool {
        self.status.is_none_or(|status| status == order.status)
            && Period { since: self.since, before: self.before }.contains(order.created_at)
            && Terms::of(self).are_in(order)
    }
}

/// The time from `since` up to `before`, which is not part of it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Period {
    pub since: Option<Millis>,
    pub before: Option<Millis>,
}

impl Period {
    /// An empty period is refused, since its empty answer would pass for a fact about the shop.
    pub fn new(since: Option<Moment>, before: Option<Moment>) -> Result<Self> {
        let millis = |moment: Option<Moment>| moment.as_ref().map(Moment::millis).transpose();
        match (millis(since)?, millis(before)?) {
            (Some(since), Some(before)) if since >= before => Err(Error::invalid(format!(
                "The period is empty: since ({}) must be earlier than before ({}). For one day, give the next day as \
                 before.",
                local_instant(since),
                local_instant(before)
            ))),
            (since, before) => Ok(Self { since, before }),
        }
    }

    /// A time that was left empty sets no limit.
    pub fn parse(since: Option<&str>, before: Option<&str>) -> Result<Self> {
        let moment = |text: Option<&str>| serde_json::from_value(text.filter(|text| !text.trim().is_empty()).into());
        Self::new(moment(since)?, moment(before)?)
    }

    pub fn contains(self, time: Millis) -> bool {
        self.since.is_none_or(|since| time >= since) && self.before.is_none_or(|before| time < before)
    }
}
