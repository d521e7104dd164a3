//! Waiting for a sync, and saying how fresh the copy is.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};
use salver_core::clock::{Millis, local_instant};
use salver_core::db::rows;
use salver_core::tool::{Call, Output, Progress, Query};
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::CopyFile;
use super::workers::{Standing, Worker};
use crate::imap::Folder;
use crate::{Mail, records};
use salver_remote::{CopyState, Fault, FaultKind};

/// Most clients drop a call after 60 seconds.
const LONGEST_WAIT: Duration = Duration::from_secs(40);
/// For a first sync, before answering from what there is.
const SHORT_WAIT: Duration = Duration::from_secs(5);

/// What an answer rests on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// That each message is in the copy.
    Messages,
    /// That each has been read to its end too.
    Texts,
}

/// Part of every answer of the store.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Freshness {
    /// Every account has been copied whole, and nothing is known to be missing.
    complete: bool,
    /// Of the account that is furthest behind.
    synced_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    /// By account, for those that are set to copy only some.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    only_folders: BTreeMap<String, Vec<String>>,
    /// The copy that this is true of.
    #[serde(skip)]
    pub(super) file: Arc<CopyFile>,
}

/// One account.
struct Status {
    worker: Arc<Worker>,
    standing: Standing,
    synced_at: Option<Millis>,
    /// A sync has gone through all the folders that the account is now set to copy.
    is_whole: bool,
    /// How many wait for another day's downloads.
    held_back: u32,
    /// A folder of which the server shows only the newest, and how many.
    window: Option<(String, u32)>,
    /// How many are in the copy, and still to be read whole.
    unfinished: u32,
}

impl Status {
    fn warning(&self, wanted_since: Millis, need: Need) -> Option<String> {
        let name = &self.worker.account.name;
        match (&self.standing.fault, self.standing.missing, self.synced_at) {
            (Some(Fault { kind: FaultKind::Local, .. }), ..) => Some(format!("The copy of {name} cannot be written.")),
            (Some(fault), ..) => Some(format!("The copy of {name} is out of date. {fault}")),
            (None, 0, None) => Some(format!("The copy of {name} is incomplete: its first sync has not ended.")),
            (None, 0, Some(at)) if at < wanted_since => Some(format!("The sync of {name} has not ended yet.")),
            (None, 0, Some(_)) => self.lack(need).map(|lack| format!("The copy of {name} is incomplete: {lack}")),
            (None, missing, _) => {
                Some(format!("The copy of {name} is incomplete: {missing} messages are still to come."))
            }
        }
    }

    /// What is missing although no sync is fetching anything.
    fn lack(&self, need: Need) -> Option<String> {
        match (self.held_back, &self.window) {
            (0, _) if !self.is_whole => Some("not all of its folders have been copied yet.".into()),
            (0, None) => (need == Need::Texts && self.unfinished > 0).then(|| {
                format!("{} messages are still being read, so a search may miss words in their files.", self.unfinished)
            }),
            (0, Some((folder, most))) => Some(format!(
                "the server shows only the newest {most} messages of {}. New mail is all there.",
                Folder::name_of(folder)
            )),
            (count, _) => Some(format!(
                "{count} older messages wait, since only so much is downloaded in a day. New mail is all there."
            )),
        }
    }

    /// It has never been synced, or nothing is known yet of folders that it now copies.
    fn is_unexplored(&self) -> bool {
        self.standing.fault.is_none() && (self.synced_at.is_none() || !self.is_whole && self.standing.missing == 0)
    }
}

impl Mail {
    /// Syncs every account, and returns when all have ended, well or not.
    pub(crate) async fn sync_copy(&self, progress: &Progress) -> Result<()> {
        self.index_inbound().await?;
        let requests: Vec<_> = self.workers()?.into_iter().map(|worker| (worker.request(), worker)).collect();
        for (request, worker) in &requests {
            let mut standing = worker.standing.subscribe();
            let has_ended = |now: &Standing| now.served >= *request;
            let wait = async {
                while !has_ended(&standing.borrow_and_update()) && standing.changed().await.is_ok() {
                    let counts = requests.iter().map(|(_, worker)| worker.standing.borrow().clone());
                    let (copied, missing) = counts.fold((0, 0), |(a, b), now| (a + now.copied, b + now.missing));
                    if missing > 0 {
                        progress.report(copied as f64, Some((copied + missing) as f64), "Copying mail");
                    }
                }
            };
            worker.stopped.run_until_cancelled(wait).await;
        }
        Ok(())
    }

    /// The sync goes on after `time`.
    pub(super) async fn synced_within(&self, time: Duration, need: Need, call: &Call) -> Result<Freshness> {
        let asked_at = call.clock.millis();
        let sync = async {
            self.sync_copy(&call.progress).await?;
            for worker in self.workers()?.iter().filter(|_| need == Need::Texts) {
                let (served, mut read_after) = (worker.standing.borrow().served, worker.read_after.subscribe());
                worker
                    .stopped
                    .run_until_cancelled(async { read_after.wait_for(|it| *it >= served).await.is_ok() })
                    .await;
            }
            Ok::<_, Error>(())
        };
        tokio::time::timeout(time, sync).await.unwrap_or(Ok(()))?;
        self.freshness_of(self.statuses().await?, asked_at, need).await
    }

    /// Waits a moment only for a copy that has never been whole, or that Salver's own change has outdated.
    pub(super) async fn freshness(&self, call: &Call) -> Result<Freshness> {
        self.index_inbound().await?;
        let statuses = self.statuses().await?;
        if statuses.iter().any(|status| status.is_unexplored() || status.worker.lags_own_change()) {
            return self.synced_within(SHORT_WAIT, Need::Texts, call).await;
        }
        self.freshness_of(statuses, 0, Need::Texts).await
    }

