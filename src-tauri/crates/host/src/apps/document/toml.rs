//! TOML. A server is added as a table at the end, and found in whichever form it has been given since.

use std::ops::Range;

use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::ser::ValueSerializer;
use toml_edit::{InlineTable, Item, Key};

use super::{Document, Malformed, Source};

pub struct Toml<'a> {
    source: Source<'a>,
    section: &'a str,
    parsed: toml_edit::Document<&'a str>,
}

impl<'a> Toml<'a> {
    pub fn parse(source: Source<'a>, section: &'a str) -> Result<Self, Malformed> {
        let start = |span: Option<Range<usize>>| span.map_or(0, |span| span.start);
        let parsed = toml_edit::Document::parse(source.text)
            .map_err(|cause| source.malformed(start(cause.span()), cause.message().trim().to_owned()))?;
        match parsed.get(section) {
            Some(odd) if !odd.is_table_like() => {
                Err(source.malformed(start(odd.span()), format!("{section} must be a table, written [{section}.NAME]")))
            }
            _ => Ok(Self { source, section, parsed }),
        }
    }

    /// The byte ranges of the lines that hold the item's headers and keys. Lines that hold only a comment are left out.
    fn lines_of(&self, item: &Item) -> Vec<Range<usize>> {
        let text = self.source.text;
        let lines = |span: Range<usize>| {
            self.source.line_start(span.start)..text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1)
        };
        let of_table = |table: &toml_edit::Table| {
            let header = if table.is_implicit() || table.is_dotted() { None } else { table.span() };
            let header = header.map(|span| lines(span.start..span.start)).map(|line| {
                let before = self.source.line_start(line.start.saturating_sub(1));
                if text[before..line.start].trim().is_empty() { before..line.end } else { line }
            });
            header.into_iter().chain(table.iter().flat_map(|(_, inner)| self.lines_of(inner))).collect::<Vec<_>>()
        };
        match item {
            Item::Table(table) => of_table(table),
            Item::ArrayOfTables(tables) => tables.iter().flat_map(of_table).collect(),
            other => other.span().map(lines).into_iter().collect(),
        }
    }

    /// The byte range of the key `name` and its value, with one neighbouring comma.
    fn place_in(&self, table: &InlineTable, name: &str) -> Option<Range<usize>> {
        let ((key, value), text) = (table.get_key_value(name)?, self.source.text);
        let (start, end) = (key.span()?.start, value.span()?.end);
        Some(match (text[end..].trim_start().strip_prefix(','), text[..start].trim_end().strip_suffix(',')) {
            (Some(rest), _) => text[..start].trim_end().len()..text.len() - rest.len(),
            (None, Some(before)) => before.len()..end,
            (None, None) => text[..start].trim_end().len()..end,
        })
    }
}

impl Document for Toml<'_> {
    fn servers(&self) -> Option<Map<String, Value>> {
        toml_edit::de::from_str::<Value>(self.source.text).ok()?.get(self.section)?.as_object().cloned()
    }

    fn with(&self, name: &str, entry: &Value) -> String {
        if let Some(rest) = self.without(name, false) {
            let rest_with = |document: Box<dyn Document + '_>| document.with(name, entry);
            return super::parse(&rest, super::Syntax::Toml, self.section)
                .map_or_else(|_| self.source.replace([]), rest_with);
        }
        let (key, newline, end) = (Key::new(name), self.source.newline(), self.source.text.len());
        let inline = self.parsed.get(self.section).and_then(Item::as_inline_table);
        if let Some((table, span)) = inline.zip(inline.and_then(InlineTable::span)) {
            let added = format!(" {key} = {}{}", spelt(entry), if table.is_empty() { "" } else { "," });
            return self.source.replace([(span.start + 1..span.start + 1, added)]);
        }
        let mut added = [self.source.last_line_end(), if end > 0 { newline } else { "" }].concat();
        added += &format!("[{}.{key}]{newline}", self.section);
        for (key, value) in entry.as_object().into_iter().flatten() {
            added += &format!("{} = {}{newline}", Key::new(key), spelt(value));
        }
        self.source.replace([(end..end, added)])
    }

    fn without(&self, name: &str, _: bool) -> Option<String> {
        let ranges = match self.parsed.get(self.section)? {
            Item::Table(servers) => self.lines_of(servers.get(name)?),
            inline => vec![self.place_in(inline.as_inline_table()?, name)?],
        };
        (!ranges.is_empty()).then(|| self.source.replace(ranges.into_iter().map(|range| (range, String::new()))))
    }
}

fn spelt(value: &Value) -> String {
    value.serialize(ValueSerializer::new()).map(|value| value.to_string()).unwrap_or_default()
}
