//! Text and queries as the full-text index takes them. Its tokenizer cannot cut Chinese, so each character is a word,
//! and a Chinese word is a phrase.

use salver_core::text::clip;
use unicode_normalization::UnicodeNormalization;

use crate::message::shortened;
use salver_core::fold::{fold_text, is_unspaced};

const SNIPPET_LENGTH: usize = 160;
const SNIPPET_LEAD: usize = 40;

pub fn indexed(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let mut spaced = String::with_capacity(text.len());
    for c in fold_text(text).nfc() {
        // Korean has spaces, but joins its particles to the word.
        if is_unspaced(c) || ('가'..='힣').contains(&c) { spaced.extend([' ', c, ' ']) } else { spaced.push(c) }
    }
    spaced
}

/// Words, and what stands between quotes.
pub fn of_query(query: &str) -> Vec<&str> {
    let pieces = query.split(['"', '“', '”']).enumerate();
    let terms =
        pieces.flat_map(|(at, piece)| if at % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() });
    terms.filter(|term| term.contains(char::is_alphanumeric)).collect()
}

/// Quoted, so that nothing in it is an operator.
pub fn phrase(term: &str) -> String {
    format!("\"{}\"{}", indexed(term).replace(['"', '\0'], " "), if term.ends_with('*') { "*" } else { "" })
}

/// A piece of the first line that has the most of `roots`, which are folded, and how many of them it has.
pub fn snippet(text: &str, roots: &[String]) -> Option<(usize, String)> {
    let mut best = (0, "");
    for line in text.lines() {
        let plain = fold_text(line);
        let count = roots.iter().filter(|root| start_of(root, &plain).is_some()).count();
        if count > best.0 {
            best = (count, line);
        }
        if count == roots.len() {
            break;
        }
    }
    let place = |line: &str| {
        let plain = fold_text(line);
        let at = roots.iter().filter_map(|root| start_of(root, &plain)).min()?;
        // Folding changes lengths, so the place is only near enough.
        Some(line.chars().count() * at / plain.len().max(1))
    };
    // What was looked for may be inside a link.
    let (line, at) = [shortened(best.1, true).0, best.1.to_owned()].into_iter().find_map(|line| {
        let at = place(&line)?;
        Some((line, at))
    })?;
    let skipped = at.saturating_sub(SNIPPET_LEAD);
    let rest: String = line.chars().skip(skipped).take(SNIPPET_LENGTH + 1).collect();
    Some((best.0, format!("{}{}", if skipped > 0 { "…" } else { "" }, clip(rest.trim(), SNIPPET_LENGTH))))
}

/// Where a word first starts with `root`. In a script without spaces, that is anywhere.
fn start_of(root: &str, folded: &str) -> Option<usize> {
    // Most lines lack it, and `contains` sees that several times as fast.
    if !folded.contains(root) {
        return None;
    }
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    let mut places = folded.match_indices(root).map(|(at, _)| at);
    places.find(|at| !(root.starts_with(is_letter) && folded[..*at].ends_with(is_letter)))
}
