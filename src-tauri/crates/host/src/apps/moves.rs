//! Moving the other servers in an app's config behind Salver, and back.

use std::path::PathBuf;

use futures::future::join_all;
use salver_core::caller::Grant;
use salver_core::secrets::Supplied;
use salver_core::{Error, Result, files, ids};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::config::Config;
use super::entry::ENTRY_NAME;
use super::installation::{Installation, Scope};
use super::known::Description;
use super::{SUPPORTED, TURN, foreign, reach};
use crate::App;
use crate::hosted::View;
use crate::hosted::spec::{LONGEST_ID, Spec, plain_name};

/// One edit of one config.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Move {
    file: PathBuf,
    /// `backup` holds the config before the edit, and `after` is a digest of the config after it.
    backup: PathBuf,
    after: String,
    /// For each moved server, its name in the app and its id in Salver.
    pub servers: Vec<(String, String)>,
}

/// A server in an app's config.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppServer {
    /// Its name there.
    pub id: String,
    /// The whole command, or the address.
    pub launch: String,
    /// The names of its variables and headers.
    pub variables: Vec<String>,
    /// Why it stays where it is.
    pub obstacle: Option<String>,
    /// Moving names it, so that no command runs that the owner has not seen.
    pub version: String,
}

#[derive(Debug, Default, Serialize, Deserialize, TS)]
pub struct ServersMoved {
    pub moved: Vec<String>,
    /// What stayed, and why, in sentences.
    pub notes: Vec<String>,
}

/// An entry of an app's config, read.
struct Candidate {
    name: String,
    version: String,
    /// The settings that it would have in Salver, or the reason why it cannot be moved.
    spec: Result<Spec, String>,
}

pub async fn candidates(host: &App, app: &'static Description) -> Result<Vec<AppServer>> {
    let describe = |Candidate { name: id, version, spec }| {
        let names =
            |spec: &Spec| [&spec.env, &spec.headers].into_iter().flatten().flat_map(|it| it.keys().cloned()).collect();
        let (launch, variables) = spec.as_ref().map(|spec| (spec.launch_line(), names(spec))).unwrap_or_default();
        AppServer { id, launch, variables, obstacle: spec.err(), version }
    };
    Ok(entries(host, app).await?.into_iter().map(describe).collect())
}

/// Moves servers from an app into Salver. Each is started in Salver first, and is removed from the app's config only if
/// it works there.
pub async fn move_in(host: &App, app: &'static Description, versions: &[String]) -> Result<ServersMoved> {
    let _turn = TURN.lock().await;
    let unconnected = |_| Error::conflict(format!("Connect {} first, so that it can reach them in Salver.", app.name));
    host.gate.clients.by_name(app.id).map_err(unconnected)?;
    let mut chosen = entries(host, app).await?;
    chosen.retain(|it| versions.contains(&it.version));
    if chosen.len() < versions.len() {
        return Err(Error::conflict("The config has changed since it was shown. Nothing was moved; look again."));
    }
    let mut taken = Vec::new();
    let named = chosen.iter().map(|it| (&it.name, &it.spec, free_id(host, &it.name, &mut taken))).collect::<Vec<_>>();
    let started = join_all(named.iter().map(|(_, spec, id)| host_one(host, app, id, Result::clone(spec)))).await;
    let (mut outcome, mut servers) = (ServersMoved::default(), Vec::new());
    for ((name, _, id), started) in named.into_iter().zip(started) {
        match started {
            Ok(()) => servers.push((name.clone(), id)),
            Err(error) => outcome.notes.push(format!("{name} stays in {}. {error}", app.name)),
        }
    }
    let (home, leaving) = (host.services().home.clone(), servers.clone());
    let taken_out = files::blocking(move || Installation::find(&home, app, Scope::Connected, None)?.take_out(&leaving));
    if let Err(error) = taken_out.await {
        join_all(servers.iter().map(|(_, id)| host.hosted.remove(id))).await;
        return Err(error);
    }
    let mut grant: Grant = host.gate.clients.by_name(app.id)?.grant;
    for (name, id) in servers {
        let listed = host.gate.catalog.server(&id)?;
        grant.tools.iter_mut().for_each(|tools| tools.extend(listed.tools.iter().map(|tool| tool.spec().name.clone())));
        grant.servers.push(id);
        outcome.moved.push(name);
    }
    host.gate.set_grant(app.id, grant).await.map(|_| outcome)
}

