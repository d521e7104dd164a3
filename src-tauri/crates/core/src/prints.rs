//! Hashes of lines ("prints"), by which a line is recognised wherever it turns up, without storing its text.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

/// A phrase with this many letters is "telling": it is distinctive enough not to be written twice by chance.
pub(super) const TELLING_LETTERS: usize = 24;

/// Prints are stored, so how they are made cannot change without a migration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Print {
    pub line: i64,
    /// For a phrase that is not telling, the hash of the key under which it is stored; it matches only there. `None`
    /// matches anywhere.
    pub place: Option<i64>,
}

/// Returns a print for each line, and one for each telling sentence in it, so that the rest of a line is still
/// recognised after a typo or a link is fixed. Case, punctuation and a task's checkbox make no difference.
pub(super) fn of(place: Option<&str>, text: &str) -> HashSet<Print> {
    let (place, mut prints) = (place.map(hash), HashSet::new());
    for line in text.lines().map(without_tick) {
        prints.extend(print(line, place));
        let sentences = line.split(['[', ']', '(', ')', '|', ';', '!', '?', '。']).flat_map(|part| part.split(". "));
        let parts = sentences.filter(|part| part.len() < line.len() && is_distinctive(part));
        prints.extend(parts.filter_map(|part| print(part, None)));
    }
    prints
}

fn print(phrase: &str, place: Option<i64>) -> Option<Print> {
    let letters: String = phrase.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    if letters.is_empty() {
        return None;
    }
    Some(Print { line: hash(&letters), place: if is_distinctive(phrase) { None } else { place } })
}

/// One ideograph says as much as three letters, which is also its length in UTF-8.
pub(super) fn count_letters(phrase: &str) -> usize {
    phrase.chars().filter(|c| c.is_alphanumeric()).map(char::len_utf8).sum()
}

fn is_distinctive(phrase: &str) -> bool {
    let is_address = |word: &str| word.contains("://") || word.split_once('@').is_some_and(|(_, at)| at.contains('.'));
    count_letters(phrase) >= TELLING_LETTERS || phrase.split_whitespace().any(is_address)
}

fn without_tick(line: &str) -> &str {
    let item = line.trim_start_matches([' ', '\t', '>', '-', '*', '+']);
    ["[x]", "[X]"].iter().find_map(|tick| item.strip_prefix(tick)).unwrap_or(item)
}

fn hash(text: &str) -> i64 {
    Sha256::digest(text).iter().take(8).fold(0, |hash, byte| hash << 8 | i64::from(*byte))
}
