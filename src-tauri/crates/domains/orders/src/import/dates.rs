//! Dates as people and programs write them.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Captures, Regex};

use super::convention::Convention;
use super::options::Setting;
use super::report::Choice;
use super::zones;
use crate::order::fold;

/// The months in English, German, French and Spanish. A prefix of three letters or more matches, if only one month has
/// it.
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: &str = "t at of de um à uhr st nd rd th er 年 月 日 号 년 월 일";
const YEARS: std::ops::RangeInclusive<i16> = 1970..=2200;
/// A spreadsheet's day numbers, from 1982 to 2091.
const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..70_000.0;

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) (?<before>上午|下午)? \s? (?<hour>[0-9]{1,2}) [:时] (?<minute>[0-9]{2})
        (?: [:分] (?<second>[0-9]{2}) (?:[.,][0-9]+)? )? [分秒]? \s? (?: (?<half>[ap]) \.? \s? m \.? )?
        (?: \s? (?:utc|gmt)? (?<sign>[+-]) (?<hours>[0-9]{1,2}) :? (?<minutes>[0-9]{2})? (?:\s?[(\[].*)? $ )?";
    Regex::new(pattern).expect("the pattern is valid")
});
static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]+|\p{L}+").expect("the pattern is valid"));

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

impl DateOrder {
    /// Reads a pattern such as `dmy`, `DD/MM/YYYY` or `%d/%m/%Y`. Only the order of its parts matters.
    pub fn of_pattern(pattern: &str) -> Option<Self> {
        let pattern = pattern.to_lowercase();
        match (pattern.find('d')?, pattern.find(['m', 'b'])?, pattern.find('y')?) {
            (day, month, year) if day < month && month < year => Some(Self::Dmy),
            (day, month, year) if month < day && day < year => Some(Self::Mdy),
            (day, month, year) if year < month && month < day => Some(Self::Ymd),
            _ => None,
        }
    }
}

impl Convention for DateOrder {
    type Value = ZonedDateTime;
    const ALL: &[Self] = &[Self::Dmy, Self::Mdy, Self::Ymd];
    const QUESTION: &str = "Date format";
    const EXPECTED: &str = "a date such as 2026-10-27 or 2026-10-27 14:30";
    const MAY_MIX: bool = false;

    fn name(self) -> &'static str {
        match self {
            Self::Dmy => "day first",
            Self::Mdy => "month first",
            Self::Ymd => "year first",
        }
    }

    fn choice(self, example: &ZonedDateTime) -> Choice {
        let label = format!("{}, {}", example.strftime("%-d %B %Y"), self.name());
        Choice::new(Setting::DateFormat, format!("{self:?}").to_lowercase(), label)
    }
}

/// Finds the time zone in a folded header such as `created (utc+8)`.
pub(super) fn zone_in_header(header: &str) -> Option<TimeZone> {
    let rest = ["utc", "gmt"].iter().find_map(|name| Some(header.split_once(name)?.1))?;
    let written: String = rest.trim_start().chars().take_while(|c| c.is_ascii_digit() || "+-:".contains(*c)).collect();
    Some(offset(&written).map_or(TimeZone::UTC, TimeZone::fixed))
}

/// Parses an offset such as `+0200` or `gmt-7`.
pub(super) fn offset(folded: &str) -> Option<Offset> {
    time_and_offset(&CLOCK.captures(&format!("00:00{folded}"))?)?.1
}

pub(super) fn is_date(text: &str) -> bool {
    let written = Written::new(text, &TimeZone::UTC);
    DateOrder::ALL.iter().any(|order| written.read(*order).is_some())
}

/// A date, taken apart. The default is no date.
#[derive(Default)]
pub(super) struct Written {
    /// The year, month and day, in that order unless `open` is set.
    numbers: [i16; 3],
    /// The order of the numbers is not known.
    open: bool,
    time: Time,
    zone: Option<TimeZone>,
}

impl Written {
    /// `zone` applies if the text names no time zone.
    pub fn new(text: &str, zone: &TimeZone) -> Self {
        let text = fold(text);
        let text = text.trim_start_matches(['\'', '`']);
        // A day that is a number may have its time in another column.
        let with_time = || {
            let (day, time) = text.split_once(' ').filter(|(_, time)| time.contains(':'))?;
            let [year, month, day] = Self::of_number(day, zone)?.numbers;
            Self::of_words(&format!("{year}-{month:02}-{day:02} {time}"), zone)
        };
        Self::of_number(text, zone).or_else(with_time).or_else(|| Self::of_words(text, zone)).unwrap_or_default()
    }

