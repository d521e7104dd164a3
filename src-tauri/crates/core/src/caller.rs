//! Who is calling, and what they may reach.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

const OWNER: &str = "owner";
const AGENT: &str = "agent:";
const REHEARSAL: &str = ":rehearsal";

/// The name and id of the built-in client behind a bare `salver stdio`.
pub const STDIO: &str = "stdio";

/// Established by a credential, never by what a client says about itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Caller {
    pub id: String,
    pub name: String,
}

impl Caller {
    /// The person at the window or the command line. Their calls pass the same gate.
    pub fn owner() -> Self {
        Self { id: OWNER.into(), name: "You".into() }
    }

    pub fn stdio() -> Self {
        Self { id: STDIO.into(), name: STDIO.into() }
    }

    /// One caller across all its runs. No client's name can hold a parenthesis.
    pub fn agent(id: &str) -> Self {
        Self { id: format!("{AGENT}{id}"), name: format!("{id} (agent)") }
    }

    /// An agent while it rehearses. The gate applies no change of this caller's.
    pub fn rehearsal(agent_id: &str) -> Self {
        Self { id: format!("{AGENT}{agent_id}{REHEARSAL}"), name: format!("{agent_id} (rehearsal)") }
    }

    /// The agent that this caller is, or rehearses.
    pub fn agent_id(&self) -> Option<&str> {
        self.id.strip_prefix(AGENT).map(|id| id.trim_end_matches(REHEARSAL))
    }

    pub fn is_rehearsal(&self) -> bool {
        self.is_agent() && self.id.ends_with(REHEARSAL)
    }

    pub fn is_agent(&self) -> bool {
        self.id.starts_with(AGENT)
    }

    pub fn is_owner(&self) -> bool {
        self.id == OWNER
    }

    pub fn is_built_in(&self) -> bool {
        self.is_owner() || self.id == STDIO
    }
}

/// A fixed list: setting up a new server widens no grant.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Grant {
    pub servers: Vec<String>,
    /// When set, only these tools of those servers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub tools: Option<Vec<String>>,
    /// When true, only the tools that change no user data.
    #[serde(default, rename = "readOnly", skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub read_only: bool,
    /// Agents that the holder may start.
    pub triggers: Vec<String>,
}

impl Grant {
    pub fn covers(&self, server: &str) -> bool {
        self.servers.iter().any(|granted| granted == server)
    }

    pub fn covers_tool(&self, server: &str, name: &str) -> bool {
        self.covers(server) && self.names(name)
    }

    pub(crate) fn names(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|granted| granted == tool))
    }
}

/// A caller on one connection, which may use less than its whole grant.
#[derive(Debug, Clone)]
pub struct Access {
    pub caller: Caller,
    /// When set, only these servers: `/mcp/{server}`, or `salver stdio --server`.
    pub only: Option<Vec<String>>,
    /// Whether `only` narrows the grant too. A token's holder could just as well use `/mcp`; a relay's model could not.
    pub is_binding: bool,
}

impl From<Caller> for Access {
    fn from(caller: Caller) -> Self {
        Self { caller, only: None, is_binding: false }
    }
}
