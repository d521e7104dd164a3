//! Moving a file or a folder, and moving it to the trash.

use salver_core::text::clip;
use salver_core::tool::{Plan, Preview, Traits};
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use super::Writer;
use super::inspect::linking_to;
use crate::obsidian::config::Config;
use crate::obsidian::files::{Change, Draft, Kind, VaultPath, View, fold};
use crate::obsidian::{Visit, names, relink};

const LONGEST_EXCERPT: usize = 1500;

/// Renames or moves a note, an attachment or a whole folder, and rewrites every link and embed that leads there, in all
/// notes, canvases and bases. It creates missing folders, and never overwrites a file or merges folders. The owner can
/// undo it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MoveFile {
    /// The path of the file or folder now, such as Inbox/Ann.md.
    vault_sub_path: String,
    /// Its new path, such as People/Ann Lee.md. A folder, such as Archive/, keeps the name.
    new_vault_sub_path: String,
}

impl Writer for MoveFile {
    const NAME: &str = "Obsidian_moveFile";
    const TITLE: &str = "Move a file";

    fn draft(self, Visit { view, indexes, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let from = names::movable(view, &self.vault_sub_path)?;
        let is_folder = view.kind(&from)? == Some(Kind::Folder);
        let to = self.destination(view, &from, is_folder)?;
        draft.move_file(&from, &to)?;
        let index = indexes.of(view)?;
        let sweep = relink::follow_move(&mut draft, &index, view, &from, &to)?;
        let (mut answer, notice) = (sweep.answer("links"), lost_setting(view, &from));
        answer.extend(notice.clone().map(|notice| ("notice".to_owned(), notice.into())));
        let mut plan = draft.finish(if is_folder { "Move a folder" } else { Self::TITLE }, &to, answer);
        plan.preview = notice.into_iter().fold(plan.preview, Preview::warning);
        Ok(sweep.report("links", plan))
    }
}

impl MoveFile {
    fn destination(&self, view: &View, from: &VaultPath, is_folder: bool) -> Result<VaultPath> {
        let typed = &self.new_vault_sub_path;
        let (mut spelled, place) = (VaultPath::parse(typed, view.root())?, view.locate(typed)?);
        view.ensure_writable(&place)?;
        // `Old/` to `New/` is a rename, and `Old` to `Archive/Old/` does not mean `Archive/Old/Old`.
        let names_itself = is_folder && fold(place.name()) == fold(from.name());
        let has_slash = names::ends_in_slash(typed) && !names::ends_in_slash(&self.vault_sub_path);
        if !names_itself && (has_slash || view.kind(&place)? == Some(Kind::Folder)) {
            spelled = place.join(from.name());
        } else if !is_folder && lacks_extension(from, &spelled) {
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
        // A name that it has already is not new.
        let new_part = if to.name() == from.name() { to.parent() } else { to.clone() };
        names::ensure_linkable(view, &new_part).map(|()| to)
    }
}

/// No tool may change Obsidian's settings, so the owner must be told when they name what moves.
fn lost_setting(view: &View, moved: &VaultPath) -> Option<String> {
    let is_moved =
        |place: &VaultPath| names::locate(view, place.as_str()).is_ok_and(|it| it.moved(moved, moved).is_some());
    let place = Config::of(view).places().into_iter().find(is_moved)?;
    Some(format!(
        "Obsidian's settings for daily notes, templates or attachments still name {place}. Change that in Obsidian."
    ))
}

/// A note that is renamed to `Node.js` stays a note.
fn lacks_extension(from: &VaultPath, to: &VaultPath) -> bool {
    if from.is_note() { !to.is_note() && !to.name().ends_with(".txt") } else { !names::has_extension(to.name()) }
}

/// Deletes a note, an attachment or a whole folder by moving it to the vault's .trash. The owner must approve it, and
/// can undo it. Links to it are left as they are, and break. To archive a note instead, use Obsidian_moveFile.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct DeleteFile {
    /// The path of the file or folder, such as Inbox/Untitled.md.
    vault_sub_path: String,
}

impl Writer for DeleteFile {
    const NAME: &str = "Obsidian_deleteFile";
    const TITLE: &str = "Delete a file";
    const TRAITS: Traits = Traits { undoable: true, ..Traits::DESTRUCTIVE };

    fn draft(self, vault: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let path = names::movable(&vault.view, &self.vault_sub_path)?;
        let answer = Map::from_iter([("movedTo".to_owned(), json!(draft.trash(&path)?))]);
        let is_folder = vault.view.kind(&path)? == Some(Kind::Folder);
        let mut plan = draft.finish(if is_folder { "Delete a folder" } else { Self::TITLE }, &path, answer);
        plan.harm = Some(format!("It deletes {path}{}.", if is_folder { "/ with all that is in it" } else { "" }));
        plan.preview = lost_setting(&vault.view, &path).into_iter().fold(plan.preview, Preview::warning);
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
