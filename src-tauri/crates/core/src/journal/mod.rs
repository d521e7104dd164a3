//! The record of every call, grouped into chains.

mod chains;
mod gist;
mod owner;
mod provenance;
mod purge;
mod query;
mod record;
mod retention;
mod tallies;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::chains::ChainHint;
pub(crate) use self::chains::Chains;
pub(crate) use self::gist::gist;
pub use self::owner::OwnerChange;
pub use self::provenance::{Trace, Traced};
pub use self::purge::Purged;
pub use self::query::{CallDetail, CallSummary, ChainPage, ChainSummary, Filter};
pub(crate) use self::record::{Entry, link_request, note_outcome};
pub use self::tallies::Tally;
use crate::Services;
pub use crate::mentions::Mentions;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    Tool,
    Resource,
    Prompt,
    /// One step of taking changes back.
    Undo,
    /// A change that only the owner can make, and for which there is no tool.
    Owner,
}

/// A call that made or joined a request follows that request, even after the caller was answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum CallStatus {
    Running,
    Ok,
    Error,
    Pending,
    Unknown,
    Denied,
    Expired,
    Withdrawn,
    Stale,
}

/// Whether a change that was made can be taken back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Reversibility {
    Undoable,
    Undone,
    Irreversible,
}

#[derive(Clone)]
pub struct Journal {
    services: Services,
}

impl Journal {
    pub(crate) fn new(services: Services) -> Self {
        Self { services }
    }
}
