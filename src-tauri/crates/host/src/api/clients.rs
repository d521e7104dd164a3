//! Client credentials and their grants.

use axum::extract::{Path, State};
use axum::routing::{delete, get, put};
use axum::{Json, Router};
use salver_core::caller::Grant;
use salver_core::clients::Client;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

#[derive(Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct NewClient {
    pub name: String,
    /// Without it, every server that is set up now.
    pub grant: Option<Grant>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct IssuedClient {
    #[serde(flatten)]
    pub client: Client,
    /// Shown this once.
    pub token: String,
    /// Where to use it.
    pub url: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/clients", get(list).post(add))
        .route("/clients/{name}", delete(revoke))
        .route("/clients/{name}/grant", put(set_grant))
}

async fn list(State(app): State<App>) -> Json<Vec<Client>> {
    Json(app.gate.clients.list())
}

async fn add(State(app): State<App>, Json(new): Json<NewClient>) -> Reply<IssuedClient> {
    let (client, token) = app.gate.add_client(&new.name, &new.name, new.grant).await?;
    Ok(Json(IssuedClient { client, token, url: format!("{}/mcp", app.url()) }))
}

async fn set_grant(State(app): State<App>, Path(name): Path<String>, Json(grant): Json<Grant>) -> Reply<Client> {
    Ok(Json(app.gate.set_grant(&name, grant).await?))
}

async fn revoke(State(app): State<App>, Path(name): Path<String>) -> Reply<Client> {
    Ok(Json(app.gate.revoke_client(&name).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<NewClient>().add::<IssuedClient>().add::<Client>();
}
