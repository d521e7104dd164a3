//! Telling the time, and turning it from one form into another.

use jiff::tz::{AmbiguousOffset, TimeZone};
use salver_core::Result;
use salver_core::tool::{Call, Moment, Output, Query, Traits};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{System, pattern, zones};

/// Gives the current date and time, or any other instant, as text in the format that you choose, along with its
/// epochMillis. Changes nothing. Use it to learn today's date, to name a daily note, or to make an epoch readable.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetTimeAsFormat {
    /// A Java pattern such as yyyy-MM-dd or EEEE d MMMM HH:mm, a strftime one such as %Y-%m-%d, or iso. Names are in
    /// English, and weeks are ISO weeks.
    #[schemars(length(min = 1, max = 200))]
    format: String,
    /// The instant, such as 1793111400000. Epoch seconds and ISO 8601 work too. Leave it out for now.
    epoch_millis: Option<Moment>,
    /// An IANA zone, such as Europe/Oslo. Leave it out for the user's own.
    time_zone: Option<String>,
}

impl Query<System> for GetTimeAsFormat {
    const NAME: &str = "System_getTimeAsFormat";
    const TITLE: &str = "Get or format the time";
    const TRAITS: Traits = Traits { idempotent: false, ..Traits::READ };

    async fn run(self, _: &System, call: &Call) -> Result<Output> {
        let zone = zones::named(self.time_zone.as_deref())?;
        let now = || jiff::Timestamp::from_millisecond(call.clock.millis()).unwrap_or_default();
        let given = self.epoch_millis.map(|given| given.in_zone(&zone)).transpose()?;
        let at = given.map_or_else(now, |given| given.timestamp()).to_zoned_datetime(zone);
        let (formatted, millis) = (pattern::format(&at, &self.format)?, at.timestamp().as_millisecond());
        Output::json(&json!({"formatted": formatted, "epochMillis": millis, "timeZone": zones::name_of(&at)}))
    }
}

/// Turns a date, or a date and time, into epochMillis and epochSeconds, and names its weekday. Changes nothing. For the
/// other direction, or for the time now, use System_getTimeAsFormat.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ConvertToEpoch {
    /// ISO 8601, such as 2026-10-27, 2026-10-27T14:30 or 2026-10-27T14:30:00+08:00. A date alone means its start.
    date_time: Moment,
    /// The IANA zone that it is in when it has no offset, such as Europe/Oslo. Leave it out for the user's own.
    time_zone: Option<String>,
}

impl Query<System> for ConvertToEpoch {
    const NAME: &str = "System_convertToEpoch";
    const TITLE: &str = "Turn a date into an epoch";

    async fn run(self, _: &System, _: &Call) -> Result<Output> {
        let at = self.date_time.in_zone(&zones::named(self.time_zone.as_deref())?)?;
        let mut answer = noted(zones::described(&at), &self.date_time, at.time_zone());
        answer["epochSeconds"] = at.timestamp().as_second().into();
        Output::json(&answer)
    }
}

/// Says what the clock shows in another time zone at a given moment, with summer time taken into account. Changes
/// nothing. For the time there right now, use System_getTimeAsFormat with timeZone.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ConvertTimeZone {
    /// ISO 8601 such as 2026-10-27T14:30 or 2026-10-27T14:30:00Z, or epoch seconds or milliseconds.
    date_time: Moment,
    /// The IANA zone to convert to, such as Asia/Tokyo.
    #[schemars(length(min = 1))]
    to_time_zone: String,
    /// The IANA zone that dateTime is in when it has no offset. Leave it out for the user's own.
    from_time_zone: Option<String>,
}

impl Query<System> for ConvertTimeZone {
    const NAME: &str = "System_convertTimeZone";
    const TITLE: &str = "Convert between time zones";

    async fn run(self, _: &System, _: &Call) -> Result<Output> {
        let at = self.date_time.in_zone(&zones::named(self.from_time_zone.as_deref())?)?;
        let there = at.timestamp().to_zoned_datetime(zones::named(Some(&self.to_time_zone))?);
        Output::json(&noted(zones::described(&there), &self.date_time, at.time_zone()))
    }
}

/// Says so when the clocks change at that very time.
fn noted(mut answer: Value, given: &Moment, zone: &TimeZone) -> Value {
    let note = match given.wall_clock().map(|reading| zone.to_ambiguous_timestamp(reading).offset()) {
        Some(AmbiguousOffset::Gap { .. }) => "The clocks skip that time, so it was moved forward by the change.",
        Some(AmbiguousOffset::Fold { .. }) => {
            "That time comes twice. This is the first; give an offset for the second."
        }
        _ => return answer,
    };
    answer["note"] = note.into();
    answer
}
