//! Locks on target keys. A set is taken all at once, so two requests cannot deadlock.

use std::collections::HashSet;

use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Default)]
pub(super) struct Locks {
    held: Mutex<HashSet<String>>,
    released: Notify,
}

pub(super) struct Locked<'a> {
    locks: &'a Locks,
    keys: Vec<String>,
}

impl Locks {
    pub async fn acquire(&self, keys: Vec<String>) -> Locked<'_> {
        loop {
            // This is created before the keys are tried, so that a release in between is not missed.
            let released = self.released.notified();
            if self.try_take(&keys) {
                return Locked { locks: self, keys };
            }
            released.await;
        }
    }

    fn try_take(&self, keys: &[String]) -> bool {
        let mut held = self.held.lock();
        let free = keys.iter().all(|key| !held.contains(key));
        if free {
            held.extend(keys.iter().cloned());
        }
        free
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        let mut held = self.locks.held.lock();
        for key in &self.keys {
            held.remove(key);
        }
        self.locks.released.notify_waiters();
    }
}
