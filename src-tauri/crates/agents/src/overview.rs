//! Calls, failures and spend, by day and by caller.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use salver_core::Result;
use salver_core::caller::Caller;
use salver_core::clock::{HOUR, Millis};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::run::start_of_day;
use crate::store::runs;
use crate::{Agents, RunStatus};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Overview {
    /// This machine's midnights, oldest first. Every list of figures has one for each.
    pub days: Vec<Millis>,
    pub all: Vec<DayFigures>,
    /// The busiest comes first. An agent's rehearsals count as its own.
    pub callers: Vec<CallerFigures>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct CallerFigures {
    pub caller: Caller,
    pub days: Vec<DayFigures>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DayFigures {
    pub calls: u32,
    /// Failed calls and failed runs together.
    pub failures: u32,
    #[ts(type = "string")]
    pub spend_usd: Decimal,
}

impl Agents {
    pub async fn overview(&self, days: usize) -> Result<Overview> {
        let midnights = std::iter::successors(Some(start_of_day(self.now())), |day| Some(start_of_day(day - HOUR)));
        let mut days: Vec<_> = midnights.take(days.clamp(1, 366)).collect();
        days.reverse();
        let (since, blank) = (days[0], vec![DayFigures::default(); days.len()]);
        let calls = self.gate.journal.tallies(since).await?.into_iter().map(|tally| {
            let caller = tally.caller.agent_id().map_or(tally.caller.clone(), Caller::agent);
            (tally.at, caller, DayFigures { calls: tally.calls, failures: tally.failures, ..DayFigures::default() })
        });
        let runs = self.services.db.read(move |db| runs::outlines(db, since)).await?.into_iter().map(
            |(at, id, status, cost)| {
                let failures = u32::from(status == RunStatus::Failed);
                (at, Caller::agent(&id), DayFigures { calls: 0, failures, spend_usd: cost.unwrap_or_default() })
            },
        );
        let (mut all, mut by_caller, now) = (blank.clone(), BTreeMap::new(), self.now());
        for (at, caller, more) in calls.chain(runs).filter(|(at, ..)| *at <= now) {
            let day = days.partition_point(|midnight| *midnight <= at).saturating_sub(1);
            let of_caller =
                by_caller.entry(caller.id.clone()).or_insert_with(|| CallerFigures { caller, days: blank.clone() });
            for figures in [&mut all[day], &mut of_caller.days[day]] {
                figures.calls += more.calls;
                figures.failures += more.failures;
                figures.spend_usd += more.spend_usd;
            }
        }
        let mut callers: Vec<_> = by_caller.into_values().collect();
        callers.sort_by_key(|of_caller| std::cmp::Reverse(of_caller.days.iter().map(|day| day.calls).sum::<u32>()));
        Ok(Overview { days, all, callers })
    }
}
