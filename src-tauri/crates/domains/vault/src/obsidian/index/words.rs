//! Folded text, cut into terms.

pub use salver_core::fold::{fold_char, fold_text, is_unspaced};

pub(super) fn is_letter(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() } else { c.is_alphanumeric() && !is_unspaced(c) }
}

/// Calls `found` with each word. In a script without spaces, a term is each pair of neighbouring characters, and the
/// last character alone.
pub(super) fn terms<'a>(folded: &'a str, mut found: impl FnMut(&'a str)) {
    let (mut word_start, mut unspaced) = (None, None);
    for (at, c) in folded.char_indices().chain([(folded.len(), ' ')]) {
        let is_letter = is_letter(c);
        if let Some(start) = unspaced.take() {
            found(&folded[start..at + if is_unspaced(c) { c.len_utf8() } else { 0 }]);
        }
        match word_start {
            None if is_letter => word_start = Some(at),
            Some(start) if !is_letter => {
                found(&folded[start..at]);
                word_start = None;
            }
            _ => {}
        }
        if !is_letter && is_unspaced(c) {
            unspaced = Some(at);
        }
    }
}

/// How much an occurrence counts: most as a whole word, less as a word's start, least inside one.
pub(super) fn weight(folded: &str, start: usize, end: usize) -> u32 {
    let joins =
        |outside: Option<char>, inside: Option<char>| outside.is_some_and(is_letter) && inside.is_some_and(is_letter);
    let found = &folded[start..end];
    match joins(folded[..start].chars().next_back(), found.chars().next()) {
        true => 1,
        false if joins(folded[end..].chars().next(), found.chars().next_back()) => 4,
        false => WHOLE_WORD,
    }
}

pub(super) const WHOLE_WORD: u32 = 10;
