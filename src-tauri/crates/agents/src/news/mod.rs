//! Finding what is new for an agent.
//!
//! An agent has a cursor in each feed that it waits on. A cursor passes an item only when a real run that was told of
//! the item has succeeded.

mod wake;

use rusqlite::Connection;
use salver_core::caller::Caller;
use salver_core::feed::{Interest, Topic};
use salver_core::server::Readiness;
use salver_core::trust::Senders;
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

pub(crate) use self::wake::NewsWatch;
use crate::file::{Agent, When};
use crate::store::{cursors, runs};
use crate::{Agents, Run, RunStatus};

/// The most items that one run is given from one feed.
const LARGEST_BATCH: usize = 50;

/// The news of one kind that a run was given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunNews {
    pub server: String,
    /// The kind of news, in words.
    pub what: String,
    #[ts(type = "Record<string, unknown>[]")]
    pub items: Vec<Value>,
    /// How many more items are left for later runs.
    pub remaining: usize,
    pub is_outside_text: bool,
}

impl RunNews {
    /// The id of each item, which stays the same when the item is edited.
    fn item_ids(&self, topics: &[Topic]) -> Vec<&Value> {
        let key = topics.iter().find(|topic| topic.server == self.server).map(|topic| topic.item_key);
        self.items.iter().map(|item| key.and_then(|key| item.get(key)).unwrap_or(item)).collect()
    }
}

/// A move of one cursor that has not been saved yet.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CursorMove {
    /// See [`When::key`].
    key: String,
    from: Option<Value>,
    to: Value,
    /// Whether there are items between `from` and `to`. If so, a run must be told of them before the move is saved.
    passes_news: bool,
}

impl CursorMove {
    pub fn save(&self, db: &Connection, agent_id: &str) -> Result<()> {
        cursors::advance(db, agent_id, &self.key, self.from.as_ref(), &self.to)
    }

    /// Whether the cursor has moved since the feed was read.
    fn is_outdated(&self, db: &Connection, agent_id: &str) -> Result<bool> {
        Ok(cursors::get(db, agent_id, &self.key)? != self.from)
    }
}

/// What all of an agent's feeds have for it.
#[derive(Default)]
pub(crate) struct Gathered {
    /// Kinds that have no items are left out.
    pub news: Vec<RunNews>,
    pub cursor_moves: Vec<CursorMove>,
    /// Why a feed could not be read. The news of the others is still given.
    pub problem: Option<String>,
    /// The regular runs since the last successful one, newest first.
    unsuccessful_runs: Vec<Run>,
}

impl Agents {
    /// Reads the agent's feeds, and moves no cursor.
    pub(crate) async fn gather_news(&self, agent: &Agent) -> Result<Gathered> {
        let id = agent.id.clone();
        let latest =
            format!("agent_id = ? AND {} AND ended_at IS NOT NULL ORDER BY seq DESC LIMIT 7", runs::IS_REGULAR);
        let latest = self.services.db.read(move |db| runs::select(db, &latest, [id])).await?;
        let unsuccessful_runs: Vec<_> =
            latest.into_iter().take_while(|run| run.status != RunStatus::Succeeded).collect();
        // Each partial run halves the batch. Otherwise one that is too large for a run would be given again for ever.
        let partial_runs = unsuccessful_runs.iter().filter(|run| run.status == RunStatus::Partial).count();
        let batch = (LARGEST_BATCH >> partial_runs).max(1);

        let mut gathered = Gathered { unsuccessful_runs, ..Gathered::default() };
        for when in &agent.when {
            match self.read_feed(agent, when, batch).await {
                Ok((news, cursor_move)) => {
                    if cursor_move.from.as_ref() != Some(&cursor_move.to) {
                        gathered.cursor_moves.push(cursor_move);
                    }
                    if !news.items.is_empty() {
                        gathered.news.push(news);
                    }
                }
                Err(error) => gathered.problem = Some(format!("Salver cannot look for {}. {error}", when.in_words())),
            }
        }
        Ok(gathered)
    }

    /// Deletes the agent's cursors for any other news than `kept`, and what the feeds have stored for them.
    pub(crate) async fn keep_only_cursors(&self, agent_id: &str, kept: &[When]) -> Result<()> {
        let (id, keys) = (agent_id.to_owned(), kept.iter().map(When::key).collect::<Vec<_>>());
        self.services.db.write(move |db| cursors::keep_only(db, &id, &keys)).await?;
        for topic in &self.vocabulary.topics {
            let Some(feed) = self.gate.catalog.server(topic.server).ok().and_then(|it| it.server.feed()) else {
                continue;
            };
            let patterns = kept.iter().filter(|when| when.server() == topic.server).map(|when| when.pattern().into());
            let patterns: Vec<String> = patterns.collect();
            feed.keep_only(&Caller::agent(agent_id), &patterns).await?;
        }
        Ok(())
    }

    async fn read_feed(&self, agent: &Agent, when: &When, most: usize) -> Result<(RunNews, CursorMove)> {
        let listed = self.gate.catalog.server(when.server())?;
        let feed = match (listed.server.feed(), listed.readiness(&self.services.settings.current())) {
            (Some(feed), Readiness::Ready) => feed,
            _ => return Err(Error::new(Code::NotSetUp, format!("{} is not set up, or is off.", listed.about.title))),
        };
        let (id, key) = (agent.id.clone(), when.key());
        let from = self.services.db.read(move |db| cursors::get(db, &id, &key)).await?;
        let interest =
            Interest { watcher: Caller::agent(&agent.id), pattern: when.pattern().into(), cursor: from.clone(), most };
        let mut found = feed.since(interest.clone()).await?;
        // Only the feed can make a cursor, so it is asked again for fewer items.
        while agent.per_sender
            && let most = count_of_first_sender(&found.items, |item| feed.senders(std::slice::from_ref(item)))
            && most < found.items.len()
        {
            found = feed.since(Interest { most, ..interest.clone() }).await?;
        }
        let news = RunNews {
            server: when.server().into(),
            what: when.in_words(),
            is_outside_text: feed.holds_outside_text(&found).await,
            items: found.items,
            remaining: found.remaining,
        };
        let cursor_move = CursorMove { key: when.key(), from, to: found.cursor, passes_news: !news.items.is_empty() };
        Ok((news, cursor_move))
    }
}

/// How many items at the start came from the same sender. One without a single sender stands alone. If the items are
/// not messages, it is all of them.
fn count_of_first_sender(items: &[Value], senders_of: impl Fn(&Value) -> Option<Vec<String>>) -> usize {
    let Some(first) = items.first().and_then(&senders_of).map(Senders::new) else { return items.len() };
    let is_same = |item: &&Value| first.include(Senders::new(senders_of(item).unwrap_or_default()).only_one());
    items.iter().take_while(is_same).count().max(1)
}
