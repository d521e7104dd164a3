//! The model under Connections: its address, its key and its price.

use async_trait::async_trait;
use rust_decimal::Decimal;
use salver_core::files::blocking;
use salver_core::secrets::{Destination, Secret};
use salver_core::settings::{Edit, Values};
use salver_core::{Error, Result, Services};
use salver_module::connection::{Account, Connection, Finding, Words};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Client, ModelSettings};

const SECTION: &str = "model";
/// The name under which a key that is typed in the window is kept.
const SECRET: &str = "anthropic";

pub struct ModelConnection(pub Services);

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ModelForm", optional_fields)]
pub struct Form {
    base_url: String,
    model: String,
    /// Without it, the key that the settings point to stays, unless the address changes.
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    key: Option<Secret>,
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
            when_empty: "None yet. Only agents need one: an Anthropic key, or a compatible server of your own.".into(),
            check: "model".into(),
            has_many: false,
            server: None,
            copy: None,
        }
    }

    fn usual_form(&self) -> Option<Form> {
        Some(Form::of(&ModelSettings::default()))
    }

    async fn list(&self) -> Result<Vec<Account<Form, Details>>> {
        const REMOVAL: &str = "Salver forgets its key and its prices. No agent can run until you add a model.";
        let Some(settings) = stored(&self.0.settings.current())? else { return Ok(Vec::new()) };
        let summary = format!("{} · {}", settings.base_url, price_in_words(&settings));
        let account = Account { summary, ..Account::new(&settings.default, Form::of(&settings), REMOVAL) };
        Ok(vec![account.with_details(Details { has_key: settings.api_key.is_some() })])
    }

    /// Listing a server's models proves the address and the key, and costs nothing.
    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let Some(models) = self.client(&form).await?.models().await? else {
            let message = "The server answers, but lists no models. Check the address, or run an agent to try it.";
            return Ok(vec![Finding::warning(message)]);
        };
        let (offers, wanted): (Vec<_>, _) = (models.into_iter().map(|model| model.id).collect(), form.model.trim());
        let count = format!("{} model{}", offers.len(), if offers.len() == 1 { "" } else { "s" });
        let finding = if offers.iter().any(|id| id == wanted) {
            Finding::success(format!("It works, and offers {count}."))
        } else {
            Finding::warning(format!("It works, but {wanted} is not among its {count}."))
        };
        Ok(vec![Finding { offers, ..finding }])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        let Ok(Some(model)) = stored(&self.0.settings.current()) else { return Vec::new() };
        model.api_key.map(|key| (key, model.base_url)).into_iter().collect()
    }

    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        let (base_url, model) = (form.base_url.trim(), form.model.trim());
        if model.is_empty() {
            return Err(Error::invalid("Name a model, such as claude-sonnet-5-6."));
        }
        let mut saving = self.0.secrets.begin_save().await?;
        self.client(&form).await?;
        let mut edits = vec![Edit::set(&[SECTION, "base_url"], base_url), Edit::set(&[SECTION, "default"], model)];
        for (name, dollars) in form.price.iter().flat_map(|price| [("input", price.input), ("output", price.output)]) {
            let dollars = f64::try_from(dollars).ok().filter(|dollars| (0.0..=100_000.0).contains(dollars));
            let dollars = dollars.ok_or_else(|| Error::invalid("A price is from 0 to 100000 dollars."))?;
            edits.push(Edit::set_number(&[SECTION, "prices", model, name], dollars));
        }
        if let Some(key) = form.key.clone() {
            saving.typed.rewrites(SECTION);
            edits.push(Edit::set_secret(&[SECTION, "api_key"], &saving.typed.add(SECRET, key, &[base_url])));
        } else if stored(&saving.settings)?.is_some_and(|settings| settings.base_url != base_url) {
            edits.push(Edit::remove(&[SECTION, "api_key"]));
        }
        saving.replaces(SECTION, &[SECRET]);
        saving.finish(SECTION, edits).await?;
        Ok(Vec::new())
    }

    async fn remove(&self, _: &str) -> Result<()> {
        let mut saving = self.0.secrets.begin_save().await?;
        saving.replaces(SECTION, &[SECRET]);
        saving.finish(SECTION, vec![Edit::remove(&[SECTION])]).await
    }
}

impl ModelConnection {
    /// A key goes only to the address that it was given for.
    async fn client(&self, form: &Form) -> Result<Client> {
        let base_url = form.base_url.trim().to_owned();
        let kept = stored(&self.0.settings.current())?
            .filter(|settings| settings.base_url == base_url)
            .and_then(|settings| settings.api_key);
        let key = match (&form.key, kept) {
            (None, Some(reference)) => Some(self.0.secrets.read_for(&reference, &[&base_url]).await?),
            (typed, _) => typed.clone(),
        };
        blocking(move || Client::new(&base_url, key)).await
    }
}

impl Form {
    fn of(settings: &ModelSettings) -> Self {
        Self { base_url: settings.base_url.clone(), model: settings.default.clone(), key: None, price: None }
    }
}

fn stored(settings: &Values) -> Result<Option<ModelSettings>> {
    settings.section(SECTION)
}

fn price_in_words(settings: &ModelSettings) -> String {
    let Some(price) = settings.price(&settings.default) else { return "Unpriced".into() };
    let is_assumed = settings.own_price(&settings.default).is_none();
    let lead = if is_assumed { "Unpriced, so counted at the dearest known: " } else { "" };
    let dollars = |amount: Decimal| format!("${amount:.*}", amount.normalize().scale().max(2) as usize);
    format!("{lead}{} in and {} out for a million tokens", dollars(price.input), dollars(price.output))
}
