//! Moves what the gate has recorded of an agent to another id.
//!
//! The steps that take a connection belong in one transaction with the agent's other records, so that a crash cannot
//! part an agent from the rules that restrict it. [`Gate::reload_callers`] must follow that transaction.

use rusqlite::Connection;

use super::Gate;
use crate::caller::Caller;
use crate::events::Event;
use crate::{Result, clients, rules};

impl Gate {
    /// Moves the agent's chains, calls and requests, those of its rehearsals, and what servers keep for it.
    pub fn move_agents_records(&self, db: &Connection, old: &str, new: &str) -> Result<()> {
        for caller in [Caller::agent, Caller::rehearsal] {
            let (old, new) = (caller(old), caller(new));
            let count = "INSERT INTO call_tallies SELECT quarter, ?2, ?3, calls, failures FROM call_tallies
                         WHERE caller_id = ?1
                         ON CONFLICT DO UPDATE SET calls = calls + excluded.calls,
                                                   failures = failures + excluded.failures";
            for sql in [
                "UPDATE calls SET caller_id = ?2, caller_name = ?3
                 WHERE chain_id IN (SELECT id FROM chains WHERE caller_id = ?1)",
                "UPDATE chains SET caller_id = ?2, caller_name = ?3 WHERE caller_id = ?1",
                "UPDATE requests SET caller_id = ?2, caller_name = ?3 WHERE caller_id = ?1",
                count,
            ] {
                db.execute(sql, (&old.id, &new.id, &new.name))?;
            }
            db.execute("DELETE FROM call_tallies WHERE caller_id = ?", [&old.id])?;
            db.execute("UPDATE readings SET caller_id = ?2 WHERE caller_id = ?1", (&old.id, &new.id))?;
        }
        let (old, new) = (Caller::agent(old), Caller::agent(new));
        self.catalog.servers().iter().try_for_each(|listed| listed.server.change_caller(db, &old, &new))
    }

    /// Gives a chain that has no calls yet another id. What it counts as having read goes with it.
    pub fn move_empty_chain(&self, db: &Connection, old: &str, new: &str) -> Result<()> {
        db.execute("UPDATE chains SET id = ?2 WHERE id = ?1", (old, new))?;
        Ok(db.execute("UPDATE readings SET chain_id = ?2 WHERE chain_id = ?1", (old, new)).map(drop)?)
    }

    /// Moves the agent's rules, and the tokens that may start it.
    pub fn move_agents_standing(&self, db: &Connection, old: &str, new: &str) -> Result<()> {
        let (from, to) = (Caller::agent(old), Caller::agent(new));
        rules::change_caller(db, &from, &to, self.services.clock.millis())?;
        clients::change_trigger(db, old, new)
    }

    /// Brings the rules and clients in memory up to date after a move.
    pub async fn reload_callers(&self) -> Result<()> {
        self.rules.reload().await?;
        self.clients.reload().await?;
        self.services.events.emit(Event::Reset);
        Ok(())
    }
}
