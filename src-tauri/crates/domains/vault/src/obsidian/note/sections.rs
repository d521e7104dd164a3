//! A heading and what is under it, down to the next heading of its level or a higher one.

use std::ops::Range;
use std::sync::Arc;

use salver_core::text::clip;
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::{Heading, headings, kanban, lines};

const MOST_LISTED: usize = 40;
const STEP: &str = " > ";

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Replace,
    Append,
    Prepend,
}

pub struct Section {
    pub heading: Heading,
    /// The headings above it, outermost first, and its own. Shared, since one heading can be very long.
    pub trail: Vec<Arc<Heading>>,
    /// Under the heading's line, subsections included.
    pub body: Range<usize>,
}

impl Section {
    pub fn all(text: &str) -> Vec<Self> {
        let (headings, mut trail) = (headings(text), Vec::<Arc<Heading>>::new());
        let footers = kanban::footers(text);
        let section = |(index, heading): (usize, &Heading)| {
            trail.retain(|outer| outer.level < heading.level);
            trail.push(Arc::new(heading.clone()));
            let next = headings[index + 1..].iter().find(|later| later.level <= heading.level);
            let end = next.map_or(text.len(), |next| next.lines.start);
            let footer = footers.iter().find(|at| (heading.lines.end..end).contains(at));
            let body = heading.lines.end..footer.copied().unwrap_or(end);
            Self { heading: heading.clone(), trail: trail.clone(), body }
        };
        headings.iter().enumerate().map(section).collect()
    }

    /// `address` is `B`, `## B` or `A > B`, and may end in `(line 12)`.
    pub fn find(text: &str, address: &str) -> Result<Self> {
        let mut all = Self::all(text);
        let address = address.trim();
        let numbered = address.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (line "));
        let numbered = numbered.and_then(|(name, line)| Some((name, line.parse::<usize>().ok()?)));
        let matching = |name: &str, line: Option<usize>, exact: bool| {
            let fits =
                |section: &Self| line.is_none_or(|line| line == section.line(text)) && section.is_called(name, exact);
            all.iter().enumerate().filter(|(_, section)| fits(section)).map(|(index, _)| index).collect::<Vec<_>>()
        };
        let readings = [Some((address, None)), numbered.map(|(name, line)| (name, Some(line)))].into_iter().flatten();
        let mut attempts = readings.flat_map(|(name, line)| [true, false].map(|exact| matching(name, line, exact)));
        let list = |sections: Vec<&Self>| {
            let named =
                |section: &&Self| format!("\"{} (line {})\"", clip(&section.address(), 200), section.line(text));
            let more = if sections.len() > MOST_LISTED { ", and more" } else { "" };
            sections.iter().take(MOST_LISTED).map(named).collect::<Vec<_>>().join(", ") + more
        };
        match attempts.find(|found| !found.is_empty()).as_deref() {
            Some(&[index]) => Ok(all.swap_remove(index)),
            Some(several) => {
                let list = list(several.iter().map(|index| &all[*index]).collect());
                Err(Error::invalid(format!("More than one heading is \"{address}\". Give one of: {list}.")))
            }
            None if all.is_empty() => {
                Err(Error::not_found(format!("There is no heading \"{address}\": the note has none.")))
            }
            None => {
                let list = list(all.iter().collect());
                Err(Error::not_found(format!("There is no heading \"{address}\". The headings are: {list}."))
                    .advise("Obsidian_getOutline lists them all."))
            }
        }
    }

    pub fn address(&self) -> String {
        self.trail.iter().map(|heading| heading.text.as_str()).collect::<Vec<_>>().join(STEP)
    }

    pub fn line(&self, text: &str) -> usize {
        lines::number(text, self.heading.lines.start)
    }

    /// Outer headings may be left out, but those that are named must come in order.
    fn is_called(&self, address: &str, exact: bool) -> bool {
        fn ends_trail(trail: &[Arc<Heading>], address: &str, exact: bool) -> bool {
            let Some((last, outer)) = trail.split_last() else { return false };
            let through = |(at, _): (usize, &str)| {
                names(last, &address[at + 1..], exact)
                    && (1..=outer.len()).any(|length| ends_trail(&outer[..length], &address[..at], exact))
            };
            names(last, address, exact) || address.match_indices('>').any(through)
        }
        ends_trail(&self.trail, address, exact)
    }

    /// The blank lines around the section's text stay as they are.
    pub fn edit(&self, text: &str, mode: Mode, content: &str) -> Result<String> {
        let content = self.without_own_heading(content, mode);
        let words = &content[filled(content, 0..content.len())];
        // A lane's marker belongs to its heading, unless the content brings one.
        let mut head = self.heading.lines.clone();
        let first = filled(text, self.body.clone()).start;
        if kanban::is_board(text) && kanban::starts_with_marker(&text[first..self.body.end]) {
            let is_replaced = mode == Mode::Replace && kanban::starts_with_marker(words);
            head.end = if is_replaced { head.end } else { lines::next(text, first) };
        }
        let core = filled(text, head.end..self.body.end);
        let lead = &content[..filled(content, 0..content.len()).start];
        let edited = match mode {
            _ if words.is_empty() && mode != Mode::Replace => return Err(Error::invalid("The content is empty.")),
            _ if words.is_empty() && core.is_empty() => text.to_owned(),
            _ if words.is_empty() => lines::splice(text, core.start..lines::next(text, core.end), ""),
            _ if core.is_empty() => {
                let end = head.start + text[head.clone()].trim_end_matches(['\r', '\n']).len();
                lines::splice(text, end..end, &format!("\n{lead}{words}"))
            }
            Mode::Replace => lines::splice_changed(text, core, words),
            Mode::Append => lines::splice(text, core.end..core.end, &format!("\n{lead}{words}")),
            Mode::Prepend => {
                let gap = if lines::unix(content).ends_with("\n\n") { "\n\n" } else { "\n" };
                lines::splice(text, core.start..core.start, &format!("{words}{gap}"))
            }
        };
        // An open code fence, or a paragraph right above an underlined heading, would swallow what follows.
        let later = |text: &str, length: usize| {
            let found = headings(text).into_iter().filter(|heading| heading.lines.start >= text.len() - length);
            found.map(|heading| heading.text).collect::<Vec<_>>()
        };
        let rest = text.len() - self.body.end;
        if later(text, rest) != later(&edited, rest) {
            return Err(Error::invalid(
                "Nothing was changed, because the content would swallow the headings after it.",
            )
            .advise("Close its code fence or comment, or use Obsidian_replaceText."));
        }
        Ok(edited)
    }

    /// Models often send the heading along with the section's new text.
    fn without_own_heading<'a>(&self, content: &'a str, mode: Mode) -> &'a str {
        let first = headings(content).into_iter().next().filter(|first| content[..first.lines.start].trim().is_empty());
        match first {
            Some(first)
                if mode == Mode::Replace && (first.level, &first.text) == (self.heading.level, &self.heading.text) =>
            {
                &content[first.lines.end..]
            }
            _ => content,
        }
    }
}

