//! The host: one process for each home, which puts the gate, the servers and their transports together.
//!
//! This is the only crate that knows MCP. It knows the domains only through the list in [`modules`].

pub mod api;
pub mod apps;
pub mod backup;
mod child;
pub mod client;
pub mod hosted;
pub mod launch;
pub mod log;
pub mod mcp;
pub mod modules;
pub mod presence;
mod secret_bindings;
mod starters;
mod web;

use std::sync::{Arc, OnceLock};

use salver_agents::{Agents, Scheduler, Vocabulary};
use salver_core::clock::Clock;
use salver_core::gate::Gate;
use salver_core::home::Home;
use salver_core::{Result, Services, files};
use salver_module::{Module, Phone, Surroundings};
use tokio_util::sync::CancellationToken;

use self::api::auth::OwnerKeys;
use self::api::desktop::ShellLine;
use self::hosted::Hosted;
use self::modules::{Modules, Unstarted};
use self::presence::HomeLock;
use self::web::Listening;

#[derive(Default)]
pub struct Options {
    /// Overrides the port in the settings. If this port is taken the start fails, instead of falling back to a free
    /// one.
    pub port: Option<u16>,
    /// Further modules, which are served beside the built-in ones and behind the same gate.
    pub modules: Vec<Module>,
}

/// What every route can reach.
#[derive(Clone)]
pub struct App {
    pub gate: Gate,
    pub agents: Agents,
    pub hosted: Hosted,
    pub(crate) modules: Arc<Modules>,
    pub(crate) keys: OwnerKeys,
    pub(crate) undo_previews: api::undo::Previews,
    pub(crate) listening: Listening,
    pub(crate) shell: ShellLine,
    /// Cancel it to ask the host to stop.
    pub stop: CancellationToken,
    /// This is cancelled during shutdown, once held calls have been answered. Open-ended streams then end.
    pub(crate) closing: CancellationToken,
}

impl App {
    /// Takes the home's lock and opens all that is in it. Nothing is served or started yet.
    async fn open(home: Home, list: Vec<Module>) -> Result<(Self, Unstarted, HomeLock)> {
        let (shell, listening) = (ShellLine::default(), Listening::default());
        let phone = Arc::new(OnceLock::new());
        let surroundings: Arc<dyn Surroundings> =
            Arc::new(HostSurroundings { shell: shell.clone(), listening: listening.clone(), phone: phone.clone() });
        let topics = list.iter().flat_map(|module| module.topics).copied().collect();
        let (lock, services, (modules, mut unstarted)) = files::blocking(move || {
            let lock = HomeLock::acquire(&home)?;
            let home = modules::home_with_files(home, &list);
            let services = Services::open(home, Clock::system(), &modules::schemas(&list))?;
            let opened = modules::open(&list, &services, &surroundings)?;
            Ok((lock, services, opened))
        })
        .await?;
        phone.get_or_init(|| modules.phone.clone());
        let gate = Gate::new(services, std::mem::take(&mut unstarted.servers)).await?;
        let agents = Agents::new(&gate, Vocabulary { topics, starters: starters::STARTERS.to_vec() });
        gate.catalog.insert(Arc::new(Scheduler::new(&agents)));
        let app = Self {
            keys: OwnerKeys::new(gate.services.clock.clone()),
            undo_previews: api::undo::Previews::default(),
            hosted: Hosted::open(&gate).await,
            gate,
            agents,
            modules: Arc::new(modules),
            listening,
            shell,
            stop: CancellationToken::new(),
            closing: CancellationToken::new(),
        };
        Ok((app, unstarted, lock))
    }

    pub fn services(&self) -> &Services {
        &self.gate.services
    }

    pub fn url(&self) -> String {
        self.listening.url()
    }
}

struct HostSurroundings {
    shell: ShellLine,
    listening: Listening,
    phone: Arc<OnceLock<Option<Arc<dyn Phone>>>>,
}

impl Surroundings for HostSurroundings {
    fn url(&self) -> String {
        self.listening.url()
    }

    fn has_desktop(&self) -> bool {
        self.shell.attached().is_some()
    }

    fn phone(&self) -> Option<Arc<dyn Phone>> {
        self.phone.get()?.clone()
    }
}

pub struct Host {
    pub app: App,
    lock: HomeLock,
}

impl Host {
    /// Takes the home's lock and starts serving. Fails with `conflict` when another host has the home.
    pub async fn start(home: Home, options: Options) -> Result<Self> {
        let (app, unstarted, lock) = App::open(home, [modules::BUILT_IN, &options.modules].concat()).await?;
        let Unstarted { routes, local_routes, tunnel_routes, starts, .. } = unstarted;
        let binding = secret_bindings::start(&app).await;
        app.agents.load().await?;
        app.gate.start().await?;
        mcp::serve_socket(&app)?;
        web::serve(&app, web::router(&app, routes, local_routes, tunnel_routes), options.port).await?;
        app.agents.start();
        starts.into_iter().for_each(|start| start(app.closing.clone()));
        if let Some(phone) = app.modules.phone.clone() {
            let gate = app.gate.clone();
            tokio::spawn(app.closing.clone().run_until_cancelled_owned(async move { phone.relay_cards(gate).await }));
        }
        let trimming = salver_remote::captures::trim_hourly(app.services().clone());
        tokio::spawn(app.closing.clone().run_until_cancelled_owned(trimming));
        tokio::spawn(app.closing.clone().run_until_cancelled_owned(binding));
        tokio::spawn(apps::refresh_program(app.services().home.clone()));
        tokio::spawn(apps::moves::upgrade_hosted_servers(app.clone()));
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
