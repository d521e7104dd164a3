//! Filling in a template as Obsidian and Periodic Notes do. Templater's commands stay as they are.

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::{Span, ZonedDateTime};
use regex::{Captures, Regex};

use super::lines::BOM;
use super::moment;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(?<name>title|date|time|yesterday|tomorrow)";
    let rest = r"(?:(?<count>[+-][0-9]{1,4})(?<unit>[yqmwdhs]))?[ \t]*(?::(?<format>.*?))?";
    Regex::new(&format!(r"(?i)\{{\{{[ \t]*{names}[ \t]*{rest}\}}\}}")).expect("the pattern is valid")
});

/// A template, and what its placeholders stand for in one note.
#[derive(Debug, Clone, PartialEq)]
pub struct Filled {
    pub source: String,
    /// Whether it lies among the vault's templates, where lines from outside are always recognised.
    is_owners: bool,
    values: HashMap<String, (Kind, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Title,
    Day,
    TimeOfDay,
}

impl Filled {
    /// `formats` are those of a bare `{{date}}` and `{{time}}`.
    pub fn new(source: &str, is_owners: bool, title: &str, at: &ZonedDateTime, formats: &[String; 2]) -> Self {
        let value = |found: Captures| {
            let name = found["name"].to_lowercase();
            let given = found.name("format").map(|format| format.as_str().trim()).filter(|format| !format.is_empty());
            let format = given.unwrap_or(&formats[usize::from(name == "time")]);
            let then = match (name.as_str(), found.name("count").zip(found.name("unit"))) {
                ("title", _) => return Some((found[0].to_owned(), (Kind::Title, title.to_owned()))),
                ("yesterday", _) => shifted(at, -1, "d")?,
                ("tomorrow", _) => shifted(at, 1, "d")?,
                (_, Some((count, unit))) => shifted(at, count.as_str().parse().ok()?, unit.as_str())?,
                (_, None) => at.clone(),
            };
            let kind = if moment::shows_time(format) { Kind::TimeOfDay } else { Kind::Day };
            Some((found[0].to_owned(), (kind, moment::format(&then, format))))
        };
        let values = PLACEHOLDER.captures_iter(source).filter_map(value).collect();
        Self { source: source.trim_start_matches(BOM).to_owned(), is_owners, values }
    }

    pub fn text(&self) -> String {
        self.fill(&self.source, |_, _| true)
    }

    /// The text with the time of day still open, which is the same all day.
    pub fn timeless_text(&self) -> String {
        self.fill(&self.source, |kind, _| kind != Kind::TimeOfDay)
    }

    /// The filled lines that hold no word of the caller's.
    pub fn owners_lines(&self) -> String {
        if self.is_owners { self.fill(&self.source, |kind, _| kind != Kind::Title) } else { String::new() }
    }

    /// Fills in a part of the template, but not with a title that could be code or name a host there.
    pub fn fill_harmlessly(&self, part: &str) -> String {
        let is_plain = |title: &str| title.chars().all(|c| c.is_alphanumeric() || " -_,".contains(c));
        self.fill(part, |kind, value| kind != Kind::Title || is_plain(value))
    }

    fn fill(&self, text: &str, is_wanted: impl Fn(Kind, &str) -> bool) -> String {
        let filled = PLACEHOLDER.replace_all(text, |found: &Captures| {
            let value = self.values.get(&found[0]).filter(|(kind, value)| is_wanted(*kind, value));
            value.map_or_else(|| found[0].to_owned(), |(_, value)| value.clone())
        });
        filled.into_owned()
    }
}

/// As in Moment.js, `M` is a month and `m` a minute.
fn shifted(at: &ZonedDateTime, count: i64, unit: &str) -> Option<ZonedDateTime> {
    let span = match unit {
        "y" | "Y" => Span::new().try_years(count),
        "q" | "Q" => Span::new().try_months(3 * count),
        "M" => Span::new().try_months(count),
        "w" | "W" => Span::new().try_weeks(count),
        "d" | "D" => Span::new().try_days(count),
        "h" | "H" => Span::new().try_hours(count),
        "m" => Span::new().try_minutes(count),
        _ => Span::new().try_seconds(count),
    };
    at.checked_add(span.ok()?).ok()
}

#[test]
fn placeholders_are_filled_and_all_else_stays() {
    let at = "2026-12-31T09:05[Europe/Oslo]".parse().unwrap();
    let source = "\u{feff}{{title}} {{ Date }} {{time}} {{date:dddd}} {{time:h A}} [[{{tomorrow}}]] {{date-1M:MMM}} {{x}} <% y %>";
    let filled = Filled::new(source, true, "$1 {{date}}", &at, &["DD.MM.YY".into(), "HH:mm".into()]);
    assert_eq!(filled.text(), "$1 {{date}} 31.12.26 09:05 Thursday 9 AM [[01.01.27]] Nov {{x}} <% y %>");
    assert!(filled.timeless_text().contains("31.12.26 {{time}} Thursday {{time:h A}}"));
    assert_eq!(filled.fill_harmlessly("{{title}} {{time}}"), "{{title}} 09:05");
}
