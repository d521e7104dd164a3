//! Moving a file, and moving it to the trash.

use salver_core::text::clip;
use salver_core::tool::{Plan, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use super::inspect::linking_to;
use super::{PAGE_SIZE, Writer};
use crate::obsidian::files::{Change, Draft, Kind, VaultPath, View};
use crate::obsidian::{Visit, names, relink};

const LONGEST_EXCERPT: usize = 1500;

/// Renames a note or an attachment, or moves it to another folder, and rewrites every link and embed that leads to it,
/// in all notes. It creates missing folders, and never overwrites a file. The owner can undo it. To move a folder, list
/// all its files first, then move each.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MoveFile {
    /// The file's path now, such as Inbox/Ann.md.
    vault_sub_path: String,
    /// Its new path, such as People/Ann Lee.md. A folder, such as Archive/, keeps the name.
    new_vault_sub_path: String,
}

impl Writer for MoveFile {
    const NAME: &str = "Obsidian_moveFile";
    const TITLE: &str = "Move a file";

    fn draft(self, Visit { view, indexes, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let from = names::movable(view, &self.vault_sub_path)?;
        let to = destination(view, &from, &self.new_vault_sub_path)?;
        draft.move_file(&from, &to)?;
        let relinked = relink::follow_move(&mut draft, &indexes.of(view)?, view, &from, &to)?;
        let mut answer = Map::from_iter([
            ("linksUpdated".to_owned(), json!(relinked.links)),
            ("filesUpdated".to_owned(), json!(relinked.files.len())),
            ("updated".to_owned(), json!(relinked.files.iter().take(PAGE_SIZE).collect::<Vec<_>>())),
        ]);
        answer.extend((!relinked.left.is_empty()).then(|| ("linksNotUpdated".to_owned(), json!(relinked.left))));
        let mut plan = draft.finish(Self::TITLE, &to, answer);
        plan.change.named = relinked.files.iter().take(PAGE_SIZE).chain(&relinked.left_paths).cloned().collect();
        for cause in relinked.left.iter().take(PAGE_SIZE) {
            plan.preview = plan.preview.warning(format!("Some links will not be updated. {cause}"));
        }
        Ok(plan)
    }
}

fn destination(view: &View, from: &VaultPath, typed: &str) -> Result<VaultPath> {
    let (mut spelled, place) = (VaultPath::parse(typed, view.root())?, view.locate(typed)?);
    view.ensure_writable(&place)?;
    if typed.trim_end().ends_with(['/', '\\']) || view.kind(&place)? == Some(Kind::Folder) {
        spelled = place.join(from.name());
    } else if lacks_extension(from, &spelled) {
        spelled = spelled.parent().join(&format!("{}{}", spelled.name(), &from.name()[from.stem().len()..]));
    }
    let mut to = view.locate(spelled.as_str())?;
    // Only the letter case is to change.
    if to == *from {
        to = to.parent().join(spelled.name());
    }
    if to == *from {
        return Err(Error::invalid(format!("{from} is already there.")));
    }
    if to.is_hidden() {
        return Err(Error::invalid(format!("Obsidian would not show {to}."))
            .advise("To delete a file, use Obsidian_deleteFile."));
    }
    names::ensure_linkable(view, &to).map(|()| to)
}

/// A note that is renamed to `Node.js` stays a note.
fn lacks_extension(from: &VaultPath, to: &VaultPath) -> bool {
    if from.is_note() { !to.is_note() && !to.name().ends_with(".txt") } else { !names::has_extension(to.name()) }
}

/// Deletes one note or attachment by moving it to the vault's .trash folder. The owner must approve it, and can undo
/// it. Links to it are left as they are, and break. To archive a note instead, use Obsidian_moveFile.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct DeleteFile {
    /// The file's path, such as Inbox/Untitled.md.
    vault_sub_path: String,
}

impl Writer for DeleteFile {
    const NAME: &str = "Obsidian_deleteFile";
    const TITLE: &str = "Delete a file";
    const TRAITS: Traits = Traits { undoable: true, ..Traits::DESTRUCTIVE };

    fn draft(self, vault: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let path = names::movable(&vault.view, &self.vault_sub_path)?;
        let answer = Map::from_iter([("movedTo".to_owned(), json!(draft.trash(&path)?))]);
        let mut plan = draft.finish(Self::TITLE, &path, answer);
        plan.harm = Some(format!("It deletes {path}."));
        if let Some(text) = vault.view.text(&path).ok().flatten() {
            plan.preview = plan.preview.text("Its text", clip(&text, LONGEST_EXCERPT));
        }
        let unread = vault.indexes.of(&vault.view)?.unread(&vault.view)?;
        let warnings = [
            (linking_to(vault, &path)?, "Links to it will break, in"),
            (unread, "Links to it may also be in what cannot be read:"),
        ];
        for (paths, words) in warnings.into_iter().filter(|(paths, _)| !paths.is_empty()) {
            let named = clip(&paths.iter().map(VaultPath::as_str).collect::<Vec<_>>().join(", "), 300);
            plan.preview = plan.preview.warning(format!("{words} {named}."));
        }
        Ok(plan)
    }
}
