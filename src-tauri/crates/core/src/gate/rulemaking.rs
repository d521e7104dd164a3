//! Making a rule: from a card or from nothing, checked against who and what exists, and tried on the past.

use super::Gate;
use crate::caller::Caller;
use crate::db::variant_name;
use crate::rules::{Backtest, Names, Rule, Terms, propose};
use crate::{Error, Result, suggest};

impl Gate {
    /// A rule that would have allowed this request.
    pub async fn propose_rule(&self, request_id: &str) -> Result<Backtest> {
        let card = self.inbox.get(request_id).await?;
        let tool = self
            .catalog
            .tool(&card.tool)
            .ok_or_else(|| Error::not_found(format!("The tool {} is gone.", card.tool)))?;
        self.try_rule(propose(&card, tool.spec().traits)).await
    }

    /// Saves nothing.
    pub async fn try_rule(&self, terms: Terms) -> Result<Backtest> {
        let (terms, words) = self.worded(terms)?;
        self.rules.backtest(terms, words, self.catalog.clone()).await
    }

    pub async fn add_rule(&self, terms: Terms, by: &str) -> Result<Rule> {
        let (terms, words) = self.worded(terms)?;
        self.rules.add(terms, words, by).await
    }

    fn worded(&self, terms: Terms) -> Result<(Terms, String)> {
        let mut terms = terms.tidied(self.services.clock.millis())?;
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
            return Err(Error::invalid(match limits.is_empty() {
                true => {
                    format!("This rule would never hold: no tool of {what} changes or sends anything. Name a tool.")
                }
                false => format!("This rule would never hold: {what} cannot be limited by {}.", limits.join(" and ")),
            }));
        }
        let name_of = |id: &String| {
            let caller = self.callers().into_iter().find(|caller| caller.id == *id);
            caller
                .map(|caller| caller.name)
                .ok_or_else(|| Error::not_found(format!("There is no client or agent {id}.")))
        };
        let names = Names {
            caller: terms.caller_id.as_ref().map(name_of).transpose()?,
            tool: tool.map(|tool| tool.spec().title.clone()),
            server: self.catalog.server(&terms.server)?.about.title.clone(),
        };
        let words = terms.in_words(&names);
        Ok((terms, words))
    }
}
