//! One shell for each home. A later launch hands over to the first, through the host.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use salver_core::home::Home;
use salver_core::{Code, Error, Result, files};
use salver_host::api::desktop::{GetDesktop, OpenWindow};
use salver_host::client;

/// The other shell may be starting or quitting.
const PATIENCE: Duration = Duration::from_secs(30);

/// The lock to hold while running, or `None` when another shell has taken this launch.
pub fn claim(home: &Home, hidden: bool) -> Result<Option<File>> {
    let path = home.run().join("desktop.lock");
    let lock = files::private_options().open(&path).map_err(Error::io("open", &path))?;
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::WouldBlock) if hand_over(home, hidden).unwrap_or(false) => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path)(cause)),
        }
    }
    let message = "Salver's desktop app is already running, but does not answer. End it, then open it again.";
    Err(Error::new(Code::Unavailable, message))
}

fn hand_over(home: &Home, hidden: bool) -> Result<bool> {
    let api = client::attach(home)?;
    if hidden {
        return Ok(api.call(GetDesktop {})?.attached);
    }
    api.call(OpenWindow {}).map(|()| true)
}
