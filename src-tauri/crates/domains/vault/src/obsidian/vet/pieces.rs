//! The values of a note's fields that are no picture themselves, but could be part of one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::code::pattern;
use crate::obsidian::note::frontmatter::Properties;

/// A link, a picture from the vault, a tag without attributes and an address in angle brackets stay harmless beside any
/// text.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"!?\[\[[^\[\]<]*\]\]|!\[[^\[\]<]*\]\([\w.][\w %./-]*\)|<(?:[a-zA-Z]{1,4} ?/?|[\w.+-]+@[\w.-]+|https?://[^\s<>]*)>",
    )
});
/// `upper` and `lower` turn the three odd letters into plain ones.
static OPENS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"!\[|<(?:[[:alpha:]ıſ\x{212a}]|\s*(?:["\])]|\z))"#));
/// Quotes and brackets may end or start a value within a line. To CommonMark, `![[a]]` starts a picture too.
static ENDS_IN_BANG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"!(?:\[\[[^\[\]]*\]\])?\s*(?:["\])]|\z)"#));
static CONTINUES: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:\A|"|::\s*)[\[(]|\][\[(:]"#));
/// Words in round brackets, such as `(tentative)`, are closed before any address could follow.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\([\w ,.?'-]*\)"));
/// A backslash or an entity can spell the others.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)//|https?:|\\|&#|&\w+;"));
static HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w\.\w"));

#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) struct Piece {
    /// The fields that may have it as their value, as [`letters`] spells them. Prose has none.
    pub names: Vec<String>,
    pub text: String,
}

/// A name without what Dataview ignores or rewrites in it.
pub(super) fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Each line that has inline fields: what stands before each `::`, and all that follows the first. Dataview finds them
/// in code too.
pub(super) fn inline_fields(note: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = if note.contains("::") { note } else { "" }.lines();
    lines.filter_map(|line| Some((line.rsplit_once("::")?.0, line.split_once("::")?.1.trim())))
}

/// The values that pass `test`, of a note's path, properties and inline fields.
pub(super) fn in_fields(path: &str, note: &str, properties: &Properties, test: fn(&str) -> bool) -> Vec<Piece> {
    let mut found = Vec::new();
    let mut add = |names: &mut dyn Iterator<Item = &str>, text: &str| {
        found.extend(test(text).then(|| Piece { names: names.map(letters).collect(), text: text.to_owned() }));
    };
    for name in path.trim_end_matches(".md").split('/').filter(|name| is_part(name)) {
        add(&mut ["name", "path", "folder", "link", "inlinks"].into_iter(), name);
    }
    for (keys, value) in inline_fields(note) {
        add(&mut keys.split("::"), value);
    }
    let mut open: Vec<_> = properties.iter().map(|(name, value)| (vec![name.as_str()], value)).collect();
    while let Some((mut names, value)) = open.pop() {
        match letters(names[0]).as_str() {
            "tag" | "tags" if names.len() == 1 => names.push("etags"),
            "alias" if names.len() == 1 => names.push("aliases"),
            _ => {}
        }
        match value {
            Value::String(text) => add(&mut names.iter().copied(), text),
            Value::Array(items) => open.extend(items.iter().map(|item| (names.clone(), item))),
            Value::Object(fields) => {
                // An object that is turned into text shows its keys.
                fields.keys().for_each(|key| add(&mut names.iter().copied(), key));
                open.extend(fields.iter().map(|(key, field)| ([&names[..], &[key.as_str()]].concat(), field)));
            }
            _ => {}
        }
    }
    found
}

/// The lines that open markup. Only a query that reads list items or a CSV file gets at them.
pub(super) fn in_prose<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Piece> {
    lines.filter(|line| opens_markup(line)).map(|line| Piece { names: Vec::new(), text: line.to_owned() })
}

/// Whether it could be, or hold, a part of the signs that start a picture or a tag.
pub(super) fn is_markup(text: &str) -> bool {
    text.contains(['!', '<']) || text.contains(['[', ']', '(']) && continues_picture(text)
}

/// No remote address can be spelled without one of these, and no tag has an attribute without the `=`.
pub(super) fn has_sign_of_address(text: &str) -> bool {
    text.contains(['/', ':', '\\', '&', '='])
}

/// Whether a query could need it to make a picture. The index keeps such values.
pub(super) fn is_part(text: &str) -> bool {
    is_markup(text) || has_sign_of_address(text) || text.contains(['\r', '\n'])
}

pub(super) fn is_part_or_host(text: &str) -> bool {
    is_part(text) || names_host(text)
}

pub(super) fn opens_markup(text: &str) -> bool {
    text.contains(['!', '<']) && OPENS.is_match(&HARMLESS.replace_all(text, "x"))
}

pub(super) fn ends_in_bang(text: &str) -> bool {
    ENDS_IN_BANG.is_match(text)
}

/// Whether it could follow a `!` as the rest of a picture.
pub(super) fn continues_picture(text: &str) -> bool {
    ASIDE.replace_all(text, "x").contains("]](")
        || CONTINUES.is_match(&ASIDE.replace_all(&HARMLESS.replace_all(text, "x"), "x"))
}

pub(super) fn is_address(text: &str) -> bool {
    ADDRESS.is_match(text)
}

pub(super) fn names_host(text: &str) -> bool {
    HOST.is_match(&HARMLESS.replace_all(text, "x"))
}
