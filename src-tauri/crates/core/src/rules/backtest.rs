//! What a rule would have made of past calls.

use std::collections::VecDeque;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::totals::amount_of;
use super::{Rule, Rules, Terms, Used};
use crate::Result;
use crate::approvals::{State, store};
use crate::catalog::Catalog;
use crate::clock::{DAY, Millis};
use crate::settings::Policy;
use crate::tool::Consent;

const DAYS: i64 = 30;
const MOST_LOOKED_AT: u32 = 2000;
const MOST_LISTED: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Backtest {
    pub terms: Terms,
    pub words: String,
    /// The rules whose place it would take.
    pub replaces: Vec<Rule>,
    /// The calls of the last 30 days by its caller to its tools.
    pub looked_at: u32,
    /// How many of them it would have decided.
    pub decided: u32,
    /// How many of those it would have let run although the owner denied them.
    pub overruled: u32,
    /// The latest that it would have decided, newest first.
    pub calls: Vec<PastCall>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PastCall {
    pub id: String,
    pub headline: String,
    pub at: Millis,
    /// What became of it.
    pub state: State,
    pub verdict: Policy,
}

impl Rules {
    /// Tries the rule alone, with its totals. Other rules, duplicates and outside text are left out.
    pub(crate) async fn backtest(&self, terms: Terms, words: String, catalog: Catalog) -> Result<Backtest> {
        let since = self.services.clock.millis() - DAYS * DAY;
        let condition =
            "server = ?1 AND (?2 IS NULL OR tool = ?2) AND (?3 IS NULL OR caller_id = ?3) AND created_at > ?4
                         AND superseded_by IS NULL ORDER BY seq DESC LIMIT ?5";
        let wanted = (terms.server.clone(), terms.tool.clone(), terms.caller_id.clone(), since, MOST_LOOKED_AT);
        let mut past = self.services.db.read(move |db| store::select(db, condition, wanted)).await?;
        past.retain(|request| catalog.tool(&request.tool).is_some_and(|tool| terms.concerns(&request.caller, &tool)));

        let mut uses: VecDeque<(Millis, Decimal)> = VecDeque::new();
        let mut calls = Vec::new();
        for request in past.iter().rev() {
            let (plan, at) = (&request.stored.plan, request.created_at);
            uses.retain(|(then, _)| at - then < DAY);
            let is_cautious = matches!(plan.consent, Consent::Needed { .. }) && !terms.despite_cautions;
            let verdict = match terms.opinion(&plan.facts) {
                Some(Policy::Allow) if is_cautious => None,
                Some(Policy::Allow)
                    if !Used::of(uses.iter().map(|(_, amount)| *amount)).has_room(&terms, &plan.facts) =>
                {
                    terms.otherwise.or(Some(Policy::Ask))
                }
                verdict => verdict,
            };
            if verdict == Some(Policy::Allow) {
                uses.push_back((at, amount_of(&plan.facts)));
            }
            if let Some(verdict) = verdict {
                calls.push(PastCall {
                    id: request.id.clone(),
                    headline: plan.preview.headline(),
                    at,
                    state: request.state(),
                    verdict,
                });
            }
        }
        let overruled =
            calls.iter().filter(|call| call.verdict == Policy::Allow && call.state == State::Denied).count();
        Ok(Backtest {
            terms,
            words,
            replaces: Vec::new(),
            looked_at: past.len() as u32,
            decided: calls.len() as u32,
            overruled: overruled as u32,
            calls: calls.into_iter().rev().take(MOST_LISTED).collect(),
        })
    }
}
