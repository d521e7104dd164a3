//! A change that is worked out and not yet made.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Contents, Output, Preview, Rewrite};
use crate::Result;

/// Something that a plan changes. Keys are shared by all servers, so they start with a kind: `order:SO1`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub key: String,
    /// The name that people know it by, such as "order SO1".
    pub label: String,
    /// A content hash or an ETag. `None` when the change holds whatever the target has become, as an append does.
    pub version: Option<String>,
    /// An ending of the key and the label that people may leave out when they name it, such as a file's extension.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub optional_suffix: Option<String>,
    /// The plan only copies from it. Its version is checked, but the change is not traced as a change to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub is_source: bool,
}

impl Target {
    pub fn new(key: impl Into<String>, label: impl Into<String>, version: Option<String>) -> Self {
        Self { key: key.into(), label: label.into(), version, optional_suffix: None, is_source: false }
    }

    pub(crate) fn has_same_version(&self, other: &Self) -> bool {
        self.key == other.key && self.version == other.version
    }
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
    // The card offers to add this host to those that may be fetched from without asking.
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
    /// It goes outside if its tool's traits say so.
    #[default]
    ByTraits,
    /// It goes only to a host that the owner's settings allow.
    Allowed,
    /// It goes only to its own server's address, so outside text from that same server does not count.
    OwnServer,
    /// It goes to something that will later act on its words, such as an agent.
    Onward,
}

/// An argument that the owner may correct on the card.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Editable {
    pub name: String,
    pub label: String,
    /// The value that the change will use, which may be a default that the arguments did not give.
    pub value: String,
    pub is_long: bool,
    /// Another argument that says the same in another form. It is removed when only this one is corrected.
    pub replaces: Option<String>,
    /// If there are any, the owner chooses how many of each, and the value is the JSON of a list of `{lineId, quantity}`.
    #[serde(default)]
    pub lines: Vec<EditableLine>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct EditableLine {
    pub id: String,
    pub name: String,
    pub quantity: u32,
    pub most: u32,
}

impl Editable {
    pub fn new(name: &str, label: &str, value: &str) -> Self {
        Self {
            name: name.into(),
            label: label.into(),
            value: value.into(),
            is_long: false,
            replaces: None,
            lines: Vec::new(),
        }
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
    /// The tool's own records show an earlier change that this one may repeat, so no rule and no batch decides it.
    #[serde(default)]
    pub may_repeat: bool,
    /// What targets will hold afterwards, for the [`Overlay`](super::Overlay) of the plans that follow.
    #[serde(skip)]
    pub leaves: Vec<(String, Contents)>,
    #[serde(skip)]
    pub rewrites: Vec<Rewrite>,
    /// A sentence on what the plan would damage or leak if its caller were misled. When this is set, the call asks the
    /// owner if its caller has read outside text.
    #[serde(skip)]
    pub harm: Option<String>,
    /// The mail address of the person whom the change is for, such as the buyer of an order. A run that acts on mail
    /// from others asks the owner, with a warning.
    #[serde(skip)]
    pub on_behalf_of: Option<String>,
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
            may_repeat: false,
            leaves: Vec::new(),
            rewrites: Vec::new(),
            harm: None,
            on_behalf_of: None,
        }
    }

    pub fn target(mut self, key: impl Into<String>, label: impl Into<String>, version: Option<String>) -> Self {
        self.targets.push(Target::new(key, label, version));
        self
    }

    /// Names something that the plan copies from. The request goes stale if that changes.
    pub fn source(mut self, key: impl Into<String>, label: impl Into<String>, version: String) -> Self {
        self.targets.push(Target { is_source: true, ..Target::new(key, label, Some(version)) });
        self
    }

    pub(crate) fn target_keys(&self) -> Vec<String> {
        self.targets.iter().map(|target| target.key.clone()).collect()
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

    /// Asks, because this call may be a duplicate.
    pub fn may_repeat(self, reason: impl Into<String>) -> Self {
        Self { may_repeat: true, ..self.ask(reason) }
    }

    pub fn already_allowed(self) -> Self {
        Self { consent: Consent::Given, reach: Reach::Allowed, ..self }
    }

    pub(crate) fn into_json(self) -> Result<Plan>
    where
        Change: Serialize,
    {
        let Self {
            change,
            preview,
            targets,
            facts,
            consent,
            irreversible,
            reach,
            editable,
            may_repeat,
            leaves,
            rewrites,
            harm,
            on_behalf_of,
        } = self;
        let change = serde_json::to_value(change)?;
        Ok(Plan {
            change,
            preview,
            targets,
            facts,
            consent,
            irreversible,
            reach,
            editable,
            may_repeat,
            leaves,
            rewrites,
            harm,
            on_behalf_of,
        })
    }
}

impl Plan {
    /// Says what has changed since this plan was shown, judging by a `fresh` plan of the same call.
    pub(crate) fn outdated_by(&self, fresh: &Self) -> Option<String> {
        let absent_from =
            |plan: &Self, target: &Target| !plan.targets.iter().any(|other| other.has_same_version(target));
        let changed = (self.targets.iter().find(|target| absent_from(fresh, target)))
            .or(fresh.targets.iter().find(|target| absent_from(self, target)));
        match changed {
            Some(target) => Some(format!("Since then, {} has changed.", target.label)),
            None => (fresh.irreversible && !self.irreversible).then(|| "It could no longer be undone.".into()),
        }
    }

    /// Makes a plan whose preview just lists the arguments, for tools that cannot describe their effect any better.
    pub fn of_arguments(title: &str, arguments: &Value) -> Self {
        let fields = arguments.as_object().into_iter().flatten();
        let preview = fields.fold(Preview::new(title, ""), |preview, (name, value)| match value {
            Value::String(text) => preview.text(name, text),
            other => preview.text(name, other),
        });
        Self::new(arguments.clone(), preview)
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

/// What a tool finds when it looks for an effect whose outcome is unknown. The owner still decides.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Evidence {
    pub happened: bool,
    /// What was found and where, in a sentence.
    pub words: String,
}
