//! Starting an agent from a tool.

use salver_core::Result;
use salver_core::tool::{Action, Applied, Call, Output, Plan, Preview, Settled, Traits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::store::runs;
use crate::{Agents, Run, Trigger};

/// Starts one run of an existing agent now, apart from its schedule. Once the owner has approved, it gives a runId
/// without waiting for the run: Scheduler_getRun tells the outcome later. An agent that is off or paused is refused
/// until Scheduler_resumeJob has been applied.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TriggerAgent {
    /// From Scheduler_listJobs, such as weekly-orders-report.
    agent_id: String,
    /// Data for this one run, such as {"orderNo": "SO20261027001"}. It does not replace the agent's instructions.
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

impl Action<Agents> for TriggerAgent {
    const NAME: &str = "Scheduler_triggerAgent";
    const TITLE: &str = "Run an agent";
    const TRAITS: Traits = Traits::DESTRUCTIVE;
    type Change = Self;

    async fn plan(self, agents: &Agents, call: &Call) -> Result<Plan<Self>> {
        let entry = agents.entry(&self.agent_id).await?;
        let (id, agent) = (&entry.id, entry.agent()?);
        let is_granted = call.grant.triggers.contains(id);
        if !is_granted {
            agents.ensure_may_reach(call, agent)?;
        }
        agents.triggered_run(id, &self.trigger(call)).await?;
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

    async fn apply(change: Self, agents: &Agents, call: &Call) -> Result<Applied> {
        started(&agents.trigger(&change.agent_id, change.trigger(call)).await?)
    }

    async fn settle(change: Self, agents: &Agents, call: &Call) -> Result<Settled> {
        let claim = change.trigger(call).claim();
        match agents.services.db.read(move |db| runs::claimed(db, &change.agent_id, claim.as_deref())).await? {
            Some(run) => started(&run).map(Settled::Applied),
            None => Ok(Settled::NotApplied),
        }
    }
}

fn started(run: &Run) -> Result<Applied> {
    Ok(Output::json(&json!({"runId": run.id, "agentId": run.agent_id, "status": run.status}))?.into())
}
