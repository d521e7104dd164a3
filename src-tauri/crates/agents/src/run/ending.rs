//! How a run ends, and what follows from that for its agent.

use std::time::Duration;

use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::caller::Caller;

use super::start_of_day;
use crate::follow_up::{is_left_unfinished, unfinished_title};
use crate::notepad::Draft;
use crate::store::states::{self, Pause, State, Success};
use crate::store::{follow_ups, runs};
use crate::{Agents, Run, RunStatus};

const MOST_FAILURES_IN_A_ROW: u32 = 3;
/// The wait between attempts to record a run while the database refuses.
pub(super) const SAVE_RETRY: Duration = Duration::from_secs(1);

pub(super) struct Ending {
    pub status: RunStatus,
    pub message: Option<String>,
    pub blame: Blame,
}

/// What is at fault for an ending. This decides whether the agent is paused.
#[derive(Clone, Copy)]
pub(super) enum Blame {
    Nobody,
    /// The agent is paused when this happens several times in a row.
    Agent,
    /// A laptop is often offline and a provider sometimes fails. No agent can help that, so it pauses nothing.
    Connection,
    /// There is a problem with the key, the bill or a spend limit. The agent is paused at once.
    Account,
}

impl Ending {
    pub const SUCCEEDED: Self = Self { status: RunStatus::Succeeded, message: None, blame: Blame::Nobody };

    pub fn new(status: RunStatus, message: impl Into<String>) -> Self {
        Self { status, message: Some(message.into()), blame: Blame::Nobody }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self { blame: Blame::Agent, ..Self::new(RunStatus::Failed, message) }
    }

    pub fn skipped(budget: Decimal) -> Self {
        Self::new(
            RunStatus::Skipped,
            format!("The daily budget of ${budget} is spent. Raise it in Settings, or wait for midnight."),
        )
    }
}

impl Agents {
    /// Returns once the ending is saved, or Salver is closing. Until then the run is shown as ended, and the agent's
    /// next run waits, because it must be told what this one did.
    pub(super) async fn finish(&self, run: Run, Ending { status, message, blame }: Ending) {
        let run = Run { status, message, ended_at: Some(self.now()), ..run };
        let clock_span = self.services.clock.span();
        let notepad = self.close_notepad(&run).await;
        while let Err(error) = self.save_ending(&run, notepad.clone(), blame, clock_span).await {
            let is_first_attempt = self.unsaved_endings.lock().insert(run.id.clone(), run.clone()).is_none();
            if is_first_attempt {
                tracing::error!("the ending of {} could not be saved, and will be tried again: {error}", run.id);
                self.announce_run(&run);
            }
            if self.closing.run_until_cancelled(tokio::time::sleep(SAVE_RETRY)).await.is_none() {
                return;
            }
        }
        self.unsaved_endings.lock().remove(&run.id);
        self.announce_run(&run);
    }

    /// Returns the ended run from memory if its ending could not be saved yet, and otherwise `stored`.
    pub(crate) fn with_unsaved_ending(&self, stored: Run) -> Run {
        self.unsaved_endings.lock().get(&stored.id).cloned().unwrap_or(stored)
    }

    async fn save_ending(&self, run: &Run, notepad: Option<Draft>, blame: Blame, clock_span: i64) -> Result<()> {
        let now = self.now();
        if run.status == RunStatus::Succeeded && run.is_regular() {
            self.gate.inbox.mark_delivered(&Caller::agent(&run.agent_id), run.started_or_created_at());
        }
        let cutoff = self.services.settings.current().journal.cutoff(&self.services.clock.ages());
        let mut ended = run.clone();
        let save = move |db: &rusqlite::Transaction| {
            let is_first_skip_today = ended.status == RunStatus::Skipped
                && runs::count(db, "started_at BETWEEN ? AND ? AND status = 'skipped'", [start_of_day(now), now])? == 0;
            if let Some(notepad) = notepad
                && !notepad.save(db, &ended)?
            {
                ended.message = Some("You changed the notepad during this run, so your text was kept.".into());
            }
            runs::update(db, &ended)?;
            runs::forget_before(db, cutoff)?;
            if ended.is_rehearsal() {
                return Ok(None);
            }
            if ended.status == RunStatus::Succeeded {
                ended.cursor_moves.iter().try_for_each(|cursor_move| cursor_move.save(db, &ended.agent_id))?;
                follow_ups::mark_looked_up(db, &ended)?;
            }
            let title = states::change(db, &ended.agent_id, |state| update_state(state, &ended, blame, clock_span))?;
            let title = title.or(is_left_unfinished(db, &ended)?.then(|| unfinished_title(&ended.agent_id)));
            Ok(title.or(is_first_skip_today.then(|| "Agents have stopped for today".to_owned())))
        };
        if let Some(title) = self.services.db.write(save).await? {
            self.notify(title, run.message.clone().unwrap_or_default());
        }
        Ok(())
    }
}

/// Counts the ending in the agent's state. Returns the title of a notification if the owner should get one now.
fn update_state(state: &mut State, run: &Run, blame: Blame, clock_span: i64) -> Option<String> {
    let message = run.message.as_deref().unwrap_or_default();
    let pause_reason = match blame {
        Blame::Nobody if run.status == RunStatus::Succeeded => {
            // A success ends a pause that failures caused, but not one that a caller asked for.
            let requested_pause = state.pause.take().filter(|pause| pause.request.is_some());
            state.resume();
            state.pause = requested_pause;
            if run.is_regular() {
                state.last_success =
                    Some(Success { started_at: run.started_at?, chain_id: run.chain_id.clone(), span: clock_span });
            }
            return None;
        }
        Blame::Nobody => return None,
        Blame::Connection => {
            state.times_unreachable += 1;
            let is_time_to_tell = state.times_unreachable == MOST_FAILURES_IN_A_ROW;
            return is_time_to_tell.then(|| format!("{} cannot reach its model", run.agent_id));
        }
        Blame::Account => message.to_owned(),
        Blame::Agent => {
            state.failures += 1;
            if state.failures < MOST_FAILURES_IN_A_ROW {
                return None;
            }
            format!("{} runs in a row failed. {message}", state.failures)
        }
    };
    if state.pause.is_some() {
        return None;
    }
    state.pause = Some(Pause { reason: pause_reason, request: None });
    Some(format!("{} is paused", run.agent_id))
}
