//! The shell's host: its own when the home is free, otherwise the one that runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use salver_api::ApiClient;
use salver_core::{Code, Error, Result};
use salver_host::api::desktop::{Answer, AnswerDesktopRequest, FollowDesktopMessages, Message, Request};
use salver_host::{App, Host, Options, client};
use serde_json::json;
use tauri::async_runtime::{self, JoinHandle};

use crate::shell::Shell;
use crate::{dialogs, login, watch, window};

/// For another host to finish starting or stopping.
const PATIENCE: Duration = Duration::from_secs(40);

/// The host that runs in this process, if one does.
#[derive(Default)]
pub struct OwnHost(Mutex<Option<(App, JoinHandle<()>)>>);

impl OwnHost {
    /// Returns once held calls are answered and the journal is on disk.
    pub fn stop(&self) {
        if let Some((app, running)) = self.0.lock().take() {
            app.stop.cancel();
            let _ = async_runtime::block_on(running);
        }
    }
}

/// Returns when the host is told to stop. When another process's host dies instead, this one takes its place.
pub fn serve(shell: &Arc<Shell>, mut wants_window: bool) -> Result<()> {
    loop {
        let (api, messages) = connect(shell)?;
        shell.set_api(api.clone());
        watch::start(shell.clone(), api.clone())?;
        if std::mem::take(&mut wants_window) {
            window::open(shell, None)?;
        } else {
            window::sign_in_again(shell)?;
        }
        for message in messages {
            let Message::Request { id, request } = message else { return Ok(()) };
            let api = api.clone();
            shell.clone().act(move |shell| api.call(AnswerDesktopRequest { id, body: answer(shell, request) }));
        }
    }
}

fn connect(shell: &Shell) -> Result<(ApiClient, impl Iterator<Item = Message> + use<>)> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match async_runtime::block_on(Host::start(shell.home.clone(), Options::default())) {
            Ok(host) => *shell.own_host.0.lock() = Some((host.app.clone(), async_runtime::spawn(host.run()))),
            Err(taken) if taken.code == Code::Conflict => {}
            Err(error) => return Err(error),
        }
        match client::attach(&shell.home).and_then(|api| Ok((api.clone(), api.follow(FollowDesktopMessages {})?))) {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(50)),
            attached => return attached,
        }
    }
}

fn answer(shell: &Shell, request: Request) -> Answer {
    Ok(match request {
        Request::OpenWindow => json!(window::open(shell, None)?),
        Request::StartsAtLogin => json!(login::is_on(&shell.home)?),
        Request::SetStartAtLogin { on } => json!(login::set(&shell.home, on)?),
        Request::PickSavePath { suggested_name } => serde_json::to_value(dialogs::save_path(shell, &suggested_name))?,
        Request::PickFolder => serde_json::to_value(dialogs::folder(shell))?,
        Request::OpenFolder { path } => {
            json!(open::that_detached(&path).map_err(Error::io("open", &path))?)
        }
    })
}
