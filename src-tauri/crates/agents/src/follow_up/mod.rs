//! The run after the owner's decision. An outcome is marked as told in the transaction that queues its follow-up, so it
//! is acted on once.

mod interrupted;
mod story;
mod timing;

use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::approvals::State;
use salver_core::clock::{MINUTE, Millis};
use salver_core::events::Event;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use self::interrupted::unfinished_title;
use crate::file::{self, Agent};
use crate::folder::{Entry, FileChange};
use crate::settings::AgentSettings;
use crate::store::follow_ups::{self, Untold};
use crate::store::{runs, states};
use crate::{Agents, Cause, Run, RunStatus, SERVER};

/// How many follow-ups may come in a row. Without this limit, an agent could ask again after every denial or expiry.
pub(crate) const MOST_ROUNDS: u32 = 3;
/// How many runs one follow-up continues. Further ones get another.
const MOST_RUNS: usize = 5;
/// Timers stand still while a laptop sleeps, and no event announces midnight's new budget.
const LOOK_EVERY: Millis = MINUTE;

/// An earlier run that a run continues.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "FollowedRun")]
pub struct Followed {
    pub run_id: String,
    pub chain_id: String,
    pub outcomes: Vec<Outcome>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "FollowedOutcome")]
pub struct Outcome {
    pub approval_id: String,
    pub state: State,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FollowUpView {
    pub on: bool,
    /// How many outcomes wait for a follow-up.
    pub waiting: usize,
    /// What those wait for, in words that fit after "It starts".
    pub starts: Option<String>,
}

/// What came of looking at one agent.
#[derive(Default)]
struct Look {
    queued: Option<Run>,
    has_given_up: bool,
    /// Set while outcomes wait.
    again_at: Option<Millis>,
}

impl Agents {
    pub(crate) async fn follow_decisions(self) {
        let mut last_entries = Vec::new();
        loop {
            // Earlier events can be dropped, because the look below sees all that they announced.
            let mut events = self.services.events.subscribe(None);
            let entries = self.contents.read().entries.clone();
            if entries != last_entries {
                log_failure(self.obey_follow_up_keys(&entries).await);
            }
            let mut again_at = None;
            for entry in &entries {
                let Some(agent) = entry.parsed.agent().filter(|agent| agent.follow_up) else { continue };
                let at = log_failure(self.follow_up(entry, agent).await).unwrap_or(Some(Millis::MAX));
                again_at = again_at.into_iter().chain(at).min();
            }
            last_entries = entries;

            let wait = again_at.map_or(0, |at: Millis| (at - self.now()).clamp(1, LOOK_EVERY));
            let is_relevant = |event: &Event| match event {
                Event::Data { server } => server == SERVER,
                Event::Approval { state, .. } => !state.is_open(),
                other => matches!(other, Event::Settings | Event::Reset),
            };
            tokio::select! {
                () = async { while !is_relevant(&events.next().await.event) {} } => {}
                () = tokio::time::sleep(Duration::from_millis(wait.unsigned_abs())), if again_at.is_some() => {}
            }
        }
    }

    /// A broken file keeps its follow-ups, so that a typing mistake does not lose them.
    async fn obey_follow_up_keys(&self, entries: &[Arc<Entry>]) -> Result<()> {
        let agents = entries.iter().filter_map(|entry| entry.parsed.agent());
        let keys: Vec<_> = agents.map(|agent| (agent.id.clone(), agent.follow_up)).collect();
        let obey = move |db: &rusqlite::Transaction| {
            keys.iter().try_for_each(|(id, is_on)| match is_on {
                true => follow_ups::follow_pending(db, id),
                false => follow_ups::stop_following(db, id),
            })
        };
        self.services.db.write(obey).await
    }

    /// Queues the agent's follow-up if one is due. While outcomes wait, returns when to look again.
    async fn follow_up(&self, entry: &Entry, agent: &Agent) -> Result<Option<Millis>> {
        let (id, now) = (agent.id.clone(), self.now());
        if self.services.db.read(move |db| follow_ups::owed(db, &id, now)).await?.untold.is_empty() {
            return Ok(None);
        }
        if self.follow_up_obstacle(agent).await?.is_some() {
            return Ok(Some(Millis::MAX));
        }
        let debounce = (AgentSettings::of(&self.services.settings.current())?.debounce_seconds * 1000.0) as Millis;
        let run = Run { cause: Cause::FollowUp, ..self.new_run(entry) };
        let most_runs = if agent.per_sender { 1 } else { MOST_RUNS };
        let look = self.services.db.write(move |db| queue_if_due(db, run, debounce, most_runs)).await?;
        if look.has_given_up {
            let body = format!(
                "It has had {MOST_ROUNDS} follow-ups in a row, so your last decision starts none. Its next run is told."
            );
            self.notify(format!("{} has stopped following up", agent.id), body);
            self.announce_change();
        }
        if let Some(run) = &look.queued {
            self.dispatch(run);
        }
        Ok(look.again_at)
    }

    /// What must happen before the agent can have a follow-up, in words that fit after "It starts".
    async fn follow_up_obstacle(&self, agent: &Agent) -> Result<Option<&'static str>> {
        Ok(if AgentSettings::is_paused(&self.services.settings.current()) {
            Some("once agents are resumed")
        } else if !agent.enabled || self.state(&agent.id).await?.pause.is_some() {
            Some("once you switch the agent on, or run it")
        } else if self.ensure_budget(agent).await.is_err() {
            Some("once the daily budget allows")
        } else {
            None
        })
    }

