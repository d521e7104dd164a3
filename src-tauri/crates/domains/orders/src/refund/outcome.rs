//! Sends an approved refund to a live shop, and records what became of it. An answer from a shop is not a payment: only
//! the refund's own state and amount say what happened.

use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::text::clip;
use salver_core::tool::{Applied, Call, Evidence, Output};
use salver_core::{Code, Error, Result};
use serde::Serialize;

use super::portion::{Basis, Portion};
use super::{Prepared, Refund};
use crate::balance::Balance;
use crate::details::{RefundState, ShopRefund};
use crate::order::{Order, Status, money};
use crate::shops::Shop;
use crate::tickets::{self, Ending, NewTicket, Ticket};
use crate::views::{Sum, TicketView};
use crate::{Orders, ending, store};

pub(super) async fn send(refund: &Refund, mut prepared: Prepared, orders: &Orders, call: &Call) -> Result<Applied> {
    let sending = prepared.sending.take().ok_or_else(|| Error::internal("A live refund has no shop."))?;
    let (shop, order) = (&*sending.shop, &prepared.order);
    let made = match shop.refund(refund.request(&prepared, &call.idempotency_key), &sending.quote).await {
        // The shop may well have it, and then the owner need not be asked.
        Err(lost) if lost.code == Code::OutcomeUnknown => match find_in_shop(shop, &order.id, call).await {
            Ok(Some(made)) => made,
            Ok(None) | Err(_) => return Err(lost),
        },
        answer => answer?,
    };
    if made.state == RefundState::Failed {
        return Err(refusal(shop, &made));
    }
    if made.amount.is_zero() {
        let message =
            format!("{} recorded a refund of nothing, so no money has moved. Check the order there.", shop.name());
        return Err(Error::conflict(message));
    }
    answer(record(refund, prepared, Some((shop.name(), made)), orders, call).await?, orders, call).await
}

fn refusal(shop: &dyn Shop, made: &ShopRefund) -> Error {
    let why = made.failure.as_deref().map(|words| format!(": {}", clip(words, 500))).unwrap_or_default();
    let message = format!("{} refused the refund{}. No money has moved.", shop.name(), why.trim_end_matches('.'));
    Error::conflict(message).quoting_outside_text()
}

/// Opens the ticket for what the shop has made of the refund, and closes it if the shop has paid.
async fn record(
    refund: &Refund,
    prepared: Prepared,
    made: Option<(&str, ShopRefund)>,
    orders: &Orders,
    call: &Call,
) -> Result<Ticket> {
    let (refund, call, made) = (refund.clone(), call.clone(), made.map(|(shop, made)| (shop.to_owned(), made)));
    let open = move |db: &Connection| {
        if let Some(ticket) = tickets::made_by(db, &call.idempotency_key)? {
            return Ok(ticket);
        }
        let new = refund.ticket(&prepared, &call);
        let Some((shop, made)) = made else { return tickets::open(db, new) };
        let now = new.now;
        let ticket = tickets::open(db, NewTicket { backend_id: made.id, ..new })?;
        if made.amount != ticket.amount {
            return tickets::correct_amount(db, &ticket, &shop, made.amount);
        }
        match made.state {
            RefundState::Paid => ending::end(db, &ticket, Ending::Close, &shop, now),
            _ => Ok(ticket),
        }
    };
    let ticket = orders.change_tickets(open).await?;
    orders.follower.wake();
    Ok(ticket)
}

/// Finds the refund that this call sent, among those that the shop lists for the order.
async fn find_in_shop(shop: &dyn Shop, order_no: &str, call: &Call) -> Result<Option<ShopRefund>> {
    Ok(made_by(&shop.get(order_no).await?, call))
}

fn made_by(order: &Order, call: &Call) -> Option<ShopRefund> {
    order.details.refunds.iter().flatten().find(|refund| refund.key.as_ref() == Some(&call.idempotency_key)).cloned()
}

/// Returns the shop that the refund was sent to, if that is still connected and lists its refunds.
async fn shop_to_ask(refund: &Refund, orders: &Orders) -> Result<Option<Box<dyn Shop>>> {
    let source = refund.live_order.as_ref().and_then(|order| order.source.as_deref());
    Ok(orders.shop().await?.filter(|shop| shop.lists_refunds() && Some(shop.source().as_str()) == source))
}

