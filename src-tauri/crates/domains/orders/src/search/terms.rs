//! What a search's words ask of an order's text. Stored orders and a live shop's are both tested here.

use std::cmp::Reverse;

use memchr::memmem::Finder;

use super::block::{Block, Builder, Part};
use super::places::Places;
use super::text::{halves_of_email, phone_digits};
use crate::order::fold;
use crate::{Filter, Order};

/// Fewer digits than these are not taken for a phone number.
const SHORTEST_PHONE: usize = 7;
/// People paste these along with a name or a mail address.
const PUNCTUATION: [char; 5] = [',', ';', '"', '<', '>'];
/// Those with the fewest entries come first.
const TEXTS: [Part; 6] = [Part::Domains, Part::Customers, Part::Words, Part::Numbers, Part::Mailboxes, Part::Phones];

/// An order matches if it has every term.
pub(crate) struct Terms(Vec<Term>);

enum Term {
    Word(Needle),
    /// A word with an `@`, which may be on both sides of that in a mail address.
    Email {
        word: Needle,
        mailbox: Needle,
        domain: Needle,
    },
    Customer(Needle),
    /// A word that began with `#`. It is in the order's number, or else somewhere with its `#`.
    Number {
        bare: Needle,
        word: Needle,
    },
    /// Words that may be one phone number, with their digits after any leading zeros. Prefixes differ, so only the
    /// `end` of those is sure to be there.
    Phone {
        words: Vec<Needle>,
        digits: String,
        end: Needle,
    },
}

struct Needle(Box<Finder<'static>>);

impl Terms {
    pub fn of(filter: &Filter) -> Self {
        let (text, customer) = (fold(&filter.text), fold(&filter.customer));
        let words: Vec<_> = text.split_whitespace().map(without_punctuation).collect();
        let mut terms = Vec::from_iter((!customer.is_empty()).then(|| Term::Customer(Needle::new(&customer))));
        for run in words.chunk_by(|a, b| may_be_in_phone(a) && may_be_in_phone(b)) {
            match Term::phone(run) {
                Some(phone) => terms.push(phone),
                None => terms.extend(run.iter().copied().map(Term::word)),
            }
        }
        // Long words tend to be rare, and a block that lacks one term is not searched for the rest.
        terms.sort_by_key(|term| if let Term::Word(word) = term { Some(Reverse(word.len())) } else { None });
        Self(terms)
    }

    pub fn are_in(&self, order: &Order) -> bool {
        self.0.is_empty() || {
            let mut builder = Builder::default();
            builder.add(order);
            !self.narrow(Places::first(1), &builder.finish()).is_empty()
        }
    }

    /// The parts of a block that [`Self::narrow`] reads.
    pub(super) fn parts(&self) -> impl Iterator<Item = Part> {
        TEXTS.into_iter().filter(|part| self.0.iter().any(|term| term.reads(*part)))
    }

    /// Keeps those of the `places` that have every term.
    pub(super) fn narrow(&self, places: Places, block: &Block) -> Places {
        self.0.iter().fold(places, |left, term| if left.is_empty() { left } else { left & term.find(block, left) })
    }
}

impl Term {
    fn word(word: &str) -> Self {
        if let Some((mailbox, domain)) = halves_of_email(word) {
            return Self::Email { word: Needle::new(word), mailbox: Needle::new(mailbox), domain: Needle::new(domain) };
        }
        match word.strip_prefix('#') {
            Some(bare) if !bare.is_empty() => Self::Number { bare: Needle::new(bare), word: Needle::new(word) },
            _ => Self::Word(Needle::new(word)),
        }
    }

    fn phone(words: &[&str]) -> Option<Self> {
        let digits = phone_digits(&words.join(" ")).trim_start_matches('0').to_owned();
        if digits.len() < SHORTEST_PHONE || !may_be_in_phone(words.first()?) {
            return None;
        }
        let mut words = Vec::from_iter(words.iter().copied().map(Needle::new));
        words.sort_by_key(|word| Reverse(word.len()));
        Some(Self::Phone { words, end: Needle::new(&digits[digits.len() - SHORTEST_PHONE..]), digits })
    }

    fn reads(&self, part: Part) -> bool {
        match self {
            Self::Word(word) | Self::Email { word, .. } | Self::Number { word, .. } => word.may_be_in(part),
            Self::Customer(_) => part == Part::Customers,
            Self::Phone { .. } => true,
        }
    }

    /// Finds at least those of the `wanted` that have it.
    fn find(&self, block: &Block, wanted: Places) -> Places {
        let any = |_: &[u8], _: &[u8]| true;
        match self {
            Self::Word(word) => word.anywhere(block, wanted, any),
            Self::Email { word, mailbox, domain } => {
                let by_mailbox = match mailbox.len() {
                    1 => wanted,
                    _ => block.find(Part::Mailboxes, &mailbox.0, |_, after| after.starts_with(b"\n")),
                };
                let by_email = by_mailbox & block.find(Part::Domains, &domain.0, any);
                by_email | word.anywhere(block, wanted.without(by_email), any)
            }
            Self::Customer(name) => block.find(Part::Customers, &name.0, any),
            Self::Number { bare, word } => block.find(Part::Numbers, &bare.0, any) | word.anywhere(block, wanted, any),
            Self::Phone { words, digits, end } => {
                let typed = &digits.as_bytes()[..digits.len() - SHORTEST_PHONE];
                let is_same = |before: &[u8], after: &[u8]| after.starts_with(b"\n") && start_alike(before, typed);
                // Short groups such as 12 34 56 78 would each be found in some longer number.
                let is_whole = |before: &[u8], after: &[u8]| {
                    words.len() == 1 || ![before.last(), after.first()].into_iter().flatten().any(u8::is_ascii_digit)
                };
                let mut each = words.iter().map(|word| word.anywhere(block, wanted, is_whole));
                let first = each.next().filter(|found| !found.is_empty());
                let as_words = first.map_or(Places::NONE, |first| each.fold(first, |all, found| all & found));
                block.find(Part::Phones, &end.0, is_same) | as_words
            }
        }
    }
}

impl Needle {
    /// `text` must not be empty.
    fn new(text: &str) -> Self {
        Self(Box::new(Finder::new(text).into_owned()))
    }

    fn len(&self) -> usize {
        self.0.needle().len()
    }

    fn may_be_in(&self, part: Part) -> bool {
        part != Part::Phones || self.0.needle().iter().all(u8::is_ascii_digit)
    }

    fn anywhere(&self, block: &Block, wanted: Places, accepts: impl Fn(&[u8], &[u8]) -> bool + Copy) -> Places {
        let parts = TEXTS.into_iter().filter(|part| self.may_be_in(*part));
        parts.fold(Places::NONE, |found, part| {
            if wanted.without(found).is_empty() { found } else { found | block.find(part, &self.0, accepts) }
        })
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

/// Compares what two phone numbers have before their common end. The stored one is the digits that `before` ends in.
/// Either may have a country's code where the other has a zero or nothing.
fn start_alike(before: &[u8], typed: &[u8]) -> bool {
    let stored = before.rsplit(|byte| !byte.is_ascii_digit()).next().unwrap_or_default();
    let stored = &stored[stored.iter().take_while(|digit| **digit == b'0').count()..];
    stored.ends_with(typed) || typed.ends_with(stored)
}
