//! The folders that the `obsidian` and `git` servers work on.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
pub use salver_vault::inspect::Findings;
use salver_vault::inspect::inspect;
use salver_vault::{roots, sample};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Vault {
    /// As it stands in the settings.
    pub id: String,
    pub is_sample: bool,
}

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "VaultFolder")]
pub struct Folder {
    pub path: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/vaults", get(list).post(add).delete(remove))
        .route("/vaults/default", post(make_default))
        .route("/vaults/test", post(test))
}

/// The first is the default.
async fn list(State(app): State<App>) -> Reply<Vec<Vault>> {
    let roots = roots::written(&app.services().settings.current())?;
    Ok(Json(roots.into_iter().map(|id| Vault { is_sample: id == sample::ROOT, id }).collect()))
}

async fn test(State(app): State<App>, Json(folder): Json<Folder>) -> Reply<Findings> {
    Ok(Json(inspect(app.services(), typed(&folder)).await?))
}

/// Only a folder that passes the test is added. It goes before the sample vault.
async fn add(State(app): State<App>, Json(folder): Json<Folder>) -> Reply<Findings> {
    let path = typed(&folder);
    let findings = inspect(app.services(), path.clone()).await?;
    let insert = move |roots: &mut Vec<String>| {
        if !roots.contains(&path) {
            roots.insert(roots.iter().position(|root| root == sample::ROOT).unwrap_or(roots.len()), path);
        }
    };
    roots::edit(app.services(), insert).await?;
    Ok(Json(findings))
}

async fn make_default(State(app): State<App>, Json(Folder { path }): Json<Folder>) -> Reply<()> {
    Ok(Json(roots::edit(app.services(), move |roots| roots.sort_by_key(|root| *root != path)).await?))
}

/// No note is deleted, except those of a sample vault that nobody has changed.
async fn remove(State(app): State<App>, Json(Folder { path }): Json<Folder>) -> Reply<()> {
    if path == sample::ROOT {
        return Ok(Json(sample::remove(app.services()).await.map(drop)?));
    }
    Ok(Json(roots::edit(app.services(), move |roots| roots.retain(|root| *root != path)).await?))
}

/// "Copy as path" puts quotes around it.
fn typed(folder: &Folder) -> String {
    folder.path.trim().trim_matches('"').to_owned()
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Vault>().add::<Folder>().add::<Findings>();
}
