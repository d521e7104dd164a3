//! The tool that opens a refund ticket.

mod card;
mod outcome;
pub(crate) mod portion;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::text::clip;
use salver_core::tool::{Action, Applied, Call, Evidence, Fact, Limit, Plan, Scalar, Settled, Traits};
use salver_core::{Code, Error, Result, ids};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::portion::{Portion, Wanted, WantedLine};
use super::balance::Balance;
use super::order::{Order, Status, optional};
use super::reason::ReasonCode;
use super::shops::{Quote, RefundRequest, Shop};
use super::tickets::{self, NewTicket, Ticket, TicketStatus};
use super::{Orders, shop_refunds, store};

/// This prefix starts the version of a refund that goes to a live shop.
const LIVE: &str = "live:";

/// Refunds an order, or part of it, once the owner approves in Salver. Give `items` to refund certain items: Salver works
/// out what was paid for them, with their share of discounts and tax but no shipping. Give `amount` for any other sum,
/// such as the shipping or a goodwill refund. With neither, it refunds all that is left. An order can have several
/// refunds, which never pass its `refundable`. This changes real data: get the order with get_order, and confirm the
/// order, the items and the reason with the user first. The answer is a ticket. Say that the customer has been paid
/// only if its status is CLOSED; OPEN means that the owner or the shop has yet to pay it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CreateRefundTicket {
    /// The whole order number, with or without its #, such as SO20261027001.
    order_no: String,
    /// Why the customer wants the refund, in a sentence, such as "The kettle arrived cracked". The owner reads it
    /// before approving. An amount or items that it mentions do not change what is refunded.
    #[schemars(length(max = 2000))]
    reason: String,
    /// The sum to refund in the order's currency, such as 12.50. With `items`, it takes the place of their price, as
    /// when shipping is refunded too or a fee is kept.
    amount: Option<Scalar>,
    /// The items to refund, such as [{"lineId": "2", "quantity": 1}].
    items: Option<Vec<WantedLine>>,
    /// The kind of reason, by which summarize_orders groups refunds. Give one whenever it is clear: DAMAGED, DEFECTIVE,
    /// WRONG_ITEM, NOT_AS_DESCRIBED, NOT_RECEIVED, LATE, CHANGED_MIND, DUPLICATE, FRAUD, GOODWILL or OTHER.
    reason_code: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Refund {
    order_no: String,
    reason: String,
    reason_code: Option<ReasonCode>,
    wanted: Wanted,
    /// The version of the order as the card showed it.
    version: String,
    /// A live order and its portion as the card showed them, for the ticket of a refund whose answer was lost.
    live_order: Option<Order>,
    live_portion: Option<Portion>,
}

/// A refund that has been checked against its order as that is now.
struct Prepared {
    order: Order,
    /// The order's tickets, newest first.
    tickets: Vec<Ticket>,
    balance: Balance,
    portion: Portion,
    sending: Option<Sending>,
}

struct Sending {
    shop: Box<dyn Shop>,
    quote: Quote,
}

impl Action<Orders> for CreateRefundTicket {
    const NAME: &str = "create_refund_ticket";
    const TITLE: &str = "Refund an order";
    const TRAITS: Traits = Traits::DESTRUCTIVE.quoting_outsiders().limited_by(Limit::Amount);
    type Change = Refund;

    async fn plan(self, orders: &Orders, call: &Call) -> Result<Plan<Refund>> {
        let refund = self.parse()?;
        // This comes first, because the other refusals tell of the order.
        if call.only_for.is_some() {
            orders.details_for(call, &refund.order_no).await?;
        }
        let prepared = refund.prepare(orders, call).await?;
        let Prepared { order, portion, .. } = &prepared;
        let (key, version) = (format!("order:{}", order.key()), prepared.version()?);
        let mut facts = vec![Fact::Amount { amount: portion.amount, currency: order.currency.clone() }];
        facts.extend(order.sample.then_some(Fact::Sample));
        let mut planned = planned_tickets(order, call)?;
        planned.insert(0, refund.ticket(&prepared, call).into_ticket());
        let (preview, editable) = (card::preview(&refund, &prepared), card::editable(&refund, &prepared));
        let (live_order, live_portion) =
            prepared.sending.as_ref().map(|_| (order.for_records(), portion.clone())).unzip();
        let refund =
            Refund { order_no: order.id.clone(), version: version.clone(), live_order, live_portion, ..refund };
        let on_behalf_of = order.details.email.clone();
        let plan = Plan { facts, editable, on_behalf_of, ..Plan::new(refund, preview) }
            .leaves(&key, Some(Arc::from(serde_json::to_vec(&planned)?)))
            .target(key, format!("order {}", order.id), Some(version));
        Ok(match card::possible_duplicate(&prepared) {
            Some(doubt) => plan.may_repeat(doubt),
            None => plan,
        })
    }

