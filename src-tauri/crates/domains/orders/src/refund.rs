//! The tool that opens a refund ticket.

use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::tool::{Action, Applied, Call, Editable, Fact, Limit, Output, Plan, Preview, Settled, Traits};
use salver_core::{Code, Error, Result, ids};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::live::Sending;
use super::order::{Order, Status, money};
use super::tickets::{self, Ticket, TicketStatus};
use super::views::TicketView;
use super::{Orders, shop_refunds, store};

/// This prefix starts the version of a refund that goes to a live backend.
const LIVE: &str = "live:";

/// Opens a ticket to refund all that is left of an order (its amount, less what the shop has already refunded), and
/// moves the order to REFUNDING. This changes real data: get the order with get_order, and confirm it and the reason
/// with the user first. Nothing happens until the owner approves it in Salver. It cannot refund a smaller amount. Only
/// PAID and SHIPPED orders can be refunded. Where orders come from the shop's live system, the refund is sent there;
/// otherwise the owner pays it. Either way, do not say that the customer has been paid. To see existing tickets, use
/// list_refund_tickets.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CreateRefundTicket {
    /// The whole order number, in any case, such as SO20261027001.
    order_no: String,
    /// Why the customer wants the refund, in a sentence, such as "The kettle arrived cracked". The owner reads it
    /// before approving.
    #[schemars(length(max = 2000))]
    reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Refund {
    order_no: String,
    reason: String,
    /// The version of the order as the card showed it.
    version: String,
    /// A live order as the card showed it, for the ticket of a refund whose answer was lost.
    #[serde(default)]
    live_order: Option<Order>,
}

impl Action<Orders> for CreateRefundTicket {
    const NAME: &str = "create_refund_ticket";
    const TITLE: &str = "Refund an order";
    const TRAITS: Traits = Traits::DESTRUCTIVE.quoting_outsiders().limited_by(Limit::Amount);
    type Change = Refund;

    async fn plan(self, orders: &Orders, call: &Call) -> Result<Plan<Refund>> {
        let reason = self.reason.trim().to_owned();
        if reason.is_empty() {
            return Err(
                Error::invalid("The reason is empty.").advise("Say in a sentence why the customer wants a refund.")
            );
        }
        let (order, sending) = current(orders, self.order_no, &reason, "").await?;
        let key = format!("order:{}", order.key());
        if call.overlay.get(&key).is_some() {
            refundable(Order { status: Status::Refunding, ..order.clone() })?;
        }
        let (mut preview, version) = (preview(&order, &reason), version(&order, sending.as_ref()));
        let mut facts = vec![Fact::Amount { amount: order.unrefunded(), currency: order.currency.clone() }];
        facts.extend(order.sample.then_some(Fact::Sample));
        if let Some(Sending { backend, request, .. }) = &sending {
            preview = preview.text("Sent to", format!("{}: {} {}", backend.name(), request.method, request.url));
        }
        let live_order = sending.map(|_| order.clone());
        let editable = vec![Editable::new("reason", "Reason", &reason)];
        let plan =
            Plan::new(Refund { order_no: order.id.clone(), reason, version: version.clone(), live_order }, preview);
        Ok(Plan { facts, editable, ..plan }.leaves(&key, None).target(
            key,
            format!("order {}", order.id),
            Some(version),
        ))
    }

    async fn apply(refund: Refund, orders: &Orders, call: &Call) -> Result<Applied> {
        let approved = call.clone();
        let (order, sending) = current(orders, refund.order_no.clone(), &refund.reason, &call.idempotency_key).await?;
        refund.ensure_current(&order, sending.as_ref())?;
        let ticket = match sending {
            Some(sending) => {
                let backend_id = sending.send().await?;
                orders.change(move |db| tickets::open(db, order, &refund.reason, backend_id, &approved)).await
            }
            None => {
                // Imports and the owner's own edits do not wait for the gate's locks, so the transaction checks again.
                let open = move |db: &Connection| {
                    let order = stored(db, &refund.order_no)?;
                    refund.ensure_current(&order, None)?;
                    tickets::open(db, order, &refund.reason, None, &approved)
                };
                orders.change(open).await
            }
        };
        opened(ticket?, call)
    }

    async fn settle(refund: Refund, orders: &Orders, call: &Call) -> Result<Settled> {
        let key = call.idempotency_key.clone();
        match orders.services.db.read(move |db| tickets::made_by(db, &key)).await? {
            Some(ticket) => opened(ticket, call).map(Settled::Applied),
            None if refund.version.starts_with(LIVE) => Ok(Settled::Unknown),
            None => Ok(Settled::NotApplied),
        }
    }

