//! What only a desktop can do. The host passes each request to the shell, so the page needs no powers of its own.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use salver_api::{Lines, Routes, Upload, endpoints};
use salver_core::{Code, Error, Result, files, ids};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use ts_rs::TS;

use super::tools::Switch;
use crate::App;

/// One line of the stream that the shell holds open.
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(rename = "DesktopMessage")]
pub enum Message {
    /// The desktop app must answer it, by its id.
    Request { id: String, request: Request },
    /// The host was told to stop. A stream that ends without this is a crash.
    Stopping,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(rename = "DesktopRequest")]
pub enum Request {
    OpenWindow,
    /// Answered with a boolean.
    StartsAtLogin,
    SetStartAtLogin {
        on: bool,
    },
    /// Answered with a path, or null when cancelled.
    PickSavePath {
        suggested_name: String,
    },
    /// Answered likewise.
    PickFolder,
    /// In the system's file manager.
    OpenFolder {
        path: PathBuf,
    },
}

pub type Answer = Result<serde_json::Value>;

/// The line to the desktop shell, when one is attached.
#[derive(Clone, Default)]
pub(crate) struct ShellLine {
    messages: Arc<Mutex<Option<mpsc::UnboundedSender<Message>>>>,
    unanswered: Arc<Mutex<HashMap<String, oneshot::Sender<Answer>>>>,
}

impl ShellLine {
    pub fn attached(&self) -> Option<mpsc::UnboundedSender<Message>> {
        self.messages.lock().clone().filter(|shell| !shell.is_closed())
    }

    /// Has no time limit, since a dialog waits for a person.
    pub(super) async fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        let absent = || Error::new(Code::Unavailable, "This needs Salver's desktop app, which is not running.");
        let shell = self.attached().ok_or_else(absent)?;
        let (id, (sender, answer)) = (ids::new_id("req"), oneshot::channel());
        self.unanswered.lock().insert(id.clone(), sender);
        let _ = shell.send(Message::Request { id: id.clone(), request });
        tokio::select! {
            Ok(answer) = answer => Ok(serde_json::from_value(answer?)?),
            () = shell.closed() => {
                self.unanswered.lock().remove(&id);
                Err(absent())
            }
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DesktopInfo {
    /// Whether the desktop app is running for this home.
    pub attached: bool,
    pub start_at_login: bool,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SuggestedName {
    suggested_name: String,
}

endpoints! {
    GetDesktop = GET "/desktop" -> DesktopInfo;
    OpenWindow = POST "/desktop/open-window" -> ();
    SetStartAtLogin = PUT "/desktop/start-at-login" body(Switch) -> ();
    /// Writes the body where the owner chooses. False when they cancel.
    SaveFile = POST "/desktop/save-file" query(SuggestedName) body(Upload<{ usize::MAX }>) -> bool;
    /// Null when the owner cancels. It needs the desktop app to be attached.
    PickFolder = POST "/desktop/pick-folder" -> Option<PathBuf>;
    /// The desktop app holds this open.
    FollowDesktopMessages = GET "/desktop/messages" -> Lines<Message>;
    AnswerDesktopRequest = POST "/desktop/answers/{id}" (id: String) body(Answer) -> ();
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(info)
        .serve(async |app, OpenWindow {}| app.shell.ask(Request::OpenWindow).await)
        .serve(async |app, SetStartAtLogin { body }| app.shell.ask(Request::SetStartAtLogin { on: body.on }).await)
        .serve(save_file)
        .serve(async |app, PickFolder {}| app.shell.ask(Request::PickFolder).await)
        .serve(messages)
        .serve(answer)
        .finish()
}

async fn info(app: App, _: GetDesktop) -> Result<DesktopInfo> {
    if app.shell.attached().is_none() {
        return Ok(DesktopInfo::default());
    }
    Ok(DesktopInfo { attached: true, start_at_login: app.shell.ask(Request::StartsAtLogin).await? })
}

async fn save_file(app: App, SaveFile { query, body: Upload(bytes) }: SaveFile) -> Result<bool> {
    let request = Request::PickSavePath { suggested_name: query.suggested_name };
    let Some(path) = app.shell.ask::<Option<PathBuf>>(request).await? else { return Ok(false) };
    files::blocking(move || files::write_atomic(&path, &bytes)).await?;
    Ok(true)
}

async fn messages(app: App, _: FollowDesktopMessages) -> Result<Lines<Message>> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    *app.shell.messages.lock() = Some(sender);
    let requests = stream::poll_fn(move |context| receiver.poll_recv(context));
    Ok(Lines::of(requests.take_until(app.stop.cancelled_owned()).chain(stream::iter([Message::Stopping]))))
}

async fn answer(app: App, AnswerDesktopRequest { id, body }: AnswerDesktopRequest) -> Result<()> {
    // The page that asked may have closed meanwhile.
    if let Some(asker) = app.shell.unanswered.lock().remove(&id) {
        let _ = asker.send(body);
    }
    Ok(())
}
