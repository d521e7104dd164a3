//! Writing a whole note, or adding to its end.

use jiff::tz::TimeZone;
use salver_core::tool::Plan;
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Writer;
use crate::obsidian::config::Config;
use crate::obsidian::files::{Change, Draft, VaultPath, appended, version};
use crate::obsidian::note::lines::{self, BOM};
use crate::obsidian::note::{frontmatter, kanban, properties};
use crate::obsidian::{Visit, names, templates};

/// Creates a note with its folders, or replaces all of an existing one. The owner can undo it. To replace a note, read
/// the whole of it first (its parts add up): otherwise the owner is asked, and if it has changed since you read it the
/// write is refused. To change part of a note, use Obsidian_appendToFile, Obsidian_editSection, Obsidian_replaceText or
/// Obsidian_updateFrontmatterProperties instead.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct WriteTextFile {
    /// The path from the vault's root, such as People/Ann Lee.md. A new name cannot hold # | ^ : ? * " < or >.
    vault_sub_path: String,
    /// The note's whole text in Markdown, with its frontmatter if it has any. Required, unless there is a template.
    content: Option<String>,
    /// For a new note: one of the vault's templates, such as Person. Its {{title}}, {{date}} and {{time}} are filled in,
    /// content follows its text, and content's properties are set in it.
    template: Option<String>,
    /// The version that a read returned, such as 9f2c4e1ab07d3355. Without it, the version that you last read counts.
    if_version: Option<String>,
}

impl Writer for WriteTextFile {
    const NAME: &str = "Obsidian_writeTextFile";
    const TITLE: &str = "Write a note";

    fn draft(self, vault @ Visit { view, memory, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let path = names::writable(view, &self.vault_sub_path)?;
        let (old, reading) = (view.text(&path)?, memory.of(&view.key(&path)));
        let current = old.as_ref().map(|old| version(old.as_bytes()));
        let given = self.if_version.filter(|given| !given.is_empty());
        if given.or(reading.as_ref().map(|reading| reading.version.clone())).is_some_and(|read| Some(read) != current) {
            return Err(changed_since_read(&path));
        }
        if let Some(name) = self.template.filter(|name| !name.trim().is_empty()) {
            if old.is_some() {
                return Err(Error::conflict(format!("{path} already exists, and a template makes only a new note.")));
            }
            let now = vault.clock.now().to_zoned_datetime(TimeZone::system());
            let template = templates::fill(vault, &name, &path, &now, &Config::of(view).formats()?)?;
            let content = self.content.unwrap_or_default();
            let answer = templates::create(&mut draft, &path, template, |text| merged(text, &content))?;
            return Ok(draft.finish("Create a note", &path, answer));
        }
        let content = self.content.ok_or_else(|| Error::invalid("Give the note's content, or a template."))?;
        let new =
            old.as_deref().map_or(content.clone(), |old| in_form_of(old, &kanban::keeping_settings(old, &content)));
        draft.write(&path, old.as_deref().map(str::as_bytes), new.as_bytes())?;
        let title = if old.is_some() { "Overwrite a note" } else { "Create a note" };
        let mut plan = draft.finish(title, &path, unless_note(&path, old.is_none()));
        plan.change.overwrites = true;
        let was_read = reading.is_some_and(|reading| reading.is_whole() && Some(reading.version) == current);
        if was_read || plan.irreversible || old.is_none_or(|old| old.is_empty() || old == new) {
            return Ok(plan);
        }
        Ok(plan.ask(format!("This replaces all of {path}, and the caller has not read the whole of it.")))
    }
}

/// A template's text with the caller's properties set in it, and the caller's text after it.
fn merged(template: &str, content: &str) -> Result<String> {
    let (set, body) = (frontmatter::read(content)?, &content[frontmatter::body_start(content)..]);
    let note = if set.is_empty() { template.to_owned() } else { properties::update(template, set, &[])? };
    Ok(if body.is_empty() { note } else { with_added(&note, body) })
}

/// A caller who meant `three.js` as a note's name learns that it has not become one.
fn unless_note(path: &VaultPath, is_new: bool) -> Map<String, Value> {
    let is_shown = path.is_note() || path.is_canvas() || path.name().ends_with(".base");
    let notice = || format!("This file is not a note. For a note of that name, write {path}.md.");
    Map::from_iter((is_new && !is_shown).then(|| ("notice".to_owned(), notice().into())))
}

pub(super) fn with_added(note: &str, content: &str) -> String {
    kanban::append(note, content).unwrap_or_else(|| appended(note, content))
}

/// Adds to a note's end, which on a Kanban board is the end of its last lane.
pub(super) fn append(draft: &mut Draft, path: &VaultPath, content: &str) -> Result<()> {
    let old = draft.view().text(path)?.unwrap_or_default();
    match kanban::append(&old, content) {
        Some(new) => draft.write(path, Some(old.as_bytes()), new.as_bytes()),
        None => draft.append(path, content),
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
/// changes, so there is no need to read it first. The owner can undo it. To add under a heading, use
/// Obsidian_editSection; for a daily note, Obsidian_appendToDailyNote.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AppendToFile {
    /// The note's path, such as People/Ann Lee.md.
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
        append(&mut draft, &path, &self.content)?;
        Ok(draft.finish(Self::TITLE, &path, unless_note(&path, view.kind(&path)?.is_none())))
    }
}
