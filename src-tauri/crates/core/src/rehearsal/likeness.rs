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

/// What a diff does, wherever it does it.
#[derive(PartialEq)]
struct Gist<'a> {
    label: &'a str,
    /// Adding to a text is not the same as beginning one.
    begins_text: bool,
    /// How many more of each line there are afterwards.
    gains: HashMap<&'a str, i64>,
}

fn parts(preview: &Preview) -> (Vec<Gist<'_>>, Vec<&Block>) {
    let (mut diffs, mut rest) = (Vec::new(), Vec::new());
    for block in &preview.blocks {
        match block {
            Block::Diff(diff) => diffs.push(gist(diff)),
            other => rest.push(other),
        }
    }
    (diffs, rest)
}

fn gist(diff: &Diff) -> Gist<'_> {
    let mut gist = Gist { label: &diff.label, begins_text: true, gains: HashMap::new() };
    for (sign, line) in diff.hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(|line| line.split_at_checked(1)) {
        gist.begins_text &= sign == "+";
        *gist.gains.entry(line).or_default() += i64::from(sign == "+") - i64::from(sign == "-");
    }
    gist.gains.retain(|_, gain| *gain != 0);
    gist
}
