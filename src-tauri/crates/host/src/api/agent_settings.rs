//! The settings that hold for all agents.

use std::path::PathBuf;

use rust_decimal::Decimal;
use salver_agents::model::{self, Offer};
use salver_agents::settings::AgentSettings;
use salver_api::{Routes, endpoints};
use salver_core::settings::{Edit, Pause};
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentPreferences {
    folder: PathBuf,
    paused: bool,
    has_model: bool,
    #[ts(type = "string")]
    daily_budget_usd: Decimal,
    #[ts(type = "string")]
    max_cost_usd: Decimal,
    #[ts(type = "string")]
    spent_today_usd: Decimal,
}

/// Only what is given changes.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct AgentPreferencesChange {
    /// Empty for the one in the home.
    folder: Option<String>,
    paused: Option<bool>,
    daily_budget_usd: Option<f64>,
    max_cost_usd: Option<f64>,
}

endpoints! {
    GetAgentSettings = GET "/agent-settings" -> AgentPreferences;
    ChangeAgentSettings = PATCH "/agent-settings" body(AgentPreferencesChange) -> AgentPreferences;
    /// Asks each provider for its list.
    ListModels = GET "/models" -> Vec<Offer>;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app).serve(show).serve(change).serve(models).finish()
}

async fn models(app: App, _: ListModels) -> Result<Vec<Offer>> {
    model::offers(app.services()).await
}

async fn show(app: App, _: GetAgentSettings) -> Result<AgentPreferences> {
    let values = app.services().settings.current();
    // A broken section is among the status's problems, and must not hide the agents.
    let settings = AgentSettings::of(&values).unwrap_or_default();
    Ok(AgentPreferences {
        folder: app.services().agents_folder(),
        paused: settings.paused,
        has_model: values.section::<serde::de::IgnoredAny>("model").is_ok_and(|section| section.is_some()),
        daily_budget_usd: settings.daily_budget_usd,
        max_cost_usd: settings.max_cost_usd,
        spent_today_usd: app.agents.spend_today().await?,
    })
}

async fn change(app: App, ChangeAgentSettings { body: change }: ChangeAgentSettings) -> Result<AgentPreferences> {
    let folder = change.folder.as_deref().map(|folder| folder.trim().trim_matches('"'));
    if let Some(typed) = folder.filter(|folder| !folder.is_empty()) {
        let path = app.services().home.root().join(salver_core::files::expand_tilde(typed.as_ref()));
        if !tokio::fs::metadata(&path).await.is_ok_and(|found| found.is_dir()) {
            return Err(Error::invalid(format!("{} is not a folder. Make it first.", path.display())));
        }
        if path.join(".obsidian").exists() {
            return Err(Error::invalid(
                "That is a whole vault, and no tool may write where agents are. Choose a folder inside it.",
            ));
        }
    }
    let edits = [
        folder.map(|folder| {
            if folder.is_empty() {
                Edit::remove(&["agents", "folder"])
            } else {
                Edit::set(&["agents", "folder"], folder)
            }
        }),
        change.daily_budget_usd.map(|dollars| Edit::set_number(&["agents", "daily_budget_usd"], dollars)),
        change.max_cost_usd.map(|dollars| Edit::set_number(&["agents", "max_cost_usd"], dollars)),
    ];
    super::settings::save(&app, (Pause::Agents, change.paused), edits.into_iter().flatten().collect()).await?;
    show(app, GetAgentSettings {}).await
}
