//! Whether a planned call runs, asks or is refused: its tool's policy, the owner's rules, and what its chain has read.

use std::sync::Arc;

use rusqlite::Connection;
use rust_decimal::Decimal;

use super::Gate;
use crate::approvals::{Authority, Grounds, Request, store};
use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::rules::{Rule, totals};
use crate::settings::Policy;
use crate::tool::{Call, Consent, Effect, Plan, Reach, Traits};
use crate::trust::Reading;
use crate::{Code, Error, Result};

/// The advice that goes with a refusal by policy or by a rule.
pub(super) const NO_OTHER_WAY: &str = "Do not try to get the same effect another way.";

/// Everything needed to judge one plan, apart from what other requests have done, which is read from the database.
pub(super) struct Case {
    traits: Traits,
    asks_by_policy: bool,
    rules: Vec<Rule>,
    /// In a rehearsal, the rule's id and the amount for each call that a rule would have allowed so far.
    rehearsed: Vec<(String, Decimal)>,
    /// The outside text that counts against this call. It is empty unless the call would do harm, or would send
    /// something to a place that the settings do not name.
    read: Vec<Reading>,
    harm: Option<String>,
    doubt: Option<String>,
    distrusted_until: Option<Millis>,
}

pub(super) struct Ruling {
    pub verdict: Policy,
    pub grounds: Grounds,
    /// True when a rule allowed something that would otherwise ask and that cannot be undone. A repeat of the call must
    /// then get the same outcome instead of running again.
    pub answers_repeats: bool,
}

impl Gate {
    /// The rules for `caller` are the ones that apply. In a rehearsal, `caller` is the real agent, and so differs from
    /// `call.caller`.
    pub(super) async fn case(&self, caller: &Caller, call: &Call, tool: &Arc<ListedTool>, plan: &Plan) -> Result<Case> {
        let (settings, traits) = (self.services.settings.current(), tool.spec().traits);
        let asks_by_policy = match plan.consent {
            Consent::Needed { .. } => true,
            Consent::Given => settings.policy.get(&tool.spec().name) == Some(&Policy::Ask),
            Consent::ByPolicy => tool.policy(&settings) != Policy::Allow,
        };
        // A plan that would do harm asks after any outside text, wherever it goes.
        let reach = if plan.harm.is_some() { Reach::Onward } else { plan.reach };
        let read = match reach {
            Reach::Allowed => Vec::new(),
            Reach::ByTraits if !traits.sends_outside => Vec::new(),
            Reach::ByTraits | Reach::Onward => self.trust.read_by(&call.caller, &call.chain_id, "").await?,
            Reach::OwnServer => self.trust.read_by(&call.caller, &call.chain_id, &tool.server).await?,
        };
        let distrusted_until = match read.first() {
            Some(latest) if !caller.is_agent() => Some(latest.at + settings.approvals.distrust()),
            _ => None,
        };
        let rehearsed =
            if call.caller.is_rehearsal() { self.running_rehearsals.of(&call.caller)?.rule_uses() } else { Vec::new() };
        let doubt_about = |address| self.trust.doubt_about(&call.caller, &call.chain_id, address);
        Ok(Case {
            doubt: plan.on_behalf_of.as_deref().and_then(doubt_about),
            traits,
            asks_by_policy,
            rehearsed,
            rules: self.rules.concerning(caller, tool),
            harm: if read.is_empty() { None } else { plan.harm.clone() },
            read,
            distrusted_until: distrusted_until.filter(|until| *until > call.clock.millis()),
        })
    }

