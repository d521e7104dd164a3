//! Who is calling, and what they may reach.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

// A caller is stored by its id alone. Only the constructors below know how an id is spelt.
const OWNER: &str = "owner";
const AGENT_PREFIX: &str = "agent:";
const REHEARSAL_SUFFIX: &str = ":rehearsal";

/// The name and id of the built-in client behind a bare `salver stdio`.
pub const STDIO: &str = "stdio";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum CallerKind {
    /// The person at the window or the command line.
    Owner,
    /// The built-in client behind a bare `salver stdio`.
    Stdio,
    /// An app that holds a credential.
    Client,
    Agent {
        agent_id: String,
    },
    /// An agent while it rehearses. The gate plans this caller's changes and applies none.
    Rehearsal {
        agent_id: String,
    },
}

/// Who makes a call. A credential establishes this, never what a client says about itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Caller {
    pub id: String,
    pub name: String,
    kind: CallerKind,
}

impl Caller {
    /// The owner's calls pass the same gate as everyone's.
    pub fn owner() -> Self {
        Self { id: OWNER.into(), name: "You".into(), kind: CallerKind::Owner }
    }

    pub fn stdio() -> Self {
        Self { id: STDIO.into(), name: STDIO.into(), kind: CallerKind::Stdio }
    }

    /// An agent is one caller across all its runs. No client can pass for it, since a client's name holds no parenthesis.
    pub fn agent(agent_id: &str) -> Self {
        let kind = CallerKind::Agent { agent_id: agent_id.into() };
        Self { id: format!("{AGENT_PREFIX}{agent_id}"), name: format!("{agent_id} (agent)"), kind }
    }

    pub fn rehearsal(agent_id: &str) -> Self {
        let kind = CallerKind::Rehearsal { agent_id: agent_id.into() };
        Self {
            id: format!("{AGENT_PREFIX}{agent_id}{REHEARSAL_SUFFIX}"),
            name: format!("{agent_id} (rehearsal)"),
            kind,
        }
    }

    /// Reads a caller back from the id and name under which it was stored.
    pub fn from_stored(id: String, name: String) -> Self {
        let kind = match id.strip_prefix(AGENT_PREFIX) {
            Some(rest) => match rest.strip_suffix(REHEARSAL_SUFFIX) {
                Some(agent_id) => CallerKind::Rehearsal { agent_id: agent_id.into() },
                None => CallerKind::Agent { agent_id: rest.into() },
            },
            None if id == OWNER => CallerKind::Owner,
            None if id == STDIO => CallerKind::Stdio,
            None => CallerKind::Client,
        };
        Self { id, name, kind }
    }

    /// Reads the columns `caller_id` and `caller_name`.
    pub(crate) fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        Ok(Self::from_stored(row.get("caller_id")?, row.get("caller_name")?))
    }

    pub fn kind(&self) -> &CallerKind {
        &self.kind
    }

    /// The agent that this caller is, or rehearses.
    pub fn agent_id(&self) -> Option<&str> {
        match &self.kind {
            CallerKind::Agent { agent_id } | CallerKind::Rehearsal { agent_id } => Some(agent_id),
            CallerKind::Owner | CallerKind::Stdio | CallerKind::Client => None,
        }
    }

    pub fn is_rehearsal(&self) -> bool {
        matches!(self.kind, CallerKind::Rehearsal { .. })
    }

    /// True for a rehearsal too.
    pub fn is_agent(&self) -> bool {
        self.agent_id().is_some()
    }

    pub fn is_owner(&self) -> bool {
        self.kind == CallerKind::Owner
    }
}

/// The kind always follows from the id, so the two cannot disagree, and JSON without a kind still reads.
impl<'de> Deserialize<'de> for Caller {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Stored {
            id: String,
            name: String,
        }
        let Stored { id, name } = Stored::deserialize(deserializer)?;
        Ok(Self::from_stored(id, name))
    }
}

/// What a caller may use. It is a fixed list, so setting up a new server widens no grant.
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
    /// When set, the connection reaches only these servers. They come from `/mcp/{server}` or `salver stdio --server`.
    pub only: Option<Vec<String>>,
    /// Whether `only` also narrows the grant that tools see. It does for a relay, whose model cannot reach the other
    /// servers. It does not for a token, whose holder could just as well connect to `/mcp`.
    pub is_binding: bool,
}

impl From<Caller> for Access {
    fn from(caller: Caller) -> Self {
        Self { caller, only: None, is_binding: false }
    }
}

#[test]
fn every_kind_of_caller_reads_back_from_its_stored_id() {
    for caller in [Caller::owner(), Caller::stdio(), Caller::agent("crm"), Caller::rehearsal("crm")] {
        let stored = serde_json::json!({"id": caller.id, "name": caller.name});
        assert_eq!(serde_json::from_value::<Caller>(stored).unwrap(), caller);
    }
    assert_eq!(Caller::rehearsal("crm").id, "agent:crm:rehearsal");
    assert_eq!(*Caller::from_stored("cli_7k2m".into(), "owner".into()).kind(), CallerKind::Client);
}
