//! The servers that the host offers, in a stable order.

use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use serde_json::Value;

use crate::events::{Event, Events};
use crate::server::{About, Readiness, Server};
use crate::settings::{Policy, Values};
use crate::tool::validate::Validator;
use crate::tool::{Tool, ToolSpec};
use crate::{Error, Result, suggest};

pub struct Listed {
    pub about: About,
    pub server: Arc<dyn Server>,
    pub tools: Vec<Arc<ListedTool>>,
}

impl Listed {
    pub fn readiness(&self, settings: &Values) -> Readiness {
        match self.server.readiness(settings) {
            Readiness::Ready if settings.disabled_servers.contains(&self.about.id) => Readiness::Off,
            readiness => readiness,
        }
    }
}

/// A tool in the catalog. Only the gate can run it.
pub struct ListedTool {
    pub server: String,
    pub(crate) tool: Arc<dyn Tool>,
    /// The validator is compiled on first use, so that start-up does not pay for every tool.
    validator: OnceLock<Result<Validator>>,
}

impl ListedTool {
    pub(crate) fn new(server: &str, tool: Arc<dyn Tool>) -> Arc<Self> {
        Arc::new(Self { server: server.to_owned(), tool, validator: OnceLock::new() })
    }

    pub fn spec(&self) -> &ToolSpec {
        self.tool.spec()
    }

    pub fn policy(&self, settings: &Values) -> Policy {
        settings.policy.get(&self.spec().name).copied().unwrap_or(self.spec().traits.effect.default_policy())
    }

    pub(crate) fn validate(&self, mut arguments: Value) -> Result<Value> {
        for name in self.tool.scalars() {
            if let Some(given) = arguments.get_mut(name).filter(|given| given.is_number() || given.is_boolean()) {
                *given = given.to_string().into();
            }
        }
        let validator = self.validator.get_or_init(|| Validator::new(&self.spec().name, self.tool.accepts()));
        validator.as_ref().map_err(Clone::clone)?.check(self.spec(), arguments)
    }
}

#[derive(Clone)]
pub struct Catalog {
    servers: Arc<RwLock<Vec<Arc<Listed>>>>,
    events: Events,
}

impl Catalog {
    pub(crate) fn new(events: Events) -> Self {
        Self { servers: Arc::default(), events }
    }

    /// Adds a server, or replaces the one with its id.
    pub fn insert(&self, server: Arc<dyn Server>) {
        let about = server.about();
        let tools = server.tools().into_iter().map(|tool| ListedTool::new(&about.id, tool)).collect();
        let listed = Arc::new(Listed { about, server, tools });
        let mut servers = self.servers.write();
        match servers.iter_mut().find(|old| old.about.id == listed.about.id) {
            Some(old) => *old = listed,
            None => servers.push(listed),
        }
        self.events.emit(Event::Catalog);
    }

    pub fn remove(&self, id: &str) {
        self.servers.write().retain(|listed| listed.about.id != id);
        self.events.emit(Event::Catalog);
    }

    pub fn servers(&self) -> Vec<Arc<Listed>> {
        self.servers.read().clone()
    }

    pub fn server(&self, id: &str) -> Result<Arc<Listed>> {
        let servers = self.servers.read();
        servers.iter().find(|listed| listed.about.id == id).cloned().ok_or_else(|| {
            let ids: Vec<_> = servers.iter().map(|listed| listed.about.id.as_str()).collect();
            let hint = suggest::hint(id, ids.iter().copied());
            Error::not_found(format!("There is no server {id}.{hint} The servers are: {}.", ids.join(", ")))
        })
    }

    pub fn tool(&self, name: &str) -> Option<Arc<ListedTool>> {
        self.servers.read().iter().flat_map(|listed| &listed.tools).find(|tool| tool.spec().name == name).cloned()
    }

    /// The ids of the servers that are set up, including those that are switched off.
    pub fn configured_ids(&self, settings: &Values) -> Vec<String> {
        let servers = self.servers.read();
        let set_up = servers.iter().filter(|listed| listed.server.readiness(settings) == Readiness::Ready);
        set_up.map(|listed| listed.about.id.clone()).collect()
    }
}
