//! Rehearsing an agent, and applying or dropping what it planned.

use axum::extract::{Path, State};
use axum::routing::{get, post, put};
use axum::{Extension, Json, Router};
use salver_agents::{Applying, Rehearsal, Run, Wish};

use super::Reply;
use super::auth::Owner;
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/agents/{id}/rehearsals", post(start))
        .route("/rehearsals/{id}", get(show))
        .route("/rehearsals/{id}/ticks/{effect}", put(tick))
        .route("/rehearsals/{id}/apply", post(apply))
        .route("/rehearsals/{id}/drop", post(drop))
}

async fn start(State(app): State<App>, Path(id): Path<String>, Json(wish): Json<Wish>) -> Reply<Run> {
    Ok(Json(app.agents.rehearse(&id, wish).await?))
}

async fn show(State(app): State<App>, Path(id): Path<String>) -> Reply<Rehearsal> {
    Ok(Json(app.agents.rehearsal(&id).await?))
}

async fn tick(State(app): State<App>, Path((id, effect)): Path<(String, String)>, Json(on): Json<bool>) -> Reply<()> {
    Ok(Json(app.agents.tick_effect(&id, &effect, on).await?))
}

/// An effect that is stale or fails is not a failure of the request: its state shows it.
async fn apply(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(id): Path<String>,
    Json(applying): Json<Applying>,
) -> Reply<Rehearsal> {
    Ok(Json(app.agents.apply_rehearsal(&id, applying, &owner.signature()).await?))
}

async fn drop(State(app): State<App>, Path(id): Path<String>) -> Reply<Rehearsal> {
    Ok(Json(app.agents.drop_rehearsal(&id).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Rehearsal>().add::<Wish>().add::<Applying>();
}
