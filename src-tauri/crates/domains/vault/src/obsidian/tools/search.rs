//! Finding notes and documents by what they say.

use salver_core::text::clip;
use salver_core::tool::{Listing, Output};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Reader;
use super::find::naming_unread;
use crate::obsidian::files::{VaultPath, View, fold};
use crate::obsidian::index::{Body, Excluded, Found, Hit, Line, Matches, Query, Scope};
use crate::obsidian::note::{Heading, frontmatter, headings, lines};
use crate::obsidian::{Visit, names};

const HITS_PER_PAGE: usize = 10;
const OPENING_CHARS: usize = 160;
const LONGEST_HEADING: usize = 160;
/// Of one file, with `allMatches`.
const MOST_LINES: usize = 500;
const MOST_WAITING_NAMED: usize = 5;

/// Searches the text, names and aliases of all notes, and the text of PDF and Office files. Returns the best first,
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
    /// True to list every matching line of each note, not only the best.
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
        let wanted = usize::try_from(self.page.unwrap_or(1).max(1)).unwrap_or(usize::MAX).saturating_mul(HITS_PER_PAGE);
        let (Found { query, best, total, complete, excluded, unread, waiting }, by_meaning) =
            meaning.search((view, &index), (&self.query, query), &scope, wanted)?;

        let mut answer = json!(Listing { total, ..Listing::of(best, self.page, HITS_PER_PAGE) }.map(|hit| {
            let body = index.body(view, &hit.file).unwrap_or_default();
            match by_meaning.lines.get(&hit.file.entry.path) {
                Some(line) => show_by_meaning(vault, &hit, &body, *line),
                None => self.show(vault, &query, &hit, &body),
            }
        }));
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

    fn show(&self, vault: &Visit, query: &Query, hit: &Hit, body: &Body) -> Value {
        let (path, matches) = (&hit.file.entry.path, Matches::of(query, &body.text));
        // Finding headings takes longer than the search, so it stops below the last line shown, after any underline.
        let last = if self.all_matches == Some(true) { matches.lines.last() } else { matches.best() };
        let end = last.map_or(0, |line| lines::next(&body.text, lines::next(&body.text, line.range.end)));
        let is_in_body = path.is_note() && last.is_some_and(|it| it.range.start >= frontmatter::body_start(&body.text));
        let headings = if is_in_body { headings(&body.text[..end]) } else { Vec::new() };
        let shown = Shown { vault, path, body, headings };
        let mut item = Map::from_iter([("vaultSubPath".to_owned(), json!(path))]);
        item.extend(matches.best().map_or_else(|| shown.opening(), |line| shown.line(line)));
        item.insert("matches".into(), matches.count.into());
        if !hit.missing.is_empty() {
            item.insert("missingWords".into(), json!(hit.missing));
        }
        if self.all_matches == Some(true) {
            item.insert("lines".into(), matches.lines.iter().take(MOST_LINES).map(|line| shown.line(line)).collect());
            if matches.lines.len() > MOST_LINES {
                item.insert("linesLeftOut".into(), (matches.lines.len() - MOST_LINES).into());
            }
        }
        item.into()
    }
}

/// A note that has none of the words, with the passage that starts at `line`.
fn show_by_meaning(vault: &Visit, hit: &Hit, body: &Body, line: usize) -> Value {
    let shown = Shown { vault, path: &hit.file.entry.path, body, headings: headings(&body.text) };
    let mut item = Map::from_iter([("vaultSubPath".to_owned(), json!(shown.path))]);
    item.extend(Line::passage(&body.text, line).map_or_else(|| shown.opening(), |passage| shown.line(&passage)));
    item.insert("byMeaning".into(), true.into());
    item.into()
}

/// A file that an answer shows lines of.
struct Shown<'a> {
    vault: &'a Visit,
    path: &'a VaultPath,
    body: &'a Body,
    headings: Vec<Heading>,
}

impl Shown<'_> {
    /// A note's line has its number and its heading, and a document's has its page, slide or sheet.
    fn line(&self, line: &Line) -> Map<String, Value> {
        let (Body { text, parts }, mut fields) = (self.body, Map::new());
        match parts[..parts.partition_point(|(start, _)| *start <= line.range.start)].last() {
            Some((_, label)) => fields.insert("part".into(), label.as_str().into()),
            None => fields.insert("line".into(), line.number.into()),
        };
        let above = self.headings.partition_point(|heading| heading.lines.start <= line.range.start);
        if let Some(heading) = self.headings[..above].last() {
            self.quote(&text[heading.lines.clone()]);
            fields.insert("heading".into(), clip(&heading.text, LONGEST_HEADING).into());
        }
        self.quote(&text[line.range.clone()]);
        fields.insert("snippet".into(), line.snippet(text).into());
        fields
    }

    /// For a file that matches by its name or its tag alone.
    fn opening(&self) -> Map<String, Value> {
        // A document's words are outside text, which is not worth showing for a match that is not in them.
        let text = if self.path.is_note() { self.body.text.as_str() } else { "" };
        let body = text[frontmatter::body_start(text)..].trim();
        let shown = body.char_indices().nth(OPENING_CHARS).map_or(body.len(), |(at, _)| at);
        self.vault.quote(self.path, &body[..lines::end(body, shown)]);
        Map::from_iter([("snippet".to_owned(), clip(body, OPENING_CHARS).into())])
    }

    fn quote(&self, lines: &str) {
        self.vault.quote(self.path, lines);
        if !self.path.is_note() {
            self.vault.view.quotes.outside();
        }
    }
}
