//! `rehearsal show`, `apply` and `drop`, and how `agent run --rehearse` shows its result.

use salver_agents::{Applying, Rehearsal};
use salver_core::db::variant_name;
use salver_core::journal::CallSummary;
use salver_core::rehearsal::{Comparison, Effect, EffectState, Fetch, Source};
use salver_core::text::clip;
use salver_core::{Error, Result};
use salver_host::api::rehearsals::{ApplyRehearsal, DropRehearsal, GetRehearsal};

use super::agent::outcome;
use crate::preview::{self, warning};
use crate::print::one_line;
use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a rehearsal planned
    Show { run: String },
    /// Make its changes. If any would no longer do what it shows, none is made
    Apply {
        run: String,
        /// Drop this effect
        #[arg(long, value_name = "EFFECT")]
        without: Vec<String>,
        /// Apply this effect although it may be a duplicate, or is unticked in the window
        #[arg(long, value_name = "EFFECT")]
        despite: Vec<String>,
    },
    /// Drop its changes
    Drop { run: String },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::Show { run } => context.show(&api.call(GetRehearsal { id: run })?, report),
            Self::Drop { run } => context.show(&api.call(DropRehearsal { id: run })?, report),
            Self::Apply { run, without, despite } => {
                let rehearsal = api.call(ApplyRehearsal { id: run.clone(), body: Applying { without, despite } })?;
                context.show(&rehearsal, report)?;
                let is_at_fault =
                    |it: &&Effect| matches!(it.state, EffectState::Stale | EffectState::Failed | EffectState::Unknown);
                match rehearsal.effects.iter().find(is_at_fault) {
                    Some(Effect { id, state, message, .. }) => Err(Error::conflict(format!(
                        "{id} is {}. {}",
                        variant_name(state),
                        message.as_deref().unwrap_or_default()
                    ))),
                    None if rehearsal.effects.iter().any(|effect| effect.state == EffectState::Applied) => Ok(()),
                    None => Err(Error::conflict("This rehearsal has nothing to apply.")),
                }
            }
        }
    }
}

pub fn report(Rehearsal { run, effects, fetches, comparison }: &Rehearsal) -> String {
    let next = match effects.iter().filter(|effect| effect.state.is_open() && effect.tick != Some(false)).count() {
        0 if effects.is_empty() => Some("It would change nothing.".to_owned()),
        0 => None,
        count => Some(format!("Not applied: {count}. `salver rehearsal apply {}` applies them.", run.id)),
    };
    let parts = [outcome(run)]
        .into_iter()
        .chain(comparison.as_ref().map(side_by_side))
        .chain(fetches.iter().map(fetch))
        .chain(effects.iter().map(card))
        .chain(next);
    parts.collect::<Vec<_>>().join("\n\n")
}

fn fetch(Fetch { id, preview }: &Fetch) -> String {
    let title = format!("Really sent: {} ({id})", one_line(&preview.headline()));
    [title].into_iter().chain(preview::lines(preview)).collect::<Vec<_>>().join("\n")
}

fn card(effect: &Effect) -> String {
    let asks = if effect.would_ask { ", would have asked" } else { "" };
    let is_unticked = effect.state.is_open() && effect.tick == Some(false);
    let state = if is_unticked { "unticked".to_owned() } else { variant_name(effect.state) };
    let title = format!("{} ({}, {state}{asks})", one_line(&effect.preview.headline()), effect.id);
    let cautions = preview::grounds(&effect.grounds)
        .chain(effect.asks_because.iter().chain(&effect.message).map(|text| warning(text)));
    [title].into_iter().chain(preview::lines(&effect.preview)).chain(cautions).collect::<Vec<_>>().join("\n")
}

fn side_by_side(comparison: &Comparison) -> String {
    let call = |call: &Option<CallSummary>| {
        call.as_ref().map(|call| clip(&format!("{} {}", call.tool, call.gist), 56)).unwrap_or_default()
    };
    let rows = comparison.pairs.iter().enumerate().map(|(place, pair)| {
        let notes = [
            (comparison.parts_at == Some(place), "they part here"),
            (pair.source == Some(Source::Unrecorded), "not in the record"),
        ];
        let notes: Vec<_> = notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect();
        [call(&pair.past), call(&pair.now), notes.join("; ")]
    });
    print::table(["PAST RUN", "REHEARSAL", ""], rows, "Neither made a call.")
}
