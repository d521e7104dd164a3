//! What rehearsals have planned, and what has become of it. The gate makes these records, and acts on them.

mod compare;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::compare::{Comparison, Pair};
use crate::approvals::{Grounds, State, store};
use crate::clock::Millis;
use crate::db::{json_column, rows, variant_name};
use crate::events::Event;
use crate::tool::{Call, Consent, Preview, StoredPlan};
use crate::{Result, Services};

/// Where the answer to a rehearsal's call came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "AnswerSource")]
pub enum Source {
    Live,
    /// The past run's.
    Record,
    /// The past run has no answer to it, so it is today's.
    Unrecorded,
    Planned,
}

/// A planned call as it is stored, so later versions must still read it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Kept {
    pub tool: String,
    pub undoable: bool,
    pub would_ask: bool,
    pub stored: StoredPlan,
    /// What others have done to its targets since then, it may repeat.
    pub rivals_since: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "RehearsedEffect")]
pub struct Effect {
    /// The call that planned it.
    pub id: String,
    pub tool: String,
    pub preview: Preview,
    pub undoable: bool,
    /// Whether a real run would have waited for the owner.
    pub would_ask: bool,
    pub asks_because: Option<String>,
    pub grounds: Grounds,
    pub state: EffectState,
    /// Why it was not applied, or what to know before applying it.
    pub message: Option<String>,
    /// Something else has changed the same thing, so it is applied only if the owner insists.
    pub may_repeat: bool,
    /// The chain in which it was applied.
    pub applied_in: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum EffectState {
    Planned,
    /// It would no longer do what it shows. Only an attempt to apply it finds this.
    Stale,
    Applying,
    Applied,
    Failed,
    Unknown,
    Dropped,
}

impl EffectState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Planned | Self::Stale | Self::Failed)
    }
}

#[derive(Clone)]
pub struct Rehearsals {
    services: Services,
}

impl Rehearsals {
    pub(crate) fn new(services: Services) -> Self {
        Self { services }
    }

    /// In the order of their calls.
    pub async fn effects(&self, chain_id: &str) -> Result<Vec<Effect>> {
        Ok(self.with_plans(chain_id).await?.into_iter().map(|(effect, _)| effect).collect())
    }

    pub(crate) async fn with_plans(&self, chain_id: &str) -> Result<Vec<(Effect, Kept)>> {
        let sql = "SELECT * FROM rehearsal_calls WHERE chain_id = ? AND effect_json IS NOT NULL ORDER BY seq";
        let read = |row: &rusqlite::Row| {
            Ok(Row {
                call_id: row.get("call_id")?,
                kept: json_column(row, "effect_json")?,
                request_id: row.get("request_id")?,
                is_dropped: row.get("is_dropped")?,
            })
        };
        let chain_id = chain_id.to_owned();
        self.services
            .db
            .read(move |db| {
                rows(db, sql, [&chain_id], read)?.into_iter().map(|row| row.effect(db, &chain_id)).collect()
            })
            .await
    }

    pub(crate) async fn keep(&self, call: &Call, source: Source, kept: Option<Kept>) -> Result<()> {
        let kept = kept.map(|kept| serde_json::to_string(&kept)).transpose()?;
        let row = (call.id.clone(), call.chain_id.clone(), variant_name(source), kept);
        let sql = "INSERT INTO rehearsal_calls (call_id, chain_id, source, effect_json) VALUES (?, ?, ?, ?)";
        self.services.db.write(move |db| Ok(db.execute(sql, row).map(drop)?)).await
    }

    pub(crate) async fn link(&self, call_id: &str, request_id: &str) -> Result<()> {
        let row = (request_id.to_owned(), call_id.to_owned());
        let sql = "UPDATE rehearsal_calls SET request_id = ? WHERE call_id = ?";
        self.services.db.write(move |db| Ok(db.execute(sql, row).map(drop)?)).await
    }

    pub(crate) async fn drop_effects(&self, chain_id: &str, call_ids: Vec<String>) -> Result<()> {
        let sql = "UPDATE rehearsal_calls SET is_dropped = 1 WHERE call_id = ?";
        self.services
            .db
            .write(move |db| Ok(call_ids.iter().try_for_each(|id| db.execute(sql, [id]).map(drop))?))
            .await?;
        self.services.events.emit(Event::Chain { chain_id: chain_id.to_owned() });
        Ok(())
    }
}

struct Row {
    call_id: String,
    kept: Kept,
    request_id: Option<String>,
    is_dropped: bool,
}

impl Row {
    fn effect(self, db: &Connection, chain_id: &str) -> Result<(Effect, Kept)> {
        let (Kept { tool, undoable, would_ask, stored, rivals_since }, request) =
            (self.kept.clone(), store::select(db, "id = ?", [&self.request_id])?.pop());
        let state = match request.as_ref().map(|request| request.state) {
            Some(State::Applied) => EffectState::Applied,
            Some(State::Applying) => EffectState::Applying,
            Some(State::Unknown) => EffectState::Unknown,
            _ if self.is_dropped => EffectState::Dropped,
            Some(_) => EffectState::Failed,
            None => EffectState::Planned,
        };
        // A rehearsal moves no cursor, so a real run may have done the same since.
        let may_repeat =
            state == EffectState::Planned && (!undoable || stored.plan.targets.iter().any(|it| it.version.is_none()));
        let rival = if may_repeat { store::rival(db, &stored.plan.targets, rivals_since)? } else { None };
        let rival = rival.filter(|other| other.stored.grounds.rehearsal.as_deref() != Some(chain_id)).map(|other| {
            let what = other.stored.plan.preview.headline();
            format!("This may be a duplicate: “{what}”, by {}, is {}.", other.caller.name, other.state)
        });
        let effect = Effect {
            id: self.call_id,
            tool,
            preview: stored.plan.preview,
            undoable,
            would_ask,
            asks_because: if let Consent::Needed { reason } = stored.plan.consent { Some(reason) } else { None },
            grounds: stored.grounds,
            state,
            may_repeat: rival.is_some(),
            message: request.as_ref().and_then(|request| request.error.as_ref()).map(ToString::to_string).or(rival),
            applied_in: request.map(|request| request.chain_id),
        };
        Ok((effect, self.kept))
    }
}
