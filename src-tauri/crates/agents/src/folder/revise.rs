//! Changes that must leave the rest of an agent as it is: a new name, the switch, and an earlier version's text.

use std::path::Path;

use salver_core::files::blocking;
use salver_core::{Error, Result};
use serde_json::Value;

use super::edit::changed_outside;
use super::load::is_agent_name;
use super::{Entry, FileChange, version_of};
use crate::Agents;
use crate::file::{self, Report, Severity};
use crate::store::states::{Pause, State};

impl Agents {
    /// Returns the new id.
    pub async fn rename(&self, id: &str, new_id: &str) -> Result<String> {
        let (entry, new_id) = (self.entry(id).await?, file::valid_id(new_id.trim())?);
        if new_id == entry.id {
            return Ok(new_id);
        }
        let text = file::set_key(entry.text()?, "agent_id", &new_id.as_str().into())?;
        self.replace_text(&entry, text, &format!("Renamed in Salver from {} to {new_id}.", entry.id)).await
    }

    /// Writes a text that may rename the agent, and returns its id. A file that is named after the agent follows it.
    pub(super) async fn replace_text(&self, entry: &Entry, text: String, note: &str) -> Result<String> {
        self.ensure_renamable(entry, &text).await?;
        let new_id = self.new_id_in(entry, &text);
        self.write(&FileChange::of(entry, Some(text))?, note).await?;
        let id = self.id_of(&entry.file)?;
        if new_id.as_ref() == Some(&id)
            && entry.file == format!("{}.md", entry.id)
            && let Err(error) = self.rename_file(&entry.file, format!("{id}.md")).await
        {
            tracing::warn!("{} keeps its name: {error}", entry.file);
        }
        Ok(id)
    }

    async fn rename_file(&self, from: &str, to: String) -> Result<()> {
        let is_taken = self.contents.read().entries.iter().any(|it| it.file.to_lowercase() == to.to_lowercase());
        if is_taken || !is_agent_name(&to) {
            return Ok(());
        }
        let (git, disk) = (self.git_lock.lock().await, self.disk_lock.lock().await);
        let (folder, from) = (self.services.agents_folder(), from.to_owned());
        let rename = move || salver_disk::Folder::open(&folder)?.rename(Path::new(&from), Path::new(&to));
        blocking(move || Ok(rename()?)).await?;
        drop(disk);
        // A failure is shown in the editor, and the next commit makes up for it.
        let _ = self.commit(&git, "Renamed in Salver.", None).await;
        drop(git);
        self.reload().await;
        Ok(())
    }

    /// As [`Agents::check`], and also says what a changed `agent_id` would do to this agent.
    pub fn check_edit(&self, id: &str, text: &str) -> Report {
        let (mut report, entries) = (self.check(text), self.contents.read().entries.clone());
        if let Some(new) = entries.iter().find(|entry| entry.id == id).and_then(|entry| self.new_id_in(entry, text)) {
            let line = Entry::unsaved(id, text, &[]).line_of_id();
            report.findings.push(if entries.iter().any(|entry| entry.id == new) {
                Severity::Error.at(line, format!("Another agent is called {new}. Choose another name."))
            } else {
                Severity::Hint.at(line, format!("Saving renames {id} to {new}. It keeps its runs, rules and history."))
            });
            report.findings.sort_by_key(|finding| finding.line);
        }
        report
    }

    /// Sets `enabled` in the agent's file. Switching either way also ends a pause, and resets the count of failures.
    pub async fn switch(&self, id: &str, on: bool) -> Result<()> {
        let entry = self.entry(id).await?;
        match entry.plan_switch(on) {
            Ok(Some(change)) => {
                self.write(&change, if on { "Switched on in Salver." } else { "Switched off in Salver." }).await?;
            }
            Ok(None) => {}
            Err(_) if entry.is_enabled() == on => {}
            // The file cannot take the change, and the agent must not come on again when the file is mended.
            Err(_) if !on => {
                let reason = "You switched it off while its file had an error.".to_owned();
                let pause = Pause { reason, request: Some("switch".into()) };
                return self.change_state(&entry.id, |state| state.pause = Some(pause)).await;
            }
            Err(error) => return Err(error),
        }
        self.change_state(&entry.id, State::resume).await
    }

    /// Puts back the text of an earlier revision, apart from the agent's name and switches. Returns the agent's id.
    pub async fn restore(&self, id: &str, revision: &str, based_on: &str) -> Result<String> {
        let entry = self.entry(id).await?;
        let earlier = self.text_at(&entry, revision).await?;
        let text = self.restored_text(&entry, &earlier)?;
        // A repeated request finds its work done.
        if entry.text.as_ref() != Some(&text) {
            if entry.version != based_on {
                return Err(changed_outside(&entry.file));
            }
            let note = format!("Restored in Salver from version {:.7}.", version_of(&earlier));
            self.write(&FileChange::of(&entry, Some(text))?, &note).await?;
        }
        self.id_of(&entry.file)
    }

    pub(super) fn restored_text(&self, entry: &Entry, earlier: &str) -> Result<String> {
        let unreadable = || Error::conflict("That version's header has an error, so it cannot be restored.");
        let then = file::read(earlier, &self.vocabulary.topics).partial.ok_or_else(unreadable)?;
        let id = entry.written_id().filter(|id| *id == entry.id || entry.id == entry.file);
        let id = id.or(file::valid_id(&entry.id).ok()).unwrap_or(then.id.clone());
        let follows_up = entry.parsed.partial.as_ref().map_or(then.follow_up, |now| now.follow_up);
        let kept: [(_, Value, Value); 3] = [
            ("agent_id", then.id.into(), id.into()),
            ("enabled", then.enabled.into(), entry.is_enabled().into()),
            ("follow_up", then.follow_up.into(), follows_up.into()),
        ];
        let mut differing = kept.into_iter().filter(|(_, then, now)| then != now);
        differing.try_fold(earlier.to_owned(), |text, (key, _, now)| file::set_key(&text, key, &now))
    }

    /// What restoring this text would change, as [`file::differences`] names it.
    pub(super) fn restoring_changes(&self, entry: &Entry, earlier: &str) -> Vec<String> {
        let (Some(now), Ok(text)) = (&entry.text, self.restored_text(entry, earlier)) else { return Vec::new() };
        // A switch that is written out in one text and left to its default in the other is no difference.
        let mut changes = file::differences(now, &text);
        changes.retain(|name| !["enabled", "follow_up"].contains(&name.as_str()));
        changes
    }
}
