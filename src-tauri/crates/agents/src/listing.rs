//! What the lists of chains and of runs say about each run, beyond its calls.

use std::collections::BTreeMap;

use rusqlite::Connection;
use salver_core::Result;
use salver_core::db::{rows, variant_name};
use salver_core::journal::{CallStatus, ChainPage, Filter};
use salver_core::rehearsal::EffectState;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::store::runs;
use crate::{Agents, Run, RunStatus};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ChainListing {
    #[serde(flatten)]
    pub page: ChainPage,
    /// By the ids of the chains that are runs.
    pub runs: BTreeMap<String, RunOutline>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RunOutline {
    pub status: RunStatus,
    /// Why it did not succeed.
    pub message: Option<String>,
}

impl Agents {
    /// The chains with a call that matches, and those of the runs that match themselves. A run can fail without having
    /// made any call.
    pub async fn chains(&self, filter: Filter) -> Result<ChainListing> {
        let wanted = filter.clone();
        let of_runs = self.services.db.read(move |db| chains_of_matching_runs(db, &wanted)).await?;
        let page = self.gate.journal.chains(filter, of_runs).await?;
        let of_agents = page.items.iter().filter(|chain| chain.caller.is_agent());
        let ids = serde_json::to_string(&of_agents.map(|chain| &chain.id).collect::<Vec<_>>())?;
        let read = |db: &Connection| runs::select(db, "chain_id IN (SELECT value FROM json_each(?))", [ids]);
        let outline = |run| {
            let Run { chain_id, status, message, .. } = self.with_unsaved_ending(run);
            (chain_id, RunOutline { status, message })
        };
        Ok(ChainListing { runs: self.services.db.read(read).await?.into_iter().map(outline).collect(), page })
    }

    /// What has become of each change that these runs planned, by the ids of those that are rehearsals.
    pub async fn effect_states(&self, runs: &[Run]) -> Result<BTreeMap<String, Vec<EffectState>>> {
        let mut states = BTreeMap::new();
        for run in runs.iter().filter(|run| run.is_rehearsal()) {
            let effects = self.gate.rehearsals.effects(&run.chain_id).await?;
            states.insert(run.id.clone(), effects.into_iter().map(|effect| effect.state).collect());
        }
        Ok(states)
    }
}

/// A run matches by its own status, and by the words of its agent's id, its status, its message and its report.
fn chains_of_matching_runs(db: &Connection, filter: &Filter) -> Result<Vec<String>> {
    let words = filter.words();
    let status = match filter.status {
        _ if filter.server.is_some() || filter.chain_id.is_some() => return Ok(Vec::new()),
        Some(CallStatus::Error) => Some(RunStatus::Failed),
        Some(CallStatus::Running) => Some(RunStatus::Running),
        None if !words.is_empty() => None,
        _ => return Ok(Vec::new()),
    };
    let sql = "SELECT chain_id, concat_ws(' ', agent_id, status, message, summary) FROM runs
               WHERE ?1 IS NULL OR status = ?1";
    let matching = |row: &rusqlite::Row| {
        let text = row.get::<_, String>(1)?.to_lowercase();
        words.iter().all(|word| text.contains(word)).then(|| row.get(0)).transpose()
    };
    Ok(rows(db, sql, [status.map(variant_name)], matching)?.into_iter().flatten().collect())
}
