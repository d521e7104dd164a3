//! The agents folder: what is in it, changing it, and its history.

mod edit;
mod history;
mod load;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;

use salver_core::caller::Caller;
use salver_core::files::blocking;
use salver_core::{Error, Result, suggest};

pub(crate) use self::edit::FileChange;
pub use self::history::Revision;
pub(crate) use self::load::{Entry, LARGEST_FILE, version_of};
use crate::Agents;
use crate::file::Toolset;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Loaded {
    pub entries: Vec<Arc<Entry>>,
    /// Why the folder cannot be read.
    pub problem: Option<String>,
}

impl Agents {
    /// Reads the folder as it is now.
    pub(crate) async fn reload(&self) -> Loaded {
        let _disk = self.disk.lock().await;
        let (services, before) = (self.services.clone(), self.loaded.read().clone());
        let known = before.entries.clone();
        let topics = self.vocabulary.topics.clone();
        let loaded = match blocking(move || load::load(&services, &known, &topics)).await {
            Ok(entries) => Loaded { entries, problem: None },
            Err(error) => Loaded { entries: Vec::new(), problem: Some(error.to_string()) },
        };
        if loaded != before {
            *self.loaded.write() = loaded.clone();
            self.lend_grants();
            self.changed();
        }
        loaded
    }

    /// The agent as its file is now.
    pub(crate) async fn entry(&self, id: &str) -> Result<Arc<Entry>> {
        let Loaded { entries, problem } = self.reload().await;
        entries.iter().find(|entry| entry.id == id.trim()).cloned().ok_or_else(|| {
            let hint = suggest::hint(id, entries.iter().map(|entry| entry.id.as_str()));
            Error { detail: problem, ..Error::not_found(format!("There is no agent {id}.{hint}")) }
        })
    }

    /// Tells the gate each agent's tools. A run keeps those that it started with.
    pub(crate) fn lend_grants(&self) {
        let Ok(gate) = self.gate() else { return };
        let toolset = Toolset { catalog: &gate.catalog, settings: &self.services.settings.current() };
        let (loaded, active) = (self.loaded.read(), self.active.lock());
        let filed = loaded.entries.iter().filter_map(|entry| Some((&entry.id, &entry.reading.partial.as_ref()?.tools)));
        let running = active.values().filter_map(|run| Some((&run.agent_id, run.tools.as_ref()?)));
        let grants = filed.chain(running).map(|(id, tools)| (Caller::agent(id).id, toolset.grant(tools)));
        gate.set_agent_grants(grants.collect::<HashMap<_, _>>());
    }
}
