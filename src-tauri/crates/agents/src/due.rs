//! Finding the agents that are due. A due time is claimed in the transaction that queues its run, so it never runs
//! twice.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::{HOUR, MINUTE, Millis};

use crate::folder::{Entry, FolderContents};
use crate::schedule::Schedule;
use crate::settings::AgentSettings;
use crate::store::runs;
use crate::store::states::{self, Claim, State};
use crate::{Agents, Cause, Run};

/// A run that starts later than this after its time is a catch-up.
const LATE: Millis = MINUTE;
/// Catch-ups start this far apart, so that a laptop that wakes does not start every agent at once.
pub(crate) const STAGGER: Millis = 10_000;
/// Two scans can reach the database in either order, so a claim that is only this far ahead does not mean that the clock
/// was set back.
const JITTER: Millis = 5_000;
/// If the clock is set back by no more than this, no run is repeated. If it goes back further, it was wrong before, so
/// the due times that it had passed may run again.
const SMALL_CORRECTION: Millis = 2 * HOUR;

/// Remembers the last scan, so that a tick at which nothing can be due does not touch the database.
#[derive(Default)]
pub(crate) struct DueCache {
    is_valid: AtomicBool,
    last_scan: Mutex<Scan>,
}

impl DueCache {
    pub fn invalidate(&self) {
        self.is_valid.store(false, Ordering::SeqCst);
    }

    pub fn has_schedules(&self) -> bool {
        self.last_scan.lock().has_schedules
    }

    /// The cache counts as valid from before the scan, so that a change during the scan invalidates it again.
    fn needs_scan(&self, now: Millis) -> bool {
        let was_valid = self.is_valid.swap(true, Ordering::SeqCst);
        !was_valid || !self.last_scan.lock().nothing_due.contains(&now)
    }
}

/// The outcome of going through all the schedules once.
#[derive(Default, Clone)]
struct Scan {
    /// The period in which no agent can be due. It runs from this scan until the next one is needed.
    nothing_due: Range<Millis>,
    has_schedules: bool,
    last_catch_up: Option<Millis>,
    queued: Vec<Run>,
    /// Whether a due run was left out because its agent had no news.
    has_skipped: bool,
    /// The agents whose time came while their files were broken, each with its fault.
    missed: Vec<(String, String)>,
}

impl Agents {
    /// Queues a run for each agent that is due, and returns those runs.
    pub(crate) async fn run_due(&self, now: Millis) -> Result<Vec<Run>> {
        if !self.due_cache.needs_scan(now) {
            return Ok(Vec::new());
        }
        let without_news = self.due_without_news(now).await.inspect_err(|_| self.due_cache.invalidate())?;
        let agents = self.clone();
        // The database has one writer, so scans never overlap.
        let scanned = self.services.db.write(move |db| {
            let scan = agents.scan(db, &without_news, now)?;
            *agents.due_cache.last_scan.lock() = scan.clone();
            Ok(scan)
        });
        let scan = scanned.await.inspect_err(|_| self.due_cache.invalidate())?;
        for (id, fault) in scan.missed {
            self.notify(format!("{id} did not run"), fault);
        }
        scan.queued.iter().for_each(|run| self.dispatch(run));
        if scan.has_skipped {
            self.announce_change();
        }
        Ok(scan.queued)
    }

    /// The ids of the agents that are due, but wait for news and have none. A feed that fails counts as having none.
    async fn due_without_news(&self, now: Millis) -> Result<HashSet<String>> {
        let entries = self.contents.read().entries.clone();
        let mut ids = HashSet::new();
        for agent in entries.iter().filter_map(|entry| entry.parsed.agent()) {
            if !agent.when.is_empty()
                && let Some(schedule) = &agent.schedule
                && let Some(claim) = self.state(&agent.id).await?.claim
                && schedule.is_due_between(claim.through, now)
                && self.poll_news(agent).await?.news.is_empty()
            {
                ids.insert(agent.id.clone());
            }
        }
        Ok(ids)
    }

