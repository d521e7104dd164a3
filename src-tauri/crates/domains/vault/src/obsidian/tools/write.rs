//! Writing a whole note, or adding to its end.

use salver_core::tool::Plan;
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;

use super::Writer;
use crate::obsidian::files::{Change, Draft, VaultPath, version};
use crate::obsidian::note::lines::{self, BOM};
use crate::obsidian::{Visit, names};

/// Creates a note with its folders, or replaces all of an existing one. The owner can undo it. To replace a note, read
/// the whole of it first (its parts add up): otherwise the owner is asked, and if it has changed since you read it the
/// write is refused. To change part of a note, use Obsidian_appendToFile, Obsidian_editSection, Obsidian_replaceText or
/// Obsidian_updateFrontmatterProperties instead.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct WriteTextFile {
    /// The path from the vault's root, such as People/Ann Lee.md. A new name cannot hold # | ^ or a colon.
    vault_sub_path: String,
    /// The note's whole text in Markdown, with its frontmatter if it has any.
    content: String,
    /// The version that a read returned, such as 9f2c4e1ab07d3355. Without it, the version that you last read counts.
    if_version: Option<String>,
}

impl Writer for WriteTextFile {
    const NAME: &str = "Obsidian_writeTextFile";
    const TITLE: &str = "Write a note";

    fn draft(self, Visit { view, memory, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let path = names::writable(view, &self.vault_sub_path)?;
        let (old, reading) = (view.text(&path)?, memory.of(&view.key(&path)));
        let current = old.as_ref().map(|old| version(old.as_bytes()));
        let given = self.if_version.filter(|given| !given.is_empty());
        if given.or(reading.as_ref().map(|reading| reading.version.clone())).is_some_and(|read| Some(read) != current) {
            return Err(changed_since_read(&path));
        }
        let new = old.as_deref().map_or(self.content.clone(), |old| in_form_of(old, &self.content));
        draft.write(&path, old.as_deref().map(str::as_bytes), new.as_bytes())?;
        let mut plan =
            draft.finish(if old.is_some() { "Overwrite a note" } else { "Create a note" }, &path, Map::new());
        plan.change.overwrites = true;
        let was_read = reading.is_some_and(|reading| reading.is_whole() && Some(reading.version) == current);
        if was_read || plan.irreversible || old.is_none_or(|old| old.is_empty() || old == new) {
            return Ok(plan);
        }
        Ok(plan.ask(format!("This replaces all of {path}, and the caller has not read the whole of it.")))
    }
}

pub(super) fn changed_since_read(path: &VaultPath) -> Error {
    Error::new(Code::Stale, format!("{path} has changed since it was read. Nothing was written."))
        .advise("Read it again, and make your change to what is there now.")
}

/// Gives `content` the byte order mark and line endings of `old`. A model sees no byte order mark, and writes plain
/// newlines whatever it has read.
fn in_form_of(old: &str, content: &str) -> String {
    let start = if old.starts_with(BOM) && !content.starts_with(BOM) { BOM.len() } else { 0 };
    if content.contains('\r') {
        return [&old[..start], content].concat();
    }
    lines::splice_changed(old, start..old.len(), content)
}

/// Adds text at the very end of a note, starting on a new line, and creates the note if it is missing. Nothing else
/// changes, so there is no need to read it first. For a daily note, first find its folder and naming with
/// Obsidian_listFiles. The owner can undo it. To add under a particular heading, use Obsidian_editSection.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AppendToFile {
    /// The note's path, such as Daily/2026-10-27.md.
    vault_sub_path: String,
    /// The Markdown to add, such as "- Called Ann". Start it with a newline to leave a blank line before it.
    #[schemars(length(min = 1))]
    content: String,
}

impl Writer for AppendToFile {
    const NAME: &str = "Obsidian_appendToFile";
    const TITLE: &str = "Append to a note";

    fn draft(self, Visit { view, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let path = names::writable(view, &self.vault_sub_path)?;
        draft.append(&path, &self.content)?;
        Ok(draft.finish(Self::TITLE, &path, Map::new()))
    }
}
