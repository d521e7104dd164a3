//! The path of one tool call: it runs now, or the owner is asked.

use std::sync::Arc;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::harm::Edits;
use super::judge::{Case, Ruling};
use super::repeat::{Repeat, fingerprint};
use super::{Gate, Origin, STATUS_TOOL};
use crate::approvals::{Authority, NewRequest, Notice, Request, State, StoredPlan, store};
use crate::catalog::ListedTool;
use crate::rules::totals;
use crate::settings::Policy;
use crate::tool::{Call, Effect, Output, Plan, Progress};
use crate::{Code, Error, Result, journal};

/// How often an allowed call is planned again when its targets keep changing under it.
const MOST_PLANS: usize = 4;

enum Routed {
    Ran(Request),
    /// The call waits for this request, or gets the outcome that it already has.
    Held(Request),
}

impl Gate {
    pub(super) async fn route(&self, origin: &Origin, call: Call, name: &str, arguments: Value) -> Result<Output> {
        let tool = self.admit(&origin.access, name)?;
        let arguments = tool.validate(arguments)?;
        if name == STATUS_TOOL {
            return self.tell_status(&call, &tool, &arguments).await;
        }
        self.ensure_not_paused(&call.caller)?;
        if self.agent_tool(name).is_some() {
            return self.run_unrecorded(&call, &tool, &arguments).await;
        }
        let result = if call.caller.is_rehearsal() {
            self.running_rehearsals.of(&call.caller)?.call(self, call.clone(), &tool, &arguments).await
        } else {
            self.run_or_ask(origin, &call, &tool, &arguments).await
        };
        self.note_answer(&call, &tool, &arguments, &result).await;
        result
    }

    async fn tell_status(&self, call: &Call, status_tool: &ListedTool, arguments: &Value) -> Result<Output> {
        let status = self.run_unrecorded(call, status_tool, arguments).await?;
        let mut request = self.request(arguments["approvalId"].as_str().unwrap_or_default().trim()).await?;
        while let Some(newer) = &request.superseded_by {
            request = self.request(newer).await?;
        }
        let Some((tool, outcome)) = self.find_tool(&request.tool).zip(request.outcome()) else { return Ok(status) };
        self.note_answer(call, &tool, &request.stored.arguments, &outcome).await;
        Ok(match self.ending_of(&tool, &request).await.unwrap_or_default() {
            Some(ending) => {
                status.with_fields(&json!({"since": format!("{ending} The result is how things stood before.")}))
            }
            None => status,
        })
    }

    /// Call this before a chain's outcome is told to another chain, and then pass the first one's readings on: it
    /// records the outside text in the outcome. Returns how the effect has since ended, if it has.
    pub async fn prepare_to_retell(&self, approval_id: &str) -> Result<Option<String>> {
        let request = self.request(approval_id).await?;
        let Some((tool, outcome)) = self.find_tool(&request.tool).zip(request.outcome()) else { return Ok(None) };
        let call = self.call_for(&request, Progress::default());
        self.note_answer(&call, &tool, &request.stored.arguments, &outcome).await;
        Ok(self.ending_of(&tool, &request).await.unwrap_or_default())
    }

    /// Runs a tool without storing a request. This is only for tools that change no user data.
    pub(super) async fn run_unrecorded(&self, call: &Call, tool: &ListedTool, arguments: &Value) -> Result<Output> {
        let read = async {
            let plan = tool.tool.plan(arguments, call).await?;
            tool.tool.apply(&plan.change, call).await
        };
        Ok(self.cancellable(call, read).await?.output)
    }

