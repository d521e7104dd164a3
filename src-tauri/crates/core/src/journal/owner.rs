//! Changes that only the owner can make. No tool makes them, yet the journal shows and traces them like any other.

use std::time::Duration;

use rusqlite::Connection;
use serde_json::Value;

use super::CallKind;
use super::record::{Entry, finish_call, insert_call, link_request};
use crate::approvals::{Authority, NewRequest, Request, StoredPlan, store};
use crate::caller::Caller;
use crate::clock::Millis;
use crate::events::Event;
use crate::tool::{Effect, Output, Plan};
use crate::{Result, ids};

pub struct OwnerChange {
    pub server: &'static str,
    /// What the journal shows in place of a tool's name.
    pub name: &'static str,
    pub arguments: Value,
    /// What changed, with the targets by which it is traced.
    pub plan: Plan,
    pub output: Output,
    /// The owner, as the records should name them.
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
        let new = NewRequest {
            call_id: entry.id,
            chain_id: entry.chain_id,
            caller: entry.caller,
            server: entry.server,
            tool: entry.tool,
            effect: entry.effect,
            fingerprint: String::new(),
            stored: StoredPlan::new(self.arguments, self.plan),
        };
        let mut request = Request::pending(new, now, 0);
        request.start_applying(Authority::OwnerDirectly)?;
        request.record_decision(&self.by, now);
        request.succeed(self.output.clone().into(), now)?;
        request.record_told(now);
        store::insert(db, &request)?;
        store::update(db, &request)?;
        link_request(db, &request.call_id, &request)?;
        finish_call(db, &request.call_id, &request.chain_id, Duration::ZERO, &Ok(self.output))?;
        Ok(Event::Call { id: request.call_id, chain_id: request.chain_id })
    }
}
