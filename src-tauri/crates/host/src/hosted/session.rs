//! One connection to an MCP server: requests, with their progress and their cancellation.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::ClientHandler;
use rmcp::model::{
    CancelledNotificationParam, ClientCapabilities, ClientConfig, ClientRequest, Implementation,
    ProgressNotificationParam, ProgressToken, ProtocolVersion, RequestId, SubscriptionFilter,
};
use rmcp::service::{
    ClientCacheConfig, NotificationContext, Peer, PeerRequestOptions, RequestContext, RoleClient, RunningService,
    ServiceError,
};
use rmcp::transport::streamable_http_client::StreamableHttpError;
use salver_core::secrets::Redactor;
use salver_core::text::clip;
use salver_core::tool::Progress;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

/// A call is given up after this long, however much progress it reports.
const LONGEST_CALL: Duration = Duration::from_secs(3600);
/// The fields of a list that go back to the server, which would not know them if they were masked.
const SENT_BACK: [&str; 6] = ["name", "uri", "uriTemplate", "nextCursor", "enum", "required"];

/// Dropping it ends the connection, and the process.
pub struct Session {
    pub pid: Option<u32>,
    pub ended: CancellationToken,
    pub listener: Listener,
    peer: Peer<RoleClient>,
    redactor: Redactor,
    patience: Duration,
    _stop: DropGuard,
}

pub enum Failure {
    /// The server answered with an error.
    Refused {
        code: i32,
        message: String,
    },
    NotSent(String),
    /// It may have been carried out.
    Unanswered(String),
    /// The answer was dropped unread for being over this many bytes, so this too may have been carried out.
    TooLarge(usize),
}

/// Hears what the server says unasked. It offers the server nothing: no roots, no model and no questions to the user.
#[derive(Clone, Default)]
pub struct Listener {
    /// One of its lists has changed.
    pub changed: Arc<Notify>,
    pub asked_for_roots: CancellationToken,
    /// This is set only to find out whether the server would ask for roots. It is given an empty list.
    offers_roots: bool,
    calls: Arc<Mutex<HashMap<ProgressToken, (Progress, Redactor)>>>,
}

impl Listener {
    pub fn new(offers_roots: bool) -> Self {
        Self { offers_roots, ..Self::default() }
    }
}

