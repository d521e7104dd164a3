//! The difference between two texts, for a preview.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};
use ts_rs::TS;

use crate::text::clip;

const CONTEXT_LINES: usize = 3;
/// The most characters shown of an unchanged line. It only marks the place, and may be a whole pasted file.
const LONGEST_CONTEXT: usize = 500;
const MOST_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    /// The name of what changes, such as a file's path.
    pub label: String,
    pub added: u32,
    pub removed: u32,
    pub hunks: Vec<Hunk>,
    /// Changed lines that are left out for length.
    pub omitted: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    /// Line numbers, from 1.
    pub old_start: u32,
    pub new_start: u32,
    /// Each starts with a space, `+` or `-`, and has no line ending.
    pub lines: Vec<String>,
}

impl Diff {
    pub fn between(label: &str, before: &str, after: &str) -> Self {
        let lines = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(with_ending(before, after), after);
        let mut diff = Self { label: label.to_owned(), added: 0, removed: 0, hunks: Vec::new(), omitted: 0 };
        let mut bytes = 0;
        for group in lines.grouped_ops(CONTEXT_LINES) {
            let Some(first) = group.first() else { continue };
            let (old_start, new_start) = (first.old_range().start as u32 + 1, first.new_range().start as u32 + 1);
            let mut hunk = Hunk { old_start, new_start, lines: Vec::new() };
            for change in group.iter().flat_map(|step| lines.iter_changes(step)) {
                diff.added += u32::from(change.tag() == ChangeTag::Insert);
                diff.removed += u32::from(change.tag() == ChangeTag::Delete);
                let line = change.value().trim_end_matches(['\r', '\n']);
                let clipped = (change.tag() == ChangeTag::Equal).then(|| clip(line, LONGEST_CONTEXT));
                let line = clipped.as_deref().unwrap_or(line);
                bytes += line.len() + 1;
                if bytes <= MOST_BYTES {
                    hunk.lines.push(format!("{}{line}", change.tag()));
                } else {
                    diff.omitted += u32::from(change.tag() != ChangeTag::Equal);
                }
            }
            if !hunk.lines.is_empty() {
                diff.hunks.push(hunk);
            }
        }
        diff
    }
}

/// Returns `before` with the line ending that its last line gains when lines are added after it, so that the diff does
/// not show that line as changed.
fn with_ending<'a>(before: &'a str, after: &'a str) -> &'a str {
    if before.is_empty() || before.ends_with('\n') {
        return before;
    }
    let added = after.strip_prefix(before);
    let later_lines = added.and_then(|added| added.strip_prefix("\r\n").or(added.strip_prefix('\n')));
    later_lines.filter(|lines| !lines.is_empty()).map_or(before, |lines| &after[..after.len() - lines.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_shows_context_and_owns_up_to_what_it_leaves_out() {
        let diff = Diff::between("a.md", "1\n2\n3\n4\n5\r\n", "1\n2\n3\n4\nfive\r\n");
        let lines = [" 2", " 3", " 4", "-5", "+five"].map(str::to_owned).to_vec();
        assert_eq!(diff.hunks, [Hunk { old_start: 2, new_start: 2, lines }]);

        let long = Diff::between("b.md", "", &format!("{}\n", "x".repeat(1023)).repeat(300));
        assert_eq!((long.added, long.hunks[0].lines.len(), long.omitted), (300, 256, 44));
    }
}
