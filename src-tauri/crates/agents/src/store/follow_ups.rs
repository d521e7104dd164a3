//! Which outcomes an agent has yet to be told of. The gate's requests are the record of the decisions, and only what has
//! been told is stored here. So no decision is missed, whenever Salver is killed.

use rusqlite::Connection;
use salver_core::Result;
use salver_core::approvals::State;
use salver_core::approvals::decisions::{self, Decision};
use salver_core::caller::Caller;
use salver_core::clock::{DAY, Millis};
use salver_core::db::variant_name;

use super::{Cause, Run, RunStatus, runs};
use crate::follow_up::{Followed, Outcome};

/// An outcome that has waited this long, as for an agent that is switched off, gets no follow-up.
const OWED_FOR: Millis = 7 * DAY;

/// The outcomes of one run's requests that the agent has not been told of.
#[derive(Debug, Clone, Default)]
pub struct Untold {
    pub run: Run,
    pub outcomes: Vec<Decision>,
    /// Whether other requests of that run are still open.
    pub has_open_requests: bool,
}

impl Untold {
    pub fn followed(&self) -> Followed {
        let outcome = |it: &Decision| Outcome { approval_id: it.approval_id.clone(), state: it.state };
        Followed {
            run_id: self.run.id.clone(),
            chain_id: self.run.chain_id.clone(),
            outcomes: self.outcomes.iter().map(outcome).collect(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Owed {
    /// Oldest first.
    pub untold: Vec<Untold>,
    /// Whether any request of the agent is still open.
    pub has_open_requests: bool,
    /// The latest follow-ups, newest first, for as long as each [may be repeated](may_be_repeated).
    pub failed_attempts: Vec<Run>,
}

pub fn owed(db: &Connection, agent_id: &str, now: Millis) -> Result<Owed> {
    let mut owed = Owed { failed_attempts: failed_attempts(db, agent_id)?, ..Owed::default() };
    let all = decisions::of(db, &Caller::agent(agent_id), now - OWED_FOR)?;
    let (open, ended): (Vec<_>, Vec<_>) = all.into_iter().partition(|decision| decision.state.is_open());
    owed.has_open_requests = !open.is_empty();
    for decision in ended {
        if let Some(teller) = run_told_of(db, &decision.approval_id, decision.state)?
            && !may_be_repeated(db, &teller)?
        {
            continue;
        }
        if let Some(untold) = owed.untold.iter_mut().find(|untold| untold.run.chain_id == decision.chain_id) {
            untold.outcomes.push(decision);
            continue;
        }
        let followed = "chain_id = ? AND EXISTS (SELECT 1 FROM followed_runs WHERE run_id = runs.id)";
        if let Some(run) = runs::select(db, followed, [&decision.chain_id])?.pop() {
            let has_open_requests = open.iter().any(|other| other.chain_id == run.chain_id);
            owed.untold.push(Untold { run, outcomes: vec![decision], has_open_requests });
        }
    }
    Ok(owed)
}

fn failed_attempts(db: &Connection, agent_id: &str) -> Result<Vec<Run>> {
    let mut attempts = Vec::new();
    for run in runs::select(db, "agent_id = ? AND cause = 'followUp' ORDER BY seq DESC LIMIT 7", [agent_id])? {
        if !may_be_repeated(db, &run)? {
            break;
        }
        attempts.push(run);
    }
    Ok(attempts)
}

/// A follow-up that could not finish is repeated only if it changed nothing and asked for nothing, so that nothing is
/// ever done twice. One that reached a cap would reach it again, and one that the owner stopped is not wanted.
pub fn may_be_repeated(db: &Connection, run: &Run) -> Result<bool> {
    let was_cut_short = matches!(run.status, RunStatus::Failed | RunStatus::Interrupted | RunStatus::Skipped);
    Ok(run.cause == Cause::FollowUp && was_cut_short && !decisions::has_requests(db, &run.chain_id)?)
}

pub fn run_told_of(db: &Connection, approval_id: &str, state: State) -> Result<Option<Run>> {
    let told = "id = (SELECT run_id FROM told_outcomes WHERE approval_id = ? AND state = ?)";
    Ok(runs::select(db, told, (approval_id, variant_name(state)))?.pop())
}

pub fn mark_told(db: &Connection, outcomes: &[Decision], run_id: &str) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT OR REPLACE INTO told_outcomes VALUES (?, ?, ?)")?;
    for outcome in outcomes {
        insert.execute((&outcome.approval_id, variant_name(outcome.state), run_id))?;
    }
    Ok(())
}

/// A run that has looked up an outcome of its own, and has then succeeded, needs no follow-up for it.
pub fn mark_looked_up(db: &Connection, run: &Run) -> Result<()> {
    let mut own = decisions::of(db, &run.caller(), run.started_or_created_at() - 1)?;
    own.retain(|decision| decision.chain_id == run.chain_id && decision.is_delivered);
    mark_told(db, &own, &run.id)
}

pub fn follow(db: &Connection, chain_id: &str) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO followed_runs SELECT id FROM runs WHERE chain_id = ?";
    Ok(db.prepare_cached(sql)?.execute([chain_id]).map(drop)?)
}

/// Follows the runs whose cards still wait, for an owner who switches follow-ups on before deciding.
pub fn follow_pending(db: &Connection, agent_id: &str) -> Result<()> {
    let open = decisions::of(db, &Caller::agent(agent_id), Millis::MAX)?;
    open.iter().try_for_each(|decision| follow(db, &decision.chain_id))
}

/// None of the agent's runs so far gets a follow-up.
pub fn stop_following(db: &Connection, agent_id: &str) -> Result<()> {
    let sql = "DELETE FROM followed_runs WHERE (SELECT agent_id FROM runs WHERE id = run_id) = ?";
    Ok(db.prepare_cached(sql)?.execute([agent_id]).map(drop)?)
}
