//! The tally of a change that edits every note which it concerns, and names those that it could not edit.

use std::sync::Arc;

use salver_core::tool::Plan;
use salver_core::{Error, Result};
use serde_json::{Map, Value, json};

use super::files::{Change, Draft, VaultPath, View};
use super::index::{File, Index, Query, Scope};
use super::names::has_extension;
use super::note::base::{self, Named};

const MOST_NAMED: usize = 20;

#[derive(Default)]
pub struct Sweep {
    places: usize,
    files: Vec<VaultPath>,
    /// The files that stay as they are, each with the reason.
    left: Vec<(VaultPath, Error)>,
    /// The bases, and the notes with queries, that still name what is renamed.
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

    /// Renames what a `.base` file surely names. If it has `old` in quotes elsewhere, it is named in the answer. `place`
    /// is where the base is after the change.
    pub fn edit_base(
        &mut self,
        draft: &mut Draft,
        place: &VaultPath,
        old: Option<&str>,
        rename: impl Fn(Named, &str) -> Option<String>,
    ) {
        let mut edit = || {
            let text = draft.view().text(place)?.unwrap_or_default();
            let (edited, count) = base::edit(&text, &rename);
            if count > 0 {
                draft.reword(place, &text, &edited, &edited)?;
            }
            if old.is_some_and(|old| base::mentions(&text, old) > count) && self.bases.len() < MOST_NAMED {
                self.bases.push(place.clone());
            }
            Ok(count)
        };
        let edited = edit();
        self.record(place, edited);
    }

    /// Finds the notes with a query block, of Bases, Dataview, Tasks or search, that has `old` in quotes or as a tag.
    /// Code in a note is never edited.
    pub fn find_queries(&mut self, index: &Arc<Index>, view: &View, old: &str) -> Result<()> {
        let (block, old) = (r"```(?:base|dataview|dataviewjs|tasks|query)\s[^`]*", regex::escape(old));
        let query = Query::pattern(&format!(r#"{block}(?:["']/?{old}["'/\\]|#{old}[^\w-])"#))?;
        let found = index.search(view, query, &Scope::default(), MOST_NAMED)?;
        self.bases.extend(found.best.iter().map(|hit| hit.file.entry.path.clone()));
        Ok(())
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
        let mut causes: Vec<_> = self.left.iter().take(MOST_NAMED).map(|(_, cause)| cause.message.clone()).collect();
        causes.extend((self.left.len() > MOST_NAMED).then(|| format!("And {} more.", self.left.len() - MOST_NAMED)));
        answer.extend((!causes.is_empty()).then(|| (format!("{things}NotUpdated"), json!(causes))));
        answer.extend((!self.bases.is_empty()).then(|| ("queriesWithOldName".to_owned(), json!(self.bases))));
        answer
    }

    /// Adds the names that the answer shows, and the card's warnings.
    pub fn report(&self, things: &str, mut plan: Plan<Change>) -> Plan<Change> {
        let left = self.left.iter().take(MOST_NAMED).map(|(path, _)| path);
        plan.change.named = self.files.iter().take(MOST_NAMED).chain(left).chain(&self.bases).cloned().collect();
        for base in &self.bases {
            plan.preview = plan.preview.warning(format!("{base} still has the old name, so it may show other notes."));
        }
        for (_, cause) in self.left.iter().take(MOST_NAMED) {
            plan.preview = plan.preview.warning(format!("Some {things} will not be updated. {}", cause.message));
        }
        plan
    }
}
