//! The agents folder: what is in it, changing it, and its history.

mod edit;
mod history;
mod identity;
mod load;
mod revise;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;

use salver_core::caller::Caller;
use salver_core::files::blocking;
use salver_core::{Error, Result, suggest};

pub(crate) use self::edit::FileChange;
pub use self::history::Revision;
pub(crate) use self::identity::Names;
#[cfg(test)]
pub(crate) use self::identity::TABLES;
pub(crate) use self::load::{Entry, LARGEST_FILE, version_of};
use crate::Agents;
use crate::file::Toolset;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct FolderContents {
    pub entries: Vec<Arc<Entry>>,
    /// Why the folder cannot be read.
    pub problem: Option<String>,
}

impl Agents {
    /// Reads the folder as it is now.
    pub(crate) async fn reload(&self) -> FolderContents {
        let mut settled = self.disk_lock.lock().await;
        let before = self.contents.read().clone();
        let (services, known, topics) = (self.services.clone(), before.entries.clone(), self.vocabulary.topics.clone());
        let loaded = match blocking(move || load::load(&services, &known, &topics)).await {
            Ok(entries) => FolderContents { entries, problem: None },
            Err(error) => FolderContents { entries: Vec::new(), problem: Some(error.to_string()) },
        };
        self.publish(loaded, &mut settled).await;
        let contents = self.contents.read().clone();
        if contents != before {
            self.update_grants();
            self.announce_change();
        }
        contents
    }

    /// Finds an agent, after reading the folder afresh.
    pub(crate) async fn entry(&self, id: &str) -> Result<Arc<Entry>> {
        let FolderContents { entries, problem } = self.reload().await;
        entries.iter().find(|entry| entry.id == id.trim()).cloned().ok_or_else(|| {
            let hint = suggest::hint(id, entries.iter().map(|entry| entry.id.as_str()));
            Error { detail: problem, ..Error::not_found(format!("There is no agent {id}.{hint}")) }
        })
    }

    /// Tells the gate each agent's tools. A run keeps those that it started with.
    pub(crate) fn update_grants(&self) {
        let gate = &self.gate;
        let toolset = Toolset { catalog: &gate.catalog, settings: &self.services.settings.current() };
        let (contents, active) = (self.contents.read(), self.active_runs.lock());
        let from_files =
            contents.entries.iter().filter_map(|entry| Some((&entry.id, &entry.parsed.partial.as_ref()?.tools)));
        let running = active.values().filter_map(|run| Some((&run.agent_id, run.tools.as_ref()?)));
        let grants = from_files.chain(running).map(|(id, tools)| (Caller::agent(id).id, toolset.grant(tools)));
        gate.set_agent_grants(grants.collect::<HashMap<_, _>>());
    }
}
