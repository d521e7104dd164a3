//! Renaming a tag throughout the vault.

use salver_core::tool::Plan;
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Writer;
use crate::obsidian::Visit;
use crate::obsidian::files::{Change, Draft, VaultPath, fold};
use crate::obsidian::note::base::Named;
use crate::obsidian::note::canvas;
use crate::obsidian::note::tags::{self, Renaming};
use crate::obsidian::sweep::Sweep;

/// A longer tag could be a message, so the lines that get it count as the caller's own words.
const LONGEST_LABEL: usize = 24;

/// Renames a tag and those nested in it (#lead/hot too), in any letter case, in the text and tags property of all notes,
/// and in canvases and .base files. If newTag exists, the two merge. Code stays as it is. The owner can undo it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RenameTag {
    /// The tag now, such as lead.
    tag: String,
    /// Its new name, such as crm/prospect.
    new_tag: String,
}

impl Writer for RenameTag {
    const NAME: &str = "Obsidian_renameTag";
    const TITLE: &str = "Rename a tag";

    fn draft(self, Visit { view, indexes, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        let (old, new) = (tags::parse(&self.tag)?, tags::parse(&self.new_tag)?);
        let (renaming, index) = (Renaming { old: fold(old), new: new.to_owned() }, indexes.of(view)?);
        let files = index.files_rechecked(view)?;
        let mut sweep = Sweep::start(&index, view, &files)?;
        for file in &files {
            let path = &file.entry.path;
            if path.is_canvas() || path.is_note() && (file.is_unread || file.has_tag(&renaming.old)) {
                sweep.record(path, rename_in(&mut draft, path, &renaming));
            }
        }
        if sweep.is_empty() {
            return Err(match sweep.first_obstacle() {
                Some((path, cause)) => {
                    view.quote_name(path);
                    Error::conflict(format!("No note that can be changed has the tag #{old}. {}", cause.message))
                }
                None if fold(old) == fold(new) => Error::invalid(format!("No note spells #{new} in another way.")),
                None => {
                    Error::not_found(format!("No note has the tag #{old}.")).advise("Obsidian_listTags lists them.")
                }
            });
        }
        if fold(old) != fold(new) {
            for base in files.iter().map(|file| &file.entry.path).filter(|path| path.is_base()) {
                sweep.edit_base(&mut draft, base, Some(old), |kind, tag| {
                    renaming.of(tag).filter(|_| kind == Named::Tag)
                });
            }
            sweep.find_queries(&index, view, old)?;
        }
        draft.remark(new);
        Ok(sweep.report("tags", draft.finish_about(Self::TITLE, format!("#{old} to #{new}"), sweep.answer("tags"))))
    }
}

fn rename_in(draft: &mut Draft, path: &VaultPath, renaming: &Renaming) -> Result<usize> {
    let text = draft.view().text(path)?.unwrap_or_default();
    let (renamed, count) = match path.is_canvas() {
        true => {
            canvas::edit(&text, |card| Ok(if card.is_text { renaming.apply(&card.value) } else { Default::default() }))?
        }
        false => renaming.apply(&text),
    };
    if count == 0 {
        return Ok(0);
    }
    draft.reword(path, &text, renaming.without_repeats(&renamed).as_ref().unwrap_or(&renamed), &renamed)?;
    let is_long = |line: &str| {
        let mut tags =
            line.match_indices(&renaming.new).filter_map(|(at, _)| line[at..].split([' ', ',', '\\']).next());
        tags.any(|tag| tag.len() > LONGEST_LABEL)
    };
    let changed = text.lines().zip(renamed.lines()).filter(|(old, new)| old != new && is_long(new));
    changed.for_each(|(_, line)| draft.remark(line));
    Ok(count)
}
