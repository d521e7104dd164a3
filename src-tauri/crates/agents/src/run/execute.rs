//! Taking a queued run from its start to its end.

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use rusqlite::Connection;
use salver_core::gate::RunningRehearsal;
use salver_core::{Error, Result};
use tokio_util::sync::CancellationToken;

use super::ActiveRun;
use super::caps::Caps;
use super::conversation::Conversation;
use super::ending::{Ending, SAVE_RETRY};
use super::request::Request;
use crate::file::Toolset;
use crate::folder::Entry;
use crate::model::{ModelSettings, Session};
use crate::settings::AgentSettings;
use crate::store::runs::{self, IS_OPEN};
use crate::store::states;
use crate::{Agents, Cause, Run, RunStatus};

impl Agents {
    /// Shows a newly queued run in Activity, and has it executed when its turn comes.
    pub(crate) fn dispatch(&self, run: &Run) {
        self.gate.open_chain(&run.caller(), &run.id);
        self.announce_run(run);
        self.spawn_worker(run.agent_id.clone());
    }

    /// Takes up the runs that a restart or a pause left queued.
    pub(crate) async fn dispatch_queued(&self) -> Result<()> {
        let queued =
            self.services.db.read(|db| runs::select(db, &format!("{IS_OPEN} AND status = 'queued'"), [])).await?;
        let agent_ids: HashSet<_> = queued.into_iter().map(|run| run.agent_id).collect();
        agent_ids.into_iter().for_each(|agent_id| self.spawn_worker(agent_id));
        Ok(())
    }

    /// Starts a task that executes the agent's queued runs one by one, until none is left that may start.
    fn spawn_worker(&self, agent_id: String) {
        let agents = self.clone();
        let run_lock = self.run_locks.lock().entry(agent_id.clone()).or_default().clone();
        self.tasks.spawn(async move {
            let _only_worker = run_lock.lock().await;
            while !agents.closing.is_cancelled() {
                let stop = agents.closing.child_token();
                match agents.begin_next_run(&agent_id, stop.clone()).await {
                    Ok(Some(run)) => agents.execute(run, &stop).await,
                    Ok(None) => return,
                    Err(error) => {
                        tracing::error!("a run of {agent_id} could not begin, and will be tried again: {error}");
                        agents.closing.run_until_cancelled(tokio::time::sleep(SAVE_RETRY)).await;
                    }
                }
            }
        });
    }

    /// The agent's runs that are under way or may start, oldest first. While the agent is off, paused or broken, only
    /// the owner's runs may start.
    pub(super) fn runnable_runs(&self, db: &Connection, agent_id: &str) -> Result<Vec<Run>> {
        let entry = self.contents.read().entries.iter().find(|entry| entry.id == agent_id).cloned();
        let is_off_or_broken = entry.is_some_and(|entry| !entry.agent().is_ok_and(|agent| agent.enabled));
        let mut open = runs::select(db, &format!("{IS_OPEN} AND agent_id = ? ORDER BY seq"), [agent_id])?;
        if is_off_or_broken || states::get(db, agent_id)?.pause.is_some() {
            open.retain(|run| matches!(run.cause, Cause::Owner | Cause::Rehearsal) || run.status == RunStatus::Running);
        }
        Ok(open)
    }

    /// Marks the oldest run that may start as running, and returns it.
    async fn begin_next_run(&self, agent_id: &str, stop: CancellationToken) -> Result<Option<Run>> {
        let (agents, agent_id) = (self.clone(), agent_id.to_owned());
        let begin = move |db: &rusqlite::Transaction| {
            let mut runnable = agents.runnable_runs(db, &agent_id)?.into_iter();
            let Some(run) = runnable.find(|run| run.status == RunStatus::Queued) else { return Ok(None) };
            // A pause takes this lock to stop the active runs. So either this run sees the pause, or the pause sees it.
            let mut active_runs = agents.active_runs.lock();
            if stop.is_cancelled() || AgentSettings::is_paused(&agents.services.settings.current()) {
                return Ok(None);
            }
            let run = Run { status: RunStatus::Running, started_at: Some(agents.now()), ..run };
            runs::update(db, &run)?;
            active_runs.insert(run.id.clone(), ActiveRun { agent_id, tools: None, stop });
            Ok(Some(run))
        };
        self.services.db.write(begin).await
    }

    /// Gives the run an ending whatever happens, even a panic.
    async fn execute(&self, mut run: Run, stop: &CancellationToken) {
        self.gate.open_chain(&run.caller(), &run.id);
        self.announce_run(&run);
        let work = self.gate.at_work(self.prepare_and_converse(&mut run, stop));
        let outcome = AssertUnwindSafe(work)
            .catch_unwind()
            .await
            .unwrap_or_else(|_| Err(Error::internal("Salver failed during this run. Its log has the cause.")));
        let ending = outcome.unwrap_or_else(|error| Ending::failed(error.to_string()));
        self.active_runs.lock().remove(&run.id);
        self.update_grants();
        self.finish(run, ending).await;
        // A new id in the agent's file has waited for this run to end.
        self.reload().await;
    }

    /// Makes every check that it can before the model is asked, because asking costs money. The prompt, the tools and
    /// the model that are read here hold for the whole run.
    async fn prepare_and_converse(&self, run: &mut Run, stop: &CancellationToken) -> Result<Ending> {
        let gate = &self.gate;
        self.commit_outside_edits().await;
        let entry = match &run.draft {
            Some(text) => Entry::unsaved(&run.agent_id, text, &self.vocabulary.topics).into(),
            None => self.entry(&run.agent_id).await?,
        };
        run.version = Some(entry.version.clone());
        let agent = entry.agent()?;
        let values = self.services.settings.current();
        run.tools = agent.tools.clone();
        let briefing = self.brief(agent, run).await?;

        let toolset = Toolset { catalog: &gate.catalog, settings: &values };
        for tool in &agent.tools {
            gate.await_server_of(tool).await;
        }
        self.update_grants();
        if let Some((_, obstacle)) = agent.tools.iter().find_map(|name| toolset.obstacle(name)) {
            return Ok(Ending::failed(format!("{obstacle} The model was not asked.")));
        }

        let target = ModelSettings::of(&values)?.target(agent.model.as_deref())?;
        run.model = Some(target.label());
        let caps = Caps::of(agent, &AgentSettings::of(&values)?, target.price().as_ref());
        if let Some(budget) = caps.exhausted_budget(self.spend_today().await?) {
            return Ok(Ending::skipped(budget));
        }
        let session = Session::open(&self.services, target, agent.effort.clone()).await?;

        // The gate accepts the rehearsal's calls only while this guard lives.
        let _staged = match run.is_rehearsal() {
            true => Some(
                RunningRehearsal::begin(
                    gate,
                    &run.agent_id,
                    toolset.grant(&agent.tools),
                    briefing.past_chain.as_deref(),
                )
                .await?,
            ),
            false => {
                if let Some(active) = self.active_runs.lock().get_mut(&run.id) {
                    active.tools = Some(agent.tools.clone());
                }
                self.update_grants();
                None
            }
        };
        let request = Request::new(agent, &gate.tools(&run.caller().into()), briefing);
        Conversation::new(self, run, session, caps, stop).run_to_end(request).await
    }
}
