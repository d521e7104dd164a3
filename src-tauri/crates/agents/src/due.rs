//! Which agents are due. A due time is claimed in the transaction that queues its run, so it never runs twice.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rusqlite::Connection;
use salver_core::Result;
use salver_core::clock::{HOUR, MINUTE, Millis};
use salver_core::gate::Gate;

use crate::folder::{Entry, Loaded};
use crate::schedule::Schedule;
use crate::settings::AgentSettings;
use crate::store::runs;
use crate::store::states::{self, Claim, State};
use crate::{Agents, Cause, Run};

/// A run that starts later than this after its time is a catch-up.
const LATE: Millis = MINUTE;
/// Between catch-ups, so that waking does not start every agent at once.
pub(crate) const STAGGER: Millis = 10_000;
/// Two looks at once may come in either order, so a claim that is no further ahead than this says nothing of the clock.
const JITTER: Millis = 5_000;
/// A clock that is set back by up to this repeats no run. One that goes back further was wrong, and so were its runs.
const SMALL_CORRECTION: Millis = 2 * HOUR;

/// A time in which nothing can be due, so that an idle tick touches no database.
#[derive(Default)]
pub(crate) struct Lull {
    /// False once anything has changed.
    holds: AtomicBool,
    last: Mutex<Look>,
}

impl Lull {
    pub fn end(&self) {
        self.holds.store(false, Ordering::SeqCst);
    }

    pub fn has_schedules(&self) -> bool {
        self.last.lock().has_schedules
    }
}

/// What one look at the schedules came to.
#[derive(Default, Clone)]
struct Look {
    quiet: Range<Millis>,
    has_schedules: bool,
    last_catch_up: Option<Millis>,
    queued: Vec<Run>,
    has_skipped: bool,
    /// Agents whose time came while their files were broken, and the fault of each.
    missed: Vec<(String, String)>,
}

impl Agents {
    /// Queues a run for each agent that is due, and returns them.
    pub(crate) async fn run_due(&self, now: Millis) -> Result<Vec<Run>> {
        if self.lull.holds.swap(true, Ordering::SeqCst) && self.lull.last.lock().quiet.contains(&now) {
            return Ok(Vec::new());
        }
        let (agents, gate) = (self.clone(), self.gate()?);
        let has_news = self.news_of_the_due(&gate, now).await.inspect_err(|_| self.lull.end())?;
        // The database's one writer takes the looks in turn.
        let looked = self.services.db.write(move |db| {
            let look = agents.look(db, &gate, &has_news, now)?;
            *agents.lull.last.lock() = look.clone();
            Ok(look)
        });
        let look = looked.await.inspect_err(|_| self.lull.end())?;
        for (id, fault) in look.missed {
            self.notify(format!("{id} did not run"), fault);
        }
        look.queued.iter().for_each(|run| self.dispatch(run));
        if look.has_skipped {
            self.changed();
        }
        Ok(look.queued)
    }

    /// For each agent that is due and waits for news, whether it has any. A feed that fails has none.
    async fn news_of_the_due(&self, gate: &Gate, now: Millis) -> Result<HashMap<String, bool>> {
        let (entries, mut has_news) = (self.loaded.read().entries.clone(), HashMap::new());
        for agent in entries.iter().filter_map(|entry| entry.reading.agent()).filter(|agent| !agent.when.is_empty()) {
            let claimed = agent.schedule.as_ref().zip(self.state(&agent.id).await?.claim);
            if claimed
                .and_then(|(schedule, claim)| schedule.times_after(claim.through).next())
                .is_some_and(|due| due <= now)
            {
                has_news.insert(agent.id.clone(), !self.look_for_news(gate, agent).await?.told.is_empty());
            }
        }
        Ok(has_news)
    }

