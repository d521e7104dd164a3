//! Replacing one stretch of literal text.

use std::ops::Range;

use salver_core::text::clip;
use salver_core::{Error, Result, suggest};
use unicode_normalization::UnicodeNormalization;

use super::lines;

const MOST_LISTED: usize = 8;
const LONGEST_QUOTE: usize = 120;

/// The edited text, and how many places changed. `old` is found whatever its line endings and composition.
pub fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<(String, usize)> {
    if old.is_empty() {
        return Err(Error::invalid("oldText is empty.").advise("To add text at the end, use Obsidian_appendToFile."));
    }
    let mut places = occurrences(text, old);
    if places.is_empty() {
        return Err(missing(text, old));
    }
    if places.len() > 1 && !all {
        let listed: Vec<_> = places.iter().take(MOST_LISTED).map(|place| quote_line(text, place.start)).collect();
        return Err(Error::invalid(format!("oldText occurs {} times: {}.", places.len(), listed.join(", ")))
            .advise("Give more of the text around one of them, or set replaceAll."));
    }
    places.dedup_by(|later, earlier| later.start < earlier.end);
    let (mut edited, mut copied) = (String::new(), 0);
    for place in &places {
        // With the rest of its line, which tells the line ending.
        let (end, before) =
            (lines::next(text, place.end), text[..place.start].rfind('\n').map_or(0, |at| at.max(1) - 1));
        let from = text.floor_char_boundary(before);
        let piece = lines::splice_changed(&text[from..end], place.start - from..place.end - from, new);
        edited.extend([&text[copied..place.start], &piece[place.start - from..piece.len() - (end - place.end)]]);
        copied = place.end;
    }
    Ok((edited + &text[copied..], places.len()))
}

/// Finds all occurrences of `old` in order, including those that overlap.
fn occurrences(text: &str, old: &str) -> Vec<Range<usize>> {
    let (unix, old) = (lines::unix(text), lines::unix(old));
    // Where in `unix` each newline stands that has lost its carriage return.
    let shortened: Vec<_> = text.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
    let original = |at: usize| at + shortened.partition_point(|newline| *newline < at);
    let mut spellings = vec![old.clone(), old.nfc().collect(), old.nfd().collect()];
    spellings.sort();
    spellings.dedup();
    let mut places = Vec::new();
    for spelling in &spellings {
        let mut from = 0;
        while let Some(at) = unix[from..].find(spelling).map(|offset| from + offset) {
            places.push(original(at)..original(at + spelling.len()));
            from = unix.ceil_char_boundary(at + 1);
        }
    }
    places.sort_by_key(|place| place.start);
    places
}

fn missing(text: &str, old: &str) -> Error {
    let first = clip(old.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default(), LONGEST_QUOTE);
    let starts = text.lines().map(|line| &line[..line.floor_char_boundary(4 * LONGEST_QUOTE)]);
    let near = suggest::nearest(&first, starts, 3).into_iter().filter_map(|line| text.find(line));
    let near: Vec<_> = near.map(|at| quote_line(text, at)).collect();
    let hint = if near.is_empty() { String::new() } else { format!(" The nearest lines are {}.", near.join(", ")) };
    Error::not_found(format!("oldText is not in the note.{hint}")).advise("Read the note, and copy the text exactly.")
}

fn quote_line(text: &str, at: usize) -> String {
    let start = lines::start(text, at).max(text.floor_char_boundary(at.saturating_sub(LONGEST_QUOTE / 2)));
    format!("line {} \"{}\"", lines::number(text, at), clip(&text[start..lines::end(text, at)], LONGEST_QUOTE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_text_changes() {
        let cases = [
            ("a\r\nb\nc\r\n", "b", "B", "a\r\nB\nc\r\n"),
            ("a\r\nb\r\nc", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc"),
            ("a\r\nb\nc\r\nd", "a\nb\nc", "a\nb\nC", "a\r\nb\nC\r\nd"),
            ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
            ("a\r\nb\r\n", "\nb", "", "a\r\n"),
            ("\u{feff}x", "x", "$1 $$x$$", "\u{feff}$1 $$x$$"),
            ("Cafe\u{301} Café2", "Café ", "Şğı ", "Şğı Café2"),
        ];
        for (before, old, new, after) in cases {
            assert_eq!(replace(before, old, new, false), Ok((after.to_owned(), 1)), "{before:?}");
        }
        assert_eq!(replace("aaa b aa", "aa", "x", true), Ok(("xa b x".to_owned(), 2)));
    }

    #[test]
    fn a_miss_or_a_repeat_lists_the_candidates() {
        let refusal = |old| replace("- call Ann\n- call Bo\naaa", old, "x", false).unwrap_err().message;
        assert!(refusal("call").contains(r#"2 times: line 1 "- call Ann", line 2 "- call Bo""#));
        assert!(refusal("aa").contains("2 times"));
        assert!(refusal("- Call Anne").contains(r#"nearest lines are line 1 "- call Ann""#));
    }
}
