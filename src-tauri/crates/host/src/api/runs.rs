//! Agents' runs.

use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use salver_agents::{Run, RunDetail};
use salver_core::{Code, Error};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

const PAGE: u32 = 25;

#[derive(Default, Serialize, Deserialize)]
pub struct NewRun {
    pub input: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunsWanted {
    pub agent_id: Option<String>,
    /// From 1.
    pub page: Option<u32>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct RunPage {
    /// Newest first.
    pub items: Vec<Run>,
    pub size: u32,
    pub total: u32,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/agents/{id}/runs", post(start))
        .route("/runs", get(list))
        .route("/runs/{id}", get(show))
        .route("/runs/{id}/end", get(wait))
        .route("/runs/{id}/stop", post(stop))
}

async fn start(State(app): State<App>, Path(id): Path<String>, Json(new): Json<NewRun>) -> Reply<Run> {
    Ok(Json(app.agents.run_now(&id, new.input).await?))
}

async fn list(State(app): State<App>, Query(wanted): Query<RunsWanted>) -> Reply<RunPage> {
    let skip = wanted.page.unwrap_or(1).saturating_sub(1).saturating_mul(PAGE);
    let (items, total) = app.agents.runs(wanted.agent_id, skip, PAGE).await?;
    Ok(Json(RunPage { items, size: PAGE, total }))
}

/// It takes a chain's id too.
async fn show(State(app): State<App>, Path(id): Path<String>) -> Reply<RunDetail> {
    Ok(Json(app.agents.run_detail(&id).await?))
}

async fn wait(State(app): State<App>, Path(id): Path<String>) -> Reply<Run> {
    let run = match app.closing.run_until_cancelled(app.agents.wait(&id)).await {
        Some(ended) => ended?,
        // Quitting ends the run too, and the wait may not have seen that yet.
        None => app.agents.run(&id).await?,
    };
    if run.status.is_open() {
        return Err(Error::new(Code::Interrupted, "Salver stopped while the run was waiting or under way.").into());
    }
    Ok(Json(run))
}

async fn stop(State(app): State<App>, Path(id): Path<String>) -> Reply<Run> {
    Ok(Json(app.agents.stop(&id).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<RunPage>().add::<RunDetail>();
}
