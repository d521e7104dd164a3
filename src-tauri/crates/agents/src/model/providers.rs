//! `[model]` in the settings: the providers, and which of them an agent's `model` means.

use std::collections::BTreeMap;
use std::net::IpAddr;

use reqwest::Url;
use salver_core::secrets::SecretRef;
use salver_core::settings::Values;
use salver_core::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::price::{BUILT_IN, Price};

pub(super) const SECTION: &str = "model";
pub(super) const ANTHROPIC_URL: &str = "https://api.anthropic.com";
pub(super) const OPENAI_URL: &str = "https://api.openai.com/v1";
/// What an agent's `model` calls the provider of `[model]` itself. In the code, that provider's name is empty.
const MAIN: &str = "main";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ModelApi")]
pub enum Api {
    /// The Messages API.
    #[default]
    Anthropic,
    /// Chat Completions.
    Openai,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Provider {
    pub api: Api,
    pub base_url: Option<String>,
    pub default: Option<String>,
    pub api_key: Option<SecretRef>,
    pub workspace_id: Option<String>,
    pub context_tokens: Option<u32>,
    pub max_reply_tokens: Option<u32>,
    /// These take precedence over the built-in prices.
    pub prices: BTreeMap<String, Price>,
}

impl Provider {
    pub fn address(&self) -> &str {
        self.base_url.as_deref().unwrap_or(match self.api {
            Api::Anthropic => ANTHROPIC_URL,
            Api::Openai => OPENAI_URL,
        })
    }

    pub fn default_model(&self) -> Option<&str> {
        self.default.as_deref().or((self.api == Api::Anthropic).then_some("claude-sonnet-5-6"))
    }

    /// Judges by the address alone, and looks up no name.
    pub fn is_on_this_machine(&self) -> bool {
        let Ok(url) = Url::parse(self.address().trim()) else { return false };
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
    }

