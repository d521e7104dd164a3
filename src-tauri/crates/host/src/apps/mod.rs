//! Connecting AI apps: an entry in the app's config, and a client of the same name that holds its grant.

mod config;
mod document;
mod entry;
mod foreign;
mod installation;
mod known;
pub mod moves;
mod program;
mod proof;
mod reach;

use std::path::PathBuf;

use salver_core::caller::Grant;
use salver_core::clients::Client;
use salver_core::events::Event;
use salver_core::gate::Gate;
use salver_core::home::Home;
use salver_core::{Error, Result, files};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use ts_rs::TS;

pub use self::entry::{ENTRY_NAME, Entry};
pub use self::installation::{ConfigAction, ConfigChange};
use self::installation::{Installation, Scope};
use self::known::Folders;
pub use self::known::{Description, SUPPORTED, describe};
use self::program::Program;
pub use self::proof::{Proof, is_proof};
use crate::App;

/// Held while a config or the program's copy changes, so that nobody sees half of a connection.
static TURN: Mutex<()> = Mutex::const_new(());

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum AppState {
    NotFound,
    Found,
    Connected,
    NeedsRepair,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppStatus {
    pub id: String,
    pub name: String,
    pub state: AppState,
    /// Why it needs repair.
    pub problem: Option<String>,
    pub files: Vec<PathBuf>,
    pub seems_running: bool,
    /// Holds its grant, and when it was last seen.
    pub client: Option<Client>,
    /// Servers that were set up after its grant was last chosen.
    pub offered: Vec<String>,
    /// Whether it should be quit before its config is changed.
    pub overwrites: bool,
    pub most_tools: usize,
    /// Its config in a project's folder, if it has one, and the folders that are connected.
    pub project_file: Option<String>,
    pub projects: Vec<PathBuf>,
    /// Its own servers that were moved behind Salver.
    pub moved: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AppRequest {
    /// Without it, a connected app keeps its grant, and a new one gets every server that is set up.
    pub servers: Option<Vec<String>>,
    /// Only these tools of those servers. Naming servers and no tools lifts an earlier list.
    pub tools: Option<Vec<String>>,
    pub read_only: Option<bool>,
    /// A project's folder, for its config alone.
    pub project: Option<PathBuf>,
    /// Touches only the configs that are connected already.
    pub repair: Option<bool>,
    /// Where the config may be, in place of where the host would look.
    pub locations: Option<Vec<PathBuf>>,
}

impl AppRequest {
    fn installation(&self, home: &Home, app: &'static Description) -> Result<Installation> {
        let unnamed = if self.repair == Some(true) { Scope::Connected } else { Scope::User };
        Installation::find(home, app, self.project.clone().map_or(unnamed, Scope::Project), self.locations.clone())
    }

    /// Returns the app's present grant with this request's changes, or `None` if the request says nothing about the
    /// grant.
    pub(crate) fn grant(&self, gate: &Gate, app: &Description) -> Result<Option<Grant>> {
        if self.servers.is_none() && self.tools.is_none() && self.read_only.is_none() {
            return Ok(None);
        }
        let everything =
            || Grant { servers: gate.catalog.configured_ids(&gate.services.settings.current()), ..Grant::default() };
        let old = gate.clients.by_name(app.id).map_or_else(|_| everything(), |client| client.grant);
        let mut grant = Grant { read_only: self.read_only.unwrap_or(old.read_only), ..old };
        grant.servers.retain(|id| gate.catalog.server(id).is_ok());
        grant.tools.iter_mut().for_each(|tools| tools.retain(|name| gate.catalog.tool(name).is_some()));
        if self.servers.is_some() || self.tools.is_some() {
            let named = self.tools.iter().flatten().filter_map(|name| Some(gate.catalog.tool(name)?.server.clone()));
            (grant.servers, grant.tools) =
                (self.servers.clone().unwrap_or_else(|| named.collect()), self.tools.clone());
        }
        gate.validate_grant(grant).map(Some)
    }
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppPreview {
    pub changes: Vec<ConfigChange>,
    pub seems_running: bool,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct AppConnected {
    pub app: AppStatus,
    pub changes: Vec<ConfigChange>,
    pub proof: Proof,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct AppDisconnected {
    /// The files that held the entry.
    pub files: Vec<PathBuf>,
    pub revoked: bool,
    /// Its own servers, which are in its config again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub returned: Vec<String>,
    /// On those of them that stay hosted too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub notes: Vec<String>,
}

/// Where this process would look for the app's config.
pub fn locations(app: &Description) -> Result<Vec<PathBuf>> {
    Ok((app.locations)(&Folders::here()?))
}

/// Needs no host, and changes nothing. Blocks.
pub fn preview(home: &Home, app: &'static Description, request: &AppRequest) -> Result<AppPreview> {
    let installation = request.installation(home, app)?;
    Ok(AppPreview { changes: installation.preview()?, seems_running: installation.seems_running() })
}

/// Launches this build as the built-in client and checks that it answers, whether or not any app is connected.
pub async fn prove_this_program(home: &Home) -> Result<Proof> {
    Ok(proof::prove(&Entry::new(home, Program::locate(home)?.source, None)).await)
}

pub(crate) async fn status(gate: &Gate, app: &'static Description) -> Result<AppStatus> {
    let _turn = TURN.lock().await;
    Ok(inspect(gate, app).await?.0)
}

/// Connects an app, or repairs its connection: whatever is missing or wrong is put right, and the rest is left as it
/// is.
pub(crate) async fn connect(gate: &Gate, app: &'static Description, request: AppRequest) -> Result<AppConnected> {
    let grant = request.grant(gate, app)?;
    let turn = TURN.lock().await;
    let home = gate.services.home.clone();
    let changes = files::blocking(move || {
        let installation = request.installation(&home, app)?;
        installation.preview()?;
        installation.connect()
    })
    .await?;
    match (gate.clients.by_name(app.id), grant) {
        (Ok(_), Some(grant)) => drop(gate.set_grant(app.id, grant).await?),
        (Ok(_), None) => gate.services.events.emit(Event::Clients),
        (Err(_), grant) => drop(gate.add_client(app.id, app.name, grant).await?),
    }
    drop(turn);
    let proof = test(gate, app).await?;
    Ok(AppConnected { app: status(gate, app).await?, changes, proof })
}

/// Launches what the config holds, but only if Salver wrote it.
pub(crate) async fn test(gate: &Gate, app: &'static Description) -> Result<Proof> {
    let turn = TURN.lock().await;
    let (status, entries) = inspect(gate, app).await?;
    drop(turn);
    let mut proof = Proof::Failed { cause: status.problem.unwrap_or(format!("{} is not connected.", app.name)) };
    for entry in entries {
        proof = proof::prove(&entry).await;
        if matches!(proof, Proof::Failed { .. }) {
            break;
        }
    }
    Ok(proof)
}

/// The app's access is revoked first, so that it ends even if the config cannot be edited.
pub(crate) async fn disconnect(host: &App, app: &'static Description, request: AppRequest) -> Result<AppDisconnected> {
    let (_turn, gate) = (TURN.lock().await, &host.gate);
    let find = || {
        let (home, request) = (gate.services.home.clone(), request.clone());
        files::blocking(move || request.installation(&home, app))
    };
    let found = find().await?;
    let (is_last, was_connected) = files::blocking(move || Ok((!found.has_others(), found.was_connected()))).await?;
    let revoked = is_last && was_connected && gate.clients.by_name(app.id).is_ok();
    if revoked {
        gate.revoke_client(app.id).await?;
    }
    let edit = async {
        let back = if is_last { moves::give_back(host, app).await? } else { moves::ServersMoved::default() };
        let installation = find().await?;
        let files = files::blocking(move || installation.disconnect()).await?;
        Ok(AppDisconnected { files, revoked, returned: back.moved, notes: back.notes })
    };
    let edited: Result<_> = edit.await;
    gate.services.events.emit(Event::Clients);
    edited.map_err(|cause| match revoked {
        true => Error::conflict(format!("{} has no access now, but its config is unchanged. {cause}", app.name)),
        false => cause,
    })
}

/// The entry for a client whose config the user edits.
pub(crate) async fn entry_for(gate: &Gate, client: &str) -> Result<Entry> {
    let (home, client) = (gate.services.home.clone(), gate.clients.by_name(client)?.name);
    let _turn = TURN.lock().await;
    files::blocking(move || Ok(Entry::new(&home, Program::locate(&home)?.install()?.to_owned(), Some(&client)))).await
}

/// Brings the copy that apps launch up to this build.
pub(crate) async fn refresh_program(home: Home) {
    let _turn = TURN.lock().await;
    if let Err(error) = files::blocking(move || Program::locate(&home)?.refresh()).await {
        tracing::warn!("connected apps keep launching an older build: {error}");
    }
}

/// The status, with the entries when it is connected.
async fn inspect(gate: &Gate, app: &'static Description) -> Result<(AppStatus, Vec<Entry>)> {
    let (home, client) = (gate.services.home.clone(), gate.clients.by_name(app.id).ok());
    let mut offered = gate.catalog.configured_ids(&gate.services.settings.current());
    offered.retain(|id| client.as_ref().is_some_and(|it| !it.considered.contains(id) && !it.grant.covers(id)));
    files::blocking(move || {
        let installation = Installation::find(&home, app, Scope::Connected, None)?;
        let client = if client.is_some() && installation.was_connected() { client } else { None };
        let entries = match client {
            Some(_) => Some(installation.sound_entries()),
            None => installation.has_entry().then(|| Err(format!("Access for {} was revoked.", app.name))),
        };
        let (state, problem, entries) = match entries {
            Some(Ok(entries)) => (AppState::Connected, None, entries),
            Some(Err(problem)) => (AppState::NeedsRepair, Some(problem), Vec::new()),
            None if installation.is_found() => (AppState::Found, None, Vec::new()),
            None => (AppState::NotFound, None, Vec::new()),
        };
        let moved = installation.record.moves.iter().flat_map(|it| &it.servers).map(|(name, _)| name.clone());
        let status = AppStatus {
            id: app.id.to_owned(),
            name: app.name.to_owned(),
            state,
            problem,
            files: installation.files(),
            seems_running: installation.seems_running(),
            client,
            offered,
            overwrites: app.overwrites,
            most_tools: app.most_tools,
            project_file: app.project_file.map(str::to_owned),
            projects: installation.projects(),
            moved: moved.collect(),
        };
        Ok((status, entries))
    })
    .await
}
