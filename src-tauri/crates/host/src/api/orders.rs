//! What the owner does with orders beside calling tools: browsing, importing, and ending refund tickets.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
pub use salver_orders::import::{LARGEST_FILE_BYTES, Problem, Report, Setting};
use salver_orders::{Ending, Filter, Paging, optional};
pub use salver_orders::{Order, OrderDetails, Page, Refunds, Ticket, money};
use serde::{Deserialize, Serialize};

use super::Reply;
use super::auth::Owner;
use crate::App;

const PAGE_SIZE: u32 = 50;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    /// Part of a customer's name or of an order number. Tickets are not searched.
    pub search: String,
    pub status: Option<String>,
    pub page: Option<i64>,
}

/// In the query, since an order number may be any text.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wanted {
    order_no: String,
}

/// The file is the body, and each option is a pair in the query.
type Settings = Query<Vec<(Setting, String)>>;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/orders/import", post(|app, settings, file| import(app, settings, file, false)))
        .route("/orders/import/dry-run", post(|app, settings, file| import(app, settings, file, true)))
        .layer(DefaultBodyLimit::max(LARGEST_FILE_BYTES))
        .route("/orders", get(list))
        .route("/orders/details", get(details))
        .route("/refund-tickets", get(tickets))
        .route("/refund-tickets/{id}/{ending}", post(end_ticket))
}

async fn list(State(app): State<App>, Query(listing): Query<Listing>) -> Reply<Page<Order>> {
    let filter = Filter { text: listing.search, status: optional(listing.status.as_deref())?, ..Filter::default() };
    Ok(Json(app.built_in.orders.search(filter, Paging::new(listing.page, PAGE_SIZE)).await?))
}

async fn details(State(app): State<App>, Query(wanted): Query<Wanted>) -> Reply<OrderDetails> {
    Ok(Json(app.built_in.orders.details(wanted.order_no).await?))
}

/// A file's problems are an answer, not a failure of the request.
async fn import(State(app): State<App>, Query(settings): Settings, file: Bytes, dry_run: bool) -> Reply<Report> {
    Ok(Json(app.built_in.orders.import(file.into(), &settings, dry_run).await?))
}

async fn tickets(State(app): State<App>, Query(listing): Query<Listing>) -> Reply<Refunds> {
    let (status, paging) = (optional(listing.status.as_deref())?, Paging::new(listing.page, PAGE_SIZE));
    Ok(Json(app.built_in.orders.refunds(status, None, paging).await?))
}

async fn end_ticket(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path((id, ending)): Path<(String, Ending)>,
) -> Reply<Ticket> {
    Ok(Json(app.built_in.orders.end_ticket(id, ending, owner.signature()).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<OrderDetails>().add::<Refunds>().add::<Report>();
}
