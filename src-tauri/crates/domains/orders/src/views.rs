//! Orders and tickets as a model reads them. Pass these straight to `Output::json`: a `Value` would turn 399.00 into 399.0.

use rust_decimal::Decimal;
use salver_core::clock::{HOUR, Millis, local_instant};
use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::order::{Order, Page, Status};
use super::tickets::{Ticket, TicketStatus};

#[derive(Serialize)]
pub(super) struct Sum(#[serde(serialize_with = "number_with_scale")] pub Decimal);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OrderView {
    order_no: String,
    customer: String,
    status: Status,
    #[serde(serialize_with = "number_with_scale")]
    amount: Decimal,
    /// Given where the shop has refunded some of the amount.
    #[serde(skip_serializing_if = "Option::is_none")]
    refundable: Option<Sum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<String>,
    created_at: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sample: bool,
}

impl From<Order> for OrderView {
    fn from(order: Order) -> Self {
        let refundable = (!order.refunded_in_shop.is_zero()).then(|| Sum(order.refundable()));
        let Order { id, customer, status, amount, currency, created_at, sample, .. } = order;
        Self {
            order_no: id,
            customer,
            status,
            amount,
            refundable,
            currency,
            created_at: local_instant(created_at),
            sample,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TicketView {
    ticket_id: String,
    order_no: String,
    customer: String,
    #[serde(serialize_with = "number_with_scale")]
    amount: Decimal,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<String>,
    reason: String,
    status: TicketStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    backend_refund_id: Option<String>,
    requested_by: String,
    approved_by: String,
    created_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    open_for_hours: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
}

impl TicketView {
    pub fn new(ticket: Ticket, now: Millis) -> Self {
        Self {
            ticket_id: ticket.id,
            order_no: ticket.order_no,
            customer: ticket.customer,
            amount: ticket.amount,
            currency: ticket.currency,
            reason: ticket.reason,
            status: ticket.status,
            backend_refund_id: ticket.backend_id,
            requested_by: ticket.requested_by,
            approved_by: ticket.approved_by.unwrap_or_else(|| "policy".to_owned()),
            created_at: local_instant(ticket.created_at),
            open_for_hours: (ticket.status == TicketStatus::Open).then_some((now - ticket.created_at) / HOUR),
            ended_by: ticket.ended_by,
            ended_at: ticket.ended_at.map(local_instant),
            warning: ticket.warning,
        }
    }
}

impl<Item> Page<Item> {
    pub(super) fn map<View>(self, view: impl FnMut(Item) -> View) -> Page<View> {
        Page {
            items: self.items.into_iter().map(view).collect(),
            page: self.page,
            size: self.size,
            total: self.total,
            note: self.note,
        }
    }
}

fn number_with_scale<S: Serializer>(amount: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
    RawValue::from_string(amount.to_string()).map_err(S::Error::custom)?.serialize(serializer)
}
