//! What a rule says, and whether a plan falls under it.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::caller::Caller;
use crate::catalog::ListedTool;
use crate::clock::Millis;
use crate::currency::{ANY_CURRENCY, NO_CURRENCY, normalized_code};
use crate::settings::Policy;
use crate::text::caseless;
use crate::tool::{Effect, Fact, Limit};
use crate::{Error, Result};

/// A rule that allows needs every fact of a plan to be within its limits. One that asks or denies needs just one fact
/// of each kind that it names. A misspelt limit would widen a rule, so unknown names are refused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(rename = "RuleTerms")]
pub struct Terms {
    pub verdict: Policy,
    /// The caller that the rule is for. Absent for anyone.
    pub caller_id: Option<String>,
    #[serde(default)]
    pub server: String,
    /// Absent for every tool of the server that changes something or sends outside.
    pub tool: Option<String>,
    /// A rule allows up to this, and asks or denies above it.
    #[ts(type = "string | null")]
    pub amount: Option<Decimal>,
    /// The most that it allows in any 24 hours.
    #[ts(type = "string | null")]
    pub daily_amount: Option<Decimal>,
    /// A code, "none" for amounts that name no currency, or "any". Amounts are given one when the rule is saved.
    pub currency: Option<String>,
    /// The rule holds for sample data, and says nothing about real data.
    #[serde(default)]
    pub samples_only: bool,
    pub daily_calls: Option<u32>,
    /// The folder from which `folders` start. Absent for any.
    pub root: Option<String>,
    #[serde(default)]
    pub folders: Vec<String>,
    /// Addresses and domains.
    #[serde(default)]
    pub recipients: Vec<String>,
    #[serde(default)]
    pub hosts: Vec<String>,
    /// The verdict on calls outside the limits of a rule that allows. Absent leaves them to other rules and to policy.
    pub otherwise: Option<Policy>,
    /// Allows even a call that its tool wants the owner to see.
    #[serde(default)]
    pub despite_cautions: bool,
    /// Allows a call that names no recipient or host even after outside text.
    #[serde(default)]
    pub despite_outside_text: bool,
    pub expires_at: Option<Millis>,
}

impl Terms {
    pub fn new(verdict: Policy) -> Self {
        Self {
            verdict,
            caller_id: None,
            server: String::new(),
            tool: None,
            amount: None,
            daily_amount: None,
            currency: None,
            samples_only: false,
            daily_calls: None,
            root: None,
            folders: Vec::new(),
            recipients: Vec::new(),
            hosts: Vec::new(),
            otherwise: None,
            despite_cautions: false,
            despite_outside_text: false,
            expires_at: None,
        }
    }

    pub(crate) fn limits(&self) -> impl Iterator<Item = Limit> {
        let named = [
            (self.is_about_money(), Limit::Amount),
            (self.root.is_some() || !self.folders.is_empty(), Limit::Folders),
            (!self.recipients.is_empty(), Limit::Recipients),
            (!self.hosts.is_empty(), Limit::Hosts),
        ];
        named.into_iter().filter_map(|(is_named, limit)| is_named.then_some(limit))
    }

    pub(crate) fn concerns(&self, caller: &Caller, tool: &ListedTool) -> bool {
        let (name, traits) = (&tool.spec().name, tool.spec().traits);
        self.server == tool.server
            && self.limits().all(|limit| traits.limit == Some(limit))
            && self.caller_id.as_ref().is_none_or(|id| *id == caller.id)
            && self.tool.as_ref().map_or(traits.effect != Effect::Read || traits.sends_outside, |own| own == name)
    }

    pub(crate) fn is_about_money(&self) -> bool {
        self.amount.or(self.daily_amount).is_some() || self.currency.is_some()
    }

    pub(crate) fn lacks_currency(&self) -> bool {
        self.is_about_money() && self.currency.is_none()
    }

    /// Whether an amount in this currency can be compared with the rule's amounts.
    pub(crate) fn is_in(&self, currency: Option<&str>) -> bool {
        match self.currency.as_deref() {
            None | Some(ANY_CURRENCY) => self.verdict != Policy::Allow,
            Some(own) => own == normalized_code(currency.unwrap_or(NO_CURRENCY)),
        }
    }

    /// The rule's verdict on a plan, ignoring totals. `None` means that the rule has nothing to say.
    pub(crate) fn opinion(&self, facts: &[Fact]) -> Option<Policy> {
        if self.samples_only && !facts.contains(&Fact::Sample) {
            return None;
        }
        if self.fits(facts) { Some(self.verdict) } else { self.otherwise }
    }

