//! The HTTP listener on 127.0.0.1, and which route goes where.

mod assets;
mod guard;
mod trigger;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::serve::ListenerExt;
use parking_lot::RwLock;
use salver_api::Routes;
use salver_core::events::Event;
use salver_core::{Code, Error, Result, files};
use tokio::net::TcpListener;
use tokio_util::task::TaskTracker;

use crate::presence::{self, Address};
use crate::{App, api, mcp};

#[derive(Clone, Default)]
pub(crate) struct Listening {
    /// The port, and why it is not the one in the settings.
    state: Arc<RwLock<(u16, Option<String>)>>,
    servers: TaskTracker,
}

impl Listening {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.state.read().0)
    }

    pub fn problem(&self) -> Option<String> {
        self.state.read().1.clone()
    }

    /// Gives last answers time to go out. A client that has stopped reading is not waited for.
    pub async fn drain(&self) {
        self.servers.close();
        let _ = tokio::time::timeout(Duration::from_millis(500), self.servers.wait()).await;
    }

    /// Tracks the connections that shutdown waits for. Other transports add theirs beside the HTTP ones.
    pub fn tasks(&self) -> &TaskTracker {
        &self.servers
    }
}

/// The arguments after `app` are the modules' routes.
pub(crate) fn router(app: &App, owners: Routes, local: Router, tunnelled: Router) -> Router {
    let tunnelled = tunnelled.merge(trigger::routes().with_state(app.clone()));
    Router::new()
        .nest("/api", api::router(app, owners))
        .merge(mcp::routes(app).with_state(app.clone()))
        .merge(local)
        .fallback(assets::serve)
        .layer(from_fn(guard::same_machine_only))
        .merge(tunnelled.route_layer(from_fn_with_state(app.clone(), guard::same_machine_or_tunnel)))
}

/// A taken port in the settings does not stop the host: the window and stdio clients work on any port.
pub(crate) async fn serve(app: &App, router: Router, fixed_port: Option<u16>) -> Result<()> {
    if let Some(port) = fixed_port {
        return listen(app, &router, port).await;
    }
    let mut events = app.services().events.subscribe(None);
    let mut port = app.services().settings.current().port;
    if let Err(taken) = listen(app, &router, port).await {
        listen(app, &router, 0).await?;
        note_problem(app, &taken);
    }
    // An earlier port stays open until the host stops, since an open window is using it.
    let app = app.clone();
    tokio::spawn(app.closing.clone().run_until_cancelled_owned(async move {
        let mut opened = vec![app.listening.state.read().0];
        loop {
            events.next().await;
            let wanted = app.services().settings.current().port;
            if std::mem::replace(&mut port, wanted) == wanted {
                continue;
            }
            let moved =
                if opened.contains(&port) { announce(&app, port).await } else { listen(&app, &router, port).await };
            match moved {
                Ok(()) => opened.push(app.listening.state.read().0),
                Err(taken) => note_problem(&app, &taken),
            }
            app.services().events.emit(Event::Settings);
        }
    }));
    Ok(())
}

async fn listen(app: &App, router: &Router, port: u16) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| {
        Error::new(Code::Unavailable, format!("Port {port} cannot be used: {cause}. Choose another port."))
    })?;
    let port = listener.local_addr()?.port();
    // Answers are written in pieces, which Nagle's algorithm would hold back for 40 ms.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server = axum::serve(listener, router.clone()).with_graceful_shutdown(app.closing.clone().cancelled_owned());
    app.listening.servers.spawn(server.into_future());
    announce(app, port).await
}

async fn announce(app: &App, port: u16) -> Result<()> {
    *app.listening.state.write() = (port, None);
    let address = Address { url: app.url(), pid: std::process::id(), owner_token: app.keys.owner_token() };
    let home = app.services().home.clone();
    files::blocking(move || presence::publish(&home, &address)).await
}

fn note_problem(app: &App, taken: &Error) {
    let problem =
        format!("{taken} Meanwhile Salver is at {}, which matters only to apps that connect by address.", app.url());
    tracing::warn!("{problem}");
    app.listening.state.write().1 = Some(problem);
}
