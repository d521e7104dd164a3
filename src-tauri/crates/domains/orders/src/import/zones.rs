//! Time zones as exports name them, in a date or in a column of their own.

use std::collections::HashMap;

use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ZonedDateTime};

use super::dates;
use super::options::{Options, Setting};
use super::report::{Choice, Problem, Report, quote};
use crate::order::fold;

/// Each abbreviation has its offset from UTC in minutes.
const ABBREVIATIONS: [(&str, i32); 18] = [
    ("hst", -600),
    ("akst", -540),
    ("pst akdt", -480),
    ("pdt mst", -420),
    ("mdt", -360),
    ("est cdt", -300),
    ("edt", -240),
    ("brt", -180),
    ("z utc gmt wet", 0),
    ("cet mez west", 60),
    ("cest mesz eet sast", 120),
    ("eest msk", 180),
    ("hkt sgt awst", 480),
    ("jst kst", 540),
    ("aest", 600),
    ("aedt", 660),
    ("nzst", 720),
    ("nzdt", 780),
];
/// Abbreviations that stand for several zones.
const SHARED: [(&str, &str, &str); 7] = [
    ("cst", "-06:00", "North America"),
    ("cst", "+08:00", "China"),
    ("bst", "+01:00", "Britain"),
    ("bst", "+06:00", "Bangladesh"),
    ("ist", "+05:30", "India"),
    ("ist", "+01:00", "Ireland"),
    ("ist", "+02:00", "Israel"),
];
const OFFERED: &str =
    "UTC America/Los_Angeles America/Denver America/Chicago America/New_York Europe/London Europe/Berlin";
const LOCAL: &str = "local";

pub(super) fn abbreviated(folded: &str) -> Option<Offset> {
    let (_, minutes) = ABBREVIATIONS.iter().find(|(names, _)| names.split(' ').any(|name| name == folded))?;
    Offset::from_seconds(minutes * 60).ok()
}

/// Parses a zone such as `PDT`, `GMT+01:00`, `Europe/Berlin` or `local`.
pub(super) fn named(name: &str) -> Option<TimeZone> {
    match fold(name).as_str() {
        LOCAL => Some(TimeZone::system()),
        folded if folded.contains('/') => TimeZone::get(name.trim()).ok(),
        folded => abbreviated(folded).or_else(|| dates::offset(folded)).map(TimeZone::fixed),
    }
}

/// Reads a column of zones, and asks once for each that it cannot place.
pub(super) struct Reader<'a> {
    options: &'a Options,
    now: &'a ZonedDateTime,
    met: HashMap<&'a str, TimeZone>,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a Options, now: &'a ZonedDateTime) -> Self {
        Self { options, now, met: HashMap::new() }
    }

    /// Returns the zone that `word` names. This machine's zone stands in for a blank cell, and for a word that the
    /// owner has yet to explain.
    pub fn read(&mut self, word: &'a str, row: usize, report: &mut Report) -> &TimeZone {
        let (options, now) = (self.options, self.now);
        self.met.entry(word).or_insert_with(|| {
            let given = options.zones.get(&fold(word)).cloned();
            let zone = given.or_else(|| named(word)).or_else(|| as_used_here(word, now));
            if zone.is_none() && !word.is_empty() {
                report.problem(question(word, row));
            }
            zone.unwrap_or_else(|| now.time_zone().clone())
        })
    }
}

/// CST is China's on a machine in Shanghai, and North America's on one in Chicago.
fn as_used_here(word: &str, now: &ZonedDateTime) -> Option<TimeZone> {
    let seasons = (0..4).filter_map(|ago| now.timestamp().checked_sub(SignedDuration::from_hours(ago * 91 * 24)).ok());
    let mut offsets = seasons.map(|at| now.time_zone().to_offset_info(at));
    offsets.find(|info| info.abbreviation().eq_ignore_ascii_case(word)).map(|info| TimeZone::fixed(info.offset()))
}

fn question(word: &str, row: usize) -> Problem {
    let choice = |zone: &str, label: &str| Choice::new(Setting::Zone, format!("{word}={zone}"), label);
    let meanings = SHARED.iter().filter(|(name, ..)| word.eq_ignore_ascii_case(name));
    let mut choices: Vec<_> =
        meanings.map(|(_, offset, place)| choice(offset, &format!("{place}, UTC{offset}"))).collect();
    let fault =
        if choices.is_empty() { "is not a time zone that Salver knows" } else { "stands for several time zones" };
    if choices.is_empty() {
        choices.push(choice(LOCAL, "This computer's"));
        choices.extend(OFFERED.split(' ').map(|zone| choice(zone, zone)));
    }
    Problem::at(row, format!("{} {fault}.", quote(word))).ask(format!("Time zone {}", quote(word)), choices)
}
