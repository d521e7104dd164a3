//! Which records belong to which file. Records are kept under an agent's id, so they move when the id in its file
//! changes, whoever changed it and even if Salver was closed. A new agent gets none of a deleted one's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use salver_core::clock::Millis;
use salver_core::gate::Gate;
use salver_core::{Error, Result};

use super::{Entry, FolderContents};
use crate::Agents;
use crate::file::Severity;
use crate::store::runs::{self, IS_OPEN};
use crate::store::states::{self, State};

/// The tables, beside `runs`, whose rows follow an agent's id and end with the agent.
pub(crate) const TABLES: [&str; 3] = ["agent_states", "agent_cursors", "agent_notepads"];

/// Each file's path and id, and whether that id could be read from its header.
pub(crate) type Names = Vec<(PathBuf, String, bool)>;

impl Agents {
    /// Makes `loaded` the folder's contents, together with any move of records that it calls for. `settled` are the
    /// names for which nothing is left to move.
    pub(super) async fn publish(&self, loaded: FolderContents, settled: &mut Names) {
        let folder = self.services.agents_folder();
        let name = |entry: &Arc<Entry>| (folder.join(&entry.file), entry.id.clone(), entry.holds_its_id());
        let names: Names = loaded.entries.iter().map(name).collect();
        if names == *settled {
            *self.contents.write() = loaded;
            return;
        }
        // It has a task of its own, so that a caller who leaves cannot keep the gate from learning of moved rules.
        let is_settled = tokio::spawn(self.clone().settle(folder, loaded)).await.unwrap_or_default();
        *settled = if is_settled { names } else { Names::new() };
    }

    /// Returns whether every agent has the id that its file gives it.
    async fn settle(self, folder: PathBuf, mut loaded: FolderContents) -> bool {
        let before = self.contents.read().entries.clone();
        let (agents, mut contents) = (self.clone(), loaded.clone());
        // Schedules are scanned on the writer's thread too, so no scan sees the new ids without their records.
        let settle = move |db: &rusqlite::Transaction| {
            let outcome = move_records(db, &agents.gate, &folder, &mut contents.entries, agents.now())?;
            *agents.contents.write() = contents;
            Ok(outcome)
        };
        match self.services.db.write(settle).await {
            Ok(Outcome { has_renamed, is_waiting }) => {
                if has_renamed {
                    if let Err(error) = self.gate.reload_callers().await {
                        tracing::error!("the rules of a renamed agent could not be read again: {error}");
                    }
                    self.update_grants();
                    self.announce_change();
                }
                !is_waiting
            }
            Err(error) => {
                tracing::error!("agents keep their ids, because their records could not be moved: {error}");
                for old in before.iter().filter(|old| old.id != old.file) {
                    if loaded.entries.iter().all(|entry| entry.id != old.id)
                        && let Some(entry) = loaded.entries.iter_mut().find(|entry| entry.file == old.file)
                    {
                        *entry = entry.under(&old.id, None);
                    }
                }
                *self.contents.write() = loaded;
                false
            }
        }
    }

    /// The id of the agent that has this id, or else of the one that had it before it was renamed.
    pub async fn current_id(&self, id: &str) -> Result<String> {
        let id = id.trim().to_owned();
        if self.reload().await.entries.iter().any(|entry| entry.id == id) {
            return Ok(id);
        }
        let mut states = self.services.db.read(states::all).await?.into_iter();
        Ok(states.find(|(_, state)| !state.is_deleted && state.former_ids.contains(&id)).map_or(id, |(now, _)| now))
    }

    /// Marks the records under this id as a deleted agent's, unless another file has taken over the id.
    pub(super) async fn mark_deleted(&self, id: &str) -> Result<()> {
        let is_gone = self.contents.read().entries.iter().all(|entry| entry.id != id);
        self.change_state(id, move |state| state.is_deleted = is_gone).await
    }

    /// Refuses a text that would give the agent another's id, or a new one in the middle of a run.
    pub(crate) async fn ensure_renamable(&self, entry: &Entry, text: &str) -> Result<()> {
        let Some(new) = self.new_id_in(entry, text) else { return Ok(()) };
        if self.contents.read().entries.iter().any(|other| other.id == new) {
            return Err(Error::conflict(format!("Another agent is called {new}. Choose another name.")));
        }
        let id = entry.id.clone();
        if self.services.db.read(move |db| is_running(db, &id)).await? {
            return Err(Error::conflict(format!("{} is running. Rename it once the run has ended.", entry.id)));
        }
        Ok(())
    }

    /// The id in `text`, unless the agent or its file has that already.
    pub(crate) fn new_id_in(&self, entry: &Entry, text: &str) -> Option<String> {
        let parsed = crate::file::read(text, &self.vocabulary.topics);
        parsed.id().filter(|id| *id != entry.id && Some(*id) != entry.written_id().as_deref()).map(str::to_owned)
    }
}

#[derive(Default)]
struct Outcome {
    has_renamed: bool,
    /// An agent keeps its earlier id for now.
    is_waiting: bool,
}

