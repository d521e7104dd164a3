//! The inbox, and the owner's decisions.

use std::collections::BTreeMap;

use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use salver_core::approvals::{Approval, Shelf};
use salver_core::gate::BatchItem;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use super::auth::Owner;
use crate::App;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub shelf: Shelf,
    pub page: u32,
}

#[derive(Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Denial {
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Resolution {
    pub happened: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Batch {
    pub ids: Vec<String>,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/approvals", get(list))
        .route("/approvals/approve", post(approve_batch))
        .route("/approvals/{id}", get(show))
        .route("/approvals/{id}/approve", post(approve))
        .route("/approvals/{id}/deny", post(deny))
        .route("/approvals/{id}/edit", post(edit))
        .route("/approvals/{id}/refresh", post(refresh))
        .route("/approvals/{id}/resolve", post(resolve))
}

async fn list(State(app): State<App>, Query(listing): Query<Listing>) -> Reply<Vec<Approval>> {
    Ok(Json(app.gate.inbox.list(listing.shelf, listing.page).await?))
}

async fn show(State(app): State<App>, Path(id): Path<String>) -> Reply<Approval> {
    Ok(Json(app.gate.inbox.get(&id).await?))
}

/// Answers when the request has ended. Its state says how: `applied`, or perhaps `stale`.
async fn approve(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(id): Path<String>,
) -> Reply<Approval> {
    Ok(Json(app.gate.approve(&id, &owner.signature()).await?))
}

async fn approve_batch(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Json(batch): Json<Batch>,
) -> Json<Vec<BatchItem>> {
    Json(app.gate.approve_batch(&batch.ids, &owner.signature()).await)
}

async fn deny(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(id): Path<String>,
    Json(denial): Json<Denial>,
) -> Reply<Approval> {
    Ok(Json(app.gate.deny(&id, &owner.signature(), denial.reason).await?))
}

/// Takes new values by argument, and answers with the request as it then is: planned again, and still pending.
async fn edit(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(edits): Json<BTreeMap<String, String>>,
) -> Reply<Approval> {
    Ok(Json(app.gate.amend(&id, edits).await?))
}

/// Answers with the fresh request.
async fn refresh(State(app): State<App>, Path(id): Path<String>) -> Reply<Approval> {
    Ok(Json(app.gate.refresh(&id).await?))
}

async fn resolve(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(id): Path<String>,
    Json(resolution): Json<Resolution>,
) -> Reply<Approval> {
    Ok(Json(app.gate.resolve(&id, &owner.signature(), resolution.happened).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Approval>().add::<Shelf>().add::<Denial>().add::<Resolution>().add::<Batch>().add::<BatchItem>();
}
