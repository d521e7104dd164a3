//! What a search shows of each hit, and which hits and lines are on a page.

use std::collections::HashSet;

use salver_core::text::{clip, json_bytes};
use serde_json::{Map, Value, json};

use crate::obsidian::Visit;
use crate::obsidian::files::VaultPath;
use crate::obsidian::index::{Body, Hit, Index, Line, Matches, Query};
use crate::obsidian::note::{Heading, frontmatter, headings, lines};
use crate::size::PART_BYTES;

pub(super) const HITS_PER_PAGE: usize = 10;
const OPENING_CHARS: usize = 160;
const LONGEST_HEADING: usize = 160;
/// In a hit, for its best line and its counts.
const BYTES_BESIDE_PATH: usize = 1000;

pub(super) struct Showing<'a> {
    pub vault: &'a Visit,
    pub index: &'a Index,
    pub query: &'a Query,
    pub scattered: &'a HashSet<VaultPath>,
    /// For a hit that has none of the words, the line where its nearest passage starts.
    pub passage_of: &'a dyn Fn(&VaultPath) -> Option<usize>,
}

impl Showing<'_> {
    pub fn best_line(&self, hit: &Hit) -> Value {
        let body = self.index.body(&self.vault.view, &hit.file).unwrap_or_default();
        let matches = Matches::of(self.query, &body.text);
        self.item(hit, &matches, &self.shown(hit, &body, matches.best()))
    }

    /// One page of the hits with all their lines, and how many hits end on it or before. A page ends when it is full,
    /// and the next goes on with the same hit.
    pub fn all_lines(&self, hits: &[Hit], wanted: usize) -> (Vec<Value>, usize) {
        let (mut items, mut page, mut count, mut bytes) = (Vec::new(), 1, 0, 0);
        for (done, hit) in hits.iter().enumerate() {
            let body = self.index.body(&self.vault.view, &hit.file).unwrap_or_default();
            let matches = Matches::of(self.query, &body.text);
            let (shown, mut rest) = (self.shown(hit, &body, matches.lines.last()), matches.lines.as_slice());
            let size = |line: &Line| json_bytes(&shown.fields(line)) + ",".len();
            let own = json_bytes(&hit.file.entry.path) + BYTES_BESIDE_PATH;
            loop {
                if count == HITS_PER_PAGE || count > 0 && bytes + own + rest.first().map_or(0, size) > PART_BYTES {
                    (page, count, bytes) = (page + 1, 0, 0);
                }
                if page > wanted {
                    return (items, done);
                }
                (count, bytes) = (count + 1, bytes + own);
                let fits = |(at, line): &(usize, &Line)| {
                    bytes += size(line);
                    *at == 0 || bytes <= PART_BYTES
                };
                let (here, later) = rest.split_at(rest.iter().enumerate().take_while(fits).count());
                if page == wanted {
                    let mut item = self.item(hit, &matches, &shown);
                    item["lines"] = here.iter().map(|line| shown.line(line)).collect();
                    if !later.is_empty() {
                        item["linesOnLaterPages"] = later.len().into();
                    }
                    items.push(item);
                }
                rest = later;
                if rest.is_empty() {
                    break;
                }
            }
        }
        (items, hits.len())
    }

    /// Finding headings takes longer than the search, so it stops below the `last` line shown, after any underline.
    fn shown<'a>(&'a self, hit: &'a Hit, body: &'a Body, last: Option<&Line>) -> Shown<'a> {
        let (path, text) = (&hit.file.entry.path, body.text.as_str());
        let last = last.filter(|line| line.range.start >= frontmatter::body_start(text));
        let end = match (self.passage_of)(path) {
            Some(_) => text.len(),
            None => last.map_or(0, |line| lines::next(text, lines::next(text, line.range.end))),
        };
        let headings = if path.is_note() && end > 0 { headings(&text[..end]) } else { Vec::new() };
        Shown { vault: self.vault, path, body, headings }
    }

    fn item(&self, hit: &Hit, matches: &Matches, shown: &Shown) -> Value {
        let Shown { vault, path, body, .. } = *shown;
        let mut item = Map::from_iter([("vaultSubPath".to_owned(), json!(path))]);
        if let Some(line) = (self.passage_of)(path) {
            item.extend(Line::passage(&body.text, line).map_or_else(|| shown.opening(), |it| shown.line(&it)));
            item.insert("byMeaning".into(), true.into());
            return item.into();
        }
        item.extend(matches.best().map_or_else(|| shown.opening(), |line| shown.line(line)));
        item.insert("matches".into(), matches.count.into());
        if !hit.missing.is_empty() {
            item.insert("missingWords".into(), json!(hit.missing));
        }
        if self.scattered.contains(path) {
            item.insert("wordsFarApart".into(), true.into());
        }
        // Outside text is marked by the lines that are stored, and a canvas stores its cards as JSON.
        if path.is_canvas() && matches.count > 0 {
            let bytes = vault.view.read(path).ok().flatten();
            let stored = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
            vault.quote(path, &stored);
        }
        item.into()
    }
}

/// A file that an answer shows lines of.
struct Shown<'a> {
    vault: &'a Visit,
    path: &'a VaultPath,
    body: &'a Body,
    headings: Vec<Heading>,
}

impl Shown<'_> {
    /// As [`Shown::fields`], for a line that the caller gets to see.
    fn line(&self, line: &Line) -> Map<String, Value> {
        self.heading(line).into_iter().for_each(|heading| self.quote(&self.body.text[heading.lines.clone()]));
        self.quote(&self.body.text[line.range.clone()]);
        self.fields(line)
    }

    fn heading(&self, line: &Line) -> Option<&Heading> {
        self.headings[..self.headings.partition_point(|heading| heading.lines.start <= line.range.start)].last()
    }

    /// A note's line has its number and its heading, and any other has its page, slide, sheet or card.
    fn fields(&self, line: &Line) -> Map<String, Value> {
        let (Body { text, parts }, mut fields) = (self.body, Map::new());
        match parts[..parts.partition_point(|(start, _)| *start <= line.range.start)].last() {
            Some((_, label)) => fields.insert("part".into(), label.as_str().into()),
            None => fields.insert("line".into(), line.number.into()),
        };
        if let Some(heading) = self.heading(line) {
            fields.insert("heading".into(), clip(&heading.text, LONGEST_HEADING).into());
        }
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
        if !self.path.is_note() && !self.path.is_canvas() {
            self.vault.view.quotes.outside();
        }
    }
}
