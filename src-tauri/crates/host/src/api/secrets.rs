//! Passwords and keys. They go in, and no route gives one back.

use std::path::PathBuf;

use axum::extract::{Path, State};
use axum::routing::{get, put};
use axum::{Json, Router};
use salver_core::events::Event;
use salver_core::secrets::{Secret, SecretStore, StoredSecret};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;
use crate::secret_bindings::store_by_name;

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct NewSecret {
    #[ts(type = "string")]
    value: Secret,
    /// The sender has found a keychain, so a host that finds none must not use the file.
    keychain_seen: Option<bool>,
}

/// Where a new secret would go.
#[derive(Serialize, Deserialize, TS)]
#[serde(tag = "state", rename_all = "camelCase")]
pub enum SecretStorage {
    Keychain,
    File { path: PathBuf },
    Unavailable { problem: String },
}

/// A setting that points to a secret, and why that cannot be read, if it cannot.
#[derive(Serialize, Deserialize)]
pub struct SecretUse {
    pub setting: String,
    pub problem: Option<String>,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/secrets", get(list))
        .route("/secrets/{name}", put(set).delete(remove))
        .route("/secret-storage", get(storage))
        .route("/secret-uses", get(uses))
}

async fn list(State(app): State<App>) -> Reply<Vec<StoredSecret>> {
    Ok(Json(app.services().secrets.list().await?))
}

async fn set(State(app): State<App>, Path(name): Path<String>, Json(new): Json<NewSecret>) -> Reply<StoredSecret> {
    let stored = store_by_name(app.services(), &name, new.value, new.keychain_seen.unwrap_or(false)).await?;
    Ok(announce(&app, stored))
}

async fn remove(State(app): State<App>, Path(name): Path<String>) -> Reply<StoredSecret> {
    Ok(announce(&app, app.services().secrets.remove(&name).await?))
}

/// To whoever reads the settings, a changed secret is a changed setting.
fn announce(app: &App, changed: StoredSecret) -> Json<StoredSecret> {
    app.services().events.emit(Event::Settings);
    Json(changed)
}

async fn storage(State(app): State<App>) -> Json<SecretStorage> {
    let secrets = &app.services().secrets;
    Json(match secrets.store(false).await {
        Ok(SecretStore::Keychain) => SecretStorage::Keychain,
        Ok(SecretStore::File) => SecretStorage::File { path: secrets.file() },
        Err(error) => SecretStorage::Unavailable { problem: error.to_string() },
    })
}

async fn uses(State(app): State<App>) -> Json<Vec<SecretUse>> {
    let (secrets, mut uses) = (&app.services().secrets, Vec::new());
    for (setting, reference) in secrets.references() {
        uses.push(SecretUse { setting, problem: secrets.read(&reference).await.err().map(|error| error.to_string()) });
    }
    Json(uses)
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<NewSecret>().add::<StoredSecret>().add::<SecretStorage>();
}
