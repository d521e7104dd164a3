//! Ruling notes out by the literal parts of a pattern or a phrase, so that only the rest are read.
//!
//! Folding works on each character alone. So if a note holds a text, its folded form holds that text folded, and each
//! term and each run of marks of the text lies within one of the note's.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::catalogue::Catalogue;
use super::postings::Postings;
use super::words::{self, fold_char, fold_text};

/// Further pieces of one literal rule out little more.
const MOST_PIECES: usize = 6;
/// No letter has more cases than this.
const MOST_CASES: usize = 4;

/// What a note must hold to have a match.
#[derive(Debug, PartialEq)]
pub(super) enum Need {
    /// Folded.
    Literal(String),
    All(Vec<Need>),
    Any(Vec<Need>),
}

impl Need {
    pub fn of(pattern: &Hir) -> Self {
        let mut reader = Reader::default();
        reader.read(pattern);
        reader.end_literal();
        Self::All(reader.needs)
    }

    /// For each note's number, whether its text may meet the need.
    pub fn candidates(&self, catalogue: &Catalogue) -> Vec<bool> {
        let count = catalogue.slots.len();
        let combine = |needs: &[Self], start: bool, join: fn(bool, bool) -> bool| {
            let mut all = vec![start; count];
            for need in needs {
                all.iter_mut().zip(need.candidates(catalogue)).for_each(|(all, one)| *all = join(*all, one));
            }
            all
        };
        match self {
            Self::All(needs) => combine(needs, true, |a, b| a && b),
            Self::Any(needs) => combine(needs, false, |a, b| a || b),
            Self::Literal(folded) => {
                let (mut candidates, mut marks) = (having_terms(folded, &catalogue.texts, count), Vec::new());
                words::marks(folded, |run| marks.push(run.to_owned()));
                keep_having(marks, &catalogue.marks, &mut candidates);
                candidates
            }
        }
    }
}

/// For each note's number, whether `postings` may have all the terms of `folded` for it.
pub(super) fn having_terms(folded: &str, postings: &Postings, count: usize) -> Vec<bool> {
    let (mut candidates, mut terms) = (vec![true; count], Vec::new());
    // One letter is in most terms, so it would cost much and rule out nothing.
    words::terms(folded, |term| terms.extend((term.len() > 1).then(|| term.to_owned())));
    keep_having(terms, postings, &mut candidates);
    candidates
}

fn keep_having(mut pieces: Vec<String>, postings: &Postings, candidates: &mut [bool]) {
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    for piece in pieces.iter().take(MOST_PIECES) {
        let mut has_it = vec![false; candidates.len()];
        postings.containing(piece, |_, notes| notes.each(|note, _| has_it[note] = true));
        postings.incomplete.iter().for_each(|note| has_it[*note as usize] = true);
        candidates.iter_mut().zip(has_it).for_each(|(candidate, has_it)| *candidate &= has_it);
    }
}

/// Goes through a pattern from left to right.
#[derive(Default)]
struct Reader {
    needs: Vec<Need>,
    /// What every match has directly before the present place.
    literal: String,
}

impl Reader {
    fn read(&mut self, pattern: &Hir) {
        match (pattern.kind(), as_literal(pattern)) {
            (_, Some(literal)) => self.literal += &literal,
            (HirKind::Empty | HirKind::Look(_), _) => {}
            (HirKind::Capture(group), _) => self.read(&group.sub),
            (HirKind::Concat(parts), _) => parts.iter().for_each(|part| self.read(part)),
            (HirKind::Repetition(repeated), _) if repeated.min > 0 => {
                // The first copy follows what came before, and the last is followed by what comes next.
                self.read(&repeated.sub);
                self.end_literal();
                self.literal = as_literal(&repeated.sub).unwrap_or_default();
            }
            (HirKind::Alternation(branches), _) => {
                self.end_literal();
                self.needs.push(Need::Any(branches.iter().map(Need::of).collect()));
            }
            (HirKind::Repetition(_) | HirKind::Class(_) | HirKind::Literal(_), _) => self.end_literal(),
        }
    }

    fn end_literal(&mut self) {
        if !self.literal.is_empty() {
            self.needs.push(Need::Literal(std::mem::take(&mut self.literal)));
        }
    }
}

/// What all matches of a literal or a class fold to, if that is one text. A letter in any case is such a class.
pub(super) fn as_literal(pattern: &Hir) -> Option<String> {
    let members: Vec<_> = match pattern.kind() {
        HirKind::Literal(literal) => return str::from_utf8(&literal.0).ok().map(fold_text),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().flat_map(|range| range.start()..=range.end()).take(MOST_CASES + 1).collect()
        }
        _ => return None,
    };
    let mut folded = members.iter().map(|member| {
        let mut folded = String::new();
        fold_char(*member, &mut folded);
        folded
    });
    folded.next().filter(|first| members.len() <= MOST_CASES && folded.all(|other| other == *first))
}