    async fn apply(refund: Refund, orders: &Orders, call: &Call) -> Result<Applied> {
        if refund.version.starts_with(LIVE) || orders.has_backend() {
            let prepared = refund.prepare(orders, call).await?;
            refund.ensure_current(&prepared)?;
            return outcome::send(&refund, prepared, orders, call).await;
        }
        // Imports and the owner's own edits do not wait for the gate's locks, so the transaction checks again.
        let approved = call.clone();
        let open = move |db: &Connection| {
            let prepared = refund.prepare_stored(db, &approved)?;
            refund.ensure_current(&prepared)?;
            tickets::open(db, refund.ticket(&prepared, &approved))
        };
        outcome::answer(orders.change_tickets(open).await?, orders, call).await
    }

    async fn settle(refund: Refund, orders: &Orders, call: &Call) -> Result<Settled> {
        match outcome::ticket_of(orders, call).await? {
            Some(ticket) => outcome::answer(ticket, orders, call).await.map(Settled::Applied),
            // Salver starts no faster than this returns, so the shop is asked later, when the owner opens the card.
            None if refund.version.starts_with(LIVE) => Ok(Settled::Unknown),
            None => Ok(Settled::NotApplied),
        }
    }

    async fn ended(refund: Refund, orders: &Orders, call: &Call) -> Result<Option<String>> {
        Ok(match outcome::ticket_of(orders, call).await? {
            Some(ticket) if ticket.status == TicketStatus::Open => None,
            // A shop may confirm a refund at once. A caller that repeats itself then must not get a second one.
            Some(ticket)
                if ticket.status == TicketStatus::Closed
                    && refund.version.starts_with(LIVE)
                    && ticket.ended_at == Some(ticket.created_at) =>
            {
                None
            }
            Some(ticket) => Some(format!("Its ticket {} is {} now.", ticket.id, ticket.status)),
            None => Some("Its ticket has been removed.".into()),
        })
    }

    async fn look_into(refund: Refund, orders: &Orders, call: &Call) -> Result<Option<Evidence>> {
        outcome::look_in_shop(&refund, orders, call).await
    }

    async fn confirm(refund: Refund, orders: &Orders, call: &Call) -> Result<Option<Applied>> {
        outcome::confirm(&refund, orders, call).await
    }
}

impl CreateRefundTicket {
    fn parse(self) -> Result<Refund> {
        let reason = self.reason.trim().to_owned();
        if reason.is_empty() {
            return Err(
                Error::invalid("The reason is empty.").advise("Say in a sentence why the customer wants a refund.")
            );
        }
        let typed = self.amount.map(|amount| amount.0.trim().to_owned()).filter(|amount| !amount.is_empty());
        let parse = |typed: String| {
            Decimal::from_str_exact(&typed).map_err(|_| {
                let typed = clip(&typed, 40);
                Error::invalid(format!("\"{typed}\" is not an amount. Write only digits and a point, as in 1285.12."))
            })
        };
        let wanted = Wanted { amount: typed.map(parse).transpose()?, items: self.items };
        let reason_code = optional(self.reason_code.as_deref())?;
        Ok(Refund { order_no: self.order_no, reason, reason_code, wanted, ..Refund::default() })
    }
}

impl Refund {
    async fn prepare(&self, orders: &Orders, call: &Call) -> Result<Prepared> {
        let Some(shop) = orders.shop().await? else {
            let (refund, call) = (self.clone(), call.clone());
            return orders.services.db.read(move |db| refund.prepare_stored(db, &call)).await;
        };
        let (order, tickets) = orders.live_order(&*shop, &self.order_no).await?;
        let mut prepared = self.check(order, tickets, call)?;
        let quote = shop.quote(self.request(&prepared, "")).await?;
        prepared.portion = quote.portion.clone();
        prepared.portion.amount = portion::checked(quote.portion.amount, &prepared.order, &prepared.balance)?;
        Ok(Prepared { sending: Some(Sending { shop, quote }), ..prepared })
    }

