//! Files that tools have made.

use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use salver_core::Error;
use salver_core::exports::Export;

use super::desktop::Request;
use super::reply::download;
use super::{Failure, Reply};
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/calls/{id}/exports", get(made_by))
        .route("/exports/{id}", get(show))
        .route("/exports/{id}/content", get(content))
        .route("/exports/{id}/show", post(show_in_folder))
}

async fn made_by(State(app): State<App>, Path(call_id): Path<String>) -> Reply<Vec<Export>> {
    Ok(Json(app.services().exports.made_by(&call_id).await?))
}

async fn show(State(app): State<App>, Path(id): Path<String>) -> Reply<Export> {
    Ok(Json(app.services().exports.get(&id).await?))
}

async fn content(State(app): State<App>, Path(id): Path<String>) -> Result<Response, Failure> {
    let export = app.services().exports.get(&id).await?;
    let bytes = tokio::fs::read(&export.path).await.map_err(Error::io("read", &export.path))?;
    Ok(download(&export.media_type, bytes))
}

/// Each export has a folder of its own.
async fn show_in_folder(State(app): State<App>, Path(id): Path<String>) -> Reply<()> {
    let mut path = app.services().exports.get(&id).await?.path;
    path.pop();
    Ok(Json(app.shell.ask(Request::OpenFolder { path }).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Export>();
}