    fn fits(&self, facts: &[Fact]) -> bool {
        let allows = self.verdict == Policy::Allow;
        // `test` gives `None` for a fact of another kind. A rule that allows needs every fact of the kind to match.
        let holds = |has_limit: bool, test: &dyn Fn(&Fact) -> Option<bool>| {
            let matches: Vec<_> = facts.iter().filter_map(test).collect();
            !has_limit || matches.contains(&true) && (!allows || !matches.contains(&false))
        };
        let amount = |fact: &Fact| {
            let Fact::Amount { amount, currency } = fact else { return None };
            Some(self.is_in(currency.as_deref()) && self.amount.is_none_or(|limit| (*amount <= limit) == allows))
        };
        let root = |fact: &Fact| {
            if let Fact::Root { folder } = fact { Some(Some(folder) == self.root.as_ref()) } else { None }
        };
        let path = |fact: &Fact| {
            let Fact::Path { path } = fact else { return None };
            Some(self.folders.iter().any(|folder| is_under(folder, path)))
        };
        let recipient = |fact: &Fact| {
            let Fact::Recipient { address } = fact else { return None };
            let domain = address.rsplit('@').next().unwrap_or_default();
            Some(self.recipients.iter().any(|entry| is_named(entry, address) || is_named(entry, domain)))
        };
        let host = |fact: &Fact| {
            let Fact::Host { host } = fact else { return None };
            let bare =
                host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(&**host, |(bare, _)| bare);
            Some(self.hosts.iter().any(|entry| is_named(entry, host) || is_named(entry, bare)))
        };
        holds(self.is_about_money(), &amount)
            && holds(self.root.is_some(), &root)
            && holds(!self.folders.is_empty(), &path)
            && holds(!self.recipients.is_empty(), &recipient)
            && holds(!self.hosts.is_empty(), &host)
    }

    /// Whether the rule names every recipient or host of the plan, and so may allow it after outside text. For a plan
    /// that has none, `despite_outside_text` decides.
    pub(crate) fn names_destination(&self, facts: &[Fact]) -> bool {
        let is_named = |fact: &Fact| match fact {
            Fact::Recipient { .. } => Some(!self.recipients.is_empty()),
            Fact::Host { .. } => Some(!self.hosts.is_empty()),
            Fact::Amount { .. } | Fact::Path { .. } | Fact::Root { .. } | Fact::Sample => None,
        };
        facts.iter().filter_map(is_named).reduce(|all, next| all && next).unwrap_or(self.despite_outside_text)
    }

    pub(crate) fn has_totals(&self) -> bool {
        self.daily_amount.is_some() || self.daily_calls.is_some()
    }

    /// Checks terms as people type them, and returns them in their stored form.
    pub(crate) fn tidied(self, now: Millis) -> Result<Self> {
        let amounts = [self.amount, self.daily_amount];
        let currency = self.currency.as_deref().map(normalized_code);
        let currency = currency.filter(|code| !code.is_empty() && (code != ANY_CURRENCY || amounts != [None, None]));
        let needs_allow =
            self.has_totals() || self.otherwise.is_some() || self.despite_cautions || self.despite_outside_text;
        let faults = [
            (amounts.iter().flatten().any(|amount| *amount <= Decimal::ZERO), "An amount must be above zero."),
            (self.daily_calls == Some(0), "The calls a day must be 1 or more."),
            (self.expires_at.is_some_and(|end| end <= now), "The rule would have expired already."),
            (
                self.otherwise == Some(Policy::Allow),
                "Calls outside a rule's limits can ask or be denied, but not be allowed.",
            ),
            (self.verdict != Policy::Allow && needs_allow, "Only a rule that allows has daily totals and exceptions."),
            (
                self.verdict == Policy::Allow && currency.as_deref() == Some(ANY_CURRENCY),
                "A rule that allows an amount is for one currency. Make a rule for each.",
            ),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(is_at_fault, _)| *is_at_fault) {
            return Err(Error::invalid(fault));
        }
        Ok(Self {
            currency,
            folders: entries(self.folders, folder)?,
            recipients: entries(self.recipients, |typed| place(typed, "an address or a domain, such as example.com"))?,
            hosts: entries(self.hosts, |typed| place(typed, "a host, such as example.com"))?,
            ..self
        })
    }
}

fn entries(typed: Vec<String>, read: impl Fn(&str) -> Result<String>) -> Result<Vec<String>> {
    let read = typed.iter().map(|typed| typed.trim()).filter(|typed| !typed.is_empty()).map(read);
    Ok(read.collect::<Result<std::collections::BTreeSet<_>>>()?.into_iter().collect())
}

fn folder(typed: &str) -> Result<String> {
    let slashed = typed.replace('\\', "/");
    let path = slashed.trim_start_matches("./").trim_start_matches('/');
    let path =
        path.strip_suffix("/**").or(path.strip_suffix("/*")).map_or(path.to_owned(), |folder| format!("{folder}/"));
    if path.is_empty() || path.contains('*') || path.split('/').any(|name| name == ".." || name == ".") {
        return Err(Error::invalid(format!(
            "\"{typed}\" is not a folder or a file. Write one such as Projects/, with no wildcards."
        )));
    }
    Ok(path)
}

