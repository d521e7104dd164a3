//! Desktop notifications, within an allowance, so that no caller can bury the ones that ask for approval.

use std::sync::Arc;

use parking_lot::Mutex;
use salver_core::clock::{HOUR, MINUTE, Millis};
use salver_core::events::Event;
use salver_core::text::clip;
use salver_core::tool::{Call, Output, Query, Traits};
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
    fn take(&self, now: Millis) -> Result<()> {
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

/// Shows a notification on the user's own desktop, right now. It sends nothing to anyone else, and schedules nothing.
/// Use it when the user should look up, such as at the end of long work. At most five a minute and thirty an hour.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SendNotification {
    /// A few words, such as "CRM is up to date".
    #[schemars(length(min = 1))]
    title: String,
    /// One or two sentences of plain text, such as "Three new contacts were added."
    body: String,
}

impl Query<System> for SendNotification {
    const NAME: &str = "System_sendNotification";
    const TITLE: &str = "Show a notification";
    const TRAITS: Traits = Traits { runs_in_rehearsal: false, idempotent: false, ..Traits::READ };

    async fn run(self, system: &System, call: &Call) -> Result<Output> {
        system.allowance.take(call.clock.millis())?;
        // Named first, so that it cannot pass for one of Salver's own.
        let title = format!("{}: {}", call.caller.name, clip(&self.title, 100));
        system.services.events.emit(Event::Notification { title, body: clip(&self.body, 500) });
        Output::json(&match system.host.has_desktop() {
            true => json!({"shown": true}),
            false => {
                json!({"shown": false, "note": "Salver's desktop app is not running. The text is kept in its Activity."})
            }
        })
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
