//! Finding the notes and documents that answer a query: from the index where it can tell, and otherwise by reading them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use salver_core::{Error, Result};

use super::catalogue::{Catalogue, Gap};
use super::copies::Copies;
use super::excluded::Excluded;
use super::file::{File, text_of};
use super::pattern::Pattern;
use super::query::Query;
use super::{Index, parallel, rank};
use crate::obsidian::files::{VaultPath, View};
use crate::obsidian::note::canvas;
use crate::obsidian::note::lines::BOM;

const FILES_PER_THREAD: usize = 32;
/// From this many, files are read sooner from their copies.
pub(super) const MANY_FILES: usize = 500;
/// More matches than this raise a note's rank no further.
const MOST_COUNTED: usize = 1000;
/// A search waits this long for the text of a few new documents, and not at all for many.
const DOCUMENTS_WAIT: Duration = Duration::from_secs(2);
const FEW_DOCUMENTS: usize = 10;

/// By default, every note of the vault.
#[derive(Default)]
pub struct Scope {
    pub folder: VaultPath,
    /// The tag, folded and without its `#`.
    pub tag: Option<String>,
    pub excluded: Excluded,
    /// Canvases too.
    pub has_documents: bool,
}

impl Scope {
    /// Whether a note or a document is to be shown.
    pub fn holds(&self, file: &File) -> bool {
        self.reaches(file) && !self.excluded.covers(&file.entry.path)
    }

    /// Excluded files too, since they are counted.
    fn reaches(&self, file: &File) -> bool {
        let path = &file.entry.path;
        (self.has_documents || path.is_note())
            && path.below(&self.folder).is_some()
            && self.tag.as_ref().is_none_or(|tag| file.has_tag(tag))
    }

    fn is_everything(&self) -> bool {
        self.has_documents && self.folder.is_root() && self.tag.is_none()
    }
}

pub struct Found {
    /// The query as it was understood, with its typos corrected.
    pub query: Query,
    /// The best matches. Those that are about all the words come first, and then those with the higher score.
    pub best: Vec<Hit>,
    pub total: usize,
    /// How many of the total lack no word.
    pub complete: usize,
    /// Those of the best that lack no word and yet do not come first, since they are long and have the words far apart.
    pub scattered: HashSet<VaultPath>,
    /// How many further matches are in excluded files.
    pub excluded: usize,
    /// What could not be read, and so may match too.
    pub unread: Vec<VaultPath>,
    /// The documents whose text is still being extracted.
    pub waiting: Vec<VaultPath>,
}

pub struct Hit {
    pub file: Arc<File>,
    pub score: f32,
    /// The query's words that it lacks, folded.
    pub missing: Vec<String>,
}

/// The text that search looks through.
#[derive(Default)]
pub struct Body {
    pub text: String,
    /// Where each part of a document or a canvas starts, and its label.
    pub parts: Vec<(usize, String)>,
}

/// A match by its file's number.
#[derive(Clone, Copy)]
pub(super) struct Scored {
    pub number: usize,
    pub score: f32,
    /// A bit for each of the query's words that it lacks.
    pub missing: u32,
    pub tier: Tier,
}

/// A match comes before all those of a later tier, whatever their scores.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    AllWords,
    /// It has all of several words, but one only in passing.
    AllInPassing,
    /// It lacks a word, or has those of a sentence scattered over a long text.
    Rest,
}

/// One search under way.
pub(super) struct Search<'a> {
    pub catalogue: &'a Catalogue,
    index: &'a Arc<Index>,
    view: &'a View,
    scope: &'a Scope,
    unread: Vec<VaultPath>,
}

impl Index {
    /// The best `most` matches.
    pub fn search(self: &Arc<Self>, view: &View, mut query: Query, scope: &Scope, most: usize) -> Result<Found> {
        if scope.has_documents {
            self.await_documents(view)?;
        }
        let catalogue = &*self.as_seen(view)?;
        let mut search = Search { catalogue, index: self, view, scope, unread: Vec::new() };
        let mut scored = match &mut query {
            Query::Words(words) => rank::by_words(&mut search, words),
            Query::Pattern(pattern) => search.by_pattern(pattern),
        };
        let file = |it: &Scored| catalogue.slots[it.number].as_ref();
        if !scope.is_everything() {
            scored.retain(|it| file(it).is_some_and(|file| scope.reaches(file)));
        }
        let reached = scored.len();
        if !scope.excluded.is_empty() {
            scored.retain(|it| file(it).is_some_and(|file| !scope.excluded.covers(&file.entry.path)));
        }
        let (total, complete) = (scored.len(), scored.iter().filter(|it| it.missing == 0).count());
        keep_best(&mut scored, most, catalogue);

        let words = if let Query::Words(words) = &query { words.as_slice() } else { &[] };
        let hit = |it: &Scored| {
            let lacked = words.iter().enumerate().filter(|(bit, _)| it.missing & 1 << bit != 0);
            Some(Hit {
                file: file(it)?.clone(),
                score: it.score,
                missing: lacked.map(|(_, it)| it.text.clone()).collect(),
            })
        };
        let scattered = scored.iter().filter(|it| it.missing == 0 && it.tier == Tier::Rest).filter_map(file);
        let scattered = scattered.map(|file| file.entry.path.clone()).collect();
        let (best, (unread, waiting)) = (scored.iter().filter_map(hit).collect(), search.gaps());
        Ok(Found { query, best, total, complete, scattered, excluded: reached - total, unread, waiting })
    }

