//! Rehearsals: runs whose changes are only planned, and what the owner then does with them.

use salver_core::caller::Caller;
use salver_core::gate::{FinishedRehearsal, RehearsalApplication};
use salver_core::rehearsal::{Comparison, Effect, Fetch};
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::file::valid_id;
use crate::folder::{Entry, LARGEST_FILE};
use crate::{Agents, Cause, Run};

/// What the owner asks a rehearsal to use.
#[derive(Debug, Default, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "RehearsalWish", optional_fields)]
pub struct Wish {
    /// A text to rehearse in place of the saved file, which then need not exist.
    pub text: Option<String>,
    /// The id of a past run. The rehearsal gets that run's time, input and news, and the answers to its reads.
    pub against: Option<String>,
    #[ts(type = "unknown")]
    #[ts(optional)]
    pub input: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Rehearsal {
    #[serde(flatten)]
    pub run: Run,
    pub effects: Vec<Effect>,
    pub fetches: Vec<Fetch>,
    pub comparison: Option<Comparison>,
}

/// The owner's choices when applying a rehearsal.
#[derive(Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Applying {
    /// Effects to drop.
    pub without: Vec<String>,
    /// Effects to apply although they may be duplicates.
    pub despite: Vec<String>,
}

impl Agents {
    pub async fn rehearse(&self, id: &str, Wish { text, against, input }: Wish) -> Result<Run> {
        if text.as_ref().is_some_and(|text| text.len() as u64 > LARGEST_FILE) {
            return Err(Error::new(Code::TooLarge, "An agent's file is at most 1 MiB."));
        }
        let entry = match &text {
            Some(text) => Entry::unsaved(&valid_id(id.trim())?, text, &self.vocabulary.topics).into(),
            None => self.entry(id).await?,
        };
        let past = match against {
            Some(past) => Some(self.run(&past).await?),
            None => None,
        };
        if let Some(past) = &past
            && (past.agent_id != entry.id || past.is_rehearsal() || past.status.is_open())
        {
            return Err(Error::invalid(format!("{} is not a real run of {} that has ended.", past.id, entry.id)));
        }
        let input = input.or(past.as_ref().and_then(|past| past.input.clone()));
        self.ensure_startable(&entry, input.as_ref())?;
        let run = Run {
            cause: Cause::Rehearsal,
            draft: text,
            against: past.map(|past| past.id),
            input,
            ..self.new_run(&entry)
        };
        self.queue_for_owner(Run { chain_id: self.gate.chain_named(&run.caller(), &run.id), ..run }).await
    }

    /// Finds a rehearsal by its own id or its chain's.
    pub async fn rehearsal(&self, id: &str) -> Result<Rehearsal> {
        let (run, gate) = (self.run(id).await?, &self.gate);
        if !run.is_rehearsal() {
            return Err(Error::invalid(format!("{} was a real run, not a rehearsal.", run.id)));
        }
        // The past run may have been forgotten since.
        let comparison = match self.run(run.against.as_deref().unwrap_or_default()).await {
            Ok(past) => Some(gate.rehearsals.compare(&run.chain_id, &past.chain_id).await?),
            Err(_) => None,
        };
        let (effects, fetches) =
            (gate.rehearsals.effects(&run.chain_id).await?, gate.rehearsals.fetches(&run.chain_id).await?);
        Ok(Rehearsal { effects, fetches, comparison, run })
    }

    pub async fn tick_effect(&self, id: &str, effect_id: &str, is_ticked: bool) -> Result<()> {
        self.gate.rehearsals.tick(&self.run(id).await?.chain_id, effect_id, is_ticked).await
    }

    /// An effect that fails is no error here. Its state in the result says so.
    pub async fn apply_rehearsal(
        &self,
        id: &str,
        Applying { without, despite }: Applying,
        by: &str,
    ) -> Result<Rehearsal> {
        let ended = self.ended_rehearsal(id).await?;
        let application =
            RehearsalApplication { agent: Caller::agent(&ended.run.agent_id), by: by.to_owned(), without, despite };
        let effects = FinishedRehearsal::new(&self.gate, &ended.run.chain_id).apply(application).await?;
        Ok(Rehearsal { effects, ..ended })
    }

    pub async fn drop_rehearsal(&self, id: &str) -> Result<Rehearsal> {
        let ended = self.ended_rehearsal(id).await?;
        Ok(Rehearsal { effects: FinishedRehearsal::new(&self.gate, &ended.run.chain_id).discard().await?, ..ended })
    }

    async fn ended_rehearsal(&self, id: &str) -> Result<Rehearsal> {
        let rehearsal = self.rehearsal(id).await?;
        if rehearsal.run.status.is_open() {
            return Err(Error::conflict("The rehearsal is still running. Wait for it, or stop it."));
        }
        Ok(rehearsal)
    }
}
