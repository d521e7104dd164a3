//! Keeping a call open while the owner decides, and what its caller is told.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{Instant, interval, sleep_until};

use super::{Gate, Origin, STATUS_TOOL, cancelled};
use crate::approvals::{Notice, Request, State, store};
use crate::caller::Caller;
use crate::tool::{Call, Output};
use crate::{Code, Error, Result};

const PROGRESS_EVERY: Duration = Duration::from_secs(5);
const REPLAY_NOTE: &str = "This is the recorded outcome of an identical earlier call. Nothing was done again.";

impl Gate {
    pub(super) async fn hold(&self, origin: &Origin, call: &Call, request: Request, waiter: Waiter) -> Result<Output> {
        let id = request.id.clone();
        let is_replay = !request.state().is_open();
        let longest_wait = origin.hold.unwrap_or(self.services.settings.current().approvals.hold());
        let started = Instant::now();
        let mut ticks = interval(PROGRESS_EVERY);
        let mut reports = self.progress_reports.subscribe();
        let mut state_changes = self.state_changes.subscribe();
        // The request may have moved before the subscription began, so it is read once in any case.
        state_changes.mark_changed();
        let mut latest = request;
        loop {
            tokio::select! {
                biased;
                () = call.cancel.cancelled() => break,
                Ok((of, report)) = reports.recv() => {
                    if of == id { call.progress.report(report.done, report.total, report.message) }
                }
                _ = state_changes.changed() => {
                    latest = self.request(&id).await?;
                    if !latest.state().is_open() { break }
                }
                () = origin.leaving.cancelled(), if latest.state() == State::Pending => {
                    // A request that its caller already knows about stays pending, and the caller is told so again.
                    if latest.notice != Notice::Told { call.cancel.cancel() }
                    break
                }
                () = self.stopping.cancelled() => break,
                () = sleep_until(started + longest_wait) => break,
                _ = ticks.tick() => {
                    let waited = started.elapsed().as_secs_f64();
                    let news = match latest.state() {
                        State::Pending => "Waiting for the owner to approve this in Salver",
                        _ => "Approved, and under way",
                    };
                    call.progress.report(waited, None, news);
                }
            }
        }
        if call.cancel.is_cancelled() {
            if waiter.leave_as_last() {
                self.withdraw(&id).await?;
            }
            return Err(cancelled().with_approval(&id));
        }

        let request = self
            .change(&id, |request, now| {
                request.record_told(now);
                Ok(())
            })
            .await?;
        match request.outcome() {
            Some(outcome) if is_replay => mark_replayed(outcome),
            Some(outcome) => outcome,
            None => Err(still_open(&request)),
        }
    }

    /// Cleans up after a call that failed before it had a request. An identical call may have left already, and kept
    /// its request open only because this call was still waiting; that request is withdrawn now.
    pub(super) async fn withdraw_if_abandoned(&self, call: &Call, fingerprint: &str, waiter: Waiter) -> Result<()> {
        if !waiter.leave_as_last() || self.stopping.is_cancelled() {
            return Ok(());
        }
        let (caller, fingerprint, now) = (call.caller.clone(), fingerprint.to_owned(), call.clock.millis());
        let left = self.services.db.read(move |db| store::identical_request(db, &caller, &fingerprint, now)).await?;
        match left.filter(|request| request.state() == State::Pending && request.notice == Notice::Holding) {
            Some(request) => self.withdraw(&request.id).await.map(drop),
            None => Ok(()),
        }
    }

    /// Withdraws a request whose caller left without being told "pending". That caller believes that the call failed,
    /// so the change must not happen later.
    async fn withdraw(&self, id: &str) -> Result<Request> {
        self.change_if_pending(id, |request, now| {
            if request.notice == Notice::Told {
                return Ok(());
            }
            let error = Error::new(Code::Withdrawn, "The caller left before a decision. Nothing was changed.");
            request.end(State::Withdrawn, error, now)
        })
        .await
    }

    pub(super) async fn request(&self, id: &str) -> Result<Request> {
        let id = id.to_owned();
        self.services.db.read(move |db| store::get(db, &id)).await
    }
}

pub(super) fn still_open(request: &Request) -> Error {
    let how_to_learn =
        format!("Do not repeat the call. To learn the outcome, call {STATUS_TOOL} with approvalId {}.", request.id);
    let error = if request.state() == State::Applying {
        Error::new(Code::InProgress, "The owner approved this, and it is being applied now.").advise(how_to_learn)
    } else {
        let message = "This is waiting for the owner's approval in Salver. Nothing has happened yet; it will happen if \
                       the owner approves.";
        Error::new(Code::PendingApproval, message).advise(format!("Tell the user so. {how_to_learn}"))
    };
    error.with_approval(&request.id)
}

fn mark_replayed(outcome: Result<Output>) -> Result<Output> {
    match outcome {
        Ok(output) => Ok(output.with_fields(&json!({"replayed": true, "replayNote": REPLAY_NOTE}))),
        Err(error) => Err(Error { message: format!("{REPLAY_NOTE} {}", error.message), replayed: Some(true), ..error }),
    }
}

/// Counts the open calls for each caller and fingerprint. A request is withdrawn only when the last of them leaves.
#[derive(Default)]
pub(super) struct Waiters(Arc<Mutex<HashMap<String, usize>>>);

pub(super) struct Waiter {
    counts: Arc<Mutex<HashMap<String, usize>>>,
    key: Option<String>,
}

impl Waiters {
    pub fn join(&self, caller: &Caller, fingerprint: &str) -> Waiter {
        let key = format!("{} {fingerprint}", caller.id);
        *self.0.lock().entry(key.clone()).or_default() += 1;
        Waiter { counts: self.0.clone(), key: Some(key) }
    }
}

impl Waiter {
    fn leave_as_last(mut self) -> bool {
        self.leave()
    }

    fn leave(&mut self) -> bool {
        let Some(key) = self.key.take() else { return false };
        let mut counts = self.counts.lock();
        let others = counts.remove(&key).unwrap_or(1) - 1;
        if others > 0 {
            counts.insert(key, others);
        }
        others == 0
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.leave();
    }
}
