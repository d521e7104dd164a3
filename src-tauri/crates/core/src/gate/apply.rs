//! Moving a request through its states, and carrying out its effect at most once.

use tokio_util::sync::CancellationToken;

use super::Gate;
use crate::approvals::{Request, State, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::events::Event;
use crate::tool::{Call, Overlay, Progress, Settled};
use crate::trust::Quotes;
use crate::{Code, Error, Result, journal};

impl Gate {
    /// Reads, changes and saves a request in one synced transaction.
    pub(super) async fn change(
        &self,
        id: &str,
        change: impl FnOnce(&mut Request, Millis) + Send + 'static,
    ) -> Result<Request> {
        let (id, now) = (id.to_owned(), self.services.clock.millis());
        let save = move |db: &rusqlite::Transaction| {
            let mut request = store::get(db, &id)?;
            let before = (request.state, request.superseded_by.clone());
            change(&mut request, now);
            store::update(db, &request)?;
            let moved = before != (request.state, request.superseded_by.clone());
            if moved {
                journal::note_outcome(db, &request)?;
            }
            Ok((moved, request))
        };
        let (moved, request) = self.services.db.write(save).await?;
        if moved {
            self.announce(&request);
        }
        Ok(request)
    }

    /// Ends a request without its effect, unless it has moved on.
    pub(super) async fn end_pending(&self, id: &str, state: State, error: Error) -> Result<Request> {
        self.change(id, move |request, now| {
            if request.state == State::Pending {
                request.end(state, error, now);
            }
        })
        .await
    }

    pub(super) fn announce(&self, request: &Request) {
        let events = &self.services.events;
        if request.asked || request.state == State::Unknown || request.decided_by.is_some() && request.undoes.is_none()
        {
            events.emit(Event::Approval { id: request.id.clone(), state: request.state });
        }
        events.emit(Event::Call { id: request.call_id.clone(), chain_id: request.chain_id.clone() });
        self.moved.send_modify(|count| *count += 1);
    }

    /// The context in which a stored request is planned again, applied or settled.
    pub(super) fn call_for(&self, request: &Request, progress: Progress) -> Call {
        // A rehearsal may be of a file that was never saved, and it is the owner who applies it.
        let granted = if request.stored.grounds.rehearsal.is_some() { &Caller::owner() } else { &request.caller };
        Call {
            id: request.call_id.clone(),
            chain_id: request.chain_id.clone(),
            server: request.server.clone(),
            caller: request.caller.clone(),
            grant: self.grant(granted).unwrap_or_default(),
            clock: self.services.clock.clone(),
            progress,
            cancel: CancellationToken::new(),
            approver: request.decided_by.clone(),
            idempotency_key: request.id.clone(),
            overlay: Overlay::default(),
            redirects: self.redirects(&request.caller, &request.call_id, &request.tool),
            quotes: Quotes::default(),
        }
    }

    /// Applies a request that is `applying` on disk, with its targets locked.
    pub(super) async fn carry_out(&self, tool: &ListedTool, request: Request, progress: Progress) -> Request {
        let call = self.call_for(&request, progress);
        let ending = match self.work(tool.tool.apply(&request.stored.plan.change, &call)).await {
            Ok(Ok(applied)) => Ending::Applied(applied),
            Ok(Err(error)) if error.code == Code::OutcomeUnknown => Ending::Unknown(error),
            // After an unforeseen error or a panic, only the tool can say how far it got.
            Ok(Err(error)) if error.code == Code::Internal => self.settle(Some(tool), &request, error).await,
            Err(panic) => self.settle(Some(tool), &request, panic).await,
            Ok(Err(error)) => Ending::Failed(error),
        };
        self.note_quotes(&call, tool, &request.stored.arguments).await;
        self.record_ending(request, ending).await
    }

    /// Asks the tool whether an effect that was cut short by `cause` happened.
    pub(super) async fn settle(&self, tool: Option<&ListedTool>, request: &Request, cause: Error) -> Ending {
        let call = self.call_for(request, Progress::default());
        let found = match tool {
            Some(tool) => self.work(tool.tool.settle(&request.stored.plan.change, &call)).await.and_then(|found| found),
            None => Ok(Settled::Unknown),
        };
        match found {
            Ok(Settled::Applied(applied)) => Ending::Applied(applied),
            Ok(Settled::NotApplied) => Ending::Failed(cause),
            Ok(Settled::Unknown) | Err(_) => {
                let message = "This was cut short, and it is not known whether it took effect. Do not repeat it. The \
                               owner will check, and say what happened in Salver's Inbox.";
                let detail = cause.detail.unwrap_or_else(|| "Salver stopped while applying it.".to_owned());
                Ending::Unknown(Error::new(Code::OutcomeUnknown, message).with_detail(detail))
            }
        }
    }

    /// If this cannot be saved, the caller still learns the truth. It is saved once it can be, or settled at the next start.
    pub(super) async fn record_ending(&self, mut request: Request, ending: Ending) -> Request {
        let copy = ending.clone();
        match self.change(&request.id, move |request, now| copy.end(request, now)).await {
            Ok(saved) => saved,
            Err(error) => {
                tracing::error!("the outcome of {} could not be saved: {error}", request.id);
                let again = self.clone().keep_saving(request.id.clone(), ending.clone());
                self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(again));
                ending.end(&mut request, self.services.clock.millis());
                request
            }
        }
    }

    async fn keep_saving(self, id: String, ending: Ending) {
        loop {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            let copy = ending.clone();
            if self.change(&id, move |request, now| copy.end(request, now)).await.is_ok() {
                return;
            }
        }
    }
}

#[derive(Clone)]
pub(super) enum Ending {
    Applied(crate::tool::Applied),
    Failed(Error),
    Unknown(Error),
}

impl Ending {
    fn end(self, request: &mut Request, now: Millis) {
        match self {
            Self::Applied(applied) => request.succeed(applied, now),
            Self::Failed(error) => request.end(State::Failed, error, now),
            Self::Unknown(error) => request.end(State::Unknown, error, now),
        }
    }
}
