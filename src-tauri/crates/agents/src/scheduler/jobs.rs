//! Creating, pausing, resuming and deleting agents.

use salver_core::tool::{Action, Applied, Call, Plan, Preview, Reach, Settled, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::JobChange;
use super::{Scheduler, reach};
use crate::Agents;
use crate::file::{self, Severity};
use crate::folder::FileChange;
use crate::schedule::Schedule;
use crate::store::states::Pause;

const NEEDS_APPROVAL: Traits = Traits { undoable: true, ..Traits::DESTRUCTIVE };

/// Implements [`Action`] for tools that differ only in their `plan_change` method.
macro_rules! job_tools {
    ($($tool:ty: $name:literal, $title:literal, $traits:expr;)*) => {$(
        impl Action<Scheduler> for $tool {
            const NAME: &str = $name;
            const TITLE: &str = $title;
            const TRAITS: Traits = $traits;
            type Change = JobChange;

            async fn plan(self, scheduler: &Scheduler, call: &Call) -> Result<Plan<JobChange>> {
                self.plan_change(&scheduler.agents()?, call).await
            }

            async fn apply(change: JobChange, scheduler: &Scheduler, call: &Call) -> Result<Applied> {
                change.apply_to(&scheduler.agents()?, call).await
            }

            async fn settle(change: JobChange, scheduler: &Scheduler, _: &Call) -> Result<Settled> {
                change.settle_after_crash(&scheduler.agents()?).await
            }

            async fn ended(change: JobChange, scheduler: &Scheduler, _: &Call) -> Result<Option<String>> {
                change.ended(&scheduler.agents()?).await
            }
        }
    )*};
}

job_tools! {
    CreateJob: "Scheduler_createJob", "Create or reschedule an agent", NEEDS_APPROVAL;
    PauseJob: "Scheduler_pauseJob", "Pause an agent", Traits { idempotent: true, ..Traits::WRITE };
    ResumeJob: "Scheduler_resumeJob", "Resume an agent", NEEDS_APPROVAL;
    DeleteJob: "Scheduler_deleteJob", "Delete an agent", NEEDS_APPROVAL;
}

/// Creates an agent that a model runs unattended on a schedule: use it for anything that should happen later or again
/// and again. It runs while Salver does; a missed time runs late, once. With the agentId of an existing agent it sets
/// that agent's schedule, and replaces its prompt or its tools whole if you give them: read the present ones first with
/// Scheduler_listJobs and that agentId. The owner must approve. To run an agent right now, use Scheduler_triggerAgent.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CreateJob {
    /// Letters, digits and dashes, such as morning-summary.
    agent_id: String,
    /// Quartz cron: second, minute, hour, day of month, month, day of week, and an optional year. One of the two day
    /// fields is ?. Daily at 09:00 is "0 0 9 * * ?"; on weekdays "0 0 9 ? * MON-FRI"; every 15 minutes "0 */15 * * * ?";
    /// on a month's last day "0 0 18 L * ?"; just once "0 30 14 15 3 ? 2027". To keep a schedule, repeat it.
    schedule: String,
    /// The schedule's IANA zone, such as America/New_York. A new agent without one follows the owner's clock.
    time_zone: Option<String>,
    /// Required for a new agent. Its whole instructions: it sees nothing of this conversation, and can ask nobody. Its
    /// calls that need approval wait for the owner. To tell the user anything, it needs a tool that notifies them.
    prompt: Option<String>,
    /// The exact names of all the tools that it may call, such as ["Scheduler_listRuns", "Scheduler_getRun"]. Only
    /// tools that you have yourself. A new agent has none unless you name them.
    tools: Option<Vec<String>>,
}