pub async fn move_back(host: &App, app: &'static Description) -> Result<ServersMoved> {
    let _turn = TURN.lock().await;
    give_back(host, app).await
}

/// Puts the moved servers back into the app's config. A server also stays in Salver if another client or an agent uses
/// it, or if it has been changed there.
pub(super) async fn give_back(host: &App, app: &'static Description) -> Result<ServersMoved> {
    let home = host.services().home.clone();
    let servers = files::blocking(move || Installation::find(&home, app, Scope::Connected, None)?.put_back()).await?;
    let mut outcome = ServersMoved::default();
    for (name, id, entry) in servers {
        let users = host.gate.users_of(&id).into_iter().filter(|user| user != app.name).collect::<Vec<_>>();
        let is_changed = has_changed(host, app, &id, &entry).await;
        outcome.notes.extend(is_changed.then(|| {
            format!("{name} is back as it was before the move. Its settings or keys have been changed in Salver since, so that version stays there, as {id}.")
        }));
        outcome
            .notes
            .extend((!users.is_empty()).then(|| format!("Salver goes on hosting {id} too, for {}.", users.join(", "))));
        if is_changed || !users.is_empty() {
            if let Ok(mut client) = host.gate.clients.by_name(app.id) {
                client.grant.servers.retain(|other| *other != id);
                host.gate.set_grant(app.id, client.grant).await?;
            }
        } else if host.gate.catalog.server(&id).is_ok() {
            host.hosted.remove(&id).await?;
        }
        outcome.moved.push(name);
    }
    Ok(outcome)
}

/// Brings the servers of an earlier release up to date. A key in any server's address goes to the secrets. A server
/// that was moved also gets what a move gives today: the keys in its arguments become secrets, and if it has a relative
/// path it runs in a folder of its own, because in the user's home it might serve all of that.
pub async fn upgrade_hosted_servers(host: App) {
    let home = host.services().home.clone();
    let moved = files::blocking(move || {
        let apps = SUPPORTED.iter().filter_map(|app| Installation::find(&home, app, Scope::Connected, None).ok());
        Ok(apps.flat_map(|app| app.record.moves).flat_map(|it| it.servers).map(|(_, id)| id).collect::<Vec<_>>())
    });
    let moved = moved.await.unwrap_or_default();
    for View { id, settings, .. } in host.hosted.list() {
        let Some(before) = settings else { continue };
        let mut spec = before.clone();
        spec.mark_keys_in_url();
        if moved.contains(&id) {
            if spec.cwd.is_none() && reach::relative_path(&spec).is_some() {
                spec.cwd = Some(host.services().home.server_folders().join(&id));
            }
            spec.mark_keys_in_arguments();
        }
        if spec != before
            && let Err(error) = host.hosted.save(&id, spec, false).await
        {
            tracing::warn!("the settings of the {id} server stay as they were: {error}");
        }
    }
}

async fn has_changed(host: &App, app: &Description, id: &str, entry: &Value) -> bool {
    let hosted = host.hosted.list().into_iter().find(|view| view.id == id);
    let (Some(hosted), Ok(mut moved)) = (hosted, foreign::spec_of(app, entry)) else { return false };
    let Some(mut hosted) = hosted.settings else { return true };
    for (_, supplied) in hosted.supplies() {
        if let Supplied::Secret { reference, prefix } = supplied.clone()
            && let Ok(value) = host.services().secrets.read(&reference).await
        {
            *supplied = Supplied::Typed { value: value.expose().to_owned(), prefix };
        }
    }
    hosted.mark_keys();
    hosted.cwd.take_if(|folder| folder.starts_with(host.services().home.server_folders()));
    if hosted.timeout_seconds.is_none() {
        moved.timeout_seconds = None;
    }
    hosted != moved
}

async fn entries(host: &App, app: &'static Description) -> Result<Vec<Candidate>> {
    let home = host.services().home.clone();
    let read = move || {
        let mut all: Vec<Candidate> = Vec::new();
        for config in Installation::find(&home, app, Scope::Connected, None)?.own_configs()? {
            for (name, entry) in config.servers()?.into_iter().filter(|(name, _)| name != ENTRY_NAME) {
                let spec =
                    reach::limit_elsewhere(app, &config, &name).map_or_else(|| foreign::spec_of(app, &entry), Err);
                all.retain(|other| other.name != name);
                all.push(Candidate { version: ids::digest(format!("{name}\n{entry}")), name, spec });
            }
        }
        Ok(all)
    };
    files::blocking(read).await
}

