//! How the link to Telegram stands, for Connections and `salver doctor`.

use std::collections::BTreeMap;

use salver_core::events::Event;

use crate::{ID, Telegram};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Receiving,
    Sending,
    /// Sending to the person with this id.
    Person(i64),
}

#[derive(Clone, Default, PartialEq)]
pub struct Health {
    /// The bot's, once Telegram has given it.
    pub username: Option<String>,
    pub problems: BTreeMap<Part, String>,
}

impl Health {
    pub fn problem(&self) -> Option<String> {
        self.problems.get(&Part::Receiving).or(self.problems.get(&Part::Sending)).cloned()
    }
}

impl Telegram {
    pub fn health(&self) -> Health {
        self.state.health.lock().clone()
    }

    pub fn change_health(&self, change: impl FnOnce(&mut Health)) {
        let mut health = self.state.health.lock();
        let before = health.clone();
        change(&mut health);
        if *health != before {
            self.announce();
        }
    }

    /// `None` says that the part works.
    pub fn report(&self, part: Part, problem: Option<&str>) {
        self.change_health(|health| match problem {
            Some(problem) => {
                if health.problems.insert(part, problem.to_owned()).is_none() {
                    tracing::warn!("Telegram: {problem}");
                }
            }
            None => drop(health.problems.remove(&part)),
        });
    }

    pub fn announce(&self) {
        self.services.events.emit(Event::Data { server: ID.into() });
    }
}
