//! Follows the refunds that a shop has yet to pay, and ends each one's ticket when the shop says how it went.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use salver_core::Result;
use salver_core::text::clip;
use tokio::sync::Notify;

use super::Shop;
use crate::details::{RefundState, ShopRefund};
use crate::tickets::{self, Ending, Ticket};
use crate::{Filter, Order, Orders, Page, Paging};

/// The wait doubles from the first to the last, since a card refund takes seconds and a bank's takes days.
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Default)]
pub(crate) struct Follower(Arc<Notify>);

impl Follower {
    /// Says that there is a new ticket to follow.
    pub fn wake(&self) {
        self.0.notify_one();
    }
}

impl Orders {
    /// Never returns.
    pub(crate) async fn follow_refunds(self) {
        let mut wait = FIRST_WAIT;
        loop {
            if tokio::time::timeout(wait, self.follower.0.notified()).await.is_ok() {
                wait = FIRST_WAIT;
                continue;
            }
            wait = LONGEST_WAIT.min(wait * 2);
            if let Err(error) = self.ask_about_open_tickets().await {
                tracing::warn!("the shop was not asked about its pending refunds: {error}");
            }
        }
    }

    async fn ask_about_open_tickets(&self) -> Result<()> {
        let Some(account) = self.shop_account()? else { return Ok(()) };
        if self.services.settings.current().paused {
            return Ok(());
        }
        let source = account.source()?;
        let standing = self.services.db.read(move |db| tickets::standing_by_order(db, Some(&source))).await?;
        let waiting = standing.into_values().flatten().filter(|it| it.is_open() && it.backend_id.is_some());
        let numbers: BTreeSet<_> = waiting.map(|ticket| ticket.order_no).collect();
        if numbers.is_empty() {
            return Ok(());
        }
        let shop = account.open(&self.services, None).await?;
        let mut outcome = Ok(());
        for number in numbers {
            // One order that cannot be read must not hold up the others.
            outcome = outcome.and(self.live_order(&*shop, &number).await.map(drop));
        }
        outcome
    }

    /// Lists all matching orders for a summary or an export, in which a refund that has failed since must not count.
    pub(crate) async fn everything(&self, filter: Filter) -> Result<Page<Order>> {
        let Some(shop) = self.shop().await? else { return self.search(filter, Paging::EVERYTHING).await };
        let known = self.known_tickets(shop.source()).await?;
        let listed = shop.search(&filter, Paging::EVERYTHING, &known).await?;
        let has_news = |order: &&Order| known.of(order).iter().any(|it| ending_in(&*shop, order, it).is_some());
        let with_news: Vec<_> = listed.items.iter().filter(has_news).map(|order| order.id.clone()).collect();
        let mut page = listed;
        for number in with_news {
            let (now, _) = self.live_order(&*shop, &number).await?;
            page.items.iter_mut().filter(|order| order.id == number).for_each(|order| order.status = now.status);
        }
        Ok(page)
    }

    /// Ends the tickets whose refunds the shop shows as paid or failed. Returns all the order's tickets, newest first.
    pub(super) async fn follow_order(&self, shop: &dyn Shop, order: &Order) -> Result<Vec<Ticket>> {
        let read = || {
            let order = order.for_records();
            self.services.db.read(move |db| tickets::of_order(db, &order))
        };
        let mut known = read().await?;
        for ticket in &mut known {
            // One of several payments can fail late, and the ticket must not then be closed as paid in full.
            if ticket.is_open()
                && let Some(made) = refund_of(order, ticket)
                && made.state != RefundState::Failed
                && made.amount != ticket.amount
            {
                let (stale, shop, amount) = (ticket.clone(), shop.name().to_owned(), made.amount);
                *ticket = self.change_tickets(move |db| tickets::correct_amount(db, &stale, &shop, amount)).await?;
            }
        }
        let endings: Vec<_> =
            known.iter().filter_map(|ticket| Some((ticket, ending_in(shop, order, ticket)?))).collect();
        if endings.is_empty() {
            return Ok(known);
        }
        for (ticket, (ending, by)) in endings {
            self.end_ticket_for_shop(ticket.id.clone(), ending, by).await?;
        }
        read().await
    }
}

fn refund_of<'a>(order: &'a Order, ticket: &Ticket) -> Option<&'a ShopRefund> {
    order.details.refunds.as_ref()?.iter().find(|refund| refund.id.is_some() && refund.id == ticket.backend_id)
}

/// How the shop has ended a ticket, and the words that the ticket keeps for who did.
fn ending_in(shop: &dyn Shop, order: &Order, ticket: &Ticket) -> Option<(Ending, String)> {
    let refund = refund_of(order, ticket)?;
    match refund.state {
        // A ticket with a doubt waits for the owner to look at it.
        RefundState::Paid if ticket.is_open() && ticket.warning.is_none() => Some((Ending::Close, shop.name().into())),
        // A bank can send a refund back after the shop has called it paid.
        RefundState::Failed if ticket.status != tickets::TicketStatus::Cancelled => {
            let why = refund.failure.as_deref().map(|why| format!(": {}", clip(why, 200))).unwrap_or_default();
            Some((Ending::Cancel, format!("{}, where the refund failed{why}", shop.name())))
        }
        _ => None,
    }
}
