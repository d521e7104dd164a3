//! Starts a server or connects to its address, whether or not its version of MCP begins with an `initialize` handshake.

use std::process::Stdio;
use std::time::Duration;

use reqwest::StatusCode;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, RoleClient, serve_client_with_lifecycle_and_ct};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use salver_core::secrets::{Redactor, Secret, Supplied};
use salver_core::text::{clip, one_line};
use salver_core::tool::Progress;
use salver_core::{Code, Error, Result, Services, files};
use salver_remote::endpoint::{Line, Request, patience};
use tokio::process::Command;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::log::Log;
use super::session::{Listener, Session, without_address};
use super::spec::Spec;

/// How long a request waits by default for an answer or a progress report.
const PATIENCE: Duration = Duration::from_secs(60);
/// A server gets at least this long to start, however short its timeout is, because a first `npx` has to download it.
const STARTING_TIME: Duration = Duration::from_secs(60);
/// How long to wait for a server to ask for roots, once it has listed its tools.
const ASKING_TIME: Duration = Duration::from_millis(500);
const LAST_WORDS_TIME: Duration = Duration::from_millis(500);

pub struct Connector<'a> {
    pub services: &'a Services,
    pub spec: &'a Spec,
    pub log: &'a Log,
    pub stop: &'a CancellationToken,
    pub tasks: &'a TaskTracker,
    pub offers_roots: bool,
}

impl Connector<'_> {
    /// `shakes_hands` says whether to begin with `initialize` instead of probing for the server's version. Some older
    /// servers exit when probed, so a failed start is tried once more in the other way.
    pub async fn connect(&self, shakes_hands: bool) -> Result<Session> {
        let deadline = Instant::now() + STARTING_TIME.max(self.patience());
        let slow = |_| Error::new(Code::Unavailable, "It did not answer in time when it was started.");
        match timeout_at(deadline, self.attempt(shakes_hands)).await.map_err(slow)? {
            Err(error) if error.code == Code::Unavailable && !self.stop.is_cancelled() => {
                timeout_at(deadline, self.attempt(!shakes_hands)).await.map_err(slow)?
            }
            outcome => outcome,
        }
    }

    pub async fn asks_for_roots(&self) -> Result<bool> {
        let session = self.connect(true).await?;
        let _ = session.ask("tools/list", serde_json::json!({}), &Progress::default()).await;
        let asks = timeout(ASKING_TIME, session.listener.asked_for_roots.cancelled()).await.is_ok();
        // Some servers hold a port or a lock until they have ended.
        let ended = session.ended.clone();
        drop(session);
        let _ = timeout(super::STOPPING_TIME, ended.cancelled()).await;
        Ok(asks)
    }

    async fn attempt(&self, shakes_hands: bool) -> Result<Session> {
        let Some(program) = &self.spec.command else { return self.attempt_address(shakes_hands).await };
        let mut redactor = Redactor::default();
        let secrets = &self.services.secrets;
        let arguments = secrets.supply_arguments(self.spec.args.as_deref().unwrap_or_default(), &mut redactor).await?;
        let variables = secrets.supply(&self.spec.env.clone().unwrap_or_default(), &[], &mut redactor).await?;
        let unlaunched = |cause: std::io::Error| {
            let advice = "Check its folder, and give the program's whole path if it is not on Salver's PATH.";
            Error::new(Code::NotSetUp, format!("The program {program} could not be launched: {cause}. {advice}"))
        };
        let mut command = command(program).map_err(unlaunched)?;
        let folder = self.spec.cwd.as_deref().map(files::expand_tilde).unwrap_or_default();
        if folder.starts_with(self.services.home.server_folders()) {
            files::private_dir(&folder)?;
        }
        crate::child::strip(&mut command)
            .args(arguments.iter().map(Secret::expose))
            .envs(variables.iter().map(|(name, value)| (name, value.expose())))
            .current_dir(dirs::home_dir().unwrap_or_default().join(folder))
            .kill_on_drop(true);
        let (child, stderr) = TokioChildProcess::builder(command).stderr(Stdio::piped()).spawn().map_err(unlaunched)?;
        let pid = child.id();
        self.log.note(&format!("Launched as process {}.", pid.unwrap_or_default()));
        let said = stderr.map(|stderr| tokio::spawn(self.log.clone().follow(stderr, redactor.clone())));
        match (self.open(child, shakes_hands, redactor, pid).await, said) {
            (Err(error), Some(said)) => {
                let words = timeout(LAST_WORDS_TIME, said).await.ok().and_then(Result::ok).filter(|it| !it.is_empty());
                Err(Error { detail: words.map(|words| format!("Its last words: {words}")), ..error })
            }
            (outcome, _) => outcome,
        }
    }

    async fn attempt_address(&self, shakes_hands: bool) -> Result<Session> {
        let (mut endpoint, mut redactor) = (self.spec.endpoint(), Redactor::default());
        if let Some(url) = &self.spec.url {
            let whole = self.services.secrets.supply_address(url, endpoint.base()?.as_str(), &mut redactor).await;
            endpoint.url = whole.map_err(|error| about_address(error, url))?.expose().to_owned();
        }
        let line = endpoint.open_with(self.services, redactor).await?;
        let (client, url, headers) = line.parts();
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .custom_headers(headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect());
        let transport = StreamableHttpClientTransport::with_client(client, config);
        match self.open(transport, shakes_hands, line.redactor.clone(), None).await {
            Err(error) if error.code == Code::Unavailable && answers_401(&line, endpoint.url).await => {
                Err(self.key_needed())
            }
            outcome => outcome,
        }
    }

    fn key_needed(&self) -> Error {
        let has_key = self.spec.clone().supplies().any(|(_, value)| value.reference().is_some());
        let message = match has_key {
            true => "It refused its key. Type the right one under Connections.",
            false => "It asks for a key. Give it one in a header, under Connections. Salver cannot sign in by OAuth.",
        };
        Error::new(Code::Unauthorized, message)
    }

    async fn open<Failure: std::error::Error + Send + Sync + 'static, Marker>(
        &self,
        transport: impl IntoTransport<RoleClient, Failure, Marker>,
        shakes_hands: bool,
        redactor: Redactor,
        pid: Option<u32>,
    ) -> Result<Session> {
        let mode = match shakes_hands {
            true => ClientLifecycleMode::Initialize,
            false => {
                ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None }
            }
        };
        let (listener, stop) = (Listener::new(self.offers_roots), self.stop.child_token());
        let running = serve_client_with_lifecycle_and_ct(listener.clone(), transport, mode, stop.clone()).await;
        let running = running.map_err(|cause| match cause {
            _ if cause.is_authorization_required() => self.key_needed(),
            ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }
                if pid.is_some() =>
            {
                Error::new(Code::Unavailable, "It ended as soon as it was started.")
            }
            ClientInitializeError::TransportError { error, .. } => unreachable(&error.error.to_string(), &redactor),
            cause => unreachable(&cause.to_string(), &redactor),
        })?;
        Ok(Session::over(running, listener, stop, (redactor, self.patience(), pid), self.tasks).await)
    }

    fn patience(&self) -> Duration {
        patience(self.spec.timeout_seconds, PATIENCE)
    }
}

