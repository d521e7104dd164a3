//! The operating system's keychain. Each use connects afresh, so a keychain that was locked or stopped works again
//! without a restart.

use std::time::Duration;

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use keyring_core::Error as Fault;
use keyring_core::api::CredentialStoreApi;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(target_os = "linux")]
use zbus_secret_service_keyring_store::Store;

use super::Secret;
use super::parts::{self, Entries};
use crate::{Code, Error, Result};

const SERVICE: &str = "salver";
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// Long enough to type a password into the keychain's own prompt.
const USE_TIMEOUT: Duration = Duration::from_secs(90);

/// Whether this system has a keychain. One that exists but does not answer is an error, not `false`.
pub async fn exists() -> Result<bool> {
    with_timeout(PROBE_TIMEOUT, || match Store::new() {
        Err(fault) if means_no_keychain(&fault) => Ok(false),
        opened => opened.map(|_| true),
    })
    .await
}

pub async fn get(account: String) -> Result<Option<Secret>> {
    with_store(move |store| if_present(parts::get(store, &account).map(Secret::from))).await
}

pub async fn set(account: String, secret: Secret) -> Result<()> {
    with_store(move |store| parts::set(store, &account, secret.expose())).await
}

pub async fn remove(account: String) -> Result<()> {
    with_store(move |store| if_present(parts::remove(store, &account)).map(drop)).await
}

pub fn unreachable(cause: impl std::fmt::Display) -> Error {
    let message = "The system keychain cannot be reached. Unlock it and try again. If Salver was started outside your \
        desktop session, run `salver stop` and start it from there. To do without a keychain, put store = \"file\" \
        under [secrets] in salver.toml.";
    Error::new(Code::Unavailable, message).with_detail(cause)
}

fn if_present<T>(outcome: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match outcome {
        Err(Fault::NoEntry) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Entries for Store {
    fn get(&self, account: &str) -> Result<String, Fault> {
        self.build(SERVICE, account, None)?.get_password()
    }

    fn set(&self, account: &str, text: &str) -> Result<(), Fault> {
        self.build(SERVICE, account, None)?.set_password(text)
    }

    fn remove(&self, account: &str) -> Result<(), Fault> {
        self.build(SERVICE, account, None)?.delete_credential()
    }
}

async fn with_store<T: Send + 'static>(work: impl FnOnce(&Store) -> Result<T, Fault> + Send + 'static) -> Result<T> {
    with_timeout(USE_TIMEOUT, move || work(&*Store::new()?)).await
}

async fn with_timeout<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T> {
    let answer = tokio::time::timeout(limit, tokio::task::spawn_blocking(work)).await;
    let answer = answer.map_err(|_| unreachable(format!("It did not answer in {} seconds", limit.as_secs())))?;
    answer?.map_err(|fault| match fault {
        Fault::TooLong(..) => {
            Error::new(Code::TooLarge, "The keychain holds nothing so long. Use { file = \"PATH\" }.")
        }
        fault => unreachable(fault),
    })
}

/// There is no keychain if there is no session bus, or no Secret Service on it. If the environment names a bus that
/// does not answer, the keychain counts as unreachable instead.
#[cfg(target_os = "linux")]
fn means_no_keychain(fault: &Fault) -> bool {
    use secret_service::Error::{Unavailable, Zbus};
    let Fault::PlatformFailure(cause) = fault else { return false };
    let no_bus_is_named = std::env::var_os("DBUS_SESSION_BUS_ADDRESS").is_none();
    match cause.downcast_ref() {
        Some(Zbus(zbus::Error::MethodError(name, ..))) => name.as_str() == "org.freedesktop.DBus.Error.ServiceUnknown",
        Some(Zbus(zbus::Error::Connection(cause, _))) => {
            no_bus_is_named && cause.kind() == std::io::ErrorKind::NotFound
        }
        Some(Unavailable) => no_bus_is_named,
        _ => false,
    }
}

#[cfg(not(target_os = "linux"))]
fn means_no_keychain(_: &Fault) -> bool {
    false
}
