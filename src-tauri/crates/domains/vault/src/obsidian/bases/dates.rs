//! Dates and durations. A date is a reading of this machine's wall clock, so every day has 24 hours.

use std::fmt;

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

const SECOND: f64 = 1000.0;
const MINUTE: f64 = 60.0 * SECOND;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;
/// The mean month, for when there is no date to count from.
const MONTH: f64 = 30.436_875 * DAY;
const YEAR: f64 = 12.0 * MONTH;
/// Each unit's letter, name and milliseconds.
const UNITS: [(&str, &str, f64); 8] = [
    ("y", "year", YEAR),
    ("M", "month", MONTH),
    ("w", "week", 7.0 * DAY),
    ("d", "day", DAY),
    ("h", "hour", HOUR),
    ("m", "minute", MINUTE),
    ("s", "second", SECOND),
    ("ms", "millisecond", 1.0),
];

#[derive(Debug, Clone, Copy)]
pub struct Date {
    pub at: DateTime,
    pub has_time: bool,
}

/// Months are apart, because their length depends on the date that they are added to.
#[derive(Debug, Clone, Copy, Default)]
pub struct Duration {
    months: f64,
    millis: f64,
}

impl Date {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        // jiff also reads 20261027, which is more often a number.
        let pieces = (text.as_bytes().get(4) == Some(&b'-')).then(|| Pieces::parse(text).ok())??;
        let at = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        match pieces.offset().as_ref().map(PiecesOffset::to_numeric_offset) {
            Some(offset) => offset.to_timestamp(at).ok().map(Self::of),
            None => Some(Self { at, has_time: pieces.time().is_some() }),
        }
    }

    pub fn of(instant: Timestamp) -> Self {
        Self { at: TimeZone::system().to_datetime(instant), has_time: true }
    }

    pub fn day(self) -> Self {
        Self { at: self.at.start_of_day(), has_time: false }
    }

    pub fn zoned(self) -> Option<ZonedDateTime> {
        self.at.to_zoned_datetime(TimeZone::system()).ok()
    }

    pub fn millis_since(self, earlier: Self) -> f64 {
        self.at.duration_since(earlier.at).as_millis() as f64
    }

    /// Returns `None` beyond the year 9999.
    pub fn plus(self, duration: Duration) -> Option<Self> {
        let months = Span::new().try_months(duration.months.trunc() as i64).ok()?;
        let millis = SignedDuration::from_millis((duration.millis + duration.months.fract() * MONTH) as i64);
        let at = self.at.checked_add(months).ok()?.checked_add(millis).ok()?;
        Some(Self { at, has_time: self.has_time || at.time() != Time::midnight() })
    }

    pub fn field(self, name: &str) -> Option<f64> {
        Some(match name {
            "year" => self.at.year().into(),
            "month" => self.at.month().into(),
            "day" => self.at.day().into(),
            "hour" => self.at.hour().into(),
            "minute" => self.at.minute().into(),
            "second" => self.at.second().into(),
            "millisecond" => self.at.millisecond().into(),
            _ => return None,
        })
    }

    pub fn relative_to(self, now: Self) -> String {
        let millis = self.millis_since(if self.has_time { now } else { now.day() });
        match in_words(millis.abs()) {
            _ if millis == 0.0 && !self.has_time => "today".into(),
            words if millis > 0.0 => format!("in {words}"),
            words => format!("{words} ago"),
        }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_time { write!(f, "{:.0}", self.at) } else { write!(f, "{}", self.at.date()) }
    }
}

impl Duration {
    /// Reads `30d`, `1 week`, `-2h` or `1y 6M`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (sign, mut rest) = text.strip_prefix('-').map_or((1.0, text.trim_start_matches('+')), |rest| (-1.0, rest));
        let mut sum = None;
        while !rest.is_empty() {
            let (count, after) = rest.split_at(rest.find(char::is_alphabetic)?);
            let (unit, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
            let name = unit.strip_suffix('s').unwrap_or(unit);
            let (.., millis) = *UNITS.iter().find(|known| known.0 == unit || known.1.eq_ignore_ascii_case(name))?;
            let one =
                if millis >= MONTH { Self { months: (millis / MONTH).round(), millis: 0.0 } } else { Self::of(millis) };
            sum = Some(one.times(sign * count.trim().parse::<f64>().ok()?).plus(sum.unwrap_or_default()));
            rest = after;
        }
        sum
    }

    pub fn of(millis: f64) -> Self {
        Self { months: 0.0, millis }
    }

    pub fn millis(self) -> f64 {
        self.months * MONTH + self.millis
    }

    pub fn times(self, factor: f64) -> Self {
        Self { months: self.months * factor, millis: self.millis * factor }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { months: self.months + other.months, millis: self.millis + other.millis }
    }

    /// Its whole length in a unit, such as `days`.
    pub fn field(self, name: &str) -> Option<f64> {
        UNITS.iter().find(|unit| name.strip_suffix('s') == Some(unit.1)).map(|unit| self.millis() / unit.2)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.millis() < 0.0 { "-" } else { "" }, in_words(self.millis().abs()))
    }
}

/// Rounds to the largest unit that fits. Like Obsidian, it does not count in weeks.
fn in_words(millis: f64) -> String {
    let fitting = UNITS.iter().find(|unit| unit.1 != "week" && unit.2 <= millis);
    let (_, name, length) = fitting.copied().unwrap_or(("s", "second", SECOND));
    let count = (millis / length).round();
    format!("{count} {name}{}", if count == 1.0 { "" } else { "s" })
}
