//! The one error that crosses the gate: a code to match on, and a message that a model or a person can act on.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidArguments,
    UnknownTool,
    /// A rule has amounts, and the owner must say which currency they are in.
    CurrencyNeeded,
    NotFound,
    /// The request is well formed, but the data does not allow it: a closed order, a name that is taken.
    Conflict,
    TooLarge,
    Unauthorized,
    NotGranted,
    NotSetUp,
    DeniedByPolicy,
    Paused,
    PendingApproval,
    InProgress,
    Denied,
    Expired,
    Withdrawn,
    Stale,
    /// A hosted tool has changed, and the owner has not yet seen how.
    Held,
    /// An earlier change to the same target has an unknown outcome.
    Blocked,
    /// The effect may or may not have happened. `apply` returns this when it cannot tell.
    OutcomeUnknown,
    Cancelled,
    Interrupted,
    Unavailable,
    /// A hosted server or an API answered with an error of its own.
    UpstreamError,
    Internal,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ApiError", optional_fields)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub retryable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<Box<str>>,
    /// Set when this is the recorded outcome of an earlier, identical call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replayed: Option<bool>,
    /// Paths, queries and traces: for the owner and the journal, never for a model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// What a model should do next. It is never serialized, so no card, log or API reply can show it to the owner. A
    /// caller gets it through [`Error::public`], and the records keep it through [`Error::to_stored_json`].
    #[serde(default, skip_serializing)]
    #[ts(skip)]
    pub advice: Option<Box<str>>,
    /// The message repeats a remote server's own words, so its reader has read outside text. It is kept as advice is.
    #[serde(default, skip_serializing)]
    #[ts(skip)]
    pub quotes_outside_text: bool,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let retryable = matches!(code, Code::Paused | Code::Unavailable | Code::Interrupted | Code::Cancelled);
        Self {
            code,
            message: message.into(),
            retryable,
            approval_id: None,
            replayed: None,
            detail: None,
            advice: None,
            quotes_outside_text: false,
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArguments, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(Code::Conflict, message)
    }

    pub fn internal(detail: impl fmt::Display) -> Self {
        Self::new(Code::Internal, "Salver hit an internal error. Its Activity screen shows the cause.")
            .with_detail(detail)
    }

    /// An internal error that names the file: `fs::read(path).map_err(Error::io("read", path))`.
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(std::io::Error) -> Self + 'a {
        move |cause| {
            let detail = format!("Could not {verb} {}: {cause}", path.display());
            Self::from(cause).with_detail(detail)
        }
    }

    /// The message itself says that the disk is full, because the journal then cannot store the cause for Activity to
    /// show. The code stays `Internal`, so that the gate still asks the tool how far it got.
    fn on_full_disk(self, is_full: bool) -> Self {
        if is_full { Self { message: "Salver's disk is full. Some space must be freed.".into(), ..self } } else { self }
    }

    pub fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.detail = Some(detail.to_string());
        self
    }

    pub fn with_approval(mut self, id: &str) -> Self {
        self.approval_id = Some(id.into());
        self
    }

    /// Adds words that only a model can act on, such as the tool to call next.
    pub fn advise(mut self, advice: impl Into<Box<str>>) -> Self {
        self.advice = Some(advice.into());
        self
    }

    pub fn quoting_outside_text(self) -> Self {
        Self { quotes_outside_text: true, ..self }
    }

    pub(crate) fn is_outside_text(&self) -> bool {
        self.quotes_outside_text || self.code == Code::UpstreamError
    }

    /// The error as the window and the command line show it: the cause is in the message, and the advice is gone.
    pub fn for_owner(self) -> Self {
        Self { message: self.to_string(), detail: None, advice: None, ..self }
    }

    /// The error as a model or an app may see it: the advice follows the message, and the detail is gone.
    pub fn public(mut self) -> Self {
        self.detail = None;
        if let Some(advice) = self.advice.take() {
            // A message can end in someone's own words, such as the reason for a denial.
            let full_stop = if self.message.ends_with(char::is_alphanumeric) { "." } else { "" };
            self.message = format!("{}{full_stop} {advice}", self.message);
        }
        self
    }

    /// Keeps the advice, because a model may be given a stored error later, as the answer to a repeated call.
    pub(crate) fn to_stored_json(&self) -> Result<String> {
        let mut json = serde_json::to_value(self)?;
        if let Some(advice) = &self.advice {
            json["advice"] = advice.as_ref().into();
        }
        if self.quotes_outside_text {
            json["quotesOutsideText"] = true.into();
        }
        Ok(json.to_string())
    }
}

/// Shows the error to the owner, with its cause and without its advice. Callers get [`Error::public`].
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.detail, self.code) {
            (Some(detail), Code::Internal) => f.write_str(detail),
            (Some(detail), _) => write!(f, "{} ({detail})", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let is_full = cause.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull);
        Self::internal(format!("Database error: {cause}")).on_full_disk(is_full)
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::internal(format!("I/O error: {cause}")).on_full_disk(cause.kind() == std::io::ErrorKind::StorageFull)
    }
}

macro_rules! internal_from {
    ($($source:ty => $prefix:literal),* $(,)?) => {$(
        impl From<$source> for Error {
            fn from(cause: $source) -> Self {
                Self::internal(format!(concat!($prefix, ": {}"), cause))
            }
        }
    )*};
}

internal_from! {
    serde_json::Error => "JSON error",
    tokio::task::JoinError => "A task ended early",
}
