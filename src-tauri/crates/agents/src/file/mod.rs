//! An agent's file as text: reading it, checking it and changing one key. Nothing here touches the disk.

mod check;
mod compare;
mod header;
pub(crate) mod prompt;
mod read;
#[cfg(test)]
mod tests;
mod when;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::check::{Report, Timetable};
pub(crate) use self::check::{Toolset, check};
pub(crate) use self::compare::differences;
pub(crate) use self::header::{set_key, set_prompt};
pub(crate) use self::read::valid_id;
pub use self::read::{Parsed, read};
pub use self::when::When;
use crate::schedule::Schedule;

#[derive(Debug, Clone, PartialEq)]
pub struct Agent {
    pub id: String,
    pub description: String,
    pub enabled: bool,
    pub schedule: Option<Schedule>,
    pub when: Vec<When>,
    /// Whether it gets a run once its requests have been decided.
    pub follow_up: bool,
    /// Whether each run gets the mail of one sender, and sees only their orders.
    pub per_sender: bool,
    pub tools: Vec<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub max_turns: Option<u32>,
    pub max_cost_usd: Option<Decimal>,
    pub max_run_tokens: Option<u64>,
    pub timeout_minutes: Option<f64>,
    /// Its lines end in plain line feeds, and its variables are not yet filled in.
    pub prompt: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The file must be mended.
    Error,
    /// It may not do what was meant, or cannot run until something is set up.
    Warning,
    Hint,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "AgentFinding")]
pub struct Finding {
    /// Counted from 1.
    pub line: usize,
    pub severity: Severity,
    pub message: String,
}

impl Severity {
    pub(crate) fn at(self, line: usize, message: impl Into<String>) -> Finding {
        Finding { line, severity: self, message: message.into() }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

pub fn first_error(findings: &[Finding]) -> Option<&Finding> {
    findings.iter().find(|finding| finding.severity == Severity::Error)
}
