//! Arithmetic on the calendar, where a day is not always 24 hours and a month has no fixed length.

use jiff::{Span, Unit};
use salver_core::tool::{Call, Moment, Output, Query};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{System, zones};

/// Adds time to an instant or takes it away, as in "30 days from now" or "a month before", and gives the new
/// epochMillis, date and weekday. Changes nothing. Days, weeks, months and years follow the calendar: the time of day
/// stays across a clock change, and 31 January plus a month is the end of February. Hours and less are exact.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AddToEpoch {
    /// The instant to start from, such as 1793111400000. Epoch seconds and ISO 8601 work too. System_getTimeAsFormat
    /// gives the current time.
    epoch_millis: Moment,
    /// A whole number, negative to go back, such as -7.
    amount: i64,
    /// milliseconds, seconds, minutes, hours, days, weeks, months or years.
    unit: String,
    /// The IANA zone whose calendar counts, such as Europe/Oslo. Leave it out for the user's own.
    time_zone: Option<String>,
}

impl Query<System> for AddToEpoch {
    const NAME: &str = "System_addToEpoch";
    const TITLE: &str = "Add to a time";

    async fn run(self, _: &System, _: &Call) -> Result<Output> {
        let zone = zones::named(self.time_zone.as_deref())?;
        let mut start = self.epoch_millis.in_zone(&zone)?;
        if self.time_zone.is_some() {
            start = start.with_time_zone(zone);
        }
        let span = match self.unit.trim().to_lowercase().trim_end_matches('s') {
            "millisecond" | "milli" => Span::new().try_milliseconds(self.amount),
            "second" => Span::new().try_seconds(self.amount),
            "minute" => Span::new().try_minutes(self.amount),
            "hour" => Span::new().try_hours(self.amount),
            "day" => Span::new().try_days(self.amount),
            "week" => Span::new().try_weeks(self.amount),
            "month" => Span::new().try_months(self.amount),
            "year" => Span::new().try_years(self.amount),
            _ => {
                let units = "milliseconds, seconds, minutes, hours, days, weeks, months or years";
                return Err(Error::invalid(format!("\"{}\" is not a unit. Use {units}.", self.unit)));
            }
        };
        Output::json(&zones::described(&span.and_then(|span| start.checked_add(span)).map_err(out_of_range)?))
    }
}

/// Measures the time between two instants: as totals in days, hours, minutes, seconds and milliseconds, and on the
/// calendar as years, months and days. Changes nothing. Use it for "how long ago" and "how many days until". It is
/// negative when to is earlier than from.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetTimeBetween {
    /// The start: ISO 8601 such as 2026-10-27 or 2026-10-27T14:30:00Z, or epoch seconds or milliseconds.
    from: Moment,
    /// The end, in the same forms. System_getTimeAsFormat gives the current time. For whole days, give two dates with
    /// no times.
    to: Moment,
    /// The IANA zone whose calendar counts, such as Europe/Oslo. Leave it out for the user's own.
    time_zone: Option<String>,
}

impl Query<System> for GetTimeBetween {
    const NAME: &str = "System_getTimeBetween";
    const TITLE: &str = "Measure the time between";

    async fn run(self, _: &System, _: &Call) -> Result<Output> {
        let given = zones::named(self.time_zone.as_deref())?;
        let (from, to) = (self.from.in_zone(&given)?, self.to.in_zone(&given)?);
        let zone = if self.time_zone.is_some() { given } else { from.time_zone().clone() };
        let [from, to] = [from, to].map(|at| at.with_time_zone(zone.clone()));
        let span = from.until((Unit::Year, &to)).map_err(out_of_range)?;
        let millis = to.timestamp().as_millisecond() - from.timestamp().as_millisecond();
        let rounded = |total: f64| (total * 1e4).round() / 1e4;
        Output::json(&json!({
            "totalDays": rounded(span.total((Unit::Day, &from)).map_err(out_of_range)?),
            "totalHours": rounded(millis as f64 / 3.6e6),
            "totalMinutes": rounded(millis as f64 / 6e4),
            "totalSeconds": millis as f64 / 1e3,
            "totalMillis": millis,
            "calendar": {
                "years": span.get_years(), "months": span.get_months(), "days": span.get_days(),
                "hours": span.get_hours(), "minutes": span.get_minutes(), "seconds": span.get_seconds(),
            },
            "iso8601": span.to_string(),
        }))
    }
}

fn out_of_range(cause: jiff::Error) -> Error {
    Error::invalid(format!("That is outside the years -9999 to 9999: {cause}."))
}
