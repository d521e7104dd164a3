//! What the owner does with orders beside calling tools: browsing, importing, and ending refund tickets.

use salver_api::{Routes, Upload, endpoints};
use salver_core::Result;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::filter::Period;
use crate::import::{LARGEST_FILE_BYTES, Report, Setting};
use crate::live::setup::Summary;
use crate::summary::OrderSummary;
use crate::{Ending, Filter, Order, OrderDetails, Orders, Page, Paging, Refunds, Ticket, TicketFilter, optional};

const PAGE_SIZE: u32 = 50;

#[derive(Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OrdersWanted", optional_fields)]
pub struct Listing {
    /// Words from an order's number, customer, mail address, phone, address or items. Tickets are not searched.
    pub search: Option<String>,
    pub status: Option<String>,
    /// A date or a time, such as 2026-05-01.
    pub since: Option<String>,
    /// Exclusive.
    pub before: Option<String>,
    /// For tickets: only those of this order.
    pub order_no: Option<String>,
    pub page: Option<i64>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OrderSummaryWanted", optional_fields)]
pub struct Summarizing {
    /// A date or a time, such as 2026-05-01.
    since: Option<String>,
    /// Exclusive.
    before: Option<String>,
    /// One of day, month, status, product, customer and reason (the default).
    group_by: Option<String>,
}

/// Not in the path, since an order number may be any text.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WhichOrder {
    order_no: String,
}

type Options = Vec<(Setting, String)>;

endpoints! {
    ListOrders = GET "/orders" query(Listing) -> Page<Order>;
    /// The same orders, each with its tickets and its balance.
    ListOrderDetails = GET "/orders/with-details" query(Listing) -> Page<OrderDetails>;
    GetOrder = GET "/orders/details" query(WhichOrder) -> OrderDetails;
    SummarizeOrders = GET "/orders/summary" query(Summarizing) -> OrderSummary;
    /// A file's problems are an answer, not a failure of the request.
    ImportOrders = POST "/orders/import" query(Options) body(Upload<LARGEST_FILE_BYTES>) -> Report;
    PreviewOrderImport = POST "/orders/import/dry-run" query(Options) body(Upload<LARGEST_FILE_BYTES>) -> Report;
    ListRefunds = GET "/refund-tickets" query(Listing) -> Refunds;
    CloseTicket = POST "/refund-tickets/{id}/close" (id: String) -> Ticket;
    CancelTicket = POST "/refund-tickets/{id}/cancel" (id: String) -> Ticket;
    /// Null while orders come from imports.
    GetOrderSystem = GET "/order-backend" -> Option<Summary>;
    /// The body is a description's text. It contacts nothing.
    PreviewOrderSystem = POST "/order-backend/preview" body(String) -> Summary;
    HasSampleOrders = GET "/demo/orders" -> bool;
    AddSampleOrders = POST "/demo/orders" -> usize;
    RemoveSampleOrders = DELETE "/demo/orders" -> usize;
}

pub(crate) fn routes(orders: Orders) -> Routes {
    Routes::with(orders)
        .serve(list)
        .serve(list_details)
        .serve(async |orders, GetOrder { query }| orders.details(query.order_no).await)
        .serve(async |orders, ImportOrders { query, body: Upload(file) }| orders.import(file, &query, false).await)
        .serve(async |orders, PreviewOrderImport { query, body: Upload(file) }| orders.import(file, &query, true).await)
        .serve(refunds)
        .serve(summarize)
        .serve_signed(async |orders, owner, CloseTicket { id }| {
            orders.end_ticket(id, Ending::Close, owner.signature()).await
        })
        .serve_signed(async |orders, owner, CancelTicket { id }| {
            orders.end_ticket(id, Ending::Cancel, owner.signature()).await
        })
        .serve(async |orders, GetOrderSystem {}| orders.backend_summary().await)
        .serve(async |_, PreviewOrderSystem { body }| Summary::of(&body))
        .serve(async |orders, HasSampleOrders {}| orders.has_samples().await)
        .serve(async |orders, AddSampleOrders {}| orders.add_samples().await)
        .serve(async |orders, RemoveSampleOrders {}| orders.remove_samples().await)
        .finish()
}

async fn list(orders: Orders, ListOrders { query }: ListOrders) -> Result<Page<Order>> {
    let (text, status) = (query.search.unwrap_or_default(), optional(query.status.as_deref())?);
    let Period { since, before } = Period::parse(query.since.as_deref(), query.before.as_deref())?;
    orders.search(Filter { text, status, since, before, ..Filter::default() }, Paging::new(query.page, PAGE_SIZE)).await
}

async fn list_details(orders: Orders, ListOrderDetails { query }: ListOrderDetails) -> Result<Page<OrderDetails>> {
    orders.with_details(list(orders.clone(), ListOrders { query }).await?).await
}

async fn refunds(orders: Orders, ListRefunds { query }: ListRefunds) -> Result<Refunds> {
    let Period { since, before } = Period::parse(query.since.as_deref(), query.before.as_deref())?;
    let order_no = query.order_no.filter(|number| !number.trim().is_empty());
    let filter = TicketFilter { status: optional(query.status.as_deref())?, since, before, order_no };
    orders.refunds(filter, Paging::new(query.page, PAGE_SIZE)).await
}

async fn summarize(orders: Orders, SummarizeOrders { query }: SummarizeOrders) -> Result<OrderSummary> {
    let period = Period::parse(query.since.as_deref(), query.before.as_deref())?;
    orders.summarize(period, query.group_by.as_deref()).await
}
