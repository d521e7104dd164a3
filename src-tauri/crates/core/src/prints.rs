//! Knowing a line again wherever it turns up, without keeping its text.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

/// A phrase with this many letters is not written twice by chance.
const TELLING_LETTERS: usize = 24;

/// Prints are stored, so how they are made cannot change without a migration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Print {
    pub line: i64,
    /// Where a phrase that is too common to tell by itself must stand. `None` for anywhere.
    pub place: Option<i64>,
}

/// One for each line, and one for each telling sentence in it, so that mending a typo or a link keeps the rest known.
/// Case, punctuation and a task's tick make no difference.
pub(super) fn of(place: Option<&str>, text: &str) -> HashSet<Print> {
    let (place, mut prints) = (place.map(hash), HashSet::new());
    for line in text.lines().map(without_tick) {
        prints.extend(print(line, place));
        let sentences = line.split(['[', ']', '(', ')', '|', ';', '!', '?', '。']).flat_map(|part| part.split(". "));
        let parts = sentences.filter(|part| part.len() < line.len() && is_telling(part));
        prints.extend(parts.filter_map(|part| print(part, None)));
    }
    prints
}

fn print(phrase: &str, place: Option<i64>) -> Option<Print> {
    let letters: String = phrase.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    (!letters.is_empty()).then(|| Print { line: hash(&letters), place: place.filter(|_| !is_telling(phrase)) })
}

fn is_telling(phrase: &str) -> bool {
    // One ideograph says as much as three letters, which is also its length in UTF-8.
    let letters: usize = phrase.chars().filter(|c| c.is_alphanumeric()).map(char::len_utf8).sum();
    let is_address = |word: &str| word.contains("://") || word.split_once('@').is_some_and(|(_, at)| at.contains('.'));
    letters >= TELLING_LETTERS || phrase.split_whitespace().any(is_address)
}

fn without_tick(line: &str) -> &str {
    let item = line.trim_start_matches([' ', '\t', '>', '-', '*', '+']);
    ["[x]", "[X]"].iter().find_map(|tick| item.strip_prefix(tick)).unwrap_or(item)
}

fn hash(text: &str) -> i64 {
    Sha256::digest(text).iter().take(8).fold(0, |hash, byte| hash << 8 | i64::from(*byte))
}
