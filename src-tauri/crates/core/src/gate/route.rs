//! The way of one tool call: run it now, or ask the owner.

use serde_json::Value;

use super::{Gate, Origin, STATUS_TOOL};
use crate::approvals::{Notice, Request, State, store};
use crate::catalog::ListedTool;
use crate::settings::Policy;
use crate::tool::{Call, Consent, Effect, Output, Plan, StoredPlan};
use crate::{Code, Error, Result, ids, journal};

/// How often an allowed call is planned again when its targets keep changing under it.
const MOST_PLANS: usize = 4;

impl Gate {
    pub(super) async fn route(&self, origin: &Origin, call: Call, name: &str, arguments: Value) -> Result<Output> {
        let tool = self.admit(&origin.access, name)?;
        let arguments = tool.validate(arguments)?;
        let is_status = name == STATUS_TOOL;
        if !is_status {
            self.ensure_not_paused(&call.caller)?;
        }
        let reads = tool.spec().traits.effect == Effect::Read;
        if is_status || reads && tool.policy(&self.services.settings.current()) == Policy::Allow {
            let read = async {
                let plan = tool.tool.plan(&arguments, &call).await?;
                tool.tool.apply(&plan.change, &call).await
            };
            return Ok(self.cancellable(&call, read).await?.output);
        }

        let fingerprint = fingerprint(name, &arguments);
        let waiter = self.waiters.join(&call.caller, &fingerprint);
        // Before planning, since a change that was applied usually makes its own plan invalid.
        if let Some(earlier) = self.join_earlier(&call, &fingerprint).await? {
            return self.hold(origin, &call, earlier, waiter).await;
        }
        let mut plan = self.cancellable(&call, tool.tool.plan(&arguments, &call)).await?;
        for _ in 0..MOST_PLANS {
            self.ensure_unblocked(&plan).await?;
            if self.must_ask(&tool, &plan) {
                let request = self.open_request(self.new_request(&call, &tool, arguments, plan)).await?;
                return self.hold(origin, &call, request, waiter).await;
            }
            let keys = target_keys(&plan);
            let _locked = self.locks.acquire(keys.clone()).await;
            // Nobody has seen the first plan, so the one made under the lock simply takes its place.
            plan = self.cancellable(&call, tool.tool.plan(&arguments, &call)).await?;
            if target_keys(&plan) == keys && !self.must_ask(&tool, &plan) {
                self.ensure_unblocked(&plan).await?;
                let request =
                    Request { state: State::Applying, asked: false, ..self.new_request(&call, &tool, arguments, plan) };
                let request = self.open_request(request).await?;
                return self
                    .carry_out(&tool, request, call.progress.clone())
                    .await
                    .outcome()
                    .unwrap_or(Ok(Output::default()));
            }
        }
        Err(Error::new(Code::Unavailable, "What this call changes keeps changing. Nothing was done; try again."))
    }

    fn must_ask(&self, tool: &ListedTool, plan: &Plan) -> bool {
        let settings = self.services.settings.current();
        match plan.consent {
            Consent::Needed { .. } => true,
            Consent::Given => settings.policy.get(&tool.spec().name) == Some(&Policy::Ask),
            Consent::ByPolicy => tool.policy(&settings) != Policy::Allow,
        }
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

    async fn join_earlier(&self, call: &Call, fingerprint: &str) -> Result<Option<Request>> {
        let (call, fingerprint) = (call.clone(), fingerprint.to_owned());
        let join = move |db: &rusqlite::Transaction| {
            let earlier = store::repeated(db, &call.caller, &fingerprint, call.clock.millis())?;
            earlier.iter().try_for_each(|earlier| journal::link_request(db, &call.id, earlier))?;
            Ok(earlier)
        };
        self.services.db.write(join).await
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
        let open = move |db: &rusqlite::Transaction| {
            let twin = store::repeated(db, &request.caller, &request.fingerprint, request.created_at)?;
            let twin = twin.filter(|_| request.asked);
            if twin.is_none() {
                store::insert(db, &request)?;
            }
            journal::link_request(db, &request.call_id, twin.as_ref().unwrap_or(&request))?;
            Ok((twin.is_none(), twin.unwrap_or(request)))
        };
        let (is_new, request) = self.services.db.write(open).await?;
        if is_new {
            self.announce(&request);
        }
        Ok(request)
    }
}

pub(super) fn target_keys(plan: &Plan) -> Vec<String> {
    plan.targets.iter().map(|target| target.key.clone()).collect()
}

fn fingerprint(tool: &str, arguments: &Value) -> String {
    let mut sorted = arguments.clone();
    sorted.sort_all_objects();
    ids::digest(format!("{tool}\n{sorted}"))
}
