//! What a rule has let through. A use is counted in the transaction that starts its change, so a total cannot be
//! passed by calls that race, or forgotten in a crash.

use rusqlite::Connection;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Terms;
use crate::Result;
use crate::approvals::Request;
use crate::clock::{DAY, Millis};
use crate::db::rows;
use crate::tool::Fact;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "RuleUse")]
pub struct Used {
    pub calls: u32,
    #[ts(type = "string")]
    pub amount: Decimal,
}

impl Used {
    pub(crate) fn of(amounts: impl Iterator<Item = Decimal>) -> Self {
        Self::default().and(amounts)
    }

    pub(crate) fn and(self, amounts: impl Iterator<Item = Decimal>) -> Self {
        amounts.fold(self, |sum, amount| Self { calls: sum.calls + 1, amount: sum.amount.saturating_add(amount) })
    }

    pub(crate) fn has_room(self, terms: &Terms, facts: &[Fact]) -> bool {
        terms.daily_calls.is_none_or(|most| self.calls < most)
            && terms.daily_amount.is_none_or(|most| self.amount.saturating_add(amount_of(facts)) <= most)
    }
}

pub(crate) fn amount_of(facts: &[Fact]) -> Decimal {
    facts.iter().filter_map(|fact| if let Fact::Amount { amount, .. } = fact { Some(amount.abs()) } else { None }).sum()
}

/// In the 24 hours up to now. What failed gives its share back; what is unknown or was undone does not.
pub(crate) fn used(db: &Connection, rule_id: &str, now: Millis) -> Result<Used> {
    let sql = "SELECT amount FROM rule_uses LEFT JOIN requests ON requests.id = request_id
               WHERE rule_id = ? AND at > ? AND state IS NOT 'failed'";
    let amounts = rows(db, sql, (rule_id, now - DAY), |row| row.get::<_, String>(0))?;
    Ok(Used::of(amounts.iter().map(|amount| amount.parse().unwrap_or(Decimal::MAX))))
}

pub(crate) fn count(db: &Connection, rule_id: &str, request: &Request) -> Result<()> {
    let row = (&request.id, rule_id, request.created_at, amount_of(&request.stored.plan.facts).to_string());
    Ok(db.prepare_cached("INSERT INTO rule_uses VALUES (?, ?, ?, ?)")?.execute(row).map(drop)?)
}