    fn scan(&self, db: &Connection, without_news: &HashSet<String>, now: Millis) -> Result<Scan> {
        let FolderContents { entries, problem } = self.contents.read().clone();
        let is_paused = AgentSettings::is_paused(&self.services.settings.current());
        let last_catch_up = self.due_cache.last_scan.lock().last_catch_up;
        // A scan holds for a minute at most, because this machine's time zone may change.
        let mut scan = Scan { nothing_due: now..now + MINUTE, last_catch_up, ..Scan::default() };
        for entry in &entries {
            rewind_claim(db, &entry.id, now)?;
            let is_busy = runs::open_count(db, &entry.id)? > 0;
            let claimed = states::change(db, &entry.id, |state| scan.claim(entry, state, is_paused, is_busy))?;
            let Some((cause, due_at)) = claimed else { continue };
            if without_news.contains(&entry.id) {
                states::change(db, &entry.id, |state| state.last_idle_at = Some(now))?;
                scan.has_skipped = true;
                continue;
            }
            let claim = format!("due {due_at}");
            let has_run = runs::claimed(db, &entry.id, Some(&claim))?.is_some()
                || cause == Cause::CatchUp && has_missed_nothing(db, entry, now)?;
            if !has_run {
                scan.queued.push(runs::insert(db, &Run { cause, claim: Some(claim), ..self.new_run(entry) })?);
            }
        }
        // An agent whose file is gone loses its claim, unless the whole folder is unreadable for a while.
        if problem.is_none() {
            for id in states::all(db)?.keys().filter(|id| entries.iter().all(|entry| entry.id != **id)) {
                states::change(db, id, |state| state.claim = None)?;
            }
        }
        Ok(scan)
    }
}

/// After the clock has been set back, the schedule goes on from the time that the clock now shows.
fn rewind_claim(db: &Connection, agent_id: &str, now: Millis) -> Result<()> {
    let rewind = |state: &mut State| {
        let claim = state.claim.as_mut().filter(|claim| claim.through > now + JITTER)?;
        let set_back = claim.through - now;
        claim.through = now;
        Some(set_back)
    };
    match states::change(db, agent_id, rewind)? {
        Some(set_back) if set_back > SMALL_CORRECTION => runs::release_due_times(db, agent_id, now),
        _ => Ok(()),
    }
}

/// When a clock that was behind is corrected, it passes times that have already had their runs. Those need no catch-up.
fn has_missed_nothing(db: &Connection, entry: &Entry, now: Millis) -> Result<bool> {
    let schedule = entry.parsed.agent().and_then(|agent| agent.schedule.as_ref());
    let last_run_at = runs::last_scheduled_at(db, &entry.id, now)?;
    Ok(schedule.zip(last_run_at).is_some_and(|(schedule, at)| !schedule.is_due_between(at, now)))
}

impl Scan {
    /// If the agent is due and free to run, moves its claim up to now, and returns why and when it was due.
    fn claim(&mut self, entry: &Entry, state: &mut State, is_paused: bool, is_busy: bool) -> Option<(Cause, Millis)> {
        let now = self.nothing_due.start;
        let schedule = match entry.agent() {
            _ if is_paused || state.pause.is_some() => None,
            Ok(agent) if agent.enabled => agent.schedule.clone(),
            Ok(_) => None,
            // A broken file keeps its last schedule, so that the owner can be told when it misses a time.
            Err(_) => state.claim.as_ref().and_then(|claim| Schedule::from_key(&claim.schedule)),
        };
        let Some(schedule) = schedule else {
            state.claim = None;
            return None;
        };
        self.has_schedules = true;
        let earlier = state.claim.take().filter(|claim| claim.schedule == schedule.key());
        let claim = state.claim.insert(earlier.unwrap_or(Claim { schedule: schedule.key(), through: now }));
        let due_at = schedule.times_after(claim.through).next()?;
        let is_late = now - due_at > LATE;
        let starts_at = match self.last_catch_up {
            Some(last) if is_late && last <= now => last + STAGGER,
            _ => due_at,
        };
        if now < starts_at {
            self.nothing_due.end = self.nothing_due.end.min(starts_at);
            return None;
        }
        if let Err(fault) = entry.agent() {
            self.missed.push((entry.id.clone(), fault.message));
            state.claim = None;
            return None;
        }
        // The due time stays unclaimed, so the agent runs once more when its current run has ended.
        if is_busy {
            return None;
        }
        claim.through = now;
        if is_late {
            self.last_catch_up = Some(now);
        }
        Some((if is_late { Cause::CatchUp } else { Cause::Schedule }, due_at))
    }
}
