//! `doctor`: checks the set-up from the home outwards, and says what to do about each fault.

mod accounts;

use salver_agents::file::Severity;
use salver_agents::{AgentState, AgentView};
use salver_core::home::Home;
use salver_core::secrets::{SecretStore, StoredSecret};
use salver_core::server::Readiness;
use salver_core::{Code, Error, Result};
use salver_host::api::order_backend::Summary;
use salver_host::api::secrets::{SecretStorage, SecretUse};
use salver_host::api::status::Status;
use salver_host::api::tools::ServerView;
use salver_host::api::vaults::{Findings, Folder, Vault};
use salver_host::apps::{self, AppState, AppStatus, Proof};
use salver_host::client::ApiClient;
use salver_host::hosted::View;
use serde::Serialize;

use self::Verdict::{Failed, Passed, Warning};
use crate::{Context, print};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Passed,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    id: String,
    status: Verdict,
    finding: String,
    advice: Option<String>,
}

impl Verdict {
    fn of(self, id: impl Into<String>, finding: impl Into<String>) -> Check {
        Check { id: id.into(), status: self, finding: finding.into(), advice: None }
    }
}

impl Check {
    fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    fn text(&self) -> String {
        let mark = match self.status {
            Passed => "ok",
            Warning => "warning",
            Failed => "FAILED",
        };
        let advice = self.advice.as_ref().map(|advice| format!("\n{:9}{advice}", "")).unwrap_or_default();
        format!("{mark:9}{}: {}{advice}", self.id, print::one_line(&self.finding))
    }
}

pub fn run(context: &Context) -> Result<()> {
    let spinner = print::spinner("Checking");
    let (home, api) = (&context.home, context.api());
    let mut checks = vec![home_folder(home), settings(home)];
    if let Err(lost) = salver_core::db::lost::refuse_lost(home) {
        checks.push(Failed.of("database", "The records are lost.").advise(lost.message));
    } else if salver_core::db::is_damaged(&home.database()) {
        let advice = "`salver restore FILE` puts a backup in its place, and keeps this one.";
        checks.push(Failed.of("database", format!("{} is damaged.", home.database().display())).advise(advice));
    }
    match &api {
        Ok(api) => {
            // What is checked is the file as the owner has just saved it. A broken one is reported above.
            let _ = api.get::<()>(&["settings", "settled"]);
            let parts = [
                ("host", host(api, &checks[1])),
                ("stdio", stdio(home)),
                ("servers", servers(api)),
                ("hosted", hosted(api)),
                ("order API", order_backend(api)),
                ("vaults", vaults(api)),
                ("mail", accounts::mail(api)),
                ("contacts account", accounts::contacts(api)),
                ("tablet", accounts::tablet(api)),
                ("model", accounts::model(api)),
                ("agents", agents(api)),
                ("apps", connected_apps(api)),
                ("secrets", secrets(api)),
            ];
            for (id, part) in parts {
                let unchecked = |error: Error| Failed.of(id, "This could not be checked.").advise(error.to_string());
                checks.extend(part.unwrap_or_else(|error| vec![unchecked(error)]));
            }
        }
        Err(error) => checks.push(Failed.of("host", error.to_string()).advise("`salver serve` shows the whole cause.")),
    }
    drop(spinner);
    context.show(&checks, |checks| checks.iter().map(Check::text).collect::<Vec<_>>().join("\n"))?;
    let failed: Vec<_> = checks.iter().filter(|check| check.status == Failed).map(|check| check.id.as_str()).collect();
    if failed.is_empty() {
        return Ok(());
    }
    Err(Error::new(Code::NotSetUp, format!("Mend these, then run `salver doctor` again: {}.", failed.join(", "))))
}

fn home_folder(home: &Home) -> Check {
    let root = home.root().display();
    if let Err(error) = home.create() {
        return Failed.of("home", error.to_string()).advise("Set SALVER_HOME to a folder that you can write to.");
    }
    #[cfg(unix)]
    for place in [home.root().to_owned(), home.data(), home.database(), home.data().join("secrets.json"), home.run()] {
        if place.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::mode(&found) & 0o077 != 0) {
            let advice = format!("Make it yours alone, with `chmod {}` on it.", if place.is_dir() { 700 } else { 600 });
            let finding = format!("Other users of this computer can look into {}.", place.display());
            return Warning.of("home", finding).advise(advice);
        }
    }
    Passed.of("home", root.to_string())
}

