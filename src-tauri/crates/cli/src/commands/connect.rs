//! `connect` and `disconnect`.

use std::io::IsTerminal;
use std::path::PathBuf;

use salver_core::{Code, Error, Result};
use salver_host::api::apps::{ConnectApp, DisconnectApp, PreviewApp};
use salver_host::apps::{
    self, AppConnected, AppDisconnected, AppPreview, AppRequest, ConfigAction, ConfigChange, Description, ENTRY_NAME,
    Proof,
};
use salver_host::client;

use super::clients::{self, Narrowing};
use crate::{Context, print};

#[derive(clap::Args)]
pub struct Target {
    /// claude-desktop, claude-code, cursor, vscode, windsurf, zed, codex or gemini
    app: String,
    /// Only the config in this project's folder (cursor, claude-code, vscode)
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
}

impl Target {
    fn request(&self) -> Result<(&'static Description, AppRequest)> {
        let app = apps::describe(&self.app)?;
        let whole = |folder: &PathBuf| folder.canonicalize().or_else(|_| std::path::absolute(folder));
        let project = self.project.as_ref().map(whole).transpose()?;
        Ok((app, AppRequest { project, locations: Some(apps::locations(app)?), ..AppRequest::default() }))
    }
}

#[derive(clap::Args)]
pub struct Connect {
    #[command(flatten)]
    target: Target,
    /// A server that it may use; repeat for more. By default, all that are set up when it is first connected
    #[arg(long = "server", value_name = "ID")]
    servers: Vec<String>,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Lift --read-only
    #[arg(long, conflicts_with = "read_only")]
    read_write: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Connect {
    pub fn run(self, context: &Context) -> Result<()> {
        let (app, request) = self.target.request()?;
        let servers = Some(self.servers).filter(|servers| !servers.is_empty());
        let read_only = (self.narrowing.read_only || self.read_write).then_some(self.narrowing.read_only);
        let request = AppRequest { servers, tools: self.narrowing.tools(), read_only, ..request };
        if self.dry_run {
            // Starting a host would be a change. One that runs may be another build, with another path.
            let preview = match client::attach(&context.home) {
                Ok(api) => api.call(PreviewApp { id: app.id.into(), body: request.clone() })?,
                Err(_) => apps::preview(&context.home, app, &request)?,
            };
            return context.show(&preview, |preview| preview_text(app, preview));
        }
        let api = context.api()?;
        let preview: AppPreview = api.call(PreviewApp { id: app.id.into(), body: request.clone() })?;
        if preview.seems_running && preview.changes.iter().any(|change| change.action != ConfigAction::Keep) {
            ask_to_quit(app.name)?;
        }
        let spinner = print::spinner(&format!("Connecting {}", app.name));
        let connected: AppConnected = api.call(ConnectApp { id: app.id.into(), body: request })?;
        drop(spinner);
        context.show(&connected, connected_text)?;
        match connected.proof {
            Proof::Passed { .. } => Ok(()),
            Proof::Failed { cause } => {
                Err(Error::new(Code::Unavailable, format!("The entry is in place, but does not work. {cause}")))
            }
        }
    }
}

/// Waits only for a person. The lock that suggests the app is running may be left from a crash.
fn ask_to_quit(name: &str) -> Result<()> {
    print::note(&format!("{name} seems to be running, and can overwrite its config while it does. Quit it first."));
    if std::io::stdin().is_terminal() {
        print::note("Press Enter when it has quit, or Ctrl-C to change nothing.");
        std::io::stdin().read_line(&mut String::new())?;
    }
    Ok(())
}

fn preview_text(app: &Description, preview: &AppPreview) -> String {
    let describe = |change: &ConfigChange| {
        let (file, entry) = (change.file.display(), &change.snippet);
        match change.action {
            ConfigAction::Create => format!("Would create {file} with:\n{entry}"),
            ConfigAction::Add => format!("Would back up {file} and add:\n{entry}"),
            ConfigAction::Replace => {
                let old = change.replaces.as_deref().unwrap_or_default();
                format!("Would back up {file} and replace:\n\"{ENTRY_NAME}\": {old}\nwith:\n{entry}")
            }
            ConfigAction::Keep => format!("{file} already has:\n{entry}"),
        }
    };
    let mut lines: Vec<_> = preview.changes.iter().map(describe).collect();
    let running = if preview.seems_running { " It seems to be running now." } else { "" };
    lines.push("Nothing was changed.".to_owned());
    lines.extend(
        app.overwrites.then(|| format!("Quit {} before connecting: it can overwrite its config.{running}", app.name)),
    );
    lines.join("\n")
}

fn connected_text(AppConnected { app, changes, proof }: &AppConnected) -> String {
    let mut lines = Vec::new();
    for change in changes {
        let file = change.file.display();
        lines.push(match change.action {
            ConfigAction::Create => format!("Created {file} with Salver's entry."),
            ConfigAction::Add => format!("Added Salver to {file}."),
            ConfigAction::Replace => format!("Replaced Salver's entry in {file}."),
            ConfigAction::Keep => format!("Salver is already in {file}."),
        });
        lines.extend(change.backup.iter().map(|backup| format!("Backup: {}", backup.display())));
    }
    let name = &app.name;
    lines.extend(app.client.iter().map(|client| format!("{name} may use: {}", clients::access(client))));
    if !app.offered.is_empty() {
        lines.push(format!("Set up since: {}. Name all that it may use with --server.", app.offered.join(", ")));
    }
    if let Proof::Passed { tools } = proof {
        lines.push(format!("Launched the entry as {name} does, and it offered {tools} tools."));
        lines.extend((*tools > app.most_tools).then(|| {
            format!("{name} handles about {} well. Give it fewer with --server, --tool or --read-only.", app.most_tools)
        }));
        lines.push(format!("Now restart {name}: quit it fully, then open it again."));
        lines.extend(app.overwrites.then(|| {
            "It can overwrite its config while it runs, so if Salver is missing, quit it and repeat this command."
                .into()
        }));
    }
    lines.join("\n")
}

pub fn disconnect(context: &Context, target: &Target) -> Result<()> {
    let (app, request) = target.request()?;
    let done = context.api()?.call(DisconnectApp { id: app.id.into(), body: request })?;
    context.show(&done, |AppDisconnected { files, revoked, returned, notes }| {
        let mut lines: Vec<_> = files.iter().map(|file| format!("Removed Salver from {}.", file.display())).collect();
        lines.extend((!returned.is_empty()).then(|| format!("Its own servers are back: {}.", returned.join(", "))));
        lines.extend(notes.iter().map(|note| print::one_line(note)));
        lines.extend(
            revoked.then(|| format!("{} has no access any more. Restart it to clear Salver from its list.", app.name)),
        );
        if lines.is_empty() { format!("{} was not connected.", app.name) } else { lines.join("\n") }
    })
}
