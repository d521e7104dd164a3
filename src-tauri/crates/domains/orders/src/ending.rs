//! Closes or cancels a ticket. The journal entry is written together with the change.

use rusqlite::Connection;
use salver_core::clock::Millis;
use salver_core::events::Event;
use salver_core::journal::OwnerChange;
use salver_core::tool::{Output, Plan, Preview};
use salver_core::{Error, Result};
use serde_json::json;

use super::balance::Balance;
use super::order::{Order, Status, grouped_money};
use super::shop_total::{self, Change};
use super::tickets::{self, Ending, Ticket, TicketStatus};
use super::views::TicketView;
use super::{ID, Orders, store};

impl Orders {
    /// `id` is the ticket's id or its order's number. `by` is recorded as the one who ended the ticket.
    pub async fn end_ticket(&self, id: String, ending: Ending, by: String) -> Result<Ticket> {
        let (now, source) = (self.services.clock.millis(), self.source().await?);
        let end = move |db: &Connection| {
            let ticket = tickets::get(db, source.as_deref(), &id)?;
            if !ticket.is_open() {
                let Ticket { id, status, ended_by, .. } = ticket;
                let by = ended_by.unwrap_or_default();
                return Err(Error::conflict(format!("Ticket {id} is already {status}, by {by}. Nothing was changed.")));
            }
            end_in_journal(db, &ticket, ending, by, now)
        };
        let (ticket, event) = self.change_tickets(end).await?;
        self.services.events.emit(event);
        Ok(ticket)
    }

    /// Ends a ticket as its shop says. That can cancel one that was closed, and does nothing to one that has just ended so.
    pub(crate) async fn end_ticket_for_shop(&self, id: String, ending: Ending, by: String) -> Result<()> {
        let now = self.services.clock.millis();
        let end = move |db: &Connection| {
            let ticket = tickets::get(db, None, &id)?;
            let may_end = ticket.is_open() || ticket.status == TicketStatus::Closed && ending == Ending::Cancel;
            may_end.then(|| end_in_journal(db, &ticket, ending, by, now)).transpose()
        };
        if let Some((_, event)) = self.change_tickets(end).await? {
            self.services.events.emit(event);
        }
        Ok(())
    }
}

/// Ends the ticket, and gives its order the status that its tickets then call for.
pub(super) fn end(db: &Connection, ticket: &Ticket, ending: Ending, by: &str, now: Millis) -> Result<Ticket> {
    let status = match ending {
        Ending::Close => TicketStatus::Closed,
        Ending::Cancel => TicketStatus::Cancelled,
    };
    let sql = "UPDATE refund_tickets SET status = ?, ended_by = ?, ended_at = ? WHERE id = ?";
    db.execute(sql, (status.to_string(), by, now, &ticket.id))?;
    let order = store::of_ticket(db, &ticket.id)?;
    let mut all = tickets::of_order(db, &order)?;
    if order.source.is_none() && shop_total::recognise(&order, &mut all, Change::From(order.refunded_in_shop)) {
        shop_total::save(db, &all)?;
    }
    let has_paid_one = all.iter().any(|other| other.status == TicketStatus::Closed);
    let order_status = if all.iter().any(Ticket::is_open) {
        Status::Refunding
    } else if has_paid_one && Balance::of(&order, &all).is_spent(&order) {
        Status::Closed
    } else {
        ticket.earlier_status
    };
    store::set_status(db, &order.key(), order_status)?;
    tickets::get(db, None, &ticket.id)
}

fn end_in_journal(db: &Connection, open: &Ticket, ending: Ending, by: String, now: Millis) -> Result<(Ticket, Event)> {
    let before = store::of_ticket(db, &open.id)?.status;
    let ticket = end(db, open, ending, &by, now)?;
    let order = store::of_ticket(db, &ticket.id)?;
    let arguments = json!({"orderNo": ticket.order_no, "by": by});
    let plan = Plan::new(arguments.clone(), preview((open, before), (&ticket, &order), ending));
    let change = OwnerChange {
        server: ID,
        name: if ending == Ending::Close { "close_refund_ticket" } else { "cancel_refund_ticket" },
        plan: plan.target(format!("order:{}", order.key()), format!("order {}", ticket.order_no), None),
        output: Output::json(&TicketView::new(ticket.clone(), now))?,
        arguments,
        by,
    };
    Ok((ticket, change.record(db, now)?))
}

fn preview((was, order_was): (&Ticket, Status), (ticket, order): (&Ticket, &Order), ending: Ending) -> Preview {
    let amount = grouped_money(ticket.amount, ticket.currency.as_deref());
    let title = match ending {
        Ending::Close => format!("Close the refund of {amount} as paid"),
        Ending::Cancel => format!("Cancel the refund of {amount}"),
    };
    let customer = if ticket.customer.is_empty() { "No name" } else { &ticket.customer };
    let mut preview = Preview::new(title, format!("{customer} · {}", ticket.order_no))
        .money("Amount", ticket.amount, ticket.currency.clone())
        .change("Ticket", was.status, ticket.status);
    if order_was != order.status {
        preview = preview.change("Order", order_was, order.status);
    }
    preview.text("Ended by", ticket.ended_by.as_deref().unwrap_or_default())
}
