//! The providers under Connections: the address, the key and the price of each.

use async_trait::async_trait;
use rust_decimal::Decimal;
use salver_core::secrets::{Destination, Secret};
use salver_core::settings::Edit;
use salver_core::{Error, Result, Services};
use salver_module::connection::{Account, Connection, Finding, Words};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::client::Client;
use super::providers::{Api, Provider, SECTION, check_name, table_of};
use super::{ModelSettings, Target, probe};

/// How the names begin under which keys that are typed in the window are kept.
const SECRETS: [&str; 3] = ["anthropic", "model", "model-"];

pub struct ModelConnection(pub Services);

#[derive(Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ModelForm", optional_fields)]
pub struct Form {
    /// Absent for the provider of `[model]` itself.
    name: Option<String>,
    /// Refuses to take the place of a provider that has this name.
    is_new: Option<bool>,
    /// Whether agents that name no model use it. Without it, that stays as it is.
    is_default: Option<bool>,
    api: Option<Api>,
    base_url: String,
    model: String,
    /// Without it, the key that the settings point to stays, unless the address changes.
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    key: Option<Secret>,
    workspace_id: Option<String>,
    context_tokens: Option<u32>,
    max_reply_tokens: Option<u32>,
    /// For `model`, in place of the built-in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    price: Option<ModelPrice>,
}

/// US dollars for a million tokens.
#[derive(Serialize, Deserialize, TS)]
pub struct ModelPrice {
    #[ts(type = "string")]
    input: Decimal,
    #[ts(type = "string")]
    output: Decimal,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ModelDetails")]
pub struct Details {
    has_key: bool,
}

#[async_trait]
impl Connection for ModelConnection {
    const ID: &'static str = SECTION;
    type Form = Form;
    type Details = Details;

    fn words(&self) -> Words {
        Words {
            title: "Model for agents".into(),
            list: "Model for agents".into(),
            noun: "model".into(),
            when_empty: "None yet. Only agents need one: a key of Anthropic, OpenAI or OpenRouter, or a model on this \
                         computer."
                .into(),
            check: "model".into(),
            has_many: true,
            server: None,
            copy: None,
        }
    }

    async fn list(&self) -> Result<Vec<Account<Form, Details>>> {
        let settings = self.stored()?;
        let account = |(name, provider): (&String, &Provider)| {
            let is_default = *name == settings.default_provider;
            let form = Form::of(name, provider, is_default);
            let target = form.target(Some(provider));
            let account = Account {
                name: target.label(),
                summary: format!("{} · {}", provider.address(), price_in_words(&target)),
                badge: (is_default && settings.providers.len() > 1).then(|| "Default".into()),
                ..Account::new(name, form, &removal_in_words(&settings, name))
            };
            account.with_details(Details { has_key: provider.api_key.is_some() })
        };
        Ok(settings.providers.iter().map(account).collect())
    }

    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let (client, target) = self.open(&form, &self.stored()?).await?;
        Ok(vec![probe::test(client, target).await?])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        let destination = |provider: Provider| Some((provider.api_key.clone()?, provider.address().to_owned()));
        self.stored().unwrap_or_default().providers.into_values().filter_map(destination).collect()
    }

    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        if form.model.trim().is_empty() {
            return Err(Error::invalid("Name a model. Test lists the choices."));
        }
        let mut saving = self.0.secrets.begin_save().await?;
        let settings = ModelSettings::as_written(&saving.settings)?;
        let (_, Target { name, provider, model, .. }) = self.open(&form, &settings).await?;
        if form.is_new == Some(true) && settings.providers.contains_key(&name) {
            return Err(Error::conflict("There is a provider of that name already. Choose another name."));
        }
        let table = table_of(&name);
        let key = |last| [table.as_slice(), &[last]].concat();
        let values = [
            ("api", if provider.api == Api::default() { Value::Null } else { json!(provider.api) }),
            ("base_url", json!(provider.base_url)),
            ("default", json!(model)),
            ("workspace_id", json!(provider.workspace_id)),
            ("context_tokens", json!(provider.context_tokens)),
            ("max_reply_tokens", json!(provider.max_reply_tokens)),
        ];
        let mut edits: Vec<_> = values.iter().map(|(last, value)| Edit::set_json(&key(*last), value)).collect();
        for (side, dollars) in form.price.iter().flat_map(|price| [("input", price.input), ("output", price.output)]) {
            let dollars = f64::try_from(dollars).ok().filter(|dollars| (0.0..=100_000.0).contains(dollars));
            let dollars = dollars.ok_or_else(|| Error::invalid("A price is from 0 to 100000 dollars."))?;
            edits.push(Edit::set_number(&[table.as_slice(), &["prices", &model, side]].concat(), dollars));
        }
        match form.is_default {
            Some(true) if !name.is_empty() => edits.push(Edit::set(&[SECTION, "default_provider"], &name)),
            Some(wanted) if wanted != (name == settings.default_provider) => {
                edits.push(Edit::remove(&[SECTION, "default_provider"]));
            }
            _ => {}
        }
        if let Some(secret) = form.key {
            // The main provider's table holds the others', whose keys must keep their names.
            saving.typed.rewrites(&table.join("."));
            let others = settings.providers.iter().filter(|(other, _)| **other != name);
            let in_use = others.filter_map(|(_, other)| Some(other.api_key.as_ref()?.stored_name()?.to_owned()));
            saving.typed.reserve_names(in_use);
            let stem = match (name.as_str(), provider.api) {
                ("", Api::Anthropic) => "anthropic".to_owned(),
                ("", Api::Openai) => "model".to_owned(),
                (name, _) => format!("model-{name}"),
            };
            edits.push(Edit::set_secret(&key("api_key"), &saving.typed.add(&stem, secret, &[provider.address()])));
        } else if provider.api_key.is_none() {
            edits.push(Edit::remove(&key("api_key")));
        }
        saving.replaces(SECTION, &SECRETS);
        saving.finish(SECTION, edits).await?;
        Ok(Vec::new())
    }

    async fn remove(&self, name: &str) -> Result<()> {
        let mut saving = self.0.secrets.begin_save().await?;
        let settings = ModelSettings::as_written(&saving.settings)?;
        if !settings.providers.contains_key(name) {
            return Err(Error::not_found("That model is no longer set up."));
        }
        let edits = if settings.providers.len() == 1 {
            vec![Edit::remove(&[SECTION])]
        } else if name.is_empty() {
            let table = saving.settings.section::<Map<String, Value>>(SECTION)?.unwrap_or_default();
            let own = table.keys().map(String::as_str).filter(|key| !["providers", "default_provider"].contains(key));
            own.map(|key| Edit::remove(&[SECTION, key])).collect()
        } else {
            let choice = (name == settings.default_provider).then(|| Edit::remove(&[SECTION, "default_provider"]));
            choice.into_iter().chain([Edit::remove(&table_of(name))]).collect()
        };
        saving.replaces(SECTION, &SECRETS);
        saving.finish(SECTION, edits).await
    }
}

