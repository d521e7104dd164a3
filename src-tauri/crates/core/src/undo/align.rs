//! Pairs old lines with the new lines that they were edited into.

use std::collections::HashSet;

/// With more pairs of lines than this, old and new lines are not compared for likeness. At worst that turns a merge
/// into a conflict.
const MOST_PAIRS: usize = 10_000;

/// The lengths in bytes of some old lines, and of the new lines that take their place.
pub(super) struct Stretch {
    pub old: usize,
    pub new: usize,
    pub is_same_line: bool,
}

/// The stretches cover both lists, in order.
pub(super) fn align(old: &[&str], new: &[&str]) -> Vec<Stretch> {
    let bytes = |lines: &[&str]| lines.iter().map(|line| line.len()).sum();
    let replaced = |old: &[&str], new: &[&str]| Stretch { old: bytes(old), new: bytes(new), is_same_line: false };
    match likeliest_pair(old, new) {
        Some((from, to)) => {
            let mut stretches = align(&old[..from], &new[..to]);
            stretches.push(Stretch { old: old[from].len(), new: new[to].len(), is_same_line: true });
            stretches.extend(align(&old[from + 1..], &new[to + 1..]));
            stretches
        }
        None if old.len() == new.len() => old.iter().zip(new).map(|(old, new)| replaced(&[old], &[new])).collect(),
        None => vec![replaced(old, new)],
    }
}

/// Finds the old and the new line that are most alike. An edited line must keep at least half of its letters, in whole
/// words.
fn likeliest_pair(old: &[&str], new: &[&str]) -> Option<(usize, usize)> {
    if old.len() * new.len() > MOST_PAIRS {
        return None;
    }
    let [old, new] = [old, new].map(|lines| lines.iter().map(|line| vocabulary(line)).collect::<Vec<_>>());
    let letters = |words: &HashSet<&str>| words.iter().map(|word| word.len()).sum::<usize>();
    let pairs = (0..old.len()).flat_map(|from| (0..new.len()).map(move |to| (from, to)));
    let rated = pairs.filter_map(|(from, to)| {
        let kept = letters(&(&old[from] & &new[to]));
        let likeness = 1000 * kept / (letters(&old[from]) + letters(&new[to])).max(1);
        (kept > 0 && 2 * kept >= letters(&old[from])).then_some((
            likeness,
            std::cmp::Reverse(from.abs_diff(to)),
            (from, to),
        ))
    });
    rated.max().map(|(.., pair)| pair)
}

/// Each Chinese, Japanese or Korean character counts as a word.
fn vocabulary(line: &str) -> HashSet<&str> {
    let runs = line.split(|c: char| !c.is_alphanumeric()).flat_map(|run| run.split_inclusive(|c| c >= '\u{2e80}'));
    runs.collect()
}
