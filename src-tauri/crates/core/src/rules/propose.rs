//! Proposes a rule that would have allowed a request: an existing one with higher limits, or the narrowest useful new
//! one.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::totals::amount_of;
use super::{NO_CURRENCY, Rule, Terms};
use crate::Result;
use crate::approvals::Approval;
use crate::clock::Millis;
use crate::settings::Policy;
use crate::tool::{Fact, Traits};

/// Anyone can get an address at these providers, so a proposal names the whole address and not just its domain.
const PUBLIC_PROVIDERS: [&str; 22] = [
    "gmail",
    "googlemail",
    "outlook",
    "hotmail",
    "live",
    "msn",
    "yahoo",
    "aol",
    "icloud",
    "me",
    "proton",
    "protonmail",
    "gmx",
    "web",
    "mail",
    "yandex",
    "zoho",
    "fastmail",
    "qq",
    "163",
    "126",
    "foxmail",
];
const SIMILAR_CALLS_A_DAY: u32 = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "RuleProposal")]
pub struct Proposal {
    pub terms: Terms,
    /// Whether these are the terms of a rule that exists, with a higher limit.
    pub raises: bool,
}

/// `traits` are those of the request's tool, and `rules` are those in force for its caller and tool.
pub(crate) fn propose(request: &Approval, traits: Traits, rules: &[Rule], now: Millis) -> Result<Proposal> {
    let (fresh, facts) = (narrowest(request, traits).tidied(now)?, &request.facts);
    let is_about_it = |rule: &&Rule| {
        rule.terms.verdict == Policy::Allow
            && rule.terms.samples_only == fresh.samples_only
            && rule.terms.is_about(facts)
    };
    // The caller's own rule is preferred to one for anyone, and among duplicates the most generous one.
    let rank = |rule: &&Rule| (rule.terms.caller_id.is_some(), rule.terms.daily_amount, rule.terms.daily_calls);
    let Some(rule) = rules.iter().filter(is_about_it).max_by_key(rank) else {
        return Ok(Proposal { terms: fresh, raises: false });
    };
    let terms = raised(rule, amount_of(facts));
    Ok(if terms != rule.terms {
        Proposal { terms, raises: true }
    } else if terms.is_same_rule(&fresh) {
        // This rule's limits are not why the request asks, so the proposal keeps them instead of lowering them to those
        // of a new rule.
        let despite_cautions = terms.despite_cautions || fresh.despite_cautions;
        let despite_outside_text = terms.despite_outside_text || fresh.despite_outside_text;
        Proposal { terms: Terms { despite_cautions, despite_outside_text, ..terms }, raises: false }
    } else {
        Proposal { terms: fresh, raises: false }
    })
}

/// The rule's terms, with limits that leave room for one more call of this amount.
fn raised(Rule { terms, used, .. }: &Rule, amount: Decimal) -> Terms {
    let at_least =
        |limit: Decimal, needed| if limit >= needed { limit } else { round_figure(needed).unwrap_or(needed) };
    Terms {
        amount: terms.amount.map(|each| at_least(each, amount)),
        daily_amount: terms.daily_amount.map(|total| at_least(total, used.amount.saturating_add(amount))),
        daily_calls: terms.daily_calls.map(|most| if used.calls < most { most } else { used.calls.saturating_mul(2) }),
        ..terms.clone()
    }
}

/// The limit for each call and for a day that a new rule starts from.
pub(crate) fn amounts_for(amount: Decimal) -> (Option<Decimal>, Option<Decimal>) {
    let each = round_figure(amount);
    (each, each.and_then(|each| each.checked_mul(SIMILAR_CALLS_A_DAY.into())))
}

fn narrowest(request: &Approval, traits: Traits) -> Terms {
    let mut terms = Terms {
        caller_id: Some(request.caller.id.clone()),
        server: request.server.clone(),
        tool: Some(request.tool.clone()),
        despite_cautions: request.asks_because.is_some(),
        ..Terms::new(Policy::Allow)
    };
    for fact in request.facts.clone() {
        match fact {
            Fact::Amount { amount, currency } => {
                let (each, daily) = amounts_for(amount);
                terms.amount = each;
                terms.daily_amount = daily;
                terms.currency = Some(currency.unwrap_or_else(|| NO_CURRENCY.into()));
            }
            Fact::Sample => terms.samples_only = true,
            // Writes run by default, so the rule confines them to its folders only if everything else asks.
            Fact::Root { folder } => {
                terms.root = Some(folder);
                terms.otherwise = Some(Policy::Ask);
            }
            Fact::Path { path } => terms.folders.push(path.rfind('/').map_or(&*path, |end| &path[..=end]).to_owned()),
            Fact::Recipient { address } => {
                let domain = address.rsplit('@').next().unwrap_or_default();
                let is_shared = domain.split('.').next().is_some_and(|name| PUBLIC_PROVIDERS.contains(&name));
                terms.recipients.push(if is_shared { &address } else { domain }.to_owned());
            }
            Fact::Host { host } => terms.hosts.push(host),
        }
    }
    let goes_to_its_server = traits.sends_outside && terms.recipients.is_empty() && terms.hosts.is_empty();
    let needs_exception = goes_to_its_server || request.grounds.harm.is_some();
    Terms { despite_outside_text: needs_exception && !request.grounds.read.is_empty(), ..terms }
}

/// Rounds up to the next of 1, 2, 5, 10, 20 and so on.
fn round_figure(amount: Decimal) -> Option<Decimal> {
    let figures = (0..18).flat_map(|power| [1, 2, 5].map(|digit| Decimal::from(digit * 10i64.pow(power))));
    figures.into_iter().find(|figure| *figure >= amount)
}
