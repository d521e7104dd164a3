//! Agents' runs.

use std::collections::BTreeMap;

use salver_agents::{Run, RunDetail, RunStatus};
use salver_api::{Routes, endpoints};
use salver_core::rehearsal::EffectState;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

const PAGE: u32 = 25;

#[derive(Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct NewRun {
    pub input: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RunsWanted {
    pub agent_id: Option<String>,
    pub status: Option<RunStatus>,
    /// From 1.
    pub page: Option<u32>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct RunPage {
    /// Newest first.
    pub items: Vec<Run>,
    /// By a rehearsal's id: what has become of each change that it planned.
    pub effects: BTreeMap<String, Vec<EffectState>>,
    pub size: u32,
    pub total: u32,
}

endpoints! {
    StartRun = POST "/agents/{id}/runs" (id: String) body(NewRun) -> Run;
    ListRuns = GET "/runs" query(RunsWanted) -> RunPage;
    /// It takes a chain's id too.
    GetRun = GET "/runs/{id}" (id: String) -> RunDetail;
    /// Answers when the run has ended.
    AwaitRun = GET "/runs/{id}/end" (id: String) -> Run;
    StopRun = POST "/runs/{id}/stop" (id: String) -> Run;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, StartRun { id, body }| app.agents.run_now(&id, body.input).await)
        .serve(list)
        .serve(async |app, GetRun { id }| app.agents.run_detail(&id).await)
        .serve(wait)
        .serve(async |app, StopRun { id }| app.agents.stop(&id).await)
        .finish()
}

async fn list(app: App, ListRuns { query: wanted }: ListRuns) -> Result<RunPage> {
    let skip = wanted.page.unwrap_or(1).saturating_sub(1).saturating_mul(PAGE);
    let (items, total) = app.agents.runs(wanted.agent_id, wanted.status, skip, PAGE).await?;
    Ok(RunPage { effects: app.agents.effect_states(&items).await?, items, size: PAGE, total })
}

async fn wait(app: App, AwaitRun { id }: AwaitRun) -> Result<Run> {
    let run = match app.closing.run_until_cancelled(app.agents.wait(&id)).await {
        Some(ended) => ended?,
        // Quitting ends the run too, and the wait may not have seen that yet.
        None => app.agents.run(&id).await?,
    };
    if run.status.is_open() {
        return Err(Error::new(Code::Interrupted, "Salver stopped while the run was waiting or under way."));
    }
    Ok(run)
}
