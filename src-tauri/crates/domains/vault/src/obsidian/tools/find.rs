//! Finding files: by place and time, and by property.

use globset::GlobBuilder;
use jiff::Timestamp;
use salver_core::clock::{Millis, local_instant};
use salver_core::text::clip;
use salver_core::tool::{Listing, Moment, Output, Scalar};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PAGE_SIZE, Reader};
use crate::obsidian::files::{Entry, Kind, VaultPath, Walk, fold};
use crate::obsidian::index::{fold_text, text_of};
use crate::obsidian::note::frontmatter;
use crate::obsidian::{Visit, names};

const LONGEST_VALUE: usize = 300;

/// Lists the files in a folder and all its subfolders, attachments too, with size and time of last change, twenty to
/// a page, as {items, page, size, total}. Changes nothing. Use it to browse, to find files by a name pattern, or to
/// see what changed lately. To look inside notes, use Obsidian_searchNotes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListFiles {
    /// A folder, such as People. Leave it out for the whole vault.
    vault_sub_path: Option<String>,
    /// A pattern in any case, such as *.pdf or 2026-10-*.md. With a / it matches the path, such as Projects/*/plan.md.
    glob: Option<String>,
    /// Only files changed since then, newest first. ISO 8601 such as 2026-10-27, or epoch seconds or milliseconds.
    modified_since: Option<Moment>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for ListFiles {
    const NAME: &str = "Obsidian_listFiles";
    const TITLE: &str = "List files";

    fn read(self, vault @ Visit { view, .. }: &Visit) -> Result<Output> {
        let folder = names::folder(view, self.vault_sub_path.as_deref())?;
        let Walk { mut files, unlisted } = view.walk_noting_gaps(&folder)?;
        if let Some(glob) = self.glob.as_deref().map(fold).filter(|glob| !glob.is_empty()) {
            let built = GlobBuilder::new(glob.trim_start_matches('/')).literal_separator(true).build();
            let matcher =
                built.map_err(|cause| Error::invalid(format!("The glob is wrong: {cause}.")))?.compile_matcher();
            files.retain(|Entry { path, .. }| {
                let forms = [path.name(), path.below(&folder).unwrap_or_default(), path.as_str()];
                forms.iter().any(|form| matcher.is_match(fold(form)))
            });
        }
        if let Some(since) = self.modified_since.map(|since| since.millis()).transpose()? {
            files.retain(|file| modified(file) >= since);
            files.sort_by_key(|file| std::cmp::Reverse(file.modified));
        }
        naming_unread(vault, Listing::of(files, self.page, PAGE_SIZE).map(|entry| listed(vault, entry)), &unlisted)
    }
}

/// An answer that may be incomplete says so, or a model would take a note for missing and create it again.
pub(super) fn naming_unread(vault: &Visit, answer: impl Serialize, unread: &[VaultPath]) -> Result<Output> {
    let mut answer = serde_json::to_value(answer)?;
    if !unread.is_empty() {
        let named = &unread[..unread.len().min(PAGE_SIZE)];
        named.iter().for_each(|path| vault.view.quote_name(path));
        answer["couldNotRead"] = json!({"total": unread.len(), "paths": named});
    }
    Output::json(&answer)
}

pub(super) fn listed(vault: &Visit, entry: Entry) -> Value {
    vault.quote(&entry.path, "");
    match entry.kind {
        Kind::Folder => json!({"vaultSubPath": entry.path, "isFolder": true}),
        Kind::File => {
            json!({"vaultSubPath": entry.path, "bytes": entry.size, "modified": local_instant(modified(&entry))})
        }
    }
}

fn modified(entry: &Entry) -> Millis {
    Timestamp::try_from(entry.modified).map_or(0, |at| at.as_millisecond())
}

/// Finds the notes that have a frontmatter property, or have it with a given value, twenty to a page, each with its
/// value, as {items, page, size, total}. Changes nothing. Use it for exact look-ups, such as the note whose email is
/// ann@example.com, or all whose status is lead. For words anywhere in a note, use Obsidian_searchNotes.
#[derive(Deserialize, JsonSchema)]
pub(super) struct FindNotesByProperty {
    /// The property's name, in any case, such as status.
    property: String,
    /// The whole value as text, in any case, such as lead, 42, true or 2026-10-27. A list matches when one item does,
    /// and Acme matches the link [[Acme]]. Leave it out to get every note that has the property.
    value: Option<Scalar>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for FindNotesByProperty {
    const NAME: &str = "Obsidian_findNotesByProperty";
    const TITLE: &str = "Find notes by property";

    fn read(self, vault @ Visit { view, indexes, .. }: &Visit) -> Result<Output> {
        let wanted = self.value.map(|value| forms(&value.0).swap_remove(0));
        let index = indexes.of(view)?;
        let found = index.files(view)?.into_iter().filter_map(|file| {
            let value = frontmatter::get(&file.properties(), self.property.trim())?.clone();
            wanted.as_ref().is_none_or(|wanted| holds(&value, wanted)).then_some((file, value))
        });
        let notes = Listing::of(found.collect(), self.page, PAGE_SIZE).map(|(file, value)| {
            let note = text_of(view, &file.entry).unwrap_or_default();
            vault.quote(&file.entry.path, &note[..frontmatter::body_start(&note)]);
            let text = value.to_string();
            let value = if text.len() > LONGEST_VALUE { clip(&text, LONGEST_VALUE).into() } else { value };
            json!({"vaultSubPath": file.entry.path, "value": value})
        });
        naming_unread(vault, notes, &index.unread(view)?)
    }
}

fn holds(value: &Value, wanted: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds(item, wanted)),
        Value::String(text) => forms(text).iter().any(|form| form == wanted),
        Value::Number(number) => wanted.parse().ok() == number.as_f64(),
        Value::Bool(flag) => wanted.parse() == Ok(*flag),
        Value::Null => wanted.is_empty(),
        Value::Object(_) => false,
    }
}

/// Returns the folded forms by which a value matches. A link matches by its path, its note's name and its shown text.
fn forms(text: &str) -> Vec<String> {
    let text = fold_text(text.trim());
    let Some(link) = text.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")) else { return vec![text] };
    let (path, shown) = link.split_once('|').unwrap_or((link, link));
    [path, path.rsplit('/').next().unwrap_or(path), shown].map(str::to_owned).into()
}
