//! AI apps: their state, and connecting, testing and disconnecting them.

use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::future::try_join_all;
use salver_core::files;

use super::Reply;
use crate::App;
use crate::apps::moves::{self, AppServer, ServersMoved};
use crate::apps::{self, AppConnected, AppDisconnected, AppPreview, AppRequest, AppStatus, Entry, Proof};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/apps", get(list))
        .route("/apps/{id}", get(show))
        .route("/apps/{id}/preview", post(preview))
        .route("/apps/{id}/connect", post(connect))
        .route("/apps/{id}/test", post(test))
        .route("/apps/{id}/disconnect", post(disconnect))
        .route("/apps/{id}/servers", get(servers))
        .route("/apps/{id}/servers/move", post(move_in))
        .route("/apps/{id}/servers/move-back", post(move_back))
        .route("/clients/{name}/entry", post(entry))
}

async fn list(State(app): State<App>) -> Reply<Vec<AppStatus>> {
    Ok(Json(try_join_all(apps::SUPPORTED.iter().map(|known| apps::status(&app.gate, known))).await?))
}

async fn show(State(app): State<App>, Path(id): Path<String>) -> Reply<AppStatus> {
    Ok(Json(apps::status(&app.gate, apps::describe(&id)?).await?))
}

async fn preview(State(app): State<App>, Path(id): Path<String>, Json(request): Json<AppRequest>) -> Reply<AppPreview> {
    let (known, home) = (apps::describe(&id)?, app.services().home.clone());
    request.grant(&app.gate, known)?;
    Ok(Json(files::blocking(move || apps::preview(&home, known, &request)).await?))
}

/// In a task of its own, which a caller that leaves cannot stop halfway.
async fn connect(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<AppRequest>,
) -> Reply<AppConnected> {
    let known = apps::describe(&id)?;
    Ok(Json(tokio::spawn(async move { apps::connect(&app.gate, known, request).await }).await??))
}

async fn test(State(app): State<App>, Path(id): Path<String>) -> Reply<Proof> {
    Ok(Json(apps::test(&app.gate, apps::describe(&id)?).await?))
}

async fn disconnect(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<AppRequest>,
) -> Reply<AppDisconnected> {
    let known = apps::describe(&id)?;
    Ok(Json(tokio::spawn(async move { apps::disconnect(&app, known, request).await }).await??))
}

async fn servers(State(app): State<App>, Path(id): Path<String>) -> Reply<Vec<AppServer>> {
    Ok(Json(moves::candidates(&app, apps::describe(&id)?).await?))
}

/// The body is the versions of the servers to move.
async fn move_in(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(versions): Json<Vec<String>>,
) -> Reply<ServersMoved> {
    let known = apps::describe(&id)?;
    Ok(Json(tokio::spawn(async move { moves::move_in(&app, known, &versions).await }).await??))
}

async fn move_back(State(app): State<App>, Path(id): Path<String>) -> Reply<ServersMoved> {
    let known = apps::describe(&id)?;
    Ok(Json(tokio::spawn(async move { moves::move_back(&app, known).await }).await??))
}

async fn entry(State(app): State<App>, Path(name): Path<String>) -> Reply<Entry> {
    Ok(Json(apps::entry_for(&app.gate, &name).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<AppRequest>().add::<AppPreview>().add::<AppConnected>().add::<AppDisconnected>();
    types.add::<AppServer>().add::<ServersMoved>();
}
