//! What a change did, and how to take it back while keeping what people have done since.

use std::path::PathBuf;

use salver_core::tool::{Applied, Block, Call, Preview, Settled};
use salver_core::undo::{Reversal, Undo};
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::draft::difference;
use super::patch::Patch;
use super::splice::Bytes;
use super::step::is_taken;
use super::{Change, Draft, Kind, VaultPath, version};
use crate::obsidian::{Obsidian, Visit};

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub(super) root: PathBuf,
    pub(super) subject: VaultPath,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) about: Option<String>,
    pub(super) done: Vec<Done>,
}

/// `folders` are those that the step created, innermost first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(super) enum Done {
    Edited {
        path: VaultPath,
        #[serde(flatten)]
        patch: Patch,
        folders: Vec<VaultPath>,
    },
    Copied {
        path: VaultPath,
        version: String,
        folders: Vec<VaultPath>,
    },
    Moved {
        from: VaultPath,
        to: VaultPath,
        folders: Vec<VaultPath>,
        #[serde(default, rename = "isFolder", skip_serializing_if = "std::ops::Not::not")]
        is_folder: bool,
    },
    Removed {
        path: VaultPath,
        old: Bytes,
    },
    /// The step cannot be undone, because the text that an undo needs was not kept.
    Unkept,
}

/// Why a step cannot be taken back, and the newer edit that stands in the way.
pub(super) struct Obstacle {
    pub message: String,
    pub edit: Option<Block>,
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self { message: error.to_string(), edit: None }
    }
}

impl Record {
    /// The versions that it took a file from and to; `None` is no file. `moved` gives that of a file before its move.
    pub fn transitions(
        &self,
        file: &VaultPath,
        moved: impl Fn(&VaultPath) -> Option<String>,
    ) -> Vec<[Option<String>; 2]> {
        let transition = |done: &Done| match done {
            Done::Edited { path, patch, .. } if path == file => Some([patch.before.clone(), Some(patch.after.clone())]),
            Done::Copied { path, version, .. } if path == file => Some([None, Some(version.clone())]),
            Done::Moved { from, to, .. } => Some([None, Some(moved(&file.moved(to, from)?)?)]),
            _ => None,
        };
        self.done.iter().filter_map(transition).collect()
    }
}

impl Done {
    /// The version that it wrote to `file`, if it wrote to it.
    pub fn version_of(&self, file: &VaultPath) -> Option<String> {
        match self {
            Self::Edited { path, patch, .. } if path == file => Some(patch.after.clone()),
            _ => None,
        }
    }

    /// Adds the steps that undo this one to `draft`. None are needed if a person has already put the file back.
    pub fn reverse(&self, draft: &mut Draft, subject: &VaultPath) -> Result<(), Obstacle> {
        let obstacle = |message: String| Err(Obstacle { message, edit: None });
        match self {
            Self::Edited { path, patch, folders } => {
                let existed = patch.before.is_some();
                let Some(current) = draft.view().read(path)? else {
                    // A note that only had its links rewritten must not hold up the move's undo for good.
                    if existed && path == subject {
                        return obstacle(format!("{path} has been moved or deleted since."));
                    }
                    draft.warn(format!("{path} has been moved or deleted since, so it is left as it is."));
                    return Ok(());
                };
                let merged = patch.revert(&current).map_err(|left| Obstacle {
                    message: format!("{path} has been edited since, in the same place."),
                    edit: left.map(|left| difference(path, &left, &current)),
                })?;
                match !existed && merged.is_empty() {
                    true => Ok(draft.remove(path, &current, folders.clone())?),
                    false => Ok(draft.write(path, Some(&current), &merged)?),
                }
            }
            Self::Copied { path, version: copied, folders } => match draft.view().read(path)? {
                None => Ok(()),
                Some(current) if version(&current) == *copied => Ok(draft.remove(path, &current, folders.clone())?),
                Some(_) => obstacle(format!("{path} has been changed since it was added.")),
            },
            Self::Moved { from, to, folders, is_folder } => {
                let (kind, noun) = if *is_folder { (Kind::Folder, "folder") } else { (Kind::File, "file") };
                match (is_taken(draft.view(), to, from)?, draft.view().kind(to)? == Some(kind)) {
                    (false, true) => Ok(draft.move_tidying(to, from, folders.clone())?),
                    (false, false) => obstacle(format!("{to} has been moved or deleted since.")),
                    (true, _) => obstacle(format!("There is a {noun} at {from} again, and it would be overwritten.")),
                }
            }
            Self::Removed { path, old } => Ok(draft.write(path, None, &old.0)?),
            Self::Unkept => obstacle("A file was too large to keep.".into()),
        }
    }
}

impl Undo<Obsidian> for Record {
    type Change = Change;

    async fn plan(self, obsidian: &Obsidian, call: &Call) -> Result<Reversal<Change>> {
        let Self { root, subject, about, done } = self;
        let reverse = move |vault: Visit| {
            let mut draft = Draft::new(vault.view);
            if let Err(Obstacle { message, edit }) =
                done.iter().rev().try_for_each(|step| step.reverse(&mut draft, &subject))
            {
                let label = about.as_deref().unwrap_or(subject.as_str());
                let preview = Preview { blocks: Vec::from_iter(edit), ..Preview::new("Changed since", label) };
                return Ok(Reversal::Conflict { message, preview });
            }
            Ok(Reversal::Ready(match about {
                Some(about) => draft.finish_about("Restore", about, Map::new()),
                None => draft.finish("Restore", &subject, Map::new()),
            }))
        };
        obsidian.visit_at(root, call, reverse).await
    }

    async fn apply(change: Change, obsidian: &Obsidian, call: &Call) -> Result<Applied> {
        change.apply(obsidian, call).await
    }

    async fn settle(change: Change, obsidian: &Obsidian, call: &Call) -> Result<Settled> {
        change.settle(obsidian, call).await
    }
}
