//! Standing rules: the owner's decisions, made ahead of time over the typed facts of plans.
//!
//! This module keeps rules and says what each makes of a plan. The gate weighs that against policy and trust.

mod backtest;
mod propose;
mod terms;
pub(crate) mod totals;
mod words;

use std::sync::Arc;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::backtest::{Backtest, PastCall};
pub use self::propose::propose;
pub use self::terms::Terms;
pub use self::totals::Used;
pub(crate) use self::words::Names;
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::db::{json_column, rows};
use crate::events::Event;
use crate::settings::Policy;
use crate::{Error, Result, Services, ids};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub id: String,
    pub words: String,
    pub terms: Terms,
    pub is_on: bool,
    pub created_at: Millis,
    pub created_by: String,
    /// In the last 24 hours.
    pub used: Used,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RuleName {
    pub id: String,
    pub words: String,
}

impl Rule {
    pub(crate) fn name(&self) -> RuleName {
        RuleName { id: self.id.clone(), words: self.words.clone() }
    }
}

/// Kept in memory, because every call looks for one.
#[derive(Clone)]
pub struct Rules {
    services: Services,
    kept: Arc<RwLock<Vec<Rule>>>,
}

impl Rules {
    pub(crate) async fn load(services: Services) -> Result<Self> {
        let rules = Self { services, kept: Arc::default() };
        rules.change(|_| Ok(())).await.map(|()| rules)
    }

    /// Oldest first, with those that are off or have expired.
    pub async fn list(&self) -> Result<Vec<Rule>> {
        let (kept, now) = (self.kept.read().clone(), self.services.clock.millis());
        let add_up = move |db: &rusqlite::Connection| {
            kept.into_iter().map(|rule| Ok(Rule { used: totals::used(db, &rule.id, now)?, ..rule })).collect()
        };
        self.services.db.read(add_up).await
    }

    /// Those that are in force for this caller and tool.
    pub(crate) fn concerning(&self, caller: &Caller, tool: &ListedTool) -> Vec<Rule> {
        let now = self.services.clock.millis();
        let holds = |rule: &&Rule| {
            rule.is_on && rule.terms.expires_at.is_none_or(|end| now < end) && rule.terms.concerns(caller, tool)
        };
        self.kept.read().iter().filter(holds).cloned().collect()
    }

    /// The terms have been checked. The same terms again would double a total, so they are the same rule.
    pub(crate) async fn add(&self, terms: Terms, words: String, by: &str) -> Result<Rule> {
        let row =
            (ids::new_id("rule"), serde_json::to_string(&terms)?, words, self.services.clock.millis(), by.to_owned());
        let add = move |db: &rusqlite::Connection| {
            if db.execute("UPDATE rules SET is_on = 1 WHERE terms_json = ? AND removed_at IS NULL", [&row.1])? == 0 {
                db.execute("INSERT INTO rules VALUES (?, ?, ?, 1, ?, ?, NULL)", row)?;
            }
            Ok(())
        };
        self.change(add).await?;
        let added = self.list().await?.into_iter().find(|rule| rule.terms == terms);
        added.ok_or_else(|| Error::conflict("The rule was removed at once."))
    }

    pub async fn switch(&self, id: &str, on: bool) -> Result<()> {
        self.set(id, "is_on", on.into()).await
    }

    pub async fn remove(&self, id: &str) -> Result<()> {
        self.set(id, "removed_at", self.services.clock.millis()).await
    }

    /// Switches off what allows, so that a later agent or server of the same name inherits nothing.
    pub async fn suspend(&self, is_meant: impl Fn(&Terms) -> bool) -> Result<()> {
        let kept = self.kept.read().clone();
        for rule in
            kept.iter().filter(|rule| rule.is_on && rule.terms.verdict == Policy::Allow && is_meant(&rule.terms))
        {
            self.switch(&rule.id, false).await?;
        }
        Ok(())
    }

    async fn set(&self, id: &str, column: &'static str, value: i64) -> Result<()> {
        let id = id.trim().to_owned();
        let sql = format!("UPDATE rules SET {column} = ? WHERE id = ? AND removed_at IS NULL");
        self.change(move |db| match db.execute(&sql, (value, &id))? {
            0 => Err(Error::not_found(format!("There is no rule {id}. `salver rule list` shows them all."))),
            _ => Ok(()),
        })
        .await
    }

    async fn change(&self, change: impl FnOnce(&rusqlite::Connection) -> Result<()> + Send + 'static) -> Result<()> {
        let read = |row: &rusqlite::Row| {
            Ok(Rule {
                id: row.get("id")?,
                words: row.get("words")?,
                terms: json_column(row, "terms_json")?,
                is_on: row.get("is_on")?,
                created_at: row.get("created_at")?,
                created_by: row.get("created_by")?,
                used: Used::default(),
            })
        };
        self.services.db.write(|db| change(db)).await?;
        // Read by the one writer, so that of two changes the later one is the last to be published.
        let kept = self.kept.clone();
        let publish = move |db: &rusqlite::Transaction| {
            *kept.write() = rows(db, "SELECT * FROM rules WHERE removed_at IS NULL ORDER BY rowid", [], read)?;
            Ok(())
        };
        self.services.db.write(publish).await.inspect(|()| self.services.events.emit(Event::Rules))
    }
}
