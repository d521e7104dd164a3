//! A rehearsal's calls beside those of the past run that it was made against.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Rehearsals, Source};
use crate::Result;
use crate::db::{name_column, rows};
use crate::journal::{CallSummary, Journal};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub pairs: Vec<Pair>,
    /// The first pair whose calls differ in tool or arguments.
    pub parts_at: Option<usize>,
}

/// The calls at the same place in both chains.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "CallPair")]
pub struct Pair {
    pub past: Option<CallSummary>,
    pub now: Option<CallSummary>,
    pub source: Option<Source>,
    pub is_same: bool,
}

impl Rehearsals {
    pub async fn compare(&self, chain_id: &str, past_chain_id: &str) -> Result<Comparison> {
        let journal = Journal::new(self.services.clone());
        let (past, now) = (journal.whole_chain(past_chain_id).await?, journal.whole_chain(chain_id).await?);
        let (sql, chain_id) = ("SELECT call_id, source FROM rehearsal_calls WHERE chain_id = ?", chain_id.to_owned());
        let read = |row: &rusqlite::Row| Ok((row.get::<_, String>("call_id")?, name_column::<Source>(row, "source")?));
        let sources: HashMap<_, _> =
            self.services.db.read(move |db| rows(db, sql, [chain_id], read)).await?.into_iter().collect();
        let pair = |place: usize| {
            let (past, now) = (past.get(place), now.get(place));
            Pair {
                is_same: past
                    .zip(now)
                    .is_some_and(|(a, b)| a.summary.tool == b.summary.tool && a.arguments == b.arguments),
                source: now.and_then(|call| sources.get(&call.summary.id).copied()),
                past: past.map(|call| call.summary.clone()),
                now: now.map(|call| call.summary.clone()),
            }
        };
        let pairs: Vec<_> = (0..past.len().max(now.len())).map(pair).collect();
        Ok(Comparison { parts_at: pairs.iter().position(|pair| !pair.is_same), pairs })
    }
}
