//! The tools that only read.

use salver_core::Result;
use salver_core::clock::{HOUR, Millis};
use salver_core::tool::{Call, Output, Query, Traits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::order::{Page, Paging, optional};
use super::views::{OrderView, TicketView, WholeOrderView};
use super::{Filter, Orders, TicketFilter, TicketStatus};

const PAGE_SIZE: u32 = 10;
const READS_ORDERS: Traits = Traits::READ.quoting_outsiders();

/// Gets one whole order by its number: its customer and mail address, status (PAID, SHIPPED, REFUNDING or CLOSED),
/// `amount` paid, items with the lineId that create_refund_ticket takes, and its refund tickets. Address, shipping, tax,
/// discount and tracking are given where the shop has them. `refunded` counts the shop's earlier refunds, CLOSED (paid)
/// tickets, and OPEN tickets although those are not paid yet. `refundable` is what can still be refunded. A CLOSED order
/// is finished, cancelled, wholly refunded or disputed. Changes nothing. Use it before you say anything about an order,
/// and before create_refund_ticket. Without the number, use search_orders.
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
        Output::json(&WholeOrderView::new(orders.details(self.order_no).await?, call.clock.millis()))
    }
}

/// Finds a customer's orders by part of their name, newest first, ten to a page, as {items, page, size, total}.
/// Changes nothing. Use it when you have no order number; with one, use get_order. To hand over many orders as a file,
/// use export_orders.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchOrders {
    /// Part of the customer's name, in any case, such as 张 or smith. Names match as they are stored, so Zhang does not
    /// find 张. There are no wildcards; an empty string matches every customer.
    customer: String,
    /// Only orders with this status: PAID, SHIPPED, REFUNDING or CLOSED, in any case.
    status: Option<String>,
    /// The page to read, from 1 (the default). More follow while page × size is below total.
    page: Option<i64>,
}

impl Query<Orders> for SearchOrders {
    const NAME: &str = "search_orders";
    const TITLE: &str = "Search orders";
    const TRAITS: Traits = READS_ORDERS;

    async fn run(self, orders: &Orders, _: &Call) -> Result<Output> {
        let filter = Filter { customer: self.customer, status: optional(self.status.as_deref())?, ..Filter::default() };
        let found = orders.search(filter, Paging::new(self.page, PAGE_SIZE)).await?;
        let found = orders.with_details(found).await?.map(OrderView::from);
        Ok(Output::json(&found)?.empty_if(found.items.is_empty()))
    }
}

/// Lists refund tickets, open ones first and then the newest, ten to a page, each with its reason and who approved
/// it. Changes nothing. To find stuck refunds, pass status OPEN and olderThanHours 24, and read
/// refundingWithoutTicket too: it lists orders that the shop has as REFUNDING and that have no ticket here. To open a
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
        let before = self.older_than_hours.map(|hours| now.saturating_sub((hours * HOUR as f64) as Millis) + 1);
        let refunds = orders.refunds(TicketFilter { status, before, ..TicketFilter::default() }, paging).await?;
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
