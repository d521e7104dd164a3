//! Records who has read outside text. Whoever wrote that text may now be steering the model that read it.

pub(crate) mod losses;
pub(crate) mod marks;
mod senders;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;

pub use self::senders::Senders;
pub use crate::approvals::Reading;
use crate::caller::Caller;
use crate::clock::{MINUTE, Millis};
use crate::db::{json_column, rows};
pub use crate::tool::Quotes;
use crate::{Result, Services};

const MOST_NAMED: u32 = 8;

/// A chain's id and something about that chain, by its caller's id.
type ByCaller<T> = Arc<Mutex<HashMap<String, (String, T)>>>;

#[derive(Clone)]
pub struct Trust {
    services: Services,
    /// For each caller, the chain and the reading that were last synced to disk. If that write failed, this is the only
    /// record of them.
    latest: ByCaller<Reading>,
    /// For each agent, its latest chain that acts on messages, their senders, and whether it is confined to those.
    senders: ByCaller<(Senders, bool)>,
}

impl Trust {
    pub(crate) fn new(services: Services) -> Self {
        Self { services, latest: Arc::default(), senders: Arc::default() }
    }

    /// Records a reading. Call this before the text is handed over. The owner is no model, so their readings do not
    /// count.
    pub async fn note(&self, caller: &Caller, chain_id: &str, reading: Reading) {
        if caller.is_owner() {
            return;
        }
        let now = self.services.clock.millis();
        // One synced record is enough to outlast a crash, so further readings within a minute are only batched.
        let is_covered = |(chain, synced): &(String, Reading)| {
            chain == chain_id && synced.server == reading.server && (0..MINUTE).contains(&(now - synced.at))
        };
        let needs_sync = !self.latest.lock().get(&caller.id).is_some_and(is_covered);
        if needs_sync {
            self.latest.lock().insert(caller.id.clone(), (chain_id.to_owned(), reading.clone()));
        }
        let (caller_id, chain_id) = (caller.id.clone(), chain_id.to_owned());
        let insert = move |db: &Connection| {
            let sql = "INSERT INTO readings (caller_id, chain_id, at, reading_json) VALUES (?, ?, ?, ?)";
            Ok(db
                .prepare_cached(sql)?
                .execute((caller_id, chain_id, now, serde_json::to_string(&reading)?))
                .map(drop)?)
        };
        if !needs_sync {
            self.services.db.record(insert, || ());
        } else if let Err(error) = self.services.db.write(|db| insert(db)).await {
            tracing::error!("a reading of outside text is remembered only until Salver stops: {error}");
        }
    }

    /// The readings that count against a call in this chain, latest first and without repeats. An agent's run is
    /// exactly one chain. A client's chains are guessed or named by the client, so its recent readings in any chain
    /// count too.
    pub(crate) async fn read_by(&self, caller: &Caller, chain_id: &str, except_server: &str) -> Result<Vec<Reading>> {
        let (now, distrust) = (self.services.clock.millis(), self.services.settings.current().approvals.distrust());
        let since = if caller.is_agent() { Millis::MAX } else { now - distrust };
        // Without this bound, a reading that a wrong clock dated far ahead would count until that date.
        let until = now + distrust;
        let wanted = (chain_id.to_owned(), caller.id.clone(), since, until, except_server.to_owned(), MOST_NAMED);
        let sql = "SELECT reading_json, max(seq) AS latest FROM readings
                   WHERE (chain_id = ? OR caller_id = ? AND at > ? AND at <= ?) AND reading_json ->> 'server' != ?
                   GROUP BY reading_json ->> 'what', reading_json ->> 'server' ORDER BY latest DESC LIMIT ?";
        self.services.db.flush().await;
        let read =
            self.services.db.read(move |db| rows(db, sql, wanted, |row| json_column(row, "reading_json"))).await?;
        if !read.is_empty() {
            return Ok(read);
        }
        // A reading whose write failed is known only in memory.
        let Some((its_chain, reading)) = self.latest.lock().get(&caller.id).cloned() else { return Ok(read) };
        let is_recent = reading.at > since && reading.at <= until;
        let counts = reading.server != except_server && (its_chain == chain_id || is_recent);
        Ok(if counts { vec![reading] } else { Vec::new() })
    }

    pub async fn has_read_outside_text(&self, caller: &Caller, chain_id: &str) -> Result<bool> {
        Ok(!self.read_by(caller, chain_id, "").await?.is_empty())
    }

    /// Makes one chain's readings count against another, when the first hands text to the second.
    pub async fn pass_on(&self, (from, from_chain): (&Caller, &str), (to, to_chain): (&Caller, &str)) -> Result<()> {
        for reading in self.read_by(from, from_chain, "").await?.into_iter().rev() {
            self.note(to, to_chain, reading).await;
        }
        Ok(())
    }
}