    async fn ended(_: Refund, orders: &Orders, call: &Call) -> Result<Option<String>> {
        let key = call.idempotency_key.clone();
        Ok(match orders.services.db.read(move |db| tickets::made_by(db, &key)).await? {
            Some(ticket) if ticket.status == TicketStatus::Open => None,
            Some(ticket) => Some(format!("Its ticket {} is {} now.", ticket.id, ticket.status)),
            None => Some("Its ticket has been removed.".into()),
        })
    }

    /// Opens the ticket for a live refund that turns out to have been made. Without a ticket, a backend that is slow to
    /// show the refund would let a second one through.
    async fn confirm(refund: Refund, orders: &Orders, call: &Call) -> Result<Option<Applied>> {
        let (Some(order), approved) = (refund.live_order, call.clone()) else { return Ok(None) };
        let open = move |db: &Connection| match tickets::made_by(db, &approved.idempotency_key)? {
            Some(ticket) => Ok(ticket),
            None => tickets::open(db, order, &refund.reason, None, &approved),
        };
        opened(orders.change(open).await?, call).map(Some)
    }
}

impl Refund {
    fn ensure_current(&self, order: &Order, sending: Option<&Sending>) -> Result<()> {
        if version(order, sending) == self.version {
            return Ok(());
        }
        let message = format!("Order {} changed after the refund was previewed. Nothing was done.", order.id);
        Err(Error::new(Code::Stale, message))
    }
}

/// The order as it is now, and what a live backend would be sent for it.
async fn current(orders: &Orders, order_no: String, reason: &str, key: &str) -> Result<(Order, Option<Sending>)> {
    let Some(backend) = orders.backend().await? else {
        return Ok((orders.services.db.read(move |db| stored(db, &order_no)).await?, None));
    };
    let found = backend.get(&order_no).await?;
    Ok((refundable(found.order.clone())?, Some(backend.refund(&found, reason, key)?)))
}

/// Returns an imported order, or an error if it cannot be refunded.
fn stored(db: &Connection, order_no: &str) -> Result<Order> {
    let order = store::get(db, order_no)?;
    match shop_refunds::why_held(db, order_no)? {
        Some(cause) if order.status == Status::Closed && !order.sample => {
            Err(Error::conflict(format!("Order {} is CLOSED, so it cannot be refunded: {cause}.", order.id)))
        }
        _ => refundable(order),
    }
}

fn refundable(order: Order) -> Result<Order> {
    let obstacle = match order.status {
        Status::Closed => "is CLOSED, so it cannot be refunded.",
        Status::Refunding => {
            let error = Error::conflict(format!("Order {} is already REFUNDING.", order.id));
            return Err(error.advise("Do not ask again: list_refund_tickets shows where it stands."));
        }
        _ if order.amount <= Decimal::ZERO => "has no amount above zero, so there is nothing to refund.",
        _ if order.unrefunded().is_zero() => "was refunded in full in the shop, so nothing is left to refund.",
        Status::Paid | Status::Shipped => return Ok(order),
    };
    Err(Error::conflict(format!("Order {} {obstacle}", order.id)))
}

/// The version covers everything that the card shows.
fn version(order: &Order, sending: Option<&Sending>) -> String {
    let Order { id, customer, status, amount, refunded_in_shop, currency, created_at, sample, source: _ } = order;
    let shown = serde_json::json!([id, customer, status, amount, currency, created_at, sample]);
    let own =
        ids::digest(if refunded_in_shop.is_zero() { shown.to_string() } else { format!("{shown}{refunded_in_shop}") });
    sending.map_or_else(|| own.clone(), |sending| format!("{LIVE}{own}{}", sending.version))
}

fn preview(order: &Order, reason: &str) -> Preview {
    let title = format!("Refund {}", money(order.unrefunded(), order.currency.as_deref()));
    let customer = if order.customer.is_empty() { "No name" } else { &order.customer };
    let mut preview = Preview::new(title, format!("{customer} · {}", order.id))
        .text("Customer", customer)
        .text("Order", &order.id)
        .time("Ordered", order.created_at);
    if !order.refunded_in_shop.is_zero() {
        preview = preview.money("Paid", order.amount, order.currency.clone()).money(
            "Refunded before",
            order.refunded_in_shop,
            order.currency.clone(),
        );
    }
    preview = preview
        .money("Amount", order.unrefunded(), order.currency.clone())
        .change("Status", order.status, Status::Refunding)
        .text("Reason", reason);
    if order.sample {
        preview = preview.text("Note", "This is a sample order.");
    }
    if order.status == Status::Shipped {
        preview =
            preview.warning("This order has shipped. Check delivery first: has it arrived, and is it coming back?");
    }
    preview
}

fn opened(ticket: Ticket, call: &Call) -> Result<Applied> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Opened {
        #[serde(flatten)]
        ticket: TicketView,
        order_status: Status,
    }
    let ticket = TicketView::new(ticket, call.clock.millis());
    Ok(Output::json(&Opened { ticket, order_status: Status::Refunding })?.into())
}
