//! Salver's tickets, laid over a live shop's orders. A shop may be slow to show a refund, which must not let a second
//! one through.

use std::collections::HashMap;

use salver_core::Result;

use crate::balance::Balance;
use crate::tickets::{self, Ticket, TicketStatus};
use crate::{Filter, Order, Orders, Status};

/// The tickets of one shop that are open or paid, by their orders' keys and newest first.
#[derive(Default)]
pub(crate) struct KnownTickets(HashMap<String, Vec<Ticket>>);

impl Orders {
    pub(crate) async fn known_tickets(&self, source: String) -> Result<KnownTickets> {
        Ok(KnownTickets(self.services.db.read(move |db| tickets::standing_by_order(db, Some(&source))).await?))
    }
}

impl KnownTickets {
    pub fn lay_over(&self, order: Order) -> Order {
        let tickets = self.of(&order);
        laid_over(order, tickets)
    }

    /// Whether an order that has had the tickets laid over it passes the filter.
    pub fn matches(&self, order: &Order, filter: &Filter) -> bool {
        filter.matches(order) && !(filter.without_open_ticket && self.of(order).iter().any(Ticket::is_open))
    }

    pub fn has_open_one(&self) -> bool {
        self.0.values().flatten().any(Ticket::is_open)
    }

    pub fn of(&self, order: &Order) -> &[Ticket] {
        self.0.get(&order.key()).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn laid_over(order: Order, tickets: &[Ticket]) -> Order {
    let is_paid = |ticket: &Ticket| ticket.status == TicketStatus::Closed;
    let status = match order.status {
        Status::Closed => Status::Closed,
        _ if tickets.iter().any(Ticket::is_open) => Status::Refunding,
        _ if tickets.iter().any(is_paid) && Balance::of(&order, tickets).is_spent(&order) => Status::Closed,
        status => status,
    };
    Order { status, ..order }
}
