//! Starting an agent once its news has stopped coming, and leaving it alone while there is none.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use salver_core::Result;
use salver_core::clock::{HOUR, MINUTE, Millis};
use salver_core::events::Event;
use salver_core::feed::Topic;
use salver_core::gate::Gate;

use super::{Gathered, Told};
use crate::file::{Agent, Severity, When};
use crate::folder::Entry;
use crate::settings::AgentSettings;
use crate::store::{cursors, runs, states};
use crate::{Agents, Cause, Run, RunStatus, SERVER};

/// News that never stops coming waits this many quiet times.
const MOST_QUIET_TIMES: Millis = 12;
/// Two agents that wake each other would otherwise spend the day's budget at once.
const MOST_RUNS_AN_HOUR: u32 = 60;
/// A network drive and a folder of notebooks report no changes.
const LOOK_EVERY: Millis = MINUTE;

/// By agent.
#[derive(Default)]
pub(crate) struct Vigil {
    waiting: Mutex<HashMap<String, Waiting>>,
    problems: Mutex<HashMap<String, String>>,
}

struct Waiting {
    told: Vec<Told>,
    first_seen: Millis,
    last_changed: Millis,
}

impl Vigil {
    pub fn problem(&self, agent_id: &str) -> Option<String> {
        self.problems.lock().get(agent_id).cloned()
    }

    /// When this news will have been still for long enough.
    fn settles_at(&self, agent_id: &str, told: &[Told], quiet: Millis, now: Millis) -> Millis {
        let mut all = self.waiting.lock();
        let waiting =
            all.entry(agent_id.into()).or_insert(Waiting { told: Vec::new(), first_seen: now, last_changed: now });
        if waiting.told != told {
            (waiting.told, waiting.last_changed) = (told.to_vec(), now);
        }
        // The clock may have been set back.
        (waiting.first_seen, waiting.last_changed) = (waiting.first_seen.min(now), waiting.last_changed.min(now));
        (waiting.last_changed + quiet).min(waiting.first_seen + MOST_QUIET_TIMES * quiet)
    }
}

impl Agents {
    pub(crate) async fn follow_news(self) {
        let (mut events, mut versions) = (self.services.events.subscribe(None), Vec::new());
        loop {
            let entries = self.loaded.read().entries.clone();
            if entries != versions {
                log(self.drop_unwanted_cursors(&entries).await);
            }
            let whens = entries.iter().filter_map(|entry| entry.reading.agent()).flat_map(|agent| &agent.when);
            let servers: Vec<_> = whens.map(When::server).chain([SERVER]).collect();
            let now = self.now();
            let again_at = log(self.wake_on_news(now).await).map_or(now + LOOK_EVERY, |(_, at)| at);
            versions = entries;
            let stirs = |event: &Event| match event {
                Event::Data { server } => servers.contains(&server.as_str()),
                other => matches!(other, Event::Settings | Event::Reset),
            };
            tokio::select! {
                () = async { while !stirs(&events.next().await.event) {} } => {}
                () = tokio::time::sleep(Duration::from_millis((again_at - self.now()).clamp(1, LOOK_EVERY).unsigned_abs())), if servers.len() > 1 => {}
            }
            // One look answers all that has happened until now.
            events = self.services.events.subscribe(None);
        }
    }

    async fn drop_unwanted_cursors(&self, entries: &[std::sync::Arc<Entry>]) -> Result<()> {
        // A slip in the file must not lose the place.
        let sound =
            entries.iter().filter(|entry| entry.reading.findings.iter().all(|it| it.severity == Severity::Hint));
        let agents = sound.filter_map(|entry| entry.reading.agent());
        let wanted: Vec<(_, Vec<_>)> =
            agents.map(|agent| (agent.id.clone(), agent.when.iter().map(When::key).collect())).collect();
        self.services
            .db
            .write(move |db| wanted.iter().try_for_each(|(id, keys)| cursors::keep_only(db, id, keys)))
            .await
    }

