//! The owner's decisions. Only the control API and the phone reach these: no tool and no client credential does.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::upkeep::expired;
use super::{Gate, STATUS_TOOL};
use crate::approvals::{Approval, Authority, Notice, Request, State, StoredPlan};
use crate::catalog::ListedTool;
use crate::tool::{Evidence, Output, Plan, Progress};
use crate::{Code, Error, Result};

/// What came of one request in a batch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct BatchItem {
    pub id: String,
    pub applied: bool,
    /// Why it was not applied.
    pub message: Option<String>,
}

impl Gate {
    /// Returns when the request has ended, in whatever state. Approving twice applies once. After an error the
    /// request is still pending.
    pub async fn approve(&self, id: &str, by: &str) -> Result<Approval> {
        self.approve_if(id, by, |_| Ok(())).await
    }

    /// As [`Gate::approve`], for someone who saw a copy of the card. `check` is given the card as it is now, while no
    /// edit can change it, and an error from that leaves the request pending.
    pub async fn approve_if(
        &self,
        id: &str,
        by: &str,
        check: impl FnOnce(&Approval) -> Result<()> + Send + 'static,
    ) -> Result<Approval> {
        let (gate, id_for_task, by) = (self.clone(), id.to_owned(), by.to_owned());
        self.run_to_the_end(async move { gate.apply_approved(&id_for_task, by, check).await }).await?;
        self.inbox.get(id).await
    }

    async fn apply_approved(&self, id: &str, by: String, check: impl FnOnce(&Approval) -> Result<()>) -> Result<()> {
        let mut keys = self.request(id).await?.stored.plan.target_keys();
        keys.push(format!("request:{id}"));
        let _locked = self.locks.acquire(keys).await;
        let request = self.request(id).await?;
        if request.state() != State::Pending {
            return Ok(());
        }
        if self.services.clock.millis() >= request.expires_at {
            return self.end_pending(id, State::Expired, expired()).await.map(drop);
        }
        let card = self.inbox.get(id).await?;
        check(&card)?;
        let tool = self.admit(&request.caller.clone().into(), &request.tool)?;
        self.ensure_not_forbidden(&request.caller, &tool, &request.stored.plan)?;
        self.ensure_unblocked(&request.stored.plan).await?;
        if let Some(what) = self.what_changed(&tool, &request).await? {
            let error =
                Error::new(Code::Stale, format!("Nothing was changed, because the preview was out of date. {what}"))
                    .advise(format!(
                        "The owner can look at a fresh preview; {STATUS_TOOL} will say if they approve it."
                    ));
            let end_as_stale = move |request: &mut Request, now| {
                request.reason = Some(what);
                request.end(State::Stale, error, now)
            };
            return self.change_if_pending(id, end_as_stale).await.map(drop);
        }
        let begin = move |request: &mut Request, now| {
            request.record_decision(&by, now);
            request.start_applying(Authority::Owner)
        };
        // The request's own lock is held, so if it is `applying` afterwards, this approval made it so.
        let request = self.change_if_pending(id, begin).await?;
        if request.state() == State::Applying {
            let (reports, id) = (self.progress_reports.clone(), id.to_owned());
            self.carry_out(&tool, request, Progress::new(move |report| drop(reports.send((id.clone(), report))))).await;
        }
        Ok(())
    }

    /// Plans the request again. If the preview that the owner saw is out of date, returns the reason.
    async fn what_changed(&self, tool: &ListedTool, request: &Request) -> Result<Option<String>> {
        if request.stored.format != StoredPlan::FORMAT {
            return Ok(Some("It was planned by another version of Salver.".into()));
        }
        let fresh = match self.plan_again(tool, request).await {
            Ok(fresh) => fresh,
            Err(error) if error.retryable || error.code == Code::Internal => return Err(error),
            Err(error) => return Ok(Some(error.message)),
        };
        Ok(request.stored.plan.outdated_by(&fresh))
    }

    pub(super) async fn plan_again(&self, tool: &ListedTool, request: &Request) -> Result<Plan> {
        self.run_tool_code(tool.tool.plan(&request.stored.arguments, &self.call_for(request, Progress::default())))
            .await?
    }

