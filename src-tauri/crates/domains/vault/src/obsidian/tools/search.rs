//! Finding notes and documents by what they say.

use salver_core::tool::{Listing, Output};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Reader;
use super::find::naming_unread;
use super::hits::{HITS_PER_PAGE, Showing};
use crate::obsidian::files::{VaultPath, View, fold};
use crate::obsidian::index::{Excluded, Found, Query, Scope};
use crate::obsidian::{Visit, names};

const MOST_WAITING_NAMED: usize = 5;

/// Searches the text, names and aliases of all notes, and canvases, PDF and Office files. Returns the best first,
/// each once with its best line, its heading and its count of matches, ten to a page, as {items, page, size, total}.
/// A note that lacks some words has missingWords, and one found by meaning alone has byMeaning. Changes nothing. Use it
/// to find a note about a person or a subject, or the notes with a tag, and before you create a note that may exist. To
/// filter by properties, use Obsidian_queryNotes; for what links to a note, Obsidian_getLinks.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SearchNotes {
    /// Words or a question, such as: ann "budget review". Case, accents, endings and small typos do not matter, and
    /// part of a word matches too. What is in quotes must occur as it is. May be empty when tag is given.
    query: String,
    /// Only notes in this folder and its subfolders, such as People.
    folder: Option<String>,
    /// Only notes with this tag or one below it, in their text or their properties, such as client.
    tag: Option<String>,
    /// True to take the query as a regular expression, such as INV-\d{4}. It ignores case, and ^ is the start of any
    /// line.
    regex: Option<bool>,
    /// True to list every matching line of each note, not only the best. Read on while there is a nextPage.
    all_matches: Option<bool>,
    /// True to search Obsidian's Excluded files too.
    include_excluded: Option<bool>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for SearchNotes {
    const NAME: &str = "Obsidian_searchNotes";
    const TITLE: &str = "Search notes";

    fn read(self, vault @ Visit { view, indexes, meaning, .. }: &Visit) -> Result<Output> {
        let index = indexes.of(view)?;
        let scope = self.scope(view, index.excluded(view))?;
        let is_empty = self.query.trim_matches([' ', '"']).is_empty();
        if is_empty && scope.tag.is_none() {
            return Err(Error::invalid("Give a query or a tag.").advise("To browse the vault, use Obsidian_listFiles."));
        }
        let is_pattern = self.regex == Some(true) && !is_empty;
        let query = if is_pattern { Query::pattern(&self.query)? } else { Query::words(&self.query)? };
        let page = usize::try_from(self.page.unwrap_or(1).max(1)).unwrap_or(usize::MAX);
        let wanted = page.saturating_mul(HITS_PER_PAGE);
        let (Found { query, best, total, complete, scattered, excluded, unread, waiting }, by_meaning) =
            meaning.search((view, &index), (&self.query, query), &scope, wanted)?;

        let passage_of = |path: &VaultPath| by_meaning.lines.get(path).copied();
        let showing = Showing { vault, index: &index, query: &query, scattered: &scattered, passage_of: &passage_of };
        let mut answer;
        if self.all_matches == Some(true) {
            let (items, done) = showing.all_lines(&best, page);
            answer = json!(Listing { items, page, size: HITS_PER_PAGE, total });
            if done < total {
                answer["nextPage"] = page.saturating_add(1).into();
            }
        } else {
            let listing = Listing { total, ..Listing::of(best, self.page, HITS_PER_PAGE) };
            answer = json!(listing.map(|hit| showing.best_line(&hit)));
        }
        if let Some(notice) = by_meaning.notice {
            answer["meaning"] = notice.into();
        }
        if complete < total {
            answer["withAllWords"] = complete.into();
        }
        for (typed, meant) in query.corrections() {
            answer["searchedInstead"][typed] = meant.into();
        }
        if excluded > 0 {
            answer["inExcludedFiles"] = excluded.into();
        }
        if !waiting.is_empty() {
            let named = &waiting[..waiting.len().min(MOST_WAITING_NAMED)];
            named.iter().for_each(|path| view.quote_name(path));
            answer["notReadYet"] = json!({"total": waiting.len(), "paths": named});
        }
        naming_unread(vault, answer, &unread)
    }
}

impl SearchNotes {
    fn scope(&self, view: &View, excluded: Excluded) -> Result<Scope> {
        let tag = self.tag.as_ref().map(|tag| fold(tag.trim().trim_start_matches('#'))).filter(|tag| !tag.is_empty());
        let folder = names::folder(view, self.folder.as_deref())?;
        // Whoever names an excluded folder is asking for it.
        let is_asked_for =
            self.include_excluded == Some(true) || !folder.is_root() && excluded.covers(&folder.join(""));
        Ok(Scope {
            folder,
            tag,
            excluded: if is_asked_for { Excluded::default() } else { excluded },
            has_documents: true,
        })
    }
}
