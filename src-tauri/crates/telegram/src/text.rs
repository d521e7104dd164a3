//! Text as Telegram counts and shows it. Lengths and offsets are in UTF-16 code units.

use salver_core::text::one_line;
use serde::Serialize;

pub const LONGEST_MESSAGE: usize = 4096;
/// Telegram drops a message's entities past this many.
const MOST_ENTITIES: usize = 100;

#[derive(Debug, PartialEq, Serialize)]
pub struct Entity {
    #[serde(rename = "type")]
    kind: &'static str,
    offset: usize,
    length: usize,
}

pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// At most `most` long, with an ellipsis at the end if there was more.
pub fn cut(text: &str, most: usize) -> String {
    if length(text) <= most {
        return text.to_owned();
    }
    let mut used = 1;
    let has_room = |c: &char| {
        used += c.len_utf16();
        used <= most
    };
    text.chars().take_while(has_room).chain(['…']).collect()
}

/// Sets each line of someone else's text apart from Salver's own lines.
pub fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("│ {}", one_line(line))).collect::<Vec<_>>().join("\n")
}

/// Telegram makes addresses, @names and /commands tappable even in plain text, but not inside code. So this marks as
/// code each word that could be one.
pub fn entities_against_links(text: &str) -> Vec<Entity> {
    let (mut entities, mut offset) = (Vec::new(), 0);
    for piece in text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let after =
            |mark: char, is_next: fn(char) -> bool| word.split(mark).skip(1).any(|rest| rest.starts_with(is_next));
        let is_numeric_host = word.matches('.').count() >= 3;
        if after('.', char::is_alphabetic) || is_numeric_host || word.contains(['/', '@']) {
            entities.push(Entity { kind: "code", offset, length: length(word) });
        }
        offset += length(piece);
    }
    if entities.len() > MOST_ENTITIES { vec![Entity { kind: "pre", offset: 0, length: offset }] } else { entities }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_as_telegram_does() {
        assert_eq!(cut("😀😀", 4), "😀😀");
        assert_eq!(cut("😀😀a", 4), "😀…");
        assert_eq!(cut("张伟张伟张", 4), "张伟张…");
    }

    #[test]
    fn only_what_could_be_a_link_is_marked() {
        let text = "😀 Paid 399.00. See pay.example.test/x\nor 192.0.2.1, @help or /start";
        let units: Vec<_> = text.encode_utf16().collect();
        let word = |entity: &Entity| String::from_utf16(&units[entity.offset..][..entity.length]).unwrap();
        let marked: Vec<_> = entities_against_links(text).iter().map(word).collect();
        assert_eq!(marked, ["pay.example.test/x", "192.0.2.1,", "@help", "/start"]);
        assert_eq!(entities_against_links(&"a.b ".repeat(101)), [Entity { kind: "pre", offset: 0, length: 404 }]);
    }
}
