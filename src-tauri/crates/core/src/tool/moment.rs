//! A point in time as a caller gives it: ISO 8601, epoch seconds or epoch milliseconds.

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Scalar;
use crate::clock::Millis;
use crate::{Error, Result};

/// As seconds these are the years 1973 to 2286; as milliseconds they would all lie in the first months of 1970.
const SECONDS: std::ops::Range<f64> = 1e8..1e10;
/// A bare year is refused, rather than read as two seconds into 1970.
const YEARS: std::ops::Range<f64> = 1900.0..2200.0;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Moment(Scalar);

impl Moment {
    /// A moment that names no zone or offset is taken to be in `zone`.
    pub fn in_zone(&self, zone: &TimeZone) -> Result<ZonedDateTime> {
        let text = self.0.0.trim();
        let unreadable = |cause: jiff::Error| {
            Error::invalid(format!(
                "\"{text}\" is not a time ({cause}). Give ISO 8601, such as 2026-10-27 or 2026-10-27T14:30:00+08:00, \
                 or epoch seconds or milliseconds."
            ))
        };
        let read = || match (Pieces::parse(text), text.parse::<f64>()) {
            (Ok(pieces), _) if text.len() == "20261027".len() || text.parse::<f64>().is_err() => {
                from_pieces(&pieces, zone)
            }
            (_, Ok(number)) if number.is_finite() && !YEARS.contains(&number) => {
                let millis = if SECONDS.contains(&number.abs()) { number * 1000.0 } else { number };
                Ok(Timestamp::from_millisecond(millis.round() as Millis)?.to_zoned_datetime(zone.clone()))
            }
            (pieces, _) => from_pieces(&pieces?, zone),
        };
        read().map_err(unreadable)
    }

    /// A moment that names no zone or offset is taken to be in this machine's zone.
    pub fn millis(&self) -> Result<Millis> {
        Ok(self.in_zone(&TimeZone::system())?.timestamp().as_millisecond())
    }

    /// The local date and time, if the moment gives no offset.
    pub fn wall_clock(&self) -> Option<DateTime> {
        let pieces = Pieces::parse(self.0.0.trim()).ok()?;
        pieces.offset().is_none().then(|| pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight())))
    }
}

fn from_pieces(pieces: &Pieces, zone: &TimeZone) -> Result<ZonedDateTime, jiff::Error> {
    let reading = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let named = pieces.to_time_zone()?;
    match pieces.offset().as_ref().map(PiecesOffset::to_numeric_offset) {
        Some(offset) => Ok(offset.to_timestamp(reading)?.to_zoned_datetime(named.unwrap_or(TimeZone::fixed(offset)))),
        None => reading.to_zoned_datetime(named.unwrap_or_else(|| zone.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_gives_its_instant() {
        let oslo = TimeZone::get("Europe/Oslo").unwrap();
        let read = |text: &str| Moment(Scalar(text.into())).in_zone(&oslo).map(|at| at.timestamp().to_string());
        let cases = [
            ("1793111400", "2026-10-27T14:30:00Z"),
            ("1793111400.5", "2026-10-27T14:30:00.5Z"),
            ("1793111400000", "2026-10-27T14:30:00Z"),
            ("76204800000", "1972-06-01T00:00:00Z"),
            ("0", "1970-01-01T00:00:00Z"),
            ("86400000", "1970-01-02T00:00:00Z"),
            (" 2026-10-27T14:30Z ", "2026-10-27T14:30:00Z"),
            ("2026-10-27 22:30:00+08:00", "2026-10-27T14:30:00Z"),
            ("2026-10-27T15:30", "2026-10-27T14:30:00Z"),
            ("2026-10-27T22:30[Asia/Shanghai]", "2026-10-27T14:30:00Z"),
            ("2026-10-27", "2026-10-26T23:00:00Z"),
            ("20261027", "2026-10-26T23:00:00Z"),
        ];
        for (text, instant) in cases {
            assert_eq!(read(text).unwrap(), instant, "{text}");
        }
        for text in ["", "yesterday", "2026", "03/04/2026", "2026-02-30", "NaN", "1e30"] {
            assert!(read(text).unwrap_err().message.contains("Give ISO 8601"), "{text}");
        }
    }
}
