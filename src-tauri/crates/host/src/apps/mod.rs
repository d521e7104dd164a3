//! Connecting AI apps: an entry in the app's config, and a client of the same name that holds its grant.

mod config;
mod document;
mod entry;
mod installation;
mod known;
mod program;
mod proof;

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
use self::installation::Installation;
pub use self::installation::{ConfigAction, ConfigChange};
use self::known::Folders;
pub use self::known::{Description, SUPPORTED, describe};
use self::program::Program;
pub use self::proof::{Proof, is_proof};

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
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct AppRequest {
    /// Without it, a connected app keeps its grant, and a new one gets every server that is set up.
    pub servers: Option<Vec<String>>,
    /// Where the config may be, in place of where the host would look.
    pub locations: Option<Vec<PathBuf>>,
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
}

/// Where this process would look for the app's config.
pub fn locations(app: &Description) -> Result<Vec<PathBuf>> {
    Ok((app.locations)(&Folders::here()?))
}

/// What to paste into an app whose config Salver does not edit. Changes nothing.
pub fn by_hand(home: &Home, id: &str) -> Result<Option<String>> {
    let program = Program::locate(home)?;
    let lasting = Some(program.lasting_path()).filter(|path| path.exists());
    let advice = known::by_hand(id, &Entry::new(home, lasting.unwrap_or(&program.source).to_owned(), None));
    let caution =
        "\n\nThat program is in a build or temporary folder. Copy it to a lasting one, and name that instead.";
    Ok(advice.map(|advice| advice + if lasting.is_some() { "" } else { caution }))
}

/// Needs no host, and changes nothing. Blocks.
pub fn preview(home: &Home, app: &'static Description, locations: Option<Vec<PathBuf>>) -> Result<AppPreview> {
    let installation = Installation::find(home, app, locations)?;
    Ok(AppPreview { changes: installation.preview()?, seems_running: installation.seems_running() })
}

/// Proves this build as the built-in client, whether or not any app is connected.
pub async fn prove_this_program(home: &Home) -> Result<Proof> {
    Ok(proof::prove(&Entry::new(home, Program::locate(home)?.source, None)).await)
}

pub(crate) async fn status(gate: &Gate, app: &'static Description) -> Result<AppStatus> {
    let _turn = TURN.lock().await;
    Ok(inspect(gate, app).await?.0)
}

/// Also repairs: whatever is missing or wrong is put right, and the rest is left as it is.
pub(crate) async fn connect(gate: &Gate, app: &'static Description, request: AppRequest) -> Result<AppConnected> {
    let AppRequest { servers, locations } = request;
    servers.iter().flatten().try_for_each(|id| gate.catalog.server(id).map(drop))?;
    let turn = TURN.lock().await;
    let home = gate.services.home.clone();
    let changes = files::blocking(move || {
        let installation = Installation::find(&home, app, locations)?;
        installation.preview()?;
        installation.connect()
    })
    .await?;
    match (gate.clients.by_name(app.id), servers) {
        (Ok(client), Some(servers)) => drop(gate.set_grant(app.id, Grant { servers, ..client.grant }).await?),
        (Ok(_), None) => gate.services.events.emit(Event::Clients),
        (Err(_), servers) => {
            gate.add_client(app.id, app.name, servers.map(|servers| Grant { servers, ..Grant::default() })).await?;
        }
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

/// Access ends first, so that a config that cannot be edited does not keep it open.
pub(crate) async fn disconnect(gate: &Gate, app: &'static Description, request: AppRequest) -> Result<AppDisconnected> {
    let _turn = TURN.lock().await;
    let revoked = gate.clients.by_name(app.id).is_ok();
    if revoked {
        gate.revoke_client(app.id).await?;
    }
    let home = gate.services.home.clone();
    let removed = files::blocking(move || Installation::find(&home, app, request.locations)?.disconnect()).await;
    gate.services.events.emit(Event::Clients);
    let files = removed.map_err(|cause| {
        Error::conflict(format!("{} has no access now, but its config is unchanged. {cause}", app.name))
    })?;
    Ok(AppDisconnected { files, revoked })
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
    let mut offered = gate.catalog.set_up(&gate.services.settings.current());
    offered.retain(|id| client.as_ref().is_some_and(|it| !it.considered.contains(id) && !it.grant.covers(id)));
    files::blocking(move || {
        let installation = Installation::find(&home, app, None)?;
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
        let (files, seems_running) = (installation.files().to_vec(), installation.seems_running());
        let (id, name) = (app.id.to_owned(), app.name.to_owned());
        Ok((AppStatus { id, name, state, problem, files, seems_running, client, offered }, entries))
    })
    .await
}
