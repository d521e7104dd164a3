//! Standing rules: trying one on the past, and keeping it.

use salver_api::{Routes, endpoints};
use salver_core::caller::Caller;
use salver_core::gate::Saving;
use salver_core::rules::{Backtest, Currencies, Proposal, Rule, Terms};

use super::tools::Switch;
use crate::App;

endpoints! {
    ListRules = GET "/rules" -> Vec<Rule>;
    AddRule = POST "/rules" query(Saving) body(Terms) -> Rule;
    TryRule = POST "/rule-checks" query(Saving) body(Terms) -> Backtest;
    EditRule = PUT "/rules/{id}" (id: String) body(Terms) -> Rule;
    TryRuleEdit = POST "/rules/{id}/checks" (id: String) body(Terms) -> Backtest;
    RemoveRule = DELETE "/rules/{id}" (id: String) -> ();
    SwitchRule = PUT "/rules/{id}/switch" (id: String) body(Switch) -> ();
    ProposeRule = GET "/approvals/{id}/rule" (id: String) -> Proposal;
    ListCurrencies = GET "/servers/{id}/currencies" (id: String) -> Currencies;
    ListCallers = GET "/callers" -> Vec<Caller>;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app.gate)
        .serve(async |gate, ListRules {}| gate.rules.list().await)
        .serve_signed(async |gate, owner, AddRule { query, body }| {
            gate.save_rule(body, &query, &owner.signature()).await
        })
        .serve(async |gate, TryRule { query, body }| gate.try_rule(body, &query).await)
        .serve_signed(async |gate, owner, EditRule { id, body }| {
            gate.save_rule(body, &Saving::edit_of(id), &owner.signature()).await
        })
        .serve(async |gate, TryRuleEdit { id, body }| gate.try_rule(body, &Saving::edit_of(id)).await)
        .serve(async |gate, RemoveRule { id }| gate.rules.remove(&id).await)
        .serve(async |gate, SwitchRule { id, body }| gate.switch_rule(&id, body.on).await)
        .serve(async |gate, ProposeRule { id }| gate.propose_rule(&id).await)
        .serve(async |gate, ListCurrencies { id }| gate.catalog.server(&id)?.server.currencies().await)
        .serve(async |gate, ListCallers {}| Ok(gate.callers()))
        .finish()
}
