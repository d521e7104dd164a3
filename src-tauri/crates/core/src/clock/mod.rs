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

/// How long the host must run on after a jump of the clock before anything is deleted for it.
const PROBATION: Millis = 3 * DAY;
pub(crate) const SAVED_EVERY: Millis = 5 * MINUTE;
/// Years of sleeping and waking. What is older than the first is aged by its stamp.
const MOST_SPANS: i64 = 10_000;

#[derive(Clone)]
pub struct Clock(Arc<Hands>);

struct Hands {
    /// The wall clock, and a steady one that cannot be set.
    read: Box<dyn Fn() -> (Timestamp, Millis) + Send + Sync>,
    history: Mutex<History>,
    /// The latest span as it was last saved.
    saved: Mutex<Option<Span>>,
}

impl Clock {
    pub fn system() -> Self {
        let start = Instant::now();
        Self::reading(move || (Timestamp::now(), start.elapsed().as_millis() as Millis))
    }

    /// One whose every step forward is time that has passed.
    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self::reading(move || {
            let now = now();
            (now, now.as_millisecond())
        })
    }

    fn reading(read: impl Fn() -> (Timestamp, Millis) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Hands { read: Box::new(read), history: Mutex::default(), saved: Mutex::default() }))
    }

    pub fn now(&self) -> Timestamp {
        self.look().0
    }

    pub fn millis(&self) -> Millis {
        self.now().as_millisecond()
    }

    /// Every reading joins the history, so no record has a stamp that the history does not know.
    fn look(&self) -> (Timestamp, MutexGuard<'_, History>) {
        let mut history = self.0.history.lock();
        let (wall, steady) = (self.0.read)();
        history.observe(wall.as_millisecond(), steady);
        (wall, history)
    }

    /// What anything that deletes by age must go by.
    pub fn ages(&self) -> Ages {
        self.ages_after(PROBATION)
    }

    /// With another time for which a jump must have stood.
    pub(crate) fn ages_after(&self, probation: Millis) -> Ages {
        self.look().1.ages(probation)
    }

    /// Store it beside a stamp that will need [`Clock::corrected`].
    pub fn span(&self) -> i64 {
        self.look().1.latest_seq()
    }

    /// For "everything since then": a stamp of a clock that has proved wrong becomes the earliest that it can have been.
    pub fn corrected(&self, stamp: Millis, span: i64) -> Millis {
        let (now, history) = self.look();
        history.corrected(stamp, span).min(now.as_millisecond())
    }

    pub(crate) async fn load_history(&self, db: &Db) -> Result<()> {
        let read = |row: &rusqlite::Row| Ok(Span { seq: row.get(0)?, first_at: row.get(1)?, last_at: row.get(2)? });
        let spans = db.read(move |db| rows(db, "SELECT * FROM clock_spans ORDER BY seq", [], read)).await?;
        *self.0.saved.lock() = spans.last().copied();
        *self.0.history.lock() = History::of(spans);
        Ok(())
    }

    /// Does nothing until the clock has jumped, or has run on for `interval`.
    pub(crate) fn save_history(&self, db: &Db, interval: Millis) {
        let (_, history) = self.look();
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
        let hands = self.0.clone();
        db.record(save, move || *hands.saved.lock() = Some(latest));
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
