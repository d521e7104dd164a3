//! `undo`.

use salver_core::undo::{StepState, UndoReport, Undoing};
use salver_core::{Error, Result};
use salver_host::api::undo::{self, CheckUndo};

use crate::{Context, preview, print};

#[derive(clap::Args)]
pub struct Undo {
    /// A call's or a chain's id, from `salver log`
    id: String,
    /// Check every step and show what would happen, but change nothing. The next undo takes back only what it showed
    #[arg(long)]
    dry_run: bool,
    /// Leave the changes that conflict, and take back the others
    #[arg(long, conflicts_with = "dry_run")]
    skip_conflicts: bool,
}

impl Undo {
    pub fn run(self, context: &Context) -> Result<()> {
        let (api, id) = (context.api()?, self.id);
        let spinner = print::spinner("Checking each change");
        let report = if self.dry_run {
            api.call(CheckUndo { id })?
        } else {
            api.call(undo::Undo { id, body: Undoing { previewed: None, skip_conflicts: self.skip_conflicts } })?
        };
        drop(spinner);
        context.show(&report, describe)?;
        refusal(&report, self.skip_conflicts).map_or(Ok(()), |message| Err(Error::conflict(message)))
    }
}

fn refusal(report: &UndoReport, skips_conflicts: bool) -> Option<&'static str> {
    let has = |state| report.count(state) > 0;
    let is_blocked =
        has(StepState::Conflict) && !(skips_conflicts && (has(StepState::Undone) || has(StepState::Failed)));
    if is_blocked && has(StepState::NotPreviewed) {
        Some("Nothing was changed, because of the conflict. There are newer changes too: preview again with --dry-run.")
    } else if is_blocked && has(StepState::Ready) {
        Some("Nothing was changed, because of the conflict. Settle it by hand, or leave it with --skip-conflicts.")
    } else if is_blocked {
        Some("Nothing was changed, because of the conflict. Take back the newer edit or the change itself by hand.")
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
