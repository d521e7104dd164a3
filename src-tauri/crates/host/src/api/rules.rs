//! Standing rules: trying one on the past, and keeping it.

use axum::extract::{Path, State};
use axum::routing::{delete, get, post, put};
use axum::{Extension, Json, Router};
use salver_core::rules::{Backtest, Rule, Terms};

use super::Reply;
use super::auth::Owner;
use super::tools::Switch;
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/rules", get(list).post(add))
        .route("/rules/{id}", delete(remove))
        .route("/rules/{id}/switch", put(switch))
        .route("/rule-checks", post(check))
        .route("/approvals/{id}/rule", get(propose))
        .route("/callers", get(async |State(app): State<App>| Json(app.gate.callers())))
}

async fn list(State(app): State<App>) -> Reply<Vec<Rule>> {
    Ok(Json(app.gate.rules.list().await?))
}

async fn add(State(app): State<App>, Extension(owner): Extension<Owner>, Json(terms): Json<Terms>) -> Reply<Rule> {
    Ok(Json(app.gate.add_rule(terms, &owner.signature()).await?))
}

async fn remove(State(app): State<App>, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(app.gate.rules.remove(&id).await?))
}

async fn switch(State(app): State<App>, Path(id): Path<String>, Json(switch): Json<Switch>) -> Reply<()> {
    Ok(Json(app.gate.rules.switch(&id, switch.on).await?))
}

async fn check(State(app): State<App>, Json(terms): Json<Terms>) -> Reply<Backtest> {
    Ok(Json(app.gate.try_rule(terms).await?))
}

async fn propose(State(app): State<App>, Path(id): Path<String>) -> Reply<Backtest> {
    Ok(Json(app.gate.propose_rule(&id).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Rule>().add::<Backtest>();
}
