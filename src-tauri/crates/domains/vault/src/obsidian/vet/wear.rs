//! Finds which words an edit removes from a note. Routine upkeep does not count as removal: a link that leads
//! elsewhere, a renamed tag, a newer date, a ticked task, a word that becomes a link, or lines in another order.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use salver_core::tool::WordChanges;
use serde_json::Value;

use super::code::pattern;
use crate::obsidian::note::frontmatter;

/// Each kind counts as one and the same word.
static KINDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?<link>\[\[[^\[\]\n]*\]\]|\[[^\[\]\n]*\]\([^()\n]*\))|(?<tick>\[[^\[\]\n]\])|(?<tag>(?:^|\s)#[^\s#]+)",
        r"|(?<date>[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}[0-9:.+Z-]*)?)",
    ))
});

type Counts = HashMap<u64, i64>;

#[derive(Default)]
struct Words {
    own: Counts,
    in_links: Counts,
}

pub(super) fn between(before: &str, after: &str) -> WordChanges {
    let (old, new) = (Words::of(before), Words::of(after));
    let total = |words: &Words| words.own.values().sum::<i64>().unsigned_abs() as usize;
    let count = |counts: &Counts, word| counts.get(word).copied().unwrap_or(0);
    let balance = old.own.keys().chain(new.own.keys()).map(|word| {
        let more = count(&new.own, word) - count(&old.own, word);
        let linked = (count(&new.in_links, word) - count(&old.in_links, word)).max(0);
        (*word, if more < 0 { (more + linked).min(0) } else { more })
    });
    WordChanges {
        words_before: total(&old),
        words_after: total(&new),
        balance: balance.filter(|it| it.1 != 0).collect(),
    }
}

impl Words {
    fn of(text: &str) -> Self {
        let mut words = Self::default();
        let Ok(properties) = frontmatter::read(text) else {
            words.add(text);
            return words;
        };
        for (name, value) in &properties {
            words.add(name);
            words.add_value(value, ["tags", "tag"].contains(&name.to_lowercase().as_str()));
        }
        words.add(&text[frontmatter::body_start(text)..]);
        words
    }

    fn add_value(&mut self, value: &Value, is_tag: bool) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_value(item, is_tag)),
            Value::Null => {}
            _ if is_tag => self.add("#tag"),
            Value::String(text) => self.add(text),
            other => self.add(&other.to_string()),
        }
    }

    fn add(&mut self, text: &str) {
        let rest = KINDS.replace_all(text, |found: &Captures| {
            found.name("link").iter().for_each(|link| count_words(&mut self.in_links, link.as_str()));
            let kind = ["link", "tag", "date"].into_iter().find(|kind| found.name(kind).is_some());
            kind.iter().for_each(|kind| count(&mut self.own, ("kind", kind)));
            " "
        });
        count_words(&mut self.own, &rest);
    }
}

fn count_words(counts: &mut Counts, text: &str) {
    // Thai, Chinese and Japanese put no spaces between words.
    let stands_alone = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}');
    for run in text.to_lowercase().split(|c: char| !c.is_alphanumeric() && !"-_@".contains(c)) {
        run.matches(stands_alone).for_each(|sign| count(counts, sign));
        let words = run.split(stands_alone).map(|word| word.trim_matches(['-', '_']));
        words.filter(|word| !word.is_empty()).for_each(|word| count(counts, word));
    }
}

fn count(counts: &mut Counts, word: impl Hash) {
    let mut hasher = DefaultHasher::new();
    word.hash(&mut hasher);
    *counts.entry(hasher.finish()).or_default() += 1;
}
