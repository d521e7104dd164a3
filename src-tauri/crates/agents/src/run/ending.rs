//! How a run ends, and what follows from that for its agent.

use std::time::Duration;

use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::caller::Caller;
use salver_core::gate::Gate;

use super::start_of_day;
use crate::store::runs;
use crate::store::states::{self, Pause, State, Success};
use crate::{Agents, Run, RunStatus};

/// In a row.
const MOST_FAILURES: u32 = 3;
/// Between attempts to record a run while the database refuses.
pub(super) const RETRY: Duration = Duration::from_secs(1);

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
    /// Returns once the ending is saved, or Salver is closing. Until then the run is shown as it has ended, and the
    /// agent's next run waits, since that must know what this one did.
    pub(super) async fn finish(&self, gate: &Gate, run: Run, Ending { status, message, blame }: Ending) {
        let run = Run { status, message, ended_at: Some(self.now()), ..run };
        let span = self.services.clock.span();
        while let Err(error) = self.save_ending(gate, &run, blame, span).await {
            if self.unsaved.lock().insert(run.id.clone(), run.clone()).is_none() {
                tracing::error!("the ending of {} could not be saved, and will be tried again: {error}", run.id);
                self.announce(&run);
            }
            if self.closing.run_until_cancelled(tokio::time::sleep(RETRY)).await.is_none() {
                return;
            }
        }
        self.unsaved.lock().remove(&run.id);
        self.announce(&run);
    }

    /// A stored run, with its ending where that could not be saved yet.
    pub(crate) fn as_it_stands(&self, stored: Run) -> Run {
        self.unsaved.lock().get(&stored.id).cloned().unwrap_or(stored)
    }

    async fn save_ending(&self, gate: &Gate, run: &Run, blame: Blame, span: i64) -> Result<()> {
        let (now, started_at) = (self.now(), run.started_at.unwrap_or(run.created_at));
        let counts_as_success = run.status == RunStatus::Succeeded && !run.is_rehearsal();
        if counts_as_success {
            gate.inbox.mark_delivered(&Caller::agent(&run.agent_id), started_at);
        }
        let (saved, cutoff) =
            (run.clone(), self.services.settings.current().journal.cutoff(&self.services.clock.ages()));
        let finish = move |db: &rusqlite::Transaction| {
            let is_first_skip = saved.status == RunStatus::Skipped
                && runs::count(db, "started_at BETWEEN ? AND ? AND status = 'skipped'", [start_of_day(now), now])? == 0;
            runs::update(db, &saved)?;
            runs::forget_before(db, cutoff)?;
            if saved.is_rehearsal() {
                return Ok(None);
            }
            let advances = saved.advances.iter().filter(|_| counts_as_success);
            advances.into_iter().try_for_each(|advance| advance.make(db, &saved.agent_id))?;
            let news = states::change(db, &saved.agent_id, |state| take_account(state, &saved, blame, span))?;
            Ok(news.or(is_first_skip.then(|| "Agents have stopped for today".to_owned())))
        };
        if let Some(title) = self.services.db.write(finish).await? {
            self.notify(title, run.message.clone().unwrap_or_default());
        }
        Ok(())
    }
}

/// Gives the title of a notification, the one time that the owner should hear.
fn take_account(state: &mut State, run: &Run, blame: Blame, span: i64) -> Option<String> {
    let id = &run.agent_id;
    let count = match blame {
        Blame::None if run.status == RunStatus::Succeeded => {
            let by_a_caller = state.pause.take().filter(|pause| pause.request.is_some());
            state.resume();
            state.pause = by_a_caller;
            state.last_success = Some(Success { started_at: run.started_at?, chain_id: run.chain_id.clone(), span });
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
