//! The `scheduler` server. Through it no caller gains a tool: it reaches only agents whose tools are within its own.

mod change;
mod jobs;
mod lookup;
mod trigger;

use std::sync::Arc;

use salver_core::gate::STATUS_TOOL;
use salver_core::server::{About, Server};
use salver_core::tool::{Call, Tool, Toolbox};
use salver_core::undo::{Undoer, undoer};
use salver_core::{Code, Error, Result};

use crate::file::{Agent, Toolset, When};
use crate::{Agents, SERVER};

impl Server for Agents {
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

impl Agents {
    /// An agent is told its news whatever its tools, so that is part of what it can read.
    fn ensure_may_reach(&self, call: &Call, agent: &Agent) -> Result<()> {
        self.ensure_within(call, &agent.id, &agent.tools)?;
        ensure_may_hear(call, &agent.id, agent.when.iter().map(When::server))
    }

    fn ensure_within(&self, call: &Call, agent_id: &str, tools: &[String]) -> Result<()> {
        let toolset = Toolset { catalog: &self.gate()?.catalog, settings: &self.services.settings.current() };
        let has = |name: &str| {
            name == STATUS_TOOL || toolset.server_of(name).is_some_and(|server| call.grant.covers_tool(&server, name))
        };
        let beyond: Vec<_> = tools.iter().map(String::as_str).filter(|name| !has(name)).collect();
        if beyond.is_empty() || call.caller.is_owner() {
            return Ok(());
        }
        let message = format!(
            "The agent {agent_id} has tools that you do not: {}. The owner can do this in Salver, under Agents.",
            beyond.join(", ")
        );
        Err(Error::new(Code::NotGranted, message))
    }
}

fn ensure_may_hear<'a>(call: &Call, agent_id: &str, mut servers: impl Iterator<Item = &'a str>) -> Result<()> {
    let Some(server) = servers.find(|server| !call.grant.covers(server)) else { return Ok(()) };
    let message = format!(
        "The agent {agent_id} is told the news of the {server} server, which you do not have. The owner can do this in \
         Salver, under Agents."
    );
    Err(Error::new(Code::NotGranted, message))
}
