//! The life of the link to Telegram: it follows the settings, polls for taps, and waits out trouble.

use std::time::Duration;

use salver_core::events::{Event, Subscription};
use salver_core::gate::Gate;
use salver_remote::FaultKind;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::bot::{Bot, Failure, Update};
use crate::health::{Health, Part};
use crate::{Telegram, store, taps};

const LONG_POLL: Duration = Duration::from_secs(30);
/// Keeps Salver from spinning on a server that answers an empty poll at once.
const SHORTEST_POLL: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const FAREWELL: Duration = Duration::from_secs(10);

/// The link while the settings name one bot.
pub struct Relay<'a> {
    pub telegram: &'a Telegram,
    pub gate: &'a Gate,
    pub bot: &'a Bot,
}

pub async fn run(telegram: &Telegram, gate: &Gate) {
    loop {
        let mut events = telegram.services.events.subscribe(None);
        let bot = telegram.bot().await;
        telegram.change_health(|health| *health = Health::default());
        match bot {
            Ok(Some(bot)) => Relay { telegram, gate, bot: &bot }.run(events).await,
            Ok(None) => while !concerns_settings(&events.next().await.event) {},
            // A keychain that is unlocked, or a file that is mended, causes no event.
            Err(error) => {
                telegram.report(Part::Receiving, Some(&error.to_string()));
                let change = async { while !concerns_settings(&telegram.next_event(&mut events).await) {} };
                let _ = timeout(LONGEST_WAIT, change).await;
            }
        }
    }
}

impl Telegram {
    /// A fresh reading of the token counts as a change of the settings, so a code is never for a bot that is not polled.
    async fn next_event(&self, events: &mut Subscription) -> Event {
        tokio::select! {
            next = events.next() => next.event,
            () = self.state.token_read.notified() => Event::Settings,
        }
    }
}

fn concerns_settings(event: &Event) -> bool {
    matches!(event, Event::Settings | Event::Reset)
}

impl Relay<'_> {
    /// Returns when the bot must be reached in another way, or is no longer the one in the settings.
    async fn run(&self, events: Subscription) {
        let is_same_bot = tokio::select! {
            is_same_bot = self.follow(events) => is_same_bot,
            () = self.receive() => true,
            () = self.keep_sending() => true,
        };
        if !is_same_bot {
            let take_back = async {
                store::void_all(&self.telegram.services.db).await?;
                self.edit_messages().await
            };
            if !matches!(timeout(FAREWELL, take_back).await, Ok(Ok(_))) {
                tracing::warn!("some buttons stay in Telegram, and decide nothing");
            }
        }
    }

    /// Passes on what may outdate a message, until the settings reach the bot in another way. Returns whether they then
    /// still name this bot.
    async fn follow(&self, mut events: Subscription) -> bool {
        loop {
            let event = self.telegram.next_event(&mut events).await;
            if concerns_settings(&event) {
                match self.telegram.bot().await {
                    Ok(Some(now)) if now.is_reached_like(self.bot) => {}
                    Ok(Some(now)) => return now.id == self.bot.id,
                    Ok(None) | Err(_) => return false,
                }
            }
            if concerns_settings(&event) || matches!(event, Event::Approval { .. }) {
                self.telegram.state.outdated.notify_one();
            }
        }
    }

    /// Returns when the token has been replaced in a place that causes no event, such as a file.
    async fn receive(&self) {
        // An update is confirmed only by the poll after it, so one that a crash cut short comes again. The offset is
        // forgotten once it has served, because after a quiet week Telegram numbers updates afresh.
        let (mut offset, mut wait, mut backoff) = (None, Duration::ZERO, Backoff::default());
        loop {
            let started = Instant::now();
            match self.poll(offset, wait).await {
                Ok((updates, next)) => {
                    self.telegram.report(Part::Receiving, None);
                    // Two programs that poll one bot cut each other's polls short, but each one's quick polls work.
                    if wait == LONG_POLL {
                        backoff = Backoff::default();
                    }
                    if updates.is_empty() && wait == LONG_POLL {
                        sleep_until(started + SHORTEST_POLL).await;
                    }
                    self.handle(updates).await;
                    (offset, wait) = (next, LONG_POLL);
                }
                Err(failure) => {
                    self.telegram.report(Part::Receiving, Some(&failure.fault.message));
                    backoff.wait(&failure).await;
                    if failure.fault.kind == FaultKind::WrongPassword
                        && matches!(self.telegram.bot().await, Ok(Some(now)) if !now.is_reached_like(self.bot))
                    {
                        return;
                    }
                    // A poll that does not wait shows at once whether the trouble is over.
                    wait = Duration::ZERO;
                }
            }
        }
    }

    async fn poll(&self, offset: Option<i64>, wait: Duration) -> Result<(Vec<Update>, Option<i64>), Failure> {
        if self.telegram.health().username.is_none() {
            let username = self.bot.username().await?;
            // Only now is the token known to be a real one, so a slip in typing it unpairs nobody.
            self.unpair_from_other_bots().await?;
            store::forget_other_bots(&self.telegram.services.db, self.bot.id).await?;
            self.telegram.change_health(|health| health.username = Some(username));
        }
        self.bot.updates(offset, wait).await
    }

    async fn handle(&self, mut updates: Vec<Update>) {
        // Taps pile up while the computer sleeps. Someone who approved and then thought better of it must not be
        // overruled by the order of arrival.
        updates.sort_by_key(|update| !update.tap.as_ref().is_some_and(taps::is_denial));
        for Update { message, tap } in updates {
            if let Some(tap) = tap {
                self.handle_tap(&tap).await;
            } else if let Some(message) = message
                && let Err(error) = self.handle_message(message).await
            {
                tracing::warn!("a message to the Telegram bot was not answered: {error}");
            }
        }
    }

    async fn keep_sending(&self) {
        let (mut backoff, mut told_of_more) = (Backoff::default(), Vec::new());
        loop {
            let pass = async {
                let blocked = self.edit_messages().await?;
                self.send_cards(blocked, &mut told_of_more).await
            };
            if let Err(failure) = pass.await {
                self.telegram.report(Part::Sending, Some(&failure.fault.message));
                backoff.wait(&failure).await;
                continue;
            }
            self.telegram.report(Part::Sending, None);
            backoff = Backoff::default();
            let outdated = self.telegram.state.outdated.notified();
            if self.telegram.health().problems.keys().any(|part| matches!(part, Part::Person(_))) {
                let _ = timeout(LONGEST_WAIT, outdated).await;
            } else {
                outdated.await;
            }
        }
    }
}

#[derive(Default)]
struct Backoff(Duration);

impl Backoff {
    async fn wait(&mut self, failure: &Failure) {
        self.0 = (self.0 * 2).clamp(Duration::from_secs(1), LONGEST_WAIT);
        sleep(self.0.max(failure.retry_after.unwrap_or_default())).await;
    }
}
