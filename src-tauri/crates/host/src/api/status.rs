//! The host as a whole.

use std::path::PathBuf;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use salver_core::suggest;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub url: String,
    pub pid: u32,
    pub version: String,
    pub home: PathBuf,
    pub paused: bool,
    pub busy: bool,
    /// Requests that want the owner: pending, or with an unknown outcome.
    pub waiting: u32,
    /// What the owner should mend, in sentences.
    pub problems: Vec<String>,
    /// If so, the first of the problems says why.
    #[ts(skip)]
    pub has_broken_settings: bool,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/status", get(status)).route("/stop", post(stop))
}

async fn status(State(app): State<App>) -> Reply<Status> {
    Ok(Json(Status {
        url: app.url(),
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").into(),
        home: app.services().home.root().to_owned(),
        paused: app.services().settings.current().paused,
        busy: app.gate.is_busy(),
        waiting: app.gate.inbox.waiting().await?,
        problems: problems(&app),
        has_broken_settings: app.services().settings.problem().is_some(),
    }))
}

fn problems(app: &App) -> Vec<String> {
    let settings = &app.services().settings;
    let meanwhile = if settings.current().paused { "Salver is paused" } else { "The last good settings stay in force" };
    let broken = settings.problem().map(|problem| format!("{problem}. {meanwhile}."));
    let servers = app.gate.catalog.servers();
    let tools: Vec<_> = servers.iter().flat_map(|listed| &listed.tools).map(|tool| tool.spec().name.as_str()).collect();
    // A misspelt "deny" would otherwise leave its tool open in silence.
    let current = settings.current();
    let misspelt = current.policy.keys().filter(|name| !tools.contains(&name.as_str())).map(|name| {
        format!("salver.toml, [policy]: there is no tool {name}.{}", suggest::hint(name, tools.iter().copied()))
    });
    let unknown = current.unknown_names().map(|(name, hint)| format!("salver.toml: there is no setting {name}.{hint}"));
    broken
        .into_iter()
        .chain(app.listening.problem())
        .chain(unknown)
        .chain(misspelt)
        .chain(app.gate.rules.notices())
        .chain(app.agents.problems())
        .chain(app.hosted.problems())
        .collect()
}

async fn stop(State(app): State<App>) -> Json<()> {
    app.stop.cancel();
    Json(())
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Status>();
}
