//! What happened, pushed to the window, the tray and connected clients. Events name things; readers fetch the rest.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use ts_rs::TS;

use crate::clock::Millis;
use crate::request_state::State;

const KEPT: usize = 2048;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    /// Events were missed: fetch everything again.
    Reset,
    /// A call began, ended or changed state.
    Call {
        id: String,
        chain_id: String,
    },
    /// Something changed that belongs to a chain and is not a call, such as a model's words.
    Chain {
        chain_id: String,
    },
    /// A request that asks the owner arrived or changed state.
    Approval {
        id: String,
        state: State,
    },
    /// The first running call began, or the last one ended.
    Busy {
        busy: bool,
    },
    /// Servers or their tools changed.
    Catalog,
    Clients,
    Rules,
    Settings,
    /// A server's own data changed.
    Data {
        server: String,
    },
    /// A notification for the desktop to show.
    Notification {
        title: String,
        body: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Numbered {
    pub seq: u64,
    pub event: Event,
}

#[derive(Clone)]
pub struct Events {
    recent: Arc<Mutex<VecDeque<Numbered>>>,
    latest: watch::Sender<u64>,
}

impl Events {
    /// Numbers start from the clock, so that a number from an earlier run is always too old to resume from.
    pub fn new(now: Millis) -> Self {
        Self { recent: Arc::default(), latest: watch::Sender::new(now.unsigned_abs() * 1000) }
    }

    pub fn emit(&self, event: Event) {
        let mut recent = self.recent.lock();
        let seq = self.latest() + 1;
        if recent.len() == KEPT {
            recent.pop_front();
        }
        recent.push_back(Numbered { seq, event });
        self.latest.send_replace(seq);
    }

    pub fn latest(&self) -> u64 {
        *self.latest.borrow()
    }

    /// Subscribes to the events whose numbers are above `after`. With `None`, only future events are delivered.
    pub fn subscribe(&self, after: Option<u64>) -> Subscription {
        Subscription { events: self.clone(), seen: after.unwrap_or(self.latest()), wake: self.latest.subscribe() }
    }
}

pub struct Subscription {
    events: Events,
    seen: u64,
    wake: watch::Receiver<u64>,
}

impl Subscription {
    /// The next event. A reader that fell too far behind gets [`Event::Reset`]. Safe to cancel.
    pub async fn next(&mut self) -> Numbered {
        loop {
            self.wake.mark_unchanged();
            if let Some(next) = self.waiting() {
                self.seen = next.seq;
                return next;
            }
            let _ = self.wake.changed().await;
        }
    }

    fn waiting(&self) -> Option<Numbered> {
        let recent = self.events.recent.lock();
        let latest = self.events.latest();
        if self.seen == latest {
            return None;
        }
        let behind = latest.checked_sub(self.seen).and_then(|behind| usize::try_from(behind).ok());
        let kept = behind.and_then(|behind| recent.get(recent.len().checked_sub(behind)?));
        Some(kept.cloned().unwrap_or(Numbered { seq: latest, event: Event::Reset }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_reader_resumes_or_is_told_to_reset() {
        let events = Events::new(1);
        events.emit(Event::Catalog);
        let mark = events.latest();
        events.emit(Event::Clients);
        events.emit(Event::Settings);

        let mut resumed = events.subscribe(Some(mark));
        assert_eq!(resumed.next().await.event, Event::Clients);
        assert_eq!(resumed.next().await.event, Event::Settings);
        for foreign in [3, u64::MAX] {
            assert_eq!(events.subscribe(Some(foreign)).next().await, Numbered { seq: mark + 2, event: Event::Reset });
        }
    }
}