/// Read here and not by the host, so that it is checked even when no host starts.
fn settings(home: &Home) -> Check {
    let file = home.settings_file();
    match salver_core::settings::read(home) {
        Ok(_) if file.exists() => Passed.of("settings", "salver.toml is valid."),
        Ok(_) => Passed.of("settings", "There is no salver.toml, so the defaults hold."),
        Err(error) => Failed.of("settings", error.to_string()).advise(format!(
            "Correct {}. Until then the last good settings hold, or else Salver is paused.",
            file.display()
        )),
    }
}

fn host(api: &ApiClient, settings: &Check) -> Result<Vec<Check>> {
    let Status { version, url, paused, problems, has_broken_settings, .. } = api.get(&["status"])?;
    let ours = env!("CARGO_PKG_VERSION");
    let mut checks = vec![if version == ours {
        Passed.of("host", format!("Salver {version} is running at {url}."))
    } else {
        Warning
            .of("host", format!("Salver {version} is running, but this program is {ours}."))
            .advise("Run `salver stop`, then open Salver again.")
    }];
    if paused {
        let advice = "Resume it in Settings, or remove `paused` from salver.toml.";
        checks.push(Warning.of("paused", "Salver is paused, so it refuses every AI app.").advise(advice));
    }
    let is_reported_above = has_broken_settings && settings.status == Failed;
    let others = problems.into_iter().skip(usize::from(is_reported_above));
    checks.extend(others.zip(1..).map(|(problem, number)| {
        Warning.of(format!("problem-{number}"), problem).advise("Change that in salver.toml. It needs no restart.")
    }));
    Ok(checks)
}

fn stdio(home: &Home) -> Result<Vec<Check>> {
    Ok(vec![match crate::block_on(apps::prove_this_program(home))?? {
        Proof::Passed { tools } => Passed.of("stdio", format!("`salver stdio` answers, with {tools} tools.")),
        Proof::Failed { cause } => Failed.of("stdio", cause).advise("Run `salver stop`, then open Salver again."),
    }])
}

fn servers(api: &ApiClient) -> Result<Vec<Check>> {
    let check = |ServerView { about, readiness, .. }| match readiness {
        Readiness::Ready => Passed.of(about.id, "Ready."),
        Readiness::NotSetUp { hint } => Passed.of(about.id, "Not set up.").advise(hint),
        Readiness::Off => Warning
            .of(about.id, "Switched off, so it offers no tools.")
            .advise("Switch it on in Tools, or take it out of `disabled_servers` in salver.toml."),
    };
    Ok(api.get::<Vec<ServerView>>(&["servers"])?.into_iter().map(check).collect())
}

fn hosted(api: &ApiClient) -> Result<Vec<Check>> {
    let check = |View { id, problem, .. }| {
        let advice = format!("`salver server log {id}` shows more, and `salver server restart {id}` tries again.");
        Some(Failed.of(format!("server {id}"), problem?).advise(advice))
    };
    Ok(api.get::<Vec<View>>(&["hosted"])?.into_iter().filter_map(check).collect())
}

fn order_backend(api: &ApiClient) -> Result<Vec<Check>> {
    let check = |_: Summary| match api.post::<String>(&["order-backend", "test"], &()) {
        Ok(findings) => Passed.of("order API", findings),
        Err(error) => Failed.of("order API", error.to_string()),
    };
    Ok(api.get::<Option<Summary>>(&["order-backend"])?.into_iter().map(check).collect())
}

fn vaults(api: &ApiClient) -> Result<Vec<Check>> {
    let check = |Vault { id, .. }| match api.post::<Findings>(&["vaults", "test"], &Folder { path: id.clone() }) {
        Ok(Findings { notes, history, .. }) => Passed.of(format!("vault {id}"), format!("Notes: {notes}. {history}")),
        Err(error) => Failed.of(format!("vault {id}"), error.to_string()),
    };
    Ok(api.get::<Vec<Vault>>(&["vaults"])?.into_iter().map(check).collect())
}

