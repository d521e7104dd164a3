//! The `system` server: the clock, the calendar, ids, notifications and reminders. Models are poor at all of them.

mod calendar;
mod clock;
mod notify;
mod pattern;
pub mod reminders;
mod uuids;
mod zones;

use std::sync::Arc;

use salver_core::caller::Caller;
use salver_core::server::{About, Server};
use salver_core::tool::{Tool, Toolbox};
use salver_core::undo::{Undoer, undoer};
use salver_core::{Result, Services};
use salver_module::{Module, Parts, Surroundings};
use tokio::sync::Notify;

const ID: &str = "system";

pub const MODULE: Module = Module {
    schema: Some(reminders::SCHEMA),
    carried: reminders::CARRIED,
    ..Module::new(|services, host| {
        let (allowance, new_reminders) = Default::default();
        let system = System { services: services.clone(), host: host.clone(), allowance, new_reminders };
        Ok(Parts {
            servers: vec![Arc::new(system.clone())],
            people: Some(Arc::new(system.clone())),
            routes: reminders::api::routes(system.clone()),
            start: Some(Box::new(move |stop| {
                tokio::spawn(stop.run_until_cancelled_owned(system.deliver_reminders()));
            })),
            ..Parts::default()
        })
    })
};

#[derive(Clone)]
pub struct System {
    services: Services,
    host: Arc<dyn Surroundings>,
    allowance: notify::Allowance,
    new_reminders: Arc<Notify>,
}

impl Server for System {
    fn about(&self) -> About {
        About {
            id: ID.into(),
            title: "Time and notifications".into(),
            description: "Tells the time, does calendar arithmetic, makes ids, and notifies and reminds you.".into(),
            instructions: "Never work out dates, time zones or epochs yourself: use the System_ tools.".into(),
        }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone()))
            .query::<uuids::GenerateUuid>()
            .query::<clock::GetTimeAsFormat>()
            .query::<clock::ConvertToEpoch>()
            .query::<clock::ConvertTimeZone>()
            .query::<calendar::AddToEpoch>()
            .query::<calendar::GetTimeBetween>()
            .query::<notify::SendNotification>()
            .query::<reminders::tools::ListReminders>()
            .action::<reminders::tools::CancelReminder>()
            .finish()
    }

    fn change_caller(&self, db: &rusqlite::Connection, old: &Caller, new: &Caller) -> Result<()> {
        reminders::change_caller(db, old, new)
    }

    fn undoer(&self) -> Option<Arc<dyn Undoer>> {
        Some(undoer::<reminders::Reminder, Self>(Arc::new(self.clone())))
    }
}