    async fn freshness_of(&self, statuses: Vec<Status>, wanted_since: Millis, need: Need) -> Result<Freshness> {
        let file = self.copy.db().await?;
        // With no copy to fall back on, an empty answer would pass for "no mail".
        if let Some(fault) = statuses.first().and_then(|status| status.standing.fault.clone())
            && statuses.iter().all(|status| status.synced_at.is_none() && status.standing.fault.is_some())
            && !file.read(|db| Ok(db.prepare("SELECT 1 FROM messages")?.exists([])?)).await?
        {
            return Err(fault.into());
        }
        let warnings: Vec<_> = statuses.iter().filter_map(|status| status.warning(wanted_since, need)).collect();
        let oldest = statuses.iter().map(|status| status.synced_at).min().unwrap_or(Some(self.services.clock.millis()));
        let accounts = statuses.iter().map(|status| &status.worker.account);
        Ok(Freshness {
            only_folders: accounts.filter_map(|it| Some((it.name.clone(), it.folders.clone()?))).collect(),
            complete: warnings.is_empty(),
            synced_at: oldest.map(local_instant),
            warning: (!warnings.is_empty()).then(|| warnings.join(" ")),
            file,
        })
    }

    /// Messages come back under their old numbers when a deleted copy is made again, so a cursor could pass them.
    pub(super) async fn ensure_not_rebuilding(&self) -> Result<()> {
        for status in self.statuses().await?.into_iter().filter(|status| status.synced_at.is_none()) {
            let key = status.worker.account.key();
            if self.services.db.read(move |db| records::was_synced(db, &key, None)).await? {
                let message = format!(
                    "{} Try again when it has been made anew.",
                    status.warning(0, Need::Messages).unwrap_or_default()
                );
                return Err(Error::new(Code::Unavailable, message));
            }
        }
        Ok(())
    }

    async fn statuses(&self) -> Result<Vec<Status>> {
        let workers = self.workers()?;
        let read = move |db: &Connection| {
            let mut select = db.prepare_cached("SELECT synced_at, whole_for FROM accounts WHERE account = ?")?;
            let status = |worker: Arc<Worker>| {
                let key = worker.account.key();
                let last: Option<(Millis, Option<String>)> =
                    select.query_row([&key], |row| row.try_into()).optional()?;
                let (synced_at, whole_for) = last.unzip();
                let is_whole = whole_for.flatten() == Some(worker.account.folders_setting());
                let sql =
                    "SELECT folder, held_back, iif(count = most_shown, count, NULL) FROM folders WHERE account = ?";
                let folders: Vec<(String, u32, Option<u32>)> = rows(db, sql, [&key], |row| row.try_into())?;
                let held_back = folders.iter().map(|(_, held_back, _)| held_back).sum();
                let window = folders.into_iter().find_map(|(folder, _, most)| Some((folder, most?)));
                let sql = "SELECT count(*) FROM outdated CROSS JOIN messages USING (key) WHERE +account = ?";
                let unfinished = db.prepare_cached(sql)?.query_row([&key], |row| row.get(0))?;
                let standing = worker.standing.borrow().clone();
                Ok(Status { worker, standing, synced_at, is_whole, held_back, window, unfinished })
            };
            workers.into_iter().map(status).collect()
        };
        self.copy.db().await?.read(read).await
    }

    /// For the owner, of each account that can be read.
    pub async fn copy_states(&self) -> Result<Vec<CopyState>> {
        if self.workers()?.is_empty() {
            return Ok(Vec::new());
        }
        let statuses = self.statuses().await?;
        let count = move |db: &Connection| {
            let state = |Status { worker, standing, synced_at, held_back, .. }| {
                let sql = "SELECT count(*) FROM messages WHERE account = ?";
                Ok(CopyState {
                    id: worker.account.name.clone(),
                    items: db.query_row(sql, [worker.account.key()], |row| row.get::<_, u32>(0))?.into(),
                    missing: (standing.missing as u64).max(held_back.into()),
                    synced_at,
                    is_syncing: standing.is_syncing,
                    problem: standing.fault.map(|fault| fault.message),
                })
            };
            statuses.into_iter().map(state).collect()
        };
        self.copy.db().await?.read(count).await
    }
}

/// Brings the local mail copy up to date now, and says how many messages it holds for each account. Changes no mail.
/// The copy keeps itself fresh, and EmailStore_findAllMessageMetadataSinceDateReceived syncs by itself, so use this
/// only when asked to, or before searching for mail that was sent a moment ago. A long first sync goes on after the
/// answer, which then says complete: false.
#[derive(Deserialize, JsonSchema)]
pub struct SyncNow {}

impl Query<Mail> for SyncNow {
    const NAME: &str = "EmailStore_sync";
    const TITLE: &str = "Sync the mail copy";

    async fn run(self, mail: &Mail, call: &Call) -> Result<Output> {
        let copy = mail.synced_within(LONGEST_WAIT, Need::Texts, call).await?;
        let faults: Option<Vec<_>> = mail.statuses().await?.into_iter().map(|status| status.standing.fault).collect();
        if let Some(fault) = faults.and_then(|mut of_all| of_all.pop()) {
            return Err(fault.into());
        }
        let states = mail.copy_states().await?;
        let accounts: Vec<_> =
            states.iter().map(|state| json!({"account": state.id, "messages": state.items})).collect();
        Output::json(&json!({"accounts": accounts, "copy": copy}))
    }
}
