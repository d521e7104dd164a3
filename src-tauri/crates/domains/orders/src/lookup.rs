//! The tools that only read.

use salver_core::Result;
use salver_core::clock::{HOUR, Millis};
use salver_core::tool::{Call, Moment, Output, Query, Traits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filter::Period;
use super::order::{Page, Paging, optional};
use super::views::{OrderView, TicketView, WholeOrderView};
use super::{Filter, Orders, TicketFilter, TicketStatus};

const PAGE_SIZE: u32 = 10;
const READS_ORDERS: Traits = Traits::READ.quoting_outsiders();

/// Gets one whole order by its number: its customer and mail address, status (PAID, SHIPPED, REFUNDING or CLOSED),
/// `amount` paid, items with the lineId that create_refund_ticket takes, and its refund tickets. Address, shipping, tax,
/// discount and tracking are given where the shop has them. `refunded` counts the shop's earlier refunds, CLOSED (paid)
/// tickets, and OPEN tickets although those are not paid yet. `refundable` is what can still be refunded. A CLOSED order
/// is finished, cancelled, unpaid, wholly refunded or disputed. Changes nothing. Use it before you say anything about an
/// order, and before create_refund_ticket. Without the number, use search_orders.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetOrder {
    /// The whole order number, in any case and with or without its #, such as SO20261027001.
    order_no: String,
}

impl Query<Orders> for GetOrder {
    const NAME: &str = "get_order";
    const TITLE: &str = "Get an order";
    const TRAITS: Traits = READS_ORDERS;

    async fn run(self, orders: &Orders, call: &Call) -> Result<Output> {
        Output::json(&WholeOrderView::new(orders.details_for(call, &self.order_no).await?, call.clock.millis()))
    }
}

/// Finds orders by number, name, mail address, phone, postcode, product or SKU, and by date or status. They come newest
/// first, ten to a page, as {items, page, size, total}, each with its mail address and contents. Changes nothing. Use
/// it when you lack the whole order number, then read the order with get_order. People share names, and
/// ann@example.com also finds joann@example.com: if the mail addresses differ, check which is meant. For sums and counts
/// use summarize_orders, and for a file use export_orders.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchOrders {
    /// Words that must all be in the order, whole or in part and in any case, such as ann@example.com, #1001,
    /// 07700 900123, SW1A 1AA, 张 or smith kettle. Give only such words, not a sentence. There are no wildcards, and
    /// Zhang does not find 张.
    #[schemars(length(max = 500))]
    query: Option<String>,
    /// Part of the customer's name, such as smith. Unlike query, it matches nothing else.
    customer: Option<String>,
    /// Only orders placed on this day or moment or later, such as 2026-05-01.
    since: Option<Moment>,
    /// Only orders placed before this day or moment, such as 2026-06-01 for up to the end of May.
    before: Option<Moment>,
    /// Only orders with this status: PAID, SHIPPED, REFUNDING or CLOSED, in any case.
    status: Option<String>,
    /// The page to read, from 1 (the default). More follow while page × size is below total.
    page: Option<i64>,
}

impl Query<Orders> for SearchOrders {
    const NAME: &str = "search_orders";
    const TITLE: &str = "Search orders";
    const TRAITS: Traits = READS_ORDERS;

    async fn run(self, orders: &Orders, call: &Call) -> Result<Output> {
        let (text, customer) = (self.query.unwrap_or_default(), self.customer.unwrap_or_default());
        let Period { since, before } = Period::new(self.since, self.before)?;
        let status = optional(self.status.as_deref())?;
        let filter = Filter { customer, text, status, since, before, ..Filter::default() };
        let found = orders.search_for(call, filter, Paging::new(self.page, PAGE_SIZE)).await?;
        let found = orders.with_details(found).await?.map(OrderView::from);
        Ok(Output::json(&found)?.empty_if(found.items.is_empty()))
    }
}

/// Lists refund tickets, open ones first and then the newest, ten to a page, each with its items, its reason and who
/// approved it. Changes nothing. To find stuck refunds, pass status OPEN and olderThanHours 24, and read
/// refundingWithoutTicket too: it lists orders that the shop has as REFUNDING and that have no ticket here. Refunds
/// made in the shop itself have no ticket, so for how much was refunded and why, use summarize_orders. To open a
/// ticket, use create_refund_ticket.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListRefundTickets {
    /// Only tickets with this status, in any case: OPEN (the refund is not paid yet), CLOSED (it was paid) or
    /// CANCELLED.
    status: Option<String>,
    /// Only tickets that were opened at least this many hours ago, such as 24. Orders without a ticket count from when
    /// they were created, since the start of their refund is not known.
    #[schemars(range(min = 0))]
    older_than_hours: Option<f64>,
    /// Only tickets opened on this day or moment or later, such as 2026-05-01.
    since: Option<Moment>,
    /// Only tickets opened before this day or moment, such as 2026-06-01 for up to the end of May.
    before: Option<Moment>,
    /// Only the tickets of the order with this whole number, such as SO20261027001.
    order_no: Option<String>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TicketsAnswer {
    #[serde(flatten)]
    tickets: Page<TicketView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refunding_without_ticket: Option<Page<OrderView>>,
}

impl Query<Orders> for ListRefundTickets {
    const NAME: &str = "list_refund_tickets";
    const TITLE: &str = "List refund tickets";
    const TRAITS: Traits = READS_ORDERS;

    async fn run(self, orders: &Orders, call: &Call) -> Result<Output> {
        let (now, paging) = (call.clock.millis(), Paging::new(self.page, PAGE_SIZE));
        let status = optional::<TicketStatus>(self.status.as_deref())?;
        let Period { since, before } = Period::new(self.since, self.before)?;
        let by_age = self.older_than_hours.map(|hours| now.saturating_sub((hours * HOUR as f64) as Millis) + 1);
        let before = before.into_iter().chain(by_age).min();
        let order_no = self.order_no.filter(|number| !number.trim().is_empty());
        let refunds = orders.refunds(TicketFilter { status, since, before, order_no }, paging).await?;
        let untracked = Some(orders.with_details(refunds.without_ticket).await?)
            .filter(|orders| orders.total > 0 || orders.note.is_some());
        let is_empty =
            refunds.tickets.items.is_empty() && untracked.as_ref().is_none_or(|orders| orders.items.is_empty());
        let answer = TicketsAnswer {
            tickets: refunds.tickets.map(|ticket| TicketView::new(ticket, now)),
            refunding_without_ticket: untracked.map(|orders| orders.map(OrderView::from)),
        };
        Ok(Output::json(&answer)?.empty_if(is_empty))
    }
}