    /// The first rule that its values break.
    pub(super) fn broken_rule(&self) -> Option<String> {
        let rules = [
            ("context_tokens must be 1024 or more", self.context_tokens.is_none_or(|tokens| tokens >= 1024)),
            ("max_reply_tokens must be 256 or more", self.max_reply_tokens.is_none_or(|tokens| tokens >= 256)),
            ("workspace_id is only for api = \"anthropic\"", self.workspace_id.is_none() || self.api == Api::Anthropic),
        ];
        let unsound = self.prices.iter().find(|(_, price)| !price.is_sound());
        let price_rule = unsound.map(|(model, _)| format!("each price of {model} must be from 0 to 100000"));
        rules.into_iter().find(|(_, holds)| !holds).map(|(rule, _)| rule.to_owned()).or(price_rule)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ModelSettings {
    /// By name. That of `[model]` itself has the empty name.
    pub providers: BTreeMap<String, Provider>,
    /// The name of the provider for agents that name no model.
    pub default_provider: String,
}

impl ModelSettings {
    pub fn of(settings: &Values) -> Result<Self> {
        let read = Self::as_written(settings)?;
        if read.providers.is_empty() {
            return Err(not_set_up("No model is set up. Add one under Connections, or [model] in salver.toml."));
        }
        for (name, provider) in &read.providers {
            if let Some(rule) = provider.broken_rule() {
                return Err(fault_in(name, rule));
            }
        }
        Ok(read)
    }

    /// Leaves the values unchecked, so that the form can show and mend them.
    pub(super) fn as_written(settings: &Values) -> Result<Self> {
        let Some(mut table) = settings.section::<Map<String, Value>>(SECTION)? else { return Ok(Self::default()) };
        let named: Option<Map<String, Value>> = read("", table.remove("providers").unwrap_or_default())?;
        let default_provider: Option<String> = read("", table.remove("default_provider").unwrap_or_default())?;
        let mut providers = BTreeMap::new();
        for (name, provider) in named.unwrap_or_default() {
            check_name(&name).map_err(|error| fault_in(&name, error.message))?;
            providers.insert(name.clone(), read(&name, provider)?);
        }
        if !table.is_empty() || providers.is_empty() {
            providers.insert(String::new(), read("", table.into())?);
        }
        Ok(Self { providers, default_provider: default_provider.filter(|name| name != MAIN).unwrap_or_default() })
    }

    /// `wanted` is an agent's `model`: `PROVIDER/MODEL`, `PROVIDER`, or a model of the main provider.
    pub fn target(&self, wanted: Option<&str>) -> Result<Target> {
        let wanted = wanted.map(str::trim);
        let (first, rest) = wanted.and_then(|it| it.split_once('/')).unwrap_or((wanted.unwrap_or_default(), ""));
        let named = Some(rest).filter(|model| !model.is_empty());
        let has_main = self.providers.contains_key("");
        let (name, model, is_named) = match first {
            _ if wanted.is_none() => (&*self.default_provider, None, true),
            MAIN if self.providers.keys().any(|name| !name.is_empty()) => ("", named, true),
            name if !name.is_empty() && self.providers.contains_key(name) => (name, named, true),
            _ if has_main => ("", wanted, false),
            _ => (&*self.default_provider, wanted, false),
        };
        let provider = self.providers.get(name).ok_or_else(|| match name {
            "" => {
                not_set_up("No provider is the default. Make one so under Connections, or write model: PROVIDER/MODEL.")
            }
            name => fault_in("", format!("default_provider is {name}, but there is no [model.providers.{name}]")),
        })?;
        let model = model.or(provider.default_model()).ok_or_else(|| fault_in(name, "default must name a model"))?;
        Ok(Target { name: name.to_owned(), provider: provider.clone(), model: model.to_owned(), is_named })
    }

    /// What an agent's `model` must say for this model of this provider.
    pub(super) fn spelling(&self, name: &str, model: &str) -> String {
        let reads_back = self.target(Some(model)).is_ok_and(|target| target.name.is_empty() && !target.is_named);
        match name {
            "" if reads_back => model.to_owned(),
            "" => format!("{MAIN}/{model}"),
            name => format!("{name}/{model}"),
        }
    }
}

/// One model of one provider.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    /// The provider's name.
    pub name: String,
    pub provider: Provider,
    pub model: String,
    /// False if the provider was taken only because the agent's `model` begins with the name of no other.
    pub is_named: bool,
}

impl Target {
    pub fn label(&self) -> String {
        if self.name.is_empty() { self.model.clone() } else { format!("{}/{}", self.name, self.model) }
    }

    /// The price at which the model's tokens are counted. An unpriced model on another machine may bill at any rate, so
    /// it counts at the dearest known price. An unpriced model on this machine gives `None`.
    pub fn price(&self) -> Option<Price> {
        let dearest = || {
            let known = self.provider.prices.keys().chain(BUILT_IN.keys()).filter_map(|model| self.price_of(model));
            known.max_by_key(|price| (price.input + price.output, price.cache_read()))
        };
        self.own_price().or_else(|| if self.provider.is_on_this_machine() { None } else { dearest() })
    }

    /// The price that the settings or the built-in table give this very model.
    pub fn own_price(&self) -> Option<Price> {
        self.price_of(&self.model)
    }

    fn price_of(&self, model: &str) -> Option<Price> {
        self.provider.prices.get(model).or_else(|| BUILT_IN.get(model)).cloned()
    }

    /// For an agent's check: how the model is counted, if it has no price.
    pub fn price_hint(&self) -> Option<String> {
        let (model, table) = (self.label(), table_of(&self.name).join("."));
        self.own_price().is_none().then(|| match self.price() {
            Some(Price { input, output, .. }) => format!(
                "{model} has no price, so unless its server reports the cost it counts at the dearest known: ${input} \
                 in and ${output} out for a million tokens. Give it its own under [{table}.prices]."
            ),
            None => format!(
                "{model} has no price and is on this machine, so only the caps on turns, time and tokens bind it."
            ),
        })
    }

