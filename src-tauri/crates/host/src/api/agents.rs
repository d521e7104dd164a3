//! Agents' files and their history.

use axum::extract::{Path, State};
use axum::routing::{get, post, put};
use axum::{Json, Router};
use salver_agents::file::Report;
use salver_agents::{AgentDetail, AgentView, Revision};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use super::tools::Switch;
use crate::App;

#[derive(Deserialize, TS)]
struct NewAgent {
    id: String,
    template: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct AgentDraft {
    pub text: String,
}

/// Refused as `stale` unless the file is still at the version that this is based on.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
struct AgentSave {
    text: String,
    based_on: String,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
struct AgentRestore {
    revision: String,
    based_on: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/agents", get(list).post(create))
        .route("/agents/{id}", get(show).put(save).delete(delete))
        .route("/agents/{id}/switch", put(switch))
        .route("/agents/{id}/history", get(history).post(restore))
        .route("/agent-checks", post(check))
        .route("/agent-templates", get(async |State(app): State<App>| Json(app.agents.templates())))
}

async fn list(State(app): State<App>) -> Reply<Vec<AgentView>> {
    Ok(Json(app.agents.list().await?))
}

async fn show(State(app): State<App>, Path(id): Path<String>) -> Reply<AgentDetail> {
    Ok(Json(app.agents.detail(&id).await?))
}

async fn create(State(app): State<App>, Json(new): Json<NewAgent>) -> Reply<AgentDetail> {
    Ok(Json(app.agents.detail(&app.agents.create(&new.id, &new.template).await?).await?))
}

async fn save(State(app): State<App>, Path(id): Path<String>, Json(save): Json<AgentSave>) -> Reply<AgentDetail> {
    Ok(Json(app.agents.detail(&app.agents.save(&id, &save.text, &save.based_on).await?).await?))
}

async fn delete(State(app): State<App>, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(app.agents.delete(&id).await?))
}

async fn switch(State(app): State<App>, Path(id): Path<String>, Json(switch): Json<Switch>) -> Reply<()> {
    Ok(Json(app.agents.switch(&id, switch.on).await?))
}

async fn history(State(app): State<App>, Path(id): Path<String>) -> Reply<Vec<Revision>> {
    Ok(Json(app.agents.history(&id).await?))
}

async fn restore(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(wanted): Json<AgentRestore>,
) -> Reply<AgentDetail> {
    Ok(Json(app.agents.detail(&app.agents.restore(&id, &wanted.revision, &wanted.based_on).await?).await?))
}

async fn check(State(app): State<App>, Json(draft): Json<AgentDraft>) -> Reply<Report> {
    Ok(Json(app.agents.check(&draft.text)))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<AgentView>().add::<AgentDetail>().add::<Revision>().add::<Report>().add::<salver_agents::Template>();
    types.add::<NewAgent>().add::<AgentDraft>().add::<AgentSave>().add::<AgentRestore>();
}
