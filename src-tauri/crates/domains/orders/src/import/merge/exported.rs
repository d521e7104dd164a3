//! Salver's own export counts tickets among an order's refunds. A ticket that is here counts by itself, so it comes off
//! again. Any other stays, as a refund that was made elsewhere.

use rust_decimal::Decimal;
use salver_core::Result;

use super::Merge;
use crate::details::Item;
use crate::export::TicketShare;
use crate::import::repeats::Listed;
use crate::{Order, Status, tickets};

impl Merge<'_> {
    /// Returns the shares that it has taken off.
    pub(super) fn take_off_own_tickets(
        &mut self,
        listed: &mut Listed,
        stored: Option<&Order>,
    ) -> Result<Vec<TicketShare>> {
        let shares = self.file.columns.tickets(listed, self.file);
        let mut shares = shares.map_err(|problem| self.report.problem(*problem)).unwrap_or_default();
        let Some(stored) = stored.filter(|_| !shares.is_empty()) else { return Ok(Vec::new()) };
        let own = tickets::of_order(self.db, stored)?;
        shares.retain(|share| own.iter().any(|ticket| ticket.id == share.id));
        for share in &shares {
            listed.refunded = listed.refunded.map(|sum| sum.saturating_sub(share.amount).max(Decimal::ZERO));
        }
        // These statuses were the tickets' doing, and the tickets may have ended since.
        let is_by_tickets = listed.status == Status::Refunding || listed.status == stored.status;
        listed.is_status_assumed |= is_by_tickets && !shares.is_empty();
        Ok(shares)
    }
}

pub(super) fn take_off_units(items: &mut [Item], shares: &[TicketShare]) {
    for item in items {
        for units in shares.iter().filter_map(|share| share.units.get(&item.line_id)) {
            item.refunded_in_shop = item.refunded_in_shop.saturating_sub(*units);
        }
    }
}
