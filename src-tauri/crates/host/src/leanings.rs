//! How the settings outside the core get stricter. Such a hand edit holds at once, and any other after five seconds.

use salver_agents::settings::AgentSettings;
use salver_core::settings::Leaning;
use salver_core::settings::Stricter::{Fewer, Gone, Lower, On, Picked};

pub fn all() -> Vec<Leaning> {
    let usual = AgentSettings::default();
    let dollars = |amount| Lower(f64::try_from(amount).unwrap_or_default());
    vec![
        ("agents.paused", On),
        ("agents.daily_budget_usd", dollars(usual.daily_budget_usd)),
        ("agents.max_cost_usd", dollars(usual.max_cost_usd)),
        ("agents.max_turns", Lower(usual.max_turns.into())),
        ("agents.max_run_tokens", Lower(usual.max_run_tokens as f64)),
        ("agents.timeout_minutes", Lower(usual.timeout_minutes)),
        ("vault.roots", Fewer),
        ("http.allow", Fewer),
        ("remote.hosts", Fewer),
        ("mail.accounts", Fewer),
        ("mail.inbound", Gone),
        ("contacts", Gone),
        ("remarkable", Gone),
        ("model", Gone),
        ("servers.*", Gone),
        ("servers.*.operations", Picked),
    ]
}
