//! What is being looked for, how well a note answers it, and where.

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};
use salver_core::{Error, Result};

use super::file::File;
use super::words::{self, WHOLE_WORD, fold_text};
use crate::obsidian::note::lines;

const SNIPPET_BEFORE: usize = 70;
const SNIPPET_BYTES: usize = 240;
const MOST_WORDS: usize = 32;
/// BM25's usual constants, and the length of note that they take for ordinary.
const SATURATION: f32 = 1.2;
const LENGTH_SHARE: f32 = 0.75;
const USUAL_BYTES: f32 = 3000.0;

pub enum Query {
    /// All of them must occur, in the text or the path.
    Words(Vec<Word>),
    Pattern(Regex),
}

/// A word, or a phrase that was in quotes. Folded.
pub struct Word {
    pub(super) text: String,
    finder: Finder<'static>,
}

impl Word {
    pub(super) fn is_in_name(&self, file: &File) -> bool {
        self.finder
            .find(file.folded_path.as_bytes())
            .is_some_and(|at| at + self.text.len() + ".md".len() <= file.folded_path.len())
    }

    /// The terms that a note must have parts of.
    pub(super) fn terms(&self) -> Vec<&str> {
        let mut terms = Vec::new();
        words::terms(&self.text, |term| terms.push(term));
        if terms.first() == Some(&self.text.as_str()) { vec![&self.text] } else { terms }
    }

    fn weights<'a>(&'a self, folded: &'a str) -> impl Iterator<Item = (usize, u32)> + 'a {
        self.finder.find_iter(folded.as_bytes()).map(|at| (at, words::weight(folded, at, at + self.text.len())))
    }
}

impl Query {
    pub fn words(typed: &str) -> Result<Self> {
        let folded = fold_text(typed);
        let parts = folded.split(['"', '“', '”']).enumerate().flat_map(|(index, part)| {
            if index % 2 == 1 { vec![part.trim()] } else { part.split_whitespace().collect() }
        });
        let word = |text: &str| Word { text: text.to_owned(), finder: Finder::new(text).into_owned() };
        let words: Vec<_> = parts.filter(|part| !part.is_empty()).map(word).collect();
        if words.len() > MOST_WORDS {
            return Err(Error::invalid(format!("The query has over {MOST_WORDS} words. Give the most telling ones.")));
        }
        Ok(Self::Words(words))
    }

    pub fn pattern(typed: &str) -> Result<Self> {
        let built = RegexBuilder::new(typed).case_insensitive(true).multi_line(true).crlf(true).build();
        built.map(Self::Pattern).map_err(|cause| Error::invalid(format!("The query is not a valid pattern. {cause}")))
    }

    /// For each word, or for the pattern, the weight of all its occurrences.
    pub(super) fn measure(&self, text: &str) -> Vec<u32> {
        match self {
            Self::Pattern(pattern) => vec![WHOLE_WORD * pattern.find_iter(text).take(1000).count() as u32],
            Self::Words(words) => {
                let folded = fold_text(text);
                words.iter().map(|word| word.weights(&folded).map(|(_, weight)| weight).sum()).collect()
            }
        }
    }

    /// Returns `None` if the note does not match. A word in its name or an alias outweighs any number in its text.
    pub(super) fn score(&self, file: &File, weights: impl Iterator<Item = u32>) -> Option<f32> {
        let of_text = |weight| saturated(weight, file.entry.size);
        let Self::Words(words) = self else { return weights.filter(|weight| *weight > 0).map(of_text).next() };
        let mut score = 0.0;
        for (word, weight) in words.iter().zip(weights) {
            if weight == 0 && !word.is_in_name(file) {
                return None;
            }
            let in_title = word.weights(&file.titles).map(|(_, weight)| weight).max().unwrap_or(0);
            score += of_text(weight) + 2.0 * in_title as f32 / WHOLE_WORD as f32;
        }
        let is_title = |title: &str| title.split(' ').eq(words.iter().flat_map(|word| word.text.split(' ')));
        Some(if score >= 2.0 && file.titles.lines().any(is_title) { score + 2.0 } else { score })
    }

    /// The number of the line that answers best, and the text around the match.
    pub fn snippet(&self, text: &str) -> Option<(usize, String)> {
        let at = match self {
            Self::Pattern(pattern) => pattern.find(text)?.start(),
            Self::Words(words) => best_place(text, words)?,
        };
        let (line_start, line_end) = (lines::start(text, at), lines::end(text, at));
        let start = line_start.max(text.floor_char_boundary(at.saturating_sub(SNIPPET_BEFORE)));
        let end = line_end.min(text.floor_char_boundary(start + SNIPPET_BYTES));
        let mark = |is_cut| if is_cut { "…" } else { "" };
        let snippet = [mark(start > line_start), text[start..end].trim(), mark(end < line_end)].concat();
        Some((lines::number(text, at), snippet))
    }
}

/// Scales a weight to between 0 and 1. Each further occurrence adds less, and less again in a long note.
pub(super) fn saturated(weight: u32, note_bytes: u64) -> f32 {
    let damping = SATURATION * (1.0 - LENGTH_SHARE + LENGTH_SHARE * note_bytes as f32 / USUAL_BYTES);
    weight as f32 / (weight as f32 + damping * WHOLE_WORD as f32)
}

fn best_place(text: &str, words: &[Word]) -> Option<usize> {
    let folded = fold_text(text);
    let rate = |(number, line): (usize, &str)| {
        let best =
            words.iter().filter_map(|word| word.weights(line).min_by_key(|(_, weight)| std::cmp::Reverse(*weight)));
        let (at, weight) = best.reduce(|(first, sum), (at, weight)| (first.min(at), sum + weight))?;
        Some((std::cmp::Reverse(weight), number, at))
    };
    let (_, number, folded_at) = folded.split('\n').enumerate().filter_map(rate).min()?;
    let line_start: usize = text.split_inclusive('\n').take(number).map(str::len).sum();
    // Folding changes lengths, so the line is folded again up to the match.
    let mut passed = String::new();
    let reaches = |(_, c): &(usize, char)| {
        words::fold_char(*c, &mut passed);
        passed.len() > folded_at
    };
    text[line_start..].char_indices().find(reaches).map(|(at, _)| line_start + at)
}
