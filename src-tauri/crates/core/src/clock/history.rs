//! The history of the wall clock, from which the least possible age of a timestamp follows.
//!
//! A span is a period in which the wall clock kept pace with the monotonic ("steady") clock. Between two spans it
//! jumped, because the machine slept, the host was stopped, or the clock was set. These cannot be told apart at the
//! time, so running time always counts towards an age, while a jump counts only once it has lasted for a while.

use super::{MINUTE, Millis, SAVED_EVERY};

/// The wall clock counts as having jumped only when it departs from the steady clock by more than this.
const TOLERANCE: Millis = MINUTE;
/// A crash loses the unsaved end of the last span, so a timestamp up to this much later still belongs to that span.
const SLACK: Millis = SAVED_EVERY + MINUTE;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Span {
    pub seq: i64,
    pub first_at: Millis,
    pub last_at: Millis,
}

impl Span {
    fn length(&self) -> Millis {
        self.last_at - self.first_at
    }

    fn holds(&self, stamp: Millis) -> bool {
        (self.first_at - TOLERANCE..=self.last_at + SLACK).contains(&stamp)
    }
}

#[derive(Default)]
pub(super) struct History {
    /// Oldest first.
    pub spans: Vec<Span>,
    /// The latest readings of the wall clock and the steady clock in this process.
    latest: Option<(Millis, Millis)>,
}

impl History {
    pub fn of(spans: Vec<Span>) -> Self {
        Self { spans, latest: None }
    }

    pub fn observe(&mut self, wall: Millis, steady: Millis) {
        let before = self.latest.replace((wall, steady));
        if let Some(span) = self.spans.last_mut() {
            let expected = before.map_or(span.last_at, |(then, steady_then)| then + (steady - steady_then).max(0));
            if (wall - expected).abs() <= TOLERANCE {
                span.first_at = span.first_at.min(wall);
                span.last_at = span.last_at.max(wall);
                return;
            }
            span.last_at = span.last_at.max(expected);
        }
        self.spans.push(Span { seq: self.latest_seq() + 1, first_at: wall, last_at: wall });
    }

    pub fn latest_seq(&self) -> i64 {
        self.spans.last().map_or(0, |span| span.seq)
    }

    /// Returns each span's "lead": the wall clock at its end, minus all the running time up to then. Sleeping and
    /// stopping only ever raise the lead, so a fall means that the clock was set back.
    fn leads(&self) -> Vec<Millis> {
        let mut running = 0;
        let lead = |span: &Span| {
            running += span.length();
            span.last_at - running
        };
        self.spans.iter().map(lead).collect()
    }

    /// A jump forward counts towards an age only once the host has run for `probation` after it, and the clock has not
    /// been set back again.
    pub fn ages(&self, probation: Millis) -> Ages {
        let mut running_since: Millis = self.spans.iter().map(Span::length).sum();
        let mut spans = Vec::with_capacity(self.spans.len());
        for (span, lead) in self.spans.iter().zip(self.leads()) {
            running_since -= span.length();
            spans.push((*span, lead, running_since));
        }
        let recent = spans.iter().filter(|(.., running_since)| *running_since < probation);
        // The lowest lead of the recent spans leaves out every jump forward that has not lasted long enough.
        let trusted_lead = recent.map(|(_, lead, _)| *lead).min().unwrap_or_default();
        // A record that was dated by a clock that had been set back is no older than the records before it.
        let mut highest = Millis::MIN;
        let aged = |(span, lead, running_since): (Span, Millis, Millis)| {
            // Even when the clock is right, the leads of two spans differ slightly, because of rounding and drift.
            if lead <= trusted_lead + TOLERANCE {
                highest = highest.max(lead);
            }
            (span, running_since + (trusted_lead - highest.max(lead)).max(0))
        };
        Ages(spans.into_iter().map(aged).collect())
    }

    /// Converts `stamp`, which was taken in span `seq` or earlier, to the earliest time that it can have been by the
    /// clock as it is set now.
    pub fn corrected(&self, stamp: Millis, seq: i64) -> Millis {
        let Some(own) = self.spans.iter().rposition(|span| span.seq <= seq && span.holds(stamp)) else { return stamp };
        let (leads, right) = (self.leads(), self.right_spans());
        let lead = match right.iter().rfind(|index| **index <= own) {
            Some(before) => leads[*before],
            None => right.first().map_or(leads[own], |after| leads[*after].min(leads[own])),
        };
        stamp - leads[own] + lead
    }

