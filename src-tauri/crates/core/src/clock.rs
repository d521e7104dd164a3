//! Time is passed in, so that tests can move it.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Milliseconds since the Unix epoch: how instants are stored, and sent to the window.
pub type Millis = i64;

pub const MINUTE: Millis = 60_000;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl Clock {
    pub fn system() -> Self {
        Self::new(Timestamp::now)
    }

    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub fn now(&self) -> Timestamp {
        (self.0)()
    }

    pub fn millis(&self) -> Millis {
        self.now().as_millisecond()
    }
}

/// RFC 3339 to the second with this machine's offset, so that something of the 27th does not read as of the 26th.
pub fn local_instant(at: Millis) -> String {
    let zoned = Timestamp::from_millisecond(at).map(|instant| instant.to_zoned_datetime(TimeZone::system()));
    zoned.map_or_else(|_| rfc3339(at), |zoned| zoned.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string())
}

/// RFC 3339 in UTC, to the second.
pub fn rfc3339(at: Millis) -> String {
    Timestamp::from_second(at.div_euclid(1000)).map_or_else(|_| at.to_string(), |instant| instant.to_string())
}
