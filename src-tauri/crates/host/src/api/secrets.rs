//! Passwords and keys. They go in, and no route gives one back.

use std::path::PathBuf;

use salver_api::{Routes, endpoints};
use salver_core::events::Event;
use salver_core::secrets::{SecretStore, StoredSecret};
use salver_core::{Result, Services};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;
use crate::secret_bindings::store_by_name;

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct NewSecret {
    pub value: String,
    /// The sender has found a keychain, so a host that finds none must not use the file.
    pub keychain_seen: Option<bool>,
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
#[derive(Serialize, Deserialize, TS)]
pub struct SecretUse {
    pub setting: String,
    pub problem: Option<String>,
}

endpoints! {
    ListSecrets = GET "/secrets" -> Vec<StoredSecret>;
    SetSecret = PUT "/secrets/{name}" (name: String) body(NewSecret) -> StoredSecret;
    RemoveSecret = DELETE "/secrets/{name}" (name: String) -> StoredSecret;
    GetSecretStorage = GET "/secret-storage" -> SecretStorage;
    ListSecretUses = GET "/secret-uses" -> Vec<SecretUse>;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, ListSecrets {}| app.services().secrets.list().await)
        .serve(set)
        .serve(async |app, RemoveSecret { name }| {
            Ok(announce(app.services(), app.services().secrets.remove(&name).await?))
        })
        .serve(storage)
        .serve(uses)
        .finish()
}

async fn set(app: App, SetSecret { name, body }: SetSecret) -> Result<StoredSecret> {
    let stored = store_by_name(&app, &name, body.value.into(), body.keychain_seen.unwrap_or(false)).await?;
    Ok(announce(app.services(), stored))
}

/// Emits the settings event after a secret has changed, because readers of the settings must react to that in the same
/// way.
fn announce(services: &Services, changed: StoredSecret) -> StoredSecret {
    services.events.emit(Event::Settings);
    changed
}

async fn storage(app: App, _: GetSecretStorage) -> Result<SecretStorage> {
    let secrets = &app.services().secrets;
    Ok(match secrets.store(false).await {
        Ok(SecretStore::Keychain) => SecretStorage::Keychain,
        Ok(SecretStore::File) => SecretStorage::File { path: secrets.file() },
        Err(error) => SecretStorage::Unavailable { problem: error.to_string() },
    })
}

async fn uses(app: App, _: ListSecretUses) -> Result<Vec<SecretUse>> {
    let (secrets, mut uses) = (&app.services().secrets, Vec::new());
    for (setting, reference) in secrets.references() {
        uses.push(SecretUse { setting, problem: secrets.read(&reference).await.err().map(|error| error.to_string()) });
    }
    Ok(uses)
}