impl CreateJob {
    async fn plan_change(self, agents: &Agents, call: &Call) -> Result<Plan<JobChange>> {
        let agent_id = file::valid_id(self.agent_id.trim())?;
        let expression = Schedule::parse(&self.schedule, None)?.expression;
        let exists = agents.reload().await.entries.iter().any(|entry| entry.id == agent_id);
        let (mut change, version) = match (exists, &self.prompt) {
            (true, _) => {
                let entry = reach::managed_entry(agents, call, &agent_id).await?;
                (FileChange::of(&entry, entry.text.clone())?, entry.version.clone())
            }
            (false, Some(_)) => (agents.plan_new_file(&agent_id, "---\n---\n").await?, "none".to_owned()),
            (false, None) => {
                let refusal = Error::invalid(format!("There is no agent {agent_id} yet."));
                return Err(refusal.advise("To create it, give its prompt, and its tools."));
            }
        };
        let mut text = file::set_key(&change.after.unwrap_or_default(), "schedule", &expression.into())?;
        if let Some(zone) = self.time_zone {
            text = file::set_key(&text, "timezone", &zone.trim().into())?;
        }
        if let Some(tools) = self.tools {
            text = file::set_key(&text, "tools", &tools.into())?;
        }
        if !exists {
            text = file::set_key(&text, "follow_up", &true.into())?;
        }
        if let Some(prompt) = &self.prompt {
            text = file::set_prompt(&text, prompt)?;
        }
        let report = agents.check(&text);
        if let Some(fault) = file::first_error(&report.findings) {
            return Err(Error::invalid(&fault.message));
        }
        let parsed = file::read(&text, &agents.vocabulary.topics);
        let agent =
            parsed.agent().ok_or_else(|| Error::internal("An agent's file passed its check, but has an error."))?;
        // The tools are taken from the new text and not from the argument, because the text is what a run will read.
        reach::ensure_has_tools(agents, call, &agent_id, &agent.tools)?;
        let timetable = report.timetable.filter(|timetable| !timetable.next.is_empty());
        let timetable = timetable.ok_or_else(|| Error::invalid("No time to come matches this schedule."))?;

        let preview = Preview::new(if exists { "Change an agent" } else { "Create an agent" }, &agent_id)
            .text("Runs", timetable.words)
            .time("Next run", timetable.next[0])
            .text("Tools", if agent.tools.is_empty() { "None".to_owned() } else { agent.tools.join(", ") });
        let warnings = report.findings.into_iter().filter(|finding| finding.severity == Severity::Warning);
        let preview = warnings.fold(preview, |preview, finding| preview.warning(finding.message));
        let preview = preview.warning(match agent.enabled {
            true => "It runs unattended, and each run costs what the model charges.",
            false => "It is switched off, and stays so.",
        });
        change.after = Some(text);
        // This clears any pause that a deleted agent of the same name has left behind.
        let pause = (!exists).then_some([None, None]);
        let plan = JobChange::new(agent_id, Some(change), pause).into_plan(preview, Some(version));
        Ok(Plan { reach: Reach::Onward, ..plan })
    }
}

/// Pauses an agent: neither its schedule nor a trigger starts it until Scheduler_resumeJob. Nothing is deleted, and a run
/// that is under way goes on: only the owner can cancel one, with Stop in Salver's window. Prefer this to
/// Scheduler_deleteJob when the user says stop, suspend or turn off.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PauseJob {
    /// From Scheduler_listJobs, such as weekly-report.
    agent_id: String,
}

impl PauseJob {
    async fn plan_change(self, agents: &Agents, call: &Call) -> Result<Plan<JobChange>> {
        let agent_id = reach::managed_entry(agents, call, &self.agent_id).await?.id.clone();
        let before = agents.state(&agent_id).await?.pause;
        let after = Pause { reason: format!("Paused by {}.", call.caller.name), request: Some(call.id.clone()) };
        let preview = Preview::new("Pause an agent", &agent_id).change(
            "State",
            if before.is_some() { "paused" } else { "on" },
            "paused",
        );
        let is_another = call.caller.agent_id() != Some(agent_id.as_str());
        let harm = is_another.then(|| format!("It stops {agent_id} from running."));
        let change = JobChange::new(agent_id, None, Some([before, Some(after)]));
        Ok(Plan { harm, ..change.into_plan(preview, None) })
    }
}

/// Switches a paused or switched-off agent on, so that its schedule holds again. Missed times are not made up, and it
/// does not start a run now: Scheduler_triggerAgent does. The owner must approve.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ResumeJob {
    /// From Scheduler_listJobs, such as weekly-report.
    agent_id: String,
}

impl ResumeJob {
    async fn plan_change(self, agents: &Agents, call: &Call) -> Result<Plan<JobChange>> {
        let entry = reach::managed_entry(agents, call, &self.agent_id).await?;
        let (file, pause) = (entry.plan_switch(true)?, agents.state(&entry.id).await?.pause);
        if file.is_none() && pause.is_none() {
            return Err(Error::conflict(format!("{} is on already.", entry.id)));
        }
        let agent = entry.agent()?;
        let preview = Preview::new("Resume an agent", &entry.id)
            .change("State", if file.is_some() { "off" } else { "paused" }, "on")
            .text("Runs", agent.schedule.as_ref().map_or("On demand".to_owned(), Schedule::in_words))
            .text("Tools", agent.tools.join(", "));
        let preview = match &pause {
            Some(pause) => preview.text("Why it paused", &pause.reason),
            None => preview,
        };
        let change = JobChange::new(entry.id.clone(), file, Some([pause, None]));
        Ok(change.into_plan(preview, Some(entry.version.clone())))
    }
}

/// Deletes an agent's file, with its prompt and schedule. The record of past runs stays. The owner must approve. Never
/// delete an agent just to cancel a run. To stop it for a while, use Scheduler_pauseJob.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct DeleteJob {
    /// From Scheduler_listJobs, such as weekly-report.
    agent_id: String,
}

impl DeleteJob {
    async fn plan_change(self, agents: &Agents, call: &Call) -> Result<Plan<JobChange>> {
        let entry = reach::managed_entry(agents, call, &self.agent_id).await?;
        let change = JobChange::new(entry.id.clone(), Some(FileChange::of(&entry, None)?), None);
        let plan = change.into_plan(Preview::new("Delete an agent", &entry.id), Some(entry.version.clone()));
        Ok(Plan { harm: Some(format!("It stops {} for good.", entry.id)), ..plan })
    }
}
