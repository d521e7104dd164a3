//! One request, and the only ways in which its state can change.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Authority, Grounds, State};
use crate::caller::Caller;
use crate::clock::Millis;
use crate::tool::{Applied, Effect, Output, Plan};
use crate::{Error, Result, ids};

/// A plan as it waits in the database, perhaps across an upgrade.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredPlan {
    pub format: u32,
    pub arguments: Value,
    pub plan: Plan,
    #[serde(default)]
    pub grounds: Grounds,
}

impl StoredPlan {
    pub const FORMAT: u32 = 1;

    pub fn new(arguments: Value, plan: Plan) -> Self {
        Self { format: Self::FORMAT, arguments, plan, grounds: Grounds::default() }
    }
}

/// Whether the caller knows that its request is waiting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Notice {
    /// The call is still open. A caller that leaves now believes that the call failed.
    Holding,
    /// The caller was answered "pending".
    Told,
    /// The host died while the call was open, so the caller was never answered.
    Lost,
}

/// What a request is made from.
pub(crate) struct NewRequest {
    pub call_id: String,
    pub chain_id: String,
    pub caller: Caller,
    pub server: String,
    pub tool: String,
    pub effect: Effect,
    pub fingerprint: String,
    pub stored: StoredPlan,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub id: String,
    pub call_id: String,
    pub chain_id: String,
    pub caller: Caller,
    pub server: String,
    pub tool: String,
    pub effect: Effect,
    /// A hash of the tool's name and the caller's arguments, by which a repeat of the call is known.
    pub fingerprint: String,
    pub(super) state: State,
    pub(super) authority: Authority,
    pub notice: Notice,
    pub created_at: Millis,
    pub expires_at: Millis,
    pub decided_at: Option<Millis>,
    /// Who decided, in words for people. Code that needs to know this should read `authority` instead.
    pub decided_by: Option<String>,
    /// The owner's reason for denying it, or what made it stale.
    pub reason: Option<String>,
    pub finished_at: Option<Millis>,
    /// When the caller was first given the outcome.
    pub delivered_at: Option<Millis>,
    /// The request that was made from this one, with a fresh preview.
    pub superseded_by: Option<String>,
    pub stored: StoredPlan,
    pub error: Option<Error>,
    pub output: Option<Output>,
    /// What the server needs to take the change back.
    pub undo: Option<Value>,
}