/// Reads a recipient or a host. A pasted `https://example.com/` or `@example.com` is accepted.
fn place(typed: &str, wanted: &str) -> Result<String> {
    let lower = caseless(typed);
    let entry = lower.split_once("://").map_or(&*lower, |(_, rest)| rest).trim_end_matches('/');
    let entry = entry.trim_start_matches("*@").trim_start_matches('@');
    let name = entry.trim_start_matches("*.");
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || "/*,;<>?#".contains(c)) {
        return Err(Error::invalid(format!("\"{typed}\" is not {wanted}.")));
    }
    Ok(entry.to_owned())
}

fn is_under(folder: &str, path: &str) -> bool {
    caseless(&format!("{path}/")).starts_with(&caseless(&format!("{}/", folder.trim_end_matches('/'))))
}

/// `*.example.com` names that domain and those below it.
fn is_named(entry: &str, name: &str) -> bool {
    let name = caseless(name.trim_end_matches('.'));
    entry.strip_prefix("*.").map_or(name == entry, |domain| name == domain || name.ends_with(&entry[1..]))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn terms(mut given: Value) -> Result<Terms> {
        given["verdict"] = given.get("verdict").cloned().unwrap_or(json!("allow"));
        serde_json::from_value::<Terms>(given)?.tidied(0)
    }

    fn fact(text: &str) -> Fact {
        match text.split_once(' ').unwrap() {
            ("path", path) => Fact::Path { path: path.into() },
            ("to", address) => Fact::Recipient { address: address.into() },
            ("host", host) => Fact::Host { host: host.into() },
            (amount, currency) => Fact::Amount { amount: amount.parse().unwrap(), currency: Some(currency.into()) },
        }
    }

    #[test]
    fn allowing_takes_every_fact_and_denying_any() {
        let cases: [(Value, &[&str], bool); 18] = [
            (json!({"amount": "100", "currency": "usd"}), &["100.00 USD"], true),
            (json!({"amount": "100", "currency": "USD"}), &["100.01 USD"], false),
            (json!({"dailyAmount": "100", "currency": "USD"}), &["5 EUR"], false),
            (json!({"amount": "100"}), &["5 EUR"], false),
            (json!({"amount": "100", "currency": "None"}), &["5 EUR"], false),
            (json!({"currency": "USD"}), &["5 EUR"], false),
            (json!({"verdict": "deny", "amount": "100"}), &["101 EUR"], true),
            (json!({"verdict": "deny", "amount": "100"}), &["100 EUR"], false),
            (json!({"folders": ["/crm/**"]}), &["path CRM/People/Ann.md"], true),
            (json!({"folders": ["CRM"]}), &["path CRM-old/Ann.md"], false),
            (json!({"folders": ["CRM/"]}), &["path CRM/Ann.md", "path Diary.md"], false),
            (json!({"verdict": "ask", "folders": ["Cafe\u{301}"]}), &["path CRM/Ann.md", "path Café/a.md"], true),
            (json!({"recipients": ["@Shop.test", "ann@mail.test"]}), &["to bob@shop.test", "to ann@mail.test"], true),
            (json!({"recipients": ["shop.test"]}), &["to bob@shop.test", "to shop.test@evil.test"], false),
            (json!({"recipients": ["*.shop.test"]}), &["to bob@notshop.test"], false),
            (json!({"verdict": "deny", "recipients": ["*.evil.test"]}), &["to a@shop.test", "to b@x.evil.test"], true),
            (json!({"hosts": ["https://docs.test/"]}), &["host docs.test:8443"], true),
            (json!({"hosts": ["docs.test:8443"]}), &["host docs.test"], false),
        ];
        for (given, facts, expected) in cases {
            let facts: Vec<_> = facts.iter().map(|text| fact(text)).collect();
            assert_eq!(terms(given.clone()).unwrap().fits(&facts), expected, "{given} {facts:?}");
        }
    }

    #[test]
    fn a_limit_that_would_not_hold_is_refused() {
        let cases = [
            (json!({"folders": ["/"]}), "not a folder"),
            (json!({"folders": ["CRM/../"]}), "not a folder"),
            (json!({"recipients": ["a.test, b.test"]}), "not an address"),
            (json!({"hosts": ["docs.test/api"]}), "not a host"),
            (json!({"amount": "0"}), "above zero"),
            (json!({"verdict": "deny", "dailyCalls": 3}), "Only a rule that allows"),
            (json!({"amount": "5", "currency": "Any"}), "for one currency"),
            (json!({"maxAmount": "5"}), "unknown field"),
        ];
        for (given, expected) in cases {
            assert!(terms(given.clone()).unwrap_err().to_string().contains(expected), "{given}");
        }
    }
}
