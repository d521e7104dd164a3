//! Changing one part of a note.

use salver_core::tool::Plan;
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Writer;
use super::write::changed_since_read;
use crate::obsidian::files::{Change, Draft};
use crate::obsidian::note::sections::{Mode, Section};
use crate::obsidian::note::{frontmatter, properties, replace};
use crate::obsidian::{Visit, names};

/// Replaces one exact piece of text in a note, and leaves every other byte as it is. The owner can undo it. Use it to
/// correct a word, tick a task or remove a line. If oldText is missing or occurs more than once, nothing changes and
/// the error lists the candidates. For a whole section, use Obsidian_editSection; for frontmatter,
/// Obsidian_updateFrontmatterProperties.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReplaceText {
    /// The note's path, such as Projects/Launch.md.
    vault_sub_path: String,
    /// The text as it stands in the note, with enough around it to be unique, such as "- [ ] Call Ann". Not a pattern.
    old_text: String,
    /// What takes its place, such as "- [x] Call Ann". Empty to delete it.
    new_text: String,
    /// True to replace every occurrence in this note.
    replace_all: Option<bool>,
}

impl Writer for ReplaceText {
    const NAME: &str = "Obsidian_replaceText";
    const TITLE: &str = "Replace text in a note";

    fn draft(self, vault @ Visit { view, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let (path, old) = names::existing_text(view, &self.vault_sub_path)?;
        let replaced = replace::replace(&old, &self.old_text, &self.new_text, self.replace_all == Some(true));
        // The error lists lines of the note.
        let (new, count) = replaced.inspect_err(|_| vault.quote(&path, &old))?;
        draft.write(&path, Some(old.as_bytes()), new.as_bytes())?;
        Ok(draft.finish(Self::TITLE, &path, Map::from_iter([("replaced".to_owned(), count.into())])))
    }
}

/// Adds to or replaces the text under one existing heading. The heading's line and the rest of the note stay as they
/// are, and the owner can undo it. A section runs to the next heading of the same or a higher level, so it includes
/// its subsections. A missing or ambiguous heading is an error that lists the headings. To add a new heading at the
/// end, use Obsidian_appendToFile.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct EditSection {
    /// The note's path, such as People/Ann Lee.md.
    vault_sub_path: String,
    /// The heading, such as "Tasks", "## Tasks" or, when several share a name, "2026 > Tasks".
    heading: String,
    /// append adds after the section's last line, which is below any subsections. prepend adds right under the heading.
    /// replace swaps all of its text, subsections too.
    mode: Mode,
    /// The Markdown, without the heading, such as "- [ ] Send the offer".
    content: String,
}

impl Writer for EditSection {
    const NAME: &str = "Obsidian_editSection";
    const TITLE: &str = "Edit a section";

    fn draft(self, vault @ Visit { view, memory, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let (path, old) = names::existing_text(view, &self.vault_sub_path)?;
        let section = Section::find(&old, &self.heading).inspect_err(|_| vault.quote(&path, &old))?;
        if self.mode == Mode::Replace
            && let Some(reading) = memory.of(&view.key(&path))
            && !reading.knows_section(&old[section.body.clone()])
        {
            return Err(changed_since_read(&path));
        }
        draft.write(&path, Some(old.as_bytes()), section.edit(&old, self.mode, &self.content)?.as_bytes())?;
        Ok(draft.finish(Self::TITLE, &path, Map::new()))
    }
}

/// Sets or removes frontmatter properties of an existing note, tags and aliases among them. Other properties, comments
/// and the note's text stay exactly as they are, and the owner can undo it. A list is replaced whole: to add a tag,
/// read the list with Obsidian_readFrontmatterProperties, and send it with the new item, without a #. Frontmatter is
/// added if there is none.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct UpdateFrontmatterProperties {
    /// The note's path, such as People/Ann Lee.md.
    vault_sub_path: String,
    /// Names and their new values, such as {"status": "client", "met": "2026-10-27", "company": "[[Acme]]", "tags":
    /// ["crm"]}. null leaves a property there, but empty.
    #[serde(default)]
    properties: Map<String, Value>,
    /// The names of properties to delete, such as ["draft"].
    #[serde(default)]
    remove: Vec<String>,
}

impl Writer for UpdateFrontmatterProperties {
    const NAME: &str = "Obsidian_updateFrontmatterProperties";
    const TITLE: &str = "Update a note's properties";

    fn draft(self, vault @ Visit { view, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let (path, old) = names::existing_text(view, &self.vault_sub_path)?;
        if !path.is_note() {
            return Err(Error::invalid(format!("{path} is not a Markdown note, so it has no properties.")));
        }
        if self.properties.is_empty() && self.remove.is_empty() {
            return Err(Error::invalid("Give properties to set, or names to remove."));
        }
        // An error about broken YAML may repeat some of it.
        let new = properties::update(&old, self.properties, &self.remove)
            .inspect_err(|_| vault.quote(&path, &old[..frontmatter::body_start(&old)]))?;
        draft.write(&path, Some(old.as_bytes()), new.as_bytes())?;
        Ok(draft.finish(Self::TITLE, &path, Map::new()))
    }
}
