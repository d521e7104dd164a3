//! The model: where it is, what it costs, and a thin streaming client of the Messages API.

mod client;
mod fault;
mod price;
mod reply;

use std::collections::BTreeMap;
use std::net::IpAddr;

use reqwest::Url;
use salver_core::secrets::{Destination, SecretRef};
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

    /// What a model's tokens count at. One with no price of its own may bill at any rate if it is on another machine,
    /// so it counts at the dearest that is known. `None` is an unpriced model on this machine.
    pub fn price(&self, model: &str) -> Option<Price> {
        let dearest = || {
            let known = self.prices.keys().chain(price::BUILT_IN.keys()).filter_map(|name| self.own_price(name));
            known.max_by_key(|price| (price.input + price.output, price.cache_read()))
        };
        self.own_price(model).or_else(|| if is_on_this_machine(&self.base_url) { None } else { dearest() })
    }

    pub fn own_price(&self, model: &str) -> Option<Price> {
        self.prices.get(model).or_else(|| price::BUILT_IN.get(model)).cloned()
    }
}

/// Where the settings send the model's key.
pub fn secret_destinations(settings: &Values) -> Vec<Destination> {
    let Ok(Some(model)) = settings.section::<ModelSettings>("model") else { return Vec::new() };
    model.api_key.map(|key| (key, model.base_url)).into_iter().collect()
}

/// By the address alone: no name is looked up.
fn is_on_this_machine(base_url: &str) -> bool {
    let Ok(url) = Url::parse(base_url.trim()) else { return false };
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output_price(base_url: &str, more: &str) -> Option<String> {
        let values = Values::parse(&format!("[model]\nbase_url = {base_url:?}\n{more}")).unwrap();
        ModelSettings::of(&values).unwrap().price("unlisted").map(|price| price.output.to_string())
    }

    #[test]
    fn an_unpriced_model_elsewhere_counts_at_the_dearest_price() {
        for here in ["http://127.0.0.1:8080", " http://LOCALHOST:1/v1", "http://[::1]:1", "http://127.1"] {
            assert_eq!(output_price(here, ""), None, "{here}");
        }
        for away in ["http://192.0.2.7:8080", "https://localhost.example.test", "https://localhost@example.test"] {
            assert_eq!(output_price(away, "").as_deref(), Some("50"), "{away}");
        }
        let priced = |price: &str| output_price("https://example.test", &format!("[model.prices]\n{price}"));
        assert_eq!(priced("other = { input = 30, output = 180 }").as_deref(), Some("180"));
        assert_eq!(priced("unlisted = { input = 0, output = 0 }").as_deref(), Some("0"));
    }
}
