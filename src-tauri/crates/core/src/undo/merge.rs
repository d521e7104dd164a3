//! Taking a change out of a text that a person has edited since.
//!
//! Unlike git's merge, edits to neighbouring lines, or to different words of one line, do not conflict: in Markdown a
//! line is often a whole paragraph, and people type right below what was appended.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Past this a diff gets coarser, which can only turn a merge into a conflict.
const PATIENCE: Duration = Duration::from_secs(2);

/// `current` without the change from `before` to `after`. `None` when the later edits touch the same words.
pub fn revert(before: &str, after: &str, current: &str) -> Option<String> {
    if current == after || current == before {
        return Some(before.to_owned());
    }
    let mut all = [edits(after, before), edits(after, current)].concat();
    all.sort_by_key(|edit| (edit.range.start, edit.range.end));
    all.dedup();
    if all.windows(2).any(|pair| collide(&pair[0], &pair[1], after)) {
        return None;
    }
    let (mut merged, mut copied) = (String::with_capacity(current.len()), 0);
    for edit in all {
        merged.extend([&after[copied..edit.range.start], edit.text]);
        copied = edit.range.end;
    }
    Some(merged + &after[copied..])
}

/// Bytes of the base, and what replaces them.
#[derive(Clone, PartialEq)]
struct Edit<'a> {
    range: Range<usize>,
    text: &'a str,
}

/// By lines first, so that words are never matched across unrelated parts of the text.
fn edits<'a>(base: &str, other: &'a str) -> Vec<Edit<'a>> {
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    let refine = |hunk: Edit<'a>| {
        let start = hunk.range.start;
        let within = differences(&words(&base[hunk.range]), &words(hunk.text), hunk.text);
        within.into_iter().map(move |Edit { range, text }| Edit { range: start + range.start..start + range.end, text })
    };
    differences(&lines(base), &lines(other), other).into_iter().flat_map(refine).collect()
}

/// `old` and `new` are consecutive pieces of two texts, the second of which is `new_text`.
fn differences<'a>(old: &[&str], new: &[&str], new_text: &'a str) -> Vec<Edit<'a>> {
    let offsets = |pieces: &[&str]| {
        let ends = pieces.iter().scan(0, |end, piece| {
            *end += piece.len();
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect::<Vec<_>>()
    };
    let (old_at, new_at) = (offsets(old), offsets(new));
    let (mut found, mut old_index, mut new_index) = (Vec::new(), 0, 0);
    let mut open: Option<(usize, usize)> = None;
    for step in capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE)) {
        let (tag, old_range, new_range) = step.as_tag_tuple();
        if tag != DiffTag::Equal {
            open.get_or_insert((old_at[old_index], new_at[new_index]));
        } else if let Some((old_start, new_start)) = open.take() {
            found.push(Edit { range: old_start..old_at[old_index], text: &new_text[new_start..new_at[new_index]] });
        }
        old_index += old_range.len();
        new_index += new_range.len();
    }
    found.extend(
        open.map(|(old_start, new_start)| Edit { range: old_start..old_at[old_index], text: &new_text[new_start..] }),
    );
    found
}

/// Split at white space only, so that a date or an amount is never mixed from two edits. Each Chinese, Japanese or
/// Korean character stands alone.
fn words(text: &str) -> Vec<&str> {
    let alone = |c: char| c.is_whitespace() || c >= '\u{2e80}';
    let pieces = text.split_inclusive(alone).flat_map(|piece| {
        let (word, last) = piece.split_at(piece.strip_suffix(alone).unwrap_or(piece).len());
        [word, last]
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

fn collide(first: &Edit, second: &Edit, base: &str) -> bool {
    let meeting = second.range.start;
    if first.range.end != meeting {
        return first.range.end > meeting;
    }
    let both_insert = first.range.is_empty() && second.range.is_empty();
    let at_line_start = meeting == 0 || base[..meeting].ends_with('\n');
    let between_lines =
        at_line_start && (first.text.is_empty() || first.text.ends_with('\n')) || second.text.starts_with(['\r', '\n']);
    both_insert || !between_lines
}

#[cfg(test)]
mod tests {
    use super::revert;

    #[test]
    fn later_edits_are_kept_unless_they_touch_the_change() {
        let cases = [
            ("a\nb\n", "a\nB\n", "a\nB\n", Some("a\nb\n")),
            ("a\nb\nc\n", "a\nB\nc\n", "A\nB\nC\n", Some("A\nb\nC\n")),
            ("a\n", "a\nadded\n", "a\nadded\nmine\n", Some("a\nmine\n")),
            ("a\n", "a\nadded\n", "a\nmine\nadded\n", Some("a\nmine\n")),
            ("a", "a\nadded", "a\nadded\nmine", Some("a\nmine")),
            ("a\r\nb\r\n", "a\r\nB\r\n", "top\r\na\r\nB\r\n", Some("top\r\na\r\nb\r\n")),
            ("one two three\n", "one 2 three\n", "one 2 three, four\n", Some("one two three, four\n")),
            ("今天开会，明天休息\n", "今天出差，明天休息\n", "今天出差，明天加班\n", Some("今天开会，明天加班\n")),
            ("a\nb\n", "A\nB\n", "a\nB\nc\n", Some("a\nb\nc\n")),
            ("a\nb\n", "a\nB\n", "a\nmine\n", None),
            ("a\n", "a\nadded line\n", "a\nadded, edited line\n", None),
            ("a\n", "a\nx\ny\n", "a\nx\nmine\ny\n", None),
            ("due: 2026-01-05\n", "due: 2026-01-06\n", "due: 2026-02-06\n", None),
            ("old word\nz\n", "word\nz\n", "z\n", None),
        ];
        for (before, after, current, expected) in cases {
            assert_eq!(revert(before, after, current).as_deref(), expected, "{before:?} {after:?} {current:?}");
        }
    }
}
