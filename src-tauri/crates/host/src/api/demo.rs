//! Sample data, for every server that has some.

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

#[derive(Serialize, Deserialize, TS)]
pub struct Samples {
    pub present: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct SamplesChange {
    pub present: bool,
    /// How many were added or removed.
    pub orders: usize,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/demo", get(show).post(add).delete(remove))
}

async fn show(State(app): State<App>) -> Reply<Samples> {
    Ok(Json(Samples { present: app.built_in.orders.has_samples().await? }))
}

async fn add(State(app): State<App>) -> Reply<SamplesChange> {
    let orders = app.built_in.orders.add_samples().await?;
    Ok(Json(SamplesChange { present: app.built_in.orders.has_samples().await?, orders }))
}

async fn remove(State(app): State<App>) -> Reply<SamplesChange> {
    Ok(Json(SamplesChange { present: false, orders: app.built_in.orders.remove_samples().await? }))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Samples>().add::<SamplesChange>();
}
