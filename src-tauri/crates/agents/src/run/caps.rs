//! How far a run may go, and how near it has come.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use salver_core::clock::{DAY, Millis};
use salver_core::{Code, Error, Result};

use crate::file::Agent;
use crate::model::{ModelSettings, Price};
use crate::settings::AgentSettings;
use crate::{Agents, Run};

pub(super) struct Caps {
    turns: u32,
    tokens: u64,
    pub time: Duration,
    /// For the run and for the day. Absent when the model is free, or is unpriced and on this machine.
    money: Option<(Decimal, Decimal)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub turns: u32,
    pub tokens: u64,
    pub time: Duration,
    pub cost: Decimal,
    /// By all agents.
    pub today: Decimal,
}

/// With the cap in words.
#[derive(Debug, PartialEq)]
pub(super) enum Standing {
    Clear,
    Near(String),
    Reached(String),
}

impl Caps {
    pub fn of(agent: &Agent, settings: &AgentSettings, price: Option<&Price>) -> Self {
        let costs = price.is_some_and(|price| price.input + price.output > Decimal::ZERO);
        Self {
            turns: agent.max_turns.unwrap_or(settings.max_turns),
            tokens: agent.max_run_tokens.unwrap_or(settings.max_run_tokens),
            time: Duration::from_secs_f64(agent.timeout_minutes.unwrap_or(settings.timeout_minutes) * 60.0),
            money: costs.then(|| (agent.max_cost_usd.unwrap_or(settings.max_cost_usd), settings.daily_budget_usd)),
        }
    }

    pub fn spent_budget(&self, today: Decimal) -> Option<Decimal> {
        self.money.map(|(_, budget)| budget).filter(|budget| today >= *budget)
    }

    pub fn time_in_words(&self) -> String {
        format!(
            "its time limit of {} minutes",
            (Decimal::from(self.time.as_millis() as u64) / Decimal::from(60_000)).round_dp(3).normalize()
        )
    }

    /// `before` is what had been spent one turn earlier. A cap is near at four fifths, or two such turns away.
    pub fn standing(&self, now: &Spent, before: &Spent) -> Standing {
        let gauge = |used: Decimal, earlier: Decimal, cap: Decimal| {
            (used >= cap, used >= cap * Decimal::new(8, 1) || used + (used - earlier) * Decimal::TWO >= cap)
        };
        let millis = |time: Duration| Decimal::from(time.as_millis() as u64);
        let mut gauges = vec![
            (
                (now.turns >= self.turns, now.turns >= self.turns - self.turns.div_ceil(5)),
                format!("its cap of {} turns", self.turns),
            ),
            (
                gauge(now.tokens.into(), before.tokens.into(), self.tokens.into()),
                format!("its cap of {} tokens", self.tokens),
            ),
            (gauge(millis(now.time), millis(before.time), millis(self.time)), self.time_in_words()),
        ];
        if let Some((cap, budget)) = self.money {
            gauges.push((gauge(now.cost, before.cost, cap), format!("its cost cap of ${cap}")));
            let is_near = now.today + (now.cost - before.cost) * Decimal::TWO >= budget;
            gauges.push(((now.today >= budget, is_near), format!("the daily budget of ${budget}")));
        }
        let reached =
            gauges.iter().find(|((is_reached, _), _)| *is_reached).map(|(_, cap)| Standing::Reached(cap.clone()));
        let near = || gauges.iter().find(|((_, is_near), _)| *is_near).map(|(_, cap)| Standing::Near(cap.clone()));
        reached.or_else(near).unwrap_or(Standing::Clear)
    }
}

/// This machine's last midnight.
pub(crate) fn start_of_day(now: Millis) -> Millis {
    let midnight =
        Timestamp::from_millisecond(now).and_then(|now| now.to_zoned_datetime(TimeZone::system()).start_of_day());
    midnight.map_or(now - DAY, |midnight| midnight.timestamp().as_millisecond())
}

impl Agents {
    /// A trigger that was accepted and then skipped would lose its input, so its caller is told to come back.
    pub(super) async fn ensure_budget(&self, agent: &Agent) -> Result<()> {
        let values = self.services.settings.current();
        let model = ModelSettings::of(&values).ok();
        let price = model.and_then(|model| model.price(agent.model.as_ref().unwrap_or(&model.default)));
        match Caps::of(agent, &AgentSettings::of(&values)?, price.as_ref()).spent_budget(self.spend_today().await?) {
            Some(_) => {
                Err(Error::new(Code::Unavailable, "The agents' daily budget is spent. Try again after midnight."))
            }
            None => Ok(()),
        }
    }

    /// By all agents, on the day when this run started.
    pub(super) async fn spent_today(&self, run: &Run) -> Result<Decimal> {
        self.spend_on_day_of(run.started_at.unwrap_or(run.created_at)).await
    }
}

#[test]
fn a_cap_is_near_before_it_is_reached() {
    let caps =
        Caps { turns: 10, tokens: 1000, time: Duration::from_secs(600), money: Some((Decimal::ONE, Decimal::TEN)) };
    let (start, cents) = (Spent::default(), |cents| Decimal::new(cents, 2));
    let (near, reached) = (|cap: &str| Standing::Near(cap.into()), |cap: &str| Standing::Reached(cap.into()));
    let cases = [
        (Spent { turns: 7, tokens: 300, cost: cents(30), today: cents(900), ..start }, Standing::Clear),
        (Spent { turns: 8, ..start }, near("its cap of 10 turns")),
        (Spent { tokens: 340, ..start }, near("its cap of 1000 tokens")),
        (Spent { time: Duration::from_secs(480), ..start }, near("its time limit of 10 minutes")),
        (Spent { cost: cents(10), today: cents(985), ..start }, near("the daily budget of $10")),
        (Spent { turns: 8, cost: cents(100), ..start }, reached("its cost cap of $1")),
    ];
    for (spent, expected) in cases {
        assert_eq!(caps.standing(&spent, &start), expected);
    }
}