    /// Queues a run for each agent whose news has settled. Returns them, and when to look again.
    pub(crate) async fn wake_on_news(&self, now: Millis) -> Result<(Vec<Run>, Millis)> {
        let (gate, entries, settings) =
            (self.gate()?, self.loaded.read().entries.clone(), self.services.settings.current());
        let quiet = (AgentSettings::of(&settings).unwrap_or_default().debounce_seconds * 1000.0) as Millis;
        let (mut queued, mut again_at) = (Vec::new(), now + LOOK_EVERY);
        for entry in entries {
            let Some(agent) = entry.reading.agent().filter(|agent| !agent.when.is_empty()) else { continue };
            let gathered = self.look_for_news(&gate, agent).await?;
            if gathered.told.is_empty()
                || agent.schedule.is_some()
                || !agent.enabled
                || AgentSettings::is_paused(&settings)
            {
                self.vigil.waiting.lock().remove(&agent.id);
                continue;
            }
            let due = self.vigil.settles_at(&agent.id, &gathered.told, quiet, now).max(retry_at(
                &gathered,
                &self.vocabulary.topics,
                self.now(),
            ));
            if now < due {
                again_at = again_at.min(due);
                continue;
            }
            let (run, last_setback) = (
                Run { cause: Cause::Event, ..self.new_run(&gate, &entry) },
                gathered.setbacks.first().map(|run| run.seq),
            );
            let clock = self.services.clock.clone();
            let queue = move |db: &rusqlite::Transaction| {
                // Runs that are dated later than this were dated by a wrong clock, and hold nothing up.
                let (id, latest) = (&run.agent_id, clock.millis());
                // A run that ended during the look has moved the cursor, or failed on this very news.
                let ended = format!(
                    "agent_id = ? AND {} AND ended_at BETWEEN ? AND ? AND status != 'succeeded' AND seq IS NOT ?",
                    runs::IS_REAL
                );
                let woken = "started_at > ? AND started_at <= ? AND agent_id = ? AND cause = 'event'";
                let is_held = states::get(db, id)?.pause.is_some()
                    || runs::open_count(db, id)? > 0
                    || runs::count(db, &ended, (id, now, latest, last_setback))? > 0
                    || gathered
                        .advances
                        .iter()
                        .any(|it| cursors::get(db, id, &it.source).ok().as_ref() != Some(&it.from))
                    || runs::count(db, woken, (now - HOUR, latest, id))? >= MOST_RUNS_AN_HOUR;
                (!is_held).then(|| runs::insert(db, &run)).transpose()
            };
            if let Some(run) = self.services.db.write(queue).await? {
                self.vigil.waiting.lock().remove(&agent.id);
                self.dispatch(&run);
                queued.push(run);
            }
        }
        Ok((queued, again_at))
    }

    /// As [`Agents::gather`], but a cursor that would pass no news is moved at once. That is also how one starts.
    pub(crate) async fn look_for_news(&self, gate: &Gate, agent: &Agent) -> Result<Gathered> {
        let gathered = self.gather(gate, agent).await?;
        let has_news = |source: &str| {
            agent
                .when
                .iter()
                .any(|when| when.key() == source && gathered.told.iter().any(|told| told.what == when.in_words()))
        };
        let idle: Vec<_> = gathered.advances.iter().filter(|advance| !has_news(&advance.source)).cloned().collect();
        let id = agent.id.clone();
        if !idle.is_empty() {
            // A run under way will move it from where it found it.
            let advance = move |db: &rusqlite::Transaction| {
                let is_free = runs::open_count(db, &id)? == 0;
                idle.iter().filter(|it| is_free || it.from.is_none()).try_for_each(|advance| advance.make(db, &id))
            };
            self.services.db.write(advance).await?;
        }
        let before = match &gathered.problem {
            Some(problem) => self.vigil.problems.lock().insert(agent.id.clone(), problem.clone()),
            None => self.vigil.problems.lock().remove(&agent.id),
        };
        if before != gathered.problem {
            self.changed();
        }
        let advances = gathered.advances.iter().filter(|advance| has_news(&advance.source)).cloned().collect();
        Ok(Gathered { advances, ..gathered })
    }
}

/// News on which a run did not succeed is tried again after a minute, then two, and so on up to an hour.
fn retry_at(gathered: &Gathered, topics: &[Topic], now: Millis) -> Millis {
    let Some(last) = gathered.setbacks.first() else { return 0 };
    let given: Vec<_> = last.news.iter().flat_map(|told| told.item_ids(topics)).collect();
    let was_given = |told: &Told| told.item_ids(topics).iter().all(|id| given.contains(id));
    let wait = match last.status {
        _ if !last.news.is_empty() && !gathered.told.iter().all(was_given) => return 0,
        RunStatus::Stopped => HOUR,
        _ => (MINUTE << (gathered.setbacks.len() - 1)).min(HOUR),
    };
    last.ended_at.filter(|at| *at <= now).unwrap_or_default() + wait
}

fn log<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::error!("agents' news: {error}")).ok()
}
