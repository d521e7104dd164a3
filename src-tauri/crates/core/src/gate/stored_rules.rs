//! Upgrades rules from releases in which an amount named no currency, and no rule could be for samples alone.

use super::Gate;
use crate::Result;
use crate::approvals::{Request, store};
use crate::caller::Caller;
use crate::rules::{ANY_CURRENCY, Rule, Terms, amounts_for};
use crate::settings::Policy;
use crate::tool::Fact;

const MADE_ON_A_SAMPLE: &str = "It was made on sample data, so it covers only samples.";

impl Gate {
    /// This runs at every start, before any call is accepted, because restoring a backup can bring old rules back.
    pub(super) async fn upgrade_stored_rules(&self) -> Result<()> {
        for rule in self.rules.unsettled().await? {
            let (terms, reason_to_switch_off) = self.settled_terms(&rule).await?;
            let words = if terms == rule.terms { rule.words.clone() } else { self.stored_words(&terms)? };
            let notice = if rule.is_in_force(self.services.clock.millis()) { reason_to_switch_off } else { None };
            self.rules.settle(rule.id, terms, words, notice).await?;
        }
        Ok(())
    }

    /// Returns the upgraded terms, and the reason to switch the rule off if it cannot safely go on.
    async fn settled_terms(&self, rule: &Rule) -> Result<(Terms, Option<String>)> {
        let terms = rule.terms.clone();
        if terms.currency.is_some() {
            return Ok((terms, None));
        }
        let Some(currencies) = self.currencies_for(&terms).await? else { return Ok((terms, None)) };
        if terms.verdict != Policy::Allow {
            return Ok((Terms { currency: terms.lacks_currency().then(|| ANY_CURRENCY.into()), ..terms }, None));
        }
        if currencies.only_samples || self.was_made_on_a_sample(rule).await? {
            let reason_to_switch_off = (!currencies.only_samples).then(|| MADE_ON_A_SAMPLE.to_owned());
            return Ok((Terms { samples_only: true, ..terms }.with_currency_from(&currencies)?, reason_to_switch_off));
        }
        let reason_to_switch_off = format!("Its amounts name no currency. {}", currencies.in_words());
        Ok(terms
            .clone()
            .with_currency_from(&currencies)
            .map_or((terms, Some(reason_to_switch_off)), |settled| (settled, None)))
    }

    /// Earlier releases did not record which card a rule came from, so this is a guess. It is true if a card for sample
    /// data was waiting when the rule was made, or if the rule has exactly the limits that an earlier such card would
    /// have proposed.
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

    /// Puts a rule into words at start-up, when the agents are not loaded yet and its client may be gone.
    fn stored_words(&self, terms: &Terms) -> Result<String> {
        let name_of = |id: &String| {
            let bare = Caller::from_stored(id.clone(), id.clone());
            let known = self.callers().into_iter().find(|caller| caller.id == *id);
            known.or(bare.agent_id().map(Caller::agent)).unwrap_or(bare).name
        };
        self.words_for(terms, terms.caller_id.as_ref().map(name_of))
    }
}
