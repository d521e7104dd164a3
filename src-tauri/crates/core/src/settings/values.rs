//! The settings that the core reads. Servers read their own sections through [`Values::section`].

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::clock::{Ages, DAY, HOUR, MINUTE, Millis};
use crate::{Code, Error, Result, suggest};

/// The top-level names that the core reads.
const NAMES: [&str; 11] = [
    "port",
    "paused",
    "disabled_servers",
    "approvals",
    "journal",
    "exports",
    "limits",
    "window",
    "policy",
    "secrets",
    "agents",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    Allow,
    Ask,
    Deny,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Approvals {
    pub hold_seconds: f64,
    pub expire_hours: f64,
    /// How long outside text that a client has read counts against all its calls.
    pub distrust_minutes: f64,
}

impl Default for Approvals {
    fn default() -> Self {
        Self { hold_seconds: 45.0, expire_hours: 72.0, distrust_minutes: 30.0 }
    }
}

impl Approvals {
    pub fn hold(&self) -> Duration {
        Duration::from_secs_f64(self.hold_seconds)
    }

    pub fn distrust(&self) -> Millis {
        (self.distrust_minutes * MINUTE as f64) as Millis
    }

    pub fn lifetime(&self) -> Millis {
        (self.expire_hours * HOUR as f64) as Millis
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// 0 keeps everything.
    pub keep_days: u32,
    /// 0 for no limit.
    pub max_megabytes: u32,
}

impl Retention {
    /// Records with an earlier timestamp than this are deleted.
    pub fn cutoff(&self, ages: &Ages) -> Millis {
        if self.keep_days == 0 { Millis::MIN } else { ages.cutoff(i64::from(self.keep_days) * DAY) }
    }

    pub fn most_bytes(&self) -> i64 {
        if self.max_megabytes == 0 { i64::MAX } else { i64::from(self.max_megabytes) << 20 }
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self { keep_days: 365, max_megabytes: 4096 }
    }
}

/// These limits apply to each client and each agent separately.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub calls_per_second: u32,
    pub pending_approvals: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { calls_per_second: 1000, pending_approvals: 500 }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Window {
    pub theme: Theme,
    pub first_run_done: bool,
}

/// The one key of `[agents]` that is needed outside the agents crate, because no tool may write to that folder.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct AgentsPlace {
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default)]
pub struct Values {
    pub port: u16,
    pub paused: bool,
    pub disabled_servers: Vec<String>,
    pub approvals: Approvals,
    pub journal: Retention,
    pub exports: Retention,
    pub limits: Limits,
    pub window: Window,
    pub agents: AgentsPlace,
    pub policy: BTreeMap<String, Policy>,
    /// The file that these were read from.
    #[serde(skip)]
    pub(super) text: String,
    #[serde(skip)]
    tables: serde_json::Map<String, serde_json::Value>,
}

impl Default for Values {
    fn default() -> Self {
        Self {
            port: 7258,
            paused: false,
            disabled_servers: Vec::new(),
            approvals: Approvals::default(),
            journal: Retention::default(),
            exports: Retention::default(),
            limits: Limits::default(),
            window: Window::default(),
            agents: AgentsPlace::default(),
            policy: BTreeMap::new(),
            text: String::new(),
            tables: serde_json::Map::new(),
        }
    }
}

impl Values {
    pub fn parse(text: &str) -> Result<Self> {
        let body = text.trim_start_matches('\u{feff}');
        let located = |cause: toml_edit::de::Error| {
            let before = cause.span().and_then(|span| body.get(..span.start));
            let line = before.map(|before| format!(", line {}", before.matches('\n').count() + 1));
            Error::invalid(format!("salver.toml{}: {}", line.unwrap_or_default(), cause.message().trim()))
        };
        let values: Self = toml_edit::de::from_str(body).map_err(located)?;
        within("approvals.hold_seconds", values.approvals.hold_seconds, 0.0, 86_400.0)?;
        within("approvals.expire_hours", values.approvals.expire_hours, 0.0001, 87_600.0)?;
        within("approvals.distrust_minutes", values.approvals.distrust_minutes, 0.0, 525_600.0)?;
        within("limits.calls_per_second", values.limits.calls_per_second.into(), 1.0, 1e9)?;
        within("limits.pending_approvals", values.limits.pending_approvals.into(), 1.0, 1e9)?;
        Ok(Self { text: text.to_owned(), tables: toml_edit::de::from_str(body).map_err(located)?, ..values })
    }

    /// The settings to use when no good file has ever been read. The owner's port is then unknown, and the default one
    /// may belong to another Salver, so any free port is used.
    pub(super) fn paused() -> Self {
        Self { paused: true, port: 0, ..Self::default() }
    }

    /// The file's top-level names that are neither the core's nor among `sections`, each with a hint.
    pub fn unknown_names(&self, sections: &[&str]) -> Vec<(&str, String)> {
        let known = [&NAMES, sections].concat();
        let unknown = self.tables.keys().filter(|name| !known.contains(&name.as_str()));
        unknown.map(|name| (name.as_str(), suggest::hint(name, known.iter().copied()))).collect()
    }

    /// The whole file.
    pub(crate) fn tables(&self) -> &serde_json::Map<String, serde_json::Value> {
        &self.tables
    }

    pub fn has_section(&self, name: &str) -> bool {
        self.tables.contains_key(name)
    }

    /// A server's own table, or `None` when the file has none.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.tables.get(name).map(T::deserialize).transpose();
        parsed.map_err(|cause| Error::new(Code::NotSetUp, format!("salver.toml, [{name}]: {cause}")))
    }
}

fn within(key: &str, value: f64, least: f64, most: f64) -> Result<()> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Error::invalid(format!("salver.toml: {key} is {value}, but must be from {least} to {most}")))
}
