//! When an agent is due: a pure function of an expression, a zone and an instant.

mod days;
mod field;
mod parse;
#[cfg(test)]
mod tests;
mod words;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use salver_core::clock::Millis;
use salver_core::{Error, Result, suggest};

use self::days::Days;
use self::field::Field;

const SECOND: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    pub expression: String,
    /// Without one, the schedule follows whichever zone this machine has at the time.
    zone: Option<TimeZone>,
    seconds: Field,
    minutes: Field,
    hours: Field,
    days: Days,
    months: Field,
    years: Field,
}

/// Finds a zone by its IANA name.
pub fn zone_named(name: &str) -> Result<TimeZone> {
    // The time zone database has EST as winter time all year, which is seldom what people mean.
    let name = if name.eq_ignore_ascii_case("EST") { "America/New_York" } else { name };
    TimeZone::get(name).map_err(|_| {
        let all: Vec<_> = jiff::tz::db().available().map(|name| name.to_string()).collect();
        let hint = suggest::hint(name, all.iter().map(String::as_str).filter(|name| name.contains('/')));
        Error::invalid(format!("\"{name}\" is not a time zone.{hint} Use a name such as Europe/Oslo or UTC."))
    })
}

impl Schedule {
    pub fn zone(&self) -> TimeZone {
        self.zone.clone().unwrap_or_else(TimeZone::system)
    }

    /// A text that differs whenever the due times do. [`Schedule::from_key`] reads it back.
    pub(crate) fn key(&self) -> String {
        format!("{}\n{}", self.expression, self.zone.as_ref().and_then(TimeZone::iana_name).unwrap_or_default())
    }

    pub(crate) fn from_key(key: &str) -> Option<Self> {
        let (expression, zone) = key.split_once('\n')?;
        Self::parse(expression, TimeZone::get(zone).ok()).ok()
    }

    /// The due times strictly after an instant.
    pub fn times_after(&self, after: Millis) -> impl Iterator<Item = Millis> + '_ {
        let zone = self.zone();
        let start = Timestamp::from_second(after.div_euclid(1000)).ok();
        std::iter::successors(start, move |at| self.next(&zone, *at)).skip(1).map(Timestamp::as_millisecond)
    }

    /// Whether a due time lies after `after` and no later than `until`.
    pub(crate) fn is_due_between(&self, after: Millis, until: Millis) -> bool {
        self.times_after(after).next().is_some_and(|due| due <= until)
    }

    /// Walks from one clock change to the next, since between them local time is a fixed offset.
    fn next(&self, zone: &TimeZone, after: Timestamp) -> Option<Timestamp> {
        let mut anchor = after;
        let mut earliest = zone.to_datetime(after).checked_add(SECOND).ok()?;
        loop {
            let local = self.first_local_match(earliest)?;
            let at = zone.to_offset(anchor).to_timestamp(local).ok()?;
            if let Some(change) = zone.following(anchor).next().filter(|change| change.timestamp() <= at) {
                anchor = change.timestamp();
                earliest = change.offset().to_datetime(anchor);
                let is_skipped = local < earliest;
                if is_skipped {
                    return Some(anchor);
                }
            } else if !self.hours.is_all() && zone.to_ambiguous_timestamp(local).earlier().ok()? < at {
                // This is the second pass of a repeated hour, and the time has had its run in the first.
                anchor = at;
                earliest = local.checked_add(SECOND).ok()?;
            } else {
                return Some(at);
            }
        }
    }

    /// The first local date and time that matches, from this one on.
    fn first_local_match(&self, from: DateTime) -> Option<DateTime> {
        let months = self.years.from(from.year()).flat_map(|year| {
            let first = if year == from.year() { from.month() } else { 1 };
            self.months.from(first.into()).filter_map(move |month| Date::new(year, month as i8, 1).ok())
        });
        let dates = months.flat_map(|month| {
            (1..=month.days_in_month()).filter_map(move |day| Date::new(month.year(), month.month(), day).ok())
        });
        dates.filter(|date| *date >= from.date() && self.days.include(*date)).find_map(|date| {
            let earliest = if date == from.date() { from.time() } else { Time::midnight() };
            Some(date.to_datetime(self.first_time(earliest)?))
        })
    }

    fn first_time(&self, from: Time) -> Option<Time> {
        let (hour, minute, second) = (from.hour().into(), from.minute().into(), from.second().into());
        self.hours.from(hour).find_map(|h| {
            self.minutes.from(if h == hour { minute } else { 0 }).find_map(|m| {
                let s = self.seconds.from(if (h, m) == (hour, minute) { second } else { 0 }).next()?;
                Time::new(h as i8, m as i8, s as i8, 0).ok()
            })
        })
    }
}
