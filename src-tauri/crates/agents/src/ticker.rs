//! The task that calls [`Agents::run_due`] every second while any schedule exists, and that follows the settings.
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

/// The library waits for the wall clock to pass its last tick, so it falls silent when the clock is set back. It is
/// restarted after this long without a tick.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
struct Ticker {
    running: Option<JobScheduler>,
    ticked: Arc<Notify>,
}

impl Ticker {
    async fn start(&mut self, agents: &Agents) -> Result<()> {
        if self.running.is_some() {
            return Ok(());
        }
        let (shared, ticked) = (Arc::downgrade(&agents.0), self.ticked.clone());
        let tick = Job::new_async("* * * * * *", move |_, _| {
            ticked.notify_one();
            let agents = shared.upgrade().map(Agents);
            Box::pin(async move {
                if let Some(agents) = agents
                    && !agents.closing.is_cancelled()
                {
                    log_failure(agents.run_due(agents.now()).await);
                }
            })
        });
        let scheduler = self.running.insert(JobScheduler::new().await.map_err(Error::internal)?);
        scheduler.add(tick.map_err(Error::internal)?).await.map_err(Error::internal)?;
        scheduler.start().await.map_err(Error::internal)
    }

    async fn stop(&mut self) -> Result<()> {
        match self.running.take() {
            Some(mut scheduler) => scheduler.shutdown().await.map_err(Error::internal),
            None => Ok(()),
        }
    }
}

impl Agents {
    pub(crate) async fn follow_schedules(self) {
        let mut events = self.services.events.subscribe(None);
        let mut ticker = Ticker::default();
        let mut were_settings_broken = false;
        while !self.closing.is_cancelled() {
            were_settings_broken = self.obey_settings(were_settings_broken).await;
            self.due_cache.invalidate();
            log_failure(self.run_due(self.now()).await);
            log_failure(if self.due_cache.has_schedules() { ticker.start(&self).await } else { ticker.stop().await });

            let ticked = ticker.ticked.clone();
            let silence = async { while tokio::time::timeout(LONGEST_SILENCE, ticked.notified()).await.is_ok() {} };
            let settings_change =
                async { while !matches!(events.next().await.event, Event::Settings | Event::Reset) {} };
            tokio::select! {
                () = silence, if ticker.running.is_some() => log_failure(ticker.stop().await),
                () = self.closing.cancelled() => {}
                () = self.wake_ticker.notified() => {}
                () = settings_change => {}
            }
        }
        log_failure(ticker.stop().await);
    }

    /// Starts the queued runs, or stops the active ones if the owner has paused. A broken `[agents]` section does
    /// neither, and is reported once. Returns whether that section is broken.
    async fn obey_settings(&self, were_broken: bool) -> bool {
        let settings = self.services.settings.current();
        let fault = AgentSettings::of(&settings).err();
        if !AgentSettings::is_paused(&settings) {
            log_failure(self.dispatch_queued().await);
        } else if fault.is_none() || settings.paused {
            self.active_runs.lock().values().for_each(|run| run.stop.cancel());
        } else if !were_broken && let Some(fault) = &fault {
            self.notify("No agent runs until the settings are mended".into(), fault.message.clone());
        }
        fault.is_some()
    }
}

fn log_failure<T>(outcome: Result<T>) {
    if let Err(error) = outcome {
        tracing::error!("agents' schedules: {error}");
    }
}
