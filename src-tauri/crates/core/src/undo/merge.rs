//! Taking a change out of a text that a person has edited since.
//!
//! Unlike in git's merge, edits to neighbouring lines or to different words of one line do not conflict. In prose a
//! line is often a whole paragraph, and people type right below what was appended.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::align::{Stretch, align};

/// After this long a diff gets coarser. At worst that turns a merge into a conflict.
const LONGEST_DIFF: Duration = Duration::from_secs(2);

/// Returns `current` without the change from `before` to `after`, or `None` if later edits touch the same words.
pub fn revert(before: &str, after: &str, current: &str) -> Option<String> {
    if current == after || current == before {
        return Some(before.to_owned());
    }
    // A last line without a line ending would look edited as soon as a line follows it. So every text is given one, and
    // whether the result has one is decided apart.
    let ending = if current.contains("\r\n") { "\r\n" } else { "\n" };
    let is_ended = |text: &str| text.is_empty() || text.ends_with('\n');
    let [old, new, now] =
        [before, after, current].map(|text| [text, if is_ended(text) { "" } else { ending }].concat());
    let mut merged = revert_ended(&old, &new, &now)?;
    let has_same_end = after.split_inclusive('\n').next_back() == current.split_inclusive('\n').next_back();
    if !is_ended(if has_same_end { before } else { current }) {
        merged.truncate(merged.strip_suffix(ending).or(merged.strip_suffix('\n')).unwrap_or(&merged).len());
    }
    Some(merged)
}

/// As [`revert`], for texts in which every line has its ending.
fn revert_ended(before: &str, after: &str, current: &str) -> Option<String> {
    let (after, current) = revert_moved_lines(before, after, current);
    let later = edits(&after, &current);
    let ours = edits(&after, before).into_iter().flat_map(|edit| around_new_lines(edit, &later, &after));
    let mut all: Vec<_> = ours.map(|edit| (edit, true)).chain(later.iter().map(|edit| (edit.clone(), false))).collect();
    all.sort_by_key(|(edit, _)| (edit.range.start, edit.range.end));
    all.dedup_by(|(a, _), (b, _)| a == b);
    if all.array_windows().any(|[(first, one), (second, other)]| one != other && collide(first, second, &after)) {
        return None;
    }
    let (mut merged, mut copied) = (String::with_capacity(current.len()), 0);
    for (edit, _) in all {
        merged.extend([after.get(copied..edit.range.start)?, edit.text]);
        copied = edit.range.end;
    }
    Some(merged + &after[copied..])
}

/// Splits the removal of whole lines wherever a later edit has put lines of its own between them, so that those stay.
fn around_new_lines<'a>(edit: Edit<'a>, later: &[Edit], base: &str) -> Vec<Edit<'a>> {
    let starts_line = |at: usize| at == 0 || base[..at].ends_with('\n');
    let Range { start, end } = edit.range;
    if !edit.text.is_empty() || !starts_line(start) || !starts_line(end) {
        return vec![edit];
    }
    let within = later[later.partition_point(|other| other.range.start <= start)..].iter();
    let new_lines = within
        .take_while(|other| other.range.start < end)
        .filter(|other| other.range.is_empty() && starts_line(other.range.start) && other.text.ends_with('\n'));
    let cuts: Vec<_> = [start].into_iter().chain(new_lines.map(|other| other.range.start)).chain([end]).collect();
    cuts.array_windows().map(|&[from, to]| Edit { range: from..to, text: "" }).collect()
}

/// The stretches of whole lines in `old` that differ, in order, each with what stands for it in `new`.
pub fn changed_lines<'a>(old: &str, new: &'a str) -> impl Iterator<Item = (Range<usize>, &'a str)> + use<'a> {
    differences(&lines(old), &lines(new), new).into_iter().map(|edit| (edit.range, edit.text))
}

/// A diff does not detect moves: it would mistake whatever now stands in a changed line's old place for that line. So a
/// changed line that occurs exactly once in both texts is reverted first, wherever it is. Returns `after` and `current`
/// with those lines reverted.
fn revert_moved_lines(before: &str, after: &str, current: &str) -> (String, String) {
    let later = differences(&lines(after), &lines(current), current);
    let (mut base, mut result) = (after.to_owned(), current.to_owned());
    for Edit { range, text } in differences(&lines(after), &lines(before), before).into_iter().rev() {
        let changed = &after[range.clone()];
        let is_touched = later.iter().any(|edit| edit.range.start < range.end && range.start < edit.range.end);
        let only_place = |within: &str| {
            let mut places = within.match_indices(changed).filter(|(at, _)| *at == 0 || within[..*at].ends_with('\n'));
            let (at, _) = places.next()?;
            places.next().is_none().then_some(at)
        };
        if is_touched
            && changed.ends_with('\n')
            && (text.is_empty() || text.ends_with('\n'))
            && let (Some(_), Some(at)) = (only_place(after), only_place(&result))
        {
            result.replace_range(at..at + changed.len(), text);
            base.replace_range(range, text);
        }
    }
    (base, result)
}

/// A range of bytes in the base text, and what replaces them.
#[derive(Clone, PartialEq)]
struct Edit<'a> {
    range: Range<usize>,
    text: &'a str,
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Words are compared only between a line and its edited version. Other lines are replaced whole.
fn edits<'a>(base: &str, other: &'a str) -> Vec<Edit<'a>> {
    let mut found = Vec::<Edit>::new();
    // How far the previous hunk reached in each text.
    let (mut copied, mut other_copied) = (0, 0);
    for hunk in differences(&lines(base), &lines(other), other) {
        // Between hunks the two texts are the same.
        let (mut at, mut other_at) = (hunk.range.start, other_copied + hunk.range.start - copied);
        for Stretch { old, new, is_same_line } in align(&lines(&base[hunk.range]), &lines(hunk.text)) {
            let (old_text, new_text) = (&base[at..at + old], &other[other_at..other_at + new]);
            let whole = || vec![Edit { range: 0..old, text: new_text }];
            let within = if is_same_line { differences(&words(old_text), &words(new_text), new_text) } else { whole() };
            let mut shift = 0_isize;
            for Edit { range, text } in within {
                let end = (other_at + range.start + text.len()).saturating_add_signed(shift);
                shift += text.len() as isize - range.len() as isize;
                let range = at + range.start..at + range.end;
                // An insertion is merged with an edit that it touches.
                match found
                    .last_mut()
                    .filter(|last| last.range.end == range.start && (last.range.is_empty() || range.is_empty()))
                {
                    Some(last) => {
                        last.range.end = range.end;
                        last.text = &other[end - text.len() - last.text.len()..end];
                    }
                    None => found.push(Edit { range, text }),
                }
            }
            at += old;
            other_at += new;
        }
        copied = at;
        other_copied = other_at;
    }
    found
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
    for step in capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + LONGEST_DIFF)) {
        let (tag, old_range, new_range) = step.as_tag_tuple();
        if tag != DiffTag::Equal {
            open.get_or_insert((old_at[old_index], new_at[new_index]));
        } else if let Some((old_start, new_start)) = open.take() {
            found.push(Edit { range: old_start..old_at[old_index], text: &new_text[new_start..new_at[new_index]] });
        }
        old_index += old_range.len();
        new_index += new_range.len();
    }
    if let Some((old_start, new_start)) = open {
        found.push(Edit { range: old_start..old_at[old_index], text: &new_text[new_start..] });
    }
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