/// The MCP library reports a 401 that has no `WWW-Authenticate` header only in words, so a ping asks for the status.
async fn answers_401(line: &Line, url: String) -> bool {
    let ping = Request {
        method: "POST".into(),
        url,
        headers: vec![("Accept".into(), "application/json, text/event-stream".into())],
        body: Some(("application/json".into(), r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#.into())),
    };
    line.send(&ping).await.is_ok_and(|reply| reply.status == StatusCode::UNAUTHORIZED)
}

fn unreachable(cause: &str, redactor: &Redactor) -> Error {
    Error::new(Code::Unavailable, "It cannot be reached, or does not speak MCP there.")
        .with_detail(clip(&one_line(&redactor.text(without_address(cause))), 300))
}

/// On Windows the program is looked up on the PATH first, because a bare `npx` would not find `npx.cmd`.
fn command(program: &str) -> std::io::Result<Command> {
    let program = files::expand_tilde(program.as_ref());
    #[cfg(windows)]
    return rmcp::transport::which_command(program);
    #[cfg(not(windows))]
    Ok(Command::new(program))
}

/// The secret of an address is more than its key, so whoever is told to type it again must be told what it holds.
fn about_address(error: Error, url: &Supplied) -> Error {
    if error.code != Code::NotSetUp {
        return error;
    }
    let start = url.plain_part();
    let message = format!("{} This secret is all of the address after {start}, not only the key.", error.message);
    Error { message, ..error }
}
