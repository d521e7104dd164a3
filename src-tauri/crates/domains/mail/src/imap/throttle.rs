//! Leaving a server alone for as long as it asks. Each command that is sent meanwhile makes the wait longer.

use std::time::{Duration, SystemTime};

use salver_remote::{Fault, FaultKind};

const USUAL_PAUSE: Duration = Duration::from_secs(5 * 60);
/// Gmail lifts its block after an hour at the earliest, and a day at the latest.
const GMAIL_PAUSE: Duration = Duration::from_secs(60 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone)]
pub(super) struct Throttle {
    /// By the wall clock, which goes on while a laptop sleeps.
    began: SystemTime,
    pause: Duration,
    words: String,
}

impl Throttle {
    /// If that is what a refusal's words are about.
    pub fn of(words: &str) -> Option<Self> {
        Some(Self { began: SystemTime::now(), pause: pause_asked_for(words)?, words: words.to_owned() })
    }

    /// `None` once the pause is over.
    pub fn fault(&self, server: &str) -> Option<Fault> {
        let left = self.pause.checked_sub(self.began.elapsed().ok()?)?;
        let minutes = left.as_secs() / 60 + 1;
        let message = format!("{server} is limiting this account, so Salver leaves it alone for {minutes} min.");
        Some(Fault::said(FaultKind::Busy, &message, &self.words))
    }
}

fn pause_asked_for(words: &str) -> Option<Duration> {
    let words = words.to_lowercase();
    let named = words.split_once("backoff time:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    if let Some(milliseconds) = named {
        Some(Duration::from_millis(milliseconds).min(LONGEST_PAUSE))
    } else if words.contains("bandwidth limit") {
        Some(GMAIL_PAUSE)
    } else {
        ["is throttled", "[throttled]", "rate limit"].iter().any(|sign| words.contains(sign)).then_some(USUAL_PAUSE)
    }
}

#[test]
fn a_pause_is_read_from_each_providers_words() {
    let seconds = |words| pause_asked_for(words).map(|pause| pause.as_secs());
    assert_eq!(seconds("BAD Request is throttled. Suggested Backoff Time: 99961 milliseconds"), Some(99));
    assert_eq!(seconds("NO [OVERQUOTA] Account exceeded command or bandwidth limits. (Failure)"), Some(3600));
    assert_eq!(seconds("NO [LIMIT] Rate limit hit."), Some(300));
    assert_eq!(seconds("NO [OVERQUOTA] Quota exceeded (mailbox for user is full)"), None);
}
