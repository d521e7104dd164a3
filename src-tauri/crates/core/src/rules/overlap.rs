//! Decides whether two rules are about the same calls. Such rules count each other's uses, so that two daily limits do
//! not add up to a larger one.

use super::Terms;
use crate::settings::Policy;
use crate::tool::Fact;

impl Terms {
    /// Whether the two are one rule, so that saving one takes the other's place. Rules that allow are the same when
    /// they are about the same calls, whatever their figures.
    pub(crate) fn is_same_rule(&self, other: &Self) -> bool {
        if self.verdict == Policy::Allow { self.subject() == other.subject() } else { self == other }
    }

    /// Whether a plan is of the kind that the rule is about, whatever its amount.
    pub(crate) fn is_about(&self, facts: &[Fact]) -> bool {
        self.subject().opinion(facts).is_some()
    }

    /// Whether what the other rule let through may be of the kind that this one is about.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        let agree = |own: &Option<String>, theirs: &Option<String>| own.is_none() || theirs.is_none() || own == theirs;
        let meet = |own: &[String], theirs: &[String]| {
            own.is_empty() || theirs.is_empty() || own.iter().any(|entry| theirs.contains(entry))
        };
        self.server == other.server
            && self.samples_only == other.samples_only
            && agree(&self.caller_id, &other.caller_id)
            && agree(&self.tool, &other.tool)
            && agree(&self.currency, &other.currency)
            && agree(&self.root, &other.root)
            && meet(&self.folders, &other.folders)
            && meet(&self.recipients, &other.recipients)
            && meet(&self.hosts, &other.hosts)
    }

    /// Which calls the rule is about: its terms without the limits, the exceptions and the expiry.
    fn subject(&self) -> Self {
        Self {
            amount: None,
            daily_amount: None,
            daily_calls: None,
            otherwise: None,
            despite_cautions: false,
            despite_outside_text: false,
            expires_at: None,
            ..self.clone()
        }
    }
}
