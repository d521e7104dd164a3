//! What keeps an order from being refunded, whatever its status in the file: earlier imports, and its tickets.

use salver_core::Result;

use super::Merge;
use crate::balance::Balance;
use crate::import::exports::Items;
use crate::import::payments::Fate;
use crate::import::repeats::Listed;
use crate::shop_refunds::{ShopRefunds, Stop};
use crate::shop_total::{self, Change};
use crate::{Order, Status, TicketStatus, money, tickets};

impl Listed {
    /// What the file's status bars, if anything.
    pub(super) fn stop(&self) -> Option<Stop> {
        match (self.status, self.fate) {
            _ if self.is_status_assumed => None,
            (_, Some(Fate::Unpaid)) | (Status::Paid | Status::Shipped, _) => None,
            (_, Some(Fate::Disputed)) => Some(Stop::Disputed),
            (Status::Closed, _) => Some(Stop::Closed),
            (Status::Refunding, _) => Some(Stop::Refunding),
        }
    }
}

impl Merge<'_> {
    /// Records in `refunds` whether the file's status bars a refund, and gives the order the status that all such bars
    /// call for.
    pub(super) fn yield_to_stops(
        &mut self,
        listed: &Listed,
        order: &mut Order,
        refunds: &mut ShopRefunds,
    ) -> Result<()> {
        // A shop may be still paying out a refund that it already counts.
        let is_spent = !refunds.total.is_zero()
            && refunds.total >= order.amount
            && (order.status != Status::Refunding || listed.is_status_assumed);
        let stops = &mut refunds.stops;
        // REFUNDING for a ticket is Salver's own doing, and ends with the ticket.
        let ticket = match order.status {
            Status::Refunding => {
                tickets::of_order(self.db, order)?.into_iter().find(|ticket| ticket.status == TicketStatus::Open)
            }
            _ => None,
        };
        let said = listed.stop().filter(|stop| *stop != Stop::Refunding || ticket.is_none());
        stops.stop = stops.stop.max(said);
        let status = match stops.stop {
            Some(Stop::Closed | Stop::Disputed) => Status::Closed,
            Some(Stop::Refunding) if order.status != Status::Closed => Status::Refunding,
            _ => order.status,
        };
        if std::mem::replace(&mut order.status, status) != status && !is_spent {
            self.remarks.kept_stopped.push(&order.id);
        }
        let is_closed = is_spent || stops.held.is_some();
        stops.status_if_reopened = is_closed.then(|| ticket.map_or(status, |ticket| ticket.earlier_status));
        if is_closed {
            order.status = Status::Closed;
        }
        if let Some(cause) = &stops.held {
            self.remarks.hold(&order.id, cause);
        }
        Ok(())
    }

    /// Gives the order the status that its tickets call for, and says whether a ticket changes.
    pub(super) fn yield_to_tickets(&mut self, stored: &Order, order: &mut Order) -> Result<bool> {
        let mut tickets = tickets::of_order(self.db, stored)?;
        // Salver's own export says itself which tickets it includes.
        let is_replaced = self.file.options.replaces_refunds && self.file.layout.export.items != Items::Json;
        let change = if is_replaced { Change::Replaced } else { Change::From(stored.refunded_in_shop) };
        let mut has_changed = shop_total::recognise(order, &mut tickets, change);
        if has_changed {
            self.write(|db| shop_total::save(db, &tickets))?;
        }
        let paid = || tickets.iter().filter(|ticket| ticket.status == TicketStatus::Closed);
        if order.refunded_in_shop > stored.refunded_in_shop && paid().any(|ticket| !ticket.is_in_shop_total) {
            self.remarks.counted_apart.push(&order.id);
        }
        let Some(open) = tickets.iter().find(|ticket| ticket.is_open()) else {
            if paid().next().is_some() && order.status != Status::Closed && Balance::of(order, &tickets).is_spent(order)
            {
                self.remarks.paid.push(&order.id);
                order.status = Status::Closed;
            }
            return Ok(has_changed);
        };
        let status = std::mem::replace(&mut order.status, Status::Refunding);
        for ticket in tickets.iter().filter(|ticket| ticket.is_open()) {
            if let Some(left) = ticket.shortfall(order, &tickets, status) {
                let asked = money(ticket.amount, ticket.currency.as_deref());
                let left = money(left, order.currency.as_deref());
                self.remarks.tickets_too_high.push(format!("{} ({asked}, with {left} left)", order.id));
            }
        }
        if status != Status::Refunding {
            self.remarks.refunding.push(&order.id);
            has_changed |= status != open.earlier_status;
            self.write(|db| tickets::set_earlier_status(db, &order.key(), status))?;
        }
        Ok(has_changed)
    }
}