    /// Approves several requests, except those whose cards carry a warning about another request or their caller.
    pub async fn approve_batch(&self, ids: &[String], by: &str) -> Vec<BatchItem> {
        let mut items = Vec::with_capacity(ids.len());
        for id in ids {
            let attempt = async {
                let card = self.inbox.get(id).await?;
                if card.state == State::Pending && !card.batchable {
                    return Err(Error::conflict("This one needs a look of its own. Open it to see why."));
                }
                self.approve(id, by).await?.error.map_or(Ok(()), Err)
            };
            let message = attempt.await.err().map(|error| error.to_string());
            items.push(BatchItem { id: id.clone(), applied: message.is_none(), message });
        }
        items
    }

    pub async fn deny(&self, id: &str, by: &str, reason: Option<String>) -> Result<Approval> {
        let reason = reason.map(|reason| reason.trim().to_owned()).filter(|reason| !reason.is_empty());
        let why = reason.as_ref().map(|reason| format!(" Their reason: {reason}")).unwrap_or_default();
        let error = Error::new(Code::Denied, format!("The owner denied this, and nothing was changed.{why}"))
            .advise("Do not retry it.");
        let by = by.to_owned();
        let deny = move |request: &mut Request, now| {
            request.record_decision(&by, now);
            request.reason = reason;
            request.end(State::Denied, error, now)
        };
        match self.change_if_pending(id, deny).await?.state() {
            State::Denied => self.inbox.get(id).await,
            state => Err(Error::conflict(format!("{id} is already {state}, so it cannot be denied."))),
        }
    }

    /// Makes a fresh request from one that ended stale, expired or failed.
    pub async fn refresh(&self, id: &str) -> Result<Approval> {
        let _locked = self.locks.acquire(vec![format!("request:{id}")]).await;
        let old = self.request(id).await?;
        if let Some(newer) = &old.superseded_by {
            return self.inbox.get(newer).await;
        }
        if !old.asks_owner() || !matches!(old.state(), State::Stale | State::Expired | State::Failed) {
            let message =
                format!("{id} is {}. Only a stale, expired or failed request has a fresh preview.", old.state());
            return Err(Error::conflict(message));
        }
        let tool = self.admit(&old.caller.clone().into(), &old.tool)?;
        let plan = self.plan_again(&tool, &old).await?;
        let call = self.call_for(&old, Progress::default());
        let mut fresh = self.new_request(&call, &tool, old.stored.arguments, plan);
        // The old fingerprint is kept: the owner may have corrected the arguments, but a repeat of the call still has
        // the original ones.
        fresh.fingerprint = old.fingerprint;
        fresh.notice = Notice::Told;
        fresh.stored.grounds = old.stored.grounds;
        let fresh_id = self.open_request(fresh).await?.id;
        let link = Some(fresh_id.clone());
        self.change(id, |old, _| {
            old.superseded_by = link;
            Ok(())
        })
        .await?;
        self.inbox.get(&fresh_id).await
    }

    /// Asks the tool to look for the effect of a request whose outcome is unknown.
    pub async fn look_into(&self, id: &str) -> Result<Option<Evidence>> {
        let request = self.request(id).await?;
        let (State::Unknown, Some(listed)) = (request.state(), self.find_tool(&request.tool)) else { return Ok(None) };
        let call = self.call_for(&request, Progress::default());
        self.run_tool_code(listed.tool.look_into(&request.stored.plan.change, &call)).await?
    }

    /// Records what the owner found out about an unknown outcome, which frees its targets.
    pub async fn resolve(&self, id: &str, by: &str, happened: bool) -> Result<Approval> {
        let _locked = self.locks.acquire(vec![format!("request:{id}")]).await;
        let unknown = self.request(id).await?;
        if unknown.state() != State::Unknown {
            return Err(Error::conflict(format!("The outcome of {id} is known: it is {}.", unknown.state())));
        }
        let call = self.call_for(&unknown, Progress::default());
        let recorded = match self.find_tool(&unknown.tool) {
            Some(listed) if happened => listed.tool.confirm(&unknown.stored.plan.change, &call).await?,
            _ => None,
        };
        let by = by.to_owned();
        let resolve = move |request: &mut Request, now| {
            request.record_decision(&by, now);
            request.delivered_at = None;
            if happened {
                let output = Output::text(r#"{"note":"The owner checked and found that this took effect."}"#);
                request.succeed(recorded.unwrap_or(output.into()), now)
            } else {
                let error = Error::new(Code::Interrupted, "The owner checked and found that this did not take effect.");
                request.end(State::Failed, error, now)
            }
        };
        self.change(id, resolve).await?;
        self.inbox.get(id).await
    }
}