impl ModelConnection {
    fn stored(&self) -> Result<ModelSettings> {
        ModelSettings::as_written(&self.0.settings.current())
    }

    /// Checks a form, and contacts nothing.
    async fn open(&self, form: &Form, settings: &ModelSettings) -> Result<(Client, Target)> {
        let name = form.name.as_deref().map(str::trim);
        name.map(check_name).transpose()?;
        let target = form.target(settings.providers.get(name.unwrap_or_default()));
        if let Some(rule) = (Provider { prices: Default::default(), ..target.provider.clone() }).broken_rule() {
            return Err(Error::invalid(format!("Under More settings, {rule}.")));
        }
        Ok((Client::open(&self.0, &target.provider, form.key.clone()).await?, target))
    }
}

impl Form {
    fn of(name: &str, provider: &Provider, is_default: bool) -> Self {
        Self {
            name: (!name.is_empty()).then(|| name.to_owned()),
            is_default: Some(is_default),
            api: Some(provider.api),
            base_url: provider.address().to_owned(),
            model: provider.default_model().unwrap_or_default().to_owned(),
            workspace_id: provider.workspace_id.clone(),
            context_tokens: provider.context_tokens,
            max_reply_tokens: provider.max_reply_tokens,
            ..Self::default()
        }
    }

    /// The stored provider's key is kept only for the address that it was given for.
    fn target(&self, stored: Option<&Provider>) -> Target {
        let (base_url, model) = (self.base_url.trim(), self.model.trim());
        let provider = Provider {
            api: self.api.unwrap_or_default(),
            base_url: Some(base_url.to_owned()),
            default: Some(model.to_owned()),
            api_key: stored.filter(|stored| stored.address() == base_url).and_then(|stored| stored.api_key.clone()),
            workspace_id: self.workspace_id.as_deref().map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned),
            context_tokens: self.context_tokens,
            max_reply_tokens: self.max_reply_tokens,
            prices: stored.map(|stored| stored.prices.clone()).unwrap_or_default(),
        };
        let name = self.name.as_deref().unwrap_or_default().trim().to_owned();
        Target { name, provider, model: model.to_owned(), is_named: true }
    }
}

fn removal_in_words(settings: &ModelSettings, name: &str) -> String {
    let main = settings.providers.get("").filter(|_| !name.is_empty());
    let then = match main {
        _ if settings.providers.len() == 1 => "No agent can run until you add a model.".to_owned(),
        Some(main) if name == settings.default_provider => {
            format!("Agents that name it cannot run, and those that name no model will use {}.", main.address())
        }
        _ => "Agents that use it cannot run until you give them another model.".to_owned(),
    };
    format!("Salver forgets its key and its prices. {then}")
}

fn price_in_words(target: &Target) -> String {
    let Some(price) = target.price() else { return "Unpriced".into() };
    let lead = match (target.own_price(), target.provider.api) {
        (Some(_), _) => "",
        (None, Api::Anthropic) => "Unpriced, so counted at the dearest known: ",
        (None, Api::Openai) => "Counted at the cost that the server reports, or else at the dearest known: ",
    };
    let dollars = |amount: Decimal| format!("${amount:.*}", amount.normalize().scale().max(2) as usize);
    format!("{lead}{} in and {} out for a million tokens", dollars(price.input), dollars(price.output))
}
