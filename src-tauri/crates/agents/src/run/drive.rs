//! Taking a queued run from its start to its end.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use rusqlite::Connection;
use salver_core::files::blocking;
use salver_core::gate::{Gate, RunningRehearsal};
use salver_core::{Error, Result};
use tokio_util::sync::CancellationToken;

use super::Active;
use super::caps::Caps;
use super::conversation::Conversation;
use super::ending::{Ending, RETRY};
use super::request::Request;
use crate::file::Toolset;
use crate::folder::Entry;
use crate::model::{Client, ModelSettings};
use crate::settings::AgentSettings;
use crate::store::runs::{self, IS_OPEN};
use crate::store::states;
use crate::{Agents, Cause, Run, RunStatus};

impl Agents {
    /// Shows a queued run in Activity, and sees that it gets its turn.
    pub(crate) fn dispatch(&self, run: &Run) {
        let Ok(gate) = self.gate() else { return };
        gate.open_chain(&run.caller(), &run.id);
        self.announce(run);
        self.work_off(run.agent_id.clone());
    }

    /// Runs an agent's queue, as far as it may run now.
    pub(super) fn work_off(&self, agent_id: String) {
        let (agents, Ok(gate)) = (self.clone(), self.gate()) else { return };
        let lane = self.lanes.lock().entry(agent_id.clone()).or_default().clone();
        self.tasks.spawn(async move {
            let _lane = lane.lock().await;
            while !agents.closing.is_cancelled() {
                match agents.drive_oldest(&gate, &agent_id).await {
                    Ok(true) => {}
                    Ok(false) => return,
                    Err(error) => {
                        tracing::error!("a run of {agent_id} could not begin, and will be tried again: {error}");
                        agents.closing.run_until_cancelled(tokio::time::sleep(RETRY)).await;
                    }
                }
            }
        });
    }

    /// Says whether there was one that could begin.
    async fn drive_oldest(&self, gate: &Gate, agent_id: &str) -> Result<bool> {
        let stop = self.closing.child_token();
        let Some(mut run) = self.begin_oldest(agent_id, stop.clone()).await? else { return Ok(false) };
        gate.open_chain(&run.caller(), &run.id);
        self.announce(&run);
        let carried_out = AssertUnwindSafe(gate.at_work(self.carry_out(gate, &mut run, &stop))).catch_unwind().await;
        let ending = carried_out
            .unwrap_or_else(|_| Err(Error::internal("Salver failed during this run. Its log has the cause.")));
        let (id, ending) = (run.id.clone(), ending.unwrap_or_else(|error| Ending::failed(error.to_string())));
        self.active.lock().remove(&id);
        self.lend_grants();
        self.finish(gate, run, ending).await;
        Ok(true)
    }

    /// Its open runs, oldest first, without those that wait for it to be switched on or mended. The owner's never wait.
    pub(super) fn runs_in_line(&self, db: &Connection, agent_id: &str) -> Result<Vec<Run>> {
        let entry = self.loaded.read().entries.iter().find(|entry| entry.id == agent_id).cloned();
        let is_off = entry.is_some_and(|entry| !entry.agent().is_ok_and(|agent| agent.enabled));
        let is_held = is_off || states::get(db, agent_id)?.pause.is_some();
        let mut open = runs::select(db, &format!("{IS_OPEN} AND agent_id = ? ORDER BY seq"), [agent_id])?;
        open.retain(|run| {
            !is_held || matches!(run.cause, Cause::Owner | Cause::Rehearsal) || run.status == RunStatus::Running
        });
        Ok(open)
    }

    async fn begin_oldest(&self, agent_id: &str, stop: CancellationToken) -> Result<Option<Run>> {
        let (agents, agent_id) = (self.clone(), agent_id.to_owned());
        let begin = move |db: &rusqlite::Transaction| {
            let mut in_line = agents.runs_in_line(db, &agent_id)?.into_iter();
            let Some(run) = in_line.find(|run| run.status == RunStatus::Queued) else { return Ok(None) };
            // Under the lock that a pause takes to stop runs, so that none slips between the two.
            let mut active = agents.active.lock();
            if stop.is_cancelled() || AgentSettings::is_paused(&agents.services.settings.current()) {
                return Ok(None);
            }
            let run = Run { status: RunStatus::Running, started_at: Some(agents.now()), ..run };
            runs::update(db, &run)?;
            active.insert(run.id.clone(), Active { agent_id, tools: None, stop });
            Ok(Some(run))
        };
        self.services.db.write(begin).await
    }

    /// Whatever can be known to fail does so before the model is asked. Prompt, tools and model then hold for the run.
    async fn carry_out(&self, gate: &Gate, run: &mut Run, stop: &CancellationToken) -> Result<Ending> {
        self.commit_outside_edits().await;
        let entry = match &run.draft {
            Some(text) => Entry::unsaved(&run.agent_id, text).into(),
            None => self.entry(&run.agent_id).await?,
        };
        run.version = Some(entry.version.clone());
        let (agent, values) = (entry.agent()?, self.services.settings.current());
        run.tools = agent.tools.clone();
        let briefing = self.brief(gate, agent, run).await?;
        let toolset = Toolset { catalog: &gate.catalog, settings: &values };
        for tool in &agent.tools {
            gate.await_server_of(tool).await;
        }
        self.lend_grants();
        if let Some((_, obstacle)) = agent.tools.iter().find_map(|name| toolset.obstacle(name)) {
            return Ok(Ending::failed(format!("{obstacle} The model was not asked.")));
        }
        let settings = ModelSettings::of(&values)?;
        let model = run.model.insert(agent.model.clone().unwrap_or(settings.default.clone())).clone();
        let price = settings.price(&model);
        let caps = Caps::of(agent, &AgentSettings::of(&values)?, price.as_ref());
        if let Some(budget) = caps.spent_budget(self.spend_today().await?) {
            return Ok(Ending::skipped(budget));
        }
        let key = match &settings.api_key {
            Some(reference) => Some(self.services.secrets.read_for(reference, &[&settings.base_url]).await?),
            None => None,
        };
        let client = blocking(move || Client::new(&settings.base_url, key)).await?;

        let _rehearsal = match run.is_rehearsal() {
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
                self.active.lock().entry(run.id.clone()).and_modify(|active| active.tools = Some(agent.tools.clone()));
                self.lend_grants();
                None
            }
        };
        let request = Request::new(agent, &model, &gate.tools(&run.caller().into()), briefing.times, briefing.opening);
        Conversation::new(self, gate, run, (client, price), caps, stop).hold(request).await
    }
}
