//! `[agents]` in the settings: the caps of a run whose file names none, and the budget of a day.

use rust_decimal::Decimal;
use salver_core::settings::Values;
use salver_core::{Code, Error, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The core reads this key, because it closes that folder to tools.
    #[serde(rename = "folder")]
    _folder: IgnoredAny,
    pub paused: bool,
    pub daily_budget_usd: Decimal,
    pub max_turns: u32,
    pub max_cost_usd: Decimal,
    pub max_run_tokens: u64,
    pub timeout_minutes: f64,
    /// How long news must have stopped coming before it starts a run.
    pub debounce_seconds: f64,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            _folder: IgnoredAny,
            paused: false,
            daily_budget_usd: Decimal::TEN,
            max_turns: 40,
            max_cost_usd: Decimal::TWO,
            max_run_tokens: 3_000_000,
            timeout_minutes: 20.0,
            debounce_seconds: 10.0,
        }
    }
}

impl AgentSettings {
    pub fn of(settings: &Values) -> Result<Self> {
        let read: Self = settings.section("agents")?.unwrap_or_default();
        let checks = [
            ("daily_budget_usd must be 0 or more", read.daily_budget_usd >= Decimal::ZERO),
            ("debounce_seconds must be from 0 to 3600", (0.0..=3600.0).contains(&read.debounce_seconds)),
            ("max_turns must be above 0", read.max_turns > 0),
            ("max_cost_usd must be above 0", read.max_cost_usd > Decimal::ZERO),
            ("max_run_tokens must be above 0", read.max_run_tokens > 0),
            (
                "timeout_minutes must be above 0 and up to 10080",
                read.timeout_minutes > 0.0 && read.timeout_minutes <= 10_080.0,
            ),
        ];
        match checks.into_iter().find(|(_, holds)| !holds) {
            Some((rule, _)) => Err(Error::new(Code::NotSetUp, format!("salver.toml, [agents]: {rule}"))),
            None => Ok(read),
        }
    }

    /// Whether Salver as a whole is paused, or all agents are. A broken section counts as paused, because it may have
    /// been meant to say so.
    pub(crate) fn is_paused(settings: &Values) -> bool {
        settings.paused || Self::of(settings).map_or(true, |agents| agents.paused)
    }
}
