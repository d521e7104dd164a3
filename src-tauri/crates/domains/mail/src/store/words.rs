//! The words of a search: which messages have them all, which have only some, and where they stand.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rust_stemmers::{Algorithm, Stemmer};
use salver_core::db::rows;
use salver_core::fold::fold_text;
use salver_core::tool::Listing;
use salver_core::{Error, Result};

use super::rows::Reader;
use super::typos;
use crate::message::preview;
use crate::terms::{self, phrase};

/// No more than the bits of a `u32`.
const MOST_WORDS: usize = 32;
/// Messages with only some of the words fill the results up to this many.
const FILLED_TO: usize = 100;
/// Each takes some hundreds of looks into the index.
const MOST_CORRECTED: usize = 4;
const FILLERS: &str = "a about am an and any are as at be been but by can could did do does for from had has have he \
                       her him his how i if in into is it its me my of on or our please she should so some than that \
                       the their them then there these they this those to us was we were what when where which who \
                       whom whose why will with would you your";
/// Plurals of German and Dutch, which the index's English stemmer does not know.
const PLURALS: [&str; 2] = ["en", "n"];
const SHORTEST_SINGULAR: usize = 6;
const SHORTEST_RUSSIAN_STEM: usize = 4;

pub struct Words {
    words: Vec<Word>,
    /// Queries of the index that every result must match, such as one for its sender.
    conditions: Vec<String>,
}

struct Word {
    typed: String,
    /// A message without what was in quotes is no match.
    is_quoted: bool,
    /// What is looked for because no message has the word as typed.
    instead: Vec<String>,
}

/// A page of the messages that match a query of the index, newest first.
pub struct Probe<'a> {
    pub matching: &'a str,
    pub page: Option<i64>,
    pub size: usize,
    pub needs_total: bool,
}

pub struct Matches {
    /// Each key, with the words that its message lacks.
    pub keys: Listing<(i64, Vec<String>)>,
    pub total_is_at_least: bool,
    /// Set when the total includes others.
    pub with_all_words: Option<usize>,
}

impl Words {
    pub fn of(query: &str, conditions: Vec<String>) -> Result<Self> {
        let mut words: Vec<Word> = Vec::new();
        for (at, piece) in query.split(['"', '“', '”']).enumerate() {
            let is_quoted = at % 2 == 1;
            let typed = if is_quoted { vec![piece.trim()] } else { piece.split_whitespace().map(bare).collect() };
            let typed = typed.into_iter().filter(|word| word.contains(char::is_alphanumeric));
            words.extend(typed.map(|word| Word { typed: word.to_owned(), is_quoted, instead: Vec::new() }));
        }
        if !words.iter().all(Word::is_filler) {
            words.retain(|word| !word.is_filler());
        }
        if words.len() > MOST_WORDS || words.is_empty() && !matches!(query.trim(), "" | "*") {
            return Err(Error::invalid(format!("Give 1 to {MOST_WORDS} words. Signs by themselves are not searched.")));
        }
        Ok(Self { words, conditions })
    }

    /// Those with all the words come first. `find` applies the search's other filters, and says whether it stopped
    /// counting.
    pub fn search(
        &mut self,
        reader: &Reader,
        (page, size): (Option<i64>, usize),
        mut find: impl FnMut(Probe) -> Result<(Listing<i64>, bool)>,
    ) -> Result<Matches> {
        let mut found = find(Probe { matching: &self.all_but(None), page, size, needs_total: true })?;
        if found.0.total == 0 && self.correct(reader)? {
            found = find(Probe { matching: &self.all_but(None), page, size, needs_total: true })?;
        }
        let (complete, total_is_at_least) = found;
        let (with_all, mut keys) = (complete.total, complete.map(|key| (key, Vec::new())));
        let room = FILLED_TO.saturating_sub(with_all);
        if room > 0 && self.words.len() > 1 && self.words.iter().any(|word| !word.is_quoted) {
            let newest =
                |matching: &str| Ok(find(Probe { matching, page: None, size: room, needs_total: false })?.0.items);
            let mut partial = self.with_some(reader, newest)?;
            partial.truncate(room);
            keys.total += partial.len();
            let skipped = (keys.page - 1).saturating_mul(size).saturating_sub(with_all);
            let free = size - keys.items.len();
            keys.items.extend(partial.into_iter().skip(skipped).take(free));
        }
        Ok(Matches { with_all_words: (keys.total > with_all).then_some(with_all), keys, total_is_at_least })
    }