    async fn run_or_ask(
        &self,
        origin: &Origin,
        call: &Call,
        tool: &Arc<ListedTool>,
        arguments: &Value,
    ) -> Result<Output> {
        let reads = tool.spec().traits.effect == Effect::Read;
        if reads && self.reads_without_request(call, tool, arguments).await? {
            return self.run_unrecorded(call, tool, arguments).await;
        }
        let fingerprint = fingerprint(&tool.spec().name, arguments);
        let waiter = self.waiters.join(&call.caller, &fingerprint);
        let repeat = Repeat { fingerprint: fingerprint.clone(), afresh: origin.afresh, ended: None };
        match self.run_or_open(call, tool, arguments, repeat).await {
            Ok(Routed::Ran(request)) => request.outcome().unwrap_or(Ok(Output::default())),
            Ok(Routed::Held(request)) => self.hold(origin, call, request, waiter).await,
            Err(error) => self.withdraw_if_abandoned(call, &fingerprint, waiter).await.and(Err(error)),
        }
    }

    async fn run_or_open(
        &self,
        call: &Call,
        tool: &Arc<ListedTool>,
        arguments: &Value,
        mut repeat: Repeat,
    ) -> Result<Routed> {
        // This comes before planning, because a change that was applied usually cannot be planned a second time.
        if let Some(earlier) = self.join_earlier(call, tool, &mut repeat).await? {
            return Ok(Routed::Held(earlier));
        }
        let mut plan = self.cancellable(call, tool.tool.plan(arguments, call)).await?;
        let mut edits = Edits::begin(self, call, &plan).await?;
        edits.weigh(&mut plan).await?;
        for _ in 0..MOST_PLANS {
            self.ensure_unblocked(&plan).await?;
            let ruling = self.judge(&call.caller, call, tool, &plan).await?;
            if ruling.verdict == Policy::Ask {
                edits.prepare(&plan, true).await?;
                let mut request = self.new_request(call, tool, arguments.clone(), plan);
                request.stored.grounds = ruling.grounds;
                let request = self.open_judged(request, None, repeat).await?;
                edits.record_asked(&request);
                return Ok(Routed::Held(request));
            }
            let keys = plan.target_keys();
            let _locked = self.locks.acquire(keys.clone()).await;
            // An identical call may have held the lock just now, and its change would make planning fail.
            if ruling.grounds.rule.is_some()
                && let Some(earlier) = self.join_earlier(call, tool, &mut repeat).await?
            {
                return Ok(Routed::Held(earlier));
            }
            // Nobody has seen the first plan, so the one made under the lock simply takes its place.
            plan = self.cancellable(call, tool.tool.plan(arguments, call)).await?;
            edits.weigh(&mut plan).await?;
            if plan.target_keys() != keys {
                continue;
            }
            self.ensure_unblocked(&plan).await?;
            edits.prepare(&plan, false).await?;
            let case = self.case(&call.caller, call, tool, &plan).await?;
            let request = self.new_request(call, tool, arguments.clone(), plan);
            let request = self.open_judged(request, Some(case), repeat).await?;
            if request.asks_owner() || request.call_id != call.id {
                edits.record_asked(&request);
                return Ok(Routed::Held(request));
            }
            let request = self.carry_out(tool, request, call.progress.clone()).await;
            if request.state() != State::Failed {
                edits.record_made();
            }
            return Ok(Routed::Ran(request));
        }
        Err(Error::new(Code::Unavailable, "What this call changes keeps changing. Nothing was done; try again."))
    }

    /// A read needs no request unless it asks the owner or counts towards a rule's total.
    async fn reads_without_request(&self, call: &Call, tool: &Arc<ListedTool>, arguments: &Value) -> Result<bool> {
        let rules = self.rules.concerning(&call.caller, tool);
        if rules.is_empty() && !tool.spec().traits.sends_outside {
            return Ok(tool.policy(&self.services.settings.current()) == Policy::Allow);
        }
        let plan = self.cancellable(call, tool.tool.plan(arguments, call)).await?;
        let Ruling { verdict, grounds, .. } = self.judge(&call.caller, call, tool, &plan).await?;
        if verdict != Policy::Allow || rules.iter().any(|rule| rule.terms.has_totals()) {
            return Ok(false);
        }
        if let Some(rule) = &grounds.rule {
            self.journal.note_rule(&call.id, rule);
        }
        Ok(true)
    }

