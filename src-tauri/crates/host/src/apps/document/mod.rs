//! Adding and removing one server in the text of an app's config.
//!
//! Each edit replaces ranges that a parser found, so no other byte changes. The parsers' own editing trees are not
//! used, because they drop blank lines near an insertion and respell line ends.

mod cut_emoji;
mod json;
mod toml;

use std::ops::Range;

use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// The app would never see an entry in a file with a comment or a trailing comma.
    Json,
    Jsonc,
    Toml,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Malformed {
    line: usize,
    cause: String,
}

pub trait Document {
    /// Returns `None` when the file has no section for servers.
    fn servers(&self) -> Option<Map<String, Value>>;

    /// The text with the server added, or replaced.
    fn with(&self, name: &str, entry: &Value) -> String;

    /// `None` when there is no such server. With `drop_empty_section`, a section that held nothing else goes too.
    fn without(&self, name: &str, drop_empty_section: bool) -> Option<String>;

    fn server(&self, name: &str) -> Option<Value> {
        self.servers()?.remove(name)
    }
}

/// `section` is the top-level key that holds the servers.
pub fn parse<'a>(whole: &'a str, syntax: Syntax, section: &'a str) -> Result<Box<dyn Document + 'a>, Malformed> {
    let text = whole.strip_prefix('\u{feff}').unwrap_or(whole);
    let source = Source { byte_order_mark: &whole[..whole.len() - text.len()], text };
    Ok(match syntax {
        Syntax::Toml => Box::new(toml::Toml::parse(source, section)?),
        _ if text.contains(r"\ud") => Box::new(cut_emoji::CutEmoji::parse(source, section, syntax == Syntax::Jsonc)?),
        _ => Box::new(json::Json::parse(source, text, section, syntax == Syntax::Jsonc)?),
    })
}

#[derive(Clone, Copy)]
struct Source<'a> {
    byte_order_mark: &'a str,
    text: &'a str,
}

impl Source<'_> {
    fn malformed(&self, at: usize, cause: String) -> Malformed {
        Malformed { line: self.text.get(..at).unwrap_or_default().matches('\n').count() + 1, cause }
    }

    fn newline(&self) -> &str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    /// What goes before lines that are added at the end.
    fn last_line_end(&self) -> &str {
        if self.text.is_empty() || self.text.ends_with('\n') { "" } else { self.newline() }
    }

    /// Where ranges overlap, they are taken as one.
    fn replace(&self, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|(range, _)| range.start);
        let (mut whole, mut done) = (self.byte_order_mark.to_owned(), 0);
        for (range, with) in edits {
            whole += &self.text[done..range.start.max(done)];
            whole += &with;
            done = done.max(range.end);
        }
        whole + &self.text[done..]
    }
}

#[cfg(test)]
mod tests;
