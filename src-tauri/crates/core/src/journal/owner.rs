//! Changes that only the owner can make. No tool makes them, yet the journal shows and traces them like any other.

use std::time::Duration;

use rusqlite::Connection;
use serde_json::Value;

use super::CallKind;
use super::record::{Entry, finish_call, insert_call, link_request};
use crate::approvals::{Notice, Request, State, store};
use crate::caller::Caller;
use crate::clock::Millis;
use crate::events::Event;
use crate::tool::{Effect, Output, Plan, StoredPlan};
use crate::{Result, ids};

pub struct OwnerChange {
    pub server: &'static str,
    /// In the place of a tool's name, such as `cancel_refund_ticket`.
    pub name: &'static str,
    pub arguments: Value,
    /// What changed, with the targets by which it is traced.
    pub plan: Plan,
    pub output: Output,
    /// The owner's signature.
    pub by: String,
}

impl OwnerChange {
    /// Call it in the transaction that makes the change, so that neither exists without the other. Emit the event once
    /// that has committed.
    pub fn record(self, db: &Connection, now: Millis) -> Result<Event> {
        let entry = Entry {
            id: ids::new_id("call"),
            chain_id: ids::new_id("chn"),
            chain_inferred: false,
            caller: Caller::owner(),
            kind: CallKind::Owner,
            server: self.server.into(),
            tool: self.name.into(),
            effect: Effect::Write,
            arguments: self.arguments.clone(),
        };
        insert_call(db, &entry, now)?;
        let request = Request {
            id: ids::new_id("apr"),
            call_id: entry.id,
            chain_id: entry.chain_id,
            caller: entry.caller,
            server: entry.server,
            tool: entry.tool,
            effect: entry.effect,
            fingerprint: String::new(),
            state: State::Applied,
            asked: false,
            answers_repeats: false,
            notice: Notice::Told,
            created_at: now,
            expires_at: now,
            decided_at: Some(now),
            decided_by: Some(self.by),
            reason: None,
            finished_at: Some(now),
            delivered_at: Some(now),
            superseded_by: None,
            stored: StoredPlan::new(self.arguments, self.plan),
            error: None,
            output: Some(self.output.clone()),
            undo: None,
            undoes: None,
        };
        store::insert(db, &request)?;
        store::update(db, &request)?;
        link_request(db, &request.call_id, &request)?;
        finish_call(db, &request.call_id, &request.chain_id, Duration::ZERO, &Ok(self.output))?;
        Ok(Event::Call { id: request.call_id, chain_id: request.chain_id })
    }
}