    /// Whether `order` would take a year of two digits from the front.
    pub fn starts_with_short_year(&self, order: DateOrder) -> bool {
        self.open && order == DateOrder::Ymd
    }

    pub fn read(&self, order: DateOrder) -> Option<ZonedDateTime> {
        let (year, month, day) = match (self.numbers, self.open.then_some(order)) {
            ([year, month, day], None | Some(DateOrder::Ymd)) => (year, month, day),
            ([day, month, year], Some(DateOrder::Dmy)) | ([month, day, year], Some(DateOrder::Mdy)) => {
                (year, month, day)
            }
        };
        let year = match year {
            0..70 => year + 2000,
            70..100 => year + 1900,
            _ => Some(year).filter(|year| YEARS.contains(year))?,
        };
        let date = Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        date.to_datetime(self.time).to_zoned_datetime(self.zone.clone()?).ok()
    }

    /// Reads `20261027`, `20261027143000`, epoch seconds or milliseconds, or a spreadsheet's day number.
    fn of_number(text: &str, zone: &TimeZone) -> Option<Self> {
        let number: f64 = text.replace(',', ".").parse().ok()?;
        let at = match text.find(['.', ',']).unwrap_or(text.len()) {
            5 if SERIAL_DAYS.contains(&number) => {
                let since = SignedDuration::from_secs((number * 86_400.0).round() as i64);
                DateTime::constant(1899, 12, 30, 0, 0, 0, 0).checked_add(since).ok()?
            }
            8 => Date::strptime("%Y%m%d", text).ok()?.into(),
            14 => DateTime::strptime("%Y%m%d%H%M%S", text).ok()?,
            digits @ (10 | 13) => {
                let seconds = if digits == 10 { number } else { number / 1000.0 };
                return Some(Self::exactly(
                    TimeZone::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?),
                    &TimeZone::UTC,
                ));
            }
            _ => return None,
        };
        Some(Self::exactly(at, zone))
    }

    fn exactly(at: DateTime, zone: &TimeZone) -> Self {
        let numbers = [at.year(), at.month().into(), at.day().into()];
        Self { numbers, open: false, time: at.time(), zone: Some(zone.clone()) }
    }

    fn of_words(text: &str, zone: &TimeZone) -> Option<Self> {
        let (mut time, mut offset, mut rest) = (Time::midnight(), None, text.to_owned());
        if let Some(clock) = CLOCK.captures(text) {
            (time, offset) = time_and_offset(&clock)?;
            rest.replace_range(clock.get(0)?.range(), " ");
        }
        let (mut numbers, mut month) = (Vec::<i16>::new(), None);
        for token in TOKEN.find_iter(&rest).map(|token| token.as_str()) {
            let starts = |words: &str| token.len() > 2 && words.split(' ').any(|word| word.starts_with(token));
            let months: Vec<_> = (1..).zip(MONTHS).filter(|(_, names)| starts(names)).collect();
            if let Ok(number) = token.parse() {
                numbers.push(number);
            } else if let ([(named, _)], None) = (&months[..], month) {
                month = Some(*named);
            } else if let Some(named) = zones::abbreviated(token) {
                offset = offset.or(Some(named));
            } else if !starts(WEEKDAYS) && !FILLERS.split(' ').any(|filler| filler == token) {
                return None;
            }
        }
        let (numbers, open) = match (&numbers[..], month) {
            (&[year @ 100..=i16::MAX, day], Some(month)) | (&[day, year], Some(month)) => ([year, month, day], false),
            (&[first, second, third], None) => ([first, second, third], first < 100 && !rest.contains('年')),
            _ => return None,
        };
        Some(Self { numbers, open, time, zone: Some(offset.map_or_else(|| zone.clone(), TimeZone::fixed)) })
    }
}

fn time_and_offset(clock: &Captures) -> Option<(Time, Option<Offset>)> {
    let number = |name: &str| clock.name(name).and_then(|digits| digits.as_str().parse::<i8>().ok()).unwrap_or(0);
    let hour = match (clock.name("half").or(clock.name("before")).map(|half| half.as_str()), number("hour")) {
        (Some("a" | "上午"), 12) => 0,
        (Some("p" | "下午"), hour @ ..12) => hour + 12,
        (_, hour) => hour,
    };
    let seconds = i32::from(number("hours")) * 3600 + i32::from(number("minutes")) * 60;
    let offset =
        clock.name("sign").map(|sign| Offset::from_seconds(if sign.as_str() == "-" { -seconds } else { seconds }));
    Some((Time::new(hour, number("minute"), number("second"), 0).ok()?, offset.transpose().ok()?))
}
