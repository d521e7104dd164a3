//! Reading a note, in parts when it is long.

use std::ops::Range;

use salver_core::text::json_bytes;
use salver_core::tool::{Listing, Output};
use salver_core::{Error, Result};
use salver_documents::document::{is_document, is_picture};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{PAGE_SIZE, Reader, find};
use crate::obsidian::files::{Kind, VaultPath, version};
use crate::obsidian::note::lines::{self, BOM};
use crate::obsidian::note::sections::Section;
use crate::obsidian::{Visit, names};
use crate::size::{PART_BYTES, start_within};

/// In an item of a folder's listing.
const BYTES_BESIDE_PATH: usize = 80;

/// Reads a note (properties included), text file, PDF, Word, Excel or PowerPoint file in the vault as text, or a picture
/// as an image, with its version. Changes nothing. A long file comes in parts: while the result has nextStartLine, pass
/// that as startLine to read on. A folder's path lists what is in it. If you do not know the path, use
/// Obsidian_searchNotes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReadTextFile {
    /// The path from the vault's root, such as People/Ann Lee.md.
    vault_sub_path: String,
    /// Read only what is under this heading, such as "Tasks", "## Tasks" or "2026 > Tasks", or one "Page 3", "Slide 2" or sheet.
    heading: Option<String>,
    /// The line to start at, from 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The most lines to return, such as 100.
    #[schemars(range(min = 1))]
    max_lines: Option<usize>,
    /// For a very long line: the offset that the result's note gives.
    offset: Option<usize>,
}

impl Reader for ReadTextFile {
    const NAME: &str = "Obsidian_readTextFile";
    const TITLE: &str = "Read a note";

    fn read(self, vault @ Visit { view, memory, .. }: &Visit) -> Result<Output> {
        let path = names::locate(view, &self.vault_sub_path)?;
        if view.kind(&path)? == Some(Kind::Folder) {
            let (mut listing, mut bytes) = (Listing::of(view.list(&path)?, None, 5 * PAGE_SIZE), 0);
            listing.items.retain(|entry| {
                bytes += json_bytes(&entry.path) + BYTES_BESIDE_PATH;
                bytes <= PART_BYTES
            });
            let mut listing = serde_json::to_value(listing.map(|entry| find::listed(vault, entry)))?;
            listing["note"] = "This is a folder. Obsidian_listFiles lists its subfolders' files too, by page.".into();
            return Output::json(&listing);
        }
        if is_document(path.name()) || is_picture(path.name()) {
            return self.read_document(vault, &path);
        }
        let Some(text) = view.text(&path)? else {
            memory.forget(&view.key(&path));
            return Err(names::missing(view, &path));
        };
        let section = self
            .heading()
            .map(|heading| Section::find(&text, heading))
            .transpose()
            .inspect_err(|_| vault.quote(&path, &text))?;
        let within = section.as_ref().map_or(0..text.len(), |section| section.body.clone());
        let part = self.part(&path, &text, &within)?;
        let (shown, rest_of_line) = self.shown_of(&text, &part);
        memory.read(&view.key(&path), &text, shown.clone());
        vault.quote(&path, &text[part.clone()]);

        let content = &text[shown.clone()];
        let mut answer = json!({"vaultSubPath": path, "version": version(text.as_bytes())});
        if let Some(section) = section {
            section.trail.iter().for_each(|heading| vault.quote(&path, &text[heading.lines.clone()]));
            answer["heading"] = section.address().into();
        }
        if part != (0..text.len()) {
            answer["startLine"] = lines::number(&text, part.start).into();
        }
        answer["totalLines"] = text.lines().count().into();
        if part.end < within.end {
            answer["nextStartLine"] = lines::number(&text, part.end).into();
        }
        if let Some(note) = rest_of_line {
            answer["note"] = note.into();
        }
        let content = if shown.start == 0 { content.strip_prefix(BOM).unwrap_or(content) } else { content };
        answer["content"] = content.into();
        Output::json(&answer)
    }
}

impl ReadTextFile {
    pub(super) fn heading(&self) -> Option<&str> {
        self.heading.as_deref().filter(|heading| !heading.trim().is_empty())
    }

    /// Chooses the range to return, which consists of whole lines and has at least one.
    pub(super) fn part(&self, path: &VaultPath, text: &str, within: &Range<usize>) -> Result<Range<usize>> {
        let total_lines = text.lines().count();
        if self.start_line.is_some_and(|line| line > total_lines.max(1)) {
            return Err(Error::invalid(format!("startLine is past the end: {path} has {total_lines} lines.")));
        }
        let skipped = text.split_inclusive('\n').take(self.start_line.unwrap_or(1) - 1).map(str::len).sum::<usize>();
        let start = skipped.clamp(within.start, within.end);
        let (mut end, mut bytes) = (start, 0);
        for line in text[start..within.end].split_inclusive('\n').take(self.max_lines.unwrap_or(usize::MAX)) {
            bytes += json_bytes(&line) - "\"\"".len();
            if end > start && bytes > PART_BYTES {
                break;
            }
            end += line.len();
        }
        Ok(start..end)
    }

    /// All of a part, unless it is one overlong line. Then a note says how to get the rest of it.
    pub(super) fn shown_of(&self, text: &str, part: &Range<usize>) -> (Range<usize>, Option<String>) {
        let start = text.floor_char_boundary(part.start.saturating_add(self.offset.unwrap_or(0)).min(part.end));
        let end = start + start_within(&text[start..part.end], PART_BYTES).len();
        let note = || {
            let (line, offset) = (lines::number(text, part.start), end - part.start);
            format!("This line goes on. For more of it, call again with startLine {line} and offset {offset}.")
        };
        (start..end, (end < part.end).then(note))
    }
}