    /// Returns `Allow` or `Ask`; a denial is an error. Totals may change before the request is stored, so an allowed
    /// change is judged again then.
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
        if ruling.verdict == Policy::Deny
            && let Some(rule) = &ruling.grounds.rule
        {
            self.journal.note_rule(&call.id, rule);
        }
        ruling.ensure_not_denied().map(|()| ruling)
    }

    /// A rule that denies overrides even the owner's approval, since the rule may be newer than the card.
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
    /// The order of precedence is: a rule that denies, one that asks, one that allows, one that would have allowed but
    /// for its limits, and then policy.
    pub fn judge(&self, db: &Connection, plan: &Plan, now: Millis) -> Result<Ruling> {
        let rules_that_say = |verdict| self.rules.iter().filter(move |rule| rule.opinion(&plan.facts) == Some(verdict));
        if let Some(rule) = rules_that_say(Policy::Deny).next() {
            return Ok(self.decided_by(rule, Policy::Deny, None));
        }
        if let Some(rule) = rules_that_say(Policy::Ask).find(|rule| rule.terms.verdict == Policy::Ask) {
            return Ok(self.decided_by(rule, Policy::Ask, None));
        }
        let tool_wants_owner = matches!(plan.consent, Consent::Needed { .. });
        let may_allow = |rule: &&Rule| {
            (!tool_wants_owner || rule.terms.despite_cautions)
                && (self.read.is_empty() || rule.terms.names_destination(&plan.facts))
                && (self.doubt.is_none() || rule.terms.despite_outside_text)
        };
        let (mut allowing, mut used_up) = (None, None);
        for rule in rules_that_say(Policy::Allow).filter(may_allow) {
            let counts =
                |id: &str| self.rules.iter().any(|other| other.id == id && rule.terms.may_overlap(&other.terms));
            let rehearsed = self.rehearsed.iter().filter(|(id, _)| counts(id)).map(|(_, amount)| *amount);
            if !rule.terms.has_totals()
                || totals::used(db, rule, now)?.and(rehearsed).has_room(&rule.terms, &plan.facts)
            {
                allowing = allowing.or(Some(rule));
            } else if rule.terms.otherwise == Some(Policy::Deny) {
                return Ok(self.decided_by(rule, Policy::Deny, None));
            } else {
                used_up = used_up.or(Some(rule));
            }
        }
        Ok(match (allowing, used_up, rules_that_say(Policy::Ask).next()) {
            (Some(rule), ..) => self.allowed_by(rule, db, plan, now)?,
            (_, Some(rule), _) => {
                self.decided_by(rule, Policy::Ask, Some("This would pass the rule's total for 24 hours."))
            }
            (.., Some(rule)) if !rule.is_on => {
                self.decided_by(rule, Policy::Ask, Some("This rule is off until you edit it."))
            }
            (.., Some(rule)) => self.decided_by(rule, Policy::Ask, Some("This is outside the rule's limits.")),
            (None, None, None) => self.without_rules(),
        })
    }

    /// Allows the plan by this rule. But if the call would ask without the rule and may be a duplicate, the owner is
    /// asked after all. A recently applied change to the same target counts as a duplicate only if this change cannot
    /// be undone.
    fn allowed_by(&self, rule: &Rule, db: &Connection, plan: &Plan, now: Millis) -> Result<Ruling> {
        let replaces_owner = self.without_rules().verdict == Policy::Ask && self.traits.effect != Effect::Read;
        let is_final = replaces_owner && (plan.irreversible || !self.traits.undoable) && !plan.targets.is_empty();
        let lately = if is_final { now - store::RECENT..now + store::RECENT } else { now..now };
        if plan.may_repeat || replaces_owner && store::possible_duplicate(db, &plan.targets, lately)?.is_some() {
            return Ok(self.decided_by(rule, Policy::Ask, Some("No rule decides what may be a duplicate.")));
        }
        let grounds = Grounds { rule: Some(rule.name()), ..Grounds::default() };
        Ok(Ruling { verdict: Policy::Allow, grounds, answers_repeats: is_final })
    }

    fn decided_by(&self, rule: &Rule, verdict: Policy, because: Option<&str>) -> Ruling {
        let grounds =
            Grounds { rule: Some(rule.name()), because: because.map(str::to_owned), ..self.without_rules().grounds };
        Ruling { verdict, grounds, answers_repeats: false }
    }

    fn without_rules(&self) -> Ruling {
        let asks = self.asks_by_policy || !self.read.is_empty() || self.doubt.is_some();
        let verdict = if asks { Policy::Ask } else { Policy::Allow };
        let grounds = Grounds {
            read: self.read.clone(),
            harm: self.harm.clone(),
            doubt: self.doubt.clone(),
            distrusted_until: self.distrusted_until,
            ..Grounds::default()
        };
        Ruling { verdict, grounds, answers_repeats: false }
    }
}

impl Ruling {
    pub fn ensure_not_denied(&self) -> Result<()> {
        match &self.grounds.rule {
            Some(rule) if self.verdict == Policy::Deny => {
                let message = format!("A rule does not allow this, and nothing was done. The rule: {}", rule.words);
                Err(Error::new(Code::DeniedByPolicy, message).advise(NO_OTHER_WAY))
            }
            _ => Ok(()),
        }
    }

    /// Starts a new request if it is allowed, and otherwise leaves it pending. A denial is an error.
    pub fn apply_to(self, request: &mut Request) -> Result<()> {
        self.ensure_not_denied()?;
        request.stored.grounds = self.grounds;
        if self.verdict != Policy::Allow {
            return Ok(());
        }
        let Some(rule) = request.stored.grounds.rule.clone() else { return request.start_applying(Authority::Policy) };
        request.record_decision(&format!("the rule {}", rule.id), request.created_at);
        // The caller gets the outcome in this very call.
        request.delivered_at = Some(request.created_at);
        request.start_applying(Authority::Rule { rule, answers_repeats: self.answers_repeats })
    }
}