    fn prepare_stored(&self, db: &Connection, call: &Call) -> Result<Prepared> {
        let order = store::get(db, &self.order_no)?;
        if order.status == Status::Closed
            && !order.sample
            && let Some(cause) = shop_refunds::why_held(db, &order.id)?
        {
            return Err(Error::conflict(format!("Order {} is CLOSED, so it cannot be refunded: {cause}.", order.id)));
        }
        let tickets = tickets::of_order(db, &order)?;
        self.check(order, tickets, call)
    }

    fn check(&self, mut order: Order, stored: Vec<Ticket>, call: &Call) -> Result<Prepared> {
        let mut tickets = planned_tickets(&order, call)?;
        if !tickets.is_empty() {
            order.status = Status::Refunding;
        }
        tickets.extend(stored);
        let balance = Balance::of(&order, &tickets);
        ensure_refundable(&order, &tickets, &balance)?;
        Ok(Prepared { portion: self.wanted.of(&order, &balance)?, order, tickets, balance, sending: None })
    }

    fn request<'a>(&'a self, prepared: &'a Prepared, key: &'a str) -> RefundRequest<'a> {
        let Prepared { order, portion, balance, .. } = prepared;
        RefundRequest { order, portion, most: balance.refundable, reason: &self.reason, code: self.reason_code, key }
    }

    fn ticket<'a>(&'a self, prepared: &'a Prepared, call: &'a Call) -> NewTicket<'a> {
        NewTicket {
            order: &prepared.order,
            earlier: &prepared.tickets,
            amount: prepared.portion.amount,
            lines: &prepared.portion.lines,
            reason: &self.reason,
            reason_code: self.reason_code,
            backend_id: None,
            requested_by: &call.caller.name,
            approved_by: call.approver.as_deref(),
            idempotency_key: &call.idempotency_key,
            now: call.clock.millis(),
        }
    }

    fn ensure_current(&self, prepared: &Prepared) -> Result<()> {
        if prepared.version()? == self.version {
            return Ok(());
        }
        let message = format!("Order {} changed after the refund was previewed. Nothing was done.", prepared.order.id);
        Err(Error::new(Code::Stale, message))
    }
}

impl Prepared {
    /// The version covers everything that the card shows. Stored plans hold it, so a part is added only where there is
    /// one to add.
    fn version(&self) -> Result<String> {
        let Order { id, customer, status, amount, currency, created_at, sample, details, .. } = &self.order;
        let mut shown = json!([id, customer, status, amount, currency, created_at, sample]).to_string();
        if !self.balance.refunded.is_zero() {
            shown += &self.balance.refunded.to_string();
        }
        if !self.balance.lines.is_empty() || details.email.is_some() {
            shown += &json!([self.portion, self.balance.lines, details.email]).to_string();
        }
        let own = ids::digest(shown);
        Ok(match &self.sending {
            Some(sending) => format!("{LIVE}{own}{}", ids::digest(serde_json::to_string(&sending.quote.request)?)),
            None => own,
        })
    }
}

/// The tickets that earlier plans of a rehearsal would have opened on this order, newest first.
fn planned_tickets(order: &Order, call: &Call) -> Result<Vec<Ticket>> {
    match call.overlay.get(&format!("order:{}", order.key())) {
        Some(Some(tickets)) => Ok(serde_json::from_slice(tickets)?),
        _ => Ok(Vec::new()),
    }
}

fn ensure_refundable(order: &Order, tickets: &[Ticket], balance: &Balance) -> Result<()> {
    let has_open_ticket = tickets.iter().any(|ticket| ticket.status == TicketStatus::Open);
    let obstacle = match order.status {
        _ if balance.refundable > Decimal::ZERO => return Ok(()),
        Status::Refunding => {
            let cause = match (has_open_ticket, balance.is_spent(order)) {
                (false, _) => ".",
                (true, true) => ", and its refunds leave nothing.",
                (true, false) => ", and its shop has closed it.",
            };
            let error = Error::conflict(format!("Order {} is already REFUNDING{cause}", order.id));
            return Err(error.advise("Do not ask again: list_refund_tickets shows where it stands."));
        }
        Status::Closed if balance.is_spent(order) && order.amount > Decimal::ZERO => {
            "is CLOSED, so it cannot be refunded: all of it has been refunded or charged back."
        }
        Status::Closed => "is CLOSED, so it cannot be refunded.",
        _ if order.amount <= Decimal::ZERO => "has no amount above zero, so there is nothing to refund.",
        Status::Paid | Status::Shipped => "was refunded in full in the shop, so nothing is left to refund.",
    };
    Err(Error::conflict(format!("Order {} {obstacle}", order.id)))
}
