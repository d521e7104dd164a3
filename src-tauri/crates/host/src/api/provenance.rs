//! Where a thing's changes came from, and the overview of all calls.

use std::collections::BTreeMap;

use axum::extract::{Query, State};
use axum::routing::get;
use axum::{Json, Router};
use salver_agents::{Overview, Run};
use salver_core::journal::Trace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use crate::App;

#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub of: String,
    /// From 1.
    pub page: Option<u32>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Provenance {
    #[serde(flatten)]
    pub trace: Trace,
    /// By a change's id: the run that made it, or the rehearsal that planned it.
    pub runs: BTreeMap<String, Run>,
}

#[derive(Deserialize)]
struct Span {
    days: Option<usize>,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/provenance", get(provenance)).route("/overview", get(overview))
}

async fn provenance(State(app): State<App>, Query(wanted): Query<Wanted>) -> Reply<Provenance> {
    let (trace, mut runs) = (app.gate.journal.trace(&wanted.of, wanted.page.unwrap_or(1)).await?, BTreeMap::new());
    for change in trace.changes.iter().filter(|change| change.caller.is_agent()) {
        // Runs are forgotten by age.
        let run = app.agents.run_detail(change.grounds.rehearsal.as_ref().unwrap_or(&change.chain_id)).await;
        runs.extend(run.ok().map(|detail| (change.id.clone(), detail.run)));
    }
    Ok(Json(Provenance { trace, runs }))
}

async fn overview(State(app): State<App>, Query(span): Query<Span>) -> Reply<Overview> {
    Ok(Json(app.agents.overview(span.days.unwrap_or(30)).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Provenance>().add::<Overview>();
}
