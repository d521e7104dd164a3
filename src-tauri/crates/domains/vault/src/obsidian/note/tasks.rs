//! A note's checkbox lines, with the dates that the Tasks, Dataview and Kanban plugins write on them.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

use super::{frontmatter, lines};

/// Each date's name, its emojis in Tasks, and its field in Dataview.
const DATES: [(&str, &str, &str); 6] = [
    ("due", "📅📆🗓", "due"),
    ("scheduled", "⏳⌛", "scheduled"),
    ("start", "🛫", "start"),
    ("created", "➕", "created"),
    ("done", "✅", "completion"),
    ("cancelled", "❌", "cancelled"),
];
const PRIORITIES: [(&str, char); 5] =
    [("highest", '🔺'), ("high", '⏫'), ("medium", '🔼'), ("low", '🔽'), ("lowest", '⏬')];

/// Lines are matched, not list items: Obsidian takes a line that is indented too far for an item, and CommonMark does
/// not.
static CHECKBOX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?mR)^[ \t>]*(?:[-*+]|[0-9]+[.)])[ \t]+\[(.)\](?:[ \t]|$)"));
/// An emoji before something that starts like a date, a Dataview field with any value, or a Kanban card's date.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let emojis: String = DATES.iter().map(|date| date.1).collect();
    let card = r"(?:^|\s)(@)\{([0-9][^}]*)\}|(?:^|\s)(@)\[\[([0-9]{4}-[0-9]{2}-[0-9]{2})\]\]";
    pattern(&format!(
        r"{card}|([{emojis}])\x{{fe0f}}?\s*(?:\[\[)?([0-9][0-9A-Za-z/.:-]*)|(?:^|[\s\[(])([A-Za-z]+)::\s*(?:\[\[)?([^\s\])]+)"
    ))
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub struct Task<'a> {
    /// Where its line starts.
    pub at: usize,
    /// Its line's number, from 1.
    pub line: usize,
    /// What stands between the brackets.
    pub symbol: &'a str,
    /// The rest of its line, as written.
    pub text: &'a str,
}

/// Whether a note is worth reading for its tasks.
pub fn could_be_in(text: &str) -> bool {
    CHECKBOX.is_match(&text[frontmatter::body_start(text)..])
}

/// The tasks outside code, HTML and comments.
pub fn all(text: &str) -> Vec<Task<'_>> {
    let start = frontmatter::body_start(text);
    let body = &text[start..];
    let code = code_and_html(body);
    let comments = comments(body, &code);
    let (mut tasks, mut counted, mut line) = (Vec::new(), 0, 1);
    for found in CHECKBOX.find_iter(body) {
        let (at, bracket) = (start + found.start(), found.start() + found.as_str().find('[').unwrap_or(0));
        if !covers(&code, bracket) && !covers(&comments, bracket) {
            line += lines::number(&text[counted..], at - counted) - 1;
            counted = at;
            tasks.extend(Task::on(&text[at..lines::end(text, at)]).map(|task| Task { at, line, ..task }));
        }
    }
    tasks
}

impl<'a> Task<'a> {
    /// Reads one line by itself.
    pub fn on(line: &'a str) -> Option<Self> {
        let symbol = CHECKBOX.captures(line)?.get(1)?;
        Some(Self { at: 0, line: 1, symbol: symbol.as_str(), text: line[symbol.end() + 1..].trim() })
    }

    /// Its dates by name. One that is no date is given as written. Of two with one name, the first counts.
    pub fn dates(&self) -> Vec<(&'static str, Result<Date, &'a str>)> {
        let mut dates: Vec<(&str, _)> = Vec::new();
        for (key, value) in self.fields() {
            let key = if key == "@" { "due" } else { key };
            let named = DATES.iter().find(|(_, emojis, field)| emojis.contains(key) || field.eq_ignore_ascii_case(key));
            if let Some((name, ..)) = named
                && dates.iter().all(|(known, _)| known != name)
            {
                let day = value.rsplit('/').next().and_then(|day| day.get(.."2026-10-27".len()));
                dates.push((*name, day.and_then(|day| day.parse().ok()).ok_or(value)));
            }
        }
        dates
    }

    pub fn priority(&self) -> Option<&'static str> {
        let field = self.fields().find(|(key, _)| key.eq_ignore_ascii_case("priority")).map(|(_, value)| value);
        let has = |(name, emoji): &&(&str, char)| {
            self.text.contains(*emoji) || field.is_some_and(|field| field.eq_ignore_ascii_case(name))
        };
        PRIORITIES.iter().find(has).map(|(name, _)| *name)
    }

    fn fields(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let (text, code) = (self.text, if self.text.contains('`') { code_and_html(self.text) } else { Vec::new() });
        let outside_code = FIELD.captures_iter(text).filter(move |found| !covers(&code, found.get_match().start()));
        outside_code.map(|found| found.extract::<2>().1.into())
    }
}

