//! `[vault.meaning]` in the settings.

use std::path::PathBuf;
use std::time::Duration;

use salver_core::settings::Values;
use salver_core::{Code, Error, Result};
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Choice {
    pub enabled: bool,
    /// Where the owner keeps the model. Nothing is downloaded when this is set.
    pub folder: Option<PathBuf>,
    pub hub: String,
    idle_seconds: u32,
}

impl Default for Choice {
    fn default() -> Self {
        Self { enabled: false, folder: None, hub: "https://huggingface.co".into(), idle_seconds: 300 }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Section {
    meaning: Option<serde_json::Value>,
}

impl Choice {
    pub fn read(settings: &Values) -> Result<Self> {
        let Some(written) = settings.section::<Section>("vault")?.unwrap_or_default().meaning else {
            return Ok(Self::default());
        };
        Self::deserialize(written)
            .map_err(|cause| Error::new(Code::NotSetUp, format!("salver.toml, [vault.meaning]: {cause}")))
    }

    /// How long the model and the vectors stay in memory after their last use.
    pub fn idle_time(&self) -> Duration {
        Duration::from_secs(self.idle_seconds.max(1).into())
    }
}
