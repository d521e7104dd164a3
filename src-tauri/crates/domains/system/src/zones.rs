//! Time zones as callers name them, and an instant as the tools answer it.

use jiff::ZonedDateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use salver_core::{Error, Result, suggest};
use serde_json::{Value, json};

/// People write these all year for a region's time, while the time zone database has EST and MST as winter time.
const ABBREVIATIONS: [([&str; 3], &str); 4] = [
    (["EST", "EDT", "ET"], "America/New_York"),
    (["CST", "CDT", "CT"], "America/Chicago or Asia/Shanghai"),
    (["MST", "MDT", "MT"], "America/Denver or America/Phoenix"),
    (["PST", "PDT", "PT"], "America/Los_Angeles"),
];

/// This machine's, when none is named.
pub(super) fn named(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) = name.map(str::trim).filter(|name| !name.is_empty()) else { return Ok(TimeZone::system()) };
    if let Some((_, zones)) = ABBREVIATIONS.iter().find(|(short, _)| short.contains(&name.to_uppercase().as_str())) {
        return Err(Error::invalid(format!(
            "\"{name}\" is not a time zone, since it leaves summer time open. Use {zones}, or an offset such as -05:00."
        )));
    }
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

#[test]
fn an_abbreviation_is_refused_with_the_zone_that_it_may_mean() {
    for (short, zone) in [("EST", "America/New_York"), (" mst", "America/Denver"), ("PST", "America/Los_Angeles")] {
        assert!(named(Some(short)).unwrap_err().message.contains(zone), "{short}");
    }
    assert!(named(Some("CET")).is_ok() && named(Some("EST5EDT")).is_ok());
}