fn agents(api: &ApiClient) -> Result<Vec<Check>> {
    let check = |agent: AgentView| {
        let id = format!("agent {}", agent.id);
        let warning = agent.report.findings.iter().find(|finding| finding.severity == Severity::Warning);
        match (agent.state, agent.reason.unwrap_or_default(), warning) {
            (AgentState::Broken, reason, _) => Failed.of(id, reason),
            (AgentState::Paused, reason, _) => {
                Warning.of(id, reason).advise(format!("`salver agent on {}` resumes it.", agent.id))
            }
            (AgentState::Off, ..) => Passed.of(id, "Switched off."),
            (AgentState::On, _, Some(warning)) => Warning.of(id, format!("{}, {warning}", agent.file)),
            (AgentState::On, _, None) => match agent.news_problem {
                Some(problem) => {
                    Warning.of(id, problem).advise("Mend that under Connections, or take it out of `when`.")
                }
                None => Passed.of(id, "Ready."),
            },
        }
    };
    Ok(api.get::<Vec<AgentView>>(&["agents"])?.into_iter().map(check).collect())
}

fn connected_apps(api: &ApiClient) -> Result<Vec<Check>> {
    // Of the apps that are not installed, only the one that most people want is worth a line.
    let apps = api.get::<Vec<AppStatus>>(&["apps"])?.into_iter();
    apps.filter(|app| app.state != AppState::NotFound || app.id == apps::SUPPORTED[0].id)
        .map(|app| connected_app(api, app))
        .collect()
}

fn connected_app(api: &ApiClient, AppStatus { id, name, state, client, .. }: AppStatus) -> Result<Check> {
    let connect = format!("Quit {name}, then run `salver connect {id}`.");
    match state {
        AppState::NotFound => return Ok(Passed.of(id, "Not found on this computer.")),
        AppState::Found => return Ok(Passed.of(id, "Found, and not connected.").advise(connect)),
        AppState::Connected | AppState::NeedsRepair => {}
    }
    Ok(match (api.post(&["apps", &id, "test"], &())?, client.and_then(|client| client.last_seen_at)) {
        (Proof::Failed { cause }, _) => Failed.of(id, cause).advise(connect),
        (Proof::Passed { tools: 0 }, _) => Warning
            .of(&id, "Connected, but it is offered no tools.")
            .advise(format!("Give it a server that is switched on: `salver connect {id} --server ID`.")),
        (Proof::Passed { .. }, None) => Warning
            .of(id, "Its entry works, but the app has not used it yet.")
            .advise(format!("Quit {name} fully, then open it again.")),
        (Proof::Passed { tools }, Some(seen)) => {
            Passed.of(id, format!("Connected, with {tools} tools. Last seen {}.", print::local_time(seen)))
        }
    })
}

fn secrets(api: &ApiClient) -> Result<Vec<Check>> {
    let stored: Vec<StoredSecret> = api.get(&["secrets"])?;
    let in_file: Vec<_> = stored.iter().filter(|it| it.store == SecretStore::File).map(|it| it.id.as_str()).collect();
    let move_them = "`salver secret set NAME` moves each into it.";
    let storage = match api.get(&["secret-storage"])? {
        SecretStorage::Keychain if in_file.is_empty() => Passed.of("secrets", "Kept in the system keychain."),
        SecretStorage::Keychain => Warning
            .of("secrets", format!("Still in an unencrypted file: {}.", in_file.join(", ")))
            .advise(format!("There is a keychain now. {move_them}")),
        SecretStorage::File { path } => {
            let finding =
                format!("No keychain is in use, so they go in {}: unencrypted, for you alone.", path.display());
            if in_file.is_empty() {
                Passed.of("secrets", finding)
            } else {
                Warning
                    .of("secrets", finding)
                    .advise(format!("Once a keychain such as GNOME Keyring runs, {move_them}"))
            }
        }
        SecretStorage::Unavailable { problem } => {
            let verdict = if stored.len() > in_file.len() { Failed } else { Warning };
            verdict.of("secrets", "No secret can be stored now.").advise(problem)
        }
    };
    let check = |SecretUse { setting, problem }| match problem {
        None => Passed.of(setting, "Its secret can be read."),
        Some(problem) => Failed.of(setting, "Its secret cannot be read.").advise(problem),
    };
    Ok([storage].into_iter().chain(api.get::<Vec<SecretUse>>(&["secret-uses"])?.into_iter().map(check)).collect())
}
