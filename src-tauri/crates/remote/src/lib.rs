//! What the servers that sign in somewhere share: whom they trust, and how they say what went wrong.

pub mod addresses;
pub mod allow;
pub mod body;
pub mod captures;
pub mod endpoint;
mod fault;
pub mod tls;

use std::net::IpAddr;

use salver_core::clock::Millis;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::fault::{Fault, FaultKind, UNKNOWN_OUTCOME_ADVICE};

/// How a local copy stands against its server.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CopyState {
    /// The account.
    pub id: String,
    pub items: u64,
    /// What the running or failed sync has still to copy.
    pub missing: u64,
    /// When it last held all that the server did.
    pub synced_at: Option<Millis>,
    pub is_syncing: bool,
    /// Why the last sync failed.
    pub problem: Option<String>,
}

/// Only here may a password travel without TLS.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// An address to which a password or a key may be sent.
pub fn private_url(text: &str) -> salver_core::Result<reqwest::Url> {
    let wrong = |cause: &str| salver_core::Error::invalid(format!("The address cannot be used: {cause}."));
    let url = reqwest::Url::parse(text.trim()).map_err(|cause| wrong(&cause.to_string()))?;
    match url.scheme() {
        _ if !url.username().is_empty() => Err(wrong("the user name and password go in their own fields")),
        "https" => Ok(url),
        "http" if url.host_str().is_some_and(is_loopback) => Ok(url),
        _ => Err(wrong("it must start with https://, so that the password is not sent in the clear")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_password_goes_in_the_clear_only_to_this_machine() {
        for url in ["https://dav.example.test", "http://127.0.0.1:5232", "http://LOCALHOST/", "http://[::1]:1/"] {
            assert!(super::private_url(url).is_ok(), "{url}");
        }
        for url in
            ["http://dav.example.test", "http://127.0.0.1.example.test", "https://a:b@example.test", "ftp://[::1]"]
        {
            assert!(super::private_url(url).is_err(), "{url}");
        }
    }
}
