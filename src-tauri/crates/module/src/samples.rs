//! What a module implements to take part in `salver demo`.

use async_trait::async_trait;
use salver_core::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

#[async_trait]
pub trait Samples: Send + Sync {
    async fn add(&self) -> Result<SamplesChange>;

    /// Removes the sample data. The owner's own data stays, and so does a sample that they have changed.
    async fn remove(&self) -> Result<SamplesChange>;
}

#[derive(Default, Serialize, Deserialize, TS)]
pub struct SamplesChange {
    /// For the owner, a line each.
    pub notes: Vec<String>,
    /// What `salver demo --json` prints.
    #[ts(type = "Record<string, unknown>")]
    pub facts: Map<String, Value>,
}

impl SamplesChange {
    pub fn noting(note: impl Into<String>) -> Self {
        Self { notes: vec![note.into()], facts: Map::new() }
    }

    pub fn with_fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts.insert(name.to_owned(), value.into());
        self
    }
}
