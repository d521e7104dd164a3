//! The parts of a Kanban board that belong to its plugin, and that no card may follow or replace.

use std::sync::LazyLock;

use regex::Regex;

use super::{frontmatter, lines};

const SETTINGS: &str = "\n%% kanban:settings";
/// The rule above the archive. The archive's heading is in the owner's language.
static ARCHIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?:\*\*\*|---)[ \t\r]*\n\s*## ").expect("the pattern is valid"));

pub fn is_board(text: &str) -> bool {
    frontmatter::find(text).is_some_and(|found| text[found.yaml].lines().any(|line| line.starts_with("kanban-plugin:")))
}

/// Where the rule above a board's archive starts, and where its settings do. Empty for any other note.
pub fn footers(text: &str) -> Vec<usize> {
    if !is_board(text) {
        return Vec::new();
    }
    let body = frontmatter::body_start(text);
    let archive = ARCHIVE.find_iter(&text[body..]).last().map(|rule| body + rule.start());
    let mut starts: Vec<_> = archive.into_iter().chain(settings(text)).collect();
    starts.sort_unstable();
    starts
}

fn settings(text: &str) -> Option<usize> {
    text.rfind(SETTINGS).map(|at| at + 1)
}

/// A lane that ticks its cards starts with `**Complete**`, in the owner's language.
pub fn starts_with_marker(lane: &str) -> bool {
    let first = lane.lines().next().unwrap_or_default().trim();
    first.strip_prefix("**").and_then(|rest| rest.strip_suffix("**")).is_some_and(|word| !word.contains('*'))
}

/// Adds `content` below the last lane. Returns `None` if that is the note's very end.
pub fn append(text: &str, content: &str) -> Option<String> {
    let footer = *footers(text).first()?;
    let end = lines::end(text, text[..footer].trim_end().len());
    Some(lines::splice(text, end..end, &format!("\n{}", content.trim_end())))
}

/// Gives `new` the settings of `old`, if it is still a board and has none.
pub fn keeping_settings(old: &str, new: &str) -> String {
    match settings(old).filter(|_| is_board(old) && is_board(new) && settings(new).is_none()) {
        Some(start) => format!("{}\n\n{}", new.trim_end(), lines::unix(&old[start..])),
        None => new.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::sections::Mode::{Append, Prepend, Replace};
    use super::super::sections::Section;
    use super::*;

    const HEAD: &str = "---\n\nkanban-plugin: board\n\n---\n\n## Done\n\n";
    const FOOT: &str = "\n\n\n%% kanban:settings\n```\n{\"kanban-plugin\":\"board\"}\n```\n%%";

    #[test]
    fn cards_stay_between_a_lanes_marker_and_the_boards_own_parts() {
        let cases = [
            ("- a", Append, "- a\n- x"),
            ("- a", Replace, "- x"),
            ("**Complete**\n- a", Prepend, "**Complete**\n- x\n- a"),
            ("**完成**\n- a", Replace, "**完成**\n- x"),
            ("**Complete**", Append, "**Complete**\n- x"),
            ("- a\n\n\n***\n\n## Archive\n\n- b", Append, "- a\n- x\n\n\n***\n\n## Archive\n\n- b"),
            ("- a\n\n***\n\n## Archive\n\n- b", Replace, "- x\n\n***\n\n## Archive\n\n- b"),
        ];
        for ((before, mode, after), ending) in cases.into_iter().flat_map(|case| [(case, "\n"), (case, "\r\n")]) {
            let [before, after] = [before, after].map(|lane| format!("{HEAD}{lane}{FOOT}").replace('\n', ending));
            assert_eq!(Section::find(&before, "Done").unwrap().edit(&before, mode, "- x").unwrap(), after);
            if mode == Append {
                assert_eq!(append(&before, "- x\n"), Some(after));
            }
        }
    }

    #[test]
    fn a_board_that_is_written_anew_keeps_its_settings() {
        let (old, new) = (format!("{HEAD}- a{FOOT}"), format!("{HEAD}- b\n"));
        assert_eq!(keeping_settings(&old, &new), format!("{new}\n{}", FOOT.trim_start()));
        assert_eq!(keeping_settings(&old, "No board"), "No board");
        assert_eq!(append(&format!("## About boards{FOOT}"), "x"), None);
    }
}
