//! Taking back a call or a chain: GET checks, and POST does it.

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Extension, Json, Router};
use salver_core::undo::UndoReport;

use super::Reply;
use super::auth::Owner;
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/undo/{id}", get(check).post(undo))
}

async fn check(State(app): State<App>, Path(id): Path<String>) -> Reply<UndoReport> {
    Ok(Json(app.gate.check_undo(&id).await?))
}

/// A conflict is not a failure of the request: the report shows it.
async fn undo(State(app): State<App>, Extension(owner): Extension<Owner>, Path(id): Path<String>) -> Reply<UndoReport> {
    Ok(Json(app.gate.undo(&id, &owner.signature()).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<UndoReport>();
}
