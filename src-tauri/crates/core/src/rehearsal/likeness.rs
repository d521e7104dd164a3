//! Whether a fresh preview shows the change that a rehearsal showed, when the text around that change has moved.

use std::collections::HashMap;

use crate::tool::{Block, Diff, Preview};

#[derive(Debug, PartialEq)]
pub(crate) enum Likeness {
    /// At most the unchanged lines of its diffs differ.
    SameChange,
    /// Its diffs make the same change, and something else differs.
    SameDiffs,
    OtherDiffs,
}

pub(crate) fn compare(shown: &Preview, fresh: &Preview) -> Likeness {
    let ((shown_diffs, shown_rest), (fresh_diffs, fresh_rest)) = (parts(shown), parts(fresh));
    if shown_diffs != fresh_diffs {
        Likeness::OtherDiffs
    } else if shown_rest == fresh_rest && shown.headline() == fresh.headline() {
        Likeness::SameChange
    } else {
        Likeness::SameDiffs
    }
}

/// The lines that a diff adds and removes, regardless of where in the text they are.
#[derive(PartialEq)]
struct NetChange<'a> {
    label: &'a str,
    /// Whether the diff starts a new text, which is not the same change as adding those lines to an existing one.
    begins_text: bool,
    /// How many more of each line there are afterwards.
    gains: HashMap<&'a str, i64>,
}

fn parts(preview: &Preview) -> (Vec<NetChange<'_>>, Vec<&Block>) {
    let (mut diffs, mut rest) = (Vec::new(), Vec::new());
    for block in &preview.blocks {
        match block {
            Block::Diff(diff) => diffs.push(net_change(diff)),
            other => rest.push(other),
        }
    }
    (diffs, rest)
}

fn net_change(diff: &Diff) -> NetChange<'_> {
    let mut net = NetChange { label: &diff.label, begins_text: true, gains: HashMap::new() };
    for (sign, line) in diff.hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(|line| line.split_at_checked(1)) {
        net.begins_text &= sign == "+";
        *net.gains.entry(line).or_default() += i64::from(sign == "+") - i64::from(sign == "-");
    }
    net.gains.retain(|_, gain| *gain != 0);
    net
}
