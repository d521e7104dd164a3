//! Who is calling, and what they may reach.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

const OWNER: &str = "owner";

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
    /// Agents that the holder may start.
    pub triggers: Vec<String>,
}

impl Grant {
    pub fn covers(&self, server: &str) -> bool {
        self.servers.iter().any(|granted| granted == server)
    }
}

/// A caller on one connection, which may use less than its whole grant.
#[derive(Debug, Clone)]
pub struct Access {
    pub caller: Caller,
    /// When set, only these servers: `/mcp/{server}`, or `salver stdio --server`.
    pub only: Option<Vec<String>>,
}

impl From<Caller> for Access {
    fn from(caller: Caller) -> Self {
        Self { caller, only: None }
    }
}
