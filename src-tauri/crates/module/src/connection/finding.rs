//! One line of what a connection's test finds.

use salver_remote::{Fault, FaultKind};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "AccountFinding")]
pub struct Finding {
    /// What was tried, such as "Reading" or "Sending".
    pub part: Option<String>,
    pub fault: Option<FaultKind>,
    /// It deserves a look and may need no mending, as with an empty vault or a sleeping tablet.
    pub is_warning: bool,
    pub message: String,
    /// Values for the dialog to offer, such as a server's models or its new host key.
    pub offers: Vec<String>,
}

impl Finding {
    pub fn of(part: &str, outcome: Result<String, Fault>) -> Self {
        let fault = outcome.as_ref().err().map(|fault| fault.kind);
        Self { part: Some(part.to_owned()), fault, ..Self::success(outcome.unwrap_or_else(|fault| fault.message)) }
    }

    pub fn success(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::success(message) }
    }
}
