//! Finding a home's host, for the command line and the desktop shell.

use salver_api::ApiClient;
use salver_core::home::Home;
use salver_core::{Code, Error, Result};

use crate::presence::{self, Address};

/// Starts the host when none runs.
pub fn connect(home: &Home) -> Result<ApiClient> {
    let Address { url, owner_token, .. } = crate::launch::ensure_host(home)?;
    ApiClient::new(url, owner_token)
}

/// Never starts a host.
pub fn attach(home: &Home) -> Result<ApiClient> {
    let none = || Error::new(Code::Unavailable, "Salver is not running. Open the app, or run `salver serve`.");
    let Address { url, owner_token, .. } = presence::find(home).ok_or_else(none)?;
    ApiClient::new(url, owner_token)
}
