//! Which agents a caller may manage. A caller must gain nothing through an agent, so it reaches only those whose tools
//! and news it has itself.

use std::sync::Arc;

use salver_core::gate::STATUS_TOOL;
use salver_core::tool::Call;
use salver_core::{Code, Error, Result};

use crate::Agents;
use crate::file::{Agent, When};
use crate::folder::Entry;
use crate::notepad::NOTEPAD_TOOL;

const ASK_THE_OWNER: &str = "The owner can do this in Salver, under Agents.";

/// Finds an agent that this caller may manage. A broken file is refused, because its tools cannot be known.
pub(super) async fn managed_entry(agents: &Agents, call: &Call, id: &str) -> Result<Arc<Entry>> {
    let entry = agents.entry(id).await?;
    ensure_may_manage(agents, call, entry.agent()?)?;
    Ok(entry)
}

pub(super) fn ensure_may_manage(agents: &Agents, call: &Call, agent: &Agent) -> Result<()> {
    ensure_has_tools(agents, call, &agent.id, &agent.tools)?;
    ensure_has_news(call, &agent.id, agent.when.iter().map(When::server))
}

pub(super) fn ensure_has_tools(agents: &Agents, call: &Call, agent_id: &str, tools: &[String]) -> Result<()> {
    let has = |name: &str| {
        [STATUS_TOOL, NOTEPAD_TOOL].contains(&name)
            || agents.gate.catalog.tool(name).is_some_and(|tool| call.grant.covers_tool(&tool.server, name))
    };
    let lacking: Vec<_> = tools.iter().map(String::as_str).filter(|name| !has(name)).collect();
    if lacking.is_empty() || call.caller.is_owner() {
        return Ok(());
    }
    let message = format!("The agent {agent_id} has tools that the caller does not: {}.", lacking.join(", "));
    Err(Error::new(Code::NotGranted, message).advise(ASK_THE_OWNER))
}

/// An agent is told its news whatever its tools are, so the caller needs the servers of that news too.
pub(super) fn ensure_has_news<'a>(
    call: &Call,
    agent_id: &str,
    mut servers: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let Some(server) = servers.find(|server| !call.grant.covers(server)) else { return Ok(()) };
    let message =
        format!("The agent {agent_id} is told the news of the {server} server, which the caller does not have.");
    Err(Error::new(Code::NotGranted, message).advise(ASK_THE_OWNER))
}