    fn look(&self, db: &Connection, gate: &Gate, has_news: &HashMap<String, bool>, now: Millis) -> Result<Look> {
        let Loaded { entries, problem } = self.loaded.read().clone();
        let is_paused = AgentSettings::is_paused(&self.services.settings.current());
        // No lull is long, since this machine's zone may change.
        let mut look =
            Look { quiet: now..now + MINUTE, last_catch_up: self.lull.last.lock().last_catch_up, ..Look::default() };
        for entry in &entries {
            rewind_claim(db, &entry.id, now)?;
            let is_busy = runs::open_count(db, &entry.id)? > 0;
            let due = states::change(db, &entry.id, |state| look.claim(entry, state, is_paused, is_busy))?;
            if due.is_some() && has_news.get(&entry.id) == Some(&false) {
                states::change(db, &entry.id, |state| state.last_idle_at = Some(now))?;
                look.has_skipped = true;
            } else if let Some((cause, claim)) = due.map(|(cause, at)| (cause, format!("due {at}")))
                && runs::claimed(db, &entry.id, Some(&claim))?.is_none()
                && !(cause == Cause::CatchUp && has_missed_nothing(db, entry, now)?)
            {
                look.queued.push(runs::insert(db, &Run { cause, claim: Some(claim), ..self.new_run(gate, entry) })?);
            }
        }
        // While the whole folder is away, its agents keep their claims.
        for id in states::all(db)?.keys().filter(|id| problem.is_none() && entries.iter().all(|entry| entry.id != **id))
        {
            states::change(db, id, |state| state.claim = None)?;
        }
        Ok(look)
    }
}

/// After the clock has been set back, the schedule goes on from the time that it shows.
fn rewind_claim(db: &Connection, agent_id: &str, now: Millis) -> Result<()> {
    let rewind = |state: &mut State| {
        let claim = state.claim.as_mut().filter(|claim| claim.through > now + JITTER)?;
        Some(std::mem::replace(&mut claim.through, now) - now)
    };
    match states::change(db, agent_id, rewind)? {
        Some(set_back) if set_back > SMALL_CORRECTION => runs::release_due_times(db, agent_id, now),
        _ => Ok(()),
    }
}

/// A clock that was behind and is put right passes times that have had their runs already.
fn has_missed_nothing(db: &Connection, entry: &Entry, now: Millis) -> Result<bool> {
    let schedule = entry.reading.agent().and_then(|agent| agent.schedule.as_ref());
    let last = runs::last_scheduled_at(db, &entry.id, now)?;
    Ok(schedule.zip(last).is_some_and(|(schedule, at)| schedule.times_after(at).next().is_none_or(|due| due > now)))
}

impl Look {
    /// Brings an agent's claim up to now, and gives the due time that it has just claimed.
    fn claim(&mut self, entry: &Entry, state: &mut State, is_paused: bool, is_busy: bool) -> Option<(Cause, Millis)> {
        let now = self.quiet.start;
        let schedule = match entry.agent() {
            _ if is_paused || state.pause.is_some() => None,
            Ok(agent) => agent.schedule.clone().filter(|_| agent.enabled),
            Err(_) => state.claim.as_ref().and_then(|claim| Schedule::from_key(&claim.schedule)),
        };
        let Some(schedule) = schedule else {
            state.claim = None;
            return None;
        };
        self.has_schedules = true;
        let earlier = state.claim.take().filter(|claim| claim.schedule == schedule.key());
        let claim = state.claim.insert(earlier.unwrap_or(Claim { schedule: schedule.key(), through: now }));
        let due = schedule.times_after(claim.through).next()?;
        let is_late = now - due > LATE;
        let turn = self.last_catch_up.filter(|last| is_late && *last <= now).map_or(due, |last| last + STAGGER);
        if now < turn {
            self.quiet.end = self.quiet.end.min(turn);
            return None;
        }
        if let Err(fault) = entry.agent() {
            self.missed.push((entry.id.clone(), fault.message));
            state.claim = None;
            return None;
        }
        // Left unclaimed, it runs once when the agent is free.
        if is_busy {
            return None;
        }
        claim.through = now;
        self.last_catch_up = if is_late { Some(now) } else { self.last_catch_up };
        Some((if is_late { Cause::CatchUp } else { Cause::Schedule }, due))
    }
}
