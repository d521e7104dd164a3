//! Requests as the owner sees them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Grounds, State};
use crate::Error;
use crate::caller::Caller;
use crate::clock::Millis;
use crate::tool::{Editable, Effect, Fact, Output, Preview, Target};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub id: String,
    pub state: State,
    pub call_id: String,
    pub chain_id: String,
    pub caller: Caller,
    pub server: String,
    pub tool: String,
    pub effect: Effect,
    #[ts(type = "Record<string, unknown>")]
    pub arguments: serde_json::Value,
    pub preview: Preview,
    pub facts: Vec<Fact>,
    pub targets: Vec<Target>,
    pub undoable: bool,
    /// False when it ran without a card.
    pub asked: bool,
    /// Why a tool that usually runs is asking.
    pub asks_because: Option<String>,
    pub grounds: Grounds,
    /// What the owner may correct while it is pending.
    pub editable: Vec<Editable>,
    /// Other requests on the same target that are open, unknown or just applied. Empty unless this one is pending.
    pub overlaps: Vec<Overlap>,
    /// Salver stopped before it could tell the caller that this is waiting, so the caller may think that it failed.
    pub caller_unaware: bool,
    /// Whether batch approval may decide it.
    pub batchable: bool,
    pub created_at: Millis,
    pub expires_at: Millis,
    pub decided_at: Option<Millis>,
    pub decided_by: Option<String>,
    /// The owner's words on denying it.
    pub reason: Option<String>,
    pub finished_at: Option<Millis>,
    /// The fresh request that was made from this one.
    pub superseded_by: Option<String>,
    pub output: Option<Output>,
    pub error: Option<Error>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Overlap {
    pub id: String,
    pub state: State,
    pub caller_name: String,
    pub title: String,
    /// The label of the shared target.
    pub target: String,
}

/// One part of the inbox.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Shelf {
    /// Oldest first.
    #[default]
    Pending,
    /// The requests that are pending, applying or unknown, oldest first.
    Open,
    /// Newest first, 50 to a page.
    Decided,
}
