//! How fast a caller may call.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::caller::Caller;
use crate::clock::Millis;
use crate::{Code, Error, Result};

/// A caller that has been idle may use this many seconds' worth of its allowance in one burst.
const BURST_SECONDS: f64 = 10.0;

/// For each caller, how many calls it has left and when that was counted.
#[derive(Default)]
pub(super) struct Throttle(Mutex<HashMap<String, (f64, Millis)>>);

impl Throttle {
    pub fn take(&self, caller: &Caller, per_second: u32, now: Millis) -> Result<()> {
        let (rate, mut all) = (f64::from(per_second), self.0.lock());
        let (left, then) = all.entry(caller.id.clone()).or_insert((f64::MAX, now));
        *left = (*left + (now - *then).max(0) as f64 / 1000.0 * rate).min(rate * BURST_SECONDS);
        *then = now;
        if *left < 1.0 && !caller.is_owner() {
            let message = format!("Too many calls: the limit is {per_second} a second. Nothing was done.");
            return Err(Error::new(Code::Unavailable, message).advise("Wait, then try again."));
        }
        *left -= 1.0;
        Ok(())
    }
}

#[test]
fn a_burst_is_let_through_and_then_the_rate() {
    let throttle = Throttle::default();
    let granted = |caller: Caller, now| (0..100).filter(|_| throttle.take(&caller, 4, now).is_ok()).count();
    assert_eq!([0, 500, 400, 60_000].map(|now| granted(Caller::stdio(), now)), [40, 2, 0, 40]);
    assert_eq!([granted(Caller::agent("a"), 60_000), granted(Caller::owner(), 60_000)], [40, 100]);
}