    /// The text of a note without its byte order mark, or that of a document or a canvas.
    pub fn body(&self, view: &View, file: &File) -> Result<Body> {
        let (mut body, path) = (Body::default(), &file.entry.path);
        if path.is_note() {
            body.text = text_of(view, &file.entry)?;
            body.text.drain(..if body.text.starts_with(BOM) { BOM.len() } else { 0 });
        } else if path.is_canvas() {
            let bytes = view.read(path)?;
            for (label, text) in canvas::texts(&String::from_utf8_lossy(bytes.as_deref().unwrap_or_default())) {
                body.parts.push((body.text.len(), label));
                body.text.extend([text.as_str(), "\n"]);
            }
        } else if !file.lacks_text {
            // The cache has been deleted or damaged, so the text is extracted again.
            let lost = || {
                self.watch.mark(Some(path.clone()));
                Error::conflict(format!("The text of {path} has not been read yet."))
            };
            for part in self.documents.parts(&file.entry).ok_or_else(lost)? {
                body.parts.push((body.text.len(), part.label));
                body.text.extend([part.text.as_str(), "\n"]);
            }
        }
        Ok(body)
    }

    fn await_documents(self: &Arc<Self>, view: &View) -> Result<()> {
        let began = Instant::now();
        let waiting = |catalogue: &Catalogue| catalogue.gaps.values().filter(|it| **it == Gap::DocumentWaiting).count();
        while (1..=FEW_DOCUMENTS).contains(&waiting(&*self.on_disk(view)?)) && began.elapsed() < DOCUMENTS_WAIT {
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}

impl Search<'_> {
    /// Reads those of the candidates that are in scope, and returns each one's number with its measure. One that cannot
    /// be read is noted, and measured as empty, since it can still match by its name.
    pub fn read<T: Send>(&mut self, candidates: &[bool], measure: impl Fn(&File, &str) -> T + Sync) -> Vec<(usize, T)> {
        let Self { catalogue, index, view, scope, .. } = *self;
        let numbers = (0..candidates.len()).filter(|number| candidates[*number] && catalogue.sizes[*number].bytes > 0);
        let files = numbers.filter_map(|number| Some((number, &**catalogue.slots[number].as_ref()?)));
        let files: Vec<_> = files.filter(|(_, file)| scope.reaches(file)).collect();
        let (numbers, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut measured = match files.len() < MANY_FILES {
            true => files.iter().map(|_| None).collect(),
            false => index.copies.measure(&files, &measure),
        };
        let rest: Vec<_> = (0..files.len()).filter(|at| measured[*at].is_none()).collect();
        let read = parallel::map(&rest, FILES_PER_THREAD, |at| {
            let body = index.body(view, files[*at]);
            (body.is_err(), measure(files[*at], &body.unwrap_or_default().text))
        });
        for (at, (is_unread, measure)) in rest.iter().zip(read) {
            self.unread.extend(is_unread.then(|| files[*at].entry.path.clone()));
            measured[*at] = Some(measure);
        }
        if rest.iter().filter(|at| Copies::would_hold(files[**at])).count() >= MANY_FILES.max(files.len() / 10) {
            index.copy_soon(view);
        }
        numbers.into_iter().zip(measured.into_iter().flatten()).collect()
    }

    fn by_pattern(&mut self, pattern: &Pattern) -> Vec<Scored> {
        let (catalogue, usual_bytes) = (self.catalogue, rank::Shelf::of(self.catalogue).usual_bytes);
        let counts = self.read(&pattern.need.candidates(catalogue), |_, text| pattern.count(text, MOST_COUNTED));
        let score = |(number, count): (usize, usize)| {
            let length = catalogue.sizes[number].bytes as f32 / usual_bytes;
            (count > 0).then(|| Scored {
                number,
                score: rank::saturated(rank::per_length(count as f32, length)),
                missing: 0,
                tier: Tier::AllWords,
            })
        };
        counts.into_iter().filter_map(score).collect()
    }

    /// What cannot be read, with notes before documents, and what has not been read yet.
    fn gaps(self) -> (Vec<VaultPath>, Vec<VaultPath>) {
        let Self { catalogue, scope, mut unread, .. } = self;
        let mut waiting = Vec::new();
        // A document has no tags.
        let wants_documents = scope.has_documents && scope.tag.is_none();
        for (path, gap) in catalogue.gaps.iter().filter(|(path, _)| path.below(&scope.folder).is_some()) {
            match gap {
                _ if scope.excluded.covers(path) => {}
                Gap::Unread => unread.push(path.clone()),
                Gap::DocumentWithoutText if wants_documents => unread.push(path.clone()),
                Gap::DocumentWaiting if wants_documents => waiting.push(path.clone()),
                Gap::DocumentWithoutText | Gap::DocumentWaiting => {}
            }
        }
        unread.sort_by_cached_key(|path| (catalogue.gaps.get(path) == Some(&Gap::DocumentWithoutText), path.clone()));
        unread.dedup();
        (unread, waiting)
    }
}

/// Among notes with equal scores, the newest comes first.
fn keep_best(scored: &mut Vec<Scored>, most: usize, catalogue: &Catalogue) {
    let age = |it: &Scored| {
        catalogue.slots[it.number].as_ref().map(|file| (std::cmp::Reverse(file.entry.modified), &file.entry.path))
    };
    let order = |a: &Scored, b: &Scored| {
        a.tier.cmp(&b.tier).then(b.score.total_cmp(&a.score)).then_with(|| age(a).cmp(&age(b)))
    };
    if most < scored.len() {
        scored.select_nth_unstable_by(most, order);
        scored.truncate(most);
    }
    scored.sort_by(order);
}
