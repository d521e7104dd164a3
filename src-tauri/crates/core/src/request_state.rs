//! The states of a request, and the table of the moves between them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ApprovalState")]
pub enum State {
    Pending,
    Applying,
    Applied,
    Failed,
    Unknown,
    Denied,
    Expired,
    Withdrawn,
    Stale,
}

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Applying)
    }

    /// No state leads back to `Pending`, and only `Pending` leads to `Applying`, so a request is applied at most once.
    pub(crate) fn can_become(self, next: Self) -> bool {
        use State::{Applied, Applying, Denied, Expired, Failed, Pending, Stale, Unknown, Withdrawn};
        match self {
            // A request that is pending in a restored backup may have been applied since, so it becomes unknown.
            Pending => matches!(next, Applying | Denied | Expired | Withdrawn | Stale | Unknown),
            Applying => matches!(next, Applied | Failed | Unknown),
            // The owner says what happened.
            Unknown => matches!(next, Applied | Failed),
            Applied | Failed | Denied | Expired | Withdrawn | Stale => false,
        }
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&crate::db::variant_name(self))
    }
}
