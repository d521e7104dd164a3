//! The caps on a run, and how near it has come to them.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use salver_core::clock::{DAY, Millis};
use salver_core::{Code, Error, Result};

use crate::Agents;
use crate::file::Agent;
use crate::model::{ModelSettings, Price};
use crate::settings::AgentSettings;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cap {
    Turns(u32),
    Tokens(u64),
    Time(Duration),
    /// In dollars, for this run.
    Cost(Decimal),
    /// In dollars, for all agents together.
    DailyBudget(Decimal),
    /// In tokens. It is the model's own, and is watched by `Context` and not by `Caps`.
    Context(u64),
}

/// The words fit after "The run reached".
impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Turns(turns) => write!(f, "its cap of {turns} turns"),
            Self::Tokens(tokens) => write!(f, "its cap of {tokens} tokens"),
            Self::Time(time) => {
                let minutes = (millis(*time) / Decimal::from(60_000)).round_dp(3).normalize();
                write!(f, "its time limit of {minutes} minute{}", if minutes == Decimal::ONE { "" } else { "s" })
            }
            Self::Cost(dollars) => write!(f, "its cost cap of ${dollars}"),
            Self::DailyBudget(dollars) => write!(f, "the daily budget of ${dollars}"),
            Self::Context(tokens) => write!(f, "the end of the model's context window of {tokens} tokens"),
        }
    }
}

impl Cap {
    /// The cap as a number, and how much of it has been used.
    fn limit_and_use(self, spent: &Spent) -> (Decimal, Decimal) {
        match self {
            Self::Turns(limit) => (limit.into(), spent.turns.into()),
            Self::Tokens(limit) => (limit.into(), spent.tokens.into()),
            Self::Time(limit) => (millis(limit), millis(spent.time)),
            Self::Cost(limit) => (limit, spent.cost),
            Self::DailyBudget(limit) => (limit, spent.cost_today),
            Self::Context(limit) => (limit.into(), Decimal::ZERO),
        }
    }

    fn is_reached(self, spent: &Spent) -> bool {
        let (limit, used) = self.limit_and_use(spent);
        used >= limit
    }

    /// `before` is what had been spent one turn earlier.
    fn is_near(self, spent: &Spent, before: &Spent) -> bool {
        let (limit, used) = self.limit_and_use(spent);
        match self {
            Self::Turns(limit) => spent.turns >= limit - limit.div_ceil(5),
            // Other agents share the budget, so only this run's own pace says how soon it will be gone.
            Self::DailyBudget(_) => used + (spent.cost - before.cost) * Decimal::TWO >= limit,
            Self::Tokens(_) | Self::Time(_) | Self::Cost(_) | Self::Context(_) => {
                let last_turn = used - self.limit_and_use(before).1;
                used >= limit * Decimal::new(8, 1) || used + last_turn * Decimal::TWO >= limit
            }
        }
    }
}

fn millis(time: Duration) -> Decimal {
    Decimal::from(time.as_millis() as u64)
}

#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub turns: u32,
    pub tokens: u64,
    pub time: Duration,
    pub cost: Decimal,
    /// What all agents together have spent on the day when this run started.
    pub cost_today: Decimal,
}

pub(super) struct Caps {
    /// When several apply at once, the first is the one that is named.
    all: Vec<Cap>,
    pub time: Duration,
}

impl Caps {
    /// The caps on money are left out for a model that is free, or that is unpriced and on this machine.
    pub fn of(agent: &Agent, settings: &AgentSettings, price: Option<&Price>) -> Self {
        let time = Duration::from_secs_f64(agent.timeout_minutes.unwrap_or(settings.timeout_minutes) * 60.0);
        let mut all = vec![
            Cap::Turns(agent.max_turns.unwrap_or(settings.max_turns)),
            Cap::Tokens(agent.max_run_tokens.unwrap_or(settings.max_run_tokens)),
            Cap::Time(time),
        ];
        if price.is_some_and(|price| price.input + price.output > Decimal::ZERO) {
            all.push(Cap::Cost(agent.max_cost_usd.unwrap_or(settings.max_cost_usd)));
            all.push(Cap::DailyBudget(settings.daily_budget_usd));
        }
        Self { all, time }
    }

    /// The daily budget, if it binds this run and nothing is left of it.
    pub fn exhausted_budget(&self, cost_today: Decimal) -> Option<Decimal> {
        self.all.iter().find_map(|cap| match *cap {
            Cap::DailyBudget(budget) if cost_today >= budget => Some(budget),
            _ => None,
        })
    }

    pub fn reached(&self, spent: &Spent) -> Option<Cap> {
        self.all.iter().copied().find(|cap| cap.is_reached(spent))
    }

    /// A cap is near at four fifths, or when two more turns like the last would reach it. `before` is what had been
    /// spent one turn earlier.
    pub fn near(&self, spent: &Spent, before: &Spent) -> Option<Cap> {
        self.all.iter().copied().find(|cap| cap.is_near(spent, before))
    }
}

/// The last midnight in this machine's time zone.
pub(crate) fn start_of_day(now: Millis) -> Millis {
    let midnight =
        Timestamp::from_millisecond(now).and_then(|now| now.to_zoned_datetime(TimeZone::system()).start_of_day());
    midnight.map_or(now - DAY, |midnight| midnight.timestamp().as_millisecond())
}

impl Agents {
    /// Refuses a trigger while the daily budget is spent, so that its caller can try again later. If the run were
    /// queued and then skipped, its input would be lost.
    pub(crate) async fn ensure_budget(&self, agent: &Agent) -> Result<()> {
        let values = self.services.settings.current();
        let target = ModelSettings::of(&values).and_then(|settings| settings.target(agent.model.as_deref()));
        let price = target.ok().and_then(|target| target.price());
        let caps = Caps::of(agent, &AgentSettings::of(&values)?, price.as_ref());
        if caps.exhausted_budget(self.spend_today().await?).is_some() {
            let refusal = Error::new(Code::Unavailable, "The agents' daily budget is spent.");
            return Err(refusal.advise("Try again after midnight."));
        }
        Ok(())
    }
}

#[test]
fn a_cap_is_near_before_it_is_reached() {
    let time = Duration::from_secs(600);
    let all = vec![
        Cap::Turns(10),
        Cap::Tokens(1000),
        Cap::Time(time),
        Cap::Cost(Decimal::ONE),
        Cap::DailyBudget(Decimal::TEN),
    ];
    let caps = Caps { all, time };
    let (start, cents) = (Spent::default(), |cents| Decimal::new(cents, 2));
    let cases = [
        (Spent { turns: 7, tokens: 300, cost: cents(30), cost_today: cents(900), ..start }, None),
        (Spent { turns: 8, ..start }, Some("its cap of 10 turns")),
        (Spent { tokens: 340, ..start }, Some("its cap of 1000 tokens")),
        (Spent { time: Duration::from_secs(480), ..start }, Some("its time limit of 10 minutes")),
        (Spent { cost: cents(10), cost_today: cents(985), ..start }, Some("the daily budget of $10")),
    ];
    for (spent, near) in cases {
        assert_eq!(caps.reached(&spent), None);
        assert_eq!(caps.near(&spent, &start).map(|cap| cap.to_string()).as_deref(), near);
    }
    assert_eq!(Cap::Time(Duration::from_secs(60)).to_string(), "its time limit of 1 minute");
    let reached = caps.reached(&Spent { turns: 8, cost: cents(100), ..start });
    assert_eq!(reached.unwrap().to_string(), "its cost cap of $1");
}
