//! Starting an agent from a tool.

use salver_core::Result;
use salver_core::tool::{Action, Applied, Call, Output, Plan, Preview, Settled, Traits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Scheduler, reach};
use crate::{Run, Trigger};

/// Starts one run of an existing agent now, apart from its schedule. Once the owner has approved, it gives a runId
/// without waiting for the run: Scheduler_getRun tells the outcome later. An agent that is off or paused is refused
/// until Scheduler_resumeJob has been applied.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TriggerAgent {
    /// From Scheduler_listJobs, such as weekly-report.
    agent_id: String,
    /// Data for this one run, such as {"since": "2026-10-27"}. It does not replace the agent's instructions.
    input: Option<Map<String, Value>>,
}

impl TriggerAgent {
    fn trigger(&self, call: &Call) -> Trigger {
        Trigger {
            caller: call.caller.clone(),
            input: self.input.clone().map(Value::Object),
            idempotency_key: Some(call.idempotency_key.clone()),
            chain_id: Some(call.chain_id.clone()),
        }
    }
}

impl Action<Scheduler> for TriggerAgent {
    const NAME: &str = "Scheduler_triggerAgent";
    const TITLE: &str = "Run an agent";
    const TRAITS: Traits = Traits::DESTRUCTIVE;
    type Change = Self;

    async fn plan(self, scheduler: &Scheduler, call: &Call) -> Result<Plan<Self>> {
        let agents = &scheduler.agents()?;
        let entry = agents.entry(&self.agent_id).await?;
        let (id, agent) = (&entry.id, entry.agent()?);
        let is_granted = call.grant.triggers.contains(id);
        if !is_granted {
            reach::ensure_may_manage(agents, call, agent)?;
        }
        agents.plan_trigger(id, &self.trigger(call)).await?;
        let facts = [
            ("What it does", agent.description.clone()),
            ("Its tools", agent.tools.join(", ")),
            ("Input", self.input.as_ref().map(|input| json!(input).to_string()).unwrap_or_default()),
        ];
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        let preview =
            facts.fold(Preview::new("Run an agent", id), |preview, (label, value)| preview.text(label, value));
        let plan = Plan::new(Self { agent_id: id.clone(), ..self }, preview);
        let plan = plan.target(format!("agent:{id}"), format!("the agent {id}"), Some(entry.version.clone()));
        Ok(if is_granted { plan.already_allowed() } else { plan })
    }

    async fn apply(change: Self, scheduler: &Scheduler, call: &Call) -> Result<Applied> {
        started(&scheduler.agents()?.trigger(&change.agent_id, change.trigger(call)).await?)
    }

    async fn settle(change: Self, scheduler: &Scheduler, call: &Call) -> Result<Settled> {
        match scheduler.agents()?.earlier_run_of(&change.agent_id, &change.trigger(call)).await? {
            Some(run) => started(&run).map(Settled::Applied),
            None => Ok(Settled::NotApplied),
        }
    }
}

fn started(run: &Run) -> Result<Applied> {
    Ok(Output::json(&json!({"runId": run.id, "agentId": run.agent_id, "status": run.status}))?.into())
}
