//! Standing rules: the owner's decisions, made ahead of time over the typed facts of plans.
//!
//! This module stores rules and says what each makes of a plan. The gate weighs that against policy and outside text.

mod backtest;
mod currency;
mod overlap;
mod propose;
mod terms;
pub(crate) mod totals;
mod words;

use std::sync::Arc;

use parking_lot::RwLock;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::backtest::{Backtest, PastCall};
pub use self::propose::Proposal;
pub(crate) use self::propose::{amounts_for, propose};
pub use self::terms::Terms;
pub use self::totals::Used;
pub(crate) use self::words::Names;
pub use crate::approvals::RuleName;
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
pub use crate::currency::{ANY_CURRENCY, Currencies, NO_CURRENCY};
use crate::db::{json_column, rows};
use crate::events::Event;
use crate::settings::Policy;
use crate::tool::Fact;
use crate::{Error, Result, Services, ids};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub id: String,
    pub words: String,
    pub terms: Terms,
    pub is_on: bool,
    /// Why Salver switched it off, until the owner edits, switches or removes it.
    pub notice: Option<String>,
    pub created_at: Millis,
    pub created_by: String,
    /// What has counted towards it in the last 24 hours.
    pub used: Used,
}

impl Rule {
    pub(crate) fn name(&self) -> RuleName {
        RuleName { id: self.id.clone(), words: self.words.clone() }
    }

    /// The rule's verdict on a plan, ignoring totals. A rule that Salver switched off asks until the owner deals with
    /// it, because it may have been the only limit on a tool that policy allows.
    pub(crate) fn opinion(&self, facts: &[Fact]) -> Option<Policy> {
        if self.notice.is_some() { Some(Policy::Ask) } else { self.terms.opinion(facts) }
    }

    pub(crate) fn is_in_force(&self, now: Millis) -> bool {
        self.is_on && !self.has_expired(now)
    }

    fn has_expired(&self, now: Millis) -> bool {
        self.terms.expires_at.is_some_and(|end| end <= now)
    }
}

/// The rules are kept in memory, because every call looks for one.
#[derive(Clone)]
pub struct Rules {
    services: Services,
    kept: Arc<RwLock<Vec<Rule>>>,
}

impl Rules {
    pub(crate) async fn load(services: Services) -> Result<Self> {
        let rules = Self { services, kept: Arc::default() };
        rules.reload().await.map(|()| rules)
    }

    pub(crate) async fn reload(&self) -> Result<()> {
        self.change(|_| Ok(())).await
    }

    /// Lists the rules oldest first, including those that are off or have expired.
    pub async fn list(&self) -> Result<Vec<Rule>> {
        let (kept, now) = (self.kept.read().clone(), self.services.clock.millis());
        let add_up = move |db: &Connection| {
            kept.into_iter().map(|rule| Ok(Rule { used: totals::used(db, &rule, now)?, ..rule })).collect()
        };
        self.services.db.read(add_up).await
    }

    /// The rule's `used` is not filled in.
    pub fn get(&self, id: &str) -> Result<Rule> {
        self.kept.read().iter().find(|rule| rule.id == id.trim()).cloned().ok_or_else(|| missing(id))
    }

    /// A line for each rule that waits for the owner.
    pub fn notices(&self) -> Vec<String> {
        let line = |rule: &Rule| {
            let (words, why) = (&rule.words, rule.notice.as_ref()?);
            Some(format!("A rule was switched off: {words} {why} Edit or remove it in Settings, under Rules."))
        };
        self.kept.read().iter().filter_map(line).collect()
    }

    /// The rules that apply to this caller and tool.
    pub(crate) fn concerning(&self, caller: &Caller, tool: &ListedTool) -> Vec<Rule> {
        let now = self.services.clock.millis();
        let holds = |rule: &&Rule| {
            (rule.is_on || rule.notice.is_some()) && !rule.has_expired(now) && rule.terms.concerns(caller, tool)
        };
        self.kept.read().iter().filter(holds).cloned().collect()
    }

