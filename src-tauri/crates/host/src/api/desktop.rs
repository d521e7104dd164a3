//! What only a desktop can do. The host passes each request to the shell, so the page needs no powers of its own.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::response::Response;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use salver_core::{Code, Error, Result, files, ids};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use ts_rs::TS;

use super::Reply;
use super::reply::json_lines;
use crate::App;

/// One line of the stream that the shell holds open.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Message {
    /// Wants an [`Answer`] at `desktop/answers/{id}`.
    Request { id: String, request: Request },
    /// The host was told to stop. A stream that ends without this is a crash.
    Stopping,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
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

#[derive(Deserialize)]
struct Switch {
    on: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Saving {
    suggested_name: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/desktop", get(info))
        .route("/desktop/open-window", post(open_window))
        .route("/desktop/start-at-login", put(set_start_at_login))
        .route("/desktop/save-file", post(save_file).layer(DefaultBodyLimit::disable()))
        .route("/desktop/pick-folder", post(pick_folder))
        .route("/desktop/messages", get(messages))
        .route("/desktop/answers/{id}", post(answer))
}

async fn info(State(app): State<App>) -> Reply<DesktopInfo> {
    if app.shell.attached().is_none() {
        return Ok(Json(DesktopInfo::default()));
    }
    Ok(Json(DesktopInfo { attached: true, start_at_login: app.shell.ask(Request::StartsAtLogin).await? }))
}

async fn open_window(State(app): State<App>) -> Reply<()> {
    Ok(Json(app.shell.ask(Request::OpenWindow).await?))
}

async fn set_start_at_login(State(app): State<App>, Json(Switch { on }): Json<Switch>) -> Reply<()> {
    Ok(Json(app.shell.ask(Request::SetStartAtLogin { on }).await?))
}

/// Writes the body where the owner chooses. False when they cancel.
async fn save_file(
    State(app): State<App>,
    Query(Saving { suggested_name }): Query<Saving>,
    body: Bytes,
) -> Reply<bool> {
    let Some(path) = app.shell.ask::<Option<PathBuf>>(Request::PickSavePath { suggested_name }).await? else {
        return Ok(Json(false));
    };
    files::blocking(move || files::write_atomic(&path, &body)).await?;
    Ok(Json(true))
}

async fn pick_folder(State(app): State<App>) -> Reply<Option<PathBuf>> {
    Ok(Json(app.shell.ask(Request::PickFolder).await?))
}

async fn messages(State(app): State<App>) -> Response {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    *app.shell.messages.lock() = Some(sender);
    let requests = stream::poll_fn(move |context| receiver.poll_recv(context));
    json_lines(requests.take_until(app.stop.cancelled_owned()).chain(stream::iter([Message::Stopping])))
}

async fn answer(State(app): State<App>, Path(id): Path<String>, Json(answer): Json<Answer>) -> Json<()> {
    // The page that asked may have closed meanwhile.
    if let Some(asker) = app.shell.unanswered.lock().remove(&id) {
        let _ = asker.send(answer);
    }
    Json(())
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<DesktopInfo>();
}
