//! Adding and removing Salver's entry in the text of a JSON config.
//!
//! Each edit replaces one range that the parser found, so no other byte changes. The parser's own editing tree is
//! not used, because it drops blank lines near an insertion.

use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::{Value, json};

use super::entry::ENTRY_NAME;

/// Claude Desktop reads strict JSON, so it would never see an entry in a file with a comment or a trailing comma.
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

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Malformed {
    line: usize,
    cause: String,
}

pub struct Document<'a> {
    byte_order_mark: &'a str,
    text: &'a str,
    section: &'a str,
    /// `None` in a blank file.
    root: Option<Object<'a>>,
}

impl<'a> Document<'a> {
    /// `section` is the top-level key that holds the servers.
    pub fn parse(whole: &'a str, section: &'a str) -> Result<Self, Malformed> {
        let text = whole.strip_prefix('\u{feff}').unwrap_or(whole);
        let mut document = Self { byte_order_mark: &whole[..whole.len() - text.len()], text, section, root: None };
        if text.trim_ascii().is_empty() {
            return Ok(document);
        }
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &STRICT)
            .map_err(|cause| Malformed { line: cause.line_display(), cause: cause.kind().to_string() })?;
        // That parser names causes better, but lets odd spaces and control characters through.
        serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|cause| Malformed {
            line: cause.line(),
            cause: format!("Column {} has a character that JSON does not allow there", cause.column()),
        })?;
        let not_an_object = |what: &str, at: usize| Malformed {
            line: text[..at].matches('\n').count() + 1,
            cause: format!("{what} must be an object, in braces"),
        };
        match parsed.value {
            Some(Node::Object(root)) => document.root = Some(root),
            other => return Err(not_an_object("The whole file", other.map_or(0, |node| node.start()))),
        }
        match document.section_property() {
            Some(property) if document.servers().is_none() => Err(not_an_object(section, property.start())),
            _ => Ok(document),
        }
    }

    pub fn has_section(&self) -> bool {
        self.servers().is_some()
    }

    pub fn entry(&self) -> Option<Value> {
        serde_json::from_str(last(self.servers()?, ENTRY_NAME)?.value.text(self.text)).ok()
    }

    pub fn with_entry(&self, entry: &Value) -> String {
        let Some(root) = &self.root else {
            let whole = self.render(&json!({ self.section: { ENTRY_NAME: entry } }), Some(""));
            return self.replace(0..0, &(whole + if self.text.is_empty() { "\n" } else { "" }));
        };
        let Some(servers) = self.servers() else {
            return self.append(root, self.section, &json!({ ENTRY_NAME: entry }));
        };
        match last(servers, ENTRY_NAME) {
            Some(old) => self.replace(old.value.start()..old.end(), &self.render(entry, self.indent_of(old.start()))),
            None => self.append(servers, ENTRY_NAME, entry),
        }
    }

    /// `None` when there is no entry. With `drop_empty_section`, a section that held nothing else goes too.
    pub fn without_entry(&self, drop_empty_section: bool) -> Option<String> {
        let servers = self.servers()?;
        let entry = last(servers, ENTRY_NAME)?;
        if drop_empty_section && servers.properties.len() == 1 {
            return Some(self.remove(self.root.as_ref()?, self.section_property()?));
        }
        Some(self.remove(servers, entry))
    }

    fn section_property(&self) -> Option<&ObjectProp<'a>> {
        last(self.root.as_ref()?, self.section)
    }

    fn servers(&self) -> Option<&Object<'a>> {
        self.section_property()?.value.as_object()
    }

    fn append(&self, object: &Object, name: &str, value: &Value) -> String {
        let property = |indent: Option<&str>| match indent {
            Some(indent) => format!("{}{indent}{}: {}", self.newline(), json!(name), self.render(value, Some(indent))),
            None => format!("{}:{value}", json!(name)),
        };
        if let Some(previous) = object.properties.last() {
            let added = format!(",{}", property(self.indent_of(previous.start())));
            return self.replace(previous.end()..previous.end(), &added);
        }
        let line = self.line_before(object.start());
        let outer = &line[..line.len() - line.trim_start().len()];
        let mut added = property(Some(&format!("{outer}{}", self.indent_step())));
        if !object.text(self.text).contains('\n') {
            added += &format!("{}{outer}", self.newline());
        }
        self.replace(object.start() + 1..object.start() + 1, &added)
    }

    fn remove(&self, object: &Object, property: &ObjectProp) -> String {
        let previous = object.properties.iter().rfind(|other| other.start() < property.start());
        let next = object.properties.iter().find(|other| other.start() > property.start());
        let range = match (previous, next) {
            (Some(previous), _) => previous.end()..property.end(),
            (None, Some(next)) => property.start()..next.start(),
            (None, None) => object.start() + 1..object.end() - 1,
        };
        self.replace(range, "")
    }

    /// In the file's own style, for a line with this indentation. Without one, on a single line.
    fn render(&self, value: &Value, indent: Option<&str>) -> String {
        let Some(indent) = indent else { return value.to_string() };
        let restyle = |line: &str| {
            let depth = (line.len() - line.trim_start().len()) / 2;
            self.indent_step().repeat(depth) + line.trim_start()
        };
        format!("{value:#}").lines().map(restyle).collect::<Vec<_>>().join(&format!("{}{indent}", self.newline()))
    }

    fn indent_step(&self) -> &str {
        let first = self.root.as_ref().and_then(|root| root.properties.first());
        first.and_then(|first| self.indent_of(first.start())).unwrap_or("  ")
    }

    /// `None` when something else comes first on the line.
    fn indent_of(&self, at: usize) -> Option<&str> {
        Some(self.line_before(at)).filter(|before| before.trim().is_empty())
    }

    fn line_before(&self, at: usize) -> &str {
        self.text[..at].rsplit('\n').next().unwrap_or_default()
    }

    fn newline(&self) -> &str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn replace(&self, range: Range<usize>, with: &str) -> String {
        [self.byte_order_mark, &self.text[..range.start], with, &self.text[range.end..]].concat()
    }
}

