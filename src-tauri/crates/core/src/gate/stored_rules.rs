//! Rules that were stored before an amount had to name its currency, and before a rule could be for samples alone.

use super::Gate;
use crate::Result;
use crate::approvals::{Request, store};
use crate::caller::Caller;
use crate::rules::{ANY_CURRENCY, Rule, Terms, amounts_for};
use crate::settings::Policy;
use crate::tool::Fact;

const MADE_ON_A_SAMPLE: &str = "It was made on sample data, so it covers only samples.";

impl Gate {
    /// Runs before any call is taken. A restored backup can bring such rules back at any later start.
    pub(super) async fn settle_stored_rules(&self) -> Result<()> {
        for rule in self.rules.unsettled().await? {
            let (terms, doubt) = self.settled_terms(&rule).await?;
            let words = if terms == rule.terms { rule.words.clone() } else { self.stored_words(&terms)? };
            let notice = doubt.filter(|_| rule.is_in_force(self.services.clock.millis()));
            self.rules.settle(rule.id, terms, words, notice).await?;
        }
        Ok(())
    }

    /// With the reason, where the rule cannot go on as it is.
    async fn settled_terms(&self, rule: &Rule) -> Result<(Terms, Option<String>)> {
        let terms = rule.terms.clone();
        let currencies = self.currencies_for(&terms).await?;
        let Some(currencies) = currencies.filter(|_| terms.currency.is_none()) else { return Ok((terms, None)) };
        if terms.verdict != Policy::Allow {
            return Ok((Terms { currency: terms.lacks_currency().then(|| ANY_CURRENCY.into()), ..terms }, None));
        }
        if currencies.only_samples || self.was_made_on_a_sample(rule).await? {
            let doubt = (!currencies.only_samples).then(|| MADE_ON_A_SAMPLE.to_owned());
            return Ok((currencies.settle(Terms { samples_only: true, ..terms })?, doubt));
        }
        let doubt = format!("Its amounts name no currency. {}", currencies.in_words());
        Ok(currencies.settle(terms.clone()).map_or((terms, Some(doubt)), |settled| (settled, None)))
    }

    /// Nothing recorded which card a rule came from. It is taken to be a sample's if one was waiting when the rule was
    /// made, or if the rule has just the figures that an earlier one proposes.
    async fn was_made_on_a_sample(&self, rule: &Rule) -> Result<bool> {
        let condition = "asked AND server = ?1 AND created_at <= ?2 AND (?3 IS NULL OR caller_id = ?3)
                         AND EXISTS (SELECT 1 FROM json_each(plan_json, '$.plan.facts') WHERE value ->> 'type' = 'sample')";
        let (terms, made_at) = (&rule.terms, rule.created_at);
        let wanted = (terms.server.clone(), made_at, terms.caller_id.clone());
        let cards = self.services.db.read(move |db| store::select(db, condition, wanted)).await?;
        let proposes = |fact: &Fact| matches!(fact, Fact::Amount { amount, .. } if amounts_for(*amount) == (terms.amount, terms.daily_amount));
        let is_its_card = |card: &Request| {
            card.finished_at.unwrap_or(card.expires_at) >= made_at || card.stored.plan.facts.iter().any(proposes)
        };
        Ok(cards.iter().any(is_its_card))
    }

    /// Agents are not known yet, and a client may be gone.
    fn stored_words(&self, terms: &Terms) -> Result<String> {
        let name_of = |id: &String| {
            let bare = Caller { id: id.clone(), name: id.clone() };
            let known = self.callers().into_iter().find(|caller| caller.id == *id);
            known.or(bare.agent_id().map(Caller::agent)).unwrap_or(bare).name
        };
        self.words_for(terms, terms.caller_id.as_ref().map(name_of))
    }
}
