//! Notifications, within an allowance, so that no caller can bury the ones that ask for approval.

use std::sync::Arc;

use parking_lot::Mutex;
use salver_core::clock::{HOUR, MINUTE, Millis};
use salver_core::events::Event;
use salver_core::text::clip;
use salver_core::tool::{Call, Moment, Output, Query, Traits};
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::System;

/// For all callers together: so many within so long.
const LIMITS: [(usize, Millis); 2] = [(5, MINUTE), (30, HOUR)];

#[derive(Clone, Default)]
pub(super) struct Allowance(Arc<Mutex<Vec<Millis>>>);

impl Allowance {
    pub fn take(&self, now: Millis) -> Result<()> {
        let mut sent = self.0.lock();
        sent.retain(|at| (0..HOUR).contains(&(now - at)));
        let wait = |&(most, within): &(usize, Millis)| Some(sent.iter().rev().nth(most - 1)? + within - now);
        if let Some(wait) = LIMITS.iter().filter_map(wait).max().filter(|wait| *wait > 0) {
            let seconds = (wait + 999) / 1000;
            let message = format!(
                "Too many notifications, so this one was not shown. Put them in one, or wait {seconds} seconds."
            );
            return Err(Error::new(Code::Unavailable, message));
        }
        sent.push(now);
        Ok(())
    }
}

/// Shows a notification on the user's desktop, and on their phone if they have chosen that. It reaches nobody else. Use
/// it when the user should look up, such as at the end of long work. With at, it is a reminder, which Salver gives by
/// itself at that time. At most five a minute and thirty an hour.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SendNotification {
    /// A few words, such as "CRM is up to date".
    #[schemars(length(min = 1))]
    title: String,
    /// One or two sentences of plain text, such as "Three new contacts were added."
    body: String,
    /// When to show it, such as 2026-10-27T09:00 in local time. Without it, it is shown at once.
    at: Option<Moment>,
}

impl Query<System> for SendNotification {
    const NAME: &str = "System_sendNotification";
    const TITLE: &str = "Show a notification";
    const TRAITS: Traits = Traits { runs_in_rehearsal: false, idempotent: false, ..Traits::READ };

    async fn run(self, system: &System, call: &Call) -> Result<Output> {
        let (title, body) = (clip(&self.title, 100), clip(&self.body, 500));
        if let Some(at) = self.at {
            let reminder = system.set_reminder(&call.caller, title, body, at.millis()?).await?;
            let note = "If the computer is off or asleep then, it comes when Salver next runs.";
            return Output::json(&json!({"reminderId": reminder.id, "at": reminder.local_time(), "note": note}));
        }
        system.allowance.take(call.clock.millis())?;
        // Named first, so that it cannot pass for one of Salver's own.
        let title = format!("{}: {title}", call.caller.name);
        system.services.events.emit(Event::Notification { title: title.clone(), body: body.clone() });
        let mut answer = json!({"shown": system.host.has_desktop()});
        match system.notify_phone(&title, &body).await {
            Ok(true) => answer["sentToPhone"] = true.into(),
            Ok(false) => {}
            Err(error) => {
                tracing::warn!("a notification did not reach the phone: {error}");
                answer["sentToPhone"] = false.into();
            }
        }
        if answer["shown"] == false && answer["sentToPhone"] != true {
            answer["note"] = "Salver's desktop app is not running. The text is kept in its Activity.".into();
        }
        Output::json(&answer)
    }
}

impl System {
    /// Returns false if the owner has not chosen to get notifications there.
    pub(super) async fn notify_phone(&self, title: &str, body: &str) -> Result<bool> {
        let Some(phone) = self.host.phone() else { return Ok(false) };
        phone.notify(title, body).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_allowance_comes_back_with_time() {
        let allowance = Allowance::default();
        let granted = |now| (0..10).filter(|_| allowance.take(now).is_ok()).count();
        let by_minute: Vec<_> = (0..8).map(|minute| granted(minute * MINUTE)).collect();
        assert_eq!(by_minute, [5, 5, 5, 5, 5, 5, 0, 0]);
        assert!(allowance.take(HOUR - 1500).unwrap_err().message.contains("wait 2 seconds"));
        assert_eq!(granted(HOUR), 5);
    }
}
