//! When to announce requests: each one once, and those that arrive together as one.

use std::time::{Duration, Instant};

use crate::waiting::Waiting;

/// A burst has ended when nothing arrived for this long.
const QUIET: Duration = Duration::from_millis(700);
/// A burst that goes on is announced all the same.
const LONGEST: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Burst {
    seen: Vec<Waiting>,
    unannounced: Vec<Waiting>,
    /// When the first and the last of those arrived.
    span: Option<(Instant, Instant)>,
}

impl Burst {
    /// Takes everything that is waiting now.
    pub fn observe(&mut self, waiting: &[Waiting], now: Instant) {
        self.unannounced.retain(|request| waiting.contains(request));
        for arrived in waiting.iter().filter(|request| !self.seen.contains(request)) {
            self.unannounced.push(arrived.clone());
            self.span = Some((self.span.map_or(now, |(first, _)| first), now));
        }
        self.seen = waiting.to_vec();
    }

    pub fn due_at(&self) -> Option<Instant> {
        self.span.map(|(first, last)| (last + QUIET).min(first + LONGEST))
    }

    /// What to announce now, which is often nothing.
    pub fn take_due(&mut self, now: Instant) -> Vec<Waiting> {
        if self.due_at().is_none_or(|due| now < due) {
            return Vec::new();
        }
        self.span = None;
        std::mem::take(&mut self.unannounced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is a time in milliseconds, the ids that are waiting then, and those that are announced then.
    fn check(steps: &[(u64, &str, &str)]) {
        let (start, mut burst) = (Instant::now(), Burst::default());
        for &(millis, ids, expected) in steps {
            let now = start + Duration::from_millis(millis);
            let request = |id: char| Waiting { id: id.into(), ..Waiting::default() };
            burst.observe(&ids.chars().map(request).collect::<Vec<_>>(), now);
            let announced: String = burst.take_due(now).into_iter().map(|request| request.id).collect();
            assert_eq!(announced, expected, "at {millis} ms");
        }
    }

    #[test]
    fn requests_that_arrive_together_are_announced_together_and_once() {
        check(&[(0, "a", ""), (500, "ab", ""), (1000, "ab", ""), (1200, "ab", "ab"), (9000, "ab", "")]);
        check(&[(0, "a", ""), (700, "a", "a"), (6000, "ab", ""), (6700, "ab", "b")]);
    }

    #[test]
    fn a_request_that_was_decided_meanwhile_is_not_announced() {
        check(&[(0, "ab", ""), (300, "b", ""), (700, "b", "b")]);
    }

    #[test]
    fn a_burst_that_goes_on_is_announced() {
        let mut steps: Vec<_> = (0..10).map(|step| (step * 500, &"abcdefghijk"[..=step as usize], "")).collect();
        steps.push((5000, "abcdefghijk", "abcdefghijk"));
        check(&steps);
    }
}
