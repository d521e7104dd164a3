//! Runs: asking for one, and stopping one. Every run is queued on disk first, and an agent's runs take turns.

mod briefing;
mod caps;
mod conversation;
mod drive;
mod ending;
mod rehearsal;
mod request;
mod results;

use std::collections::HashSet;

use rusqlite::Connection;
use salver_core::caller::Caller;
use salver_core::events::Event;
use salver_core::gate::Gate;
use salver_core::{Code, Error, Result, ids};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub(crate) use self::caps::start_of_day;
pub use self::rehearsal::{Applying, Rehearsal, Wish};
use crate::folder::Entry;
use crate::settings::AgentSettings;
use crate::store::runs::{self, IS_OPEN};
use crate::{Agents, Cause, Run, RunStatus};

const LARGEST_INPUT: usize = 64 << 10;
const MOST_WAITING: u32 = 20;
/// How many triggers may follow one another, and how many runs may come of one.
const DEEPEST: u32 = 3;
const MOST_DESCENDANTS: u32 = 10;

pub(crate) struct Active {
    pub agent_id: String,
    /// Once its file has been read.
    pub tools: Option<Vec<String>>,
    pub stop: CancellationToken,
}

/// A client's or another agent's wish for a run. Whoever makes one has checked that the caller may.
pub struct Trigger {
    pub caller: Caller,
    pub input: Option<Value>,
    /// The same key from the same caller gives the same run.
    pub idempotency_key: Option<String>,
    /// The chain that asks, which may be a run's.
    pub chain_id: Option<String>,
}

impl Trigger {
    pub(crate) fn claim(&self) -> Option<String> {
        self.idempotency_key.as_ref().map(|key| format!("key {} {}", self.caller.id, ids::digest(key)))
    }
}

impl Agents {
    /// The owner may run an agent that is switched off, or that has paused itself.
    pub async fn run_now(&self, id: &str, input: Option<Value>) -> Result<Run> {
        let entry = self.entry(id).await?;
        self.ensure_startable(&entry, input.as_ref())?;
        self.queue_for_owner(Run { input, ..self.new_run(&self.gate()?, &entry) }).await
    }

    async fn queue_for_owner(&self, run: Run) -> Result<Run> {
        let agents = self.clone();
        let queue = move |db: &rusqlite::Transaction| {
            if agents.runs_in_line(db, &run.agent_id)?.into_iter().any(|run| agents.as_it_stands(run).status.is_open())
            {
                return Err(Error::conflict(format!("{} is running already. Wait for it, or stop it.", run.agent_id)));
            }
            runs::insert(db, &run)
        };
        self.services.db.write(queue).await.inspect(|run| self.dispatch(run))
    }

    pub async fn trigger(&self, id: &str, trigger: Trigger) -> Result<Run> {
        let (agent_id, claim) = (id.to_owned(), trigger.claim());
        // A retry gets its run, whatever has become of the agent since.
        let run = match self.services.db.read(move |db| runs::claimed(db, &agent_id, claim.as_deref())).await? {
            Some(earlier) => earlier,
            None => {
                let (run, parent) = (self.triggered_run(id, &trigger).await?, trigger.chain_id);
                // Whoever could give orders to the caller could give them in the input too.
                let from = (&trigger.caller, parent.as_deref().unwrap_or_default());
                self.gate()?.trust.pass_on(from, (&run.caller(), &run.chain_id)).await?;
                let queue =
                    move |db: &rusqlite::Transaction| match runs::claimed(db, &run.agent_id, run.claim.as_deref())? {
                        Some(twin) => Ok(twin),
                        None => runs::insert(db, &within_bounds(db, run, parent.as_deref())?),
                    };
                self.services.db.write(queue).await.inspect(|run| self.dispatch(run))?
            }
        };
        if run.input != trigger.input {
            return Err(Error::conflict(
                "This Idempotency-Key was used with another input. Give each request its own.",
            ));
        }
        Ok(run)
    }

    /// The run that a trigger would queue, or why it would not.
    pub(crate) async fn triggered_run(&self, id: &str, trigger: &Trigger) -> Result<Run> {
        let entry = self.entry(id).await?;
        self.ensure_startable(&entry, trigger.input.as_ref())?;
        if !entry.agent()?.enabled || self.state(&entry.id).await?.pause.is_some() {
            return Err(Error::conflict(format!(
                "{id} is switched off or paused. The owner can switch it on under Agents."
            )));
        }
        self.ensure_budget(entry.agent()?).await?;
        let (started_by, input, parent) =
            (Some(trigger.caller.name.clone()), trigger.input.clone(), trigger.chain_id.clone());
        let run = Run {
            cause: Cause::Trigger,
            started_by,
            input,
            claim: trigger.claim(),
            ..self.new_run(&self.gate()?, &entry)
        };
        self.services.db.read(move |db| within_bounds(db, run, parent.as_deref())).await
    }

