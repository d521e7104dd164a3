//! How a run ends, and what follows from that for its agent.

use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::caller::Caller;
use salver_core::clock::DAY;
use salver_core::gate::Gate;

use super::start_of_day;
use crate::store::runs;
use crate::store::states::{self, Pause, State, Success};
use crate::{Agents, Run, RunStatus};

/// In a row.
const MOST_FAILURES: u32 = 3;

pub(super) struct Ending {
    pub status: RunStatus,
    pub message: Option<String>,
    pub blame: Blame,
}

#[derive(Clone, Copy)]
pub(super) enum Blame {
    None,
    /// Repeated, it pauses the agent.
    Failure,
    /// A laptop is often offline and a server sometimes overloaded, and that costs nothing. So it pauses nothing.
    Unreachable,
    /// It pauses the agent at once.
    Account,
}

impl Ending {
    pub const SUCCEEDED: Self = Self { status: RunStatus::Succeeded, message: None, blame: Blame::None };

    pub fn new(status: RunStatus, message: impl Into<String>) -> Self {
        Self { status, message: Some(message.into()), blame: Blame::None }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self { blame: Blame::Failure, ..Self::new(RunStatus::Failed, message) }
    }

    pub fn skipped(budget: Decimal) -> Self {
        Self::new(
            RunStatus::Skipped,
            format!("The daily budget of ${budget} is spent. Raise it in Settings, or wait for midnight."),
        )
    }
}

impl Agents {
    pub(super) async fn finish(&self, gate: &Gate, run: Run, Ending { status, message, blame }: Ending) -> Result<()> {
        let (now, started_at) = (self.now(), run.started_at.unwrap_or(run.created_at));
        let run = Run { status, message, ended_at: Some(now), ..run };
        let counts_as_success = status == RunStatus::Succeeded && !run.is_rehearsal();
        if counts_as_success {
            gate.inbox.mark_delivered(&Caller::agent(&run.agent_id), started_at);
        }
        let (saved, keep_days) = (run.clone(), self.services.settings.current().journal.keep_days);
        let finish = move |db: &rusqlite::Transaction| {
            let is_first_skip = status == RunStatus::Skipped
                && runs::count(db, "started_at >= ? AND status = 'skipped'", [start_of_day(now)])? == 0;
            runs::update(db, &saved)?;
            if keep_days > 0 {
                runs::forget_before(db, now - i64::from(keep_days) * DAY)?;
            }
            if saved.is_rehearsal() {
                return Ok(None);
            }
            let advances = saved.advances.iter().filter(|_| counts_as_success);
            advances.into_iter().try_for_each(|advance| advance.make(db, &saved.agent_id))?;
            let news = states::change(db, &saved.agent_id, |state| take_account(state, &saved, blame))?;
            Ok(news.or(is_first_skip.then(|| "Agents have stopped for today".to_owned())))
        };
        if let Some(title) = self.services.db.write(finish).await? {
            self.notify(title, run.message.clone().unwrap_or_default());
        }
        self.announce(&run);
        Ok(())
    }
}

/// Gives the title of a notification, the one time that the owner should hear.
fn take_account(state: &mut State, run: &Run, blame: Blame) -> Option<String> {
    let id = &run.agent_id;
    let count = match blame {
        Blame::None if run.status == RunStatus::Succeeded => {
            let by_a_caller = state.pause.take().filter(|pause| pause.request.is_some());
            state.resume();
            state.pause = by_a_caller;
            state.last_success = Some(Success { started_at: run.started_at?, chain_id: run.chain_id.clone() });
            return None;
        }
        Blame::None => return None,
        Blame::Unreachable => {
            state.times_unreachable += 1;
            return (state.times_unreachable == MOST_FAILURES).then(|| format!("{id} cannot reach its model"));
        }
        Blame::Account => String::new(),
        Blame::Failure => {
            state.failures += 1;
            (state.failures >= MOST_FAILURES).then(|| format!("{} runs in a row failed. ", state.failures))?
        }
    };
    let reason = format!("{count}{}", run.message.as_deref().unwrap_or_default());
    state.pause.is_none().then(|| {
        state.pause = Some(Pause { reason, request: None });
        format!("{id} is paused")
    })
}
