//! Orders and tickets as a model reads them. Pass these straight to `Output::json`: a `Value` would turn 399.00 into 399.0.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use salver_core::clock::{HOUR, Millis, local_instant};
use salver_core::text::clip;
use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::OrderDetails;
use super::balance::LineBalance;
use super::details::{Item, RefundState, ShopRefund};
use super::order::{Order, Page, Status};
use super::reason::ReasonCode;
use super::tickets::{RefundLine, Ticket, TicketStatus};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    refunded: Option<Sum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refundable: Option<Sum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<String>,
    created_at: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    sample: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    email: Option<String>,
    /// What was bought, in a line, so that a list tells a customer's orders apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    contents: Option<String>,
}

/// An order as a list shows it. Its balance is given only where some of it has been refunded.
impl From<OrderDetails> for OrderView {
    fn from(OrderDetails { order, balance, .. }: OrderDetails) -> Self {
        let Order { id, customer, status, amount, currency, created_at, sample, details, .. } = order;
        let has_refunds = !balance.refunded.is_zero();
        let contents: Vec<_> = details.items.iter().map(|item| format!("{} × {}", item.quantity, item.name)).collect();
        Self {
            order_no: id,
            customer,
            status,
            amount,
            refunded: has_refunds.then_some(Sum(balance.refunded)),
            refundable: has_refunds.then_some(Sum(balance.refundable)),
            currency,
            created_at: local_instant(created_at),
            sample,
            email: details.email,
            contents: (!contents.is_empty()).then(|| clip(&contents.join(", "), 160).to_string()),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WholeOrderView {
    #[serde(flatten)]
    order: OrderView,
    items: Vec<ItemView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shipping: Option<Sum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tax: Option<Sum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    discount: Option<Sum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tracking: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    other: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refund_tickets: Vec<TicketView>,
    /// The refunds that a live shop lists and that have no ticket here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refunds_in_shop: Vec<ShopRefundView>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ItemView {
    line_id: String,
    name: String,
    sku: Option<String>,
    quantity: u32,
    unit_price: Option<Sum>,
    refunded_quantity: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShopRefundView {
    amount: Sum,
    state: RefundState,
    created_at: Option<String>,
    reason: Option<String>,
}

impl WholeOrderView {
    pub fn new(whole: OrderDetails, now: Millis) -> Self {
        let (details, balance, tickets) = (*whole.order.details.clone(), whole.balance.clone(), whole.tickets.clone());
        let item = |(item, line): (Item, LineBalance)| ItemView {
            line_id: item.line_id,
            name: item.name,
            sku: item.sku,
            quantity: item.quantity,
            unit_price: item.unit_price.map(Sum),
            refunded_quantity: line.refunded_quantity,
        };
        let has_no_ticket = |refund: &ShopRefund| !tickets.iter().any(|ticket| ticket.backend_id == refund.id);
        let refund = |ShopRefund { amount, state, at, reason, .. }| ShopRefundView {
            amount: Sum(amount),
            state,
            created_at: at.map(local_instant),
            reason,
        };
        let (refunded, refundable) = (Some(Sum(balance.refunded)), Some(Sum(balance.refundable)));
        Self {
            order: OrderView { refunded, refundable, contents: None, ..whole.into() },
            items: details.items.into_iter().zip(balance.lines).map(item).collect(),
            shipping: details.shipping.map(Sum),
            tax: details.tax.map(Sum),
            discount: details.discount.map(Sum),
            phone: details.phone,
            address: details.address,
            tracking: details.tracking,
            other: details.other,
            refunds_in_shop: details.refunds.into_iter().flatten().filter(has_no_ticket).map(refund).collect(),
            refund_tickets: tickets.into_iter().map(|ticket| TicketView::new(ticket, now)).collect(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RefundedItemView {
    line_id: String,
    name: String,
    quantity: u32,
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<RefundedItemView>,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason_code: Option<ReasonCode>,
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
        let item = |RefundLine { line_id, name, quantity, .. }| RefundedItemView { line_id, name, quantity };
        Self {
            ticket_id: ticket.id,
            order_no: ticket.order_no,
            customer: ticket.customer,
            amount: ticket.amount,
            currency: ticket.currency,
            items: ticket.lines.into_iter().map(item).collect(),
            reason: ticket.reason,
            reason_code: ticket.reason_code,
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
