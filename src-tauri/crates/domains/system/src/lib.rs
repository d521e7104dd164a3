//! The `system` server: the clock, the calendar, ids and notifications. Models are poor at all of them.

mod calendar;
mod clock;
mod notify;
mod pattern;
mod uuids;
mod zones;

use std::sync::Arc;

use salver_core::Services;
use salver_core::server::{About, Server};
use salver_core::tool::{Tool, Toolbox};
use salver_module::{Module, Parts, Surroundings};

pub const MODULE: Module = Module::new(|services, host| {
    let system = System { services: services.clone(), host: host.clone(), allowance: notify::Allowance::default() };
    Ok(Parts { servers: vec![Arc::new(system)], ..Parts::default() })
});

#[derive(Clone)]
pub struct System {
    services: Services,
    host: Arc<dyn Surroundings>,
    allowance: notify::Allowance,
}

impl Server for System {
    fn about(&self) -> About {
        About {
            id: "system".into(),
            title: "Time and notifications".into(),
            description: "Tells the time, does calendar arithmetic, makes ids and shows you notifications.".into(),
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
            .finish()
    }
}
