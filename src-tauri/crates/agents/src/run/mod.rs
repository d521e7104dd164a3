//! Asking for a run, and stopping one. Every run is queued in the database first, and an agent's runs take turns.

mod briefing;
mod caps;
mod context;
mod conversation;
mod earlier;
mod ending;
mod execute;
mod rehearsal;
mod request;
mod results;
mod room;
mod senders;
mod slip;
mod trigger;
mod turn;
mod verdict;

use rusqlite::Connection;
use salver_core::caller::Caller;
use salver_core::events::Event;
use salver_core::{Code, Error, Result, ids};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub(crate) use self::briefing::as_data;
pub(crate) use self::caps::start_of_day;
pub(crate) use self::earlier::shortened;
pub use self::rehearsal::{Applying, Rehearsal, Wish};
pub use self::trigger::Trigger;
use crate::folder::Entry;
use crate::settings::AgentSettings;
use crate::store::runs::{self, IS_OPEN};
use crate::{Agents, Run, RunStatus};

const LARGEST_INPUT: usize = 64 << 10;

pub(crate) struct ActiveRun {
    pub agent_id: String,
    /// Set once a real run has read its file. The run keeps these tools even if the file is edited.
    pub tools: Option<Vec<String>>,
    pub stop: CancellationToken,
}

impl Agents {
    /// Queues a run for the owner, who may run even an agent that is switched off or paused.
    pub async fn run_now(&self, id: &str, input: Option<Value>) -> Result<Run> {
        let entry = self.entry(id).await?;
        self.ensure_startable(&entry, input.as_ref())?;
        self.queue_for_owner(Run { input, ..self.new_run(&entry) }).await
    }

    /// The owner expects the run to start now, so it is refused if it would have to wait.
    async fn queue_for_owner(&self, run: Run) -> Result<Run> {
        if self.closing.is_cancelled() {
            return Err(Error::new(Code::Unavailable, "Salver is stopping, so nothing was started."));
        }
        let agents = self.clone();
        let queue = move |db: &rusqlite::Transaction| {
            let mut others = agents.runnable_runs(db, &run.agent_id)?.into_iter();
            if others.any(|other| agents.with_unsaved_ending(other).status.is_open()) {
                return Err(Error::conflict(format!("{} is running already. Wait for it, or stop it.", run.agent_id)));
            }
            runs::insert(db, &run)
        };
        self.services.db.write(queue).await.inspect(|run| self.dispatch(run))
    }

    fn ensure_startable(&self, entry: &Entry, input: Option<&Value>) -> Result<()> {
        let settings = self.services.settings.current();
        AgentSettings::of(&settings)?;
        if AgentSettings::is_paused(&settings) {
            let refusal = Error::new(Code::Paused, "Agents are paused. None runs until they are resumed.");
            return Err(refusal.advise("Only the owner can resume them."));
        }
        if input.is_some_and(|input| input.to_string().len() > LARGEST_INPUT) {
            return Err(Error::new(Code::TooLarge, "An agent's input is at most 64 KiB of JSON."));
        }
        entry.agent()?;
        Ok(())
    }

    /// A run that is not stored yet, and whose cause is the owner.
    pub(crate) fn new_run(&self, entry: &Entry) -> Run {
        let id = ids::new_id("run");
        Run {
            chain_id: self.gate.chain_named(&Caller::agent(&entry.id), &id),
            agent_id: entry.id.clone(),
            tools: entry.parsed.agent().map(|agent| agent.tools.clone()).unwrap_or_default(),
            created_at: self.now(),
            root_id: id.clone(),
            id,
            ..Run::default()
        }
    }

    /// Returns once the run has ended. An effect that has begun is finished first.
    pub async fn stop(&self, id: &str) -> Result<Run> {
        let run = self.run(id).await?;
        // A run that is under way is stopped without a write, because the database may be what is wrong.
        self.cancel_if_active(&run.id);
        if run.status == RunStatus::Queued {
            self.request_stop(&run.id).await?;
        }
        self.wait(&run.id).await
    }

    fn cancel_if_active(&self, run_id: &str) {
        if let Some(active) = self.active_runs.lock().get(run_id) {
            active.stop.cancel();
        }
    }

    /// Ends a queued run, or cancels an active one. This is done in a transaction, so the run cannot begin in between.
    async fn request_stop(&self, id: &str) -> Result<Run> {
        let (agents, id, now) = (self.clone(), id.to_owned(), self.now());
        let stop = move |db: &rusqlite::Transaction| {
            let mut run = runs::get(db, &id)?;
            agents.cancel_if_active(&run.id);
            if run.status == RunStatus::Queued {
                run.status = RunStatus::Stopped;
                run.started_at = Some(now);
                run.ended_at = Some(now);
                run.message = Some("It was stopped before it began.".to_owned());
                runs::update(db, &run)?;
            }
            Ok(run)
        };
        self.services.db.write(stop).await.inspect(|run| self.announce_run(run))
    }

    /// The newest is stopped first, so that stopping one run does not let the next one begin.
    pub(crate) async fn stop_runs_of(&self, agent_id: &str) -> Result<()> {
        let agent_id = agent_id.to_owned();
        let open = move |db: &Connection| {
            runs::select(db, &format!("{IS_OPEN} AND agent_id = ? ORDER BY seq DESC"), [agent_id])
        };
        for run in self.services.db.read(open).await? {
            self.request_stop(&run.id).await?;
        }
        Ok(())
    }

    /// Returns the run once it has ended.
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

    /// Finds a run by its own id or its chain's.
    pub async fn run(&self, id: &str) -> Result<Run> {
        let id = id.to_owned();
        self.services.db.read(move |db| runs::get(db, &id)).await.map(|run| self.with_unsaved_ending(run))
    }

    fn announce_run(&self, run: &Run) {
        self.services.events.emit(Event::Chain { chain_id: run.chain_id.clone() });
        self.announce_change();
    }
}
