//! `undo`.

use salver_core::undo::{StepState, UndoReport};
use salver_core::{Error, Result};
use salver_host::api::undo::{self, CheckUndo, Undoing};

use crate::{Context, preview, print};

#[derive(clap::Args)]
pub struct Undo {
    /// A call's or a chain's id, from `salver log`
    id: String,
    /// Check every step and show what would happen, but change nothing. The next undo takes back only what it showed
    #[arg(long)]
    dry_run: bool,
}

impl Undo {
    pub fn run(self, context: &Context) -> Result<()> {
        let (api, id) = (context.api()?, self.id);
        let spinner = print::spinner("Checking each change");
        let report = if self.dry_run {
            api.call(CheckUndo { id })?
        } else {
            api.call(undo::Undo { id, body: Undoing::default() })?
        };
        drop(spinner);
        context.show(&report, describe)?;
        refusal(&report).map_or(Ok(()), |message| Err(Error::conflict(message)))
    }
}

fn refusal(report: &UndoReport) -> Option<&'static str> {
    let has = |state| report.count(state) > 0;
    if has(StepState::Conflict) && has(StepState::NotPreviewed) {
        Some("Nothing was changed, because of the conflict. There are newer changes too: preview again with --dry-run.")
    } else if has(StepState::Conflict) {
        Some("Nothing was changed, because of the conflict. Settle it by hand, or undo the other calls one by one.")
    } else if has(StepState::Failed) {
        Some("The undo stopped partway. Run the same command again to go on from there.")
    } else if has(StepState::NotPreviewed) {
        Some("Changes that the dry run did not show stay. Run the same command again to take them back too.")
    } else if has(StepState::Ready) || has(StepState::Undone) {
        None
    } else if has(StepState::AlreadyUndone) {
        Some("That has already been undone.")
    } else if has(StepState::Irreversible) {
        Some("That cannot be undone.")
    } else {
        Some("There is nothing to undo: that changed nothing.")
    }
}

fn describe(report: &UndoReport) -> String {
    let mut lines = Vec::new();
    for step in &report.steps {
        let state = match step.state {
            StepState::Ready => "Can be undone",
            StepState::Conflict => "Conflict",
            StepState::Undone => "Undone",
            StepState::AlreadyUndone => "Already undone",
            StepState::Irreversible | StepState::NotPreviewed => "Stays",
            StepState::Failed => "Failed",
        };
        lines.push(format!("{state}: {} ({})", print::one_line(&step.title), step.call_id));
        lines.extend(step.message.as_deref().map(preview::warning));
        lines.extend(step.preview.iter().flat_map(preview::lines));
    }
    lines.join("\n")
}
