//! One way in which a word of a query may stand in a text, and how much each occurrence counts.

use memchr::memmem::Finder;

use super::forgiving::Endings;
use super::postings::Postings;
use super::words::{is_letter, is_term, is_unspaced};

const WHOLE_WORD: f32 = 1.0;
const OTHER_ENDING: f32 = 0.7;
const START_OF_WORD: f32 = 0.4;
const INSIDE_WORD: f32 = 0.1;

pub(super) struct Spelling {
    /// Folded.
    pub text: String,
    /// Whether the index alone can count it. Otherwise it spans several terms, or has marks.
    pub is_term: bool,
    endings: Option<Endings>,
    may_be_part: bool,
    /// Finds what all its forms start with.
    root: Finder<'static>,
}

impl Spelling {
    /// Just these characters, within a word too.
    pub fn exact(text: &str) -> Self {
        Self::new(text, None, true)
    }

    /// As [`Spelling::exact`], and the word with any other ending.
    pub fn loose(text: &str) -> Self {
        Self::new(text, Endings::of(text), true)
    }

    /// The word with any ending, but not within another.
    pub fn whole(text: &str) -> Self {
        Self::new(text, Endings::of(text), false)
    }

    fn new(text: &str, endings: Option<Endings>, may_be_part: bool) -> Self {
        let root = Finder::new(&text[..endings.as_ref().map_or(text.len(), |it| it.root_bytes)]).into_owned();
        Self { text: text.to_owned(), is_term: is_term(text), endings, may_be_part, root }
    }

    /// Calls `found` with the offset and the weight of each occurrence.
    pub fn find(&self, folded: &str, mut found: impl FnMut(usize, f32)) {
        let mut from = 0;
        while let Some(offset) = self.root.find(&folded.as_bytes()[from..]) {
            let (at, weight) = (from + offset, self.weight_at(folded, from + offset));
            from = at + if weight > 0.0 { self.root.needle().len() } else { 1 };
            if weight > 0.0 {
                found(at, weight);
            }
        }
    }

    pub fn weight_in(&self, folded: &str) -> f32 {
        let mut sum = 0.0;
        self.find(folded, |_, weight| sum += weight);
        sum
    }

    /// Adds to each note's number what [`Spelling::weight_in`] would give for its text. This must be a term.
    pub fn tally(&self, postings: &Postings, weights: &mut [f32]) {
        let root = &self.text[..self.root.needle().len()];
        // Each such character starts one term, and would count twice if the term that it ends counted too.
        let is_pair_half = root.chars().count() == 1 && root.starts_with(is_unspaced);
        let part = if is_pair_half || !self.may_be_part { format!("\n{root}") } else { root.to_owned() };
        postings.containing(&part, |term, notes| {
            let weight = if is_pair_half { WHOLE_WORD } else { self.weight_in(term) };
            if weight > 0.0 {
                notes.each(|note, count| weights[note] += weight * f32::from(count));
            }
        });
    }

    fn weight_at(&self, folded: &str, at: usize) -> f32 {
        let (before, rest) = folded.split_at(at);
        let starts_word = !(before.ends_with(is_letter) && self.text.starts_with(is_letter));
        let is_form = |endings: &Endings| endings.include(rest.split(|c| !is_letter(c)).next().unwrap_or(rest));
        let after = rest.strip_prefix(self.text.as_str());
        let ends_word = after.is_some_and(|after| !(after.starts_with(is_letter) && self.text.ends_with(is_letter)));
        match after {
            Some(_) if starts_word && ends_word => WHOLE_WORD,
            _ if starts_word && self.endings.as_ref().is_some_and(is_form) => OTHER_ENDING,
            Some(_) if self.may_be_part && starts_word => START_OF_WORD,
            Some(_) if self.may_be_part => INSIDE_WORD,
            _ => 0.0,
        }
    }
}