// The protocol is giving up roots, but today's apps and servers use them.
#[allow(deprecated)]
impl ClientHandler for Listener {
    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<rmcp::model::ListRootsResult, rmcp::ErrorData> {
        self.asked_for_roots.cancel();
        Ok(Default::default())
    }

    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        capabilities.roots = self.offers_roots.then(Default::default);
        ClientConfig::new(capabilities, Implementation::new("salver", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_progress(&self, report: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        if let Some((progress, redactor)) = self.calls.lock().get(&report.progress_token) {
            progress.report(report.progress, report.total, redactor.text(&report.message.unwrap_or_default()));
        }
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }
}

impl Session {
    pub async fn over(
        running: RunningService<RoleClient, Listener>,
        listener: Listener,
        stop: CancellationToken,
        (redactor, patience, pid): (Redactor, Duration, Option<u32>),
        tasks: &TaskTracker,
    ) -> Self {
        let (peer, ended) = (running.peer().clone(), CancellationToken::new());
        peer.set_response_cache_config(ClientCacheConfig::disabled()).await;
        let when_over = ended.clone().drop_guard();
        tasks.spawn(async move { drop((running.waiting().await, when_over)) });
        let session = Self { pid, ended, listener, peer, redactor, patience, _stop: stop.drop_guard() };
        if !session.shakes_hands() {
            let listening = listen(session.peer.clone(), session.listener.changed.clone());
            tokio::spawn(session.ended.clone().run_until_cancelled_owned(listening));
        }
        session
    }

    pub fn is_over(&self) -> bool {
        self.ended.is_cancelled() || self.peer.is_transport_closed()
    }

    pub fn is_busy(&self) -> bool {
        !self.listener.calls.lock().is_empty()
    }

    pub fn shakes_hands(&self) -> bool {
        self.peer.peer_info().is_none_or(|info| info.protocol_version.has_initialize())
    }

    /// Its capabilities, name and instructions, as MCP spells them.
    pub fn greeting(&self) -> Value {
        let mut greeting = json!(self.peer.peer_info());
        self.redactor.json(&mut greeting);
        greeting
    }

    /// The answer is returned as raw JSON, so that one malformed item does not make the rest unreadable. Dropping the
    /// future cancels the request.
    pub async fn ask(&self, method: &str, params: Value, progress: &Progress) -> Result<Value, Failure> {
        let request = serde_json::from_value::<ClientRequest>(json!({"method": method, "params": params}));
        let options = PeerRequestOptions::with_timeout(self.patience)
            .reset_timeout_on_progress()
            .with_max_total_timeout(LONGEST_CALL.max(self.patience));
        let request = request.map_err(|cause| Failure::NotSent(cause.to_string()))?;
        let handle = self.peer.send_cancellable_request(request, options).await;
        let handle = handle.map_err(|_| Failure::NotSent("had stopped".into()))?;
        self.listener.calls.lock().insert(handle.progress_token.clone(), (progress.clone(), self.redactor.clone()));
        let mut open = Open { session: self, token: handle.progress_token.clone(), id: Some(handle.id.clone()) };
        let answer = handle.await_response().await;
        open.id = None;
        let mut answer = json!(answer.map_err(|cause| self.failure(cause))?);
        self.redactor.json_except(&mut answer, if method.ends_with("/list") { &SENT_BACK } else { &[] });
        if answer["resultType"] == "input_required" {
            return Err(Failure::Refused {
                code: 0,
                message: "It asks the user a question, which Salver cannot pass on.".into(),
            });
        }
        Ok(answer)
    }

    fn failure(&self, cause: ServiceError) -> Failure {
        let shown = |text: &str| clip(&self.redactor.text(text), 2000);
        match cause {
            ServiceError::McpError(error) => Failure::Refused { code: error.code.0, message: shown(&error.message) },
            ServiceError::Timeout { timeout } => {
                Failure::Unanswered(format!("did not answer within {} seconds", timeout.as_secs_f64()))
            }
            ServiceError::TransportClosed => Failure::Unanswered("stopped during the call".into()),
            ServiceError::ResponseTooLarge { max_line_length } => Failure::TooLarge(max_line_length),
            ServiceError::TransportSend(failure) => {
                match failure.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
                    Some(StreamableHttpError::Client(error)) if error.is_connect() => {
                        Failure::NotSent("cannot be reached".into())
                    }
                    Some(StreamableHttpError::AuthRequired(_)) => Failure::NotSent("refused its key".into()),
                    Some(StreamableHttpError::ResponseBodyTooLarge { max_size }) => Failure::TooLarge(*max_size),
                    _ => Failure::Unanswered(format!(
                        "could not be heard ({})",
                        shown(without_address(&failure.error.to_string()))
                    )),
                }
            }
            other => Failure::Unanswered(format!("gave no usable answer ({})", shown(&other.to_string()))),
        }
    }
}

/// The HTTP client's errors end with the address, of which any part may be a key.
pub fn without_address(cause: &str) -> &str {
    cause.split_once(" for url (").map_or(cause, |(before, _)| before)
}

/// A request under way. It has an id until it is answered.
struct Open<'a> {
    session: &'a Session,
    token: ProgressToken,
    id: Option<RequestId>,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.session.listener.calls.lock().remove(&self.token);
        if let Some(id) = self.id.take() {
            let (peer, reason) = (self.session.peer.clone(), Some("The caller cancelled.".to_owned()));
            tokio::spawn(async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(id), reason)).await });
        }
    }
}

/// Since 2026-07-28 a server tells of changes only when it is asked to.
async fn listen(peer: Peer<RoleClient>, changed: Arc<Notify>) {
    let lists = SubscriptionFilter::builder().tools_list_changed().prompts_list_changed().resources_list_changed();
    let Ok(mut subscription) = peer.listen(lists.build()).await else { return };
    while let Ok(Some(_)) = subscription.next().await {
        changed.notify_one();
    }
}
