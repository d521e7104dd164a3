//! The `scheduler` server, whose tools list, create, pause and start agents.

mod change;
mod jobs;
mod lookup;
mod reach;
mod trigger;

use std::sync::{Arc, Weak};

use salver_core::server::{About, Server};
use salver_core::tool::{Tool, Toolbox};
use salver_core::undo::{Undoer, undoer};
use salver_core::{Code, Error, Result};

use crate::{Agents, SERVER, Shared};

/// The gate owns this server and [`Agents`] owns the gate, so the reference back is weak.
#[derive(Clone)]
pub struct Scheduler(Weak<Shared>);

impl Scheduler {
    pub fn new(agents: &Agents) -> Self {
        Self(Arc::downgrade(&agents.0))
    }

    pub(crate) fn agents(&self) -> Result<Agents> {
        self.0.upgrade().map(Agents).ok_or_else(|| Error::new(Code::Unavailable, "Salver is stopping."))
    }
}

impl Server for Scheduler {
    fn about(&self) -> About {
        About {
            id: SERVER.into(),
            title: "Agents and schedules".into(),
            description: "Lists your agents and their runs, and asks you before it creates, starts or deletes one.".into(),
            instructions: "A job is an agent: a prompt and a list of tools that a model carries out unattended, on a \
                           schedule or on demand. Each run costs the owner money. You can reach only agents whose tools \
                           you have yourself."
                .into(),
        }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone()))
            .query::<lookup::ListJobs>()
            .query::<lookup::ListRuns>()
            .query::<lookup::GetRun>()
            .action::<jobs::PauseJob>()
            .action::<jobs::CreateJob>()
            .action::<jobs::ResumeJob>()
            .action::<jobs::DeleteJob>()
            .action::<trigger::TriggerAgent>()
            .finish()
    }

    fn undoer(&self) -> Option<Arc<dyn Undoer>> {
        Some(undoer::<change::JobChange, _>(Arc::new(self.clone())))
    }
}
