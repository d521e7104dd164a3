//! Reading an expression: six or seven fields with Quartz's meaning, or five with Unix's.

use jiff::tz::TimeZone;
use salver_core::{Error, Result};

use super::Schedule;
use super::days::Days;
use super::field::{Field, Unit};

impl Schedule {
    pub fn parse(expression: &str, zone: Option<TimeZone>) -> Result<Self> {
        let capitals = expression.trim().trim_matches(['“', '”', '‘', '’']).to_uppercase().replace(", ", ",");
        let fields: Vec<_> = capitals.split_whitespace().collect();
        let ([second, minute, hour, month, year], days) = match fields[..] {
            [minute, hour, day, month, weekday] => (["0", minute, hour, month, "*"], unix_days(day, weekday)),
            [second, minute, hour, day, month, weekday] => {
                ([second, minute, hour, month, "*"], quartz_days(day, weekday))
            }
            [second, minute, hour, day, month, weekday, year] => {
                ([second, minute, hour, month, year], quartz_days(day, weekday))
            }
            _ => {
                return Err(Error::invalid(format!(
                    "\"{}\" is not a schedule. Write six fields: second, minute, hour, day of the month, month and day \
                     of the week. 0 0 9 * * ? is every day at 09:00.",
                    expression.trim()
                )));
            }
        };
        Ok(Self {
            expression: fields.join(" "),
            zone,
            seconds: Field::parse(second, Unit::SECOND)?,
            minutes: Field::parse(minute, Unit::MINUTE)?,
            hours: Field::parse(hour, Unit::HOUR)?,
            days: days?,
            months: Field::parse(month, Unit::MONTH)?,
            years: Field::parse(year, Unit::YEAR)?,
        })
    }
}

fn quartz_days(day: &str, weekday: &str) -> Result<Days> {
    let mend = match (day, weekday) {
        ("?", "?") => "Write * in one of them.",
        ("?", _) => return Days::of_week(weekday, Unit::QUARTZ_WEEKDAY),
        (_, "?") => return Days::of_month(day),
        (_, "*") => "Write ? in place of the * in the sixth field.",
        ("*", _) => "Write ? in place of the * in the fourth field.",
        _ => "Choose one, and write ? for the other.",
    };
    let numbering = numbering(weekday);
    Err(Error::invalid(format!(
        "Exactly one of the day of the month and the day of the week must be ?. {mend}{numbering}"
    )))
}

/// Whoever gets a schedule wrong is likely to count the days as cron does, and mending it would then move them.
fn numbering(weekday: &str) -> &'static str {
    match weekday.split(['#', '/']).next().is_some_and(|days| days.contains(|c: char| c.is_ascii_digit())) {
        true => " With six fields, 1 is Sunday and 2 is Monday, so write the days by name, such as MON or MON-FRI.",
        false => "",
    }
}

/// As in cron, when both fields name days, a date needs to match only one of them.
fn unix_days(day: &str, weekday: &str) -> Result<Days> {
    if day == "?" || weekday == "?" {
        let numbering = numbering(weekday);
        return Err(Error::invalid(format!(
            "A schedule with ? has six fields, and this has five. The first is the second: 0.{numbering}"
        )));
    }
    let rules = || Ok::<_, Error>(Box::new([Days::of_month(day)?, Days::of_week(weekday, Unit::UNIX_WEEKDAY)?]));
    match (day, weekday) {
        (_, "*") => Days::of_month(day),
        ("*", _) => Days::of_week(weekday, Unit::UNIX_WEEKDAY),
        _ if day.starts_with('*') || weekday.starts_with('*') => rules().map(Days::Both),
        _ => rules().map(Days::Either),
    }
}
