//! Where in a text a query matches.

use std::ops::Range;

use regex::Regex;

use super::query::{Query, Role, Word};
use super::words::{fold_char, fold_text};
use crate::obsidian::note::{frontmatter, lines};

/// A line up to this length is shown whole.
const WHOLE_LINE_BYTES: usize = 400;
const EXCERPT_BYTES: usize = 240;
const EXCERPT_BEFORE: usize = 70;

#[derive(Default)]
pub struct Matches {
    /// One line may have several.
    pub count: usize,
    /// In the text's order.
    pub lines: Vec<Line>,
}

/// A line with a match.
pub struct Line {
    /// From 1.
    pub number: usize,
    /// Without its line ending.
    pub range: Range<usize>,
    /// Where its match is. This matters only in a line that is too long to show.
    at: usize,
    weight: f32,
}

impl Matches {
    pub fn of(query: &Query, text: &str) -> Self {
        match query {
            Query::Pattern(pattern) => of_pattern(&pattern.regex, text),
            Query::Words(words) => of_words(words, text),
        }
    }

    /// The first of the lines that answer best.
    pub fn best(&self) -> Option<&Line> {
        self.lines.iter().min_by(|a, b| b.weight.total_cmp(&a.weight))
    }
}

impl Line {
    /// A few lines as one, from the first at or after `number` that is neither a property, a heading nor blank.
    pub fn passage(text: &str, number: usize) -> Option<Self> {
        let mut start = text.split_inclusive('\n').take(number.saturating_sub(1)).map(str::len).sum::<usize>();
        start = start.max(frontmatter::body_start(text));
        let is_skipped = |line: &&str| line.trim().is_empty() || line.starts_with('#');
        start += text[start..].split_inclusive('\n').take_while(is_skipped).map(str::len).sum::<usize>();
        let range = start..lines::end(text, text.floor_char_boundary(start + EXCERPT_BYTES));
        (start < text.len()).then(|| Self { number: lines::number(text, start), range, at: start, weight: 1.0 })
    }

    /// The line, or of a long one the part around its match.
    pub fn snippet(&self, text: &str) -> String {
        let Range { start: line_start, end: line_end } = self.range;
        if self.range.len() <= WHOLE_LINE_BYTES {
            return text[line_start..line_end].trim().to_owned();
        }
        let start = text.floor_char_boundary(self.at.saturating_sub(EXCERPT_BEFORE)).clamp(line_start, line_end);
        let end = line_end.min(text.floor_char_boundary(start + EXCERPT_BYTES));
        let mark = |is_cut| if is_cut { "…" } else { "" };
        [mark(start > line_start), text[start..end].trim(), mark(end < line_end)].concat()
    }
}

fn of_pattern(pattern: &Regex, text: &str) -> Matches {
    let (mut matches, mut number, mut counted_to, mut next_line) = (Matches::default(), 1, 0, 0);
    for found in pattern.find_iter(text) {
        matches.count += 1;
        // `^\s*` also takes in the blank lines above the one that is meant.
        let at = found.start() + found.as_str().find(|c: char| !c.is_whitespace()).unwrap_or(0);
        if at >= next_line {
            number += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_to..at]).count();
            let range = lines::start(text, at)..lines::end(text, at);
            (counted_to, next_line) = (at, text[at..].find('\n').map_or(usize::MAX, |newline| at + newline + 1));
            matches.lines.push(Line { number, range, at, weight: 1.0 });
        }
    }
    matches
}

fn of_words(words: &[Word], text: &str) -> Matches {
    // Each occurrence's offset in the folded text, its word and its weight.
    let (folded, mut found) = (fold_text(text), Vec::new());
    for (index, word) in words.iter().enumerate().filter(|(_, word)| word.role != Role::Filler) {
        for spelling in &word.spellings {
            spelling.find(&folded, |at, weight| found.push((at, index, weight * word.rarity)));
        }
    }
    found.sort_by_key(|(at, _, _)| *at);
    let count = found.chunk_by(|a, b| a.0 == b.0).count();

    let (mut matches, mut ahead) = (Matches { count, lines: Vec::new() }, found.as_slice());
    let (mut start, mut folded_start) = (0, 0);
    for (number, (line, folded_line)) in (1..).zip(text.split_inclusive('\n').zip(folded.split_inclusive('\n'))) {
        let in_line;
        (in_line, ahead) = ahead.split_at(ahead.partition_point(|(at, _, _)| *at < folded_start + folded_line.len()));
        if let Some((strongest, _, _)) = in_line.iter().min_by(|a, b| b.2.total_cmp(&a.2)) {
            let of_word = |word| in_line.iter().filter(|it| it.1 == word).map(|it| it.2).fold(0.0, f32::max);
            let column = if line.len() > WHOLE_LINE_BYTES { unfolded(line, strongest - folded_start) } else { 0 };
            let (range, weight) = (start..lines::end(text, start), (0..words.len()).map(of_word).sum());
            matches.lines.push(Line { number, range, at: start + column, weight });
        }
        (start, folded_start) = (start + line.len(), folded_start + folded_line.len());
    }
    matches
}

/// Folding changes lengths, so the line is folded again up to the match.
fn unfolded(line: &str, folded_at: usize) -> usize {
    let mut passed = String::new();
    let reaches = |(_, c): &(usize, char)| {
        fold_char(*c, &mut passed);
        passed.len() > folded_at
    };
    line.char_indices().find(reaches).map_or(0, |(at, _)| at)
}
