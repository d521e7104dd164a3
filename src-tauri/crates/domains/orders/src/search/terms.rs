//! What a search's words ask of an order's text. Stored orders and a live shop's are both tested here.

use memchr::memmem::{self, Finder};

use super::text::{self, Field, field, phone_digits};
use crate::order::fold;
use crate::{Filter, Order};

/// Fewer digits than these are not taken for a phone number.
const SHORTEST_PHONE: usize = 7;
/// People paste these along with a name or a mail address.
const PUNCTUATION: [char; 5] = [',', ';', '"', '<', '>'];

/// An order matches if it has every term.
pub(crate) struct Terms(pub(super) Vec<Term>);

pub(super) struct Term {
    /// Every text that has the term contains this, so a scan need look at no other.
    pub needle: Finder<'static>,
    kind: Kind,
}

enum Kind {
    Word,
    Customer,
    /// A word that began with `#`. It is in the order's number, or else somewhere with its `#`.
    Number(String),
    /// Words that may be one phone number, with their digits after any leading zeros.
    Phone {
        words: Vec<String>,
        digits: String,
    },
}

impl Terms {
    pub fn of(filter: &Filter) -> Self {
        let (text, customer) = (fold(&filter.text), fold(&filter.customer));
        let words: Vec<_> = text.split_whitespace().map(without_punctuation).collect();
        let mut terms = Vec::from_iter((!customer.is_empty()).then(|| Term::new(&customer, Kind::Customer)));
        for run in words.chunk_by(|a, b| may_be_in_phone(a) && may_be_in_phone(b)) {
            match Term::phone(run) {
                Some(phone) => terms.push(phone),
                None => terms.extend(run.iter().copied().map(Term::word)),
            }
        }
        Self(terms)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn are_in(&self, order: &Order) -> bool {
        let mut text = Vec::new();
        text::write(&mut text, &fold(&order.id), &fold(&order.customer), &order.details);
        self.0.iter().all(|term| term.is_in(&text))
    }
}

impl Term {
    fn new(needle: &str, kind: Kind) -> Self {
        Self { needle: Finder::new(needle).into_owned(), kind }
    }

    fn word(word: &str) -> Self {
        match word.strip_prefix('#') {
            Some(bare) if !bare.is_empty() => Self::new(bare, Kind::Number(word.to_owned())),
            _ => Self::new(word, Kind::Word),
        }
    }

    fn phone(words: &[&str]) -> Option<Self> {
        let typed = words.join(" ");
        let digits = phone_digits(&typed).trim_start_matches('0').to_owned();
        if digits.len() < SHORTEST_PHONE || !may_be_in_phone(words.first()?) {
            return None;
        }
        // Prefixes differ, so only the end of the last group of digits is sure to be there.
        let last = typed.split(|c: char| !c.is_ascii_digit()).rfind(|group| !group.is_empty())?;
        let words = words.iter().map(|word| (*word).to_owned()).collect();
        Some(Self::new(&last[last.len().saturating_sub(SHORTEST_PHONE)..], Kind::Phone { words, digits }))
    }

    /// Whether a text that contains the needle is sure to have the term.
    pub fn is_only_its_needle(&self) -> bool {
        matches!(self.kind, Kind::Word)
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        match &self.kind {
            Kind::Word => self.needle.find(text).is_some(),
            Kind::Customer => self.needle.find(field(text, Field::Customer)).is_some(),
            Kind::Number(word) => self.needle.find(field(text, Field::Number)).is_some() || contains(text, word),
            Kind::Phone { words, digits } => {
                is_same_phone(field(text, Field::Phone), digits)
                    || match words.as_slice() {
                        [word] => contains(text, word),
                        // Short groups such as 12 34 56 78 would each be found in some longer number.
                        words => words.iter().all(|word| contains_whole(text, word)),
                    }
            }
        }
    }
}

fn without_punctuation(word: &str) -> &str {
    match word.trim_matches(PUNCTUATION) {
        "" => word,
        trimmed => trimmed,
    }
}

fn may_be_in_phone(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit() || b"+()-./".contains(&byte))
}

/// Either number may have a country's code where the other has a zero or nothing.
fn is_same_phone(stored: &[u8], typed: &str) -> bool {
    let stored = &stored[stored.iter().take_while(|digit| **digit == b'0').count()..];
    stored.len() >= SHORTEST_PHONE && (stored.ends_with(typed.as_bytes()) || typed.as_bytes().ends_with(stored))
}

fn contains(text: &[u8], word: &str) -> bool {
    memmem::find(text, word.as_bytes()).is_some()
}

fn contains_whole(text: &[u8], number: &str) -> bool {
    let is_whole = |start: usize| {
        let neighbours = [text[..start].last(), text.get(start + number.len())];
        !neighbours.into_iter().flatten().any(u8::is_ascii_digit)
    };
    contains(text, number) && memmem::find_iter(text, number).any(is_whole)
}
