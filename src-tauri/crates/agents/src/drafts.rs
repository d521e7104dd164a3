//! The editor's unsaved text. The host keeps it, because a page's own storage is lost when the page's address changes.

use std::collections::BTreeMap;

use rusqlite::Connection;
use salver_core::db::rows;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::folder::{Entry, FileChange, LARGEST_FILE};
use crate::{AgentDetail, Agents};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "AgentEdit")]
pub struct Draft {
    pub text: String,
    /// The file's text when the edit began.
    pub base: String,
}

/// By the ids of their agents, whose files may be gone.
pub type Drafts = BTreeMap<String, Draft>;

fn all(db: &Connection) -> Result<Drafts> {
    let read = |row: &rusqlite::Row| Ok((row.get(0)?, Draft { text: row.get(1)?, base: row.get(2)? }));
    Ok(rows(db, "SELECT agent_id, text, base FROM agent_drafts", [], read)?.into_iter().collect())
}

impl Agents {
    pub async fn drafts(&self) -> Result<Drafts> {
        self.services.db.read(all).await
    }

    /// `None` discards the agent's draft.
    pub async fn keep_draft(&self, id: &str, draft: Option<Draft>) -> Result<Drafts> {
        if draft.as_ref().is_some_and(|draft| draft.text.len().max(draft.base.len()) as u64 > LARGEST_FILE) {
            return Err(Error::new(Code::TooLarge, "An agent's file is at most 1 MiB."));
        }
        let id = self.current_id(id).await?;
        let keep = move |db: &rusqlite::Transaction| {
            let had_one = db.execute("DELETE FROM agent_drafts WHERE agent_id = ?", [&id])? > 0;
            if let Some(Draft { text, base }) = &draft {
                db.execute("INSERT INTO agent_drafts VALUES (?, ?, ?)", (&id, text, base))?;
            }
            Ok((all(db)?, had_one != draft.is_some()))
        };
        let (drafts, has_come_or_gone) = self.services.db.write(keep).await?;
        if has_come_or_gone {
            self.announce_change();
        }
        Ok(drafts)
    }

    /// As [`Agents::detail`], but it also finds an agent by an earlier id, and one of which only a draft is left.
    pub async fn detail_for_editor(&self, id: &str) -> Result<AgentDetail> {
        let id = self.current_id(id).await?;
        match self.removed_entry(&id).await? {
            Some(entry) => Ok(AgentDetail { is_removed: true, ..self.detail_of(entry.into()).await? }),
            None => self.detail(&id).await,
        }
    }

    /// Writes the file of an agent of which only a draft is left. Returns the agent's id.
    pub async fn save_anew(&self, id: &str, text: &str) -> Result<String> {
        let missing = || Error::conflict(format!("The file of {id} is back. Nothing was overwritten."));
        let entry = self.removed_entry(id).await?.ok_or_else(missing)?;
        self.ensure_renamable(&entry, text).await?;
        let change = FileChange { file: entry.file, before: None, after: Some(text.to_owned()) };
        self.write(&change, "Saved again in Salver.").await?;
        self.id_of(&change.file)
    }

    /// The agent as it was when its draft began, if it has a draft and no file.
    async fn removed_entry(&self, id: &str) -> Result<Option<Entry>> {
        if self.contents.read().entries.iter().any(|entry| entry.id == id) {
            return Ok(None);
        }
        let Some(draft) = self.drafts().await?.remove(id) else { return Ok(None) };
        let path = self.state(id).await?.file;
        let file = path.and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
        let file = file.map_or_else(|| crate::file::valid_id(id.trim_end_matches(".md")).map(|id| id + ".md"), Ok)?;
        Ok(Some(Entry { file, ..Entry::unsaved(id, &draft.base, &self.vocabulary.topics) }))
    }
}