/// Whether two edits, in order, overlap or touch so closely that both cannot be kept.
fn collide(first: &Edit, second: &Edit, base: &str) -> bool {
    let meeting = second.range.start;
    if first.range.end != meeting {
        return first.range.end > meeting;
    }
    let both_insert = first.range.is_empty() && second.range.is_empty();
    let at_line_start = meeting == 0 || base[..meeting].ends_with('\n');
    let between_lines =
        at_line_start && (first.text.is_empty() || first.text.ends_with('\n')) || second.text.starts_with(['\r', '\n']);
    let is_typed_after = second.range.is_empty() && second.text.starts_with(' ') && !first.text.is_empty();
    let is_typed_before = first.range.is_empty()
        && (base[meeting..].starts_with(['\r', '\n']) || first.text.ends_with(' ') && !second.text.is_empty());
    both_insert || !(between_lines || is_typed_after || is_typed_before)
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
            (
                "See [[A]]\n",
                "See [[B]]\n",
                "See [[B]] now, and then much more\n",
                Some("See [[A]] now, and then much more\n"),
            ),
            ("text", "text\nadded", "text more\nadded", Some("text more")),
            (
                "- [ ] Ann\n- [ ] Bo\n",
                "- [x] Ann\n- [ ] Bo\n",
                "- [x] milk\n- [ ] Bo\n- [x] Ann\n",
                Some("- [x] milk\n- [ ] Bo\n- [ ] Ann\n"),
            ),
            (
                "Pay 1 to Bo\nz\ny\n",
                "Pay 2 to Bo\nz\ny\n",
                "Pay 2 to Cy\nz\ny\nPay 2 to Bo\n",
                Some("Pay 2 to Cy\nz\ny\nPay 1 to Bo\n"),
            ),
            (
                "- [ ] call Ann\n",
                "- [x] call Ann\n",
                "- [x] buy milk\n- [x] call Ann now\n",
                Some("- [x] buy milk\n- [ ] call Ann now\n"),
            ),
            ("- [ ] call Ann\n", "- [x] call Ann\n", "- [x] buy milk\n", None),
            ("a\nb\n", "a\nB\n", "a\nmine\n", None),
            ("a\n", "a\nadded line\n", "a\nadded, edited line\n", None),
            ("a\n", "a\nx\ny\n", "a\nx\nmine\ny\n", Some("a\nmine\n")),
            ("a", "a\nx\ny\nz", "a\nx\none\ny\ntwo\nz", Some("a\none\ntwo")),
            ("a", "a\nx\n", "a\nx\nmine\n", Some("a\nmine\n")),
            ("a\n", "a\nx\ny\nz\n", "a\nx\nmine\nz\n", None),
            ("a\nb\n", "a\nx\ny\n", "a\nx\nmine\ny\n", None),
            ("- one\n", "- one\n- a1", "- one\n- a1\n- mine", Some("- one\n- mine")),
            ("- one\n", "- one\n- a1", "- one\n- a1\n- mine\n", Some("- one\n- mine\n")),
            ("- one\r\n", "- one\r\n- a1", "- one\r\n- a1\r\n- mine", Some("- one\r\n- mine")),
            ("- one\n", "- one\n- a1", "- one\n- a1\n", Some("- one\n")),
            ("- one\n", "- one\n- a1", "top\n- one\n- a1", Some("top\n- one\n")),
            ("- one\n", "- one\n- a1", "- one\n- a1 and mine", None),
            ("", "- a1", "- a1\n- mine", Some("- mine")),
            ("due: 2026-01-05\n", "due: 2026-01-06\n", "due: 2026-02-06\n", None),
            ("old word\nz\n", "word\nz\n", "z\n", None),
        ];
        for (before, after, current, expected) in cases {
            assert_eq!(revert(before, after, current).as_deref(), expected, "{before:?} {after:?} {current:?}");
        }
    }
}
