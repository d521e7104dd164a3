//! What a tool changes about an agent: its file, its pause, or both. Undoing applies the reverse change.

use salver_core::Result;
use salver_core::tool::{Applied, Call, Output, Plan, Preview, Settled};
use salver_core::undo::{Reversal, Undo};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Scheduler;
use super::lookup::describe_agent;
use crate::Agents;
use crate::folder::{FileChange, version_of};
use crate::notepad::Notepad;
use crate::store::notepads;
use crate::store::states::{Pause, State};

/// It is stored in plans and undo records, so later versions must still read it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct JobChange {
    pub agent_id: String,
    pub file: Option<FileChange>,
    /// The pause before the change and after it. `None` leaves the pause alone.
    pub pause: Option<[Option<Pause>; 2]>,
    /// The notepad of an agent that was deleted, which an undo puts back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    notepad: Option<Notepad>,
}

impl JobChange {
    pub fn new(agent_id: String, file: Option<FileChange>, pause: Option<[Option<Pause>; 2]>) -> Self {
        Self { agent_id, file, pause, notepad: None }
    }

    /// `version` is that of the file that the preview was made from.
    pub fn into_plan(self, preview: Preview, version: Option<String>) -> Plan<Self> {
        let id = self.agent_id.clone();
        let file = self.file.clone();
        let preview = match &file {
            Some(change) => {
                let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
                preview.diff(&change.file, before, after)
            }
            None => preview,
        };
        let plan = Plan::new(self, preview).target(format!("agent:{id}"), format!("the agent {id}"), version);
        match file {
            Some(change) => plan.leaves(file_key(&change.file), change.after.map(|text| text.into_bytes().into())),
            None => plan,
        }
    }

    pub async fn apply_to(self, agents: &Agents, call: &Call) -> Result<Applied> {
        if let Some(change) = &self.file {
            match (&change.before, &self.pause) {
                // A new agent, whose name an earlier one may have had.
                (None, Some(_)) => agents.clean_up_deleted(&self.agent_id).await?,
                // The undo of a deletion brings back the same agent.
                (None, None) => agents.change_state(&self.agent_id, |state| state.is_deleted = false).await?,
                (Some(_), _) => {}
            }
            agents.write(change, &format!("Changed through Salver by {}.", call.caller.name)).await?;
        }
        self.finish(agents).await
    }

    /// Does everything that comes after writing the file. It is safe to repeat.
    async fn finish(mut self, agents: &Agents) -> Result<Applied> {
        if let Some([_, pause]) = self.pause.clone() {
            let set = |state: &mut State| {
                state.resume();
                state.pause = pause;
            };
            agents.change_state(&self.agent_id, set).await?;
        }
        let is_deleted = self.file.as_ref().is_some_and(|change| change.after.is_none());
        let (id, db) = (self.agent_id.clone(), &agents.services.db);
        if is_deleted {
            self.notepad = Some(db.read(move |db| notepads::get(db, &id)).await?.0).filter(|it| !it.text.is_empty());
        } else if let Some(notepad) = self.notepad.take() {
            db.write(move |db| notepads::put(db, &id, &notepad)).await?;
            agents.announce_change();
        }
        if is_deleted && let Err(error) = agents.clean_up_deleted(&self.agent_id).await {
            tracing::warn!("{} may have left runs or requests behind: {error}", self.agent_id);
        }
        let fallback = |_| json!({"agentId": self.agent_id, "state": if is_deleted { "deleted" } else { "changed" }});
        let answer = agents.detail(&self.agent_id).await.map_or_else(fallback, |detail| describe_agent(detail.view));
        Applied::undoable(Output::json(&answer)?, &self)
    }

    /// Says why the change no longer holds, if it does not.
    pub async fn ended(self, agents: &Agents) -> Result<Option<String>> {
        let mut holds = true;
        if let Some(change) = &self.file {
            holds &= agents.text_on_disk(&change.file).await? == change.after;
        }
        if let Some([_, after]) = &self.pause {
            holds &= agents.state(&self.agent_id).await?.pause.is_some() == after.is_some();
        }
        Ok((!holds).then(|| format!("The agent {} has been changed again since.", self.agent_id)))
    }

    pub async fn settle_after_crash(self, agents: &Agents) -> Result<Settled> {
        let happened = match (&self.file, &self.pause) {
            (Some(change), _) => match agents.text_on_disk(&change.file).await? {
                text if text == change.after => true,
                text if text == change.before => false,
                _ => return Ok(Settled::Unknown),
            },
            (None, Some([_, after])) => agents.state(&self.agent_id).await?.pause == *after,
            (None, None) => true,
        };
        if happened { self.finish(agents).await.map(Settled::Applied) } else { Ok(Settled::NotApplied) }
    }
}

fn file_key(file: &str) -> String {
    format!("agent-file:{file}")
}

impl Undo<Scheduler> for JobChange {
    type Change = Self;

    async fn plan(mut self, scheduler: &Scheduler, call: &Call) -> Result<Reversal<Self>> {
        self.agent_id = scheduler.agents()?.current_id(&self.agent_id).await?;
        let preview = Preview::new("Put an agent back as it was", &self.agent_id);
        let mut version = None;
        if let Some(change) = &self.file {
            let current = match call.overlay.get(&file_key(&change.file)) {
                Some(left) => left.as_ref().map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
                None => scheduler.agents()?.text_on_disk(&change.file).await?,
            };
            if current != change.after {
                let [left, current] = [&change.after, &current].map(|text| text.as_deref().unwrap_or_default());
                let message =
                    format!("{} has been changed since. Its history, under Agents, can restore it.", change.file);
                return Ok(Reversal::Conflict { message, preview: preview.diff(&change.file, left, current) });
            }
            version = current.as_deref().map(version_of);
        }
        let state = |pause: &Option<Pause>| if pause.is_some() { "paused" } else { "not paused" };
        let preview = match &self.pause {
            Some([before, after]) => preview.change("State", state(after), state(before)),
            None => preview,
        };
        let reverse = Self {
            file: self.file.map(|change| FileChange { file: change.file, before: change.after, after: change.before }),
            pause: self.pause.map(|[before, after]| [after, before]),
            agent_id: self.agent_id,
            notepad: self.notepad,
        };
        Ok(Reversal::Ready(reverse.into_plan(preview, version)))
    }

    async fn apply(change: Self, scheduler: &Scheduler, call: &Call) -> Result<Applied> {
        change.apply_to(&scheduler.agents()?, call).await
    }

    async fn settle(change: Self, scheduler: &Scheduler, _: &Call) -> Result<Settled> {
        change.settle_after_crash(&scheduler.agents()?).await
    }
}
