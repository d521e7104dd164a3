//! What a server last offered, and what of that the owner has accepted. Tools are listed from this, so that no server
//! has to run for a list, and a model never reads a description that the owner has not accepted.

use std::collections::BTreeMap;
use std::path::PathBuf;

use salver_core::home::Home;
use salver_core::server::{Prompt, Resource};
use salver_core::tool::Diff;
use salver_core::{Result, files, ids};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

/// A server's instructions reach the model as its descriptions do, so they are kept as a tool without a name.
pub const INSTRUCTIONS: &str = "";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub title: String,
    /// Definitions, by the server's own names.
    pub tools: Map<String, Value>,
    pub resources: Vec<Resource>,
    pub templates: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    /// What was left out, and why.
    pub notes: Vec<String>,
    /// Whether the server expects `initialize`. Remembering this saves probing it at each start.
    pub shakes_hands: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The version of the settings under which the offer was seen.
    pub settings: String,
    pub offer: Offer,
    pub accepted: BTreeMap<String, Value>,
}

/// A tool that waits for the owner to see how it has changed.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "HeldTool")]
pub struct Held {
    /// The server's own name for it. Empty for the server's instructions.
    pub id: String,
    /// Accepting names it, so that a later change is not accepted unseen.
    pub version: String,
    pub is_new: bool,
    pub diff: Diff,
}

impl Record {
    /// If the record is damaged, every tool is held for review, since nothing is known to have been accepted.
    pub async fn load(home: &Home, id: &str, settings: &str) -> Self {
        match tokio::fs::read(file(home, id)).await.map(|bytes| serde_json::from_slice(&bytes)) {
            Ok(Ok(record)) => record,
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Self::default(),
            _ => Self { settings: settings.to_owned(), ..Self::default() },
        }
    }

    pub async fn save(&self, home: &Home, id: &str) -> Result<()> {
        let (file, bytes) = (file(home, id), serde_json::to_vec(self)?);
        files::blocking(move || files::write_private(&file, &bytes)).await
    }

    pub async fn forget(home: &Home, id: &str) {
        let _ = tokio::fs::remove_file(file(home, id)).await;
    }

    /// Records a new offer. If the owner has changed the server's settings, new tools are accepted automatically. A
    /// tool whose definition has changed never is.
    pub fn with_offer(mut self, offer: Offer, settings: String) -> Self {
        if self.settings != settings {
            for (name, definition) in &offer.tools {
                self.accepted.entry(name.clone()).or_insert_with(|| definition.clone());
            }
        }
        Self { settings, offer, ..self }
    }

    pub fn held(&self) -> Vec<Held> {
        let changed = self.offer.tools.iter().filter(|(name, now)| self.accepted.get(*name) != Some(now));
        let held = |(name, now): (&String, &Value)| {
            let (before, label) = (self.accepted.get(name), if name.is_empty() { "Instructions" } else { name });
            let diff = Diff::between(label, &before.map(readable).unwrap_or_default(), &readable(now));
            Held { id: name.clone(), version: version(now), is_new: before.is_none(), diff }
        };
        changed.map(held).collect()
    }
}

pub fn version(definition: &Value) -> String {
    ids::digest(readable(definition))
}

/// Formats a definition for a diff. Texts keep their line breaks, so that the diff points to the line that changed.
fn readable(definition: &Value) -> String {
    let mut sorted = definition.clone();
    sorted.sort_all_objects();
    let part = |(name, value): (&String, &Value)| match value {
        Value::String(text) => format!("{name}: {}\n", text.replace('\n', "\n  ")),
        other => format!("{name}: {other:#}\n"),
    };
    sorted.as_object().into_iter().flatten().map(part).collect()
}

fn file(home: &Home, id: &str) -> PathBuf {
    home.data().join(format!("server-{id}.json"))
}
