//! The clock that wakes [`Agents::run_due`] while any schedule exists, and what follows a change of the settings.
//!
//! tokio-cron-scheduler gets one job, every second in UTC, and never a user's expression: it numbers weekdays from 0,
//! freezes a zone's offset when a job is made, and forgets missed times at a restart.

use std::sync::Arc;
use std::time::Duration;

use salver_core::events::Event;
use salver_core::{Error, Result};
use tokio::sync::Notify;
use tokio_cron_scheduler::{Job, JobScheduler};

use crate::Agents;
use crate::settings::AgentSettings;

/// The library waits for the wall clock to pass its last tick, so after the clock is set back it must be started anew.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

impl Agents {
    pub(crate) async fn keep_time(self) {
        let mut events = self.services.events.subscribe(None);
        let (mut clock, mut was_unreadable, ticks) = (None, false, Arc::new(Notify::new()));
        while !self.closing.is_cancelled() {
            let settings = self.services.settings.current();
            let fault = AgentSettings::of(&settings).err();
            let is_news = !std::mem::replace(&mut was_unreadable, fault.is_some());
            if !AgentSettings::is_paused(&settings) {
                log(self.dispatch_queued().await);
            } else if fault.is_none() || settings.paused {
                self.active.lock().values().for_each(|run| run.stop.cancel());
            } else if let Some(fault) = fault.filter(|_| is_news) {
                self.notify("No agent runs until the settings are mended".into(), fault.message);
            }
            self.lull.end();
            log(self.run_due(self.now()).await);
            log(self.set_clock(&mut clock, self.lull.has_schedules(), &ticks).await);
            let settings_change =
                async { while !matches!(events.next().await.event, Event::Settings | Event::Reset) {} };
            let silence = async { while tokio::time::timeout(LONGEST_SILENCE, ticks.notified()).await.is_ok() {} };
            tokio::select! {
                () = silence, if clock.is_some() => log(self.set_clock(&mut clock, false, &ticks).await),
                () = self.closing.cancelled() => {}
                () = self.wake.notified() => {}
                () = settings_change => {}
            }
        }
        log(self.set_clock(&mut clock, false, &ticks).await);
    }

    async fn set_clock(&self, clock: &mut Option<JobScheduler>, wanted: bool, ticks: &Arc<Notify>) -> Result<()> {
        if let Some(mut running) = clock.take_if(|_| !wanted) {
            running.shutdown().await.map_err(Error::internal)?;
        } else if wanted && clock.is_none() {
            let (shared, ticks) = (Arc::downgrade(&self.0), ticks.clone());
            let tick = Job::new_async("* * * * * *", move |_, _| {
                ticks.notify_one();
                let agents = shared.upgrade().map(Agents).filter(|agents| !agents.closing.is_cancelled());
                Box::pin(async move {
                    if let Some(agents) = agents {
                        log(agents.run_due(agents.now()).await);
                    }
                })
            });
            let scheduler = clock.insert(JobScheduler::new().await.map_err(Error::internal)?);
            scheduler.add(tick.map_err(Error::internal)?).await.map_err(Error::internal)?;
            scheduler.start().await.map_err(Error::internal)?;
        }
        Ok(())
    }
}

fn log<T>(outcome: Result<T>) {
    if let Err(error) = outcome {
        tracing::error!("agents' schedules: {error}");
    }
}
