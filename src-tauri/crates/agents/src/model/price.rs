//! Tokens, and what they cost.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(super) static BUILT_IN: LazyLock<BTreeMap<String, Price>> =
    LazyLock::new(|| toml_edit::de::from_str(include_str!("prices.toml")).expect("a test reads prices.toml"));

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// The prompt tokens that were neither read from the cache nor written to it.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour.
    pub cache_write_hour: u64,
}

impl Usage {
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }

    pub fn total(&self) -> u64 {
        self.prompt() + self.output
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.cache_write_hour += more.cache_write_hour;
    }
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Decimal,
    pub output: Decimal,
    cache_read: Option<Decimal>,
    cache_write_5m: Option<Decimal>,
    cache_write_1h: Option<Decimal>,
    long_prompt: Option<LongPrompt>,
}

/// When a request's prompt has more tokens than `above`, its cost is multiplied by `times`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongPrompt {
    above: u64,
    times: Decimal,
}

impl Price {
    pub fn cache_read(&self) -> Decimal {
        self.cache_read.unwrap_or(self.input / Decimal::TEN)
    }

    pub(super) fn is_sound(&self) -> bool {
        let times = self.long_prompt.as_ref().map(|long| long.times);
        let figures =
            [Some(self.input), Some(self.output), self.cache_read, self.cache_write_5m, self.cache_write_1h, times];
        figures.into_iter().flatten().all(|figure| (Decimal::ZERO..=Decimal::from(100_000)).contains(&figure))
    }

    /// The cost of one request. Usage must not be summed first, because a long prompt changes the price.
    pub fn cost(&self, usage: &Usage) -> Decimal {
        let parts = [
            (usage.input, self.input),
            (usage.output, self.output),
            (usage.cache_read, self.cache_read()),
            (
                usage.cache_write.saturating_sub(usage.cache_write_hour),
                self.cache_write_5m.unwrap_or(self.input * Decimal::new(125, 2)),
            ),
            (usage.cache_write_hour, self.cache_write_1h.unwrap_or(self.input * Decimal::TWO)),
        ];
        let long = self.long_prompt.as_ref().filter(|long| usage.prompt() > long.above);
        let sum: Decimal = parts.into_iter().map(|(tokens, price)| Decimal::from(tokens) * price).sum();
        (sum * long.map_or(Decimal::ONE, |long| long.times) / Decimal::from(1_000_000)).normalize()
    }
}

#[test]
fn each_kind_of_token_has_its_price() {
    let usage = Usage { input: 1000, output: 2000, cache_read: 10_000, cache_write: 7000, cache_write_hour: 3000 };
    let cost = |model: &str, usage| BUILT_IN[model].cost(&usage).to_string();
    assert_eq!(cost("claude-sonnet-5-6", usage), "0.045");
    assert_eq!(cost("claude-haiku-5-5", usage), "0.0023");
    assert_eq!(cost("claude-haiku-5-5", Usage { input: 200_000, ..Usage::default() }), "0.1");
}
