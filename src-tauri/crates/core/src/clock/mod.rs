//! Time is passed in, so that tests can move it. The wall clock can be wrong, so ages come from its history.

mod history;

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use parking_lot::{Mutex, MutexGuard};

pub use self::history::Ages;
use self::history::{History, Span};
use crate::Result;
use crate::db::{Db, rows};

/// Milliseconds since the Unix epoch: how instants are stored, and sent to the window.
pub type Millis = i64;

pub const MINUTE: Millis = 60_000;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// How long the host must keep running after a jump of the clock before that jump can make anything old enough to
/// delete.
const PROBATION: Millis = 3 * DAY;
pub(crate) const SAVED_EVERY: Millis = 5 * MINUTE;
/// This is enough for years of sleeping and waking. A record from before the first span is aged by its timestamp.
const MOST_SPANS: i64 = 10_000;

#[derive(Clone)]
pub struct Clock(Arc<Shared>);

struct Shared {
    /// Reads the wall clock, and a monotonic clock that cannot be set.
    read: Box<dyn Fn() -> (Timestamp, Millis) + Send + Sync>,
    history: Mutex<History>,
    /// The latest span as it was last saved.
    saved: Mutex<Option<Span>>,
}

impl Clock {
    pub fn system() -> Self {
        let start = Instant::now();
        Self::with_source(move || (Timestamp::now(), start.elapsed().as_millis() as Millis))
    }

    /// Makes a clock for tests, whose every step forward counts as time that has really passed.
    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self::with_source(move || {
            let now = now();
            (now, now.as_millisecond())
        })
    }

    fn with_source(read: impl Fn() -> (Timestamp, Millis) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared { read: Box::new(read), history: Mutex::default(), saved: Mutex::default() }))
    }

    pub fn now(&self) -> Timestamp {
        self.read_and_record().0
    }

    pub fn millis(&self) -> Millis {
        self.now().as_millisecond()
    }

    /// Reads the clock and adds the reading to the history, so that the history covers every record's timestamp.
    fn read_and_record(&self) -> (Timestamp, MutexGuard<'_, History>) {
        let mut history = self.0.history.lock();
        let (wall, steady) = (self.0.read)();
        history.observe(wall.as_millisecond(), steady);
        (wall, history)
    }

    /// The ages of records. Anything that deletes by age must use these.
    pub fn ages(&self) -> Ages {
        self.ages_after(PROBATION)
    }

    /// As [`Clock::ages`], but a jump counts once it has lasted for `probation` instead of the usual time.
    pub(crate) fn ages_after(&self, probation: Millis) -> Ages {
        self.read_and_record().1.ages(probation)
    }

    /// The number of the current span. Store it beside a timestamp that will need [`Clock::corrected`].
    pub fn span(&self) -> i64 {
        self.read_and_record().1.latest_seq()
    }

    /// Corrects a timestamp that is used for "everything since then". If the clock has since proved wrong, this returns
    /// the earliest time that it can really have been.
    pub fn corrected(&self, stamp: Millis, span: i64) -> Millis {
        let (now, history) = self.read_and_record();
        history.corrected(stamp, span).min(now.as_millisecond())
    }

    pub(crate) async fn load_history(&self, db: &Db) -> Result<()> {
        let read = |row: &rusqlite::Row| Ok(Span { seq: row.get(0)?, first_at: row.get(1)?, last_at: row.get(2)? });
        let spans = db.read(move |db| rows(db, "SELECT * FROM clock_spans ORDER BY seq", [], read)).await?;
        *self.0.saved.lock() = spans.last().copied();
        *self.0.history.lock() = History::of(spans);
        Ok(())
    }

    /// Saves the history, but only if the clock has jumped, or has run for `interval`, since the last save.
    pub(crate) fn save_history(&self, db: &Db, interval: Millis) {
        let (_, history) = self.read_and_record();
        let (Some(latest), saved) = (history.spans.last().copied(), *self.0.saved.lock()) else { return };
        if saved.is_some_and(|saved| saved.seq == latest.seq && latest.last_at - saved.last_at < interval) {
            return;
        }
        let is_unsaved = |span: &&Span| saved.is_none_or(|saved| span.seq >= saved.seq);
        let unsaved: Vec<_> = history.spans.iter().rev().take_while(is_unsaved).copied().collect();
        let save = move |db: &rusqlite::Connection| {
            for Span { seq, first_at, last_at } in unsaved {
                db.execute("REPLACE INTO clock_spans VALUES (?, ?, ?)", (seq, first_at, last_at))?;
            }
            Ok(db.execute("DELETE FROM clock_spans WHERE seq <= ?", [latest.seq - MOST_SPANS]).map(drop)?)
        };
        let shared = self.0.clone();
        db.record(save, move || *shared.saved.lock() = Some(latest));
    }
}

/// RFC 3339 to the second with this machine's offset, so that the date is the one that the owner saw.
pub fn local_instant(at: Millis) -> String {
    let zoned = Timestamp::from_millisecond(at).map(|instant| instant.to_zoned_datetime(TimeZone::system()));
    zoned.map_or_else(|_| rfc3339(at), |zoned| zoned.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string())
}

/// RFC 3339 in UTC, to the second.
pub fn rfc3339(at: Millis) -> String {
    Timestamp::from_second(at.div_euclid(1000)).map_or_else(|_| at.to_string(), |instant| instant.to_string())
}