fn names(heading: &Heading, name: &str, exact: bool) -> bool {
    let plain = |text: &str| if exact { text.nfc().collect() } else { text.nfc().collect::<String>().to_lowercase() };
    let name = name.trim();
    let marks = name.len() - name.trim_start_matches('#').len();
    plain(name) == plain(&heading.text) || marks == heading.level && plain(name[marks..].trim()) == plain(&heading.text)
}

/// From the start of the first line that is not blank to the end of the last, without its ending.
fn filled(text: &str, range: Range<usize>) -> Range<usize> {
    let (part, blank) = (&text[range.clone()], [' ', '\t', '\r', '\n']);
    if part.trim_matches(blank).is_empty() {
        return range.start..range.start;
    }
    let first = range.end - part.trim_start_matches(blank).len();
    lines::start(text, first).max(range.start)..lines::end(text, range.start + part.trim_end_matches(blank).len())
}

#[cfg(test)]
mod tests {
    use super::Mode::{Append, Prepend, Replace};
    use super::*;

    fn edit(text: &str, heading: &str, mode: Mode, content: &str) -> Result<String> {
        Section::find(text, heading)?.edit(text, mode, content)
    }

    #[test]
    fn an_edit_lands_in_its_section_and_nowhere_else() {
        let cases = [
            ("## Задачи\n- a\n\n## Z\n", "Задачи", Append, "- x", "## Задачи\n- a\n- x\n\n## Z\n"),
            ("# A\n## B\nold\n", "B", Replace, "## B\nŞğı\n", "# A\n## B\nŞğı\n"),
            ("# A\n### Team\n\nold", "### Team", Prepend, "new", "# A\n### Team\n\nnew\nold"),
            ("# A\n## B\n1\n# C\n## B\n2\n", "C > B", Replace, "3", "# A\n## B\n1\n# C\n## B\n3\n"),
            ("# B\n1\n# B\n2\n", "b (line 3)", Append, "\n3", "# B\n1\n# B\n2\n\n3\n"),
            ("# a > b ##\r\n\r\n# Z", "a > b", Append, "x\ny", "# a > b ##\r\nx\r\ny\r\n\r\n# Z"),
            ("\u{feff}A\n===\n## S\n1\n\nZ\n===\n", "A", Replace, "", "\u{feff}A\n===\n\nZ\n===\n"),
            ("---\na: 1\n---\n# A", "A", Replace, "$1 $$x$$", "---\na: 1\n---\n# A\n$1 $$x$$"),
            ("# A\n  ```\n  # x\n  ```\n", "A", Append, "y", "# A\n  ```\n  # x\n  ```\ny\n"),
        ];
        for (before, heading, mode, content, after) in cases {
            assert_eq!(edit(before, heading, mode, content).as_deref(), Ok(after), "{before:?}");
        }
    }

    #[test]
    fn a_section_that_is_written_back_keeps_every_byte() {
        let note = "# A\r\n\r\ntext  \n```\n# code\n```\r\n\n## Sub\n\n\n# Z\n";
        let body = &note[Section::find(note, "A").unwrap().body];
        for content in [body, body.trim(), &lines::unix(body)] {
            assert_eq!(edit(note, "A", Replace, content).unwrap(), note);
        }
    }

    #[test]
    fn a_miss_lists_the_candidates() {
        let note = "# A\n## B\n  ```\n  # x\n  ```\n# C\n## B\n%%\n# hidden\n%%\n";
        let refusal = |heading, content| edit(note, heading, Append, content).unwrap_err().message;
        assert!(refusal("B", "y").ends_with(r#"Give one of: "A > B (line 2)", "C > B (line 7)"."#));
        for missing in ["x", "hidden", "### B"] {
            assert!(refusal(missing, "y").contains(r#"are: "A (line 1)", "A > B (line 2)", "C (line 6)""#));
        }
        assert!(refusal("A", "```\nopen").contains("swallow"));
    }
}
