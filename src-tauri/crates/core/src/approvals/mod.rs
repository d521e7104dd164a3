//! Requests: the durable record of each planned change, and the inbox of those that ask the owner.
//!
//! This module stores and shows them. The gate decides when they move.

mod card;
pub(crate) mod store;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::card::{Approval, Inbox, Overlap, Shelf};
use crate::caller::Caller;
use crate::clock::Millis;
use crate::rules::RuleName;
use crate::tool::{Effect, Output, StoredPlan};
use crate::trust::Reading;
use crate::{Error, Result};

/// `pending → applying → applied | failed | unknown`, or from `pending` to one of the last four.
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
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&crate::db::variant_name(self))
    }
}

/// Why a request ran or asked, beyond its tool's policy, and what the owner made of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Grounds {
    /// The rule that let it run, or that made it ask.
    pub rule: Option<RuleName>,
    /// Why that rule asks.
    pub because: Option<String>,
    /// The outside text that keeps it from running by itself, latest first.
    pub read: Vec<Reading>,
    /// What makes this call risky after that text, unless it is where it goes.
    pub harm: Option<String>,
    /// For a client: when that stops counting against its other conversations.
    pub distrusted_until: Option<Millis>,
    /// The owner's corrections, by argument.
    pub edits: BTreeMap<String, String>,
    /// The chain of the rehearsal that planned it.
    pub rehearsal: Option<String>,
}

/// Whether the caller knows that its request is waiting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Notice {
    /// Its call is still open. If it leaves now, it believes that the call failed.
    Holding,
    Told,
    /// The host died while the call was open.
    Lost,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub id: String,
    pub call_id: String,
    pub chain_id: String,
    pub caller: Caller,
    pub server: String,
    pub tool: String,
    pub effect: Effect,
    /// The same for the same tool and arguments.
    pub fingerprint: String,
    pub state: State,
    /// False when policy let it run.
    pub asked: bool,
    /// Whether a repeat of its call gets its outcome, although nobody was asked.
    pub answers_repeats: bool,
    pub notice: Notice,
    pub created_at: Millis,
    pub expires_at: Millis,
    pub decided_at: Option<Millis>,
    pub decided_by: Option<String>,
    pub reason: Option<String>,
    pub finished_at: Option<Millis>,
    pub delivered_at: Option<Millis>,
    pub superseded_by: Option<String>,
    pub stored: StoredPlan,
    pub error: Option<Error>,
    pub output: Option<Output>,
    pub undo: Option<serde_json::Value>,
    /// The request whose change this one takes back.
    pub undoes: Option<String>,
}

impl Request {
    /// What the caller gets, once there is an outcome.
    pub fn outcome(&self) -> Option<Result<Output>> {
        let error = self.error.clone().map(|error| if self.asked { error.with_approval(&self.id) } else { error });
        error.map(Err).or(self.output.clone().map(Ok))
    }

    pub fn decide(&mut self, by: &str, now: Millis) {
        self.decided_by = Some(by.to_owned());
        self.decided_at = Some(now);
    }

    /// Ends it without its effect, or without knowing.
    pub fn end(&mut self, state: State, error: Error, now: Millis) {
        self.state = state;
        self.error = Some(error);
        self.finished_at = Some(now);
    }

    pub fn succeed(&mut self, applied: crate::tool::Applied, now: Millis) {
        self.state = State::Applied;
        self.error = None;
        let edits = &self.stored.grounds.edits;
        let note = "The owner changed these arguments before approving. This is what was really done.";
        self.output = Some(match edits.is_empty() {
            true => applied.output,
            false => applied.output.marked(&serde_json::json!({"editedByOwner": edits, "editNote": note})),
        });
        self.undo = applied.undo;
        self.finished_at = Some(now);
    }
}
