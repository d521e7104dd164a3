//! iCalendar (RFC 5545): its components, and the times in them.

use jiff::civil::{Date, DateTime, Weekday};
use jiff::tz::{Offset, TimeZone};

/// A calendar holds events and zones, which hold alarms and seasons.
const DEEPEST: usize = 4;
const WEEKDAYS: [(&str, Weekday); 7] = [
    ("MO", Weekday::Monday),
    ("TU", Weekday::Tuesday),
    ("WE", Weekday::Wednesday),
    ("TH", Weekday::Thursday),
    ("FR", Weekday::Friday),
    ("SA", Weekday::Saturday),
    ("SU", Weekday::Sunday),
];

#[derive(Default)]
pub struct Component {
    name: String,
    lines: Vec<Line>,
    inner: Vec<Component>,
}

pub struct Line {
    name: String,
    parameters: Vec<(String, String)>,
    pub value: String,
}

impl Component {
    /// The first calendar in the text. One that is cut off gives what it has.
    pub fn read(text: &str) -> Option<Self> {
        let unfolded = text.replace("\r\n", "\n").replace("\n ", "").replace("\n\t", "");
        let mut open: Vec<Self> = Vec::new();
        for line in unfolded.lines().filter_map(Line::read) {
            match line.name.as_str() {
                "BEGIN" if open.len() == DEEPEST => break,
                "BEGIN" => open.push(Self { name: line.value.trim().to_uppercase(), ..Self::default() }),
                "END" if open.len() <= 1 => break,
                "END" => close(&mut open)?,
                _ => {
                    if let Some(component) = open.last_mut() {
                        component.lines.push(line);
                    }
                }
            }
        }
        while open.len() > 1 {
            close(&mut open)?;
        }
        open.pop()
    }

    pub fn components(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        self.inner.iter().filter(move |inner| inner.name == name)
    }

    pub fn lines(&self, name: &'static str) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(move |line| line.name == name)
    }

    pub fn line(&self, name: &'static str) -> Option<&Line> {
        self.lines(name).next()
    }

    /// Unescaped, and never empty.
    pub fn text(&self, name: &'static str) -> Option<String> {
        let unescaped = |piece: &str| piece.replace("\\n", "\n").replace("\\N", "\n").replace("\\,", ",");
        let pieces: Vec<_> = self.line(name)?.value.split("\\\\").map(|it| unescaped(it).replace("\\;", ";")).collect();
        Some(pieces.join("\\").trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Of a zone that this calendar names, at a time on that zone's clocks. Outlook uses names of its own, and gives
    /// their rules in the calendar.
    pub fn offset(&self, zone: &str, at: DateTime) -> Option<Offset> {
        if let Ok(known) = TimeZone::get(zone) {
            return known.to_timestamp(at).ok().map(|instant| known.to_offset(instant));
        }
        let rules = self.components("VTIMEZONE").find(|rules| rules.text("TZID").as_deref() == Some(zone))?;
        let begun: Option<Vec<_>> = rules.inner.iter().map(|season| Some((season.last_start(at)?, season))).collect();
        let (_, season) = begun?.into_iter().filter(|(start, _)| *start <= at).max_by_key(|(start, _)| *start)?;
        let written = season.line("TZOFFSETTO")?.value.trim();
        let (hours, minutes): (i32, i32) = (written.get(1..3)?.parse().ok()?, written.get(3..5)?.parse().ok()?);
        Offset::from_seconds((hours * 3600 + minutes * 60) * if written.starts_with('-') { -1 } else { 1 }).ok()
    }

    /// When summer or winter time last began before `at`. `None` for a rule that is not like "the last Sunday of March".
    fn last_start(&self, at: DateTime) -> Option<DateTime> {
        let first = self.line("DTSTART")?.time()?;
        let Some(rule) = self.line("RRULE").filter(|_| first <= at) else { return Some(first) };
        let part = |name: &str| rule.value.trim().split(';').find_map(|part| part.strip_prefix(name));
        let (month, day) = (part("BYMONTH=")?.parse::<i8>().ok()?, part("BYDAY=")?);
        let (nth, weekday) = WEEKDAYS.iter().find_map(|(name, weekday)| Some((day.strip_suffix(name)?, *weekday)))?;
        let in_year = |year: i16| {
            let date = Date::new(year, month, 1).ok()?.nth_weekday_of_month(nth.parse().ok()?, weekday).ok()?;
            Some(DateTime::from_parts(date, first.time()))
        };
        let last_year = part("UNTIL=").and_then(|until| until.get(..4)?.parse::<i16>().ok()).unwrap_or(at.year());
        let year = last_year.min(at.year());
        in_year(year).filter(|start| *start <= at).or_else(|| in_year(year - 1))
    }
}

fn close(open: &mut Vec<Component>) -> Option<()> {
    let closed = open.pop()?;
    open.last_mut()?.inner.push(closed);
    Some(())
}

impl Line {
    fn read(line: &str) -> Option<Self> {
        let (mut pieces, mut start, mut is_quoted) = (Vec::<&str>::new(), 0, false);
        for (at, c) in line.char_indices() {
            is_quoted ^= c == '"';
            if is_quoted || !matches!(c, ';' | ':') {
                continue;
            }
            pieces.push(&line[start..at]);
            start = at + 1;
            if c == ':' {
                let pairs = pieces[1..].iter().filter_map(|piece| piece.split_once('='));
                let parameters = pairs.map(|(name, value)| (name.to_uppercase(), value.replace('"', ""))).collect();
                return Some(Self { name: pieces[0].to_uppercase(), parameters, value: line[start..].to_owned() });
            }
        }
        None
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(written, _)| written == name).map(|(_, value)| value.as_str())
    }

    pub fn is_whole_day(&self) -> bool {
        !self.value.contains('T')
    }

    /// `None` for a time that is the same on everyone's clock.
    pub fn zone(&self) -> Option<&str> {
        if self.value.trim().ends_with('Z') { Some("UTC") } else { self.parameter("TZID") }
    }

    /// On the clocks of its zone.
    pub fn time(&self) -> Option<DateTime> {
        self.value.trim().trim_end_matches('Z').parse().ok()
    }
}
