//! `server …`: hosted MCP servers and APIs. They are added in the window or in salver.toml.

use std::io::IsTerminal;

use salver_api::ApiClient;
use salver_core::db::variant_name;
use salver_core::{Code, Error, Result};
use salver_host::api::apps::{ListAppServers, MoveServersBack, MoveServersIn};
use salver_host::api::hosted::{AcceptHeldTool, Acceptance, GetHostedLog, ListHosted, RemoveHosted, RestartHosted};
use salver_host::apps::moves::{AppServer, ServersMoved};
use salver_host::hosted::{Held, View};

use crate::print::{self, one_line};
use crate::{Context, preview};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List them, with their state
    List,
    /// Show what one last wrote to standard error
    Log { id: String },
    /// Start one afresh, or read its OpenAPI document again
    Restart { id: String },
    /// Show how its held tools have changed
    Changes { id: String },
    /// Show those changes, and release the tools
    Accept { id: String },
    /// Remove one, with its grants, policies and keys
    Remove { id: String },
    /// Move the other servers in a connected app's config behind Salver
    MoveIn {
        app: String,
        /// Only these, by their names in that config
        names: Vec<String>,
        /// Show their commands, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Put an app's servers back in its own config
    MoveBack { app: String },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::List => context.show(&api.call(ListHosted {})?, |servers: &Vec<View>| table(servers)),
            Self::Log { id } => context.show(&api.call(GetHostedLog { id })?, |lines: &Vec<String>| lines.join("\n")),
            Self::Restart { id } => {
                let view = api.call(RestartHosted { id: id.clone() })?;
                view.problem.iter().try_for_each(|problem| Err(Error::new(Code::Unavailable, problem)))?;
                context.show(&view, |view| table(std::slice::from_ref(view)))
            }
            Self::Changes { id } => context.show(&held(&api, &id)?, |held| differences(held)),
            Self::Accept { id } => {
                let held = held(&api, &id)?;
                if !held.is_empty() {
                    confirm(&differences(&held), "accept this")?;
                }
                for Held { id: tool, version, .. } in held.clone() {
                    api.call(AcceptHeldTool { id: id.clone(), body: Acceptance { id: tool, version } })?;
                }
                context.show(&held, |held| format!("Changes accepted: {}.", held.len()))
            }
            Self::Remove { id } => {
                api.call(RemoveHosted { id: id.clone() })?;
                context.show(&(), |()| format!("Removed {id}."))
            }
            Self::MoveIn { app, names, dry_run } => move_in(context, &api, &app, &names, dry_run),
            Self::MoveBack { app } => {
                context.show(&api.call(MoveServersBack { id: app })?, |done| moved("Moved back", done))
            }
        }
    }
}

fn move_in(context: &Context, api: &ApiClient, app: &str, names: &[String], dry_run: bool) -> Result<()> {
    let mut servers: Vec<AppServer> = api.call(ListAppServers { id: app.into() })?;
    if let Some(name) = names.iter().find(|name| !servers.iter().any(|server| server.id == **name)) {
        return Err(Error::not_found(format!("The connected config of {app} has no server {name}.")));
    }
    servers.retain(|server| names.is_empty() || names.contains(&server.id));
    let line = |server: &AppServer| match &server.obstacle {
        Some(obstacle) => one_line(&format!("{} stays. {obstacle}", server.id)),
        None => one_line(&format!("{}: {}", server.id, server.launch)),
    };
    let listing = servers.iter().map(line).collect::<Vec<_>>().join("\n");
    if dry_run {
        return context.show(&servers, |_| listing);
    }
    confirm(&listing, "run these behind Salver")?;
    let versions: Vec<_> = servers.iter().filter(|it| it.obstacle.is_none()).map(|it| it.version.clone()).collect();
    let spinner = print::spinner("Starting them");
    let done = api.call(MoveServersIn { id: app.into(), body: versions })?;
    drop(spinner);
    context.show(&done, |done| moved("Moved behind Salver", done))
}

/// Waits only for a person.
fn confirm(shown: &str, what: &str) -> Result<()> {
    print::note(shown);
    if std::io::stdin().is_terminal() {
        print::note(&format!("Press Enter to {what}, or Ctrl-C to change nothing."));
        std::io::stdin().read_line(&mut String::new())?;
    }
    Ok(())
}

fn held(api: &ApiClient, id: &str) -> Result<Vec<Held>> {
    let found = api.call(ListHosted {})?.into_iter().find(|view| view.id == id);
    let missing = || Error::not_found(format!("There is no hosted server {id}. `salver server list` shows them all."));
    Ok(found.ok_or_else(missing)?.held)
}

fn differences(held: &[Held]) -> String {
    let diffs: Vec<_> = held.iter().map(|held| preview::unified(&held.diff)).collect();
    if diffs.is_empty() { "No tool is held.".into() } else { diffs.join("\n") }
}

fn moved(what: &str, ServersMoved { moved, notes }: &ServersMoved) -> String {
    let done = if moved.is_empty() {
        "Nothing was moved.".into()
    } else {
        format!("{what}: {}. Restart the app.", moved.join(", "))
    };
    [done].iter().chain(notes).map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
}

fn table(servers: &[View]) -> String {
    let row = |it: &View| {
        let about = it.problem.clone().or(it.launch.clone()).unwrap_or_default();
        [it.id.clone(), variant_name(it.state), it.tools.to_string(), it.held.len().to_string(), about]
    };
    let none = "None yet. Add one in the window, under Connections, or as [servers.NAME] in salver.toml.";
    print::table(["NAME", "STATE", "TOOLS", "HELD", "ABOUT"], servers.iter().map(row), none)
}
