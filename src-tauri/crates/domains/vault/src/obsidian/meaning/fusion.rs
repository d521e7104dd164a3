//! Joining the word search with search by meaning.
//!
//! A note's rank is its nearness to the question plus a share for its words. On `tests/fixtures/questions/tuning.json`
//! that does better than fusing the two by their ranks, which cannot tell a clear winner from a narrow one.

use std::collections::HashMap;
use std::sync::Arc;

use salver_core::Result;

use super::nearest::{Near, Nearest};
use super::{Meaning, second_look};
use crate::obsidian::files::{VaultPath, View};
use crate::obsidian::index::{Found, Hit, Index, Query, Scope};

/// What the best match by words gains. The others gain in proportion to their scores.
const WORDS_WEIGHT: f32 = 0.2;
/// The matches that have every word share this, so the one note with a rare name is not lost among similar ones.
const ALL_WORDS_WEIGHT: f32 = 0.2;
/// A note with none of the words needs a piece that is this near. Nine in ten answers are above 0.3, and off-topic
/// questions stay near 0.2 or below.
const LEAST_NEARNESS: f32 = 0.25;
const MOST_BY_MEANING_ALONE: usize = 10;

/// What search by meaning adds to an answer.
#[derive(Default)]
pub struct Added {
    /// The hits that have none of the words, each with the line where its nearest piece starts.
    pub lines: HashMap<VaultPath, usize>,
    pub notice: Option<String>,
}

impl Meaning {
    /// As [`Index::search`], where `typed` is what `query` was read from. A pattern, or a query with a phrase in
    /// quotes, asks for exact text, so meaning has no part in it.
    pub fn search(
        &self,
        (view, index): (&View, &Arc<Index>),
        (typed, query): (&str, Query),
        scope: &Scope,
        most: usize,
    ) -> Result<(Found, Added)> {
        let is_exact = matches!(query, Query::Pattern(_)) || typed.contains(['"', '“', '”']);
        let Nearest { notes, notice, question } =
            if is_exact { Nearest::default() } else { self.nearest(view, index, typed, &|file| scope.holds(file)) };
        let Some(question) = question.filter(|_| !notes.is_empty()) else {
            return Ok((index.search(view, query, scope, most)?, Added { notice, ..Added::default() }));
        };
        let mut found = index.search(view, query, scope, usize::MAX)?;
        let lines = fuse(&mut found, &notes);
        second_look::reorder(&mut found.best, view, &question);
        found.best.truncate(most);
        Ok((found, Added { lines, notice }))
    }
}

fn fuse(found: &mut Found, notes: &[Near]) -> HashMap<VaultPath, usize> {
    let nearest = notes.iter().map(|near| near.score).fold(0.0, f32::max);
    let best_by_words = found.best.iter().map(|hit| hit.score).fold(f32::MIN_POSITIVE, f32::max);
    let mut unmatched: HashMap<_, _> = notes.iter().map(|near| (&near.file.entry.path, near)).collect();
    for hit in &mut found.best {
        let (share, has_all) = (hit.score / best_by_words, hit.missing.is_empty());
        // What the model has not read, such as a document, is taken to be as near as its words suggest.
        let guessed = nearest * share * if has_all { 1.0 } else { 0.5 };
        let nearness = match unmatched.remove(&hit.file.entry.path) {
            Some(near) if near.is_read_in_part => near.score.max(guessed),
            Some(near) => near.score,
            None => guessed,
        };
        let for_all = if has_all { ALL_WORDS_WEIGHT / found.complete.max(1) as f32 } else { 0.0 };
        hit.score = nearness + WORDS_WEIGHT * share + for_all;
    }

    let mut alone: Vec<_> = unmatched.into_values().filter(|near| near.piece_score >= LEAST_NEARNESS).collect();
    alone.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.file.entry.path.cmp(&b.file.entry.path)));
    alone.truncate(MOST_BY_MEANING_ALONE);
    found.total += alone.len();
    found.best.extend(alone.iter().map(|near| Hit { file: near.file.clone(), score: near.score, missing: Vec::new() }));
    found.best.sort_by(|a, b| b.score.total_cmp(&a.score));
    alone.into_iter().map(|near| (near.file.entry.path.clone(), near.line)).collect()
}
