//! JSON, and JSON with comments and trailing commas.

use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};
use serde_json::{Map, Value, json};

use super::{Document, Malformed, Source};

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Json<'a> {
    source: Source<'a>,
    section: &'a str,
    /// `None` in a file that is blank, or holds only comments.
    root: Option<Object<'a>>,
    /// All the tokens, including comments.
    tokens: Vec<TokenAndRange<'a>>,
}

impl<'a> Json<'a> {
    /// `readable` is the text to parse: the source's own, or a cleaned copy with the same byte offsets.
    pub fn parse(source: Source<'a>, readable: &'a str, section: &'a str, is_lenient: bool) -> Result<Self, Malformed> {
        let comments = if is_lenient { CommentCollectionStrategy::AsTokens } else { CommentCollectionStrategy::Off };
        let collect = CollectOptions { comments, tokens: true };
        let options = ParseOptions { allow_comments: is_lenient, allow_trailing_commas: is_lenient, ..STRICT };
        let parsed = jsonc_parser::parse_to_ast(readable, &collect, &options)
            .map_err(|cause| Malformed { line: cause.line_display(), cause: cause.kind().to_string() })?;
        // `jsonc_parser` gives better messages, but accepts odd spaces and control characters, so `serde_json` checks
        // strict JSON too.
        if !is_lenient && !source.text.trim_ascii().is_empty() {
            serde_json::from_str::<serde::de::IgnoredAny>(source.text).map_err(|cause| Malformed {
                line: cause.line(),
                cause: format!("Column {} has a character that JSON does not allow there", cause.column()),
            })?;
        }
        let not_an_object = |what: &str, at| source.malformed(at, format!("{what} must be an object, in braces"));
        let root = match parsed.value {
            Some(Node::Object(root)) => Some(root),
            Some(other) => return Err(not_an_object("The whole file", other.start())),
            None => None,
        };
        let document = Self { source, section, root, tokens: parsed.tokens.unwrap_or_default() };
        match document.section_property() {
            Some(property) if document.section().is_none() => Err(not_an_object(section, property.start())),
            _ => Ok(document),
        }
    }

