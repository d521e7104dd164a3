//! The settings that the window edits.

use std::path::PathBuf;

use salver_api::{Routes, endpoints};
use salver_core::Result;
use salver_core::db::variant_name;
use salver_core::settings::{Edit, Pause, Theme};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preferences {
    pub file: PathBuf,
    pub port: u16,
    pub paused: bool,
    pub hold_seconds: f64,
    pub expire_hours: f64,
    pub distrust_minutes: f64,
    /// 0 keeps everything.
    pub keep_days: u32,
    /// Of the journal. 0 for no limit.
    pub max_megabytes: u32,
    pub theme: Theme,
    pub first_run_done: bool,
}

/// Only what is given changes.
#[derive(Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct PreferencesChange {
    pub port: Option<u16>,
    pub paused: Option<bool>,
    pub hold_seconds: Option<f64>,
    pub expire_hours: Option<f64>,
    pub distrust_minutes: Option<f64>,
    pub keep_days: Option<u32>,
    pub max_megabytes: Option<u32>,
    pub theme: Option<Theme>,
    pub first_run_done: Option<bool>,
}

endpoints! {
    GetSettings = GET "/settings" -> Preferences;
    ChangeSettings = PATCH "/settings" body(PreferencesChange) -> Preferences;
    /// Answers once a hand edit that is under way has taken effect.
    AwaitSettings = GET "/settings/settled" -> ();
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, GetSettings {}| Ok(show(&app)))
        .serve(change)
        .serve(async |app, AwaitSettings {}| app.services().settings.after_hand_edit().await.map(drop))
        .finish()
}

fn show(app: &App) -> Preferences {
    let values = app.services().settings.current();
    Preferences {
        file: app.services().home.settings_file(),
        port: values.port,
        paused: values.paused,
        hold_seconds: values.approvals.hold_seconds,
        expire_hours: values.approvals.expire_hours,
        distrust_minutes: values.approvals.distrust_minutes,
        keep_days: values.journal.keep_days,
        max_megabytes: values.journal.max_megabytes,
        theme: values.window.theme,
        first_run_done: values.window.first_run_done,
    }
}

async fn change(app: App, ChangeSettings { body: change }: ChangeSettings) -> Result<Preferences> {
    let edits = [
        change.port.map(|port| Edit::set(&["port"], i64::from(port))),
        change.hold_seconds.map(|seconds| Edit::set_number(&["approvals", "hold_seconds"], seconds)),
        change.expire_hours.map(|hours| Edit::set_number(&["approvals", "expire_hours"], hours)),
        change.distrust_minutes.map(|minutes| Edit::set_number(&["approvals", "distrust_minutes"], minutes)),
        change.keep_days.map(|days| Edit::set(&["journal", "keep_days"], i64::from(days))),
        change.max_megabytes.map(|most| Edit::set(&["journal", "max_megabytes"], i64::from(most))),
        change.theme.map(|theme| Edit::set(&["window", "theme"], variant_name(theme))),
        change.first_run_done.map(|done| Edit::set(&["window", "first_run_done"], done)),
    ];
    save(&app, (Pause::Everything, change.paused), edits.into_iter().flatten().collect()).await?;
    Ok(show(&app))
}

/// A pause is applied before the edits, so that it takes effect even if they fail.
pub(super) async fn save(app: &App, (pause, is_on): (Pause, Option<bool>), edits: Vec<Edit>) -> Result<()> {
    let settings = &app.services().settings;
    if is_on == Some(true) {
        settings.pause(pause).await?;
    }
    if !edits.is_empty() {
        settings.edit(|_| edits).await?;
    }
    if is_on == Some(false) { settings.resume(pause).await } else { Ok(()) }
}
