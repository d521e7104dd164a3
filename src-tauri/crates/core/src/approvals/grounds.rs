//! On whose authority a request runs, and why it ran or asked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::clock::Millis;
use crate::tool::Preview;

/// Who or what lets a request run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Authority {
    /// Its tool's policy allows it.
    Policy,
    Rule {
        rule: RuleName,
        /// The rule allowed something that cannot be undone, so a repeat of the call gets this request's outcome.
        answers_repeats: bool,
    },
    /// It has a card, and runs only if the owner approves that.
    Owner,
    /// The owner made the change with no tool and no card.
    OwnerDirectly,
    /// The owner is taking back the change of this other request.
    Undo { request_id: String },
    /// The owner is applying what the rehearsal with this chain planned.
    Rehearsal { chain_id: String },
}

/// Why a request ran or asked, beyond its tool's policy, and what the owner changed in it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Grounds {
    /// The rule that let it run, or that made it ask.
    pub rule: Option<RuleName>,
    /// Why that rule asks.
    pub because: Option<String>,
    /// The outside text that keeps it from running by itself, latest first.
    pub read: Vec<Reading>,
    /// What the call would damage if that text has misled its caller. Absent when the risk is only where it sends.
    pub harm: Option<String>,
    /// A warning that the person whom it is for is not among those whose messages its caller acts on.
    pub doubt: Option<String>,
    /// When that text stops counting against a client's other conversations.
    pub distrusted_until: Option<Millis>,
    /// The owner's corrections, by argument.
    pub edits: BTreeMap<String, String>,
    /// The chain of the rehearsal that planned it. This is where that kind of authority is stored.
    pub rehearsal: Option<String>,
}

impl Grounds {
    /// Adds the doubt to a preview that is about to be shown. It is not stored there, since an edit replaces the plan.
    pub(crate) fn warn_on(&self, preview: Preview) -> Preview {
        self.doubt.iter().cloned().fold(preview, Preview::warning)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RuleName {
    pub id: String,
    pub words: String,
}

/// One occasion on which a caller was given outside text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OutsideReading")]
pub struct Reading {
    /// What was read, for people: "Read a message: em_3f9a".
    pub what: String,
    pub at: Millis,
    pub server: String,
    /// The chain that read it. That may be another chain, which passed it on.
    pub chain_id: String,
    pub call_id: Option<String>,
}
