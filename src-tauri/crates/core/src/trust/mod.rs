//! Who has read text from outside. Whoever wrote that text may now be giving the orders.

pub(crate) mod losses;
pub(crate) mod marks;
mod prints;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::marks::Quotes;
use crate::caller::Caller;
use crate::clock::{MINUTE, Millis};
use crate::db::{json_column, rows};
use crate::{Result, Services};

const MOST_NAMED: u32 = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "OutsideReading")]
pub struct Reading {
    /// For people: "Read a message: em_3f9a".
    pub what: String,
    pub at: Millis,
    pub server: String,
    /// Where it was read, which may be a chain that passed it on.
    pub chain_id: String,
    pub call_id: Option<String>,
}

#[derive(Clone)]
pub struct Trust {
    services: Services,
    /// By caller: the chain and the reading that were last synced, or that could not be.
    latest: Arc<Mutex<HashMap<String, (String, Reading)>>>,
}

impl Trust {
    pub(crate) fn new(services: Services) -> Self {
        Self { services, latest: Arc::default() }
    }

    /// Call it before the text is handed over. The owner reads for themselves.
    pub async fn note(&self, caller: &Caller, chain_id: &str, reading: Reading) {
        if caller.is_owner() {
            return;
        }
        let now = self.services.clock.millis();
        // One synced record is enough to outlast a crash, so a run of reads pays for one.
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

    /// What counts against a call in this chain, latest first and each once. A run is exactly one chain. A client's chains are
    /// inferred, or named by the client, so what it has lately read in any of them counts too.
    pub(crate) async fn read_by(&self, caller: &Caller, chain_id: &str, except_server: &str) -> Result<Vec<Reading>> {
        let (now, distrust) = (self.services.clock.millis(), self.services.settings.current().approvals.distrust());
        let since = if caller.is_agent() { Millis::MAX } else { now - distrust };
        // What a wrong clock dated far ahead would otherwise count until that date.
        let until = now + distrust;
        let wanted = (chain_id.to_owned(), caller.id.clone(), since, until, except_server.to_owned(), MOST_NAMED);
        let sql = "SELECT reading_json, max(seq) AS latest FROM readings
                   WHERE (chain_id = ? OR caller_id = ? AND at > ? AND at <= ?) AND reading_json ->> 'server' != ?
                   GROUP BY reading_json ->> 'what', reading_json ->> 'server' ORDER BY latest DESC LIMIT ?";
        self.services.db.flush().await;
        let read =
            self.services.db.read(move |db| rows(db, sql, wanted, |row| json_column(row, "reading_json"))).await?;
        let unsaved = self.latest.lock().get(&caller.id).cloned().filter(|(_, it)| it.server != except_server);
        let unsaved = unsaved.filter(|(chain, reading)| {
            read.is_empty() && (chain == chain_id || reading.at > since && reading.at <= until)
        });
        Ok(unsaved.map_or(read, |(_, reading)| vec![reading]))
    }

    /// For words that go from one caller's chain to another's.
    pub async fn pass_on(&self, (from, from_chain): (&Caller, &str), (to, to_chain): (&Caller, &str)) -> Result<()> {
        for reading in self.read_by(from, from_chain, "").await?.into_iter().rev() {
            self.note(to, to_chain, reading).await;
        }
        Ok(())
    }
}
