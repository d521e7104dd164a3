//! Streamable HTTP: `/mcp` and `/mcp/{server}`, for holders of a client token.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use futures::StreamExt;
use parking_lot::Mutex;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use salver_api::{bearer, unauthorized};
use salver_core::Code;
use salver_core::caller::Access;
use tokio_util::sync::CancellationToken;

use super::handler::{CallerConnection, Handler};
use crate::App;

const HOW_TO_GET_A_TOKEN: &str = "Send a client token as `Authorization: Bearer TOKEN`. `salver client add NAME` \
                                  issues one, and so does Connections in Salver's window. A revoked token and the \
                                  owner's token do not work here.";

/// This limit is long, because many clients do not start a new session when theirs has expired.
const SESSION_IDLE_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
const TIME_FOR_LAST_ANSWERS: Duration = Duration::from_secs(5);

pub(crate) fn routes(app: &App) -> Router<App> {
    let endpoints = Endpoints { app: app.clone(), open: Arc::default() };
    Router::new().route("/mcp", any(serve)).route("/mcp/{server}", any(serve)).with_state(endpoints)
}

async fn serve(State(endpoints): State<Endpoints>, server: Option<Path<String>>, request: Request) -> Response {
    let gate = &endpoints.app.gate;
    let Some(client) = bearer(request.headers()).and_then(|token| gate.clients.by_token(token)) else {
        return unauthorized(HOW_TO_GET_A_TOKEN);
    };
    gate.clients.record_seen(&client.id);
    match super::access(gate, client.caller(), server.into_iter().map(|Path(id)| id).collect()) {
        Ok(access) => endpoints.of(access).answer(request).await,
        Err(error) if error.code == Code::NotFound => (StatusCode::NOT_FOUND, Json(error)).into_response(),
        Err(error) => (StatusCode::FORBIDDEN, Json(error)).into_response(),
    }
}

/// A client's id, and the servers that its route narrows it to.
type Key = (String, Option<Vec<String>>);

/// Each credential has its own sessions on each route, so a session id is worth nothing anywhere else.
#[derive(Clone)]
struct Endpoints {
    app: App,
    open: Arc<Mutex<HashMap<Key, Endpoint>>>,
}

impl Endpoints {
    fn of(&self, access: Access) -> Endpoint {
        let key = (access.caller.id.clone(), access.only.clone());
        let mut open = self.open.lock();
        let endpoint = open.entry(key.clone()).or_insert_with(|| {
            let endpoint = Endpoint::new(&self.app, access);
            tokio::spawn(self.clone().retire(key, endpoint.clone()));
            endpoint
        });
        endpoint.clone()
    }

    /// Waits until the client is revoked or the host closes, and then ends the endpoint's streams and sessions.
    async fn retire(self, key: Key, endpoint: Endpoint) {
        let mut events = self.app.services().events.subscribe(None);
        let revoked = async {
            while self.app.gate.clients.by_id(&key.0).is_some() {
                events.next().await;
            }
        };
        endpoint.ended.run_until_cancelled(revoked).await;
        endpoint.ended.cancel();
        self.open.lock().remove(&key);
        tokio::time::sleep(TIME_FOR_LAST_ANSWERS).await;
        endpoint.service.config.cancellation_token.cancel();
    }
}

#[derive(Clone)]
struct Endpoint {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    /// Ends the streams that would stay open. Those of calls end with their answers.
    ended: CancellationToken,
}

impl Endpoint {
    fn new(app: &App, access: Access) -> Self {
        let ended = app.closing.child_token();
        // Nothing invites a client to resume a stream, since a call whose stream breaks is cancelled.
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.sse_retry = None;
        sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
        // Host and Origin are checked for every route, before this one is reached.
        let config = StreamableHttpServerConfig::default().with_sse_retry(None).disable_allowed_hosts();
        let (gate, handlers_end) = (app.gate.clone(), ended.clone());
        let handler = move || Ok(Handler::new(&gate, access.clone(), CallerConnection::default(), &handlers_end));
        Self { service: StreamableHttpService::new(handler, Arc::new(sessions), config), ended }
    }

    async fn answer(self, mut request: Request) -> Response {
        let session = request.headers().get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok());
        let line = CallerConnection { name: session.unwrap_or_default().to_owned(), ..CallerConnection::default() };
        // In a session, rmcp lets a call outlive its connection. The response is dropped with the connection, so it
        // carries this guard, which then cancels the call.
        let connected = line.gone.clone().drop_guard();
        request.extensions_mut().insert(line);
        let stays_open = request.method() == Method::GET;
        let response = self.service.handle(request).await;
        let end = async move {
            let _connected = connected;
            if stays_open { self.ended.cancelled().await } else { std::future::pending().await }
        };
        response.map(|body| Body::from_stream(Body::new(body).into_data_stream().take_until(end)))
    }
}
