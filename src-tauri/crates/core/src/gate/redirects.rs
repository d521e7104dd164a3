//! Applies the owner's rules to a host that a call is redirected to, which its plan could not name.

use super::Gate;
use crate::caller::Caller;
use crate::rules::Rule;
use crate::settings::Policy;
use crate::tool::{Fact, Redirects};
use crate::{Code, Error};

impl Gate {
    pub(super) fn redirects(&self, caller: &Caller, call_id: &str, tool: &str) -> Redirects {
        // A rehearsal really fetches, under its agent's rules.
        let caller = caller.agent_id().map_or_else(|| caller.clone(), Caller::agent);
        let (gate, call_id, tool) = (self.clone(), call_id.to_owned(), tool.to_owned());
        Redirects::new(move |first, next| {
            let Some(tool) = gate.catalog.tool(&tool) else { return Ok(false) };
            let rules = gate.rules.concerning(&caller, &tool);
            let says = |rule: &Rule, host: &str, verdict| {
                rule.opinion(&[Fact::Host { host: host.to_owned() }]) == Some(verdict)
            };
            if let Some(rule) = rules.iter().find(|rule| says(rule, next, Policy::Deny)) {
                gate.journal.note_rule(&call_id, &rule.name());
                let message = format!(
                    "The address redirects to {next}, which a rule does not allow, so that was not \
                     fetched. The rule: {}",
                    rule.words
                );
                return Err(Error::new(Code::DeniedByPolicy, message).advise("Do not try to reach it another way."));
            }
            // If the rule asks about the first host too, the owner has already approved this call under it.
            Ok(!rules.iter().any(|rule| says(rule, next, Policy::Ask) && !says(rule, first, Policy::Ask)))
        })
    }
}
