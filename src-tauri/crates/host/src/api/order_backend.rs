//! The shop's own API as the source of orders.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use salver_core::secrets::Secret;
pub use salver_orders::live::setup::Summary;
use serde::{Deserialize, Serialize};

use super::Reply;
use crate::App;

#[derive(Serialize, Deserialize)]
pub struct Described {
    /// The whole file.
    pub text: String,
}

#[derive(Deserialize)]
struct Form {
    text: String,
    /// What was typed for its secrets, by their names.
    #[serde(default)]
    keys: BTreeMap<String, Secret>,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/order-backend", get(show).put(set).delete(remove))
        .route("/order-backend/preview", post(preview))
        .route("/order-backend/test", post(test))
}

async fn show(State(app): State<App>) -> Reply<Option<Summary>> {
    Ok(Json(app.built_in.orders.backend_summary().await?))
}

async fn preview(Json(file): Json<Described>) -> Reply<Summary> {
    Ok(Json(Summary::of(&file.text)?))
}

async fn set(State(app): State<App>, Json(form): Json<Form>) -> Reply<String> {
    Ok(Json(app.built_in.orders.use_backend(form.text, form.keys).await?))
}

async fn test(State(app): State<App>) -> Reply<String> {
    Ok(Json(app.built_in.orders.test_backend().await?))
}

async fn remove(State(app): State<App>) -> Reply<()> {
    Ok(Json(app.built_in.orders.remove_backend().await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Summary>();
}
