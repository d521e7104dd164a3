//! The tally of a change that edits every note which it concerns, and names those that it could not edit.

use std::sync::Arc;

use salver_core::tool::Plan;
use salver_core::{Error, Result};
use serde_json::{Map, Value, json};

use super::files::{Change, VaultPath, View, fold};
use super::index::{File, Index};
use super::names::has_extension;

const MOST_NAMED: usize = 20;

#[derive(Default)]
pub struct Sweep {
    places: usize,
    files: Vec<VaultPath>,
    /// The files that stay as they are, each with the reason.
    left: Vec<(VaultPath, Error)>,
    /// The bases that still name what is renamed.
    bases: Vec<VaultPath>,
}

impl Sweep {
    /// Starts with the folders and symlinks that may hide notes from `files`.
    pub fn start(index: &Arc<Index>, view: &View, files: &[Arc<File>]) -> Result<Self> {
        let mut sweep = Self::default();
        for path in index.unread(view)? {
            let is_listed = files.binary_search_by(|file| file.entry.path.cmp(&path)).is_ok();
            let cause = match view.kind(&path) {
                _ if is_listed => None,
                Ok(_) => view.list(&path).err(),
                Err(cause) => (path.is_note() || path.is_canvas() || !has_extension(path.name())).then_some(cause),
            };
            sweep.left.extend(cause.map(|cause| (path, cause)));
        }
        Ok(sweep)
    }

    /// `edited` is how many places in the file change.
    pub fn record(&mut self, path: &VaultPath, edited: Result<usize>) {
        match edited {
            Ok(0) => {}
            Ok(count) => {
                self.places += count;
                self.files.push(path.clone());
            }
            Err(cause) => self.left.push((path.clone(), cause)),
        }
    }

    /// Finds the bases that have `old`, a tag or a folder, between quotes. A text there may mean something else, so they
    /// are named and not edited.
    pub fn find_bases(&mut self, view: &View, files: &[Arc<File>], old: &str) {
        let old = fold(old) + "/";
        let is_old = |quoted: &str| (fold(quoted.trim_start_matches(['#', '/'])) + "/").starts_with(&old);
        let names_it =
            |path: &&VaultPath| view.text(path).ok().flatten().is_some_and(|text| text.split(['"', '\'']).any(is_old));
        let bases = files.iter().map(|file| &file.entry.path).filter(|path| path.name().ends_with(".base"));
        self.bases = bases.filter(names_it).take(MOST_NAMED).cloned().collect();
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Why the first file that stays as it is does so.
    pub fn first_obstacle(&self) -> Option<&(VaultPath, Error)> {
        self.left.first()
    }

    /// `things` is what was changed, such as `links`.
    pub fn answer(&self, things: &str) -> Map<String, Value> {
        let mut answer = Map::from_iter([
            (format!("{things}Updated"), json!(self.places)),
            ("filesUpdated".to_owned(), json!(self.files.len())),
            ("updated".to_owned(), json!(self.files.iter().take(MOST_NAMED).collect::<Vec<_>>())),
        ]);
        let causes: Vec<_> = self.left.iter().map(|(_, cause)| &cause.message).collect();
        answer.extend((!causes.is_empty()).then(|| (format!("{things}NotUpdated"), json!(causes))));
        answer.extend((!self.bases.is_empty()).then(|| ("basesWithOldName".to_owned(), json!(self.bases))));
        answer
    }

    /// Adds the names that the answer shows, and the card's warnings.
    pub fn report(&self, things: &str, mut plan: Plan<Change>) -> Plan<Change> {
        let left = self.left.iter().map(|(path, _)| path);
        plan.change.named = self.files.iter().take(MOST_NAMED).chain(left).chain(&self.bases).cloned().collect();
        for base in &self.bases {
            plan.preview = plan.preview.warning(format!("{base} keeps the old name, so it may show other notes."));
        }
        for (_, cause) in self.left.iter().take(MOST_NAMED) {
            plan.preview = plan.preview.warning(format!("Some {things} will not be updated. {}", cause.message));
        }
        plan
    }
}