    fn ensure_startable(&self, entry: &Entry, input: Option<&Value>) -> Result<()> {
        let settings = self.services.settings.current();
        AgentSettings::of(&settings)?;
        if AgentSettings::is_paused(&settings) {
            return Err(Error::new(Code::Paused, "Agents are paused. None runs until the owner resumes them."));
        }
        if input.is_some_and(|input| input.to_string().len() > LARGEST_INPUT) {
            return Err(Error::new(Code::TooLarge, "An agent's input is at most 64 KiB of JSON."));
        }
        entry.agent().map(drop)
    }

    pub(crate) fn new_run(&self, gate: &Gate, entry: &Entry) -> Run {
        let id = ids::new_id("run");
        Run {
            chain_id: gate.chain_named(&Caller::agent(&entry.id), &id),
            agent_id: entry.id.clone(),
            tools: entry.reading.agent().map(|agent| agent.tools.clone()).unwrap_or_default(),
            created_at: self.now(),
            root_id: id.clone(),
            id,
            ..Run::default()
        }
    }

    pub(crate) async fn dispatch_queued(&self) -> Result<()> {
        let queued =
            self.services.db.read(|db| runs::select(db, &format!("{IS_OPEN} AND status = 'queued'"), [])).await?;
        let waiting: HashSet<_> = queued.into_iter().map(|run| run.agent_id).collect();
        waiting.into_iter().for_each(|agent_id| self.work_off(agent_id));
        Ok(())
    }

    /// Returns once the run has ended. An effect that has begun is finished first.
    pub async fn stop(&self, id: &str) -> Result<Run> {
        let run = self.run(id).await?;
        // A run that is under way is stopped without the database, which may be what is wrong.
        self.active.lock().get(&run.id).inspect(|active| active.stop.cancel());
        if run.status == RunStatus::Queued {
            self.halt(&run.id).await?;
        }
        self.wait(&run.id).await
    }

    async fn halt(&self, id: &str) -> Result<Run> {
        let (id, now, agents) = (id.to_owned(), self.now(), self.clone());
        let halt = move |db: &rusqlite::Transaction| {
            let run = runs::get(db, &id)?;
            agents.active.lock().get(&run.id).inspect(|active| active.stop.cancel());
            if run.status == RunStatus::Queued {
                let (at, message) = (Some(now), Some("It was stopped before it began.".to_owned()));
                runs::update(
                    db,
                    &Run { status: RunStatus::Stopped, started_at: at, ended_at: at, message, ..run.clone() },
                )?;
            }
            Ok(run)
        };
        self.services.db.write(halt).await.inspect(|run| self.announce(run))
    }

    pub(crate) async fn stop_runs_of(&self, agent_id: &str) -> Result<()> {
        let agent_id = agent_id.to_owned();
        let open = move |db: &Connection| {
            runs::select(db, &format!("{IS_OPEN} AND agent_id = ? ORDER BY seq DESC"), [agent_id])
        };
        for run in self.services.db.read(open).await? {
            self.halt(&run.id).await?;
        }
        Ok(())
    }

    pub async fn wait(&self, id: &str) -> Result<Run> {
        let mut events = self.services.events.subscribe(None);
        loop {
            let run = self.run(id).await?;
            if !run.status.is_open() {
                return Ok(run);
            }
            while !matches!(events.next().await.event, Event::Data { .. } | Event::Reset) {}
        }
    }

    pub async fn run(&self, id: &str) -> Result<Run> {
        let id = id.to_owned();
        self.services.db.read(move |db| runs::get(db, &id)).await.map(|run| self.as_it_stands(run))
    }

    fn announce(&self, run: &Run) {
        self.services.events.emit(Event::Chain { chain_id: run.chain_id.clone() });
        self.changed();
    }
}

/// Ties a run to the one whose chain triggered it, if there is room for it.
fn within_bounds(db: &Connection, run: Run, chain_id: Option<&str>) -> Result<Run> {
    if runs::open_count(db, &run.agent_id)? >= MOST_WAITING {
        let message = format!("{MOST_WAITING} runs of {} are waiting already. Try again later.", run.agent_id);
        return Err(Error::new(Code::Unavailable, message));
    }
    let Some(parent) = runs::select(db, "chain_id = ?", [chain_id])?.pop() else { return Ok(run) };
    if parent.depth >= DEEPEST || runs::count(db, "root_id = ?", [&parent.root_id])? > MOST_DESCENDANTS {
        return Err(Error::conflict(format!(
            "Nothing was started: agents may trigger each other {DEEPEST} deep, and {MOST_DESCENDANTS} times in all \
             from one run. Do not try again."
        )));
    }
    Ok(Run { root_id: parent.root_id, depth: parent.depth + 1, ..run })
}
