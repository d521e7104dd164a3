//! Text and queries as the full-text index takes them. Its tokenizer cannot cut Chinese, so each character is a word,
//! and a Chinese word is a phrase.

use salver_core::text::clip;
use unicode_normalization::UnicodeNormalization;

use crate::message::preview;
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

/// Around the first term that occurs, or else the first words.
pub fn snippet(text: &str, terms: &[&str]) -> String {
    let folded: Vec<_> = terms.iter().map(|term| fold_text(term.trim_end_matches('*'))).collect();
    let around = |line: &str| {
        let plain = fold_text(line);
        let at = folded.iter().find_map(|term| plain.find(term))?;
        // Folding changes lengths, so the place is only near enough.
        let skipped = (line.chars().count() * at / plain.len().max(1)).saturating_sub(SNIPPET_LEAD);
        let rest: String = line.chars().skip(skipped).take(SNIPPET_LENGTH + 1).collect();
        Some(format!("{}{}", if skipped > 0 { "…" } else { "" }, clip(rest.trim(), SNIPPET_LENGTH)))
    };
    text.lines().find_map(around).unwrap_or_else(|| preview(text))
}
