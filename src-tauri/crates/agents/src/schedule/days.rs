//! Which days of a month an expression means.

use jiff::civil::{Date, Weekday};
use salver_core::{Error, Result};

use super::field::{Field, Unit};

/// A weekday is a number from 0, which is Sunday.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Days {
    OfMonth(Field),
    OfWeek(Field),
    /// `L` is the month's last day, and `L-3` is three days before it. With `W`, the nearest Monday to Friday is meant.
    Last {
        before: i8,
        workday: bool,
    },
    /// `15W`
    NearestWorkday(i8),
    /// `6L`
    LastWeekday(i8),
    /// `2#1`
    NthWeekday {
        weekday: i8,
        nth: i8,
    },
    Either(Box<[Days; 2]>),
    Both(Box<[Days; 2]>),
}

impl Days {
    pub fn of_month(text: &str) -> Result<Self> {
        if !text.contains(['L', 'W']) {
            return Field::parse(text, Unit::DAY).map(Self::OfMonth);
        }
        ensure_no_list(text, "L and W")?;
        let (day, workday) = text.strip_suffix('W').map_or((text, false), |day| (day, true));
        match (day, day.strip_prefix("L-")) {
            ("L", _) => Ok(Self::Last { before: 0, workday }),
            (_, Some(before)) => match before.parse() {
                Ok(before @ 0..=30) => Ok(Self::Last { before, workday }),
                _ => Err(Error::invalid(format!("In \"{text}\", the days before the last must be 0 to 30."))),
            },
            _ => Ok(Self::NearestWorkday(Unit::DAY.value(day)? as i8)),
        }
    }

    pub fn of_week(text: &str, unit: Unit) -> Result<Self> {
        let weekday = |text: &str| unit.value(text).map(|value| ((value - unit.least) % 7) as i8);
        if text.contains(['L', '#']) {
            ensure_no_list(text, "L and #")?;
        }
        match (text.split_once('#'), text.strip_suffix('L')) {
            (Some((day, nth)), _) => match nth.parse() {
                Ok(nth @ 1..=5) => Ok(Self::NthWeekday { weekday: weekday(day)?, nth }),
                _ => Err(Error::invalid(format!("In \"{text}\", the number after # must be 1 to 5."))),
            },
            (_, Some("")) => Field::parse("SAT", unit).map(Self::OfWeek),
            (_, Some(day)) => weekday(day).map(Self::LastWeekday),
            _ => Field::parse(text, unit).map(Self::OfWeek),
        }
    }

    pub fn include(&self, date: Date) -> bool {
        let (day, last, today) = (date.day(), date.days_in_month(), date.weekday().to_sunday_zero_offset());
        match self {
            Self::OfMonth(days) => days.values.contains(&day.into()),
            Self::OfWeek(days) => days.values.contains(&(days.unit.least + i16::from(today))),
            Self::Last { before, workday: false } => day == last - before,
            Self::Last { before, workday: true } => nearest_workday(date, last - before) == Some(day),
            Self::NearestWorkday(wanted) => nearest_workday(date, *wanted) == Some(day),
            Self::LastWeekday(weekday) => today == *weekday && day + 7 > last,
            Self::NthWeekday { weekday, nth } => today == *weekday && (day + 6) / 7 == *nth,
            Self::Either(rules) => rules.iter().any(|rule| rule.include(date)),
            Self::Both(rules) => rules.iter().all(|rule| rule.include(date)),
        }
    }
}

fn ensure_no_list(text: &str, marks: &str) -> Result<()> {
    if text.contains(',') {
        return Err(Error::invalid(format!("{marks} name one day, so they cannot be in a list such as \"{text}\".")));
    }
    Ok(())
}

/// The Monday to Friday that is nearest to a day, within the same month.
fn nearest_workday(month: Date, day: i8) -> Option<i8> {
    Some(match Date::new(month.year(), month.month(), day).ok()?.weekday() {
        Weekday::Saturday if day == 1 => 3,
        Weekday::Saturday => day - 1,
        Weekday::Sunday if day == month.days_in_month() => day - 2,
        Weekday::Sunday => day + 1,
        _ => day,
    })
}