    /// Refuses a plan while an earlier change to one of its targets has an unknown outcome.
    pub(super) async fn ensure_unblocked(&self, plan: &Plan) -> Result<()> {
        let keys = plan.target_keys();
        let Some(other) = self.services.db.read(move |db| store::unknown_outcome_on(db, &keys)).await? else {
            return Ok(());
        };
        let message = format!(
            "Nothing was changed. It is not known whether an earlier change to the same thing took effect ({}). The \
             owner must first say what happened, in Salver's Inbox.",
            other.id
        );
        Err(Error::new(Code::Blocked, message))
    }

    /// Makes a pending request, and does not store it.
    pub(super) fn new_request(&self, call: &Call, tool: &ListedTool, arguments: Value, plan: Plan) -> Request {
        let new = NewRequest {
            call_id: call.id.clone(),
            chain_id: call.chain_id.clone(),
            caller: call.caller.clone(),
            server: tool.server.clone(),
            tool: tool.spec().name.clone(),
            effect: tool.spec().traits.effect,
            fingerprint: fingerprint(&tool.spec().name, &arguments),
            stored: StoredPlan::new(arguments, plan),
        };
        Request::pending(new, self.services.clock.millis(), self.services.settings.current().approvals.lifetime())
    }

    /// Stores a request, synced to disk. If an identical one got in first, returns that one.
    pub(super) async fn open_request(&self, request: Request) -> Result<Request> {
        let repeat = Repeat { fingerprint: request.fingerprint.clone(), ..Repeat::default() };
        self.open_judged(request, None, repeat).await
    }

    /// As [`Gate::open_request`]. With a `case`, the request is judged in the same transaction that stores it, so that
    /// calls which race cannot pass a total.
    async fn open_judged(&self, mut request: Request, case: Option<Case>, repeat: Repeat) -> Result<Request> {
        let most_pending = self.services.settings.current().limits.pending_approvals;
        let open = move |db: &Connection| {
            if let Some(case) = case {
                case.judge(db, &request.stored.plan, request.created_at)?.apply_to(&mut request)?;
            }
            if let Some(earlier) = request_to_join(db, &request, &repeat)? {
                journal::link_request(db, &request.call_id, &earlier)?;
                return Ok((false, earlier));
            }
            ensure_room(db, &request, most_pending)?;
            store::insert(db, &request)?;
            if let Authority::Rule { rule, .. } = request.authority() {
                totals::count(db, &rule.id, &request)?;
            }
            journal::link_request(db, &request.call_id, &request)?;
            Ok::<_, Error>((true, request))
        };
        let (is_new, request) = self.services.db.write(|db| open(db)).await?;
        if is_new {
            self.announce(&request, State::Pending);
        }
        Ok(request)
    }
}

fn ensure_room(db: &Connection, request: &Request, most: u32) -> Result<()> {
    let sql = "SELECT count(*) FROM requests WHERE state = 'pending' AND +caller_id = ?";
    if !request.asks_owner()
        || db.prepare_cached(sql)?.query_row([&request.caller.id], |row| row.get::<_, u32>(0))? < most
    {
        return Ok(());
    }
    let message = format!(
        "{most} of your requests are waiting already, which is the limit. Nothing was done. The owner must decide some first."
    );
    Err(Error::new(Code::Unavailable, message))
}

/// The earlier request that takes the place of this new one, if an identical call got in first.
fn request_to_join(db: &Connection, request: &Request, repeat: &Repeat) -> Result<Option<Request>> {
    if !request.answers_repeats() {
        return Ok(None);
    }
    let earlier = repeat.identical_request(db, &request.caller, request.created_at)?;
    // A new request has `Notice::Told` only if it is a refreshed preview. That may retry a failed request, so it must
    // not be merged with the failed one.
    let is_refreshed = request.notice == Notice::Told;
    Ok(earlier.filter(|earlier| !(is_refreshed && earlier.state() == State::Failed)))
}
