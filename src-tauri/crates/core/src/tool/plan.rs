//! A change that is worked out and not yet made.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Contents, Output, Preview, Rewrite};
use crate::Result;
use crate::approvals::Grounds;

/// Something that a plan changes. Keys are shared by all servers, so they start with a kind: `order:SO1`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Target {
    pub key: String,
    /// For people: "order SO1".
    pub label: String,
    /// A content hash or an ETag. `None` when the change holds whatever the target has become, as an append does.
    pub version: Option<String>,
}

/// What rules and totals can know about a plan.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Fact {
    Amount {
        #[ts(type = "string")]
        amount: Decimal,
        currency: Option<String>,
    },
    // The plan changes only sample data.
    Sample,
    Path {
        path: String,
    },
    /// The folder from which the plan's paths start.
    Root {
        folder: String,
    },
    Recipient {
        address: String,
    },
    // Its card offers to add it to the hosts that are fetched from without asking.
    Host {
        host: String,
    },
}

/// How this one call departs from its tool's default policy.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Consent {
    #[default]
    ByPolicy,
    /// Ask, even though the tool usually runs. The reason is shown on the card.
    Needed { reason: String },
    /// The owner's settings already allow it, so the tool's default of asking does not apply.
    Given,
}

/// Where this one call goes, which matters once its chain has read outside text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reach {
    /// Outside, if its tool says that it sends there.
    #[default]
    ByTraits,
    /// Only to a host that the owner's settings name.
    Allowed,
    /// Only to its server's one address, so what that server itself has said does not count.
    OwnServer,
    /// To something that will later act on its words, as an agent does.
    Onward,
}

/// An argument that the owner may correct on the card.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Editable {
    pub name: String,
    pub label: String,
    /// As the change has it, which the arguments may have left to a default.
    pub value: String,
    pub is_long: bool,
    /// An argument that says the same in another form, and so goes when this one is corrected.
    pub replaces: Option<String>,
}

impl Editable {
    pub fn new(name: &str, label: &str, value: &str) -> Self {
        Self { name: name.into(), label: label.into(), value: value.into(), is_long: false, replaces: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan<Change = Value> {
    pub change: Change,
    pub preview: Preview,
    pub targets: Vec<Target>,
    pub facts: Vec<Fact>,
    pub consent: Consent,
    /// This call cannot be undone, even if its tool usually can.
    pub irreversible: bool,
    #[serde(default)]
    pub reach: Reach,
    #[serde(default)]
    pub editable: Vec<Editable>,
    /// What targets will hold afterwards, for the [`Overlay`](super::Overlay) of the plans that follow.
    #[serde(skip)]
    pub leaves: Vec<(String, Contents)>,
    #[serde(skip)]
    pub rewrites: Vec<Rewrite>,
    /// What it would wreck or leak if the caller were misled, as a sentence. With one, it asks after outside text.
    #[serde(skip)]
    pub harm: Option<String>,
}

impl<Change> Plan<Change> {
    pub fn new(change: Change, preview: Preview) -> Self {
        Self {
            change,
            preview,
            targets: Vec::new(),
            facts: Vec::new(),
            consent: Consent::ByPolicy,
            irreversible: false,
            reach: Reach::ByTraits,
            editable: Vec::new(),
            leaves: Vec::new(),
            rewrites: Vec::new(),
            harm: None,
        }
    }

    pub fn target(mut self, key: impl Into<String>, label: impl Into<String>, version: Option<String>) -> Self {
        self.targets.push(Target { key: key.into(), label: label.into(), version });
        self
    }

    pub fn leaves(mut self, key: impl Into<String>, contents: Contents) -> Self {
        self.leaves.push((key.into(), contents));
        self
    }

    pub fn fact(mut self, fact: Fact) -> Self {
        self.facts.push(fact);
        self
    }

    pub fn editable(mut self, field: Editable) -> Self {
        self.editable.push(field);
        self
    }

    pub fn ask(self, reason: impl Into<String>) -> Self {
        Self { consent: Consent::Needed { reason: reason.into() }, ..self }
    }

    /// Asks, because this call could not be undone.
    pub fn irreversible(self, reason: impl Into<String>) -> Self {
        Self { irreversible: true, ..self.ask(reason) }
    }

    pub fn already_allowed(self) -> Self {
        Self { consent: Consent::Given, reach: Reach::Allowed, ..self }
    }

    pub(crate) fn into_json(self) -> Result<Plan>
    where
        Change: Serialize,
    {
        let Self { change, preview, targets, facts, consent, irreversible, reach, editable, leaves, rewrites, harm } =
            self;
        let change = serde_json::to_value(change)?;
        Ok(Plan { change, preview, targets, facts, consent, irreversible, reach, editable, leaves, rewrites, harm })
    }
}

impl Plan {
    /// How the world, as a `fresh` plan finds it, differs from what this one showed.
    pub(crate) fn outdated_by(&self, fresh: &Self) -> Option<String> {
        let absent_from = |plan: &Self, target: &Target| {
            !plan.targets.iter().any(|other| other.key == target.key && other.version == target.version)
        };
        let changed = (self.targets.iter().find(|target| absent_from(fresh, target)))
            .or(fresh.targets.iter().find(|target| absent_from(self, target)));
        match changed {
            Some(target) => Some(format!("Since then, {} has changed.", target.label)),
            None => (fresh.irreversible && !self.irreversible).then(|| "It could no longer be undone.".into()),
        }
    }

    /// For tools that cannot say more about their effect than what they were asked.
    pub fn of_arguments(title: &str, arguments: &Value) -> Self {
        let fields = arguments.as_object().into_iter().flatten();
        let preview = fields.fold(Preview::new(title, ""), |preview, (name, value)| match value {
            Value::String(text) => preview.text(name, text),
            other => preview.text(name, other),
        });
        Self::new(arguments.clone(), preview)
    }
}

/// A plan as it waits in the database, perhaps across an upgrade.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredPlan {
    pub format: u32,
    pub arguments: Value,
    pub plan: Plan,
    #[serde(default)]
    pub grounds: Grounds,
}

impl StoredPlan {
    pub const FORMAT: u32 = 1;

    pub fn new(arguments: Value, plan: Plan) -> Self {
        Self { format: Self::FORMAT, arguments, plan, grounds: Grounds::default() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Applied {
    pub output: Output,
    /// What the tool needs to take the change back.
    pub undo: Option<Value>,
}

impl Applied {
    /// `undo` is the server's [`Undo`](crate::undo::Undo) type.
    pub fn undoable(output: Output, undo: &impl Serialize) -> Result<Self> {
        Ok(Self { output, undo: Some(serde_json::to_value(undo)?) })
    }
}

impl From<Output> for Applied {
    fn from(output: Output) -> Self {
        Self { output, undo: None }
    }
}

/// What a tool finds when it checks an effect that was cut short.
#[derive(Debug, Clone, PartialEq)]
pub enum Settled {
    Applied(Applied),
    NotApplied,
    Unknown,
}
