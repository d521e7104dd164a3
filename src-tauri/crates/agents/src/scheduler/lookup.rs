//! Reading about agents and their runs.

use salver_core::Result;
use salver_core::clock::local_instant;
use salver_core::journal::Filter;
use salver_core::text::clip;
use salver_core::tool::{Call, Listing, Output, Query, Traits};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Scheduler, reach};
use crate::{AgentView, Run};

const PAGE: u32 = 20;
const MOST_CALLS: u32 = 50;

/// Lists the agents, scheduled or not, each with its agentId, its state (on, off, paused or broken), its schedule, its
/// next run, its tools, how its last run ended and its cost over 30 days. Start here to find an agentId.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListJobs {
    /// Lists only this agent, with its prompt too.
    agent_id: Option<String>,
    /// From 1. A page has 20 agents.
    page: Option<i64>,
}

impl Query<Scheduler> for ListJobs {
    const NAME: &str = "Scheduler_listJobs";
    const TITLE: &str = "List agents";

    async fn run(self, scheduler: &Scheduler, call: &Call) -> Result<Output> {
        let agents = &scheduler.agents()?;
        let mut jobs: Vec<_> = agents.list().await?.into_iter().map(describe_agent).collect();
        if let Some(id) = self.agent_id.filter(|id| !id.trim().is_empty()) {
            let entry = reach::managed_entry(agents, call, &id).await?;
            jobs.retain(|job| job["agentId"] == entry.id);
            for job in &mut jobs {
                job["prompt"] = entry.agent()?.prompt.as_str().into();
            }
        }
        Output::json(&Listing::of(jobs, self.page, PAGE as usize))
    }
}

pub(super) fn describe_agent(agent: AgentView) -> Value {
    without_nulls(json!({
        "agentId": agent.id,
        "description": Some(clip(&agent.description, 300)).filter(|text| !text.is_empty()),
        "state": agent.state,
        "reason": agent.reason,
        "schedule": agent.report.timetable.as_ref().map(|timetable| &timetable.expression),
        "scheduleInWords": agent.report.timetable.as_ref().map(|timetable| &timetable.words),
        "waitsFor": agent.report.waits_for,
        "nextRunAt": agent.next_run_at.map(local_instant),
        "tools": agent.tools,
        "lastRun": agent.last_run.as_ref().map(describe_run),
        "costUsdIn30Days": agent.spend_usd,
    }))
}

/// Lists agents' past and current runs, newest first, each with its runId, status, time and cost. The status is queued,
/// running, succeeded, partial (it came near a cap, and left work undone), failed, stopped, interrupted or skipped (the
/// day's budget was spent). For what one run did, or why it failed, use Scheduler_getRun.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListRuns {
    /// Only this agent's runs, such as weekly-report.
    agent_id: Option<String>,
    /// From 1. A page has 20 runs.
    page: Option<i64>,
}

impl Query<Scheduler> for ListRuns {
    const NAME: &str = "Scheduler_listRuns";
    const TITLE: &str = "List runs";

    async fn run(self, scheduler: &Scheduler, _: &Call) -> Result<Output> {
        let agents = &scheduler.agents()?;
        let agent_id = self.agent_id.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty());
        let page = self.page.unwrap_or(1).clamp(1, 1_000_000) as u32;
        let (runs, total) = agents.runs(agent_id.clone(), None, (page - 1) * PAGE, PAGE).await?;
        // An unknown id is an error, and not an empty list.
        if total == 0
            && let Some(id) = agent_id
        {
            agents.entry(&id).await?;
        }
        let items = runs.iter().map(describe_run).collect();
        Output::json(&Listing { items, page: page as usize, size: PAGE as usize, total: total as usize })
    }
}

/// Tells how one run of an agent went: its status, why it did not succeed, its closing report, the calls that it made,
/// and its tokens and cost. Use it after Scheduler_triggerAgent to learn the outcome; a run may take minutes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetRun {
    /// From Scheduler_listRuns or Scheduler_triggerAgent, such as run_7k2m9x4qtb3c.
    run_id: String,
}

impl Query<Scheduler> for GetRun {
    const NAME: &str = "Scheduler_getRun";
    const TITLE: &str = "Get a run";
    const TRAITS: Traits = Traits { returns_outside_text: true, ..Traits::READ };

    async fn run(self, scheduler: &Scheduler, call: &Call) -> Result<Output> {
        let agents = &scheduler.agents()?;
        let run = agents.run(&self.run_id).await?;
        // The run's report and arguments may repeat what its tools read, or those of the runs that it follows up.
        for source in agents.runs_behind(&run).await?.iter().chain([&run]) {
            reach::ensure_has_tools(agents, call, &run.agent_id, &source.tools)?;
            reach::ensure_has_news(call, &run.agent_id, source.news.iter().map(|news| news.server.as_str()))?;
        }
        let filter = Filter { chain_id: Some(run.chain_id.clone()), limit: Some(MOST_CALLS), ..Filter::default() };
        let calls = agents.gate.journal.calls(filter).await?.into_iter().rev();
        let mut answer = describe_run(&run);
        answer["message"] = json!(run.message);
        answer["report"] = clip(&run.summary, 4000).into();
        answer["lastCalls"] =
            calls.map(|call| json!({"tool": call.tool, "arguments": call.gist, "status": call.status})).collect();
        answer["model"] = json!(run.model);
        answer["turns"] = run.turn_count.into();
        answer["tokens"] = json!(run.usage);
        Output::json(&without_nulls(answer))
    }
}

fn describe_run(run: &Run) -> Value {
    without_nulls(json!({
        "runId": run.id,
        "agentId": run.agent_id,
        "status": run.status,
        "cause": run.cause,
        "startedAt": run.started_at.map(local_instant),
        "endedAt": run.ended_at.map(local_instant),
        "costUsd": run.cost_usd.map(|cost| cost.to_string()).or((run.usage.total() > 0).then(|| "unpriced".into())),
    }))
}

fn without_nulls(mut fields: Value) -> Value {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    fields
}
