//! Starting an agent once its news has stopped coming, and leaving it alone while there is none.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::{HOUR, MINUTE, Millis};
use salver_core::events::Event;
use salver_core::feed::Topic;

use super::{CursorMove, Gathered, RunNews};
use crate::file::{Agent, Severity, When};
use crate::folder::Entry;
use crate::settings::AgentSettings;
use crate::store::{runs, states};
use crate::{Agents, Cause, Run, RunStatus, SERVER};

/// News that never stops coming starts a run after this many times `debounce_seconds`.
const MOST_DEBOUNCES: Millis = 12;
/// Without this limit, two agents that wake each other would spend the day's budget at once.
const MOST_RUNS_AN_HOUR: u32 = 60;
/// Feeds are also polled, because some sources, such as a network drive, report no changes.
const POLL_EVERY: Millis = MINUTE;

/// What is remembered of each agent's news between two polls. Both maps are keyed by the agent's id.
#[derive(Default)]
pub(crate) struct NewsWatch {
    bursts: Mutex<HashMap<String, Burst>>,
    problems: Mutex<HashMap<String, String>>,
}

/// News that has not started a run yet, because more may follow.
struct Burst {
    news: Vec<RunNews>,
    began_at: Millis,
    changed_at: Millis,
}

impl NewsWatch {
    /// Why one of the agent's feeds could not be read at the last poll.
    pub fn problem(&self, agent_id: &str) -> Option<String> {
        self.problems.lock().get(agent_id).cloned()
    }

    /// Returns whether the problem differs from the last poll's.
    fn set_problem(&self, agent_id: &str, problem: Option<String>) -> bool {
        let before = match problem.clone() {
            Some(problem) => self.problems.lock().insert(agent_id.into(), problem),
            None => self.problems.lock().remove(agent_id),
        };
        before != problem
    }

    /// Records the agent's present news, and returns when it will have been unchanged for long enough to start a run.
    fn debounce(&self, agent_id: &str, news: &[RunNews], debounce: Millis, now: Millis) -> Millis {
        let mut bursts = self.bursts.lock();
        let burst = bursts.entry(agent_id.into()).or_insert(Burst { news: Vec::new(), began_at: now, changed_at: now });
        if burst.news != news {
            burst.news = news.to_vec();
            burst.changed_at = now;
        }
        // The clock may have been set back.
        burst.began_at = burst.began_at.min(now);
        burst.changed_at = burst.changed_at.min(now);
        (burst.changed_at + debounce).min(burst.began_at + MOST_DEBOUNCES * debounce)
    }

    fn forget_burst(&self, agent_id: &str) {
        self.bursts.lock().remove(agent_id);
    }
}

impl Agents {
    pub(crate) async fn follow_news(self) {
        let mut last_entries = Vec::new();
        loop {
            // Earlier events can be dropped, because the poll below sees all that they announced.
            let mut events = self.services.events.subscribe(None);
            let entries = self.contents.read().entries.clone();
            if entries != last_entries {
                log_failure(self.drop_unwanted_cursors(&entries).await);
            }
            let agents = entries.iter().filter_map(|entry| entry.parsed.agent());
            let servers: Vec<_> = agents.flat_map(|agent| &agent.when).map(When::server).collect();
            last_entries = entries;

            let now = self.now();
            let next_poll_at = log_failure(self.wake_on_news(now).await).map_or(now + POLL_EVERY, |(_, at)| at);
            let wait = Duration::from_millis((next_poll_at - self.now()).clamp(1, POLL_EVERY).unsigned_abs());
            let is_relevant = |event: &Event| match event {
                Event::Data { server } => server == SERVER || servers.contains(&server.as_str()),
                other => matches!(other, Event::Settings | Event::Reset),
            };
            tokio::select! {
                () = async { while !is_relevant(&events.next().await.event) {} } => {}
                () = tokio::time::sleep(wait), if !servers.is_empty() => {}
            }
        }
    }

    /// A file with an error or a warning keeps all its cursors, so that a typing mistake does not lose its place.
    async fn drop_unwanted_cursors(&self, entries: &[Arc<Entry>]) -> Result<()> {
        let is_sound = |entry: &&Arc<Entry>| entry.parsed.findings.iter().all(|it| it.severity == Severity::Hint);
        let agents: Vec<_> = entries.iter().filter(is_sound).filter_map(|entry| entry.parsed.agent()).collect();
        for agent in agents {
            self.keep_only_cursors(&agent.id, &agent.when).await?;
        }
        Ok(())
    }

