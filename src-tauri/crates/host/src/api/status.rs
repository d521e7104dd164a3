//! The host as a whole.

use std::path::PathBuf;

use salver_api::{Routes, endpoints};
use salver_core::{Result, suggest};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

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
    /// Whether `salver.toml` cannot be read. The first problem then says why.
    pub are_settings_broken: bool,
}

endpoints! {
    GetStatus = GET "/status" -> Status;
    Stop = POST "/stop" -> ();
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app).serve(status).serve(stop).finish()
}

async fn status(app: App, _: GetStatus) -> Result<Status> {
    Ok(Status {
        url: app.url(),
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").into(),
        home: app.services().home.root().to_owned(),
        paused: app.services().settings.current().paused,
        busy: app.gate.is_busy(),
        waiting: app.gate.inbox.waiting().await?,
        problems: problems(&app),
        are_settings_broken: app.services().settings.problem().is_some(),
    })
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
    let unknown = current
        .unknown_names(&app.modules.sections)
        .into_iter()
        .map(|(name, hint)| format!("salver.toml: there is no setting {name}.{hint}"));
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

async fn stop(app: App, _: Stop) -> Result<()> {
    app.stop.cancel();
    Ok(())
}
