//! The model: where it is, what it costs, and a thin streaming client of the Messages API.

mod client;
mod fault;
mod price;
mod reply;

use std::collections::BTreeMap;

use salver_core::secrets::SecretRef;
use salver_core::settings::Values;
use salver_core::{Code, Error, Result};
use serde::Deserialize;

pub use self::client::{Client, ListedModel};
pub(crate) use self::fault::FaultKind;
pub use self::price::{Price, Usage};
pub(crate) use self::reply::{Reply, ToolUse};

pub const ANTHROPIC_URL: &str = "https://api.anthropic.com";

/// `[model]` in the settings.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub base_url: String,
    pub default: String,
    pub api_key: Option<SecretRef>,
    /// These come before the built-in ones.
    pub prices: BTreeMap<String, Price>,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            base_url: ANTHROPIC_URL.into(),
            default: "claude-sonnet-5-6".into(),
            api_key: None,
            prices: BTreeMap::new(),
        }
    }
}

impl ModelSettings {
    pub fn of(settings: &Values) -> Result<Self> {
        let absent =
            || Error::new(Code::NotSetUp, "No model is set up. Add one under Connections, or [model] in salver.toml.");
        let read: Self = settings.section("model")?.ok_or_else(absent)?;
        read.prices.iter().try_for_each(|(model, price)| price.check(model))?;
        Ok(read)
    }

    /// `None` is unpriced, which is not free.
    pub fn price(&self, model: &str) -> Option<Price> {
        self.prices.get(model).or_else(|| price::BUILT_IN.get(model)).cloned()
    }
}
