//! Taking changes back. A server says how to reverse one of its changes; the gate checks, orders and records them.

mod align;
pub mod merge;

use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::Result;
use crate::tool::{Applied, Call, Plan, Preview, Settled};

/// How one change would be taken back, given what has happened since.
pub enum Reversal<Change = Value> {
    /// The plan says what it [leaves](Plan::leaves), so that the step before it can be checked against that.
    Ready(Plan<Change>),
    /// Undoing the change would destroy something newer, which the preview shows.
    Conflict { message: String, preview: Preview },
    /// It can no longer be taken back, but does not keep the other steps from being undone.
    Lasting { message: String },
}

/// What a server's tools return in [`Applied::undo`]: one type for each server. It is stored, so later versions must
/// still read it.
pub trait Undo<State>: DeserializeOwned + Send + 'static {
    type Change: Serialize + DeserializeOwned + Send;

    /// Changes nothing, and reads through [`Call::overlay`].
    fn plan(self, state: &State, call: &Call) -> impl Future<Output = Result<Reversal<Self::Change>>> + Send;

    fn apply(change: Self::Change, state: &State, call: &Call) -> impl Future<Output = Result<Applied>> + Send;

    fn settle(change: Self::Change, state: &State, call: &Call) -> impl Future<Output = Result<Settled>> + Send;
}

/// [`Undo`] over JSON, as the gate sees it.
#[async_trait]
pub trait Undoer: Send + Sync {
    async fn plan(&self, undo: &Value, call: &Call) -> Result<Reversal>;
    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied>;
    async fn settle(&self, change: &Value, call: &Call) -> Result<Settled>;
}

/// For [`Server::undoer`](crate::server::Server::undoer).
pub fn undoer<U: Undo<State>, State: Send + Sync + 'static>(state: Arc<State>) -> Arc<dyn Undoer> {
    Arc::new(Typed::<State, U> { state, undo: PhantomData })
}

struct Typed<State, U> {
    state: Arc<State>,
    undo: PhantomData<fn() -> U>,
}

#[async_trait]
impl<State: Send + Sync, U: Undo<State>> Undoer for Typed<State, U> {
    async fn plan(&self, undo: &Value, call: &Call) -> Result<Reversal> {
        Ok(match U::deserialize(undo)?.plan(&self.state, call).await? {
            Reversal::Ready(plan) => Reversal::Ready(plan.into_json()?),
            Reversal::Conflict { message, preview } => Reversal::Conflict { message, preview },
            Reversal::Lasting { message } => Reversal::Lasting { message },
        })
    }

    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied> {
        U::apply(U::Change::deserialize(change)?, &self.state, call).await
    }

    async fn settle(&self, change: &Value, call: &Call) -> Result<Settled> {
        U::settle(U::Change::deserialize(change)?, &self.state, call).await
    }
}

/// Which of the changes of a call or a chain the owner wants taken back.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Undoing {
    /// The calls whose changes the owner saw. Any other change stays.
    pub previewed: Option<Vec<String>>,
    /// The changes that conflict stay, and the others are taken back.
    #[serde(default)]
    #[ts(as = "Option<bool>")]
    pub skip_conflicts: bool,
}

/// The changes of a call or a chain, newest first, each with the state of its undo.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct UndoReport {
    /// The call or chain.
    pub id: String,
    pub steps: Vec<UndoStep>,
}

impl UndoReport {
    pub fn count(&self, state: StepState) -> usize {
        self.steps.iter().filter(|step| step.state == state).count()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct UndoStep {
    pub call_id: String,
    pub tool: String,
    /// What the call did.
    pub title: String,
    pub state: StepState,
    /// Why it cannot be, or was not, taken back.
    pub message: Option<String>,
    /// What taking it back does, or what stands in the way.
    pub preview: Option<Preview>,
    /// For a conflict: what the call changed, so that the owner can take that back by hand.
    pub original: Option<Preview>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "UndoStepState")]
pub enum StepState {
    /// Checked, and not yet taken back.
    Ready,
    /// While any step conflicts, none is taken back, unless the owner chooses to skip those that do.
    Conflict,
    /// Taken back just now.
    Undone,
    AlreadyUndone,
    /// It stays, and the other steps go ahead.
    Irreversible,
    /// It was not in the preview that the owner saw, so it stays.
    NotPreviewed,
    /// The undo stopped here. Running it again goes on from this step.
    Failed,
}
