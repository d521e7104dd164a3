//! The hosts that the `http` server fetches from without asking.

use axum::extract::{Path, State};
use axum::routing::{get, put};
use axum::{Json, Router};
use salver_remote::allow::{allowed_hosts, set_allowed};

use super::Reply;
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/allowed-hosts", get(list))
        .route("/allowed-hosts/{host}", put(|app, host| set(app, host, true)).delete(|app, host| set(app, host, false)))
}

async fn list(State(app): State<App>) -> Reply<Vec<String>> {
    Ok(Json(allowed_hosts(&app.services().settings.current())?))
}

async fn set(State(app): State<App>, Path(host): Path<String>, is_allowed: bool) -> Reply<()> {
    Ok(Json(set_allowed(app.services(), host, is_allowed).await?))
}
