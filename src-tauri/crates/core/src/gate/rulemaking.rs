//! Making and editing rules. The terms are checked against the callers and tools that exist, and can be tried on past
//! calls.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Gate;
use crate::caller::Caller;
use crate::db::variant_name;
use crate::rules::{Backtest, Currencies, NO_CURRENCY, Names, Proposal, Rule, Terms, propose};
use crate::settings::Policy;
use crate::tool::{Fact, Limit};
use crate::{Error, Result, suggest};

/// The context in which a rule's terms are saved.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(rename = "RuleSaving", optional_fields)]
pub struct Saving {
    /// The rule that is edited.
    #[serde(skip)]
    rule: Option<String>,
    /// The request that the owner will approve once the rule is saved.
    approval: Option<String>,
}

impl Saving {
    pub fn edit_of(rule_id: String) -> Self {
        Self { rule: Some(rule_id.trim().to_owned()), approval: None }
    }
}

impl Gate {
    /// Proposes a rule that would have allowed this request: an existing one with higher limits, or else a new one.
    pub async fn propose_rule(&self, request_id: &str) -> Result<Proposal> {
        let card = self.inbox.get(request_id).await?;
        let tool = self
            .catalog
            .tool(&card.tool)
            .ok_or_else(|| Error::not_found(format!("The tool {} is gone.", card.tool)))?;
        let (mut rules, now) = (self.rules.list().await?, self.services.clock.millis());
        rules.retain(|rule| rule.is_in_force(now) && rule.terms.concerns(&card.caller, &tool));
        propose(&card, tool.spec().traits, &rules, now)
    }

    /// Shows what the rule would have made of past calls, and saves nothing.
    pub async fn try_rule(&self, terms: Terms, saving: &Saving) -> Result<Backtest> {
        let (terms, words) = self.checked_with_words(terms, saving).await?;
        let mut replaces = self.rules.list().await?;
        replaces.retain(|rule| rule.terms.is_same_rule(&terms) && Some(&rule.id) != saving.rule.as_ref());
        Ok(Backtest { replaces, ..self.rules.backtest(terms, words, self.catalog.clone()).await? })
    }

    pub async fn save_rule(&self, terms: Terms, saving: &Saving, by: &str) -> Result<Rule> {
        let (terms, words) = self.checked_with_words(terms, saving).await?;
        self.rules.save(saving.rule.clone(), terms, words, by).await
    }

    /// Switches a rule on or off. An old rule whose amounts name no currency is given a currency before it is switched
    /// on.
    pub async fn switch_rule(&self, id: &str, on: bool) -> Result<()> {
        let rule = self.rules.get(id)?;
        if on && rule.terms.lacks_currency() {
            self.save_rule(rule.terms, &Saving::edit_of(rule.id), &rule.created_by).await?;
        }
        self.rules.switch(id, on).await
    }

    /// Returns `None` when none of the rule's tools has amounts.
    pub(super) async fn currencies_for(&self, terms: &Terms) -> Result<Option<Currencies>> {
        let Ok(listed) = self.catalog.server(&terms.server) else { return Ok(None) };
        let has_amounts = listed.tools.iter().map(|tool| tool.spec()).any(|spec| {
            spec.traits.limit == Some(Limit::Amount) && terms.tool.as_ref().is_none_or(|name| *name == spec.name)
        });
        if has_amounts { listed.server.currencies().await.map(Some) } else { Ok(None) }
    }

    pub(super) fn words_for(&self, terms: &Terms, caller: Option<String>) -> Result<String> {
        let title = |name: &String| self.catalog.tool(name).map_or(name.clone(), |tool| tool.spec().title.clone());
        let server = self.catalog.server(&terms.server)?.about.title.clone();
        Ok(terms.in_words(&Names { caller, tool: terms.tool.as_ref().map(title), server }))
    }