    /// Has the run's requests followed. An agent that is off or paused gets no follow-up, so a run that the owner starts
    /// meanwhile takes over the outcomes that wait.
    pub(crate) async fn prepare_follow_ups(&self, agent: &Agent, run: &mut Run) -> Result<()> {
        if !agent.follow_up || run.is_rehearsal() {
            return Ok(());
        }
        let (mut begun, is_enabled) = (run.clone(), agent.enabled);
        // With `per_sender`, a run that has mail of its own takes over nothing.
        let most_runs = if agent.per_sender { usize::from(run.news.is_empty()) } else { MOST_RUNS };
        let prepare = move |db: &rusqlite::Transaction| {
            follow_ups::follow(db, &begun.chain_id)?;
            if begun.cause == Cause::Owner && (!is_enabled || states::get(db, &begun.agent_id)?.pause.is_some()) {
                let untold = follow_ups::owed(db, &begun.agent_id, begun.started_or_created_at())?.untold;
                for untold in untold.iter().take(most_runs) {
                    follow_ups::mark_told(db, &untold.outcomes, &begun.id)?;
                    begun.follows.push(untold.followed());
                }
                runs::update(db, &begun)?;
            }
            Ok(begun.follows)
        };
        run.follows = self.services.db.write(prepare).await?;
        Ok(())
    }

    pub async fn follow_up_view(&self, id: &str) -> Result<FollowUpView> {
        let entry = self.entry(id).await?;
        let Some(agent) = entry.parsed.partial.as_ref().filter(|agent| agent.follow_up) else {
            return Ok(FollowUpView { on: false, waiting: 0, starts: None });
        };
        let (id, now) = (entry.id.clone(), self.now());
        let owed = self.services.db.read(move |db| follow_ups::owed(db, &id, now)).await?;
        let starts = match self.follow_up_obstacle(agent).await? {
            _ if owed.untold.is_empty() => None,
            _ if entry.agent().is_err() => Some("once the file is mended"),
            Some(obstacle) => Some(obstacle),
            None => Some(timing::in_words(&owed)),
        };
        let waiting = owed.untold.iter().map(|untold| untold.outcomes.len()).sum();
        Ok(FollowUpView { on: true, waiting, starts: starts.map(str::to_owned) })
    }

    /// Sets `follow_up` in the agent's file.
    pub async fn switch_follow_up(&self, id: &str, on: bool) -> Result<()> {
        let entry = self.entry(id).await?;
        if entry.agent()?.follow_up == on {
            return Ok(());
        }
        let change = FileChange::of(&entry, Some(file::set_key(entry.text()?, "follow_up", &on.into())?))?;
        self.write(&change, if on { "Follow-ups switched on in Salver." } else { "Follow-ups switched off in Salver." })
            .await
    }
}

fn queue_if_due(db: &Connection, run: Run, debounce: Millis, most_runs: usize) -> Result<Look> {
    // The end of the agent's run is announced, and this is then tried again.
    if runs::open_count(db, &run.agent_id)? > 0 {
        return Ok(Look::default());
    }
    let now = run.created_at;
    let owed = follow_ups::owed(db, &run.agent_id, now)?;
    let due_at = |untold: &Untold| timing::due_at(untold, &owed, debounce, now);
    let (due, later): (Vec<_>, Vec<_>) = owed.untold.iter().partition(|untold| due_at(untold) <= now);
    let (mut due, past_the_limit): (Vec<_>, Vec<_>) = due.into_iter().partition(|it| it.run.round < MOST_ROUNDS);
    for untold in &past_the_limit {
        follow_ups::mark_told(db, &untold.outcomes, &untold.run.id)?;
    }
    let mut look =
        Look { queued: None, has_given_up: !past_the_limit.is_empty(), again_at: later.into_iter().map(due_at).min() };
    // Runs of one round are followed together, so that each line of follow-ups is counted exactly.
    let Some(round) = due.first().map(|untold| untold.run.round) else { return Ok(look) };
    due.retain(|untold| untold.run.round == round);
    due.truncate(most_runs);
    // The limits on triggers go on counting, or an agent could escape them by way of its follow-ups.
    let Some(deepest) = due.iter().map(|untold| &untold.run).max_by_key(|run| run.depth) else { return Ok(look) };
    let run = Run {
        follows: due.iter().map(|untold| untold.followed()).collect(),
        round: round + 1,
        root_id: deepest.root_id.clone(),
        depth: deepest.depth,
        ..run
    };
    look.queued = Some(runs::insert(db, &run)?);
    due.iter().try_for_each(|untold| follow_ups::mark_told(db, &untold.outcomes, &run.id))?;
    Ok(look)
}

/// Whether the run is a follow-up that failed or reached a cap, and will not be repeated.
pub(crate) fn is_left_unfinished(db: &Connection, run: &Run) -> Result<bool> {
    let has_fallen_short = matches!(run.status, RunStatus::Failed | RunStatus::Partial);
    Ok(run.cause == Cause::FollowUp && has_fallen_short && !follow_ups::may_be_repeated(db, run)?)
}

fn log_failure<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::error!("agents' follow-ups: {error}")).ok()
}
