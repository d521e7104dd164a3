//! vCards as lists of lines that remember their bytes, so that an edit touches only its own. No I/O.

mod birthday;
mod downgrade;
mod fields;
mod line;
mod merge;
mod person;
mod upgrade;

use std::ops::Range;

use salver_core::ids;
use salver_core::text::clip;

pub use self::fields::Fields;
use self::line::Line;
pub use self::merge::{says_all, taken_back};
pub use self::person::Person;

#[derive(Clone)]
pub struct Card {
    /// From BEGIN to END.
    lines: Vec<Line>,
    /// Where it stood in its file.
    pub span: Range<usize>,
}

impl Card {
    /// What stands outside a card, and a card that never ends, are passed over.
    pub fn all_in(text: &str) -> Vec<Self> {
        let (mut cards, mut lines, mut depth, mut start, mut at) = (Vec::new(), Vec::new(), 0, 0, 0);
        for line in Line::all_in(text) {
            let (begins, ends) = (line.is_marker("BEGIN"), line.is_marker("END"));
            start = if depth == 0 { at } else { start };
            at += line.raw.len();
            // In version 2.1 a person's agent is a card inside theirs.
            depth += usize::from(begins);
            if depth > 0 {
                lines.push(line);
                depth -= usize::from(ends);
                if depth == 0 {
                    cards.push(Self { lines: std::mem::take(&mut lines), span: start..at });
                }
            }
        }
        cards
    }

    pub fn new(uid: &str) -> Self {
        let lines = [("BEGIN", "VCARD"), ("VERSION", "3.0"), ("UID", uid), ("END", "VCARD")];
        Self { lines: lines.map(|(name, value)| Line::new(name, value, "\r\n")).into(), span: 0..0 }
    }

    /// A hash, in the shape of the UUID that address books expect.
    pub fn uid_from(digest: &str) -> String {
        uuid::Uuid::try_parse(&digest[..32]).unwrap_or_default().to_string()
    }

    /// Where it goes in an address book. A UID can hold anything, so it does not name the file.
    pub fn url_in(&self, book: &str) -> String {
        format!("{book}{}.vcf", Self::uid_from(&ids::digest(self.value("UID").unwrap_or_default())))
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| line.raw.as_str()).collect()
    }

    /// The first of that name that says anything.
    pub fn value(&self, name: &str) -> Option<String> {
        self.named(name).map(Line::text).find(|text| !text.is_empty())
    }

    /// All of that name that say anything.
    pub fn values(&self, name: &str) -> Vec<String> {
        self.named(name).map(Line::text).filter(|text| !text.is_empty()).collect()
    }

    pub fn is_version_4(&self) -> bool {
        self.value("VERSION").is_some_and(|version| version == "4.0")
    }

    pub fn is_group(&self) -> bool {
        ["KIND", "X-ADDRESSBOOKSERVER-KIND"]
            .iter()
            .any(|name| self.value(name).is_some_and(|kind| kind.eq_ignore_ascii_case("group")))
    }

    /// Not those of a card inside it.
    fn named(&self, name: &str) -> impl Iterator<Item = &Line> {
        self.own_lines().map(|at| &self.lines[at]).filter(move |line| line.name == name)
    }

    fn own_lines(&self) -> impl Iterator<Item = usize> {
        let mut depth = 0;
        (0..self.lines.len()).filter(move |at| {
            depth += i32::from(self.lines[*at].is_marker("BEGIN"));
            let is_own = depth == 1;
            depth -= i32::from(self.lines[*at].is_marker("END"));
            is_own
        })
    }

    /// Before END.
    fn add(&mut self, head: &str, value: &str) {
        let ending = self.lines[0].ending();
        self.lines.insert(self.lines.len() - 1, Line::new(head, value, ending));
    }
}

/// Whether a resource's first card is.
pub fn is_version_4(text: &str) -> bool {
    Card::all_in(text).first().is_some_and(Card::is_version_4)
}

/// For a diff: unfolded, without pictures or what means nothing to a person.
pub fn readable(text: &str) -> String {
    let shown = Line::all_in(text)
        .into_iter()
        .filter(|line| !["BEGIN", "END", "VERSION", "UID", "PRODID", "REV", ""].contains(&line.name.as_str()));
    let written = |line: Line| match line.is_binary() {
        true => format!("{}: ({} characters of data)\n", line.name, line.value.len()),
        false => format!("{}: {}\n", line.head, clip(&line.text(), 2000).replace('\n', "\n  ")),
    };
    shown.map(written).collect()
}