fn free_id(host: &App, name: &str, taken: &mut Vec<String>) -> String {
    let plain = plain_name(name);
    let plain = Some(plain.trim_start_matches(|c: char| !c.is_ascii_alphabetic())).filter(|rest| !rest.is_empty());
    let stem = format!("{:.1$}", plain.unwrap_or("server"), LONGEST_ID - 3);
    let mut ids = std::iter::once(stem.clone()).chain((2..100).map(|number| format!("{stem}-{number}")));
    let id =
        ids.find(|id| host.hosted.ensure_free(id).is_ok() && !taken.contains(&id.to_lowercase())).unwrap_or_default();
    taken.push(id.to_lowercase());
    id
}

async fn host_one(host: &App, app: &Description, id: &str, spec: Result<Spec, String>) -> Result<()> {
    let mut spec = spec.map_err(Error::invalid)?;
    // The server runs in an empty folder. Any argument may be a relative path, and a server may use its working
    // directory unasked; in an empty folder, neither reaches any file.
    if spec.command.is_some() {
        spec.cwd.get_or_insert_with(|| host.services().home.server_folders().join(id));
    }
    if app.offers_roots && host.hosted.asks_for_roots(&spec).await? {
        return Err(Error::conflict(format!(
            "It asks {0} which folders are open and may keep to those, so behind Salver it could reach more. To host it \
             with fixed folders, use Add server under Connections, or [servers.{id}] in salver.toml. Then grant it to \
             {0}, and take it out of that app's config.",
            app.name
        )));
    }
    match host.hosted.save(id, spec, true).await?.problem {
        Some(problem) => host.hosted.remove(id).await.and(Err(Error::conflict(problem))),
        None => Ok(()),
    }
}

impl Installation {
    /// The record is written first, so that a crash leaves a server in both places, never in neither.
    fn take_out(mut self, servers: &[(String, String)]) -> Result<()> {
        let mut edits = Vec::new();
        for config in self.own_configs()? {
            let there = config.servers()?;
            let servers: Vec<_> = servers.iter().filter(|(name, _)| there.contains_key(name)).cloned().collect();
            if !servers.is_empty() {
                config.ensure_writable()?;
                let text =
                    config.edited(&Vec::from_iter(servers.iter().map(|(name, _)| (name.as_str(), None))), false)?;
                let backup = config.back_up(&self.backup_in_home())?;
                self.record.moves.push(Move { file: config.path.clone(), backup, after: ids::digest(&text), servers });
                edits.push((config, text));
            }
        }
        self.save_record()?;
        edits.iter().try_for_each(|(config, text)| config.replace(Some(text)))
    }

    /// Undoes every move. A config that nobody has edited since is restored byte for byte, and a server name that is in
    /// use again is left alone. Returns each server's name in the app, its id in Salver and its entry.
    fn put_back(mut self) -> Result<Vec<(String, String, Value)>> {
        let mut returned = Vec::new();
        while let Some(Move { file, backup, after, servers }) = self.record.moves.pop() {
            let (config, original) = (Config::read(self.app, &file)?, Config::read(self.app, &backup)?);
            if !original.exists() {
                self.save_record()?;
                let lost = format!("The backup {} is gone, so its servers stay in Salver.", backup.display());
                return Err(Error::conflict(lost));
            }
            config.ensure_writable()?;
            let (now, before) = (config.servers()?, original.servers()?);
            let missing = servers.iter().filter(|(name, _)| !now.contains_key(name));
            let edits: Vec<_> = missing.map(|(name, _)| (name.as_str(), before.get(name))).collect();
            let text = if ids::digest(config.text()) == after {
                original.text().into()
            } else {
                config.edited(&edits, false)?
            };
            files::private_dir(file.parent().unwrap_or(&file))?;
            config.replace(Some(&text))?;
            self.save_record()?;
            let entry = |name: &String| before.get(name).cloned().unwrap_or_default();
            returned.extend(servers.into_iter().map(|(name, id)| (name.clone(), id, entry(&name))));
        }
        Ok(returned)
    }
}