/// Of keys that repeat, the app reads the last.
fn last<'o, 'a>(object: &'o Object<'a>, name: &str) -> Option<&'o ObjectProp<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Document<'_> {
        Document::parse(text, "servers").unwrap()
    }

    #[test]
    fn an_entry_is_added_in_the_style_of_the_file() {
        let cases = [
            ("", "{\n  'servers': {\n    'salver': {\n      'a': 1\n    }\n  }\n}\n"),
            ("{}", "{\n  'servers': {\n    'salver': {\n      'a': 1\n    }\n  }\n}"),
            ("{'z':1.50}", "{'z':1.50,'servers':{'salver':{'a':1}}}"),
            (
                "\u{feff}{\r\n\t'servers': {}\r\n}",
                "\u{feff}{\r\n\t'servers': {\r\n\t\t'salver': {\r\n\t\t\t'a': 1\r\n\t\t}\r\n\t}\r\n}",
            ),
            (
                "{\n    'servers': {\n\n        '张': []\n\n    }\n}\n",
                "{\n    'servers': {\n\n        '张': [],\n        'salver': {\n            'a': 1\n        }\n\n    }\n}\n",
            ),
            ("{'servers':{'salver':7, 'b':2}}", "{'servers':{'salver':{'a':1}, 'b':2}}"),
            ("{'servers':{},'servers':{'b':2}}", "{'servers':{},'servers':{'b':2,'salver':{'a':1}}}"),
        ];
        for (before, after) in cases {
            let added = parse(&before.replace('\'', "\"")).with_entry(&json!({"a": 1}));
            assert_eq!(added, after.replace('\'', "\""));
            assert_eq!(parse(&added).entry(), Some(json!({"a": 1})));
        }
    }

    #[test]
    fn removing_undoes_adding() {
        let texts = [
            "{}\n",
            "{ 'a' : '\\u00e9\\/' }",
            "\u{feff}{\r\n  'servers': {},\r\n  'b': 1e3\r\n}\r\n\r\n",
            "{\n\n\t'servers': {\n\t\t'x': {'salver': 1}  \n\n\t}\n}",
            "{'servers':{'x':{}},'a':[]}",
        ];
        for text in texts.map(|text| text.replace('\'', "\"")) {
            let before = parse(&text);
            assert_eq!(before.without_entry(true), None);
            let added = before.with_entry(&json!({"command": "C:\\a \"b\"", "args": []}));
            assert_eq!(parse(&added).without_entry(!before.has_section()), Some(text.clone()));
        }
    }

    #[test]
    fn a_first_entry_is_removed_with_its_comma() {
        let text = "{\"servers\": {\n  \"salver\": {},\n  \"b\": 2\n}}";
        assert_eq!(parse(text).without_entry(true).unwrap(), "{\"servers\": {\n  \"b\": 2\n}}");
    }

    #[test]
    fn what_strict_json_rejects_is_refused_with_line_and_cause() {
        let cases = [
            ("{\n\"a\": 1,\n}", "line 2: Trailing commas are not allowed"),
            ("{\n\n// note\n}", "line 3: Comments are not allowed"),
            ("{\"a\": 1\n\"b\": 2}", "Expected comma"),
            ("{'a': 1}", "line 1: Single-quoted strings are not allowed"),
            ("{\n\"a\": \"C:\\Users\"}", "line 2: Invalid escape"),
            ("{\n\u{a0}\"a\": 1}", "line 2: Column 1 has a character"),
            ("{\"a\": \"\t\"}", "line 1: "),
            ("{\"a\": {", "line 1: Unterminated object"),
            ("{}\n{}", "line 2: Text cannot contain more than one JSON value"),
            ("\n[]", "line 2: The whole file must be an object"),
            ("{\n\"servers\": []}", "line 2: servers must be an object"),
        ];
        for (text, expected) in cases {
            let refusal = Document::parse(text, "servers").err().unwrap().to_string();
            assert!(refusal.contains(expected), "{text:?}: {refusal}");
        }
    }
}
