//! The contract between the gate and a tool.
//!
//! The gate sees only [`Tool`], over JSON. Built-in tools are written as a [`Query`] or an [`Action`], whose argument
//! type gives the schema and whose doc comment gives the description.

mod call;
mod diff;
pub mod foreign;
mod moment;
mod output;
mod overlay;
mod page;
mod plan;
mod preview;
mod quotes;
mod rewrite;
mod scalar;
pub mod schema;
mod typed;
pub(crate) mod validate;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

pub use self::call::{Call, Progress, ProgressReport, Redirects};
pub use self::diff::{Diff, Hunk};
pub use self::moment::Moment;
pub use self::output::{Content, Output};
pub use self::overlay::{Contents, Overlay};
pub use self::page::Listing;
pub use self::plan::{Applied, Consent, Editable, EditableLine, Evidence, Fact, Plan, Reach, Settled, Target};
pub use self::preview::{Block, Enclosure, MailPreview, Preview, PreviewLine};
pub use self::quotes::Quotes;
pub use self::rewrite::{Author, Rewrite, WordChanges};
pub use self::scalar::Scalar;
pub use self::typed::{Action, Query, Toolbox};
use crate::Result;
use crate::settings::Policy;

/// What a tool does to the user's data, which sets its default policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// Changes no user data.
    Read,
    /// Changes something that Salver can undo.
    Write,
    /// Destroys, or leaves the machine.
    Destructive,
}

impl Effect {
    pub fn default_policy(self) -> Policy {
        match self {
            Self::Read | Self::Write => Policy::Allow,
            Self::Destructive => Policy::Ask,
        }
    }
}

/// What a tool declares about itself. Start from a constant: `Traits { sends_outside: true, ..Traits::DESTRUCTIVE }`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Traits {
    pub effect: Effect,
    pub undoable: bool,
    /// Whether it really runs in a rehearsal, where other tools are only planned.
    pub runs_in_rehearsal: bool,
    pub sends_outside: bool,
    pub returns_outside_text: bool,
    /// The outside text comes from the owner's own records, so apps are not told that the tool reaches an open world.
    #[serde(skip)]
    pub in_own_records: bool,
    /// Whether repeating a call has no further effect.
    pub idempotent: bool,
    /// The kind of [`Fact`] that its plans have, and so what a rule about it can limit.
    #[serde(default)]
    pub limit: Option<Limit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "RuleLimit")]
pub enum Limit {
    Amount,
    Folders,
    Recipients,
    Hosts,
}

impl Traits {
    pub const DESTRUCTIVE: Self = Self {
        effect: Effect::Destructive,
        undoable: false,
        runs_in_rehearsal: false,
        sends_outside: false,
        returns_outside_text: false,
        in_own_records: false,
        idempotent: false,
        limit: None,
    };
    pub const WRITE: Self = Self { effect: Effect::Write, undoable: true, ..Self::DESTRUCTIVE };
    /// For a tool that only makes exports. Later calls need those files, so a rehearsal runs it and keeps them as
    /// drafts.
    pub const EXPORT: Self = Self { runs_in_rehearsal: true, ..Self::WRITE };
    pub const READ: Self =
        Self { effect: Effect::Read, runs_in_rehearsal: true, idempotent: true, ..Self::DESTRUCTIVE };

    /// For a tool that reads the owner's own records, parts of which other people wrote.
    pub const fn quoting_outsiders(self) -> Self {
        Self { returns_outside_text: true, in_own_records: true, ..self }
    }

    pub const fn limited_by(self, limit: Limit) -> Self {
        Self { limit: Some(limit), ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolSpec {
    pub name: String,
    /// A few words for people.
    pub title: String,
    /// For the model: when to use the tool, what it changes, and how it differs from its neighbours.
    pub description: String,
    #[ts(type = "Record<string, unknown>")]
    pub input_schema: Map<String, Value>,
    pub traits: Traits,
}

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> &ToolSpec;

    /// The arguments that are a [`Scalar`]: the gate turns a number or a boolean there into text.
    fn scalars(&self) -> &[String] {
        &[]
    }

    /// The schema that arguments are checked against. A tool overrides this when it accepts more than its portable
    /// schema can express.
    fn accepts(&self) -> &Map<String, Value> {
        &self.spec().input_schema
    }

    /// Reads and validates, and changes nothing. The gate plans again just before it applies, with the targets
    /// locked, and goes on only if their versions are the same. By default the plan is the arguments themselves.
    async fn plan(&self, arguments: &Value, _call: &Call) -> Result<Plan> {
        Ok(Plan::of_arguments(&self.spec().title, arguments))
    }

    /// Makes the change. An error means that nothing was changed, unless its code is `outcome_unknown`.
    async fn apply(&self, change: &Value, call: &Call) -> Result<Applied>;

    /// A rehearsal calls this in place of `apply`, to get the answer as far as that can be known. `after` is the call's
    /// overlay with this change in it.
    async fn foresee(&self, _change: &Value, _after: &Overlay, _call: &Call) -> Result<Output> {
        Ok(Output::default())
    }

    /// Finds out whether the effect happened, after a crash or a panic in `apply`.
    async fn settle(&self, _change: &Value, _call: &Call) -> Result<Settled> {
        Ok(if self.spec().traits.effect == Effect::Read { Settled::NotApplied } else { Settled::Unknown })
    }

    /// Says in a sentence how the effect of an applied change has since been cancelled, closed or undone, if it has. A
    /// repeat of the call is then a new request.
    async fn ended(&self, _change: &Value, _call: &Call) -> Result<Option<String>> {
        Ok(None)
    }

    /// Looks for an effect whose outcome is unknown, where the tool has a place to look. It changes nothing.
    async fn look_into(&self, _change: &Value, _call: &Call) -> Result<Option<Evidence>> {
        Ok(None)
    }

    /// Called when the owner says that an unknown outcome took effect, to keep the records that `apply` would have
    /// kept. It may be called twice.
    async fn confirm(&self, _change: &Value, _call: &Call) -> Result<Option<Applied>> {
        Ok(None)
    }
}
