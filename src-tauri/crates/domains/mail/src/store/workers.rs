//! When each account is synced: on request, when its Inbox changes, and every few minutes.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use salver_core::Result;
use salver_core::events::Event;
use tokio::sync::{Notify, watch};
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::STORE;
use super::mirror::Mirror;
use crate::imap::Folder;
use crate::settings::Account;
use crate::{Mail, inbound};
use salver_remote::{Fault, FaultKind};

/// For other folders than the Inbox, and for servers without IDLE.
const POLL: Duration = Duration::from_secs(5 * 60);
const FIRST_RETRY: Duration = Duration::from_secs(5);
/// A refused sign-in that is tried often gets the account locked.
const AFTER_REFUSAL: Duration = Duration::from_secs(60 * 60);
/// Routers drop a connection that is silent for much longer.
const IDLE_TIME: Duration = Duration::from_secs(9 * 60);

#[derive(Clone, Default)]
pub struct Standing {
    /// The last request that a finished sync has answered.
    pub served: u64,
    pub is_syncing: bool,
    pub copied: usize,
    pub missing: usize,
    pub fault: Option<Fault>,
}

pub struct Worker {
    pub account: Account,
    /// Otherwise it syncs only on request.
    runs_by_itself: bool,
    pub standing: watch::Sender<Standing>,
    /// The last request after whose sync the messages that were read only in part have had their turn.
    pub read_after: watch::Sender<u64>,
    requests: watch::Sender<u64>,
    /// The first request whose sync will show all of Salver's own changes.
    shows_changes: AtomicU64,
    nudged: Notify,
    pub stopped: CancellationToken,
}

impl Worker {
    /// Asks for a sync that begins after now. It has ended once `served` reaches the number returned.
    pub fn request(&self) -> u64 {
        self.requests.send_modify(|count| *count += 1);
        *self.requests.borrow()
    }

    /// Whether the copy may not show a move or a sent mail of Salver's own yet.
    pub fn lags_own_change(&self) -> bool {
        self.standing.borrow().served < self.shows_changes.load(Ordering::Relaxed)
    }

    /// The server has changed.
    pub fn nudge(&self) {
        self.nudged.notify_one();
    }
}

/// How far a sync has come.
pub struct Tally<'a> {
    mail: &'a Mail,
    standing: &'a watch::Sender<Standing>,
}

impl Tally<'_> {
    pub fn missing(&self, missing: usize) {
        self.standing.send_modify(|now| now.missing = missing);
    }

    pub fn copied(&self, count: usize) {
        self.standing
            .send_modify(|now| (now.copied, now.missing) = (now.copied + count, now.missing.saturating_sub(count)));
        // The end of the sync is announced anyway.
        if self.standing.borrow().missing > 0 {
            announce(self.mail);
        }
    }
}

fn announce(mail: &Mail) {
    mail.services.events.emit(Event::Data { server: STORE.into() });
}

/// It stops when this is dropped.
type Running = (Arc<Worker>, DropGuard);

#[derive(Clone, Default)]
pub struct Workers {
    running: Arc<Mutex<HashMap<String, Running>>>,
    closing: CancellationToken,
}

impl Mail {
    /// Keeps the copy fresh until `closing` trips.
    pub fn start(&self, closing: CancellationToken) {
        let (mail, mut events) = (self.clone(), self.services.events.subscribe(None));
        tokio::spawn(async move {
            let _stops_workers = mail.workers.closing.clone().drop_guard();
            let follow_settings = async {
                loop {
                    if let Err(error) = mail.follow_settings().await {
                        tracing::warn!("mail is not synced: {error}");
                    }
                    while !matches!(events.next().await.event, Event::Settings | Event::Reset) {}
                    // A password may have been changed or removed, so no open connection may stand in for it.
                    mail.pool.close_idle();
                }
            };
            let refill = async {
                loop {
                    mail.copy.discarded.notified().await;
                    mail.workers().unwrap_or_default().iter().for_each(|worker| worker.nudge());
                }
            };
            closing.run_until_cancelled(async { tokio::join!(follow_settings, refill) }).await;
        });
    }

    async fn follow_settings(&self) -> Result<()> {
        for worker in self.workers()?.iter().filter(|worker| worker.standing.borrow().fault.is_some()) {
            worker.nudge();
        }
        if !self.copy.exists() || !self.services.settings.is_settled() {
            return Ok(());
        }
        // A removed account's mail leaves the disk.
        let kept: Vec<_> =
            self.settings()?.accounts.iter().map(Account::key).chain([inbound::ACCOUNT.into()]).collect();
        let kept = serde_json::to_string(&kept)?;
        let drop_others = move |db: &rusqlite::Transaction| {
            for table in ["messages", "passed_over", "folders", "accounts"] {
                db.execute(
                    &format!("DELETE FROM {table} WHERE account NOT IN (SELECT value FROM json_each(?))"),
                    [&kept],
                )?;
            }
            Ok(())
        };
        self.copy.db().await?.write(drop_others).await
    }

