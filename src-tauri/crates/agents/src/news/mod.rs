//! What is new for an agent. Its cursors move only when a real run succeeds, and only past what that run was told.

mod wake;

use rusqlite::Connection;
use salver_core::caller::Caller;
use salver_core::feed::{Interest, Topic};
use salver_core::gate::Gate;
use salver_core::server::Readiness;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

pub(crate) use self::wake::Vigil;
use crate::file::{Agent, When};
use crate::store::{cursors, runs};
use crate::{Agents, Run, RunStatus};

const MOST_AT_ONCE: usize = 50;

/// The news of one kind that a run was given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "RunNews")]
pub struct Told {
    pub server: String,
    /// Such as "new mail".
    pub what: String,
    #[ts(type = "Record<string, unknown>[]")]
    pub items: Vec<Value>,
    /// Left for later runs.
    pub remaining: usize,
    pub is_outside_text: bool,
}

impl Told {
    /// The id of each item, which stays the same when the item is edited.
    fn item_ids(&self, topics: &[Topic]) -> Vec<&Value> {
        let key = topics.iter().find(|topic| topic.server == self.server).map(|topic| topic.item_key);
        self.items.iter().map(|item| key.and_then(|key| item.get(key)).unwrap_or(item)).collect()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Advance {
    source: String,
    from: Option<Value>,
    to: Value,
}

impl Advance {
    pub fn make(&self, db: &Connection, agent_id: &str) -> Result<()> {
        cursors::advance(db, agent_id, &self.source, self.from.as_ref(), &self.to)
    }
}

#[derive(Default)]
pub(crate) struct Gathered {
    /// Only the kinds that have any.
    pub told: Vec<Told>,
    pub advances: Vec<Advance>,
    /// Why a kind could not be looked at. The others still count.
    pub problem: Option<String>,
    /// The latest real runs that did not succeed, newest first.
    pub setbacks: Vec<Run>,
}

impl Agents {
    /// Changes nothing.
    pub(crate) async fn gather(&self, gate: &Gate, agent: &Agent) -> Result<Gathered> {
        let (id, mut gathered) = (agent.id.clone(), Gathered::default());
        let latest = format!("agent_id = ? AND {} AND ended_at IS NOT NULL ORDER BY seq DESC LIMIT 7", runs::IS_REAL);
        let latest = self.services.db.read(move |db| runs::select(db, &latest, [id])).await?;
        gathered.setbacks = latest.into_iter().take_while(|run| run.status != RunStatus::Succeeded).collect();
        // A batch that is too much for one run would be given again for ever.
        let most =
            (MOST_AT_ONCE >> gathered.setbacks.iter().filter(|run| run.status == RunStatus::Partial).count()).max(1);
        for when in &agent.when {
            match self.gather_one(gate, &agent.id, when, most).await {
                Ok((told, advance)) => {
                    gathered.advances.extend((advance.from.as_ref() != Some(&advance.to)).then_some(advance));
                    gathered.told.extend((!told.items.is_empty()).then_some(told));
                }
                Err(error) => gathered.problem = Some(format!("Salver cannot look for {}. {error}", when.in_words())),
            }
        }
        Ok(gathered)
    }

    async fn gather_one(&self, gate: &Gate, agent_id: &str, when: &When, most: usize) -> Result<(Told, Advance)> {
        let listed = gate.catalog.server(when.server())?;
        let feed =
            listed.server.feed().filter(|_| listed.readiness(&self.services.settings.current()) == Readiness::Ready);
        let feed = feed
            .ok_or_else(|| Error::new(Code::NotSetUp, format!("{} is not set up, or is off.", listed.about.title)))?;
        let (id, source) = (agent_id.to_owned(), when.key());
        let from = self.services.db.read(move |db| cursors::get(db, &id, &source)).await?;
        let interest =
            Interest { watcher: Caller::agent(agent_id), pattern: when.pattern().into(), cursor: from.clone(), most };
        let news = feed.since(interest).await?;
        let told = Told {
            server: when.server().into(),
            what: when.in_words(),
            is_outside_text: feed.holds_outside_text(&news).await,
            items: news.items,
            remaining: news.remaining,
        };
        Ok((told, Advance { source: when.key(), from, to: news.cursor }))
    }
}
