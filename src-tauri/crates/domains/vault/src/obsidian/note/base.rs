//! The tags, places and links that a base's expressions name. They are found in its text, so that an edit keeps every
//! other byte.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::lines::BOM;
use super::yaml::Node;
use crate::path::fold;

/// A text in an expression, in each way that YAML may write its quotation marks.
const QUOTED: &str = r#"\\"[^"\\\n]+\\"|"[^"\\\n]+"|''[^'\\\n]+''|'[^'\\\n]+'"#;
/// In a new name, these would have to be escaped in one way or another.
const MARKS: [char; 10] = ['"', '\'', '\\', '#', ':', ',', '[', ']', '{', '}'];

static TEXT: LazyLock<Regex> = LazyLock::new(|| Regex::new(QUOTED).expect("the pattern is valid"));
/// It ends where the texts do, so one that is joined to another is not taken for a whole name.
static NAMING: LazyLock<Regex> = LazyLock::new(|| {
    let tags =
        format!(r"\b(?:hasTag|tags\.contains(?:Any|All)?)\(\s*(?<tags>(?:{QUOTED})(?:\s*,\s*(?:{QUOTED}))*)\s*\)");
    let folder = format!(r"\binFolder\(\s*(?<folder>{QUOTED})\s*\)");
    let place = format!(r"\bfile\.(?:folder|path)\s*[=!]=\s*(?<place>{QUOTED})(?<joined>\s*[+.])?");
    let link = format!(r"\b(?:hasLink|link|file)\(\s*(?<link>{QUOTED})\s*[,)]");
    Regex::new(&[tags, folder, place, link].join("|")).expect("the pattern is valid")
});

#[derive(Clone, Copy, PartialEq)]
pub enum Named {
    Tag,
    /// A path from the vault's root.
    Place,
    Link,
}

/// Puts what `rename` returns in place of each name, and counts the changes. Any other text may mean something else, and
/// stays.
pub fn edit(base: &str, rename: impl Fn(Named, &str) -> Option<String>) -> (String, usize) {
    let kinds = [("tags", Named::Tag), ("folder", Named::Place), ("place", Named::Place), ("link", Named::Link)];
    let texts_of = |found: Captures| {
        let (texts, kind) = kinds.iter().find_map(|(group, kind)| Some((found.name(group)?.range(), *kind)))?;
        found.name("joined").is_none().then_some((texts, kind))
    };
    let (mut edited, mut copied, mut count) = (String::new(), 0, 0);
    for (texts, kind) in NAMING.captures_iter(base).filter_map(texts_of) {
        for text in TEXT.find_iter(&base[texts.clone()]) {
            let quote = if text.as_str().starts_with('\\') || text.as_str().starts_with("''") { 2 } else { 1 };
            let inside = &text.as_str()[quote..text.len() - quote];
            let name = inside.trim_start_matches(if kind == Named::Tag { '#' } else { '/' });
            if let Some(new) = rename(kind, name).filter(|new| new != name && !new.contains(MARKS)) {
                let end = texts.start + text.end() - quote;
                edited.extend([&base[copied..end - name.len()], &new]);
                (copied, count) = (end, count + 1);
            }
        }
    }
    edited += &base[copied..];
    if count > 0 && Node::parse(edited.trim_start_matches(BOM)).is_some() {
        (edited, count)
    } else {
        (base.to_owned(), 0)
    }
}

/// How many quoted texts are `name`, or something below it.
pub fn mentions(base: &str, name: &str) -> usize {
    let (base, name) = (fold(base).replace("''", "'"), fold(name));
    let is_whole = |(at, _): &(usize, &str)| {
        base[..*at].trim_end_matches(['#', '/']).ends_with(['"', '\''])
            && base[at + name.len()..].starts_with(['"', '\'', '\\', '/'])
    };
    base.match_indices(&name).filter(is_whole).count()
}

#[test]
fn only_what_surely_is_a_name_is_renamed() {
    let cases = [
        (
            r##"f: file.hasTag("a", '#a') && tags.contains("a")"##,
            r##"f: file.hasTag("Tag", '#Tag') && tags.contains("Tag")"##,
        ),
        (r#"f: "file.inFolder(\"/a\")""#, r#"f: "file.inFolder(\"/Place\")""#),
        ("f: 'file.folder == ''a'''\r\n", "f: 'file.folder == ''Place'''\r\n"),
        (r#"f: x == link("a", "a")"#, r#"f: x == link("Link", "a")"#),
    ];
    let rename = |kind: Named, name: &str| (name == "a").then(|| ["Tag", "Place", "Link"][kind as usize].to_owned());
    for (before, after) in cases {
        assert_eq!(edit(before, rename).0, after);
    }
    let other = r#"f: team.contains("a") || file.inFolder("a" + x) || file.folder == "a" + x || x == "ab""#;
    assert_eq!((edit(other, rename).1, mentions(other, "A")), (0, 3));
    assert_eq!(edit(r#"f: file.inFolder('a')"#, |_, _| Some("Ann's".into())).1, 0);
}
