//! The model that agents use: its address, its key and its price.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use rust_decimal::Decimal;
use salver_agents::model::{Client, ListedModel, ModelSettings};
use salver_core::files::blocking;
use salver_core::secrets::Secret;
use salver_core::settings::Edit;
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

/// The name under which a key that is typed in the window is kept.
const SECRET: &str = "anthropic";

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ModelAccount {
    is_set_up: bool,
    base_url: String,
    model: String,
    has_key: bool,
    price: Option<ModelPrice>,
    /// The model has no price of its own, and counts at the dearest known.
    is_price_assumed: bool,
}

/// US dollars for a million tokens.
#[derive(Serialize, Deserialize, TS)]
struct ModelPrice {
    #[ts(type = "string")]
    input: Decimal,
    #[ts(type = "string")]
    output: Decimal,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct ModelForm {
    base_url: String,
    model: String,
    /// Without it, the key that the settings point to stays, unless the address changes.
    #[ts(type = "string", optional)]
    key: Option<Secret>,
    /// For `model`, in place of the built-in one.
    price: Option<ModelPrice>,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/model", get(show).put(save)).route("/model/test", post(test))
}

fn stored(app: &App) -> Result<Option<ModelSettings>> {
    app.services().settings.current().section("model")
}

async fn show(State(app): State<App>) -> Reply<ModelAccount> {
    let stored = stored(&app)?;
    let (is_set_up, settings) = (stored.is_some(), stored.unwrap_or_default());
    let price = settings.price(&settings.default).map(|price| ModelPrice { input: price.input, output: price.output });
    Ok(Json(ModelAccount {
        is_set_up,
        is_price_assumed: price.is_some() && settings.own_price(&settings.default).is_none(),
        has_key: settings.api_key.is_some(),
        base_url: settings.base_url,
        model: settings.default,
        price,
    }))
}

/// A key goes only to the address that it was given for.
async fn client(app: &App, form: &ModelForm) -> Result<Client> {
    let base_url = form.base_url.trim().to_owned();
    let kept = stored(app)?.filter(|settings| settings.base_url == base_url).and_then(|settings| settings.api_key);
    let key = match (&form.key, kept) {
        (None, Some(reference)) => Some(app.services().secrets.read_for(&reference, &[&base_url]).await?),
        (typed, _) => typed.clone(),
    };
    blocking(move || Client::new(&base_url, key)).await
}

/// `null` from a server that answers but lists no models.
async fn test(State(app): State<App>, Json(form): Json<ModelForm>) -> Reply<Option<Vec<ListedModel>>> {
    Ok(Json(client(&app, &form).await?.models().await?))
}

async fn save(State(app): State<App>, Json(form): Json<ModelForm>) -> Reply<ModelAccount> {
    let (base_url, model) = (form.base_url.trim(), form.model.trim());
    if model.is_empty() {
        return Err(Error::invalid("Name a model, such as claude-sonnet-5-6.").into());
    }
    let mut saving = app.services().secrets.begin_save().await?;
    client(&app, &form).await?;
    let mut edits = vec![Edit::set(&["model", "base_url"], base_url), Edit::set(&["model", "default"], model)];
    for (name, dollars) in form.price.iter().flat_map(|price| [("input", price.input), ("output", price.output)]) {
        let dollars = f64::try_from(dollars).ok().filter(|dollars| (0.0..=100_000.0).contains(dollars));
        let dollars = dollars.ok_or_else(|| Error::invalid("A price is from 0 to 100000 dollars."))?;
        edits.push(Edit::set_number(&["model", "prices", model, name], dollars));
    }
    if let Some(key) = form.key.clone() {
        saving.typed.rewrites("model");
        edits.push(Edit::set_secret(&["model", "api_key"], &saving.typed.add(SECRET, key, &[base_url])));
        saving.replaces("model", &[SECRET]);
    } else if stored(&app)?.is_some_and(|settings| settings.base_url != base_url) {
        edits.push(Edit::remove(&["model", "api_key"]));
    }
    saving.finish("model", edits).await?;
    show(State(app)).await
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<ModelAccount>().add::<ModelForm>().add::<ListedModel>();
}