fn move_records(
    db: &Connection,
    gate: &Gate,
    folder: &Path,
    entries: &mut [Arc<Entry>],
    now: Millis,
) -> Result<Outcome> {
    let survey = Survey { folder, states: states::all(db)?, entries: entries.to_vec() };
    let mut outcome = Outcome::default();
    for entry in entries.iter_mut() {
        let Some((old, state)) = survey.earlier_self(entry) else {
            if entry.holds_its_id() && survey.states.get(&entry.id).is_some_and(|state| state.is_deleted) {
                retire(db, gate, &entry.id, now)?;
            }
            continue;
        };
        let (line, new) = (entry.line_of_id(), &entry.id);
        let rival = survey.last_file_of(new).filter(|other| other.file != entry.file);
        let finding = if !entry.holds_its_id() {
            None
        } else if rival.is_some_and(|other| other.written_id().as_ref() == Some(new)) {
            Some(Severity::Error.at(line, format!("Another agent is called {new}. Choose another name.")))
        } else if rival.is_some() {
            // Ids have been passed round between files, and records stay with their ids.
            continue;
        } else if is_running(db, old)? || is_running(db, new)? {
            // The run's calls are made under the old id, so its rules must stay there.
            Some(Severity::Hint.at(line, format!("It will be called {new} once the present run has ended.")))
        } else {
            // Records under its own former id are its own, which a backup has brought back.
            if !state.former_ids.contains(new) {
                retire(db, gate, new, now)?;
            }
            rename(db, gate, old, new)?;
            outcome.has_renamed = true;
            continue;
        };
        *entry = entry.under(old, finding);
        outcome.is_waiting = true;
    }
    entries.sort_by_cached_key(|entry| entry.id.to_lowercase());
    note_names(db, folder, entries)?;
    Ok(outcome)
}

/// The folder as it was just read, beside what is on record.
struct Survey<'a> {
    folder: &'a Path,
    states: HashMap<String, State>,
    entries: Vec<Arc<Entry>>,
}

impl Survey<'_> {
    /// The id, and the state, that this agent had until now. That is an id which no file has any more, and which either
    /// this file had, or an agent that was once called as this one is.
    fn earlier_self(&self, entry: &Entry) -> Option<(&String, &State)> {
        let is_unheld = |id: &String| self.entries.iter().all(|other| other.id != *id);
        let unheld = || self.states.iter().filter(|(id, state)| !state.is_deleted && is_unheld(id));
        let (path, own) = (self.folder.join(&entry.file), self.states.get(&entry.id));
        let was_here = |state: &State| !state.is_deleted && state.file.as_ref() == Some(&path);
        let goes_back = |id: &str, state: &State| {
            state.former_ids.contains(&entry.id)
                && entry.holds_its_id()
                && own.is_none_or(|own| !own.is_deleted)
                && self.last_file_of(id).is_none_or(|other| other.file == entry.file)
        };
        unheld()
            .find(|(id, state)| goes_back(id, state))
            .or_else(|| unheld().find(|(_, state)| was_here(state) && !own.is_some_and(was_here)))
    }

    /// The file that last had this id, if it is still there.
    fn last_file_of(&self, id: &str) -> Option<&Entry> {
        let path = self.states.get(id).filter(|state| !state.is_deleted)?.file.as_ref()?;
        self.entries.iter().map(Arc::as_ref).find(|entry| self.folder.join(&entry.file) == *path)
    }
}

fn is_running(db: &Connection, id: &str) -> Result<bool> {
    Ok(runs::count(db, &format!("{IS_OPEN} AND status = 'running' AND +agent_id = ?"), [id])? > 0)
}

fn rename(db: &Connection, gate: &Gate, old: &str, new: &str) -> Result<()> {
    for table in TABLES.into_iter().chain(["runs", "agent_drafts"]) {
        db.execute(&format!("UPDATE OR REPLACE {table} SET agent_id = ?2 WHERE agent_id = ?1"), (old, new))?;
    }
    states::change(db, new, |state| state.former_ids.push(old.to_owned()))?;
    gate.move_agents_records(db, old, new)?;
    gate.move_agents_standing(db, old, new)?;
    // A chain's id follows from its caller's, so a run that has yet to make its calls needs a new one.
    for run in runs::select(db, &format!("{IS_OPEN} AND +agent_id = ?"), [new])? {
        let chain_id = gate.chain_named(&run.caller(), &run.id);
        gate.move_empty_chain(db, &run.chain_id, &chain_id)?;
        db.execute("UPDATE runs SET chain_id = ? WHERE id = ?", (chain_id, &run.id))?;
    }
    Ok(())
}

/// Frees an id. The runs and calls of the agent that had it stay on record, under an id that no agent can have.
fn retire(db: &Connection, gate: &Gate, id: &str, now: Millis) -> Result<()> {
    let retired = format!("deleted {id}");
    let stop = format!(
        "UPDATE runs SET status = 'stopped', started_at = ?2, ended_at = ?2, message = 'The agent was deleted.'
         WHERE {IS_OPEN} AND status = 'queued' AND +agent_id = ?1"
    );
    db.execute(&stop, (id, now))?;
    db.execute("UPDATE runs SET agent_id = ?2, claim = NULL WHERE agent_id = ?1", (id, &retired))?;
    for table in TABLES {
        db.execute(&format!("DELETE FROM {table} WHERE agent_id = ?"), [id])?;
    }
    gate.move_agents_records(db, id, &retired)
}

/// Records each agent's file. A file or an id that an agent has now no longer leads to any other.
fn note_names(db: &Connection, folder: &Path, entries: &[Arc<Entry>]) -> Result<()> {
    let holders: Vec<_> = entries.iter().filter(|entry| entry.holds_its_id()).collect();
    for entry in &holders {
        states::change(db, &entry.id, |state| state.file = Some(folder.join(&entry.file)))?;
    }
    for id in states::all(db)?.keys() {
        states::change(db, id, |state| {
            state.former_ids.retain(|former| holders.iter().all(|entry| entry.id != *former));
            state.file.take_if(|path| holders.iter().any(|it| it.id != *id && folder.join(&it.file) == *path));
        })?;
    }
    Ok(())
}
