//! What is recorded of agents: their runs, and what each carries from one run to the next.

pub mod cursors;
pub mod follow_ups;
pub mod notepads;
pub mod purge;
pub mod restored;
pub mod runs;
pub mod states;

use rust_decimal::Decimal;
use salver_core::caller::Caller;
use salver_core::clock::Millis;
use salver_core::db::Schema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::follow_up::Followed;
use crate::model::Usage;
use crate::news::{CursorMove, RunNews};

pub const SCHEMA: Schema = Schema {
    owner: "agents",
    steps: &[include_str!("001.sql"), include_str!("002.sql"), include_str!("003.sql"), include_str!("004.sql")],
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    /// It waits for the agent's earlier run or for a pause to end.
    #[default]
    Queued,
    Running,
    Succeeded,
    /// It came near a cap. This is not a success.
    Partial,
    Failed,
    Stopped,
    /// Salver stopped or crashed.
    Interrupted,
    /// It did not start, because the day's budget was spent.
    Skipped,
}

impl RunStatus {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "RunCause")]
pub enum Cause {
    Schedule,
    /// One run for all the times that were missed.
    CatchUp,
    #[default]
    Owner,
    Trigger,
    /// News that its `when` names.
    Event,
    /// The outcomes of an earlier run's requests.
    FollowUp,
    Rehearsal,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    pub seq: i64,
    pub agent_id: String,
    pub chain_id: String,
    pub status: RunStatus,
    pub cause: Cause,
    /// Who triggered it.
    pub started_by: Option<String>,
    #[ts(type = "unknown")]
    pub input: Option<Value>,
    pub created_at: Millis,
    pub started_at: Option<Millis>,
    pub ended_at: Option<Millis>,
    /// Git's id for the text of the file that it used.
    pub version: Option<String>,
    pub model: Option<String>,
    pub tools: Vec<String>,
    pub turn_count: u32,
    pub usage: Usage,
    /// Absent when the model has no price, or was never asked.
    #[ts(type = "string | null")]
    pub cost_usd: Option<Decimal>,
    /// Why it did not succeed.
    pub message: Option<String>,
    /// The model's last words.
    pub summary: String,
    /// What it was told is new.
    #[serde(default)]
    pub news: Vec<RunNews>,
    /// The runs whose outcomes it was told, so that it could finish their work.
    #[serde(default)]
    pub follows: Vec<Followed>,
    /// For a follow-up: how many follow-ups in a row it makes.
    #[serde(default)]
    pub round: u32,
    /// For a rehearsal: the past run whose record answers its reads.
    pub against: Option<String>,
    /// For a rehearsal: its text, where that is not the saved file's.
    #[serde(skip)]
    pub(crate) draft: Option<String>,
    /// These are saved if the run succeeds.
    #[serde(skip)]
    pub(crate) cursor_moves: Vec<CursorMove>,
    /// The due time or idempotency key that this run answers. No two runs of an agent have the same.
    #[serde(skip)]
    pub(crate) claim: Option<String>,
    /// The run that began the line of triggers which led to this one, or else this run's own id.
    #[serde(skip)]
    pub(crate) root_id: String,
    /// How many triggers lie between that run and this one.
    #[serde(skip)]
    pub(crate) depth: u32,
}

impl Run {
    pub fn is_rehearsal(&self) -> bool {
        self.cause == Cause::Rehearsal
    }

    /// Whether it does the agent's whole job, as a follow-up and a rehearsal do not. Only the success of such a run says
    /// how far the agent has got.
    pub(crate) fn is_regular(&self) -> bool {
        !matches!(self.cause, Cause::FollowUp | Cause::Rehearsal)
    }

    pub(crate) fn started_or_created_at(&self) -> Millis {
        self.started_at.unwrap_or(self.created_at)
    }

    pub(crate) fn caller(&self) -> Caller {
        if self.is_rehearsal() { Caller::rehearsal(&self.agent_id) } else { Caller::agent(&self.agent_id) }
    }
}

/// One request to the model, with its retries.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Turn {
    /// Counted from 1.
    pub number: u32,
    pub started_at: Millis,
    pub ended_at: Option<Millis>,
    pub thinking: String,
    pub words: String,
    pub usage: Usage,
    #[ts(type = "string | null")]
    pub cost_usd: Option<Decimal>,
    /// What Salver did meanwhile, such as retrying.
    pub notes: Vec<String>,
}
