//! Lines, whichever way they end.

use std::ops::Range;

pub const BOM: &str = "\u{feff}";

pub fn start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The offset where the line at `at` ends, before its line ending.
pub fn end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |newline| at + text[at..at + newline].trim_end_matches('\r').len())
}

/// The offset after the ending of the line at `at`.
pub fn next(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1)
}

/// The number of the line at `at`, counting from 1.
pub fn number(text: &str, at: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1
}

/// The ending of the line at `at`, or of the one before it when that is the last.
pub fn ending(text: &str, at: usize) -> &'static str {
    let newline = text[at..].find('\n').map(|offset| at + offset).or_else(|| text.rfind('\n'));
    if newline.is_some_and(|newline| text[..newline].ends_with('\r')) { "\r\n" } else { "\n" }
}

pub fn unix(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// `text` with `new` in place of a range, in the line endings of that place.
pub fn splice(text: &str, range: Range<usize>, new: &str) -> String {
    [&text[..range.start], &unix(new).replace('\n', ending(text, range.start)), &text[range.end..]].concat()
}

/// As [`splice`], but the lines that both begin or end with keep their own endings.
pub fn splice_changed(text: &str, mut range: Range<usize>, mut new: &str) -> String {
    let same = |old: &str, new: &str| unix(old) == unix(new);
    while let (Some(old), Some(line)) =
        (text[range.clone()].split_inclusive('\n').next(), new.split_inclusive('\n').next())
        && same(old, line)
    {
        (range.start, new) = (range.start + old.len(), &new[line.len()..]);
    }
    while let (Some(old), Some(line)) =
        (text[range.clone()].split_inclusive('\n').next_back(), new.split_inclusive('\n').next_back())
        && same(old, line)
    {
        (range.end, new) = (range.end - old.len(), &new[..new.len() - line.len()]);
    }
    splice(text, range, new)
}