    /// Each word that no message has, with what was looked for in its place.
    pub fn corrections(&self) -> BTreeMap<String, Vec<String>> {
        let corrected = self.words.iter().filter(|word| !word.instead.is_empty());
        corrected.map(|word| (word.typed.clone(), word.instead.clone())).collect()
    }

    /// What the forms of the words start with.
    pub fn roots(&self) -> Vec<String> {
        self.words.iter().flat_map(Word::roots).collect()
    }

    /// The line with the most of the words. One from an attached file starts with the file's name.
    pub fn snippet(&self, reader: &Reader, key: i64, roots: &[String]) -> Result<String> {
        let text = reader.text(key)?;
        if self.words.is_empty() {
            return Ok(preview(&text));
        }
        let mut best = terms::snippet(&text, roots);
        if best.as_ref().is_none_or(|(count, _)| *count < self.words.len()) {
            for (name, text) in reader.enclosures(key)? {
                let found = terms::snippet(&text, roots).map(|(count, line)| (count, format!("[{name}] {line}")));
                if found.as_ref().map(|(count, _)| count) > best.as_ref().map(|(count, _)| count) {
                    best = found;
                }
            }
        }
        Ok(best.map_or_else(|| preview(&text), |(_, line)| line))
    }

    /// A query for all the words, or for all but one. It is empty if any message matches.
    fn all_but(&self, left_out: Option<usize>) -> String {
        let words = self.words.iter().enumerate().filter(|(at, _)| Some(*at) != left_out);
        words.map(|(_, word)| word.query()).chain(self.conditions.iter().cloned()).collect::<Vec<_>>().join(" AND ")
    }

    /// Whether any word got another spelling.
    fn correct(&mut self, reader: &Reader) -> Result<bool> {
        let mut tried = 0;
        for word in self.words.iter_mut().filter(|word| !word.is_quoted) {
            if tried < MOST_CORRECTED && typos::any_match(reader, &word.query())?.is_none() {
                word.instead = typos::meant(reader, &fold_text(&word.typed))?;
                tried += 1;
            }
        }
        Ok(self.words.iter().any(|word| !word.instead.is_empty()))
    }

    /// Messages that lack a word: first those that have the most, then those with the rarest, then the newest.
    ///
    /// Ranking every message with a common word would be slow. So the candidates are the newest that lack only one
    /// word, and the newest with each word.
    fn with_some(
        &self,
        reader: &Reader,
        mut newest: impl FnMut(&str) -> Result<Vec<i64>>,
    ) -> Result<Vec<(i64, Vec<String>)>> {
        let quoted = self.words.iter().filter(|word| word.is_quoted).map(Word::query);
        let required: String = quoted.chain(self.conditions.iter().cloned()).map(|it| format!(" AND {it}")).collect();
        let mut sources: Vec<_> = self.words.iter().map(|word| word.query() + &required).collect();
        if self.words.len() > 2 {
            let optional = (0..self.words.len()).filter(|at| !self.words[*at].is_quoted);
            sources.push(optional.map(|at| format!("({})", self.all_but(Some(at)))).collect::<Vec<_>>().join(" OR "));
        }
        // With a bit for each word that the message has.
        let (mut candidates, all) = (BTreeMap::<i64, u32>::new(), self.all_but(None));
        for source in sources {
            candidates.extend(newest(&format!("({source}) NOT ({all})"))?.into_iter().map(|key| (key, 0)));
        }
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let mut commonness = Vec::new();
        for (at, word) in self.words.iter().enumerate() {
            let sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid";
            let keys: Vec<i64> = rows(reader.db, sql, [word.query()], |row| row.get(0))?;
            for (key, has) in &mut candidates {
                *has |= u32::from(keys.binary_search(key).is_ok()) << at;
            }
            commonness.push(keys.len().max(1).ilog2());
        }
        let mut ranked: Vec<_> = candidates.into_iter().collect();
        ranked.sort_by_cached_key(|(key, has)| {
            let present = commonness.iter().enumerate().filter(|(at, _)| has & (1u32 << *at) != 0);
            (Reverse(has.count_ones()), present.map(|(_, commonness)| commonness).sum::<u32>(), Reverse(*key))
        });
        let missing = |has: u32| {
            let absent = self.words.iter().enumerate().filter(|(at, _)| has & (1u32 << *at) == 0);
            absent.map(|(_, word)| word.typed.clone()).collect()
        };
        Ok(ranked.into_iter().map(|(key, has)| (key, missing(has))).collect())
    }
}

