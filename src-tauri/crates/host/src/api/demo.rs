//! Sample data: all of it, or the orders alone.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use salver_servers::vault::sample;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

#[derive(Serialize, Deserialize, TS)]
pub struct Samples {
    pub orders: bool,
    pub vault: bool,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SamplesChange {
    /// How many were added or removed.
    pub orders: usize,
    /// The sample vault's folder, while it exists. Removing keeps one in which anything has changed.
    pub vault_folder: Option<std::path::PathBuf>,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/demo", get(show).post(add).delete(remove))
        .route("/demo/orders", post(add_orders).delete(remove_orders))
}

async fn show(State(app): State<App>) -> Reply<Samples> {
    Ok(Json(Samples { orders: app.built_in.orders.has_samples().await?, vault: sample::is_present(app.services()) }))
}

async fn add(State(app): State<App>) -> Reply<SamplesChange> {
    sample::add(app.services()).await?;
    let vault_folder = Some(app.services().home.root().join(sample::ROOT));
    Ok(Json(SamplesChange { orders: app.built_in.orders.add_samples().await?, vault_folder }))
}

async fn remove(State(app): State<App>) -> Reply<SamplesChange> {
    let vault_folder = sample::remove(app.services()).await?.then(|| app.services().home.root().join(sample::ROOT));
    Ok(Json(SamplesChange { orders: app.built_in.orders.remove_samples().await?, vault_folder }))
}

async fn add_orders(State(app): State<App>) -> Reply<usize> {
    Ok(Json(app.built_in.orders.add_samples().await?))
}

async fn remove_orders(State(app): State<App>) -> Reply<usize> {
    Ok(Json(app.built_in.orders.remove_samples().await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Samples>().add::<SamplesChange>();
}
