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

/// Calls `found` with what stands between the terms of each line, such as `- [ ] `, unless that is one space. A mark
/// is kept twice in a row at most, so that rules and indents of all lengths make few terms.
pub(super) fn marks(folded: &str, mut found: impl FnMut(&str)) {
    let (mut run, mut before) = (String::new(), ['\n'; 2]);
    for c in folded.chars().chain(['\n']) {
        if c == '\n' || is_letter(c) || is_unspaced(c) {
            if !run.is_empty() && run != " " {
                found(&run);
            }
            run.clear();
        } else if before != [c, c] {
            run.push(c);
        }
        before = [before[1], c];
    }
}

/// Whether the whole of `folded` is one term.
pub(super) fn is_term(folded: &str) -> bool {
    let mut is_whole = false;
    terms(folded, |term| is_whole |= term.len() == folded.len());
    is_whole
}
