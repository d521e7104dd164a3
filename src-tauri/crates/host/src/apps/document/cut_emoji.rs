//! JSON with unpaired surrogate escapes, which JavaScript writes when it has cut a text in the middle of an emoji. The
//! apps accept them, but the parser does not.

use serde_json::{Map, Value};

use super::json::Json;
use super::{Document, Malformed, Source};

const ESCAPE_LENGTH: usize = 6;

pub struct CutEmoji<'a> {
    source: Source<'a>,
    /// The source's text, with U+FFFD in place of each unpaired surrogate.
    readable: String,
    section: &'a str,
    is_lenient: bool,
}

impl<'a> CutEmoji<'a> {
    pub fn parse(source: Source<'a>, section: &'a str, is_lenient: bool) -> Result<Self, Malformed> {
        let document = Self { source, readable: without_halves(source.text), section, is_lenient };
        document.json()?;
        Ok(document)
    }

    fn json(&self) -> Result<Json<'_>, Malformed> {
        Json::parse(self.source, &self.readable, self.section, self.is_lenient)
    }
}

impl Document for CutEmoji<'_> {
    fn servers(&self) -> Option<Map<String, Value>> {
        self.json().ok()?.servers()
    }

    fn with(&self, name: &str, entry: &Value) -> String {
        self.json().map_or_else(|_| self.source.replace([]), |json| json.with(name, entry))
    }

    fn without(&self, name: &str, drop_empty_section: bool) -> Option<String> {
        self.json().ok()?.without(name, drop_empty_section)
    }
}

fn without_halves(text: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + ESCAPE_LENGTH)?.strip_prefix(r"\u")?, 16).ok();
    let (mut readable, mut next) = (text.to_owned(), 0);
    for (at, _) in text.match_indices('\\') {
        next = match (unit(at), unit(at + ESCAPE_LENGTH)) {
            _ if at < next => continue,
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at + 2 * ESCAPE_LENGTH,
            (Some(0xd800..0xe000), _) => {
                readable.replace_range(at..at + ESCAPE_LENGTH, r"\ufffd");
                at + ESCAPE_LENGTH
            }
            _ => at + 2,
        };
    }
    readable
}
