//! Moving a request through its states, and carrying out its effect at most once.

use tokio_util::sync::CancellationToken;

use super::Gate;
use crate::approvals::{Authority, OWNER_WILL_CHECK, Request, State, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::events::Event;
use crate::tool::{Applied, Call, Output, Overlay, Progress, Settled};
use crate::trust::Quotes;
use crate::{Code, Error, Result, journal};

impl Gate {
    /// Reads, changes and saves a request in one synced transaction. After an error it is as it was.
    pub(super) async fn change(
        &self,
        id: &str,
        change: impl FnOnce(&mut Request, Millis) -> Result<()> + Send + 'static,
    ) -> Result<Request> {
        let (id, now) = (id.to_owned(), self.services.clock.millis());
        let save = move |db: &rusqlite::Transaction| {
            let mut request = store::get(db, &id)?;
            let before = (request.state(), request.superseded_by.clone());
            change(&mut request, now)?;
            store::update(db, &request)?;
            let has_moved = before != (request.state(), request.superseded_by.clone());
            if has_moved {
                journal::note_outcome(db, &request)?;
            }
            Ok((has_moved.then_some(before.0), request))
        };
        let (moved_from, request) = self.services.db.write(save).await?;
        if let Some(previous) = moved_from {
            self.announce(&request, previous);
        }
        Ok(request)
    }

    /// As [`Gate::change`], but a request that is no longer pending is returned unchanged, since another task may have
    /// ended or approved it first.
    pub(super) async fn change_if_pending(
        &self,
        id: &str,
        change: impl FnOnce(&mut Request, Millis) -> Result<()> + Send + 'static,
    ) -> Result<Request> {
        self.change(id, |request, now| if request.state() == State::Pending { change(request, now) } else { Ok(()) })
            .await
    }

    /// Ends a request without its effect, if it is still pending.
    pub(super) async fn end_pending(&self, id: &str, state: State, error: Error) -> Result<Request> {
        self.change_if_pending(id, move |request, now| request.end(state, error, now)).await
    }

    /// Tells the window and the waiting calls about a request that is new or has changed.
    pub(super) fn announce(&self, request: &Request, previous: State) {
        let events = &self.services.events;
        let concerns_inbox = match request.authority() {
            Authority::Owner | Authority::OwnerDirectly | Authority::Rule { .. } | Authority::Rehearsal { .. } => true,
            // These requests appear in the inbox only while their outcome is unknown.
            Authority::Policy | Authority::Undo { .. } => [previous, request.state()].contains(&State::Unknown),
        };
        if concerns_inbox {
            events.emit(Event::Approval { id: request.id.clone(), state: request.state() });
        }
        events.emit(Event::Call { id: request.call_id.clone(), chain_id: request.chain_id.clone() });
        self.state_changes.send_modify(|count| *count += 1);
    }

    /// The context in which a stored request is planned again, applied or settled.
    pub(super) fn call_for(&self, request: &Request, progress: Progress) -> Call {
        // The rehearsed agent's file may never have been saved, so the grant is that of the owner, who applies it.
        let is_from_rehearsal = matches!(request.authority(), Authority::Rehearsal { .. });
        let granted = if is_from_rehearsal { &Caller::owner() } else { &request.caller };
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
            only_for: self.trust.confined_to(&request.caller, &request.chain_id),
        }
    }

    /// Applies a request that is `applying` on disk, with its targets locked.
    pub(super) async fn carry_out(&self, tool: &ListedTool, request: Request, progress: Progress) -> Request {
        let call = self.call_for(&request, progress);
        let mut ending = match self.run_tool_code(tool.tool.apply(&request.stored.plan.change, &call)).await {
            Ok(Ok(applied)) => Ending::Applied(applied),
            Ok(Err(error)) if error.code == Code::OutcomeUnknown => Ending::Unknown(error),
            // After an unforeseen error or a panic, only the tool can say how far it got.
            Ok(Err(error)) if error.code == Code::Internal => self.settle(Some(tool), &request, error).await,
            Err(panic) => self.settle(Some(tool), &request, panic).await,
            Ok(Err(error)) => Ending::Failed(error),
        };
        let withheld = self.services.secrets.withheld().await;
        match &mut ending {
            Ending::Applied(applied) => withheld.mask_output(&mut applied.output),
            Ending::Failed(error) | Ending::Unknown(error) => withheld.mask_error(error),
        }
        self.note_quotes(&call, tool, &request.stored.arguments).await;
        self.record_ending(request, ending).await
    }

    /// Stores and applies a new request that the owner has already agreed to, with its targets locked.
    pub(super) async fn apply_for_owner(
        &self,
        tool: &ListedTool,
        mut request: Request,
        authority: Authority,
        by: &str,
    ) -> Result<Output> {
        request.start_applying(authority)?;
        request.record_decision(by, request.created_at);
        let request = self.open_request(request).await?;
        self.carry_out(tool, request, Progress::default()).await.outcome().unwrap_or(Ok(Output::default()))
    }

    /// Asks the tool whether an effect that was cut short by `cause` happened.
    pub(super) async fn settle(&self, tool: Option<&ListedTool>, request: &Request, cause: Error) -> Ending {
        let call = self.call_for(request, Progress::default());
        let found = match tool {
            Some(tool) => {
                self.run_tool_code(tool.tool.settle(&request.stored.plan.change, &call)).await.and_then(|found| found)
            }
            None => Ok(Settled::Unknown),
        };
        match found {
            Ok(Settled::Applied(applied)) => Ending::Applied(applied),
            Ok(Settled::NotApplied) => Ending::Failed(cause),
            Ok(Settled::Unknown) | Err(_) => {
                let message = "This was cut short, and it is not known whether it took effect.";
                let detail = cause.detail.unwrap_or_else(|| "Salver stopped while applying it.".to_owned());
                Ending::Unknown(Error::new(Code::OutcomeUnknown, message).advise(OWNER_WILL_CHECK).with_detail(detail))
            }
        }
    }

    /// Saves how an effect ended. If that fails, the caller still learns the outcome, and saving is retried until it
    /// works or the next start settles the request.
    pub(super) async fn record_ending(&self, mut request: Request, ending: Ending) -> Request {
        let copy = ending.clone();
        match self.change(&request.id, move |request, now| copy.end(request, now)).await {
            Ok(saved) => saved,
            Err(error) => {
                tracing::error!("the outcome of {} could not be saved: {error}", request.id);
                let again = self.clone().keep_saving(request.id.clone(), ending.clone());
                self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(again));
                if let Err(error) = ending.end(&mut request, self.services.clock.millis()) {
                    tracing::error!("{error}");
                }
                request
            }
        }
    }

    async fn keep_saving(self, id: String, ending: Ending) {
        loop {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            let copy = ending.clone();
            let saved = self.change(&id, move |request, now| copy.end(request, now)).await;
            // Only a database error is worth retrying. Any other error means that the request already has an outcome.
            if !saved.is_err_and(|error| error.code == Code::Internal) {
                return;
            }
        }
    }
}

#[derive(Clone)]
pub(super) enum Ending {
    Applied(Applied),
    Failed(Error),
    Unknown(Error),
}

impl Ending {
    fn end(self, request: &mut Request, now: Millis) -> Result<()> {
        match self {
            Self::Applied(applied) => request.succeed(applied, now),
            Self::Failed(error) => request.end(State::Failed, error, now),
            Self::Unknown(error) => request.end(State::Unknown, error, now),
        }
    }
}
