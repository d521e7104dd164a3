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
        let is_replay = !request.state.is_open();
        let patience = origin.hold.unwrap_or(self.services.settings.current().approvals.hold());
        let (started, mut ticks, mut moved) = (Instant::now(), interval(PROGRESS_EVERY), self.moved.subscribe());
        moved.mark_changed();
        let (mut latest, mut reports) = (request, self.reports.subscribe());
        loop {
            tokio::select! {
                biased;
                () = call.cancel.cancelled() => break,
                Ok((of, report)) = reports.recv() => {
                    if of == id { call.progress.report(report.done, report.total, report.message) }
                }
                _ = moved.changed() => {
                    latest = self.request(&id).await?;
                    if !latest.state.is_open() { break }
                }
                () = origin.leaving.cancelled(), if latest.state == State::Pending => {
                    // A request that its caller already knows as pending stays, and is answered so again.
                    if latest.notice != Notice::Told { call.cancel.cancel() }
                    break
                }
                () = self.stopping.cancelled() => break,
                () = sleep_until(started + patience) => break,
                _ = ticks.tick() => {
                    let waited = started.elapsed().as_secs_f64();
                    let news = match latest.state {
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
            .change(&id, |request, now| match request.state.is_open() {
                true => request.notice = Notice::Told,
                false => request.delivered_at = request.delivered_at.or(Some(now)),
            })
            .await?;
        match request.outcome() {
            Some(outcome) if is_replay => mark_replayed(outcome),
            Some(outcome) => outcome,
            None => Err(still_open(&request)),
        }
    }

    /// For a call that ends before it has a request. An identical one may have left theirs to it.
    pub(super) async fn give_up(&self, call: &Call, fingerprint: &str, waiter: Waiter) -> Result<()> {
        if !waiter.leave_as_last() || self.stopping.is_cancelled() {
            return Ok(());
        }
        let (caller, fingerprint, now) = (call.caller.clone(), fingerprint.to_owned(), call.clock.millis());
        let left = self.services.db.read(move |db| store::repeated(db, &caller, &fingerprint, now)).await?;
        match left.filter(|request| request.state == State::Pending && request.notice == Notice::Holding) {
            Some(request) => self.withdraw(&request.id).await.map(drop),
            None => Ok(()),
        }
    }

    /// A caller who left before hearing "pending" believes that the call failed, so it must not happen later.
    async fn withdraw(&self, id: &str) -> Result<Request> {
        self.change(id, |request, now| {
            if request.state == State::Pending && request.notice != Notice::Told {
                let error = Error::new(Code::Withdrawn, "The caller left before a decision. Nothing was changed.");
                request.end(State::Withdrawn, error, now);
            }
        })
        .await
    }

    pub(super) async fn request(&self, id: &str) -> Result<Request> {
        let id = id.to_owned();
        self.services.db.read(move |db| store::get(db, &id)).await
    }
}

pub(super) fn still_open(request: &Request) -> Error {
    let (code, news) = match request.state {
        State::Applying => (Code::InProgress, "The owner approved this, and it is being applied now."),
        _ => (
            Code::PendingApproval,
            "This is waiting for the owner's approval in Salver. Nothing has happened yet; it will happen if the \
             owner approves. Tell the user so.",
        ),
    };
    let message = format!(
        "{news} Do not repeat the call. To learn the outcome, call {STATUS_TOOL} with approvalId {}.",
        request.id
    );
    Error::new(code, message).with_approval(&request.id)
}

fn mark_replayed(outcome: Result<Output>) -> Result<Output> {
    let marked = outcome.map(|output| output.marked(&json!({"replayed": true, "replayNote": REPLAY_NOTE})));
    marked.map_err(|error| Error { message: format!("{} {REPLAY_NOTE}", error.message), replayed: Some(true), ..error })
}

/// How many calls are open for each caller's fingerprint. A request is withdrawn only when the last one leaves.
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
