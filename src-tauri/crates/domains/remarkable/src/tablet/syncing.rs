//! When the tablet is synced: on request, and by itself while it can be reached.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use salver_core::events::Event;
use salver_core::tool::Progress;
use salver_core::{Error, Result, files};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::mirror::Tally;
use super::web::Web;
use super::{Mirror, Refusal};
use crate::settings::{Source, Tablet};
use crate::{ID, Remarkable};
use salver_remote::{Fault, FaultKind};

/// A tablet is awake for twenty minutes after its last use, and finding it absent costs nothing.
const WHILE_AWAY: Duration = Duration::from_secs(60);
const BETWEEN_ANNOUNCEMENTS: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Standing {
    /// How many syncs have begun.
    begun: u64,
    pub is_syncing: bool,
    pub tally: Tally,
    /// Why the last one failed.
    pub refusal: Option<Refusal>,
}

#[derive(Default)]
pub struct Syncing {
    /// Held for the length of a sync.
    turn: tokio::sync::Mutex<()>,
    standing: watch::Sender<Standing>,
    stop: Mutex<CancellationToken>,
    nudged: Notify,
    /// The changed host key that the owner was last notified of.
    told_key: Mutex<Option<String>>,
}

impl Remarkable {
    pub(crate) fn mirror(&self) -> Mirror {
        Mirror(self.services.home.cache().join(ID))
    }

    pub(crate) fn standing(&self) -> Standing {
        self.syncing.standing.borrow().clone()
    }

    /// Keeps the mirror fresh until `closing` trips.
    pub fn start(&self, closing: CancellationToken) {
        let (server, mut events) = (self.clone(), self.services.events.subscribe(None));
        tokio::spawn(async move {
            let follow_settings = async {
                loop {
                    let before = server.background_tablet();
                    let changed = async {
                        while server.background_tablet() == before {
                            while !matches!(events.next().await.event, Event::Settings | Event::Reset) {}
                        }
                    };
                    tokio::select! {
                        () = server.sync_when_due(before.clone()) => {}
                        () = changed => {}
                    }
                }
            };
            closing.run_until_cancelled(follow_settings).await;
            server.stop_sync();
        });
    }

    /// Syncs, and returns how that went. The sync goes on if this is dropped.
    pub(crate) async fn sync_tablet(&self, progress: &Progress) -> Result<Standing> {
        let (server, mut standing) = (self.clone(), self.syncing.standing.subscribe());
        let begun_before = standing.borrow().begun;
        let mut sync = tokio::spawn(async move {
            let _turn = server.syncing.turn.lock().await;
            // One that began while this waited has answered it.
            if let (Ok(Some(Source::Tablet(tablet))), true) = (server.source(), server.standing().begun == begun_before)
            {
                server.sync_once(tablet).await;
            }
            server.standing()
        });
        let mut reported = 0;
        loop {
            tokio::select! {
                ended = &mut sync => return Ok(ended?),
                _ = standing.changed() => {
                    let Tally { copied_files: done, missing, .. } = standing.borrow().tally;
                    if done > reported {
                        progress.report(done as f64, Some((done + missing) as f64), "Copying from the tablet");
                        reported = done;
                    }
                }
            }
        }
    }

    /// What stood in the way may have been mended.
    pub(crate) fn try_again(&self) {
        self.syncing.standing.send_modify(|now| now.refusal = None);
        self.syncing.nudged.notify_one();
        self.announce();
    }

    pub(crate) async fn forget_mirror(&self) -> Result<()> {
        self.stop_sync();
        let (_turn, Mirror(folder)) = (self.syncing.turn.lock().await, self.mirror());
        if folder.exists() {
            tokio::fs::remove_dir_all(&folder).await.map_err(Error::io("delete", &folder))?;
        }
        self.syncing.standing.send_modify(|now| *now = Standing { begun: now.begun, ..Standing::default() });
        self.unpin().await
    }