pub(super) fn code_and_html(body: &str) -> Vec<Range<usize>> {
    let events = Parser::new_ext(body, Options::ENABLE_FOOTNOTES).into_offset_iter();
    let is_opaque = |event: &Event| {
        matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) | Event::Code(_) | Event::InlineHtml(_))
    };
    events.filter(|(event, _)| is_opaque(event)).map(|(_, range)| range).collect()
}

/// The stretches between two `%%`. One that starts within a line ends with its paragraph at the latest, so that a stray
/// mark hides no task.
fn comments(body: &str, code: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut marks = body.match_indices("%%").map(|(at, _)| at).filter(|at| !covers(code, *at)).peekable();
    let mut comments = Vec::new();
    while let Some(start) = marks.next() {
        let before = body[..start].trim_end_matches([' ', '\t', '>']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        let closes = |end: &usize| starts_line || body[start..end + 1].lines().all(|line| !line.trim().is_empty());
        comments.extend(marks.next_if(closes).map(|end| start..end));
    }
    comments
}

/// `ranges` are in order, and do not overlap.
pub(super) fn covers(ranges: &[Range<usize>], at: usize) -> bool {
    ranges[..ranges.partition_point(|range| range.start <= at)].last().is_some_and(|range| at < range.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_are_found_where_obsidian_shows_them() {
        let cases: [(&str, &[&str]); 12] = [
            ("\u{feff}- [ ] a\r\n- [x] b\r\n- [ ]\r\n", &["a", "b", ""]),
            ("---\nlist:\n- [ ] no\n---\n- [✓] a", &["a"]),
            ("- [ ] a\n\t\t\t- [ ] b\ntext\n7) [?] c", &["a", "b", "c"]),
            ("> [!todo]\n> - [ ] a\n> ```\n> - [ ] no\n> ```", &["a"]),
            ("- [ ] a\n  ~~~\n  - [ ] no\n  ~~~\n\ntext\n\n    - [ ] no", &["a"]),
            ("````\n```\n- [ ] no\n```\n````\n- [ ] a", &["a"]),
            ("%%\n\n- [ ] no\n\n%%\n- [ ] a", &["a"]),
            ("text %%\n- [ ] no\n%%\n- [ ] a\n\n%%\n- [ ] no\n%%", &["a"]),
            ("100%% sure\n\n- [ ] a\n\n%% remark %%", &["a"]),
            ("`%%`\n- [ ] a\n`%%`", &["a"]),
            ("<!--\n\n- [ ] no\n-->\n- [ ] a", &["a"]),
            ("- [x](url)\n- [] no\n-[ ] no\n- [ab] no\nx - [ ] no", &[]),
        ];
        for (note, expected) in cases {
            assert_eq!(all(note).iter().map(|task| task.text).collect::<Vec<_>>(), expected, "{note:?}");
        }
    }

    #[test]
    fn a_due_date_is_read_however_it_is_written() {
        let due = |text| {
            let dates = Task { at: 0, line: 1, symbol: " ", text }.dates();
            dates.into_iter().find(|(name, _)| *name == "due").map(|(_, date)| date.map(|date| date.to_string()))
        };
        let written = [
            "a 📅 2026-10-27 #tag ^block",
            "a 📅2026-10-27, and then more",
            "a 🗓\u{fe0f}\u{a0}2026-10-27",
            "a 📆 [[2026-10-27]]",
            "📅 meeting [due:: 2026-10-27]",
            "a (Due::2026-10-27T10:00) b",
            "a [due:: [[Daily/2026-10-27]]]",
            "a [start:: 2026-01-01][due:: 2026-10-27]",
            "a due:: 2026-10-27",
            "a @@{10:00} @{2026-10-27}",
            "a @[[Ann]] @[[2026-10-27]]",
            "`📅 2020-01-01` 📅 2026-10-27 📅 2027-01-01",
        ];
        written.into_iter().for_each(|text| assert_eq!(due(text), Some(Ok("2026-10-27".into())), "{text}"));
        assert_eq!(due("a 📅 2026-02-30"), Some(Err("2026-02-30")));
        assert_eq!(due("a [due:: Friday]"), Some(Err("Friday")));
        assert_eq!(due("a [overdue:: 2026-10-27] ⏳ 2026-10-27"), None);
    }
}
