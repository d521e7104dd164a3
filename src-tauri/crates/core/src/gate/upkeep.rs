//! What the gate does by itself: settling after a crash, expiring requests and pruning the journal.

use std::time::Duration;

use super::Gate;
use crate::approvals::{State, store};
use crate::clock::{HOUR, MINUTE, Millis};
use crate::{Code, Error, Result};

impl Gate {
    pub(super) async fn recover(&self) -> Result<()> {
        self.journal.close_interrupted().await?;
        let cut_short = (self.services.db)
            .write(|db| {
                db.execute("UPDATE requests SET notice = 'lost' WHERE state = 'pending' AND notice = 'holding'", [])?;
                store::select(db, "state = 'applying' ORDER BY seq", [])
            })
            .await?;
        for request in cut_short {
            let cause = Error::new(Code::Interrupted, "Salver stopped before this took effect. Nothing was changed.");
            let tool = match request.undoes {
                Some(_) => self.undo_tool(&request.server).ok(),
                None => self.catalog.tool(&request.tool),
            };
            let ending = self.settle(tool.as_deref(), &request, cause).await;
            self.record_ending(request, ending).await;
        }
        self.expire_due().await.map(drop)
    }

    pub(super) async fn keep_house(self) {
        let mut moved = self.moved.subscribe();
        let mut prune_at = self.services.clock.millis() + MINUTE;
        loop {
            let next_expiry = self.expire_due().await.inspect_err(|error| tracing::error!("expiry failed: {error}"));
            let now = self.services.clock.millis();
            if now >= prune_at {
                prune_at = now + HOUR;
                let _ = self.tidy().await.inspect_err(|error| tracing::error!("pruning failed: {error}"));
            }
            // Timers stand still while a laptop sleeps, so no wait is long.
            let wake_at = next_expiry.unwrap_or(None).unwrap_or(Millis::MAX).min(prune_at).min(now + HOUR);
            tokio::select! {
                () = self.stopping.cancelled() => return,
                _ = moved.changed() => {}
                () = tokio::time::sleep(Duration::from_millis((wake_at - now).max(1).unsigned_abs())) => {}
            }
        }
    }

    /// Holds the journal and the exports to their limits.
    pub async fn tidy(&self) -> Result<()> {
        self.journal.prune().await?;
        self.services.exports.prune(&self.services.settings.current(), self.services.clock.millis()).await
    }

    /// Expires what is due, and returns when the next request will be.
    pub(super) async fn expire_due(&self) -> Result<Option<Millis>> {
        let now = self.services.clock.millis();
        let look = move |db: &rusqlite::Connection| {
            let sql = "SELECT min(expires_at) FROM requests WHERE state = 'pending' AND expires_at > ?";
            let next = db.prepare_cached(sql)?.query_row([now], |row| row.get(0))?;
            Ok((store::select(db, "state = 'pending' AND expires_at <= ?", [now])?, next))
        };
        let (due, next) = self.services.db.read(look).await?;
        for request in due {
            self.end_pending(&request.id, State::Expired, expired()).await?;
        }
        Ok(next)
    }
}

pub(super) fn expired() -> Error {
    Error::new(Code::Expired, "Nobody decided on this in time. Nothing was changed.")
}