impl Word {
    /// "US", "IT" and "Will" are names.
    fn is_filler(&self) -> bool {
        let is_name = self.typed == "Will" || self.typed.chars().skip(1).any(char::is_uppercase);
        !self.is_quoted && !is_name && FILLERS.split(' ').any(|filler| filler.eq_ignore_ascii_case(&self.typed))
    }

    /// Any of them counts as the word. The index itself forgives English endings.
    fn spellings(&self) -> Vec<String> {
        if !self.instead.is_empty() {
            return self.instead.clone();
        }
        let word = fold_text(&self.typed);
        let mut others = Vec::new();
        if self.is_quoted {
            return vec![word];
        } else if word.chars().all(|c| c.is_ascii_lowercase()) {
            let singulars = PLURALS.iter().filter_map(|ending| word.strip_suffix(ending));
            others.extend(singulars.filter(|singular| singular.len() >= SHORTEST_SINGULAR).map(str::to_owned));
            let plural = if word.ends_with('e') { "n" } else { "en" };
            others.extend((word.len() >= SHORTEST_SINGULAR).then(|| format!("{word}{plural}")));
        } else if word.chars().all(|c| ('а'..='я').contains(&c)) {
            let stem = Stemmer::create(Algorithm::Russian).stem(&word);
            others.extend((stem.chars().count() >= SHORTEST_RUSSIAN_STEM).then(|| format!("{stem}*")));
        } else if word.contains('-') && word.chars().all(|c| c == '-' || c.is_alphabetic()) {
            others.push(word.replace('-', ""));
        }
        others.push(word);
        others
    }

    fn query(&self) -> String {
        format!("({})", self.spellings().iter().map(|spelling| phrase(spelling)).collect::<Vec<_>>().join(" OR "))
    }

    /// What its forms start with. None starts with another, so that a word counts once in a line.
    fn roots(&self) -> Vec<String> {
        let root = |spelling: String| {
            let word = spelling.trim_end_matches('*');
            let stem = if self.is_quoted { word.into() } else { Stemmer::create(Algorithm::English).stem(word) };
            word.chars().zip(stem.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c).collect::<String>()
        };
        let mut roots: Vec<_> = self.spellings().into_iter().map(root).filter(|root| !root.is_empty()).collect();
        roots.sort();
        roots.dedup_by(|longer, shorter| longer.starts_with(shorter.as_str()));
        roots
    }
}

/// Without a sentence's punctuation, or the ending of "Ann's".
fn bare(typed: &str) -> &str {
    let word = typed.trim_start_matches(|c: char| !c.is_alphanumeric());
    let word = word.trim_end_matches(|c: char| c != '*' && c.is_ascii_punctuation() || "。，？！、’".contains(c));
    word.strip_suffix("'s").or_else(|| word.strip_suffix("’s")).unwrap_or(word)
}

impl Reader<'_> {
    /// The name and the text of each attached file that has been read.
    pub(super) fn enclosures(&self, key: i64) -> Result<Vec<(String, String)>> {
        rows(self.db, "SELECT name, text FROM enclosures WHERE key = ? ORDER BY rowid", [key], |row| row.try_into())
    }
}