pub(super) async fn look_in_shop(refund: &Refund, orders: &Orders, call: &Call) -> Result<Option<Evidence>> {
    let Some(shop) = shop_to_ask(refund, orders).await? else { return Ok(None) };
    let (name, currency) = (shop.name(), refund.live_order.as_ref().and_then(|order| order.currency.as_deref()));
    let order = shop.get(&refund.order_no).await?;
    Ok(Some(match made_by(&order, call) {
        Some(made) if made.state == RefundState::Failed => {
            Evidence { happened: false, words: refusal(&*shop, &made).message }
        }
        Some(made) => {
            let id = made.id.map(|id| format!(", as {id}")).unwrap_or_default();
            Evidence {
                happened: true,
                words: format!("{name} has this refund of {}{id}.", money(made.amount, currency)),
            }
        }
        // WooCommerce stores the key last, so a refund that was broken off may be there without it.
        None if refund.live_order.as_ref().is_some_and(|earlier| order.refunded_in_shop > earlier.refunded_in_shop) => {
            return Err(Error::conflict(format!(
                "{name} has a newer refund on order {}, without Salver's key. It may be this one, so check there.",
                order.id
            )));
        }
        None => {
            Evidence { happened: false, words: format!("{name} has no such refund on order {} now.", refund.order_no) }
        }
    }))
}

/// Opens the ticket for a live refund that the owner says was made. Without a ticket, a shop that is slow to show the
/// refund would let a second one through.
pub(super) async fn confirm(refund: &Refund, orders: &Orders, call: &Call) -> Result<Option<Applied>> {
    let Some(order) = refund.live_order.clone() else { return Ok(None) };
    let shop = shop_to_ask(refund, orders).await?;
    let of_order = order.clone();
    let tickets = orders.services.db.read(move |db| tickets::of_order(db, &of_order)).await?;
    let balance = Balance::of(&order, &tickets);
    let rest = || Portion { amount: balance.refundable, lines: Vec::new(), basis: Basis::Rest };
    let portion = refund.live_portion.clone().unwrap_or_else(rest);
    let made = match &shop {
        Some(shop) => {
            let now = shop.get(&order.id).await?;
            let made = made_by(&now, call).or_else(|| new_without_key(&now, &order, &tickets, portion.amount));
            made.map(|made| (shop.name(), made))
        }
        None => None,
    };
    let prepared = Prepared { order, tickets, balance, portion, sending: None };
    answer(record(refund, prepared, made, orders, call).await?, orders, call).await.map(Some)
}

/// Finds a refund of this amount that the shop has gained since `earlier`, and that lost its key. It would otherwise
/// count once as the shop's and once as the ticket.
fn new_without_key(now: &Order, earlier: &Order, tickets: &[Ticket], amount: Decimal) -> Option<ShopRefund> {
    if now.refunded_in_shop < earlier.refunded_in_shop.saturating_add(amount) {
        return None;
    }
    let has_ticket = |made: &ShopRefund| made.id.is_some() && tickets.iter().any(|ticket| ticket.backend_id == made.id);
    let fits = |made: &&ShopRefund| {
        made.key.is_none() && made.amount == amount && made.state != RefundState::Failed && !has_ticket(made)
    };
    now.details.refunds.iter().flatten().filter(fits).max_by_key(|made| made.at).cloned()
}

pub(super) async fn ticket_of(orders: &Orders, call: &Call) -> Result<Option<Ticket>> {
    let key = call.idempotency_key.clone();
    orders.services.db.read(move |db| tickets::made_by(db, &key)).await
}

pub(super) async fn answer(ticket: Ticket, orders: &Orders, call: &Call) -> Result<Applied> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Opened {
        #[serde(flatten)]
        ticket: TicketView,
        order_status: Status,
        /// What is left of the order after this refund.
        order_refundable: Sum,
    }
    let id = ticket.id.clone();
    let read = move |db: &Connection| {
        let order: Order = store::of_ticket(db, &id)?;
        Ok((order.status, Balance::of(&order, &tickets::of_order(db, &order)?).refundable))
    };
    let (order_status, left) = orders.services.db.read(read).await?;
    let ticket = TicketView::new(ticket, call.clock.millis());
    Ok(Output::json(&Opened { ticket, order_status, order_refundable: Sum(left) })?.into())
}
