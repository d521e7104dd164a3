//! The agents' tables, settings and model, declared like a domain's. The host starts the runner itself, since that
//! needs the gate.

use salver_core::settings::Stricter::{Gone, Lower, On};
use salver_core::settings::StricterWhen;
use salver_module::{Module, Parts};

use crate::model::ModelConnection;
use crate::settings::AgentSettings;
use crate::store;

pub const MODULE: Module = Module {
    schema: Some(store::SCHEMA),
    carried: store::restored::CARRIED,
    sections: &["model"],
    stricter_edits,
    ..Module::new(|services, _| {
        Ok(Parts { connections: vec![ModelConnection(services.clone()).into()], ..Parts::default() })
    })
};

fn stricter_edits() -> Vec<StricterWhen> {
    let usual = AgentSettings::default();
    let dollars = |amount| Lower(f64::try_from(amount).unwrap_or_default());
    vec![
        ("agents.paused", On),
        ("agents.daily_budget_usd", dollars(usual.daily_budget_usd)),
        ("agents.max_cost_usd", dollars(usual.max_cost_usd)),
        ("agents.max_turns", Lower(usual.max_turns.into())),
        ("agents.max_run_tokens", Lower(usual.max_run_tokens as f64)),
        ("agents.timeout_minutes", Lower(usual.timeout_minutes)),
        ("model", Gone),
        ("model.providers.*", Gone),
    ]
}
