//! Runs that a client or another agent asks for.

use rusqlite::Connection;
use salver_core::caller::Caller;
use salver_core::{Code, Error, Result, ids};
use serde_json::Value;

use crate::store::runs;
use crate::{Agents, Cause, Run};

const MOST_OPEN_RUNS: u32 = 20;
/// How many agents may trigger one another in a line.
const MOST_DEPTH: u32 = 3;
/// How many runs one run may cause, directly or through others.
const MOST_DESCENDANTS: u32 = 10;

/// A request for a run. Whoever builds one must have checked that the caller may start the agent.
pub struct Trigger {
    pub caller: Caller,
    pub input: Option<Value>,
    /// The same key from the same caller gives the same run.
    pub idempotency_key: Option<String>,
    /// The chain that asks, which may be another run's.
    pub chain_id: Option<String>,
}

impl Trigger {
    /// See [`Run::claim`].
    fn claim(&self) -> Option<String> {
        self.idempotency_key.as_ref().map(|key| format!("key {} {}", self.caller.id, ids::digest(key)))
    }
}

impl Agents {
    /// Queues a run. A repeated trigger gets its earlier run, whatever has become of the agent since.
    pub async fn trigger(&self, id: &str, trigger: Trigger) -> Result<Run> {
        let run = match self.earlier_run_of(id, &trigger).await? {
            Some(earlier) => earlier,
            None => self.queue_triggered(id, &trigger).await?,
        };
        if run.input != trigger.input {
            let refusal = Error::conflict("This Idempotency-Key was used with another input.");
            return Err(refusal.advise("Give each request its own."));
        }
        Ok(run)
    }

    /// The run that a trigger with the same key has already queued.
    pub(crate) async fn earlier_run_of(&self, id: &str, trigger: &Trigger) -> Result<Option<Run>> {
        let (agent_id, claim) = (id.to_owned(), trigger.claim());
        self.services.db.read(move |db| runs::claimed(db, &agent_id, claim.as_deref())).await
    }

    async fn queue_triggered(&self, id: &str, trigger: &Trigger) -> Result<Run> {
        let run = self.plan_trigger(id, trigger).await?;
        let parent_chain = trigger.chain_id.clone();
        // Outside text that the caller has read may have shaped the input, so the run counts as having read it too.
        let from = (&trigger.caller, parent_chain.as_deref().unwrap_or_default());
        self.gate.trust.pass_on(from, (&run.caller(), &run.chain_id)).await?;
        // Another trigger may have come in since the plan, so its checks are repeated in the transaction.
        let queue = move |db: &rusqlite::Transaction| match runs::claimed(db, &run.agent_id, run.claim.as_deref())? {
            Some(earlier) => Ok(earlier),
            None => runs::insert(db, &admit(db, run, parent_chain.as_deref())?),
        };
        self.services.db.write(queue).await.inspect(|run| self.dispatch(run))
    }

    /// Returns the run that a trigger would queue, or why it would be refused. Nothing is stored.
    pub(crate) async fn plan_trigger(&self, id: &str, trigger: &Trigger) -> Result<Run> {
        let entry = self.entry(id).await?;
        self.ensure_startable(&entry, trigger.input.as_ref())?;
        if !entry.agent()?.enabled || self.state(&entry.id).await?.pause.is_some() {
            let refusal = Error::conflict(format!("{id} is switched off or paused."));
            return Err(refusal.advise("The owner can switch it on under Agents."));
        }
        self.ensure_budget(entry.agent()?).await?;
        let run = Run {
            cause: Cause::Trigger,
            started_by: Some(trigger.caller.name.clone()),
            input: trigger.input.clone(),
            claim: trigger.claim(),
            ..self.new_run(&entry)
        };
        let parent_chain = trigger.chain_id.clone();
        self.services.db.read(move |db| admit(db, run, parent_chain.as_deref())).await
    }
}

/// Checks the limits on triggers. If another run asked for this one, the result is linked to that parent.
fn admit(db: &Connection, run: Run, parent_chain: Option<&str>) -> Result<Run> {
    if runs::open_count(db, &run.agent_id)? >= MOST_OPEN_RUNS {
        let message = format!("{MOST_OPEN_RUNS} runs of {} are waiting already.", run.agent_id);
        return Err(Error::new(Code::Unavailable, message).advise("Try again later."));
    }
    let Some(parent) = runs::select(db, "chain_id = ?", [parent_chain])?.pop() else { return Ok(run) };
    if parent.depth >= MOST_DEPTH || runs::count(db, "root_id = ?", [&parent.root_id])? > MOST_DESCENDANTS {
        let message = format!(
            "Nothing was started: agents may trigger each other {MOST_DEPTH} deep, and {MOST_DESCENDANTS} times in all \
             from one run."
        );
        return Err(Error::conflict(message).advise("Do not try again."));
    }
    Ok(Run { root_id: parent.root_id, depth: parent.depth + 1, ..run })
}
