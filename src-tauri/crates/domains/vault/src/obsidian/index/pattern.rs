//! A regular expression, and what makes it quick to count in many texts.

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
use salver_core::{Error, Result};

use super::narrow::{Need, as_literal};

/// The regex's own search does as well with a shorter start.
const SHORTEST_START: usize = 5;
/// The Kelvin sign and the long s, which are the only other cases that an ASCII letter has.
const ODD_CASES: [char; 2] = ['\u{212a}', 'ſ'];

pub struct Pattern {
    pub(super) regex: Regex,
    pub(super) need: Need,
    /// The ASCII that every match starts with, in lower case. Since case is ignored, the regex itself looks for only
    /// its first few letters, and so stops at every "the" of "the meeting".
    start: Option<Box<Finder<'static>>>,
}

impl Pattern {
    pub(super) fn new(typed: &str) -> Result<Self> {
        let regex = RegexBuilder::new(typed).case_insensitive(true).multi_line(true).crlf(true).build();
        let regex = regex.map_err(|cause| Error::invalid(format!("The query is not a valid pattern. {cause}")))?;
        let parsed = regex_syntax::ParserBuilder::new().case_insensitive(true).build().parse(typed).ok();
        let start = parsed.as_ref().map(start_of).filter(|start| start.len() >= SHORTEST_START);
        Ok(Self {
            regex,
            need: parsed.as_ref().map_or(Need::All(Vec::new()), Need::of),
            start: start.map(|start| Box::new(Finder::new(start.as_bytes()).into_owned())),
        })
    }

    /// How many matches the text has, up to `most`.
    pub(super) fn count(&self, text: &str, most: usize) -> usize {
        let is_plain = || text.is_ascii() || !ODD_CASES.iter().any(|odd| text.contains(*odd));
        let Some(start) = self.start.as_ref().filter(|_| is_plain()) else {
            return self.regex.find_iter(text).take(most).count();
        };
        let (lower, mut from, mut count) = (text.as_bytes().to_ascii_lowercase(), 0, 0);
        while count < most
            && let Some(offset) = start.find(&lower[from..])
            && let Some(found) = self.regex.find_at(text, from + offset)
        {
            (from, count) = (found.end(), count + 1);
        }
        count
    }
}

fn start_of(pattern: &Hir) -> String {
    let parts =
        if let HirKind::Concat(parts) = pattern.kind() { parts.as_slice() } else { std::slice::from_ref(pattern) };
    let is_ascii = |part: &Hir| match part.kind() {
        HirKind::Literal(literal) => literal.0.is_ascii(),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().flat_map(|range| range.start()..=range.end()).all(|c| c.is_ascii() || ODD_CASES.contains(&c))
        }
        _ => false,
    };
    let with_width = parts.iter().filter(|part| !matches!(part.kind(), HirKind::Look(_)));
    with_width.map_while(|part| as_literal(part).filter(|_| is_ascii(part))).collect()
}

#[test]
fn a_count_is_that_of_the_regex() {
    let plain =
        "The Meeting ends.\nthe meeting\r\nbathe meeting x, THE MEETING é the méeting y aaaaaaaaaaa Kiosks kiosks";
    let patterns =
        r"the meeting \w+|^the meeting$|\bthe meeting|the méeting|aaaaa|kiosks?|(?-i)The Meeting|the m[eé]+t";
    for text in [plain, &format!("{plain} \u{212a}ioſk"), ""] {
        for typed in patterns.split('|').chain(["kiosks|ends"]) {
            let pattern = Pattern::new(typed).unwrap();
            assert_eq!(pattern.count(text, 99), pattern.regex.find_iter(text).count(), "{typed}");
        }
    }
    let meeting = Pattern::new(r"\bthe meeting \w+").unwrap();
    assert_eq!((meeting.count(plain, 1), meeting.start.unwrap().needle()), (1, &b"the meeting "[..]));
}
