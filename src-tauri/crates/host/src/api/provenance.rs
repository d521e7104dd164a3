//! Where a thing's changes came from, and the overview of all calls.

use std::collections::BTreeMap;

use salver_agents::{Overview, Run};
use salver_api::{Routes, endpoints};
use salver_core::Result;
use salver_core::journal::Trace;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "ProvenanceWanted", optional_fields)]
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

#[derive(Deserialize, TS)]
#[ts(rename = "OverviewSpan", optional_fields)]
pub struct Span {
    days: Option<usize>,
}

endpoints! {
    GetProvenance = GET "/provenance" query(Wanted) -> Provenance;
    GetOverview = GET "/overview" query(Span) -> Overview;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(provenance)
        .serve(async |app, GetOverview { query }| app.agents.overview(query.days.unwrap_or(30)).await)
        .finish()
}

async fn provenance(app: App, GetProvenance { query: wanted }: GetProvenance) -> Result<Provenance> {
    let (trace, mut runs) = (app.gate.journal.trace(&wanted.of, wanted.page.unwrap_or(1)).await?, BTreeMap::new());
    for change in trace.changes.iter().filter(|change| change.caller.is_agent()) {
        // Old runs are pruned, so this one may be gone.
        let run = app.agents.run_detail(change.grounds.rehearsal.as_ref().unwrap_or(&change.chain_id)).await;
        runs.extend(run.ok().map(|detail| (change.id.clone(), detail.run)));
    }
    Ok(Provenance { trace, runs })
}
