//! What the tray, the window and the notifications share.

use std::sync::Arc;

use parking_lot::Mutex;
use salver_api::ApiClient;
use salver_core::home::Home;
use salver_core::{Code, Error, Result};
use tauri::{AppHandle, Manager};

use crate::link::OwnHost;
use crate::notices;
use crate::window::Window;

pub struct Shell {
    pub app: AppHandle,
    pub home: Home,
    pub window: Window,
    pub own_host: OwnHost,
    api: Mutex<Option<ApiClient>>,
}

impl Shell {
    pub fn install(app: &AppHandle, home: Home) -> Arc<Self> {
        let (window, own_host) = (Window::default(), OwnHost::default());
        app.manage(Arc::new(Self { app: app.clone(), home, window, own_host, api: Mutex::default() }));
        Self::of(app)
    }

    pub fn of(app: &AppHandle) -> Arc<Self> {
        app.state::<Arc<Self>>().inner().clone()
    }

    pub fn api(&self) -> Result<ApiClient> {
        let starting = || Error::new(Code::Unavailable, "Salver is still starting. Try again in a moment.");
        self.api.lock().clone().ok_or_else(starting)
    }

    pub fn set_api(&self, api: ApiClient) {
        *self.api.lock() = Some(api);
    }

    /// Runs what a click asked for. The main thread must not wait for the host, and a failure must not be silent.
    pub fn act(self: Arc<Self>, work: impl FnOnce(&Self) -> Result<()> + Send + 'static) {
        std::thread::spawn(move || {
            if let Err(error) = work(&self) {
                tracing::error!("{error}");
                notices::show(&self, "That did not work", &error.to_string());
            }
        });
    }
}
