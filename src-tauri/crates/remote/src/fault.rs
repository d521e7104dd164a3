//! Why a server could not be used, told apart by what the owner must change.

use std::error::Error as StdError;
use std::io;

use salver_core::text::{clip, one_line};
use salver_core::{Code, Error};
use serde::{Deserialize, Serialize};
use tokio_rustls::rustls;
use tokio_rustls::rustls::AlertDescription::{HandshakeFailure, InsufficientSecurity, ProtocolVersion};
use ts_rs::TS;

/// What a model is told when a change may or may not have been made.
pub const UNKNOWN_OUTCOME_ADVICE: &str =
    "Do not repeat it. The owner will check, and say what happened in Salver's Inbox.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum FaultKind {
    /// No connection, or it broke. Of a command that was under way, nothing is known.
    Unreachable,
    Certificate,
    /// An SSH server's key is not the one that was pinned.
    HostKey,
    WrongPassword,
    OauthNeeded,
    /// The server said no, for now.
    Busy,
    /// The server said no.
    Refused,
    /// The settings are wrong, or a secret cannot be read.
    Settings,
    /// Salver's own files could not be read or written.
    Local,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// For a model alone, as in [`Error`].
    pub advice: Option<Box<str>>,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), advice: None }
    }

    /// With the server's own words.
    pub fn said(kind: FaultKind, message: &str, words: &str) -> Self {
        Self::new(kind, format!("{message} It said: {}", clip(&one_line(words.trim()), 300)))
    }

    pub fn silent(server: &str) -> Self {
        Self::new(FaultKind::Unreachable, format!("{server} did not answer in time. Check its port, and the network."))
    }

    /// A failure below the protocol, once connected.
    pub fn of_connection(server: &str, error: &(dyn StdError + 'static)) -> Self {
        Self::new(FaultKind::Unreachable, format!("The connection to {server} broke: {}.", root_cause(error)))
    }

    pub fn of_request(server: &str, error: &reqwest::Error) -> Self {
        if error.is_connect() { Self::of_connecting(server, error) } else { Self::of_connection(server, error) }
    }

    /// A failure of the network or of TLS, before anything was sent.
    pub fn of_connecting(server: &str, error: &(dyn StdError + 'static)) -> Self {
        let cause = root_cause(error);
        match cause.downcast_ref::<rustls::Error>() {
            Some(rustls::Error::InvalidCertificate(why)) => Self::new(
                FaultKind::Certificate,
                format!(
                    "The certificate of {server} is not trusted ({why}), so no password was sent. Check the server's \
                     name. For a bridge or a server of your own, give its certificate file (ca_file)."
                ),
            ),
            Some(
                why @ (rustls::Error::PeerIncompatible(_)
                | rustls::Error::AlertReceived(HandshakeFailure | InsufficientSecurity | ProtocolVersion)),
            ) => Self::new(
                FaultKind::Settings,
                format!(
                    "{server} speaks TLS, but in no way that Salver takes ({why}), so no password was sent. It must \
                     offer TLS 1.3, or TLS 1.2 with ECDHE and AES-GCM or ChaCha20. Ask who runs it, or whether the \
                     provider has a newer server."
                ),
            ),
            Some(other) => Self::new(
                FaultKind::Settings,
                format!("{server} does not speak TLS on this port ({other}). Check the port, or try STARTTLS."),
            ),
            None => Self::new(FaultKind::Unreachable, format!("{server} cannot be reached: {cause}.")),
        }
    }

    /// A refused sign-in. Providers say in words, not codes, that they no longer take passwords.
    pub fn of_sign_in(server: &str, words: &str, used_oauth: bool) -> Self {
        let lower = words.to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        if says(&["[unavailable]", "[inuse]", "[limit]", "[serverbug]", "too many", "later", "temporar", "exceeded"]) {
            Self::said(FaultKind::Busy, &format!("{server} cannot sign you in just now."), words)
        } else if says(&["smtpclientauthentication is disabled"]) {
            let message = format!(
                "Sending through {server} is switched off for this mailbox, and signing in again will not help. An \
                 administrator must tick Authenticated SMTP in the Microsoft 365 admin center, under Users, Active \
                 users, the user, Mail, Manage email apps."
            );
            Self::said(FaultKind::Settings, &message, words)
        } else if used_oauth {
            let message = format!("{server} refused the OAuth sign-in. Sign in again, under Connections.");
            Self::said(FaultKind::OauthNeeded, &message, words)
        } else if says(&["basic authentication", "basicauthblocked", "oauth", "5.7.30"]) {
            let message = format!("{server} takes no passwords. OAuth is needed: choose it under Connections.");
            Self::said(FaultKind::OauthNeeded, &message, words)
        } else {
            let message =
                format!("{server} refused the user name or password. Many providers need an app password here.");
            Self::said(FaultKind::WrongPassword, &message, words)
        }
    }

    /// For a failure after a change was sent: a lost connection leaves it open whether the server made it.
    pub fn after_sending(self) -> Error {
        if self.kind != FaultKind::Unreachable {
            return self.into();
        }
        Error::new(Code::OutcomeUnknown, format!("It is not known whether this took effect. {self}"))
            .advise(UNKNOWN_OUTCOME_ADVICE)
    }
}

fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    std::iter::successors(Some(error), |error| inside(*error)).last().unwrap_or(error)
}

/// An I/O error skips the error that it wraps when it is asked for its source.
fn inside<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}

impl From<Fault> for Error {
    fn from(Fault { kind, message, advice }: Fault) -> Self {
        let error = match kind {
            FaultKind::Unreachable | FaultKind::Busy => Self::new(Code::Unavailable, message),
            FaultKind::Refused => Self::conflict(message),
            FaultKind::Local => Self::internal(message),
            _ => Self::new(Code::NotSetUp, message),
        };
        Self { advice, ..error }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let fault = match error.code {
            Code::Internal => Self::new(FaultKind::Local, error.to_string()),
            _ if error.retryable => Self::new(FaultKind::Busy, error.message),
            _ => Self::new(FaultKind::Settings, error.message),
        };
        Self { advice: error.advice, ..fault }
    }
}
