//! Changing agents' files. A change names the text that it replaces, so it never overwrites an edit that it has not seen.

use std::sync::Arc;

use salver_core::caller::Caller;
use salver_core::files::{self, blocking};
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::history::{MADE_NOTE, OUTSIDE_EDIT_NOTE};
use super::load::{Entry, LARGEST_FILE, is_agent_name};
use crate::store::states::{self, State};
use crate::store::{follow_ups, notepads};
use crate::{Agents, file};

/// A file's text before and after, where `None` means that there is no file. It is stored in plans and undo records.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FileChange {
    pub file: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileChange {
    pub fn of(entry: &Entry, after: Option<String>) -> Result<Self> {
        Ok(Self { file: entry.file.clone(), before: Some(entry.text()?.to_owned()), after })
    }
}

impl Agents {
    pub(crate) async fn text_on_disk(&self, file: &str) -> Result<Option<String>> {
        let path = self.services.agents_folder().join(file);
        blocking(move || files::read_optional(&path)).await
    }

    /// Writes and commits. `note` is the body of the commit's message.
    pub(crate) async fn write(&self, change: &FileChange, note: &str) -> Result<()> {
        if change.after.as_ref().is_some_and(|text| text.len() as u64 > LARGEST_FILE) {
            return Err(Error::new(Code::TooLarge, "An agent's file is at most 1 MiB. Nothing was saved."));
        }
        let git = self.git_lock.lock().await;
        let file = Some(change.file.as_str());
        // An outside edit gets its own commit first, so that its text stays in the history.
        let committed = self.commit(&git, OUTSIDE_EDIT_NOTE, file).await;
        if change.after.is_none()
            && let Err(cause) = committed
        {
            let message = format!("{} was not deleted, because git could not keep its text. {cause}", change.file);
            return Err(Error::conflict(message));
        }
        let disk = self.disk_lock.lock().await;
        let FileChange { before, after, .. } = change.clone();
        let path = self.services.agents_folder().join(&change.file);
        // Deleting a linked agent removes the link, and not the file that it leads to.
        blocking(move || match after {
            None if path.is_symlink() && files::read_optional(&path)? == before => {
                std::fs::remove_file(&path).map_err(Error::io("delete", &path))
            }
            _ => files::replace(&path, before.as_deref(), after.as_deref()),
        })
        .await?;
        drop(disk);
        // The file is saved either way. A failure is shown in the editor, and the next commit makes up for it.
        let _ = self.commit(&git, note, file).await;
        drop(git);
        self.reload().await;
        Ok(())
    }

    /// Returns the change that would add an agent's file. The id must be free.
    pub(crate) async fn plan_new_file(&self, id: &str, text: &str) -> Result<FileChange> {
        let id = file::valid_id(id.trim())?;
        let (file, contents) = (format!("{id}.md"), self.reload().await);
        if let Some(problem) = contents.problem {
            return Err(Error::new(Code::NotSetUp, "The agents folder cannot be read.").with_detail(problem));
        }
        let is_taken = |entry: &Arc<Entry>| entry.id == id || entry.file.to_lowercase() == file.to_lowercase();
        if !is_agent_name(&file) || contents.entries.iter().any(is_taken) {
            return Err(Error::conflict(format!("The name {id} is taken. Choose another.")));
        }
        Ok(FileChange { file, before: None, after: Some(file::set_key(text, "agent_id", &id.into())?) })
    }

    /// Returns the new agent's id.
    pub async fn create(&self, id: &str, template: &str) -> Result<String> {
        let unknown = || Error::not_found(format!("There is no template {template}."));
        let text = self.templates().into_iter().find(|known| known.id == template).ok_or_else(unknown)?.text;
        let change = self.plan_new_file(id, &text).await?;
        // An earlier agent of this name may have been deleted by hand, and nothing of it must pass to this one.
        self.clean_up_deleted(id.trim()).await?;
        self.write(&change, &format!("{MADE_NOTE} {template}.")).await?;
        self.id_of(&change.file)
    }

    /// `text` has plain line feeds; the file keeps its own line endings and byte order mark. Returns the agent's id.
    pub async fn save(&self, id: &str, text: &str, based_on: &str) -> Result<String> {
        let entry = self.entry_at(id, based_on).await?;
        let old = entry.text()?;
        let mark = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let ending = if old.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\n', ending);
        self.replace_text(&entry, format!("{mark}{text}"), "Edited in Salver.").await
    }

    pub async fn delete(&self, id: &str) -> Result<()> {
        let entry = self.entry(id).await?;
        self.write(&FileChange::of(&entry, None)?, "Deleted in Salver.").await?;
        self.clean_up_deleted(&entry.id).await
    }

    /// Stops a deleted agent's runs and requests, and sees that a later agent of its name inherits nothing.
    pub(crate) async fn clean_up_deleted(&self, id: &str) -> Result<()> {
        self.stop_runs_of(id).await?;
        self.disinherit(id).await?;
        self.mark_deleted(id).await?;
        self.keep_only_cursors(id, &[]).await?;
        self.gate.withdraw_requests(&Caller::agent(id), "The agent was deleted.").await
    }

    /// Suspends the rules of this name, and deletes its notepad and the follow-ups that it is owed.
    async fn disinherit(&self, id: &str) -> Result<()> {
        let (caller_id, id) = (Some(Caller::agent(id).id), id.to_owned());
        self.services.db.write(move |db| notepads::delete(db, &id).and(follow_ups::stop_following(db, &id))).await?;
        self.gate.rules.suspend(|terms| terms.caller_id == caller_id).await
    }

    pub(crate) async fn change_state<T: Send + 'static>(
        &self,
        id: &str,
        change: impl FnOnce(&mut State) -> T + Send + 'static,
    ) -> Result<T> {
        let id = id.to_owned();
        self.services.db.write(move |db| states::change(db, &id, change)).await.inspect(|_| self.announce_change())
    }

    /// Reads the agent's state. The time of its last success is corrected for any jump of the clock since, because a
    /// run uses that time to find what is new.
    pub(crate) async fn state(&self, id: &str) -> Result<State> {
        let id = id.to_owned();
        let mut state = self.services.db.read(move |db| states::get(db, &id)).await?;
        if let Some(success) = &mut state.last_success {
            success.started_at = self.services.clock.corrected(success.started_at, success.span);
        }
        Ok(state)
    }

    /// Finds an agent whose file must still be at this version.
    async fn entry_at(&self, id: &str, version: &str) -> Result<Arc<Entry>> {
        let entry = self.entry(id).await?;
        if entry.version == version { Ok(entry) } else { Err(changed_outside(&entry.file)) }
    }

    pub(crate) fn id_of(&self, file: &str) -> Result<String> {
        let id = self.contents.read().entries.iter().find(|entry| entry.file == file).map(|entry| entry.id.clone());
        id.ok_or_else(|| changed_outside(file))
    }
}

impl Entry {
    /// Returns the change that would set `enabled`, or `None` if the file says so already.
    pub(crate) fn plan_switch(&self, on: bool) -> Result<Option<FileChange>> {
        if self.parsed.partial.as_ref().is_some_and(|agent| agent.enabled == on) {
            return Ok(None);
        }
        FileChange::of(self, Some(file::set_key(self.text()?, "enabled", &on.into())?)).map(Some)
    }
}

pub(super) fn changed_outside(file: &str) -> Error {
    Error::new(Code::Stale, format!("{file} has been changed by something else meanwhile. Nothing was overwritten."))
}
