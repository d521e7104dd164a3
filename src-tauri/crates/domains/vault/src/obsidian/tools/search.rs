//! Finding notes by what they say.

use salver_core::text::clip;
use salver_core::tool::{Listing, Output};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Reader;
use super::find::naming_unread;
use crate::obsidian::files::fold;
use crate::obsidian::index::{Found, Query, Scope, text_of};
use crate::obsidian::note::{frontmatter, lines};
use crate::obsidian::{Visit, names};

const HITS_PER_PAGE: usize = 10;
const OPENING_CHARS: usize = 160;

/// Searches the text, names and aliases of all notes, and returns the best matches first, each note once with its path
/// and its best line, ten to a page, as {items, page, size, total}. Changes nothing. Use it to find a note about a
/// person or a subject, or the notes with a tag, and before you create a note that may exist. To filter by a property's
/// value, use Obsidian_findNotesByProperty; for what links to a note, Obsidian_getLinks.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchNotes {
    /// Words that must all occur, whatever their case and accents, such as: ann "budget review". Quotes keep a phrase
    /// together, and part of a word matches too. May be empty when tag is given.
    query: String,
    /// Only notes in this folder and its subfolders, such as People.
    folder: Option<String>,
    /// Only notes with this tag or one below it, in their text or their properties, such as client.
    tag: Option<String>,
    /// True to take the query as a regular expression, such as ^\s*[-*] \[ \] for open tasks. It ignores case, and ^ is
    /// the start of any line.
    regex: Option<bool>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for SearchNotes {
    const NAME: &str = "Obsidian_searchNotes";
    const TITLE: &str = "Search notes";

    fn read(self, vault @ Visit { view, indexes, .. }: &Visit) -> Result<Output> {
        let tag = self.tag.map(|tag| fold(tag.trim().trim_start_matches('#'))).filter(|tag| !tag.is_empty());
        if self.query.trim_matches([' ', '"']).is_empty() && tag.is_none() {
            return Err(Error::invalid("Give a query or a tag.").advise("To browse the vault, use Obsidian_listFiles."));
        }
        let query = if self.regex == Some(true) { Query::pattern(&self.query)? } else { Query::words(&self.query)? };
        let scope = Scope { folder: names::folder(view, self.folder.as_deref())?, tag };
        let wanted = usize::try_from(self.page.unwrap_or(1).max(1)).unwrap_or(usize::MAX).saturating_mul(HITS_PER_PAGE);
        let Found { best, total, unread } = indexes.of(view)?.search(view, &query, &scope, wanted)?;
        let hits = Listing { total, ..Listing::of(best, self.page, HITS_PER_PAGE) }.map(|file| {
            let (path, text) = (&file.entry.path, text_of(view, &file.entry).unwrap_or_default());
            match query.snippet(&text) {
                Some((line, snippet)) => {
                    vault.quote(path, text.lines().nth(line - 1).unwrap_or(&text));
                    json!({"vaultSubPath": path, "line": line, "snippet": snippet})
                }
                None => {
                    let body = text[frontmatter::body_start(&text)..].trim();
                    let shown = body.char_indices().nth(OPENING_CHARS).map_or(body.len(), |(at, _)| at);
                    vault.quote(path, &body[..lines::end(body, shown)]);
                    json!({"vaultSubPath": path, "snippet": clip(body, OPENING_CHARS)})
                }
            }
        });
        naming_unread(vault, hits, &unread)
    }
}
