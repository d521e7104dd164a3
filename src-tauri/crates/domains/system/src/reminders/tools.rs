//! The tools with which a caller sees and cancels its own reminders.

use salver_core::caller::Caller;
use salver_core::tool::{Action, Applied, Call, Output, Plan, Query, Settled, Traits};
use salver_core::undo::{Reversal, Undo};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Reminder, delete, find, visible_to};
use crate::System;

/// Lists the reminders that you set with System_sendNotification and that are still waiting, soonest first.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListReminders {}

impl Query<System> for ListReminders {
    const NAME: &str = "System_listReminders";
    const TITLE: &str = "List reminders";
    // A reminder may repeat what its caller had read in a mail.
    const TRAITS: Traits = Traits::READ.quoting_outsiders();

    async fn run(self, system: &System, call: &Call) -> Result<Output> {
        let caller = call.caller.clone();
        let waiting = system.services.db.read(move |db| visible_to(db, &caller)).await?;
        let shown =
            |it: &Reminder| json!({"reminderId": it.id, "at": it.local_time(), "title": it.title, "body": it.body});
        let reminders: Vec<_> = waiting.iter().map(shown).collect();
        Ok(Output::json(&json!({"reminders": reminders}))?.empty_if(waiting.is_empty()))
    }
}

/// Cancels one of your reminders. To move one, cancel it and set another.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CancelReminder {
    /// Such as rem_7k2m9x4qtb3c.
    reminder_id: String,
}

impl Action<System> for CancelReminder {
    const NAME: &str = "System_cancelReminder";
    const TITLE: &str = "Cancel a reminder";
    const TRAITS: Traits = Traits::WRITE;
    type Change = Reminder;

    async fn plan(self, system: &System, call: &Call) -> Result<Plan<Reminder>> {
        let caller = call.caller.clone();
        let reminder = system.services.db.read(move |db| find(db, &caller, &self.reminder_id)).await?;
        Ok(reminder.into_plan(Self::TITLE))
    }

    async fn apply(reminder: Reminder, system: &System, _: &Call) -> Result<Applied> {
        let id = reminder.id.clone();
        if !system.services.db.write(move |db| delete(db, &id)).await? {
            return Err(Error::conflict("The reminder has just been given."));
        }
        system.reminders_changed();
        reminder.cancelled()
    }

    async fn settle(reminder: Reminder, system: &System, _: &Call) -> Result<Settled> {
        Ok(if reminder.is_waiting(system).await? {
            Settled::NotApplied
        } else {
            Settled::Applied(reminder.cancelled()?)
        })
    }
}

/// If its time has passed meanwhile, it is given at once.
impl Undo<System> for Reminder {
    type Change = Self;

    async fn plan(self, _: &System, _: &Call) -> Result<Reversal<Self>> {
        Ok(Reversal::Ready(self.into_plan("Set a reminder again")))
    }

    async fn apply(reminder: Self, system: &System, _: &Call) -> Result<Applied> {
        system.services.db.write(move |db| reminder.insert(db)).await?;
        system.reminders_changed();
        Ok(Output::default().into())
    }

    async fn settle(reminder: Self, system: &System, _: &Call) -> Result<Settled> {
        let is_back = reminder.is_waiting(system).await?;
        Ok(if is_back { Settled::Applied(Output::default().into()) } else { Settled::NotApplied })
    }
}

impl Reminder {
    fn into_plan(self, title: &str) -> Plan<Self> {
        let (key, label) = (format!("reminder:{}", self.id), format!("reminder {}", self.id));
        Plan::new(self.clone(), self.preview(title)).target(key, label, None)
    }

    fn cancelled(&self) -> Result<Applied> {
        Applied::undoable(Output::json(&json!({"cancelled": self.id}))?, self)
    }

    async fn is_waiting(&self, system: &System) -> Result<bool> {
        let all = system.services.db.read(|db| visible_to(db, &Caller::owner())).await?;
        Ok(all.iter().any(|other| other.id == self.id))
    }
}
