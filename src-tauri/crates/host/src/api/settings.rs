//! The settings that the window edits.

use std::path::PathBuf;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use salver_core::db::variant_name;
use salver_core::settings::{Edit, Theme};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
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

pub(super) fn routes() -> Router<App> {
    Router::new().route("/settings", get(show).patch(change))
}

async fn show(State(app): State<App>) -> Json<Preferences> {
    let values = app.services().settings.current();
    Json(Preferences {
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
    })
}

async fn change(State(app): State<App>, Json(change): Json<PreferencesChange>) -> Reply<Preferences> {
    let edits = [
        change.port.map(|port| Edit::set(&["port"], i64::from(port))),
        change.paused.map(|paused| Edit::set(&["paused"], paused)),
        change.hold_seconds.map(|seconds| Edit::set_number(&["approvals", "hold_seconds"], seconds)),
        change.expire_hours.map(|hours| Edit::set_number(&["approvals", "expire_hours"], hours)),
        change.distrust_minutes.map(|minutes| Edit::set_number(&["approvals", "distrust_minutes"], minutes)),
        change.keep_days.map(|days| Edit::set(&["journal", "keep_days"], i64::from(days))),
        change.max_megabytes.map(|most| Edit::set(&["journal", "max_megabytes"], i64::from(most))),
        change.theme.map(|theme| Edit::set(&["window", "theme"], variant_name(theme))),
        change.first_run_done.map(|done| Edit::set(&["window", "first_run_done"], done)),
    ];
    app.services().settings.edit(|_| edits.into_iter().flatten().collect()).await?;
    Ok(show(State(app)).await)
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Preferences>().add::<PreferencesChange>();
}
