//! A server's news since a cursor. The agent that waits for news keeps the cursor.

use async_trait::async_trait;
use serde_json::Value;

use crate::Result;
use crate::approvals::{Request, store};
use crate::caller::Caller;
use crate::clock::Millis;
use crate::db::Db;
use crate::tool::Target;

/// A kind of news that an agent can wait for.
#[derive(Debug, Clone, Copy)]
pub struct Topic {
    /// Its name under `when` in an agent's file, such as `new_mail`.
    pub name: &'static str,
    /// The server whose [`Feed`] has it.
    pub server: &'static str,
    /// The topic in words for people, such as "new mail". If the agent gives a pattern, "in" and the pattern are
    /// appended.
    pub words: &'static str,
    /// The field that identifies an item of this news.
    pub item_key: &'static str,
    /// Set when the agent must say which things it waits for.
    pub pattern: Option<Pattern>,
}

#[derive(Debug, Clone, Copy)]
pub struct Pattern {
    pub example: &'static str,
    /// Turns what a person typed into [`Interest::pattern`].
    pub read: fn(&str) -> Result<String>,
}

#[derive(Debug, Clone)]
pub struct Interest {
    /// The caller that waits for the news. Its own changes are not reported to it as news.
    pub watcher: Caller,
    /// Selects the things to report, if the feed's topic takes a pattern.
    pub pattern: String,
    /// Where the watcher left off. With `None`, the feed reports no items and returns a cursor for the present moment.
    pub cursor: Option<Value>,
    pub most: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct News {
    /// The new items, oldest first, in the form in which a model is given them.
    pub items: Vec<Value>,
    /// How many further items did not fit in `items`.
    pub remaining: usize,
    /// A cursor that has passed `items`, but none of the remaining ones. It is stored, so later versions must still
    /// read it.
    pub cursor: Value,
}

/// A source of news. Its server emits [`Event::Data`](crate::events::Event::Data) when there may be something new.
#[async_trait]
pub trait Feed: Send + Sync {
    async fn holds_outside_text(&self, news: &News) -> bool;

    async fn since(&self, interest: Interest) -> Result<News>;

    /// For a feed of messages, the addresses that these items of its news came from.
    fn senders(&self, _items: &[Value]) -> Option<Vec<String>> {
        None
    }

    /// The watcher's cursors for all but these patterns are gone, so what only they refer to can go too.
    async fn keep_only(&self, _watcher: &Caller, _patterns: &[String]) -> Result<()> {
        Ok(())
    }
}

/// A change that a watcher has made, or may have.
pub struct OwnChange {
    /// The idempotency key that its tool was given.
    pub key: String,
    pub at: Millis,
    pub targets: Vec<Target>,
    /// The subject of the change's preview.
    pub subject: String,
    pub is_undone: bool,
    pub undo: Option<Value>,
}

impl Interest {
    /// Returns the watcher's latest changes, newest first. If `tool` or `target` is given, only the changes that match
    /// are returned.
    pub async fn own_changes(
        &self,
        db: &Db,
        tool: Option<&'static str>,
        target: Option<String>,
    ) -> Result<Vec<OwnChange>> {
        let which = match target {
            Some(_) => "id IN (SELECT request_id FROM request_targets WHERE key = ?3) AND +caller_id = ?1",
            None => "?3 IS NULL AND caller_id = ?1",
        };
        let condition = format!(
            "{which} AND (?2 IS NULL OR tool = ?2) AND +state IN ('applying', 'applied', 'unknown')
             ORDER BY seq DESC LIMIT 200"
        );
        let wanted = (self.watcher.id.clone(), tool, target);
        let own = |db: &rusqlite::Connection, request: Request| {
            Ok(OwnChange {
                is_undone: store::is_undone(db, &request.id)?,
                key: request.id,
                at: request.decided_at.unwrap_or(request.created_at),
                targets: request.stored.plan.targets,
                subject: request.stored.plan.preview.subject,
                undo: request.undo,
            })
        };
        db.read(move |db| store::select(db, &condition, wanted)?.into_iter().map(|request| own(db, request)).collect())
            .await
    }
}
