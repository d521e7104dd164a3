//! What rehearsals have planned, and what has become of it. The gate makes these records, and acts on them.

mod compare;
pub(crate) mod likeness;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::compare::{Comparison, Pair};
use crate::approvals::{Authority, Grounds, State, StoredPlan, store};
use crate::clock::Millis;
use crate::db::{json_column, rows, variant_name};
use crate::events::Event;
use crate::tool::{Call, Consent, Preview};
use crate::{Error, Result, Services};

/// Where the answer to a rehearsal's call came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "AnswerSource")]
pub enum Source {
    Live,
    /// The answer is the one that the past run got.
    Record,
    /// The past run made no such call, so the answer is today's.
    Unrecorded,
    Planned,
}

/// A planned call in its stored form, which later versions must still read.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredEffect {
    pub tool: String,
    pub undoable: bool,
    pub would_ask: bool,
    pub stored: StoredPlan,
    /// Changes that others have made to its targets since this time make it a possible duplicate.
    #[serde(rename = "rivalsSince")]
    pub duplicates_since: Millis,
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
    /// The owner's own choice, where it differs from the default of applying all but possible duplicates.
    pub tick: Option<bool>,
    /// The chain in which it was applied.
    pub applied_in: Option<String>,
}

/// A call that really went to another machine during a rehearsal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "RehearsalFetch")]
pub struct Fetch {
    /// The id of the call.
    pub id: String,
    pub preview: Preview,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum EffectState {
    Planned,
    /// It would no longer do what it shows. Only an attempt to apply it finds this.
    Stale,
    Applying,
    Applied,
    /// It was applied, and then taken back.
    Undone,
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

    /// Returns the effects in the order of their calls.
    pub async fn effects(&self, chain_id: &str) -> Result<Vec<Effect>> {
        Ok(self.with_plans(chain_id).await?.into_iter().map(|(effect, _)| effect).collect())
    }

    pub(crate) async fn with_plans(&self, chain_id: &str) -> Result<Vec<(Effect, StoredEffect)>> {
        let sql = "SELECT * FROM rehearsal_calls WHERE chain_id = ? AND effect_json IS NOT NULL ORDER BY seq";
        let read = |row: &rusqlite::Row| {
            Ok(Row {
                call_id: row.get("call_id")?,
                saved: json_column(row, "effect_json")?,
                request_id: row.get("request_id")?,
                is_dropped: row.get("is_dropped")?,
                is_ticked: row.get("is_ticked")?,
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

    pub(crate) async fn record_call(&self, call: &Call, source: Source, saved: Option<StoredEffect>) -> Result<()> {
        let saved = saved.map(|saved| serde_json::to_string(&saved)).transpose()?;
        let row = (call.id.clone(), call.chain_id.clone(), variant_name(source), saved);
        let sql = "INSERT INTO rehearsal_calls (call_id, chain_id, source, effect_json) VALUES (?, ?, ?, ?)";
        self.services.db.write(move |db| Ok(db.execute(sql, row).map(drop)?)).await
    }

    /// Adds an effect to a call that is already recorded.
    pub(crate) async fn add_effect(&self, call: &Call, saved: &StoredEffect) -> Result<()> {
        self.set(&call.id, "effect_json", serde_json::to_string(saved)?).await
    }

    /// Call this before the fetch is sent, so that one which fails or is cut short is listed too.
    pub(crate) async fn note_fetch(&self, call: &Call, preview: &Preview) -> Result<()> {
        self.set(&call.id, "fetch_json", serde_json::to_string(preview)?).await
    }

    /// Returns the fetches in the order of their calls.
    pub async fn fetches(&self, chain_id: &str) -> Result<Vec<Fetch>> {
        let sql = "SELECT call_id, fetch_json FROM rehearsal_calls WHERE chain_id = ? AND fetch_json IS NOT NULL ORDER BY seq";
        let read =
            |row: &rusqlite::Row| Ok(Fetch { id: row.get("call_id")?, preview: json_column(row, "fetch_json")? });
        let chain_id = chain_id.to_owned();
        self.services.db.read(move |db| rows(db, sql, [chain_id], read)).await
    }

    pub async fn tick(&self, chain_id: &str, effect_id: &str, is_ticked: bool) -> Result<()> {
        let effect = self.effects(chain_id).await?.into_iter().find(|effect| effect.id == effect_id);
        let effect = effect.ok_or_else(|| Error::not_found(format!("This rehearsal has no effect {effect_id}.")))?;
        // Unticking is always stored, but ticking only for a possible duplicate. Otherwise, if the effect became a
        // possible duplicate later, the old tick would count as the owner insisting on it.
        self.set(effect_id, "is_ticked", (!is_ticked || effect.may_repeat).then_some(is_ticked)).await?;
        self.services.events.emit(Event::Chain { chain_id: chain_id.to_owned() });
        Ok(())
    }

    async fn set(&self, call_id: &str, column: &str, value: impl rusqlite::ToSql + Send + 'static) -> Result<()> {
        let (sql, row) =
            (format!("UPDATE rehearsal_calls SET {column} = ? WHERE call_id = ?"), (value, call_id.to_owned()));
        self.services.db.write(move |db| Ok(db.execute(&sql, row).map(drop)?)).await
    }

    pub(crate) async fn link(&self, call_id: &str, request_id: &str) -> Result<()> {
        self.set(call_id, "request_id", request_id.to_owned()).await
    }

    pub(crate) async fn drop_effects(&self, chain_id: &str, call_ids: Vec<String>) -> Result<()> {
        let sql = "UPDATE rehearsal_calls SET is_dropped = 1 WHERE call_id = ?";
        let ids = call_ids.clone();
        self.services.db.write(move |db| Ok(ids.iter().try_for_each(|id| db.execute(sql, [id]).map(drop))?)).await?;
        for id in call_ids {
            self.services.exports.delete_drafts_of(&id).await?;
        }
        self.services.events.emit(Event::Chain { chain_id: chain_id.to_owned() });
        Ok(())
    }
}

struct Row {
    call_id: String,
    saved: StoredEffect,
    request_id: Option<String>,
    is_dropped: bool,
    is_ticked: Option<bool>,
}

impl Row {
    fn effect(self, db: &Connection, chain_id: &str) -> Result<(Effect, StoredEffect)> {
        let StoredEffect { tool, undoable, would_ask, stored, duplicates_since } = self.saved.clone();
        let request = store::select(db, "id = ?", [&self.request_id])?.pop();
        let is_undone = request.as_ref().map(|request| store::is_undone(db, &request.id)).transpose()? == Some(true);
        let state = match request.as_ref().map(|request| request.state()) {
            Some(State::Applied) if is_undone => EffectState::Undone,
            Some(State::Applied) => EffectState::Applied,
            Some(State::Applying) => EffectState::Applying,
            Some(State::Unknown) => EffectState::Unknown,
            _ if self.is_dropped => EffectState::Dropped,
            Some(_) => EffectState::Failed,
            None => EffectState::Planned,
        };
        // A rehearsal moves no cursor, so a real run may have made the same change since.
        let needs_check = !undoable || stored.plan.targets.iter().any(|target| target.version.is_none());
        let mut duplicate_warning = None;
        if state == EffectState::Planned
            && needs_check
            && let Some(other) = store::possible_duplicate(db, &stored.plan.targets, duplicates_since..Millis::MAX)?
            && *other.authority() != (Authority::Rehearsal { chain_id: chain_id.to_owned() })
        {
            let what = other.stored.plan.preview.headline();
            duplicate_warning =
                Some(format!("This may be a duplicate: “{what}”, by {}, is {}.", other.caller.name, other.state()));
        }
        let applied = request.as_ref().filter(|request| request.state() == State::Applied);
        let preview = applied.map_or(stored.plan.preview, |request| request.stored.plan.preview.clone());
        let effect = Effect {
            id: self.call_id,
            tool,
            preview: stored.grounds.warn_on(preview),
            undoable,
            would_ask,
            asks_because: if let Consent::Needed { reason } = stored.plan.consent { Some(reason) } else { None },
            grounds: stored.grounds,
            state,
            may_repeat: duplicate_warning.is_some(),
            tick: self.is_ticked,
            message: request
                .as_ref()
                .and_then(|request| request.error.as_ref())
                .map(ToString::to_string)
                .or(duplicate_warning),
            applied_in: request.map(|request| request.chain_id),
        };
        Ok((effect, self.saved))
    }
}
