//! Finds names in stored text, for searching and for purging.

use std::collections::BTreeSet;

/// Names and numbers, each to be found as a whole: Ann is not in Anna, nor SO1 in SO10.
#[derive(Clone)]
pub struct Mentions {
    names: BTreeSet<String>,
    /// Other people's names. A match that lies inside one of these does not count.
    others: BTreeSet<String>,
}

impl Mentions {
    pub fn of(names: impl IntoIterator<Item = String>) -> Self {
        Self { names: lower_case(names), others: BTreeSet::new() }
    }

    /// Names other people, so that Ann Lee is not found inside Mary-Ann Lee.
    pub fn apart_from(self, others: impl IntoIterator<Item = String>) -> Self {
        Self { others: lower_case(others), ..self }
    }

    /// `text` may be JSON, or JSON inside JSON.
    pub fn are_in(&self, text: &str) -> bool {
        let text = searchable(&searchable(&without_unicode_escapes(text)));
        // Chinese and Japanese put no spaces around a name.
        let joins = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
        let is_whole = |(at, name): (usize, &str)| {
            !(text[..at].ends_with(joins) && name.starts_with(joins)
                || text[at + name.len()..].starts_with(joins) && name.ends_with(joins))
        };
        let is_in_longer_name = |(at, name): (usize, &str)| {
            self.others.iter().any(|other| {
                let mut starts = other.match_indices(name).filter_map(|(within, _)| at.checked_sub(within));
                starts.any(|start| text.get(start..start + other.len()) == Some(other.as_str()))
            })
        };
        self.names.iter().any(|name| text.match_indices(name.as_str()).any(|it| is_whole(it) && !is_in_longer_name(it)))
    }
}

fn lower_case(names: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    names.into_iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect()
}

/// Reads back what many APIs write for letters outside ASCII, such as `\u00fc`.
fn without_unicode_escapes(text: &str) -> String {
    let mut parts = text.split("\\u");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.get(..4).and_then(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?)) {
            Some(letter) => {
                // JSON inside JSON has one more backslash.
                plain.truncate(plain.trim_end_matches('\\').len());
                plain.push(letter);
                plain.push_str(&part[4..]);
            }
            None => plain.extend(["\\u", part]),
        }
    }
    plain
}

/// Returns the text in lower case and without JSON's escapes, so that it is found as a person would type it.
pub(crate) fn searchable(json: &str) -> String {
    let unescape = |part: &str| part.replace("\\\"", "\"").replace("\\n", " ").replace("\\r", " ").replace("\\t", " ");
    json.split("\\\\").map(unescape).collect::<Vec<_>>().join("\\").to_lowercase()
}

#[test]
fn a_name_is_found_whole_and_in_any_case() {
    let mentions = Mentions::of(["Ann Lee", "SO1", "张伟", " "].map(String::from));
    let texts = [r#"{"text":"{\"a\":\"x\\nANN LEE\"}"}"#, "order:so1.", "给张伟退款", "Joann Lee", "SO10", "a b"];
    assert_eq!(texts.map(|text| mentions.are_in(text)), [true, true, true, false, false, false]);
    assert!(mentions.are_in(r#"{"text":"{\"name\":\"\\u5f20\\u4F1F\"}"}"#));
}