    /// Tells the owner of a changed host key once, since nothing is copied until they act.
    pub(crate) fn note_refusal(&self, refusal: Option<Refusal>) {
        if let Some(key) = refusal.as_ref().and_then(|refusal| refusal.new_key.as_ref())
            && self.syncing.told_key.lock().replace(key.clone()).as_ref() != Some(key)
        {
            let (title, body) =
                ("Your reMarkable's key has changed", "Nothing is copied until you accept it, under Connections.");
            self.services.events.emit(Event::Notification { title: title.into(), body: body.into() });
        }
        self.syncing.standing.send_modify(|now| now.refusal = refusal);
    }

    /// How many documents and folders the USB web interface lists at the top level.
    pub(crate) async fn inspect_web(&self, tablet: Tablet) -> Result<Result<usize, Fault>> {
        let stop = self.syncing.stop.lock().clone();
        files::blocking(move || Ok(Web::new(&tablet, stop).and_then(|web| web.list("")).map(|top| top.len()))).await
    }

    fn stop_sync(&self) {
        std::mem::take(&mut *self.syncing.stop.lock()).cancel();
    }

    fn background_tablet(&self) -> Option<(Tablet, Duration)> {
        let settings = self.services.settings.current();
        let Ok(Some(Source::Tablet(tablet))) = self.source() else { return None };
        let is_on = !settings.paused && !settings.disabled_servers.iter().any(|server| server == ID);
        let interval = tablet.interval?;
        is_on.then_some((tablet, interval))
    }

    /// Never returns.
    async fn sync_when_due(&self, background: Option<(Tablet, Duration)>) {
        let Some((_, interval)) = background else { return std::future::pending().await };
        loop {
            let refusal = self.sync_tablet(&Progress::default()).await.ok().and_then(|standing| standing.refusal);
            let pause = match refusal.map(|refusal| refusal.fault.kind) {
                Some(FaultKind::Unreachable | FaultKind::Busy) => interval.min(WHILE_AWAY),
                _ => interval,
            };
            let _ = tokio::time::timeout(pause, self.syncing.nudged.notified()).await;
        }
    }

    async fn sync_once(&self, tablet: Tablet) {
        let (before, standing) = (self.standing(), &self.syncing.standing);
        standing.send_modify(|now| (now.begun, now.is_syncing, now.tally) = (now.begun + 1, true, Tally::default()));
        let refusal = self.copy_changes(tablet).await.err();
        let problem = |refusal: &Option<Refusal>| refusal.as_ref().map(|refusal| refusal.fault.message.clone());
        // A tablet that stays asleep is no news.
        let is_news = refusal.is_none()
            || problem(&refusal) != problem(&before.refusal)
            || self.standing().tally.copied_files > 0;
        self.note_refusal(refusal);
        standing.send_modify(|now| now.is_syncing = false);
        if is_news {
            self.announce();
        }
    }

    async fn copy_changes(&self, tablet: Tablet) -> Result<(), Refusal> {
        let (stop, began_at) = (self.syncing.stop.lock().clone(), self.services.clock.millis());
        let (mirror, report) = (self.mirror(), self.reporter());
        if tablet.is_web_interface {
            let web = Web::new(&tablet, stop)?;
            return Ok(files::blocking(move || Ok(mirror.sync_from_web(&web, began_at, &report))).await??);
        }
        let login = self.login(tablet, None).await?;
        let is_first = login.pin.is_none();
        let link = files::blocking(move || Ok(login.open())).await??;
        if is_first {
            self.pin_first(link.fingerprint.clone()).await?;
        }
        Ok(files::blocking(move || Ok(mirror.sync(&link, began_at, &stop, &report))).await??)
    }

    /// Shows how far a sync has come.
    fn reporter(&self) -> impl Fn(Tally) + Send + use<> {
        let (server, announced_at) = (self.clone(), Mutex::new(None::<Instant>));
        move |tally: Tally| {
            server.syncing.standing.send_modify(|now| (now.tally, now.refusal) = (tally, None));
            let mut announced_at = announced_at.lock();
            if tally.missing > 0 && announced_at.is_none_or(|at| at.elapsed() > BETWEEN_ANNOUNCEMENTS) {
                *announced_at = Some(Instant::now());
                server.announce();
            }
        }
    }
}
