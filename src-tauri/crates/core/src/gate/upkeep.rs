//! What the gate does by itself: settling after a crash, expiring requests and pruning the journal.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Gate;
use super::finished_rehearsal::publisher;
use crate::approvals::{Authority, State, store};
use crate::clock::{HOUR, MINUTE, Millis, SAVED_EVERY};
use crate::exports::drafts::Publication;
use crate::server::Server;
use crate::{Code, Error, Result, Services};

/// How long a jump of the clock must last before it makes requests expire. This is shorter than the wait before
/// anything is deleted, since such a request cannot be approved meanwhile and an expired one can be refreshed.
const JUMP_MUST_LAST: Millis = HOUR;

impl Gate {
    /// Makes and starts a gate whose servers are all ready from the beginning.
    pub async fn open(services: Services, servers: Vec<Arc<dyn Server>>) -> Result<Self> {
        let gate = Self::new(services, servers).await?;
        gate.start().await.map(|()| gate)
    }

    /// Settles what a crash left behind, and starts the upkeep. Settling asks the tools, so every server must be ready.
    pub async fn start(&self) -> Result<()> {
        self.upgrade_stored_rules().await?;
        self.recover().await?;
        self.tasks.spawn(self.clone().run_upkeep());
        Ok(())
    }

    async fn recover(&self) -> Result<()> {
        self.journal.close_interrupted().await?;
        let cut_short = (self.services.db)
            .write(|db| {
                db.execute("UPDATE requests SET notice = 'lost' WHERE state = 'pending' AND notice = 'holding'", [])?;
                store::select(db, "state = 'applying' ORDER BY seq", [])
            })
            .await?;
        for request in cut_short {
            let cause = Error::new(Code::Interrupted, "Salver stopped before this took effect. Nothing was changed.");
            let tool = match request.authority() {
                Authority::Undo { .. } => self.undo_tool(&request.server).ok(),
                Authority::Rehearsal { .. } if Publication::of(&request.stored.plan.change).is_some() => {
                    self.catalog.tool(&request.tool).map(|maker| publisher(self, &maker))
                }
                _ => self.catalog.tool(&request.tool),
            };
            let ending = self.settle(tool.as_deref(), &request, cause).await;
            self.record_ending(request, ending).await;
        }
        self.expire_due().await.map(drop)
    }

    async fn run_upkeep(self) {
        let Services { clock, db, .. } = &self.services;
        let mut state_changes = self.state_changes.subscribe();
        let mut prune_at = Instant::now() + Duration::from_secs(60);
        loop {
            clock.save_history(db, SAVED_EVERY);
            let next_expiry = self.expire_due().await.inspect_err(|error| tracing::error!("expiry failed: {error}"));
            if Instant::now() >= prune_at {
                prune_at = Instant::now() + Duration::from_secs(3600);
                let _ = self.tidy().await.inspect_err(|error| tracing::error!("pruning failed: {error}"));
            }
            // Timers stand still while a laptop sleeps, so the wait is capped at a minute and the clock is then read
            // again.
            let wait = next_expiry.unwrap_or(None).map_or(MINUTE, |at| (at - clock.millis()).clamp(1, MINUTE));
            tokio::select! {
                () = self.stopping.cancelled() => return clock.save_history(db, 0),
                _ = state_changes.changed() => {}
                () = tokio::time::sleep(Duration::from_millis(wait.unsigned_abs())) => {}
            }
        }
    }

    /// Expires requests, and prunes the journal and the exports to their limits.
    pub async fn tidy(&self) -> Result<()> {
        self.expire_due().await?;
        self.journal.prune().await?;
        self.services.exports.prune(&self.services.settings.current().exports, &self.services.clock.ages()).await
    }

    /// Expires the requests that have certainly waited their whole time, and returns when the next one is due.
    pub(super) async fn expire_due(&self) -> Result<Option<Millis>> {
        let now = self.services.clock.millis();
        let look = move |db: &rusqlite::Connection| {
            let sql = "SELECT min(expires_at) FROM requests WHERE state = 'pending' AND expires_at > ?";
            let next = db.prepare_cached(sql)?.query_row([now], |row| row.get(0))?;
            // Requests dated in the future are checked too. They were made while the clock was ahead, and must not stay
            // pending until that date.
            Ok((store::select(db, "state = 'pending' AND (expires_at <= ?1 OR created_at > ?1)", [now])?, next))
        };
        let (mut due, next) = self.services.db.read(look).await?;
        if !due.is_empty() {
            let ages = self.services.clock.ages_after(JUMP_MUST_LAST);
            due.retain(|request| ages.of(request.created_at) >= request.expires_at - request.created_at);
        }
        for request in due {
            self.end_pending(&request.id, State::Expired, expired()).await?;
        }
        Ok(next)
    }
}

pub(super) fn expired() -> Error {
    Error::new(Code::Expired, "Nobody decided on this in time. Nothing was changed.")
}
