//! The host: one process for each home, which puts the gate, the servers and their transports together.
//!
//! This is the only crate that knows MCP and HTTP.

pub mod api;
pub mod apps;
pub mod backup;
mod built_in;
mod child;
pub mod client;
pub mod hosted;
pub mod launch;
mod leanings;
pub mod log;
pub mod mcp;
pub mod presence;
pub mod readers;
mod secret_bindings;
mod web;

use std::sync::Arc;

use self::built_in::BuiltIn;
use salver_agents::Agents;
use salver_core::clock::Clock;
use salver_core::gate::Gate;
use salver_core::home::Home;
use salver_core::server::Server;
use salver_core::{Result, Services, files};
use tokio_util::sync::CancellationToken;

use self::api::auth::OwnerKeys;
use self::hosted::Hosted;
use self::presence::HomeLock;
use self::web::Listening;

#[derive(Default)]
pub struct Options {
    /// In place of the settings' port. Unlike that one, it is an error when it is taken.
    pub port: Option<u16>,
    /// Offered beside the built-in servers, behind the same gate.
    pub servers: Vec<Arc<dyn Server>>,
}

/// What every route can reach.
#[derive(Clone)]
pub struct App {
    pub gate: Gate,
    pub built_in: BuiltIn,
    pub agents: Agents,
    pub hosted: Hosted,
    pub(crate) keys: OwnerKeys,
    pub(crate) undo_previews: api::undo::Previews,
    pub(crate) listening: Listening,
    pub(crate) shell: api::desktop::ShellLine,
    /// Cancel it to ask the host to stop.
    pub stop: CancellationToken,
    /// Trips once held calls are answered: streams that would stay open end on it.
    pub(crate) closing: CancellationToken,
}

impl App {
    pub fn services(&self) -> &Services {
        &self.gate.services
    }

    pub fn url(&self) -> String {
        self.listening.url()
    }
}

pub struct Host {
    pub app: App,
    lock: HomeLock,
}

impl Host {
    /// Takes the home's lock and starts serving. Fails with `conflict` when another host has the home.
    pub async fn start(home: Home, options: Options) -> Result<Self> {
        let shell = api::desktop::ShellLine::default();
        let line = shell.clone();
        let (lock, services, built_in) = files::blocking(move || {
            let lock = HomeLock::acquire(&home)?;
            let services = Services::open(home, Clock::system(), &schemas())?;
            services.settings.learn(leanings::all());
            let built_in = BuiltIn::open(&services, move || line.attached().is_some())?;
            Ok((lock, services, built_in))
        })
        .await?;
        let binding = secret_bindings::start(&services).await;
        let agents = Agents::new(&services);
        let servers = [built_in.servers(), vec![Arc::new(agents.clone())], options.servers].concat();
        let gate = Gate::new(services, servers).await?;
        let app = App {
            keys: OwnerKeys::new(gate.services.clock.clone()),
            undo_previews: api::undo::Previews::default(),
            hosted: Hosted::open(&gate).await,
            gate,
            built_in,
            agents,
            listening: Listening::default(),
            shell,
            stop: CancellationToken::new(),
            closing: CancellationToken::new(),
        };
        app.agents.attach(&app.gate).await?;
        app.gate.start().await?;
        mcp::serve_socket(&app)?;
        web::serve(&app, options.port).await?;
        app.agents.start();
        app.built_in.mail.start(app.closing.clone());
        app.built_in.remarkable.start(app.closing.clone());
        let trimming = salver_remote::captures::trim_hourly(app.services().clone());
        tokio::spawn(app.closing.clone().run_until_cancelled_owned(trimming));
        tokio::spawn(app.closing.clone().run_until_cancelled_owned(binding));
        tokio::spawn(apps::refresh_program(app.services().home.clone()));
        tokio::spawn(apps::moves::confine(app.clone()));
        tracing::info!("serving {} at {}", app.services().home.root().display(), app.url());
        Ok(Self { app, lock })
    }

    /// Serves until asked to stop, through the API or by a signal. Then stops cleanly and frees the home.
    pub async fn run(self) {
        tokio::select! {
            () = self.app.stop.cancelled() => {}
            () = termination() => self.app.stop.cancel(),
        }
        self.app.agents.close().await;
        self.app.gate.close().await;
        self.app.closing.cancel();
        self.app.hosted.close().await;
        self.app.listening.drain().await;
        self.app.services().db.flush().await;
        tracing::info!("stopped");
        drop(self.lock);
    }
}

/// Beside the core's own.
fn schemas() -> Vec<salver_core::db::Schema> {
    [built_in::SCHEMAS, &[salver_agents::SCHEMA]].concat()
}

async fn termination() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => {}
            Ok(()) = tokio::signal::ctrl_c() => {}
        }
        return;
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