    /// For an agent's check, which contacts no server. A run goes by what the server says.
    pub fn effort_hint(&self, effort: &str) -> Option<String> {
        let model = &self.model;
        if model.starts_with("claude-haiku-4-5") {
            return Some(format!("{model} has no effort levels, so this is left out."));
        }
        let lacks_level = effort == "xhigh" && model.starts_with("claude-") && model.ends_with("-4-6");
        lacks_level.then(|| format!("{model} has no effort xhigh, so it gets high."))
    }
}

/// The keys that lead to a provider's table.
pub(super) fn table_of(name: &str) -> Vec<&str> {
    if name.is_empty() { vec![SECTION] } else { vec![SECTION, "providers", name] }
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.len() <= 32
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_plain && name != MAIN {
        return Ok(());
    }
    Err(Error::invalid(
        "A provider's name is up to 32 letters, digits, - and _. It starts with a letter, and is not main.",
    ))
}

fn read<T: DeserializeOwned>(name: &str, value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|cause| fault_in(name, cause))
}

fn fault_in(name: &str, fault: impl std::fmt::Display) -> Error {
    not_set_up(format!("salver.toml, [{}]: {fault}", table_of(name).join(".")))
}

pub(super) fn not_set_up(message: impl Into<String>) -> Error {
    Error::new(Code::NotSetUp, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(settings: &str, wanted: Option<&str>) -> Result<Target> {
        ModelSettings::of(&Values::parse(settings).unwrap())?.target(wanted)
    }

    #[test]
    fn an_unpriced_model_elsewhere_counts_at_the_dearest_price() {
        let output_price = |base_url: &str, more: &str| {
            let target = target(&format!("[model]\nbase_url = {base_url:?}\n{more}"), Some("unlisted")).unwrap();
            target.price().map(|price| price.output.to_string())
        };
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

    #[test]
    fn an_agent_names_a_provider_a_model_or_both() {
        const LOCAL: &str = "[model.providers.local]\napi = \"openai\"\ndefault = \"qwen3:8b\"\n";
        let both = format!("[model]\ndefault = \"one\"\n{LOCAL}");
        let chosen = format!("[model]\ndefault_provider = \"local\"\n{LOCAL}");
        let cases = [
            ("[model]", None, ("", "claude-sonnet-5-6")),
            ("[model]", Some("main/x"), ("", "main/x")),
            (&both, None, ("", "one")),
            (&both, Some("vendor/two"), ("", "vendor/two")),
            (&both, Some("/models/two.gguf"), ("", "/models/two.gguf")),
            (&both, Some("local"), ("local", "qwen3:8b")),
            (&both, Some("local/org/three"), ("local", "org/three")),
            (&both, Some("main/local/four"), ("", "local/four")),
            (&chosen, None, ("local", "qwen3:8b")),
            (&chosen, Some("five"), ("local", "five")),
        ];
        for (settings, wanted, expected) in cases {
            let target = target(settings, wanted).unwrap();
            assert_eq!((&*target.name, &*target.model), expected, "{wanted:?}");
        }
        let settings = ModelSettings::of(&Values::parse(&both).unwrap()).unwrap();
        assert_eq!([settings.spelling("", "a/b"), settings.spelling("", "local/b")], ["a/b", "main/local/b"]);
    }

    #[test]
    fn a_slip_in_the_settings_names_its_table() {
        let cases = [
            ("[model]\napi = \"chat\"", "[model]: unknown variant `chat`, expected `anthropic` or `openai`"),
            ("[model]\napi = \"openai\"", "[model]: default must name a model"),
            ("[model]\ndefault_provider = \"gone\"", "there is no [model.providers.gone]"),
            ("[model.providers.a]\ndefault = \"x\"", "No provider is the default"),
            ("[model.providers.a]\nurl = \"x\"", "[model.providers.a]: unknown field `url`"),
            ("[model.providers.a]\ncontext_tokens = 32", "[model.providers.a]: context_tokens must be 1024"),
            ("[model.providers.\"a/b\"]", "A provider's name is"),
        ];
        for (settings, cause) in cases {
            let message = target(settings, None).unwrap_err().message;
            assert!(message.contains(cause), "{message}");
        }
    }
}
