//! The bytes that an edit takes out and puts in. Stored in place of whole files, and reversible.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Splice {
    at: usize,
    removed: Bytes,
    inserted: Bytes,
}

impl Splice {
    pub fn between(before: &[u8], after: &[u8]) -> Self {
        let inside_character = |index: usize| before.get(index).is_some_and(|byte| byte & 0xc0 == 0x80);
        let mut at = before.iter().zip(after).take_while(|(a, b)| a == b).count();
        while at > 0 && inside_character(at) {
            at -= 1;
        }
        let mut tail = before[at..].iter().rev().zip(after[at..].iter().rev()).take_while(|(a, b)| a == b).count();
        while tail > 0 && inside_character(before.len() - tail) {
            tail -= 1;
        }
        let middle = |bytes: &[u8]| Bytes(bytes[at..bytes.len() - tail].to_vec());
        Self { at, removed: middle(before), inserted: middle(after) }
    }

    /// `None` when these are not the bytes that it was made for.
    pub fn apply(&self, before: &[u8]) -> Option<Vec<u8>> {
        replace(before, self.at, &self.removed.0, &self.inserted.0)
    }

    pub fn unapply(&self, after: &[u8]) -> Option<Vec<u8>> {
        replace(after, self.at, &self.inserted.0, &self.removed.0)
    }
}

fn replace(bytes: &[u8], at: usize, old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let (head, rest) = bytes.split_at_checked(at)?;
    Some([head, new, rest.strip_prefix(old)?].concat())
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
