//! Time zones as callers name them, and an instant as the tools answer it.

use jiff::ZonedDateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use salver_core::{Error, Result, suggest};
use serde_json::{Value, json};

/// This machine's, when none is named.
pub(super) fn named(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) = name.map(str::trim).filter(|name| !name.is_empty()) else { return Ok(TimeZone::system()) };
    // In a POSIX rule, and in Etc/GMT+8, the sign is the other way round. People mean the offset.
    let offset =
        ["UTC", "GMT", ""].iter().find_map(|lead| name.strip_prefix(lead).filter(|rest| rest.starts_with(['+', '-'])));
    let found = match offset {
        Some(offset) if offset.split(':').next().is_some_and(|hours| hours.len() == 2) => {
            DateTimeParser::new().parse_time_zone(format!("{}0{}", &offset[..1], &offset[1..]))
        }
        Some(offset) => DateTimeParser::new().parse_time_zone(offset),
        None => TimeZone::get(&if name == "Z" { "UTC".into() } else { name.replace(' ', "_") }),
    };
    found.map_err(|_| {
        let all: Vec<_> = jiff::tz::db().available().map(|name| name.to_string()).collect();
        let hint = suggest::hint(name, all.iter().map(String::as_str).filter(|name| name.contains('/')));
        Error::invalid(format!("\"{name}\" is not a time zone.{hint} Use an IANA name such as Europe/Oslo, or +08:00."))
    })
}

pub(super) fn name_of(at: &ZonedDateTime) -> String {
    at.time_zone().iana_name().map_or_else(|| at.strftime("%:z").to_string(), str::to_owned)
}

pub(super) fn iso(at: &ZonedDateTime) -> String {
    at.strftime("%Y-%m-%dT%H:%M:%S%.f%:z").to_string()
}

pub(super) fn described(at: &ZonedDateTime) -> Value {
    json!({
        "epochMillis": at.timestamp().as_millisecond(),
        "dateTime": iso(at),
        "weekday": at.strftime("%A").to_string(),
        "timeZone": name_of(at),
    })
}
