//! Cutting a note into pieces that the model can read whole.
//!
//! A piece starts at a heading where it can, so an edit changes the pieces of its own section and seldom any others.

use std::sync::LazyLock;

use regex::Regex;

use crate::obsidian::note::lines::BOM;

/// In bytes. The model reads about this much.
const LONGEST: usize = 900;
/// A shorter section shares its piece with the next one.
const SHORTEST_SECTION: usize = 300;
/// Anything longer is encoded data, such as a drawing.
const LONGEST_WORD: usize = 60;
/// About 400 kB of text. It keeps one huge note from holding up all others.
const MOST_PIECES: usize = 500;

/// Addresses and markup, which would use up the model's attention and mean nothing to it.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"https?://[^\s)>\]]+|<!--.*?-->|</?[a-zA-Z][^<>]*>|[-=_]{2,}|[\[\]*`|#>~{}]").expect("a valid pattern")
});

#[derive(Debug, PartialEq)]
pub(super) struct Piece {
    /// The first line, from 1.
    pub line: u32,
    /// What the model reads: the note's name, the heading above the piece, and its words.
    pub text: String,
}

/// A note with no text still gets one piece, for its name. Pieces in other scripts than Latin are left out, because the
/// model finds them somewhat near to every question.
pub(super) fn cut(name: &str, text: &str) -> Vec<Piece> {
    let mut pieces = cut_all(name, text);
    pieces.retain(|piece| is_mostly_latin(piece.text.chars().filter(|letter| letter.is_alphabetic())));
    pieces
}

/// Whether the text is too long to be cut whole, or a tenth of its letters are in other scripts than Latin.
pub(super) fn leave_out_much(pieces: &[Piece], text: &str) -> bool {
    let (mut all, mut others) = (0_usize, 0);
    for letter in text.chars().filter(|letter| letter.is_alphabetic()) {
        all += 1;
        others += usize::from(!matches!(letter, ..'\u{370}' | '\u{1e00}'..='\u{1eff}'));
    }
    pieces.len() == MOST_PIECES || others * 10 > all
}

pub(super) fn is_mostly_latin(letters: impl Iterator<Item = char>) -> bool {
    letters.map(|letter| if letter.is_ascii_alphabetic() { 1 } else { -1 }).sum::<i64>() > 0
}

fn cut_all(name: &str, text: &str) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let (mut heading, mut is_code, mut length) = (String::new(), false, 0);
    for (line, written) in (1..).zip(text.trim_start_matches(BOM).lines()) {
        if ["```", "~~~"].iter().any(|fence| written.trim_start().starts_with(fence)) {
            is_code = !is_code;
            continue;
        }
        let is_heading = !is_code && written.starts_with('#') && written.trim_start_matches('#').starts_with(' ');
        for part in parts(written) {
            if pieces.is_empty() || length + part.len() > LONGEST || is_heading && length >= SHORTEST_SECTION {
                if pieces.len() == MOST_PIECES {
                    return pieces;
                }
                let above = if is_heading { "" } else { &heading };
                pieces.push(Piece { line, text: format!("{name}\n{above}") });
                length = 0;
            }
            length += part.len();
            if let Some(piece) = pieces.last_mut() {
                piece.text += &part;
            }
            if is_heading {
                heading = part;
            }
        }
    }
    if pieces.is_empty() { vec![Piece { line: 1, text: format!("{name}\n") }] } else { pieces }
}

/// The words of a line, in parts that each fit a piece and end in a line break.
fn parts(line: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for word in NOISE.replace_all(line, " ").split_whitespace().filter(|word| word.len() <= LONGEST_WORD) {
        match parts.last_mut() {
            Some(part) if part.len() + word.len() + 1 < LONGEST => part.extend([" ", word]),
            _ => parts.push(word.to_owned()),
        }
    }
    parts.iter_mut().for_each(|part| part.push('\n'));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sections() -> String {
        ["One", "Two", "Three"].map(|title| format!("## {title}\n\n{}\n\n", "some words ".repeat(40))).concat()
    }

    #[test]
    fn a_piece_has_the_words_of_a_note_without_its_markup() {
        let text = format!("\n# Call\n- **met** [[Ann]] at [the fair](https://example.test/a)\n{}", "A".repeat(99));
        assert_eq!(cut("Log", &text), [Piece { line: 2, text: "Log\nCall\n- met Ann at the fair ( )\n".into() }]);
        assert_eq!(cut("Empty", "\n"), [Piece { line: 1, text: "Empty\n".into() }]);
        assert_eq!(cut("会议", "今天的会议记录"), []);
    }

    #[test]
    fn much_is_left_out_of_a_huge_note_and_of_one_in_another_script() {
        let is_in_part = |text: &str| leave_out_much(&cut("Call", text), text);
        for text in ["Okonkwo звонил вчера", "Okonkwo昨天来电", &sections().repeat(200)] {
            assert!(is_in_part(text), "{text:.40}");
        }
        for text in ["", "Größe über Maß", "Tiếng Việt", "The firm's sign has just 茶 on it."] {
            assert!(!is_in_part(text), "{text}");
        }
    }

    #[test]
    fn an_edit_changes_only_the_piece_of_its_section() {
        let (before, after) = (cut("N", &sections()), cut("N", &sections().replace("Two\n", "Two\nmore\n")));
        let changed: Vec<_> = before.iter().zip(&after).map(|(old, new)| (new.line, old.text != new.text)).collect();
        assert_eq!(changed, [(1, false), (5, true), (10, false)]);
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_change_nothing() {
        assert_eq!(cut("N", &format!("{BOM}{}", sections().replace('\n', "\r\n"))), cut("N", &sections()));
    }

    #[test]
    fn a_long_line_is_cut_between_words_and_each_piece_keeps_its_heading() {
        let pieces = cut("N", &format!("# Trip\n{}", "café ".repeat(1000)));
        assert!(pieces.iter().all(|piece| piece.text.starts_with("N\nTrip\n") && piece.text.len() <= LONGEST + 7));
        assert_eq!(pieces.iter().map(|piece| piece.text.matches("café").count()).sum::<usize>(), 1000);
    }
}