    /// Edits the rule `edited`, or adds one, with terms that are already checked. It replaces every rule that differs
    /// only in its limits; a new rule then takes the id of the oldest of those.
    pub(crate) async fn save(&self, edited: Option<String>, terms: Terms, words: String, by: &str) -> Result<Rule> {
        let (now, by) = (self.services.clock.millis(), by.to_owned());
        let save = move |db: &Connection| {
            let all = select(db, "TRUE")?;
            let same: Vec<_> = all.iter().filter(|rule| rule.terms.is_same_rule(&terms)).collect();
            let (id, is_on) = match (edited, same.first()) {
                (Some(id), _) => {
                    let rule = all.iter().find(|rule| rule.id == id.trim()).ok_or_else(|| missing(&id))?;
                    (rule.id.clone(), rule.is_on || rule.notice.is_some())
                }
                (None, Some(oldest)) => (oldest.id.clone(), true),
                (None, None) => {
                    let id = ids::new_id("rule");
                    let sql = "INSERT INTO rules (id, terms_json, words, is_on, created_at, created_by)
                               VALUES (?, ?, ?, 1, ?, ?)";
                    db.execute(sql, (&id, serde_json::to_string(&terms)?, &words, now, by))?;
                    (id, true)
                }
            };
            rewrite(db, &id, &terms, &words, now)?;
            db.execute("UPDATE rules SET is_on = ?, notice = NULL WHERE id = ?", (is_on, &id))?;
            for other in same.iter().filter(|other| other.id != id) {
                db.execute("UPDATE rules SET removed_at = ? WHERE id = ?", (now, &other.id))?;
            }
            Ok(id)
        };
        let id = self.change(save).await?;
        let saved = self.list().await?.into_iter().find(|rule| rule.id == id);
        saved.ok_or_else(|| Error::conflict("The rule was removed at once."))
    }

    /// The rules that an earlier release stored, and that the gate has not yet upgraded.
    pub(crate) async fn unsettled(&self) -> Result<Vec<Rule>> {
        self.services.db.read(|db| select(db, "NOT is_settled")).await
    }

    /// Saves an upgraded rule. With a notice, the rule is also switched off.
    pub(crate) async fn settle(&self, id: String, terms: Terms, words: String, notice: Option<String>) -> Result<()> {
        let now = self.services.clock.millis();
        self.change(move |db| {
            rewrite(db, &id, &terms, &words, now)?;
            db.execute("UPDATE rules SET notice = ?1, is_on = is_on AND ?1 IS NULL WHERE id = ?2", (notice, id))?;
            Ok(())
        })
        .await
    }

    pub(crate) async fn switch(&self, id: &str, on: bool) -> Result<()> {
        self.set(id, "is_on", on.into()).await
    }

    pub async fn remove(&self, id: &str) -> Result<()> {
        self.set(id, "removed_at", self.services.clock.millis()).await
    }

    /// Switches off the matching rules that allow, so that a later agent or server of the same name inherits nothing.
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
        let sql = format!("UPDATE rules SET {column} = ?, notice = NULL WHERE id = ? AND removed_at IS NULL");
        self.change(move |db| match db.execute(&sql, (value, &id))? {
            0 => Err(missing(&id)),
            _ => Ok(()),
        })
        .await
    }

    async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let changed = self.services.db.write(|db| change(db)).await?;
        // The rules are reloaded on the writer's thread, so that of two changes the later one is published last.
        let kept = self.kept.clone();
        let publish = move |db: &rusqlite::Transaction| {
            *kept.write() = select(db, "TRUE")?;
            Ok(())
        };
        self.services.db.write(publish).await?;
        self.services.events.emit(Event::Rules);
        Ok(changed)
    }
}

/// Makes one caller's rules hold for another. A rule that allows, and that an earlier holder of the new name has left
/// behind, is switched off.
pub(crate) fn change_caller(db: &Connection, old: &Caller, new: &Caller, now: Millis) -> Result<()> {
    for Rule { id, terms, words, .. } in select(db, "TRUE")? {
        if terms.caller_id.as_ref() == Some(&old.id) {
            let terms = Terms { caller_id: Some(new.id.clone()), ..terms };
            rewrite(db, &id, &terms, &words.replacen(&old.name, &new.name, 1), now)?;
        } else if terms.caller_id.as_ref() == Some(&new.id) && terms.verdict == Policy::Allow {
            db.execute("UPDATE rules SET is_on = 0 WHERE id = ?", [id])?;
        }
    }
    Ok(())
}

fn select(db: &Connection, condition: &str) -> Result<Vec<Rule>> {
    rows(db, &format!("SELECT * FROM rules WHERE removed_at IS NULL AND {condition} ORDER BY rowid"), [], |row| {
        Ok(Rule {
            id: row.get("id")?,
            words: row.get("words")?,
            terms: json_column(row, "terms_json")?,
            is_on: row.get("is_on")?,
            notice: row.get("notice")?,
            created_at: row.get("created_at")?,
            created_by: row.get("created_by")?,
            used: Used::default(),
        })
    })
}

fn rewrite(db: &Connection, id: &str, terms: &Terms, words: &str, now: Millis) -> Result<()> {
    let keep = "INSERT OR IGNORE INTO earlier_rule_words SELECT id, ?, words FROM rules WHERE id = ? AND words != ?";
    db.execute(keep, (now, id, words))?;
    let sql = "UPDATE rules SET terms_json = ?, words = ?, is_settled = 1 WHERE id = ?";
    Ok(db.execute(sql, (serde_json::to_string(terms)?, words, id)).map(drop)?)
}

fn missing(id: &str) -> Error {
    Error::not_found(format!("There is no rule {id}. `salver rule list` shows them all."))
}
