//! The bytes that an edit takes out and puts in. Stored in place of whole files, and reversible.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use salver_core::undo::merge::changed_lines;
use serde::{Deserialize, Serialize};

/// A longer stretch is searched for the lines within it that stay.
const LONGEST_UNSPLIT: usize = 1024;

/// Its hunks are in order, and do not overlap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Hunks")]
pub(super) struct Splice(Vec<Hunk>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Hunk {
    /// The hunk's offset in the bytes before the edit.
    at: usize,
    removed: Bytes,
    inserted: Bytes,
}

/// Version 0.1.0 stored a single hunk.
#[derive(Deserialize)]
#[serde(untagged)]
enum Hunks {
    Several(Vec<Hunk>),
    One(Hunk),
}

impl From<Hunks> for Splice {
    fn from(stored: Hunks) -> Self {
        match stored {
            Hunks::Several(hunks) => Self(hunks),
            Hunks::One(hunk) => Self(vec![hunk]),
        }
    }
}

impl Splice {
    pub fn between(before: &[u8], after: &[u8]) -> Self {
        let whole = Hunk::between(0, before, after);
        let is_long = whole.removed.0.len().min(whole.inserted.0.len()) > LONGEST_UNSPLIT;
        if is_long && let (Ok(old), Ok(new)) = (str::from_utf8(&whole.removed.0), str::from_utf8(&whole.inserted.0)) {
            let hunk = |(range, text): (Range<usize>, &str)| {
                Hunk::between(whole.at + range.start, &whole.removed.0[range], text.as_bytes())
            };
            return Self(changed_lines(old, new).map(hunk).collect());
        }
        Self(vec![whole])
    }

    /// Returns `None` if `before` is not the text that the splice was made for.
    pub fn apply(&self, before: &[u8]) -> Option<Vec<u8>> {
        replace(before, self.0.iter().map(|hunk| (hunk.at, &hunk.removed, &hunk.inserted)))
    }

    pub fn unapply(&self, after: &[u8]) -> Option<Vec<u8>> {
        replace(after, self.placed().map(|(range, hunk)| (range.start, &hunk.inserted, &hunk.removed)))
    }

    /// How many bytes it takes out, or puts in if that is more.
    pub fn size(&self) -> usize {
        let total = |side: fn(&Hunk) -> usize| self.0.iter().map(side).sum::<usize>();
        total(|hunk| hunk.removed.0.len()).max(total(|hunk| hunk.inserted.0.len()))
    }

    /// The range from the first hunk to the last, in the bytes after the edit.
    pub fn changed(&self) -> Range<usize> {
        self.placed().map(|(range, _)| range).reduce(|first, last| first.start..last.end).unwrap_or_default()
    }

    /// Splits the splice wherever more than `gap` bytes are unchanged. Each part comes with its range in the bytes
    /// after the edit.
    pub fn clusters(&self, gap: usize) -> Vec<(Range<usize>, Self)> {
        let mut clusters = Vec::<(Range<usize>, Self)>::new();
        for (range, hunk) in self.placed() {
            match clusters.last_mut().filter(|(last, _)| range.start - last.end <= gap) {
                Some((last, splice)) => {
                    last.end = range.end;
                    splice.0.push(hunk.clone());
                }
                None => clusters.push((range, Self(vec![hunk.clone()]))),
            }
        }
        clusters
    }

    /// The same edit, for bytes in which its first hunk stands at `at`.
    pub fn starting_at(mut self, at: usize) -> Self {
        let first = self.0.first().map_or(0, |hunk| hunk.at);
        self.0.iter_mut().for_each(|hunk| hunk.at = hunk.at - first + at);
        self
    }

    /// Each hunk, with where its inserted bytes stand after the edit.
    fn placed(&self) -> impl Iterator<Item = (Range<usize>, &Hunk)> {
        self.0.iter().scan(0_isize, |growth, hunk| {
            let start = hunk.at.saturating_add_signed(*growth);
            *growth += hunk.inserted.0.len() as isize - hunk.removed.0.len() as isize;
            Some((start..start + hunk.inserted.0.len(), hunk))
        })
    }
}

impl Hunk {
    /// Makes the hunk that turns `before` into `after`, without their common start and end. `before` stands at the
    /// offset `start`.
    fn between(start: usize, before: &[u8], after: &[u8]) -> Self {
        let same = || before.iter().zip(after).take_while(|(a, b)| a == b).count();
        let at = character_start(before, if after.starts_with(before) { before.len() } else { same() });
        let tail = before[at..].iter().rev().zip(after[at..].iter().rev()).take_while(|(a, b)| a == b).count();
        let tail = tail - before[before.len() - tail..].iter().take_while(|byte| continues_character(byte)).count();
        let middle = |bytes: &[u8]| Bytes(bytes[at..bytes.len() - tail].to_vec());
        Self { at: start + at, removed: middle(before), inserted: middle(after) }
    }
}

/// The start of the UTF-8 character that holds the byte at `at`.
pub(super) fn character_start(bytes: &[u8], at: usize) -> usize {
    (at.saturating_sub(3)..=at).rfind(|at| !bytes.get(*at).is_some_and(continues_character)).unwrap_or(at)
}

fn continues_character(byte: &u8) -> bool {
    byte & 0xc0 == 0x80
}

fn replace<'a>(bytes: &[u8], hunks: impl Iterator<Item = (usize, &'a Bytes, &'a Bytes)>) -> Option<Vec<u8>> {
    let (mut result, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for (at, Bytes(old), Bytes(new)) in hunks {
        let unchanged = bytes.get(copied..at)?;
        if !bytes[at..].starts_with(old) {
            return None;
        }
        result.extend_from_slice(unchanged);
        result.extend_from_slice(new);
        copied = at + old.len();
    }
    result.extend_from_slice(&bytes[copied..]);
    Some(result)
}

/// Stored as a string when it is UTF-8, and otherwise as `{"base64": …}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub(super) struct Bytes(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Binary { base64: String },
}

impl From<Bytes> for Stored {
    fn from(bytes: Bytes) -> Self {
        String::from_utf8(bytes.0)
            .map_or_else(|not| Self::Binary { base64: STANDARD.encode(not.as_bytes()) }, Self::Text)
    }
}

impl TryFrom<Stored> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        match stored {
            Stored::Text(text) => Ok(Self(text.into_bytes())),
            Stored::Binary { base64 } => STANDARD.decode(base64).map(Self),
        }
    }
}
