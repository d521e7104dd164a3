//! The tools that only read.

use salver_core::Result;
use salver_core::clock::{HOUR, Millis};
use salver_core::tool::{Call, Output, Query, Traits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::order::{Page, Paging, optional};
use super::views::{OrderView, Sum, TicketView};
use super::{Filter, Orders, TicketStatus};

const PAGE_SIZE: u32 = 10;
const READS_ORDERS: Traits = Traits::READ.quoting_outsiders();

/// Gets one order by its number: customer, status (PAID, SHIPPED, REFUNDING or CLOSED), amount, when it was created,
/// and its refund tickets if it has any. A partly refunded order has `refundable`, what can still be refunded.
/// `refunded` counts the shop's earlier refunds, a CLOSED ticket, and an OPEN ticket although that is not paid yet. A
/// CANCELLED ticket pays nothing. It has no products or tracking, and a CLOSED order is finished, cancelled, refunded
/// or disputed. Changes nothing. Use it before you say anything about an order or how its refund stands, and before
/// create_refund_ticket. If you know the customer and not the number, use search_orders.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetOrder {
    /// The whole order number, in any case, such as SO20261027001.
    order_no: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OrderAnswer {
    #[serde(flatten)]
    order: OrderView,
    #[serde(skip_serializing_if = "Option::is_none")]
    refunded: Option<Sum>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refund_tickets: Vec<TicketView>,
}

impl Query<Orders> for GetOrder {
    const NAME: &str = "get_order";
    const TITLE: &str = "Get an order";
    const TRAITS: Traits = READS_ORDERS;

    async fn run(self, orders: &Orders, call: &Call) -> Result<Output> {
        let (details, now) = (orders.details(self.order_no).await?, call.clock.millis());
        let refunded = Some(details.refunded()).filter(|sum| !sum.is_zero()).map(Sum);
        let refund_tickets = details.tickets.into_iter().map(|ticket| TicketView::new(ticket, now)).collect();
        Output::json(&OrderAnswer { order: details.order.into(), refunded, refund_tickets })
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
        let found = orders.search(filter, Paging::new(self.page, PAGE_SIZE)).await?.map(OrderView::from);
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
        let created_by = self.older_than_hours.map(|hours| now.saturating_sub((hours * HOUR as f64) as Millis));
        let refunds = orders.refunds(status, created_by, paging).await?;
        let untracked = Some(refunds.without_ticket).filter(|orders| orders.total > 0 || orders.note.is_some());
        let is_empty =
            refunds.tickets.items.is_empty() && untracked.as_ref().is_none_or(|orders| orders.items.is_empty());
        let answer = TicketsAnswer {
            tickets: refunds.tickets.map(|ticket| TicketView::new(ticket, now)),
            refunding_without_ticket: untracked.map(|orders| orders.map(OrderView::from)),
        };
        Ok(Output::json(&answer)?.empty_if(is_empty))
    }
}
