//! Sample data: all of it, or the orders or the notebook alone.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use salver_vault::sample;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

#[derive(Serialize, Deserialize, TS)]
pub struct Samples {
    pub orders: bool,
    pub vault: bool,
    pub notebook: bool,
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
        .route("/demo/notebook", post(add_notebook))
}

async fn show(State(app): State<App>) -> Reply<Samples> {
    let (vault, notebook) = (sample::is_present(app.services()), app.built_in.remarkable.has_sample());
    Ok(Json(Samples { orders: app.built_in.orders.has_samples().await?, vault, notebook }))
}

async fn add(State(app): State<App>) -> Reply<SamplesChange> {
    sample::add(app.services()).await?;
    app.built_in.remarkable.add_sample().await?;
    let vault_folder = Some(app.services().home.root().join(sample::ROOT));
    Ok(Json(SamplesChange { orders: app.built_in.orders.add_samples().await?, vault_folder }))
}

async fn remove(State(app): State<App>) -> Reply<SamplesChange> {
    app.built_in.remarkable.remove_sample().await?;
    let vault_folder = sample::remove(app.services()).await?.then(|| app.services().home.root().join(sample::ROOT));
    Ok(Json(SamplesChange { orders: app.built_in.orders.remove_samples().await?, vault_folder }))
}

async fn add_orders(State(app): State<App>) -> Reply<usize> {
    Ok(Json(app.built_in.orders.add_samples().await?))
}

async fn remove_orders(State(app): State<App>) -> Reply<usize> {
    Ok(Json(app.built_in.orders.remove_samples().await?))
}

async fn add_notebook(State(app): State<App>) -> Reply<()> {
    Ok(Json(app.built_in.remarkable.add_sample().await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Samples>().add::<SamplesChange>();
}
