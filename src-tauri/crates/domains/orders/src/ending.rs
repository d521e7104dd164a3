//! Closes or cancels a ticket for the owner. The journal entry is written together with the change.

use salver_core::Result;
use salver_core::journal::OwnerChange;
use salver_core::tool::{Output, Plan, Preview};
use serde_json::json;

use super::order::{Status, key, money};
use super::tickets::{self, Ending, Ticket};
use super::views::TicketView;
use super::{ID, Orders};

impl Orders {
    /// `id` is the ticket's id or its order's number. `by` is recorded as the one who ended the ticket.
    pub async fn end_ticket(&self, id: String, ending: Ending, by: String) -> Result<Ticket> {
        let (now, source) = (self.services.clock.millis(), self.source().await?);
        let (ticket, event) = self
            .change(move |db| {
                let ticket = tickets::end(db, source.as_deref(), &id, ending, &by, now)?;
                let arguments = json!({"orderNo": ticket.order_no, "by": by});
                let order_key = format!("order:{}", key(source.as_deref(), &ticket.order_no));
                let change = OwnerChange {
                    server: ID,
                    name: if ending == Ending::Close { "close_refund_ticket" } else { "cancel_refund_ticket" },
                    plan: Plan::new(arguments.clone(), preview(&ticket, ending)).target(
                        order_key,
                        format!("order {}", ticket.order_no),
                        None,
                    ),
                    output: Output::json(&TicketView::new(ticket.clone(), now))?,
                    arguments,
                    by,
                };
                Ok((ticket, change.record(db, now)?))
            })
            .await?;
        self.services.events.emit(event);
        Ok(ticket)
    }
}

fn preview(ticket: &Ticket, ending: Ending) -> Preview {
    let amount = money(ticket.amount, ticket.currency.as_deref());
    let (title, order_status) = match ending {
        Ending::Close => (format!("Close the refund of {amount} as paid"), Status::Closed),
        Ending::Cancel => (format!("Cancel the refund of {amount}"), ticket.earlier_status),
    };
    let customer = if ticket.customer.is_empty() { "No name" } else { &ticket.customer };
    Preview::new(title, format!("{customer} · {}", ticket.order_no))
        .money("Amount", ticket.amount, ticket.currency.clone())
        .change("Ticket", tickets::TicketStatus::Open, ticket.status)
        .change("Order", Status::Refunding, order_status)
        .text("Ended by", ticket.ended_by.as_deref().unwrap_or_default())
}
