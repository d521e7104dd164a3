//! Taking back a call or a chain: GET checks, and POST does it.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Extension, Json, Router};
use parking_lot::Mutex;
use salver_core::undo::{StepState, UndoReport};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use super::auth::Owner;
use crate::App;

#[derive(Default, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Undoing {
    /// The calls whose changes the owner saw. Without it, those of a dry run if there was one, or else all.
    pub previewed: Option<Vec<String>>,
}

/// The calls that `salver undo --dry-run` last showed, by the id that it was given. The command that follows it is
/// another process, which cannot say.
#[derive(Clone, Default)]
pub(crate) struct Previews(Arc<Mutex<HashMap<String, Vec<String>>>>);

pub(super) fn routes() -> Router<App> {
    Router::new().route("/undo/{id}", get(check).post(undo))
}

async fn check(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(id): Path<String>,
) -> Reply<UndoReport> {
    let report = app.gate.check_undo(&id).await?;
    if owner == Owner::CommandLine {
        let shown = report.steps.iter().filter(|step| matches!(step.state, StepState::Ready | StepState::Conflict));
        app.undo_previews.0.lock().insert(id, shown.map(|step| step.call_id.clone()).collect());
    }
    Ok(Json(report))
}

/// A conflict is not a failure of the request: the report shows it.
async fn undo(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(id): Path<String>,
    Json(Undoing { previewed }): Json<Undoing>,
) -> Reply<UndoReport> {
    let previewed = previewed.or_else(|| app.undo_previews.0.lock().get(&id).cloned());
    let report = app.gate.undo_previewed(&id, &owner.signature(), previewed).await?;
    if report.count(StepState::Conflict) + report.count(StepState::Failed) == 0 {
        app.undo_previews.0.lock().remove(&id);
    }
    Ok(Json(report))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<UndoReport>().add::<Undoing>();
}