    /// Queues a run for each agent whose news has stopped coming. Returns those runs, and when to poll again.
    pub(crate) async fn wake_on_news(&self, now: Millis) -> Result<(Vec<Run>, Millis)> {
        let entries = self.contents.read().entries.clone();
        let settings = self.services.settings.current();
        let debounce = (AgentSettings::of(&settings).unwrap_or_default().debounce_seconds * 1000.0) as Millis;
        let mut queued = Vec::new();
        let mut next_poll_at = now + POLL_EVERY;
        for entry in entries {
            let Some(agent) = entry.parsed.agent().filter(|agent| !agent.when.is_empty()) else { continue };
            let gathered = self.poll_news(agent).await?;
            // An agent with a schedule gets its news when it is due.
            let starts_on_news = agent.schedule.is_none() && agent.enabled && !AgentSettings::is_paused(&settings);
            if gathered.news.is_empty() || !starts_on_news {
                self.news_watch.forget_burst(&agent.id);
                continue;
            }
            let settled_at = self.news_watch.debounce(&agent.id, &gathered.news, debounce, now);
            let starts_at = settled_at.max(retry_at(&gathered, &self.vocabulary.topics, self.now()));
            if now < starts_at {
                next_poll_at = next_poll_at.min(starts_at);
                continue;
            }
            let run = Run { cause: Cause::Event, ..self.new_run(&entry) };
            let clock = self.services.clock.clone();
            let queue = move |db: &rusqlite::Transaction| {
                if must_wait(db, &run.agent_id, &gathered, now, clock.millis())? {
                    return Ok(None);
                }
                runs::insert(db, &run).map(Some)
            };
            if let Some(run) = self.services.db.write(queue).await? {
                self.news_watch.forget_burst(&agent.id);
                self.dispatch(&run);
                queued.push(run);
            }
        }
        Ok((queued, next_poll_at))
    }

    /// Like [`Agents::gather_news`], but saves at once the cursor moves that pass no news. That is also how a cursor
    /// gets its first value.
    pub(crate) async fn poll_news(&self, agent: &Agent) -> Result<Gathered> {
        let gathered = self.gather_news(agent).await?;
        let (cursor_moves, empty_moves): (Vec<CursorMove>, Vec<_>) =
            gathered.cursor_moves.into_iter().partition(|cursor_move| cursor_move.passes_news);
        if !empty_moves.is_empty() {
            let id = agent.id.clone();
            let save = move |db: &rusqlite::Transaction| {
                // An open run moves a cursor only from where it found it, so existing cursors must stay put meanwhile.
                let has_open_run = runs::open_count(db, &id)? > 0;
                let mut allowed = empty_moves.iter().filter(|cursor_move| !has_open_run || cursor_move.from.is_none());
                allowed.try_for_each(|cursor_move| cursor_move.save(db, &id))
            };
            self.services.db.write(save).await?;
        }
        if self.news_watch.set_problem(&agent.id, gathered.problem.clone()) {
            self.announce_change();
        }
        Ok(Gathered { cursor_moves, ..gathered })
    }
}

/// Whether news that was gathered at `polled_at` must not start a run after all. Runs dated after `now` were dated by a
/// wrong clock, and do not count.
fn must_wait(db: &Connection, agent_id: &str, gathered: &Gathered, polled_at: Millis, now: Millis) -> Result<bool> {
    if states::get(db, agent_id)?.pause.is_some() || runs::open_count(db, agent_id)? > 0 {
        return Ok(true);
    }
    // A run that succeeded during the poll has dealt with this news.
    for cursor_move in &gathered.cursor_moves {
        if cursor_move.is_outdated(db, agent_id)? {
            return Ok(true);
        }
    }
    // A run that failed during the poll was given this same news, but `retry_at` has not yet counted that failure.
    let last_counted = gathered.unsuccessful_runs.first().map(|run| run.seq);
    let failed_meanwhile = format!(
        "agent_id = ? AND {} AND ended_at BETWEEN ? AND ? AND status != 'succeeded' AND seq IS NOT ?",
        runs::IS_REGULAR
    );
    let started_by_news = "started_at > ? AND started_at <= ? AND agent_id = ? AND cause = 'event'";
    Ok(runs::count(db, &failed_meanwhile, (agent_id, polled_at, now, last_counted))? > 0
        || runs::count(db, started_by_news, (polled_at - HOUR, now, agent_id))? >= MOST_RUNS_AN_HOUR)
}

/// The earliest time for another run. After a run that did not succeed, the same news is tried again after a minute,
/// then after two, and so on up to an hour. There is no wait if an item has come that the last run was not given.
fn retry_at(gathered: &Gathered, topics: &[Topic], now: Millis) -> Millis {
    let Some(last) = gathered.unsuccessful_runs.first() else { return 0 };
    let given: Vec<_> = last.news.iter().flat_map(|news| news.item_ids(topics)).collect();
    let has_fresh_item = gathered.news.iter().flat_map(|news| news.item_ids(topics)).any(|id| !given.contains(&id));
    if !last.news.is_empty() && has_fresh_item {
        return 0;
    }
    let wait = match last.status {
        RunStatus::Stopped => HOUR,
        _ => (MINUTE << (gathered.unsuccessful_runs.len() - 1)).min(HOUR),
    };
    last.ended_at.filter(|at| *at <= now).unwrap_or_default() + wait
}

fn log_failure<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::error!("agents' news: {error}")).ok()
}
