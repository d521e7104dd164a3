//! Hosted MCP servers and imported APIs.

use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;
use crate::hosted::spec::Spec;
use crate::hosted::{ApiOutline, View};

#[derive(Serialize, Deserialize, TS)]
pub struct Acceptance {
    /// The `id` and the `version` of a held tool.
    pub id: String,
    pub version: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/hosted", get(list))
        .route("/hosted/{id}", post(add).put(change).delete(remove))
        .route("/hosted/{id}/free", get(free))
        .route("/hosted/{id}/log", get(log))
        .route("/hosted/{id}/restart", post(restart))
        .route("/hosted/{id}/accept", post(accept))
        .route("/openapi-outline", post(outline))
}

async fn list(State(app): State<App>) -> Json<Vec<View>> {
    Json(app.hosted.list())
}

async fn free(State(app): State<App>, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(app.hosted.ensure_free(&id)?))
}

async fn add(State(app): State<App>, Path(id): Path<String>, Json(spec): Json<Spec>) -> Reply<View> {
    Ok(Json(app.hosted.save(&id, spec, true).await?))
}

async fn change(State(app): State<App>, Path(id): Path<String>, Json(spec): Json<Spec>) -> Reply<View> {
    Ok(Json(app.hosted.save(&id, spec, false).await?))
}

async fn remove(State(app): State<App>, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(app.hosted.remove(&id).await?))
}

async fn log(State(app): State<App>, Path(id): Path<String>) -> Reply<Vec<String>> {
    Ok(Json(app.hosted.log(&id)?))
}

async fn restart(State(app): State<App>, Path(id): Path<String>) -> Reply<View> {
    Ok(Json(app.hosted.restart(&id).await?))
}

async fn accept(State(app): State<App>, Path(id): Path<String>, Json(held): Json<Acceptance>) -> Reply<View> {
    Ok(Json(app.hosted.accept(&id, &held.id, &held.version).await?))
}

async fn outline(State(app): State<App>, Json(spec): Json<Spec>) -> Reply<ApiOutline> {
    Ok(Json(app.hosted.outline(&spec).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<View>().add::<Acceptance>().add::<ApiOutline>();
}