    /// One for each account that can be read, as the settings are now.
    pub(crate) fn workers(&self) -> Result<Vec<Arc<Worker>>> {
        let (values, accounts) = (self.services.settings.current(), self.settings()?.accounts);
        let runs_by_itself = !values.paused && !values.disabled_servers.iter().any(|server| server == STORE);
        self.pool.keep_only(&accounts);
        let mut running = self.workers.running.lock();
        running.retain(|_, (worker, _)| accounts.contains(&worker.account) && worker.runs_by_itself == runs_by_itself);
        let of_account = |account: Account| {
            let entry = running.entry(account.key()).or_insert_with(|| {
                let worker = Arc::new(Worker {
                    account,
                    runs_by_itself,
                    standing: watch::Sender::default(),
                    read_after: watch::Sender::default(),
                    requests: watch::Sender::default(),
                    shows_changes: AtomicU64::default(),
                    nudged: Notify::new(),
                    stopped: self.workers.closing.child_token(),
                });
                let (mail, own, stopped) = (self.clone(), worker.clone(), worker.stopped.clone());
                tokio::spawn(stopped.clone().run_until_cancelled_owned(async move {
                    tokio::join!(mail.sync_when_due(&own), mail.listen(&own), mail.reread_after_syncs(&own));
                }));
                (worker, stopped.drop_guard())
            });
            entry.0.clone()
        };
        Ok(accounts.into_iter().filter(|account| account.imap.is_some()).map(of_account).collect())
    }

    /// After a change of Salver's own, which IDLE may not report.
    pub(crate) fn nudge(&self, account: &Account) {
        if let Some((worker, _)) = self.workers.running.lock().get(&account.key()) {
            worker.shows_changes.store(*worker.requests.borrow() + 1, Ordering::Relaxed);
            worker.nudge();
        }
    }

    pub(crate) fn sync_fault(&self, account: &Account) -> Option<FaultKind> {
        let running = self.workers.running.lock();
        running.get(&account.key())?.0.standing.borrow().fault.as_ref().map(|fault| fault.kind)
    }

    async fn sync_when_due(&self, worker: &Arc<Worker>) {
        let (mut requests, mut retry) = (worker.requests.subscribe(), FIRST_RETRY);
        loop {
            let request = *requests.borrow_and_update();
            if worker.runs_by_itself || request > worker.standing.borrow().served {
                self.sync_once(worker, request).await;
            }
            let fault = worker.standing.borrow().fault.as_ref().map(|fault| fault.kind);
            let pause = match fault {
                None => POLL,
                Some(FaultKind::WrongPassword | FaultKind::OauthNeeded) => AFTER_REFUSAL,
                Some(_) => retry,
            };
            retry = if fault.is_some() { POLL.min(retry * 2) } else { FIRST_RETRY };
            tokio::select! {
                _ = requests.changed() => {}
                () = worker.nudged.notified() => {}
                () = sleep(pause) => {}
            }
        }
    }

    async fn sync_once(&self, worker: &Arc<Worker>, request: u64) {
        let (mail, own) = (self.clone(), worker.clone());
        worker.standing.send_modify(|now| (now.is_syncing, now.copied) = (true, 0));
        // In a task of its own, so that a panic over one message is this sync's failure.
        let sync = tokio::spawn(worker.stopped.clone().run_until_cancelled_owned(async move {
            let progress = Tally { mail: &mail, standing: &own.standing };
            let copy = mail.copy.db().await?;
            let mirror = Mirror { mail: &mail, account: &own.account, copy: &copy, progress: &progress };
            let outcome = mirror.run().await;
            if copy.is_discarded().await {
                let anew = mail.copy.db().await?;
                return Mirror { copy: &anew, ..mirror }.run().await;
            }
            outcome
        }));
        let fault = match sync.await {
            Ok(outcome) => outcome.and_then(Result::err),
            Err(panic) => Some(salver_core::Error::from(panic).into()),
        };
        if let Some(fault) = &fault
            && worker.standing.borrow().fault.is_none()
        {
            tracing::warn!("the mail account {} is not synced: {fault}", worker.account.name);
        }
        worker.standing.send_modify(|now| {
            now.missing = if fault.is_some() { now.missing } else { 0 };
            (now.served, now.is_syncing, now.fault) = (request, false, fault);
        });
        announce(self);
    }

    /// Idles in the Inbox, on a connection of its own, whenever syncing works.
    async fn listen(&self, worker: &Worker) {
        let (mut standing, mut retry) = (worker.standing.subscribe(), FIRST_RETRY);
        while worker.runs_by_itself && standing.changed().await.is_ok() {
            let works = {
                let now = standing.borrow_and_update();
                !now.is_syncing && now.fault.as_ref().is_none_or(|fault| fault.kind == FaultKind::Refused)
            };
            if !works {
                continue;
            }
            let idle = async {
                let mut imap = self.new_imap(&worker.account).await?;
                if !imap.offers("IDLE") {
                    return Ok::<(), Fault>(());
                }
                imap.examine(&Folder::inbox().raw).await?;
                // For what arrived between the sync and now.
                worker.nudge();
                loop {
                    imap.idle(IDLE_TIME, || worker.nudge()).await?;
                    retry = FIRST_RETRY;
                }
            };
            if idle.await.is_ok() {
                return;
            }
            sleep(retry).await;
            retry = POLL.min(retry * 2);
            worker.nudge();
        }
    }
}
