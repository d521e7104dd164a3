//! Every caller's reminders, for the owner.

use salver_api::{Routes, endpoints};
use salver_core::Result;
use salver_core::caller::Caller;
use salver_core::journal::OwnerChange;
use salver_core::tool::{Output, Plan};
use serde_json::json;

use super::{Reminder, delete, find, visible_to};
use crate::{ID, System};

endpoints! {
    /// Soonest first.
    ListReminders = GET "/reminders" -> Vec<Reminder>;
    /// It works while the server is switched off too.
    CancelReminder = DELETE "/reminders/{id}" (id: String) -> Reminder;
}

pub(crate) fn routes(system: System) -> Routes {
    Routes::with(system)
        .serve(async |system, ListReminders {}| system.services.db.read(|db| visible_to(db, &Caller::owner())).await)
        .serve_signed(async |system, owner, CancelReminder { id }| cancel(&system, id, owner.signature()).await)
        .finish()
}

async fn cancel(system: &System, id: String, by: String) -> Result<Reminder> {
    let now = system.services.clock.millis();
    let cancel = move |db: &rusqlite::Transaction| {
        let reminder = find(db, &Caller::owner(), &id)?;
        delete(db, &reminder.id)?;
        let arguments = json!({"reminderId": reminder.id});
        let plan = Plan::new(arguments.clone(), reminder.preview("Cancel a reminder"));
        let change =
            OwnerChange { server: ID, name: "cancel_reminder", arguments, plan, output: Output::default(), by };
        Ok((change.record(db, now)?, reminder))
    };
    let (recorded, reminder) = system.services.db.write(cancel).await?;
    system.services.events.emit(recorded);
    system.reminders_changed();
    Ok(reminder)
}