    fn section_property(&self) -> Option<&ObjectProp<'a>> {
        last(self.root.as_ref()?, self.section)
    }

    fn section(&self) -> Option<&Object<'a>> {
        self.section_property()?.value.as_object()
    }

    fn append(&self, object: &Object, name: &str, value: &Value) -> String {
        let newline = self.source.newline();
        let on_a_line =
            |indent: &str| format!("{newline}{indent}{}: {}", json!(name), self.render(value, Some(indent)));
        let Some(previous) = object.properties.last() else {
            let line = &self.source.text[self.source.line_start(object.start())..object.start()];
            let outer = &line[..line.len() - line.trim_start().len()];
            let mut added = on_a_line(&format!("{outer}{}", self.indent_step()));
            if !object.text(self.source.text).contains('\n') {
                added += &format!("{newline}{outer}");
            }
            return self.source.replace([insert(self.past_comments(object.start() + 1), added)]);
        };
        let (end, comma) = (previous.end(), || ",".to_owned());
        self.source.replace(match (self.indent_of(previous.start()), self.comma_after(end)) {
            (None, _) => vec![insert(end, format!(",{}:{value}", json!(name)))],
            (Some(indent), None) => vec![insert(end, comma()), insert(self.past_comments(end), on_a_line(indent))],
            (Some(indent), Some(own)) => vec![insert(self.past_comments(own.end), on_a_line(indent) + ",")],
        })
    }

    /// Removes a property with its comma and the space before it. Comments around it stay.
    fn remove(&self, object: &Object, property: &ObjectProp) -> String {
        let (text, inside) = (self.source.text, object.start() + 1..object.end() - 1);
        if object.properties.len() == 1 && !self.has_comments_beside(object, property) {
            return self.source.replace([(inside, String::new())]);
        }
        let previous = object.properties.iter().rfind(|other| other.start() < property.start());
        let comma = self.comma_after(property.end()).or_else(|| self.comma_after(previous?.end()));
        let end = comma.as_ref().map_or(0, |comma| comma.end).max(property.end());
        let after_gap = text.len() - text[end..].trim_start().len();
        let ends_its_line = text[end..after_gap].contains('\n');
        let gap = text[..property.start()].trim_end().len();
        // What follows on its line must not end up in a comment, or on the line before.
        let ranges = match ends_its_line || !text[gap..property.start()].contains('\n') {
            true => [Some(self.past_line_comment(gap)..property.end()), comma, None],
            false => [Some(property.start()..property.end()), comma, Some(end..after_gap)],
        };
        self.source.replace(ranges.into_iter().flatten().map(|range| (range, String::new())))
    }

    fn has_comments_beside(&self, object: &Object, property: &ObjectProp) -> bool {
        let is_beside =
            |at: usize| object.start() < at && at < object.end() && !(property.start()..property.end()).contains(&at);
        self.tokens.iter().any(|it| is_comment(it) && is_beside(it.range.start))
    }

    fn comma_after(&self, at: usize) -> Option<Range<usize>> {
        let next = self.tokens.iter().find(|it| it.range.start >= at && !is_comment(it))?;
        (next.token == Token::Comma).then_some(next.range.start..next.range.end)
    }

    /// Skips the comments that start on the line of `at`, since they belong to what stands before them.
    fn past_comments(&self, mut at: usize) -> usize {
        for token in self.tokens.iter().filter(move |it| it.range.start >= at) {
            if !is_comment(token) || self.source.text[at..token.range.start].contains('\n') {
                break;
            }
            at = token.range.end;
        }
        at
    }

    /// If `at` is inside a token, returns that token's end, so that a line comment keeps its trailing spaces.
    fn past_line_comment(&self, at: usize) -> usize {
        self.tokens.iter().find(|it| it.range.start < at && at < it.range.end).map_or(at, |it| it.range.end)
    }

    /// Writes a value in the file's own style, for a line with this indentation. With no `indent`, it is written on a
    /// single line.
    fn render(&self, value: &Value, indent: Option<&str>) -> String {
        let Some(indent) = indent else { return value.to_string() };
        let restyle = |line: &str| {
            let depth = (line.len() - line.trim_start().len()) / 2;
            self.indent_step().repeat(depth) + line.trim_start()
        };
        let between = format!("{}{indent}", self.source.newline());
        format!("{value:#}").lines().map(restyle).collect::<Vec<_>>().join(&between)
    }

    fn indent_step(&self) -> &str {
        let first = self.root.as_ref().and_then(|root| root.properties.first());
        first.and_then(|first| self.indent_of(first.start())).unwrap_or("  ")
    }

    /// `None` when something else comes first on the line.
    fn indent_of(&self, at: usize) -> Option<&str> {
        Some(&self.source.text[self.source.line_start(at)..at]).filter(|before| before.trim().is_empty())
    }
}

impl Document for Json<'_> {
    fn servers(&self) -> Option<Map<String, Value>> {
        Value::from(self.section_property()?.value.clone()).as_object().cloned()
    }

    fn with(&self, name: &str, entry: &Value) -> String {
        let Some(root) = &self.root else {
            let whole = self.render(&json!({ self.section: { name: entry } }), Some(""));
            let added = [self.source.last_line_end(), &whole, self.source.newline()].concat();
            return self.source.replace([insert(self.source.text.len(), added)]);
        };
        let Some(servers) = self.section() else { return self.append(root, self.section, &json!({ name: entry })) };
        match last(servers, name) {
            Some(old) => {
                self.source.replace([(old.value.start()..old.end(), self.render(entry, self.indent_of(old.start())))])
            }
            None => self.append(servers, name, entry),
        }
    }

    fn without(&self, name: &str, drop_empty_section: bool) -> Option<String> {
        let servers = self.section()?;
        let entry = last(servers, name)?;
        if drop_empty_section && servers.properties.len() == 1 && !self.has_comments_beside(servers, entry) {
            return Some(self.remove(self.root.as_ref()?, self.section_property()?));
        }
        Some(self.remove(servers, entry))
    }
}

fn insert(at: usize, text: String) -> (Range<usize>, String) {
    (at..at, text)
}

fn is_comment(token: &TokenAndRange) -> bool {
    matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_))
}

/// Of keys that repeat, the app reads the last.
fn last<'o, 'a>(object: &'o Object<'a>, name: &str) -> Option<&'o ObjectProp<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == name)
}
