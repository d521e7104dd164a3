//! Standing rules: trying one on the past, and keeping it.

use axum::extract::{Path, Query, State};
use axum::routing::{get, post, put};
use axum::{Extension, Json, Router};
use salver_core::gate::Saving;
use salver_core::rules::{Backtest, Currencies, Proposal, Rule, Terms};

use super::Reply;
use super::auth::Owner;
use super::tools::Switch;
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/rules", get(list).post(add))
        .route("/rules/{id}", put(edit).delete(remove))
        .route("/rules/{id}/checks", post(check_edit))
        .route("/rules/{id}/switch", put(switch))
        .route("/rule-checks", post(check))
        .route("/servers/{id}/currencies", get(currencies))
        .route("/approvals/{id}/rule", get(propose))
        .route("/callers", get(async |State(app): State<App>| Json(app.gate.callers())))
}

async fn list(State(app): State<App>) -> Reply<Vec<Rule>> {
    Ok(Json(app.gate.rules.list().await?))
}

async fn add(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Query(saving): Query<Saving>,
    Json(terms): Json<Terms>,
) -> Reply<Rule> {
    Ok(Json(app.gate.save_rule(terms, &saving, &owner.signature()).await?))
}

async fn edit(app: State<App>, owner: Extension<Owner>, Path(id): Path<String>, terms: Json<Terms>) -> Reply<Rule> {
    add(app, owner, Query(Saving::edit_of(id)), terms).await
}

async fn remove(State(app): State<App>, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(app.gate.rules.remove(&id).await?))
}

async fn switch(State(app): State<App>, Path(id): Path<String>, Json(switch): Json<Switch>) -> Reply<()> {
    Ok(Json(app.gate.switch_rule(&id, switch.on).await?))
}

async fn check(State(app): State<App>, Query(saving): Query<Saving>, Json(terms): Json<Terms>) -> Reply<Backtest> {
    Ok(Json(app.gate.try_rule(terms, &saving).await?))
}

async fn check_edit(app: State<App>, Path(id): Path<String>, terms: Json<Terms>) -> Reply<Backtest> {
    check(app, Query(Saving::edit_of(id)), terms).await
}

async fn currencies(State(app): State<App>, Path(id): Path<String>) -> Reply<Currencies> {
    Ok(Json(app.gate.catalog.server(&id)?.server.currencies().await?))
}

async fn propose(State(app): State<App>, Path(id): Path<String>) -> Reply<Proposal> {
    Ok(Json(app.gate.propose_rule(&id).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Rule>().add::<Backtest>().add::<Proposal>().add::<Currencies>();
}