impl Request {
    /// Every request starts out pending. A request that needs no card moves to `applying` before it is first stored.
    pub fn pending(new: NewRequest, now: Millis, lifetime: Millis) -> Self {
        let NewRequest { call_id, chain_id, caller, server, tool, effect, fingerprint, stored } = new;
        Self {
            id: ids::new_id("apr"),
            call_id,
            chain_id,
            caller,
            server,
            tool,
            effect,
            fingerprint,
            state: State::Pending,
            authority: Authority::Owner,
            notice: Notice::Holding,
            created_at: now,
            expires_at: now + lifetime,
            decided_at: None,
            decided_by: None,
            reason: None,
            finished_at: None,
            delivered_at: None,
            superseded_by: None,
            stored,
            error: None,
            output: None,
            undo: None,
        }
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// Whether the request has a card.
    pub fn asks_owner(&self) -> bool {
        self.authority == Authority::Owner
    }

    /// Whether a repeat of its call joins this request, or gets its outcome, instead of running again.
    pub fn answers_repeats(&self) -> bool {
        matches!(self.authority, Authority::Owner | Authority::Rule { answers_repeats: true, .. })
    }

    /// What the caller gets, once there is an outcome.
    pub fn outcome(&self) -> Option<Result<Output>> {
        match &self.error {
            Some(error) if self.asks_owner() => Some(Err(error.clone().with_approval(&self.id))),
            Some(error) => Some(Err(error.clone())),
            None => self.output.clone().map(Ok),
        }
    }

    pub fn record_decision(&mut self, by: &str, now: Millis) {
        self.decided_by = Some(by.to_owned());
        self.decided_at = Some(now);
    }

    /// Notes that the caller is being told how the request stands.
    pub fn record_told(&mut self, now: Millis) {
        if self.state.is_open() {
            self.notice = Notice::Told;
        } else {
            self.delivered_at.get_or_insert(now);
        }
    }

    pub fn start_applying(&mut self, authority: Authority) -> Result<()> {
        self.move_to(State::Applying)?;
        match &authority {
            Authority::Rule { rule, .. } => self.stored.grounds.rule = Some(rule.clone()),
            Authority::Rehearsal { chain_id } => self.stored.grounds.rehearsal = Some(chain_id.clone()),
            Authority::Policy | Authority::Owner | Authority::OwnerDirectly | Authority::Undo { .. } => {}
        }
        self.authority = authority;
        Ok(())
    }

    /// Ends the request without its effect, or without knowing whether that happened.
    pub fn end(&mut self, state: State, error: Error, now: Millis) -> Result<()> {
        self.move_to(state)?;
        self.error = Some(error);
        self.finished_at = Some(now);
        Ok(())
    }

    pub fn succeed(&mut self, applied: Applied, now: Millis) -> Result<()> {
        self.move_to(State::Applied)?;
        let mut output = applied.output;
        let edits = &self.stored.grounds.edits;
        if !edits.is_empty() {
            let note = "The owner changed these arguments before approving. This is what was really done.";
            output = output.with_fields(&json!({"editedByOwner": edits, "editNote": note}));
        }
        self.error = None;
        self.output = Some(output);
        self.undo = applied.undo;
        self.finished_at = Some(now);
        Ok(())
    }

    /// The one place where a request's state changes.
    fn move_to(&mut self, next: State) -> Result<()> {
        if !self.state.can_become(next) {
            return Err(Error::conflict(format!("{} is already {}, so it cannot be {next}.", self.id, self.state)));
        }
        self.state = next;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::State::{Applied, Applying, Denied, Expired, Failed, Pending, Stale, Unknown, Withdrawn};
    use super::*;
    use crate::approvals::{RuleName, store};

    fn request() -> Request {
        let new = NewRequest {
            call_id: "call_1".into(),
            chain_id: "chn_1".into(),
            caller: Caller::stdio(),
            server: "bank".into(),
            tool: "pay".into(),
            effect: Effect::Write,
            fingerprint: "print".into(),
            stored: StoredPlan::new(json!({}), Plan::of_arguments("Pay", &json!({}))),
        };
        Request::pending(new, 0, 1)
    }

    #[test]
    fn only_the_moves_of_the_table_are_made() {
        let all = [Pending, Applying, Applied, Failed, Unknown, Denied, Expired, Withdrawn, Stale];
        let mut made = Vec::new();
        for (from, to) in all.into_iter().flat_map(|from| all.map(|to| (from, to))) {
            let mut request = Request { state: from, ..request() };
            let moved = match to {
                Applying => request.start_applying(Authority::Policy),
                Applied => request.succeed(Output::default().into(), 0),
                _ => request.end(to, Error::conflict("It ended."), 0),
            };
            if moved.is_ok() {
                assert_eq!(request.state, to);
                made.push(format!("{from}>{to}"));
            } else {
                assert!(request.state == from && request.asks_owner() && request.outcome().is_none());
            }
        }
        let table = "pending>applying pending>unknown pending>denied pending>expired pending>withdrawn pending>stale \
                     applying>applied applying>failed applying>unknown unknown>applied unknown>failed";
        assert_eq!(made.join(" "), table);
    }

    #[test]
    fn every_authority_reads_back_from_its_columns_even_after_the_owner_has_resolved_the_request() {
        let folder = tempfile::tempdir().unwrap();
        let db = crate::db::open_alone(&folder.path().join("t.db"), &[crate::services::SCHEMA]).unwrap();
        let rule = RuleName { id: "rule_1".into(), words: "Anyone may.".into() };
        let authorities = [
            Authority::Policy,
            Authority::Rule { rule: rule.clone(), answers_repeats: false },
            Authority::Rule { rule, answers_repeats: true },
            Authority::Owner,
            Authority::OwnerDirectly,
            Authority::Undo { request_id: "apr_1".into() },
            Authority::Rehearsal { chain_id: "chn_2".into() },
        ];
        for authority in authorities {
            let mut request = request();
            request.start_applying(authority.clone()).unwrap();
            request.record_decision("the rule of thumb", 0);
            store::insert(&db, &request).unwrap();
            assert_eq!(store::get(&db, &request.id).unwrap().authority, authority);
        }
    }
}
