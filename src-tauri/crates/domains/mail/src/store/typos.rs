//! What a word that no message has was meant to be.
//!
//! The index holds only stems, and a typo in an ending leaves nothing near its stem. So the spellings one letter away
//! are each tried as a query.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rusqlite::OptionalExtension;
use rust_stemmers::{Algorithm, Stemmer};
use salver_core::Result;
use salver_core::db::rows;
use salver_core::fold::fold_text;
use strsim::osa_distance;

use super::rows::Reader;
use crate::terms::phrase;
use crate::view::written;

const SHORTEST: usize = 4;
/// People seldom miss the first letter, and a short word that starts otherwise is another word.
const SHORTEST_WITH_WRONG_START: usize = 6;
const SHORTEST_WITH_TWO_TYPOS: usize = 9;
const LONGEST: usize = 30;
const LONGEST_ENDING: usize = 7;
const MOST_SPELLINGS: usize = 5;
/// Each is looked up in one message's text.
const MOST_LEADS: usize = 20;

/// The key of some message that matches a query of the index.
pub fn any_match(reader: &Reader, query: &str) -> Result<Option<i64>> {
    let mut select = reader.db.prepare_cached("SELECT rowid FROM words WHERE words MATCH ? LIMIT 1")?;
    Ok(select.query_row([query], |row| row.get(0)).optional()?)
}

/// Words that some message has: those one typo away and those that start with `typed`, or else those two typos away.
/// `typed` is folded. Near a word with a digit lie other things, not other spellings, so it gets none.
pub fn meant(reader: &Reader, typed: &str) -> Result<Vec<String>> {
    let letters: Vec<char> = typed.chars().collect();
    let alphabet = ['a'..='z', 'а'..='я'].into_iter().find(|alphabet| letters.iter().all(|c| alphabet.contains(c)));
    let Some(alphabet) = alphabet.filter(|_| (SHORTEST..=LONGEST).contains(&letters.len())) else {
        return Ok(Vec::new());
    };
    let (stemmer, mut found) = (Stemmer::create(Algorithm::English), BTreeSet::new());
    for (spelling, key) in leads(reader, one_typo_away(&letters, &alphabet.collect::<Vec<_>>()))? {
        // "invoics" matches too, by its stem. The answer should name a word that someone wrote.
        let (words, stem) = (words_in(reader, key)?, stemmer.stem(&spelling).into_owned());
        let forms = words.into_iter().filter(|word| word.starts_with(|c: char| stem.starts_with(c)));
        let forms = forms.filter(|word| stemmer.stem(word) == stem.as_str());
        found.insert(forms.min_by_key(|word| osa_distance(word, typed)).unwrap_or(spelling));
    }
    let mut found: Vec<_> = found.into_iter().take(MOST_SPELLINGS).collect();
    let start = format!("{typed}*");
    if any_match(reader, &phrase(&start))?.is_some() {
        found.push(start);
    }
    if found.is_empty() && letters.len() >= SHORTEST_WITH_TWO_TYPOS {
        return two_typos_away(reader, typed);
    }
    Ok(found)
}

/// Only among the words that start with the same two letters, since listing the index's terms reads all their places.
fn two_typos_away(reader: &Reader, typed: &str) -> Result<Vec<String>> {
    let start: String = typed.chars().take(2).collect();
    let sql = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?";
    let mut terms: Vec<String> = rows(reader.db, sql, (&start, format!("{start}{}", char::MAX)), |row| row.get(0))?;
    // A term is a stem, so it is compared with about as much of the typed word.
    let typos = |term: &str| {
        let length = term.chars().count();
        let to_start = |length: usize| osa_distance(term, &typed.chars().take(length).collect::<String>());
        to_start(length - 1).min(to_start(length)).min(to_start(length + 1))
    };
    let length = typed.chars().count();
    let lengths = length.saturating_sub(LONGEST_ENDING).max(SHORTEST)..=length + 2;
    terms.retain(|term| lengths.contains(&term.chars().count()) && typos(term) <= 2);
    terms.sort_by_cached_key(|term| Reverse(term.chars().count().saturating_sub(2 * typos(term))));
    let mut found = BTreeSet::new();
    for term in terms.iter().take(MOST_LEADS) {
        // As a query, a stem would be cut once more, and match nothing.
        let mut select = reader.db.prepare_cached("SELECT doc FROM occurrences WHERE term = ? LIMIT 1")?;
        let Some(key) = select.query_row([term], |row| row.get::<_, i64>(0)).optional()? else { continue };
        // The index forgets a deleted message only when it is next tidied.
        if !reader.db.prepare_cached("SELECT 1 FROM messages WHERE key = ?")?.exists([key])? {
            continue;
        }
        let is_near = |word: &String| word.starts_with(&start) && osa_distance(word, typed) <= 2;
        found.extend(words_in(reader, key)?.into_iter().filter(is_near));
    }
    Ok(found.into_iter().take(MOST_SPELLINGS).collect())
}

/// With one letter added, dropped, changed or swapped.
fn one_typo_away(letters: &[char], alphabet: &[char]) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for at in 0..=letters.len() {
        let (before, after) = letters.split_at(at);
        let mut add = |middle: &[char], rest: &[char]| all.insert(before.iter().chain(middle).chain(rest).collect());
        if let [first, second, rest @ ..] = after {
            add(&[*second, *first], rest);
        }
        if at == 0 && letters.len() < SHORTEST_WITH_WRONG_START {
            continue;
        }
        let rest = after.get(1..).unwrap_or_default();
        add(&[], rest);
        for letter in alphabet {
            add(&[*letter], after);
            add(&[*letter], rest);
        }
    }
    all
}

/// The spellings that match, each with a message that it matches.
fn leads(reader: &Reader, spellings: impl IntoIterator<Item = String>) -> Result<Vec<(String, i64)>> {
    let lead = |spelling: String| any_match(reader, &phrase(&spelling)).map(|key| Some((spelling, key?))).transpose();
    spellings.into_iter().filter_map(lead).take(MOST_LEADS).collect()
}

/// Folded.
fn words_in(reader: &Reader, key: i64) -> Result<BTreeSet<String>> {
    let head = reader.message(key)?.head;
    let mut texts = written(&[head.from, head.to, head.cc].concat());
    texts.extend([head.subject, reader.text(key)?]);
    texts.extend(head.attachments.into_iter().map(|attachment| attachment.name));
    texts.extend(reader.enclosures(key)?.into_iter().map(|(_, text)| text));
    let folded = fold_text(&texts.join("\n"));
    let words = folded.split(|c: char| !c.is_alphanumeric()).filter(|word| word.chars().all(char::is_alphabetic));
    Ok(words.filter(|word| word.len() <= 2 * LONGEST).map(str::to_owned).collect())
}
