//! Whether a planned call runs, asks or is refused: its tool's policy, the owner's rules, and what its chain has read.

use std::sync::Arc;

use rusqlite::Connection;
use rust_decimal::Decimal;

use super::Gate;
use crate::approvals::{Grounds, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::rules::{Rule, totals};
use crate::settings::Policy;
use crate::tool::{Call, Consent, Effect, Plan, Reach, Traits};
use crate::trust::Reading;
use crate::{Code, Error, Result};

/// All that bears on one plan, apart from what other requests have done.
pub(super) struct Case {
    traits: Traits,
    asks_by_policy: bool,
    rules: Vec<Rule>,
    /// In a rehearsal, by rule: what it would have let through so far.
    rehearsed: Vec<(String, Decimal)>,
    /// Empty unless the call would do harm, or carry it somewhere that the settings do not name.
    read: Vec<Reading>,
    harm: Option<String>,
    distrusted_until: Option<Millis>,
}

pub(super) struct Ruling {
    pub verdict: Policy,
    pub grounds: Grounds,
    /// A rule stands in for the owner over something that cannot be taken back, so a repeat must not do it again.
    pub answers_repeats: bool,
}

impl Gate {
    /// `caller` is whose rules hold: in a rehearsal, not the call's own.
    pub(super) async fn case(&self, caller: &Caller, call: &Call, tool: &Arc<ListedTool>, plan: &Plan) -> Result<Case> {
        let (settings, traits) = (self.services.settings.current(), tool.spec().traits);
        let asks_by_policy = match plan.consent {
            Consent::Needed { .. } => true,
            Consent::Given => settings.policy.get(&tool.spec().name) == Some(&Policy::Ask),
            Consent::ByPolicy => tool.policy(&settings) != Policy::Allow,
        };
        let read = match if plan.harm.is_some() { Reach::Onward } else { plan.reach } {
            Reach::Allowed => Vec::new(),
            Reach::ByTraits if !traits.sends_outside => Vec::new(),
            Reach::ByTraits | Reach::Onward => self.trust.read_by(&call.caller, &call.chain_id, "").await?,
            Reach::OwnServer => self.trust.read_by(&call.caller, &call.chain_id, &tool.server).await?,
        };
        let until = read.first().filter(|_| !caller.is_agent()).map(|last| last.at + settings.approvals.distrust());
        let distrusted_until = until.filter(|until| *until > call.clock.millis());
        let rehearsed =
            if call.caller.is_rehearsal() { self.stage_of(&call.caller)?.uses.lock().clone() } else { Vec::new() };
        Ok(Case {
            traits,
            asks_by_policy,
            rehearsed,
            rules: self.rules.concerning(caller, tool),
            harm: plan.harm.clone().filter(|_| !read.is_empty()),
            read,
            distrusted_until,
        })
    }

    /// Never `Deny`, which is an error. Totals may have moved by the time that the request is stored.
    pub(super) async fn judge(
        &self,
        caller: &Caller,
        call: &Call,
        tool: &Arc<ListedTool>,
        plan: &Plan,
    ) -> Result<Ruling> {
        let (case, now) = (self.case(caller, call, tool, plan).await?, call.clock.millis());
        if case.rules.is_empty() {
            return Ok(case.without_rules());
        }
        let plan = plan.clone();
        let ruling = self.services.db.read(move |db| case.judge(db, &plan, now)).await?;
        if let Some(rule) = ruling.grounds.rule.as_ref().filter(|_| ruling.verdict == Policy::Deny) {
            self.journal.note_rule(&call.id, rule);
        }
        ruling.ensure_not_denied().map(|()| ruling)
    }

    /// A rule that denies holds against the owner's click too, since it may be younger than the card.
    pub(super) fn ensure_not_forbidden(&self, caller: &Caller, tool: &ListedTool, plan: &Plan) -> Result<()> {
        let rules = self.rules.concerning(caller, tool);
        let Some(rule) = rules.iter().find(|rule| rule.opinion(&plan.facts) == Some(Policy::Deny)) else {
            return Ok(());
        };
        let message = format!("A rule forbids this: {} Switch it off in Settings, or deny the request.", rule.words);
        Err(Error::new(Code::DeniedByPolicy, message))
    }
}

impl Case {
    /// Denying wins, then a rule that asks, then one that allows, then the limits of one that would have.
    pub fn judge(&self, db: &Connection, plan: &Plan, now: Millis) -> Result<Ruling> {
        let saying = |verdict| self.rules.iter().filter(move |rule| rule.opinion(&plan.facts) == Some(verdict));
        if let Some(rule) = saying(Policy::Deny).next() {
            return Ok(self.by(rule, Policy::Deny, None));
        }
        if let Some(rule) = saying(Policy::Ask).find(|rule| rule.terms.verdict == Policy::Ask) {
            return Ok(self.by(rule, Policy::Ask, None));
        }
        let is_cautious = matches!(plan.consent, Consent::Needed { .. });
        let may_allow = |rule: &&Rule| {
            (!is_cautious || rule.terms.despite_cautions)
                && (self.read.is_empty() || rule.terms.names_destination(&plan.facts))
        };
        let (mut allowing, mut spent) = (None, None);
        for rule in saying(Policy::Allow).filter(may_allow) {
            let counts =
                |id: &str| self.rules.iter().any(|other| other.id == id && rule.terms.may_overlap(&other.terms));
            let rehearsed = self.rehearsed.iter().filter(|(id, _)| counts(id)).map(|(_, amount)| *amount);
            if !rule.terms.has_totals()
                || totals::used(db, rule, now)?.and(rehearsed).has_room(&rule.terms, &plan.facts)
            {
                allowing = allowing.or(Some(rule));
            } else if rule.terms.otherwise == Some(Policy::Deny) {
                return Ok(self.by(rule, Policy::Deny, None));
            } else {
                spent = spent.or(Some(rule));
            }
        }
        Ok(match (allowing, spent, saying(Policy::Ask).next()) {
            (Some(rule), ..) => self.allowed_by(rule, db, plan, now)?,
            (_, Some(rule), _) => self.by(rule, Policy::Ask, Some("This would pass the rule's total for 24 hours.")),
            (.., Some(rule)) if !rule.is_on => self.by(rule, Policy::Ask, Some("This rule is off until you edit it.")),
            (.., Some(rule)) => self.by(rule, Policy::Ask, Some("This is outside the rule's limits.")),
            (None, None, None) => self.without_rules(),
        })
    }

    /// In the owner's place, a rule decides nothing that may be a duplicate. Editing a note twice is none.
    fn allowed_by(&self, rule: &Rule, db: &Connection, plan: &Plan, now: Millis) -> Result<Ruling> {
        let stands_in = self.without_rules().verdict == Policy::Ask && self.traits.effect != Effect::Read;
        let is_final = stands_in && (plan.irreversible || !self.traits.undoable) && !plan.targets.is_empty();
        let lately = if is_final { now - store::RECENT..now + store::RECENT } else { now..now };
        if stands_in && store::rival(db, &plan.targets, lately)?.is_some() {
            return Ok(self.by(rule, Policy::Ask, Some("No rule decides what may be a duplicate.")));
        }
        let grounds = Grounds { rule: Some(rule.name()), ..Grounds::default() };
        Ok(Ruling { verdict: Policy::Allow, grounds, answers_repeats: is_final })
    }

    fn by(&self, rule: &Rule, verdict: Policy, because: Option<&str>) -> Ruling {
        let grounds =
            Grounds { rule: Some(rule.name()), because: because.map(str::to_owned), ..self.without_rules().grounds };
        Ruling { verdict, grounds, answers_repeats: false }
    }

    fn without_rules(&self) -> Ruling {
        let verdict = if self.asks_by_policy || !self.read.is_empty() { Policy::Ask } else { Policy::Allow };
        let grounds = Grounds {
            read: self.read.clone(),
            harm: self.harm.clone(),
            distrusted_until: self.distrusted_until,
            ..Grounds::default()
        };
        Ruling { verdict, grounds, answers_repeats: false }
    }
}

impl Ruling {
    pub fn ensure_not_denied(&self) -> Result<()> {
        let Some(rule) = self.grounds.rule.as_ref().filter(|_| self.verdict == Policy::Deny) else { return Ok(()) };
        let message = format!(
            "A rule of the owner's does not allow this, and nothing was done. Do not try to get the same effect another \
             way. The rule: {}",
            rule.words
        );
        Err(Error::new(Code::DeniedByPolicy, message))
    }
}
