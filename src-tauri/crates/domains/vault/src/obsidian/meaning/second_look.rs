//! Putting the best few notes in a better order, by what takes too long to find out for all: their wording, and how
//! they relate to each other.
//!
//! The weights were chosen on the tuning questions in `tests/fixtures/questions`. Each is on the scale of a cosine.

use salver_embedding::Vector;

use super::indexing::read;
use super::nearest::Question;
use super::wording::{self, Wording};
use crate::obsidian::files::{VaultPath, View};
use crate::obsidian::index::Hit;
use crate::obsidian::resolve::Resolver;

/// Twenty or thirty did no better.
const SHORTLIST: usize = 10;
const PAIRS_WEIGHT: f32 = 0.1;
/// What a piece gains for having the question's words. Its note gains half of what that adds to its best piece.
const PIECE_WORDS_WEIGHT: f32 = 0.2;
/// For a link to or from the leading notes.
const LINK_WEIGHT: f32 = 0.15;
/// For being like the leading notes.
const LIKENESS_WEIGHT: f32 = 0.3;
/// A note that is this far behind the best has 1/e of its say about the others.
const LEAD: f32 = 0.05;

struct Candidate<'a> {
    /// Its place among the hits.
    place: usize,
    hit: &'a Hit,
    texts: Vec<String>,
    /// Of each piece to the question.
    nearness: Vec<f32>,
    whole: Vector,
}

/// `hits` has the best first. What the model has not read, such as a document, keeps its place.
pub(super) fn reorder(hits: &mut [Hit], view: &View, question: &Question) {
    let shortlist = hits.iter().take(SHORTLIST).enumerate();
    let candidates: Vec<_> = shortlist.filter_map(|(place, hit)| Candidate::of(place, hit, view, question)).collect();
    let texts: Vec<_> = candidates.iter().map(|it| it.texts.as_slice()).collect();
    let wordings = wording::compare(&question.text, &texts);
    let own: Vec<_> = candidates.iter().zip(&wordings).map(|(it, wording)| it.score(wording)).collect();

    let (says, links) = (says(&own), links(&candidates));
    let rescored = |(number, it): (usize, &Candidate)| {
        let support = |(other, say): (usize, &f32)| {
            let is_linked = other == number || links.contains(&(number, other)) || links.contains(&(other, number));
            let likeness = it.whole.similarity(&candidates[other].whole);
            say * (LIKENESS_WEIGHT * likeness + if is_linked { LINK_WEIGHT } else { 0.0 })
        };
        let score = own[number] + says.iter().enumerate().map(support).sum::<f32>();
        Hit { file: it.hit.file.clone(), score, missing: it.hit.missing.clone() }
    };
    let mut ordered: Vec<_> = candidates.iter().enumerate().map(rescored).collect();
    ordered.sort_by(|a, b| b.score.total_cmp(&a.score));
    let places: Vec<_> = candidates.iter().map(|it| it.place).collect();
    places.into_iter().zip(ordered).for_each(|(place, hit)| hits[place] = hit);
}

impl<'a> Candidate<'a> {
    fn of(place: usize, hit: &'a Hit, view: &View, question: &Question) -> Option<Self> {
        let (note, pieces) = hit.file.entry.path.is_note().then(|| read(view, &hit.file))?;
        if note.is_read_in_part || pieces.is_empty() {
            return None;
        }
        let store = question.session.store().ok()?;
        let vectors = pieces.iter().map(|(key, _)| store.get(key)).collect::<Option<Vec<_>>>()?;
        let nearness = vectors.iter().map(|vector| question.vector.similarity(vector)).collect();
        let texts = pieces.into_iter().map(|(_, text)| text).collect();
        Some(Self { place, hit, texts, nearness, whole: Vector::mean(&vectors) })
    }

    /// Meaning and words count for more where they meet in one piece.
    fn score(&self, wording: &Wording) -> f32 {
        let best_piece = |weight: f32| {
            let each = self.nearness.iter().zip(&wording.words).map(|(nearness, words)| nearness + weight * words);
            each.fold(f32::MIN, f32::max)
        };
        self.hit.score + (best_piece(PIECE_WORDS_WEIGHT) - best_piece(0.0)) / 2.0 + PAIRS_WEIGHT * wording.pairs
    }
}

/// How much each note counts as a leader. The shares add up to 1.
fn says(scores: &[f32]) -> Vec<f32> {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let weights = scores.iter().map(|score| ((score - best) / LEAD).exp());
    let sum: f32 = weights.clone().sum();
    weights.map(|weight| weight / sum).collect()
}

/// The links among the candidates, as the numbers of their two ends.
fn links(candidates: &[Candidate]) -> Vec<(usize, usize)> {
    let paths: Vec<&VaultPath> = candidates.iter().map(|it| &it.hit.file.entry.path).collect();
    let (resolver, mut links) = (Resolver::new(paths.iter().copied()), Vec::new());
    for (from, it) in candidates.iter().enumerate() {
        let targets = it.hit.file.link_paths().filter_map(|link| resolver.resolve(link, paths[from]));
        links.extend(targets.filter_map(|target| Some((from, paths.iter().position(|path| *path == target)?))));
    }
    links
}
