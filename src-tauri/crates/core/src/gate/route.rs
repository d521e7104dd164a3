//! The way of one tool call: run it now, or ask the owner.

use std::sync::Arc;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::harm::Edits;
use super::judge::{Case, Ruling};
use super::repeat::{Repeat, fingerprint};
use super::{Gate, Origin, STATUS_TOOL};
use crate::approvals::{Notice, Request, State, store};
use crate::catalog::ListedTool;
use crate::rules::totals;
use crate::settings::Policy;
use crate::tool::{Call, Effect, Output, Plan, StoredPlan};
use crate::{Code, Error, Result, ids, journal};

/// How often an allowed call is planned again when its targets keep changing under it.
const MOST_PLANS: usize = 4;

enum Routed {
    Ran(Request),
    /// Its call waits for it, or gets the outcome that it has.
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
        let result = match call.caller.is_rehearsal() {
            true => self.rehearse(call.clone(), &tool, &arguments).await,
            false => self.run_or_ask(origin, &call, &tool, &arguments).await,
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
                status.marked(&json!({"since": format!("{ending} The result is how things stood before.")}))
            }
            None => status,
        })
    }

    /// With no request, and so only for what changes no user data.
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
        if reads && self.may_just_read(call, tool, arguments).await? {
            return self.run_unrecorded(call, tool, arguments).await;
        }
        let fingerprint = fingerprint(&tool.spec().name, arguments);
        let waiter = self.waiters.join(&call.caller, &fingerprint);
        let repeat = Repeat { fingerprint: fingerprint.clone(), afresh: origin.afresh, ended: None };
        match self.run_or_open(call, tool, arguments, repeat).await {
            Ok(Routed::Ran(request)) => request.outcome().unwrap_or(Ok(Output::default())),
            Ok(Routed::Held(request)) => self.hold(origin, call, request, waiter).await,
            Err(error) => self.give_up(call, &fingerprint, waiter).await.and(Err(error)),
        }
    }

    async fn run_or_open(
        &self,
        call: &Call,
        tool: &Arc<ListedTool>,
        arguments: &Value,
        mut repeat: Repeat,
    ) -> Result<Routed> {
        // Before planning, since a change that was applied usually makes its own plan invalid.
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
                edits.asked(&request);
                return Ok(Routed::Held(request));
            }
            let keys = target_keys(&plan);
            let _locked = self.locks.acquire(keys.clone()).await;
            // An identical call may have held the lock, and its change would make this plan invalid.
            if ruling.grounds.rule.is_some()
                && let Some(earlier) = self.join_earlier(call, tool, &mut repeat).await?
            {
                return Ok(Routed::Held(earlier));
            }
            // Nobody has seen the first plan, so the one made under the lock simply takes its place.
            plan = self.cancellable(call, tool.tool.plan(arguments, call)).await?;
            edits.weigh(&mut plan).await?;
            if target_keys(&plan) != keys {
                continue;
            }
            self.ensure_unblocked(&plan).await?;
            edits.prepare(&plan, false).await?;
            let case = self.case(&call.caller, call, tool, &plan).await?;
            let request = self.new_request(call, tool, arguments.clone(), plan);
            let request = self.open_judged(request, Some(case), repeat).await?;
            if request.asked || request.call_id != call.id {
                edits.asked(&request);
                return Ok(Routed::Held(request));
            }
            let request = self.carry_out(tool, request, call.progress.clone()).await;
            if request.state != State::Failed {
                edits.made();
            }
            return Ok(Routed::Ran(request));
        }
        Err(Error::new(Code::Unavailable, "What this call changes keeps changing. Nothing was done; try again."))
    }

    /// Whether a read neither asks nor counts towards a total.
    async fn may_just_read(&self, call: &Call, tool: &Arc<ListedTool>, arguments: &Value) -> Result<bool> {
        let rules = self.rules.concerning(&call.caller, tool);
        if rules.is_empty() && !tool.spec().traits.sends_outside {
            return Ok(tool.policy(&self.services.settings.current()) == Policy::Allow);
        }
        let plan = self.cancellable(call, tool.tool.plan(arguments, call)).await?;
        let Ruling { verdict, grounds, .. } = self.judge(&call.caller, call, tool, &plan).await?;
        let may = verdict == Policy::Allow && !rules.iter().any(|rule| rule.terms.has_totals());
        grounds.rule.iter().filter(|_| may).for_each(|rule| self.journal.note_rule(&call.id, rule));
        Ok(may)
    }

    pub(super) async fn ensure_unblocked(&self, plan: &Plan) -> Result<()> {
        let keys = target_keys(plan);
        let Some(other) = self.services.db.read(move |db| store::blocker(db, &keys)).await? else { return Ok(()) };
        let message = format!(
            "Nothing was changed. It is not known whether an earlier change to the same thing took effect ({}). The \
             owner must first say what happened, in Salver's Inbox.",
            other.id
        );
        Err(Error::new(Code::Blocked, message))
    }

    /// A pending request, not yet stored.
    pub(super) fn new_request(&self, call: &Call, tool: &ListedTool, arguments: Value, plan: Plan) -> Request {
        let now = self.services.clock.millis();
        Request {
            id: ids::new_id("apr"),
            call_id: call.id.clone(),
            chain_id: call.chain_id.clone(),
            caller: call.caller.clone(),
            server: tool.server.clone(),
            tool: tool.spec().name.clone(),
            effect: tool.spec().traits.effect,
            fingerprint: fingerprint(&tool.spec().name, &arguments),
            state: State::Pending,
            asked: true,
            answers_repeats: false,
            notice: Notice::Holding,
            created_at: now,
            expires_at: now + self.services.settings.current().approvals.lifetime(),
            decided_at: None,
            decided_by: None,
            reason: None,
            finished_at: None,
            delivered_at: None,
            superseded_by: None,
            stored: StoredPlan::new(arguments, plan),
            error: None,
            output: None,
            undo: None,
            undoes: None,
        }
    }

    /// Stores a request, synced to disk. If an identical one got in first, returns that one.
    pub(super) async fn open_request(&self, request: Request) -> Result<Request> {
        let repeat = Repeat { fingerprint: request.fingerprint.clone(), ..Repeat::default() };
        self.open_judged(request, None, repeat).await
    }

    /// With a case, the request is pending or applying as that is judged in the same transaction.
    async fn open_judged(&self, mut request: Request, case: Option<Case>, repeat: Repeat) -> Result<Request> {
        let most_pending = self.services.settings.current().limits.pending_approvals;
        let open = move |db: &Connection| {
            if let Some(case) = case {
                let ruling = case.judge(db, &request.stored.plan, request.created_at)?;
                ruling.ensure_not_denied()?;
                abide(&mut request, ruling);
            }
            let twin = repeat.twin(db, &request.caller, request.created_at)?;
            // Only a fresh preview is told from the start, and the failure that it follows is no twin of it.
            let twin = twin.filter(|twin| request.notice != Notice::Told || twin.state != State::Failed);
            let twin = twin.filter(|_| request.asked || request.answers_repeats);
            if twin.is_none() {
                ensure_room(db, &request, most_pending)?;
                store::insert(db, &request)?;
                let allowing = request.stored.grounds.rule.iter().filter(|_| !request.asked);
                allowing.into_iter().try_for_each(|rule| totals::count(db, &rule.id, &request))?;
            }
            journal::link_request(db, &request.call_id, twin.as_ref().unwrap_or(&request))?;
            Ok((twin.is_none(), twin.unwrap_or(request)))
        };
        let (is_new, request) = self.services.db.write(|db| open(db)).await?;
        if is_new {
            self.announce(&request);
        }
        Ok(request)
    }
}

fn ensure_room(db: &Connection, request: &Request, most: u32) -> Result<()> {
    let sql = "SELECT count(*) FROM requests WHERE state = 'pending' AND +caller_id = ?";
    if !request.asked || db.prepare_cached(sql)?.query_row([&request.caller.id], |row| row.get::<_, u32>(0))? < most {
        return Ok(());
    }
    let message = format!(
        "{most} of your requests are waiting already, which is the limit. Nothing was done. The owner must decide some first."
    );
    Err(Error::new(Code::Unavailable, message))
}

fn abide(request: &mut Request, Ruling { verdict, grounds, answers_repeats }: Ruling) {
    if verdict == Policy::Allow {
        (request.state, request.asked, request.answers_repeats) = (State::Applying, false, answers_repeats);
        if let Some(rule) = &grounds.rule {
            request.decide(&format!("the rule {}", rule.id), request.created_at);
            request.delivered_at = request.decided_at;
        }
    }
    request.stored.grounds = grounds;
}

pub(super) fn target_keys(plan: &Plan) -> Vec<String> {
    plan.targets.iter().map(|target| target.key.clone()).collect()
}
