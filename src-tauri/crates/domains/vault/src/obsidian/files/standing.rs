//! Whether a change that was applied can still be seen in the vault.

use salver_core::Result;
use salver_core::tool::Call;

use super::step::Step;
use super::{Change, View, version};
use crate::obsidian::note::lines;
use crate::obsidian::{Obsidian, Visit};

impl Change {
    /// Editing a note further does not end a change, but putting it back by hand does.
    pub async fn ended(self, obsidian: &Obsidian, call: &Call) -> Result<Option<String>> {
        let root = self.root.clone();
        let look = move |Visit { view, .. }| {
            let reverted = self.steps.first().filter(|step| is_reverted(step, &view).unwrap_or(false));
            Ok(reverted.map(|_| format!("The change to {} has been taken back or replaced.", self.label())))
        };
        obsidian.visit_at(root, call, look).await
    }
}

fn is_reverted(step: &Step, view: &View) -> Result<bool> {
    Ok(match step {
        // A new note, such as tomorrow's, can bring the old folder back.
        Step::Move { to, is_folder: true, .. } => view.kind(to)?.is_none(),
        Step::Move { from, to, .. } => view.locate(from.as_str())? != *to && view.kind(from)?.is_some(),
        Step::Append { path, text, .. } => {
            view.text(path)?.is_none_or(|now| !lines::unix(&now).contains(lines::unix(text).trim()))
        }
        Step::Edit { path, before, .. } => view.read(path)?.is_none_or(|now| Some(version(&now)) == *before),
        other => view.kind(other.path())?.is_none(),
    })
}
