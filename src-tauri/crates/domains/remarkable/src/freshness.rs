//! Waiting for a sync, and saying how old the copy is.

use std::time::Duration;

use salver_core::clock::{DAY, HOUR, MINUTE, Millis, local_instant};
use salver_core::tool::{Call, Progress};
use salver_core::{Result, files};
use serde::Serialize;

use super::settings::{self, Source};
use super::{ID, Remarkable};
use salver_remote::{CopyState, Fault, FaultKind};

/// For a first sync, before answering from what there is.
const SHORT_WAIT: Duration = Duration::from_secs(15);

/// Part of every answer.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Freshness {
    source: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    synced_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    age: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
}

impl Remarkable {
    /// Returns when the sync has ended, well or not. A folder is read in place, so it is only counted.
    pub(crate) async fn sync_copy(&self, progress: &Progress) -> Result<CopyState> {
        match self.source()? {
            Some(Source::Tablet(_)) => drop(self.sync_tablet(progress).await?),
            None if !self.is_set_up(&self.services.settings.current()) => return Err(settings::absent()),
            _ => self.announce(),
        }
        self.copy_state().await
    }

    pub(super) async fn copy_state(&self) -> Result<CopyState> {
        let listed = self.catalogue().await;
        let items = listed.iter().flat_map(|all| &all.documents).filter(|document| !document.is_trashed).count() as u64;
        let state = CopyState { id: ID.into(), items, ..CopyState::default() };
        if !matches!(self.source()?, Some(Source::Tablet(_))) {
            let synced_at = listed.is_ok().then(|| self.services.clock.millis());
            return Ok(CopyState { synced_at, problem: listed.err().map(|error| error.to_string()), ..state });
        }
        let standing = self.standing();
        Ok(CopyState {
            missing: standing.tally.missing,
            synced_at: self.synced_at().await?,
            is_syncing: standing.is_syncing && standing.refusal.is_none(),
            problem: standing.refusal.map(|refusal| refusal.fault.message),
            ..state
        })
    }

    /// Waits a moment only for a copy that has never been whole.
    pub(super) async fn freshness(&self, call: &Call) -> Result<Freshness> {
        let is_tablet = matches!(self.source()?, Some(Source::Tablet(_)));
        if is_tablet && self.synced_at().await?.is_none() {
            if self.standing().refusal.is_none() {
                let _ = tokio::time::timeout(SHORT_WAIT, self.sync_tablet(&call.progress)).await;
            }
            // With nothing to fall back on, an empty answer would pass for "no documents".
            if let Some(refusal) = self.standing().refusal
                && self.catalogue().await?.documents.is_empty()
            {
                return Err(refusal.fault.into());
            }
        }
        self.freshness_now().await
    }

    pub(super) async fn freshness_now(&self) -> Result<Freshness> {
        match self.source()? {
            None => return Ok(Freshness { source: "imported files", ..Freshness::default() }),
            Some(Source::Folder(_)) => return Ok(Freshness { source: "folder", ..Freshness::default() }),
            Some(Source::Tablet(_)) => {}
        }
        let (standing, synced_at) = (self.standing(), self.synced_at().await?);
        let warning = match (standing.refusal.map(|refusal| refusal.fault), standing.tally.missing, synced_at) {
            (Some(Fault { kind: FaultKind::Local, .. }), ..) => {
                Some("The copy cannot be written, so it is out of date.".into())
            }
            (Some(fault), ..) => Some(format!("What was written since the last sync is not in the copy. {fault}")),
            (None, 0, None) => Some("The copy is incomplete: its first sync has not ended.".into()),
            (None, 0, Some(_)) => None,
            (None, missing, _) => Some(format!("The copy is incomplete: {missing} files are still to come.")),
        };
        let age = synced_at.map(|at| age(self.services.clock.millis() - at));
        Ok(Freshness { source: "tablet", synced_at: synced_at.map(local_instant), age, warning })
    }

    async fn synced_at(&self) -> Result<Option<Millis>> {
        let mirror = self.mirror();
        files::blocking(move || Ok(mirror.synced_at())).await
    }
}

fn age(span: Millis) -> String {
    let unit = [(DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")].into_iter().find(|(unit, _)| span >= 2 * unit);
    unit.map_or_else(|| "under 2 minutes".into(), |(unit, name)| format!("{} {name}", span / unit))
}
