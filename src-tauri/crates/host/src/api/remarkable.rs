//! Where reMarkable documents come from: the tablet or a folder, and imported files.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::routing::{delete, get, post, put};
use axum::{Json, Router};
use salver_remarkable::account::{Form, Shown, Tested};
pub use salver_remarkable::{LARGEST_IMPORT_BYTES, Summary, render};
use serde::{Deserialize, Serialize};

use super::Reply;
use crate::App;

/// In the query. The file is the body.
#[derive(Serialize, Deserialize)]
pub struct Importing {
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub struct HostKey {
    pub fingerprint: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/remarkable", get(show).put(save).delete(remove))
        .route("/remarkable/test", post(test))
        .route("/remarkable/host-key", put(trust))
        .route("/remarkable/imports", post(import).layer(DefaultBodyLimit::max(LARGEST_IMPORT_BYTES)))
        .route("/remarkable/imports/{id}", delete(remove_import))
}

async fn show(State(app): State<App>) -> Reply<Option<Shown>> {
    Ok(Json(app.built_in.remarkable.account().await?))
}

async fn save(State(app): State<App>, Json(form): Json<Form>) -> Reply<()> {
    Ok(Json(app.built_in.remarkable.save(form).await?))
}

async fn remove(State(app): State<App>) -> Reply<()> {
    Ok(Json(app.built_in.remarkable.remove().await?))
}

async fn test(State(app): State<App>, Json(form): Json<Form>) -> Reply<Tested> {
    Ok(Json(app.built_in.remarkable.test(form).await?))
}

async fn trust(State(app): State<App>, Json(key): Json<HostKey>) -> Reply<()> {
    Ok(Json(app.built_in.remarkable.trust(&key.fingerprint).await?))
}

async fn import(State(app): State<App>, Query(Importing { name }): Query<Importing>, file: Bytes) -> Reply<Summary> {
    Ok(Json(app.built_in.remarkable.import(name, file.into()).await?))
}

async fn remove_import(State(app): State<App>, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(app.built_in.remarkable.remove_import(id).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Shown>().add::<Form>().add::<Tested>();
}
