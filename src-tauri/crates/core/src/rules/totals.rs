//! What a rule has let through. A use is counted in the transaction that starts its change, so a total cannot be
//! passed by calls that race, or forgotten in a crash.

use rusqlite::Connection;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Rule, Terms};
use crate::Result;
use crate::approvals::Request;
use crate::clock::{DAY, Millis};
use crate::db::{json_column, rows};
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

/// What counts towards a rule in the last 24 hours. A call that failed does not count; one that is unknown or was
/// undone does.
///
/// A rule with a total also counts the calls that it is about but that other rules allowed. So the limits of several
/// rules never add up, and removing a rule and making it again does not reset its total.
pub(crate) fn used(db: &Connection, rule: &Rule, now: Millis) -> Result<Used> {
    // A plan can be large, so its facts are read only where they matter.
    let sql = "SELECT amount, rule_id = :rule AS is_own,
                      CASE WHEN rule_id != :rule OR :has_currency THEN plan_json -> '$.plan.facts' END AS facts_json,
                      CASE WHEN rule_id != :rule THEN terms_json END AS other_json
               FROM rule_uses LEFT JOIN requests ON requests.id = request_id LEFT JOIN rules ON rules.id = rule_id
               WHERE at > :since AND at < :until AND state IS NOT 'failed'
                 AND (rule_id = :rule
                      OR :has_totals AND coalesce(server = :server, 1) AND coalesce(tool = :tool, 1)
                                     AND coalesce(caller_id = :caller, 1))";
    let terms = &rule.terms;
    let wanted = rusqlite::named_params! {
        ":rule": rule.id,
        ":since": now - DAY,
        // Without this bound, a use that a wrong clock dated far ahead would count until that date.
        ":until": now + DAY,
        ":has_totals": terms.has_totals(),
        ":has_currency": terms.currency.is_some(),
        ":server": terms.server,
        ":tool": terms.tool,
        ":caller": terms.caller_id,
    };
    let in_other_currency =
        |fact: &Fact| matches!(fact, Fact::Amount { currency, .. } if !terms.is_in(currency.as_deref()));
    let amounts = rows(db, sql, wanted, |row| {
        let counts = match (row.get::<_, bool>("is_own")?, json_column::<Option<Vec<Fact>>>(row, "facts_json")?) {
            (true, facts) => !facts.iter().flatten().any(in_other_currency),
            (false, Some(facts)) => terms.is_about(&facts) && terms.samples_only == facts.contains(&Fact::Sample),
            // The request was purged or lost in a restore, so the use counts if it may have been such a call.
            (false, None) => json_column::<Option<Terms>>(row, "other_json")?.is_none_or(|it| terms.may_overlap(&it)),
        };
        Ok(counts.then_some(row.get::<_, String>("amount")?))
    })?;
    Ok(Used::of(amounts.iter().flatten().map(|amount| amount.parse().unwrap_or(Decimal::MAX))))
}

pub(crate) fn count(db: &Connection, rule_id: &str, request: &Request) -> Result<()> {
    let row = (&request.id, rule_id, request.created_at, amount_of(&request.stored.plan.facts).to_string());
    Ok(db.prepare_cached("INSERT INTO rule_uses VALUES (?, ?, ?, ?)")?.execute(row).map(drop)?)
}
