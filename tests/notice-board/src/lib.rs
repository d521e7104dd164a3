//! A whole domain, as small as one can be: a board's notices, copied from a web address. It is never shipped.

mod account;

use std::sync::Arc;

use async_trait::async_trait;
use salver_core::db::{Schema, rows};
use salver_core::feed::{Feed, Interest, News, Topic};
use salver_core::server::{About, Server};
use salver_core::tool::{Call, Output, Query, Tool, Toolbox, Traits};
use salver_core::{Result, Services};
use salver_module::{Module, Parts};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const ID: &str = "notice-board";

pub const MODULE: Module = Module {
    schema: Some(Schema { owner: ID, steps: &["CREATE TABLE notices (id INTEGER PRIMARY KEY, text TEXT UNIQUE)"] }),
    sections: &[ID],
    topics: &[Topic { name: "new_notices", server: ID, words: "new notices", item_key: "id", pattern: None }],
    ..Module::new(|services, _| {
        let board = Board(services.clone());
        Ok(Parts { servers: vec![Arc::new(board.clone())], connections: vec![board.into()], ..Parts::default() })
    })
};

#[derive(Clone)]
struct Board(Services);

impl Board {
    /// Those after an id, oldest first.
    async fn notices(&self, after: i64) -> Result<Vec<(i64, String)>> {
        let sql = "SELECT id, text FROM notices WHERE id > ? ORDER BY id";
        self.0.db.read(move |db| rows(db, sql, [after], |row| row.try_into())).await
    }
}

impl Server for Board {
    fn about(&self) -> About {
        let description = "Reads a notice board.".into();
        About { id: ID.into(), title: "Notice board".into(), description, instructions: String::new() }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone())).query::<ListNotices>().finish()
    }

    fn feed(&self) -> Option<Arc<dyn Feed>> {
        Some(Arc::new(self.clone()))
    }
}

/// Lists the board's notices, oldest first.
#[derive(Deserialize, JsonSchema)]
struct ListNotices {}

impl Query<Board> for ListNotices {
    const NAME: &str = "Board_listNotices";
    const TITLE: &str = "List notices";
    const TRAITS: Traits = Traits { returns_outside_text: true, ..Traits::READ };

    async fn run(self, board: &Board, _: &Call) -> Result<Output> {
        Output::json(&json!({"notices": Vec::from_iter(board.notices(0).await?.into_iter().map(|(_, text)| text))}))
    }
}

#[async_trait]
impl Feed for Board {
    async fn holds_outside_text(&self, _: &News) -> bool {
        true
    }

    async fn since(&self, interest: Interest) -> Result<News> {
        let seen = interest.cursor.and_then(|cursor| cursor.as_i64());
        let mut notices = self.notices(seen.unwrap_or(0)).await?;
        let Some(seen) = seen else {
            return Ok(News { cursor: notices.last().map_or(0, |(id, _)| *id).into(), ..News::default() });
        };
        let remaining = notices.len().saturating_sub(interest.most);
        notices.truncate(interest.most);
        let cursor = notices.last().map_or(seen, |(id, _)| *id).into();
        Ok(News {
            items: notices.iter().map(|(id, text)| json!({"id": id, "text": text})).collect(),
            remaining,
            cursor,
        })
    }
}