    async fn checked_with_words(&self, terms: Terms, saving: &Saving) -> Result<(Terms, String)> {
        let edited = saving.rule.as_deref().map(|id| self.rules.get(id)).transpose()?;
        let mut terms = self.with_server_checked(terms.tidied(self.services.clock.millis())?)?;
        if let Some(currencies) = self.currencies_for(&terms).await? {
            // Samples name no currency, so a rule that names one is meant for real data.
            let may_be_for_samples = terms.currency.as_deref().is_none_or(|code| code == NO_CURRENCY);
            terms.samples_only |=
                currencies.only_samples && may_be_for_samples && terms.verdict == Policy::Allow && edited.is_none();
            terms = terms.with_currency_from(&currencies)?;
            let is_typed = saving.approval.is_none() && edited.is_none_or(|rule| rule.terms.currency != terms.currency);
            if is_typed && let Some(code) = &terms.currency {
                currencies.ensure_plausible(code)?;
            }
        }
        let name_of = |id: &String| {
            let caller = self.callers().into_iter().find(|caller| caller.id == *id);
            caller
                .map(|caller| caller.name)
                .ok_or_else(|| Error::not_found(format!("There is no client or agent {id}.")))
        };
        let words = self.words_for(&terms, terms.caller_id.as_ref().map(name_of).transpose()?)?;
        if let Some(request_id) = &saving.approval {
            self.ensure_approvable(request_id, &terms).await?;
        }
        Ok((terms, words))
    }

    /// Fills in the rule's server, and refuses terms that could hold for none of its tools.
    fn with_server_checked(&self, mut terms: Terms) -> Result<Terms> {
        let no_tool = |name: &String| {
            let servers = self.catalog.servers();
            let known = servers.iter().flat_map(|listed| &listed.tools).map(|tool| tool.spec().name.as_str());
            Error::not_found(format!("There is no tool {name}.{}", suggest::hint(name, known)))
        };
        let tool = terms.tool.as_ref().map(|name| self.catalog.tool(name).ok_or_else(|| no_tool(name))).transpose()?;
        terms.server = tool.as_ref().map_or(terms.server, |tool| tool.server.clone());
        if terms.server.is_empty() {
            return Err(Error::invalid("A rule is about one tool or one server. Name it."));
        }
        let anyone = Terms { caller_id: None, ..terms.clone() };
        if !self.catalog.server(&terms.server)?.tools.iter().any(|tool| anyone.concerns(&Caller::owner(), tool)) {
            let limits: Vec<_> = terms.limits().map(variant_name).collect();
            let what = terms.tool.as_ref().unwrap_or(&terms.server);
            return Err(Error::invalid(if limits.is_empty() {
                format!("This rule would never hold: no tool of {what} changes or sends anything. Name a tool.")
            } else {
                format!("This rule would never hold: {what} cannot be limited by {}.", limits.join(" and "))
            }));
        }
        Ok(terms)
    }

    /// Refuses terms after which the request could no longer be approved.
    async fn ensure_approvable(&self, request_id: &str, terms: &Terms) -> Result<()> {
        let request = self.request(request_id).await?;
        let Some(tool) = self.catalog.tool(&request.tool) else { return Ok(()) };
        let facts: &[Fact] = &request.stored.plan.facts;
        if terms.concerns(&request.caller, &tool) && terms.opinion(facts) == Some(Policy::Deny) {
            return Err(Error::invalid(
                "This rule would refuse the request that you are approving. Widen its limits, or have anything else ask.",
            ));
        }
        let rules = self.rules.concerning(&request.caller, &tool);
        let forbids = |rule: &&Rule| !rule.terms.is_same_rule(terms) && rule.opinion(facts) == Some(Policy::Deny);
        let Some(other) = rules.iter().find(forbids) else { return Ok(()) };
        Err(Error::conflict(format!("Another rule forbids this request: {} Edit it in Settings first.", other.words)))
    }
}
