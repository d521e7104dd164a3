//! Whether a home has a host, and where: its lock, and the files through which it is found.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use salver_core::home::Home;
use salver_core::{Error, Result, files};
use serde::{Deserialize, Serialize};

/// Where a running host listens, and the credential for its control API. The token is new at every start.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Address {
    pub url: String,
    pub pid: u32,
    pub owner_token: String,
}

/// Held for the host's life. The system frees it however the process ends.
pub struct HomeLock {
    _file: File,
    address_file: PathBuf,
}

impl HomeLock {
    pub fn acquire(home: &Home) -> Result<Self> {
        home.create()?;
        let path = lock_file(home);
        let file = files::private_options().open(&path).map_err(Error::io("open", &path))?;
        // `is_running` holds the lock for an instant, so one refusal proves nothing.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => {
                    // Only a host that was killed leaves its address, or a half-written file.
                    let was_killed = std::fs::remove_file(address_file(home)).is_ok();
                    files::remove_partial(home.root(), if was_killed { 2 } else { 1 });
                    if let Some(linked) = files::link_target(&home.settings_file()).parent() {
                        files::recover(linked);
                    }
                    return Ok(Self { _file: file, address_file: address_file(home) });
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path)(cause)),
            }
        }
        let at = find(home).map(|host| format!(" at {} (process {})", host.url, host.pid)).unwrap_or_default();
        let home = home.root().display();
        Err(Error::conflict(format!("Salver is already running for {home}{at}. `salver stop` stops it.")))
    }
}

impl Drop for HomeLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.address_file);
    }
}

/// Whether a host holds the home's lock. It may still be starting.
pub fn is_running(home: &Home) -> bool {
    File::open(lock_file(home)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The host that is running and ready. A dead host's address is never returned: another program may have its port.
pub fn find(home: &Home) -> Option<Address> {
    is_running(home).then(|| last_published(home)).flatten()
}

/// This may be the address of a host that was killed.
pub(crate) fn last_published(home: &Home) -> Option<Address> {
    serde_json::from_slice(&std::fs::read(address_file(home)).ok()?).ok()
}

pub(crate) fn publish(home: &Home, address: &Address) -> Result<()> {
    files::write_atomic(&address_file(home), &serde_json::to_vec(address)?)
}

fn lock_file(home: &Home) -> PathBuf {
    home.run().join("host.lock")
}

fn address_file(home: &Home) -> PathBuf {
    home.run().join("host.json")
}