    /// The indexes of the spans in which the clock was right. Where the clock went back, one side of the jump was
    /// wrong. That is taken to be the shorter side, except that the present is always taken to be right.
    fn right_spans(&self) -> Vec<usize> {
        let (leads, mut right) = (self.leads(), Vec::<usize>::new());
        for (index, span) in self.spans.iter().enumerate() {
            let agreeing = right.partition_point(|earlier| leads[*earlier] <= leads[index]);
            let contradicted: Millis = right[agreeing..].iter().map(|earlier| self.spans[*earlier].length()).sum();
            if contradicted <= span.length() || index + 1 == self.spans.len() {
                right.truncate(agreeing);
                right.push(index);
            }
        }
        right
    }
}

/// The least possible ages of records at one moment. It holds each span with the age of its end.
pub struct Ages(Vec<(Span, Millis)>);

impl Ages {
    pub fn of(&self, stamp: Millis) -> Millis {
        let own = self.0.iter().filter(|(span, _)| span.holds(stamp)).map(|(span, age)| age + span.last_at - stamp);
        let before_all = || self.0.first().map(|(span, age)| age + span.last_at - stamp.min(span.first_at));
        own.min().or_else(before_all).unwrap_or_default()
    }

    /// Every record with an earlier stamp than this is older than `age`.
    pub fn cutoff(&self, age: Millis) -> Millis {
        let young = self.0.iter().enumerate().filter(|(_, (_, own))| *own <= age);
        let earliest = young.map(|(index, (span, own))| {
            let stamp = span.last_at - (age - own);
            // The first span also stands for all that came before it.
            if index == 0 { stamp } else { stamp.max(span.first_at) }
        });
        earliest.min().unwrap_or(Millis::MIN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::{DAY, HOUR};

    const START: Millis = 20_000 * DAY;
    const YEAR: Millis = 365 * DAY;

    /// Each step is a jump of the wall clock, and then a time of running. Gives the stamp at the end of each.
    fn after(steps: &[(Millis, Millis)]) -> (History, Vec<Millis>) {
        let (mut history, mut wall, mut steady, mut stamps) = (History::default(), START, 0, Vec::new());
        for (jump, running) in steps {
            history.observe(wall + jump, steady);
            wall += jump + running;
            steady += running;
            history.observe(wall, steady);
            stamps.push(wall);
        }
        (history, stamps)
    }

    #[test]
    fn a_jump_that_is_taken_back_ages_nothing() {
        for jump in [2 * YEAR, -2 * YEAR] {
            let (history, stamps) = after(&[(0, DAY), (jump, HOUR), (-jump, 10 * DAY)]);
            let ages = history.ages(3 * DAY);
            assert_eq!([ages.of(stamps[0]), ages.of(stamps[1])], [10 * DAY + HOUR, 10 * DAY]);
            assert!(stamps.iter().all(|stamp| *stamp >= ages.cutoff(11 * DAY)));
            assert_eq!(ages.cutoff(DAY), stamps[2] - DAY);
        }
    }

    #[test]
    fn a_millisecond_of_rounding_between_right_spans_does_not_age_what_a_slow_clock_stamped() {
        // The clock comes back a millisecond short of, exactly at, or a millisecond past where it left off.
        for rounding in [-1, 0, 1] {
            let (history, stamps) = after(&[(0, DAY), (-2 * YEAR, HOUR), (2 * YEAR + rounding, 10 * DAY)]);
            let ages = history.ages(3 * DAY);
            assert!((ages.of(stamps[1]) - 10 * DAY).abs() <= 1, "{rounding}: {}", ages.of(stamps[1]));
            assert!(ages.cutoff(30 * DAY) <= stamps[1], "{rounding}");
        }
    }

    #[test]
    fn time_asleep_counts_once_it_has_stood_even_after_a_wrong_clock() {
        let nights = [(16 * HOUR, 8 * HOUR); 30];
        let (history, stamps) =
            after(&[&[(0, DAY), (YEAR, HOUR), (-YEAR, DAY), (60 * DAY, HOUR)], &nights[..]].concat());
        // The last eight nights are still on probation.
        assert_eq!(history.ages(3 * DAY).of(stamps[2]), 90 * DAY + HOUR - 8 * 16 * HOUR);

        let (history, stamps) = after(&[(0, DAY), (60 * DAY, 2 * DAY)]);
        assert!(history.ages(3 * DAY).cutoff(30 * DAY) < stamps[0]);
        assert!(history.ages(DAY).cutoff(30 * DAY) > stamps[0]);
    }

    #[test]
    fn only_a_stamp_of_a_wrong_clock_is_corrected() {
        for jump in [DAY, -2 * YEAR] {
            let (history, stamps) = after(&[(0, DAY), (jump, HOUR), (-jump, 2 * HOUR), (3 * DAY, HOUR)]);
            let corrected: Vec<_> = stamps.iter().zip(1..).map(|(stamp, seq)| history.corrected(*stamp, seq)).collect();
            assert_eq!(corrected, [stamps[0], stamps[0] + HOUR, stamps[2], stamps[3]]);
        }
    }
}
