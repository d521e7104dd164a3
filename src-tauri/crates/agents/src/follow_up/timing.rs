//! When a follow-up starts. It waits a little where the owner is likely to decide more, so that one run hears it all.

use salver_core::approvals::State;
use salver_core::clock::{HOUR, MINUTE, Millis};

use crate::RunStatus;
use crate::store::follow_ups::{Owed, Untold};

/// How long an outcome waits for the other cards of its run. One card that is left lying must not hold up the rest.
const WAIT_FOR_THE_REST: Millis = 10 * MINUTE;

pub(super) fn due_at(untold: &Untold, owed: &Owed, debounce: Millis, now: Millis) -> Millis {
    // Times after `now` were given by a wrong clock, and do not count.
    let last_of = |untold: &Untold| {
        untold.outcomes.iter().filter_map(|outcome| outcome.finished_at).filter(|at| *at <= now).max().unwrap_or(0)
    };
    // The card of a stale or failed request offers a fresh preview, which takes its place.
    let may_be_refreshed = untold.outcomes.iter().any(|outcome| matches!(outcome.state, State::Stale | State::Failed));
    let settled_at = if untold.has_open_requests {
        last_of(untold) + WAIT_FOR_THE_REST
    } else if owed.has_open_requests || may_be_refreshed {
        owed.untold.iter().map(last_of).max().unwrap_or(0) + debounce
    } else {
        0
    };
    settled_at.max(retry_at(owed, now))
}

/// A follow-up that could not do its work is tried again after a minute, then after two, and so on up to an hour. If
/// it was only that Salver stopped once, there is no wait.
fn retry_at(owed: &Owed, now: Millis) -> Millis {
    match &owed.failed_attempts[..] {
        [] => 0,
        [only] if only.status == RunStatus::Interrupted => 0,
        [last, earlier @ ..] => {
            last.ended_at.filter(|at| *at <= now).unwrap_or(0) + (MINUTE << earlier.len()).min(HOUR)
        }
    }
}

/// The words fit after "It starts".
pub(super) fn in_words(owed: &Owed) -> &'static str {
    if !owed.failed_attempts.is_empty() {
        "again within the hour, because the last one could not finish"
    } else if owed.untold.iter().all(|untold| untold.has_open_requests) {
        "once you have decided the other cards of that run, or ten minutes after your last decision"
    } else {
        "shortly"
    }
}

#[test]
fn a_follow_up_waits_only_for_what_may_still_come() {
    use salver_core::approvals::decisions::Decision;

    use crate::Run;

    const NOW: Millis = 100 * HOUR;
    let wait = |state, at, (in_its_run, in_any_run), attempts: &[RunStatus]| {
        let outcome = Decision {
            approval_id: String::new(),
            chain_id: String::new(),
            state,
            finished_at: Some(at),
            is_delivered: false,
        };
        let untold = Untold { run: Run::default(), outcomes: vec![outcome], has_open_requests: in_its_run };
        let attempt = |status: &RunStatus| Run { status: *status, ended_at: Some(NOW), ..Run::default() };
        let failed_attempts = attempts.iter().map(attempt).collect();
        let owed = Owed { untold: vec![untold.clone()], has_open_requests: in_any_run, failed_attempts };
        (due_at(&untold, &owed, 10_000, NOW) - NOW).max(0)
    };
    let none_open = (false, false);
    assert_eq!(wait(State::Applied, NOW, none_open, &[]), 0);
    assert_eq!(wait(State::Stale, NOW, none_open, &[]), 10_000);
    assert_eq!(wait(State::Denied, NOW, (false, true), &[]), 10_000);
    assert_eq!(wait(State::Applied, NOW - MINUTE, (true, true), &[]), 9 * MINUTE);
    assert_eq!(wait(State::Applied, NOW + HOUR, (true, true), &[]), 0);
    assert_eq!(wait(State::Applied, NOW, none_open, &[RunStatus::Interrupted]), 0);
    assert_eq!(wait(State::Applied, NOW, none_open, &[RunStatus::Interrupted; 2]), 2 * MINUTE);
    assert_eq!(wait(State::Applied, NOW, none_open, &[RunStatus::Failed]), MINUTE);
    assert_eq!(wait(State::Applied, NOW, none_open, &[RunStatus::Failed; 7]), HOUR);
}
