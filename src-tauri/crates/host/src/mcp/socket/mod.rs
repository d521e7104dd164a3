//! The local socket behind `salver stdio`, which only the home's user can open.
//!
//! The relay sends a [`Hello`] and gets `null` or an error. From there on the lines are MCP's.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, ServerJsonRpcMessage};
use rmcp::service::RoleServer;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use salver_core::caller::{Access, Caller, STDIO};
use salver_core::gate::Gate;
use salver_core::{Error, Result, ids};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

pub use self::system::{Reader, Writer, connect};
use super::handler::{CallerConnection, Handler};
use crate::App;

/// The relay's notification that its input has ended. It still reads answers, unlike a relay that has died.
pub const INPUT_ENDED: &str = "notifications/salver/input_ended";

/// A relay that is running may be older than the host, so fields are only ever added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hello {
    pub client: Option<String>,
    pub servers: Vec<String>,
    /// Whether the relay's app was served by an earlier host.
    pub resumed: bool,
    /// Salver launched the relay to prove an entry, which does not count as the app being seen.
    pub proof: bool,
}

pub(crate) fn serve(app: &App) -> Result<()> {
    let (mut listener, app) = (system::Listener::bind(&app.services().home)?, app.clone());
    tokio::spawn(app.stop.clone().run_until_cancelled_owned(async move {
        loop {
            match listener.accept().await {
                Ok(stream) => drop(app.listening.tasks().spawn(converse(app.clone(), stream))),
                Err(cause) => {
                    tracing::warn!("a relay could not be accepted: {cause}");
                    // The usual cause, too many open files, would otherwise make this loop spin.
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }));
    Ok(())
}

/// Any failure here is a relay that went away, which concerns nobody else.
async fn converse(app: App, stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Option<()> {
    let (reader, mut writer) = tokio::io::split(stream);
    let (mut reader, mut first) = (BufReader::new(reader), String::new());
    app.closing.run_until_cancelled(reader.read_line(&mut first)).await?.ok()?;
    let hello: Hello = serde_json::from_str(&first).ok()?;
    let access = admit(&app.gate, &hello);
    writer.write_all(format!("{}\n", serde_json::json!(access.as_ref().err())).as_bytes()).await.ok()?;

    let line = CallerConnection { name: ids::new_id("con"), ..CallerConnection::default() };
    let mut handler = Handler::new(&app.gate, access.ok()?, line.clone(), &line.gone);
    if hello.resumed {
        handler.resume();
    }
    let transport = Watched { transport: AsyncRwTransport::new(reader, writer), line };
    handler.serve_with_ct(transport, app.closing.child_token()).await.ok()?.waiting().await.ok().map(drop)
}

/// The client's name is enough, with no token, because whoever can open the socket can read the owner's token too.
fn admit(gate: &Gate, hello: &Hello) -> Result<Access> {
    let caller = match hello.client.as_deref() {
        None | Some(STDIO) => Caller::stdio(),
        Some(name) => gate.clients.by_name(name).map(|client| client.caller()).map_err(|error| {
            Error::not_found(format!("{error} If it was revoked, connect the app again in Salver, under Connections."))
        })?,
    };
    if !hello.proof {
        gate.clients.record_seen(&caller.id);
    }
    Ok(Access { is_binding: true, ..super::access(gate, caller, hello.servers.clone())? })
}

/// Tells calls at once that the relay is leaving or gone. rmcp would let them run on for five seconds.
struct Watched<T> {
    transport: T,
    line: CallerConnection,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Watched<T> {
    type Error = T::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.transport.receive().await;
        match &message {
            None => self.line.gone.cancel(),
            Some(ClientJsonRpcMessage::Notification(sent)) => {
                if matches!(&sent.notification, ClientNotification::CustomNotification(own) if own.method == INPUT_ENDED)
                {
                    self.line.leaving.cancel();
                }
            }
            Some(_) => {}
        }
        message
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.transport.close()
    }
}
