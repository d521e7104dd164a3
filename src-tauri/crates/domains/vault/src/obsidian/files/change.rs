//! Applying a planned change whole or not at all, and finishing one that a crash cut short.

use std::path::PathBuf;

use salver_core::tool::{Applied, Call, Output, Overlay, Settled};
use salver_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::step::{MOST_ATTEMPTS, Ran, Step};
use super::undo::{Done, Record};
use super::{Draft, VaultPath, View, version};
use crate::obsidian::note::template::Filled;
use crate::obsidian::seen::Memory;
use crate::obsidian::{Obsidian, Visit};

/// The change of every tool that writes to a vault.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub(super) root: PathBuf,
    pub(super) subject: VaultPath,
    /// What it is about, if that is no one file. `subject` is then the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) about: Option<String>,
    pub(super) steps: Vec<Step>,
    pub(super) answer: Map<String, Value>,
    /// The caller wrote the whole file, and so knows all of it.
    pub overwrites: bool,
    /// The other files whose names the answer shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<VaultPath>,
    /// The template that the new note is made from. Only vetting needs it.
    #[serde(skip)]
    pub template: Option<Filled>,
}

impl Change {
    pub(super) fn label(&self) -> &str {
        self.about.as_deref().unwrap_or(self.subject.as_str())
    }

    pub async fn apply(self, obsidian: &Obsidian, call: &Call) -> Result<Applied> {
        obsidian.visit_at(self.root.clone(), call, move |vault| self.run(&vault, Vec::new())).await
    }

    /// Simulates the change for a rehearsal. The chain is credited with knowing the resulting text, as after a real
    /// change, so that its next write builds on this one.
    pub async fn foresee(self, after: &Overlay, obsidian: &Obsidian, call: &Call) -> Result<Output> {
        let (root, after) = (self.root.clone(), after.clone());
        let foresee = move |Visit { view, memory, .. }| {
            let left = |path: &VaultPath| after.get(&view.key(path)).cloned().flatten();
            for step in &self.steps {
                match (step, left(step.path())) {
                    (Step::Move { from, to, is_folder: true, .. }, _) => {
                        remember_folder(&view, &memory, from, from, to)
                    }
                    (Step::Move { from, to, .. }, _) => memory.moved(&view.key(from), &view.key(to)),
                    (Step::Edit { path, .. } | Step::Append { path, .. }, Some(new)) => {
                        let (old, new) = (view.text(path).ok().flatten(), String::from_utf8_lossy(&new));
                        memory.wrote(&view.key(path), old.as_deref(), &new, self.overwrites);
                    }
                    _ => {}
                }
            }
            self.output(
                &view,
                left(&self.subject).or_else(|| view.read(&self.subject).ok().flatten()).as_deref().map(version),
            )
        };
        obsidian.visit_at(root, call, foresee).await
    }

    fn output(&self, view: &View, version: Option<String>) -> Result<Output> {
        self.named.iter().for_each(|path| view.quote_name(path));
        let mut answer = Map::new();
        answer.extend(self.about.is_none().then(|| ("vaultSubPath".to_owned(), self.subject.as_str().into())));
        answer.extend(version.map(|version| ("version".to_owned(), version.into())));
        answer.extend(self.steps.is_empty().then(|| ("unchanged".to_owned(), true.into())));
        answer.extend(self.answer.clone());
        Output::json(&answer)
    }

    pub async fn settle(self, obsidian: &Obsidian, call: &Call) -> Result<Settled> {
        let root = self.root.clone();
        let settle = move |vault: Visit| {
            vault.view.disk.recover(&self.subject, self.steps.iter().flat_map(Step::paths))?;
            // An undo puts links back before it moves their notes back.
            let moved = match self.steps.last() {
                Some(last @ Step::Move { from, to, .. }) => last.found_done(&vault.view, to)?.map(|_| (from, to)),
                _ => None,
            };
            let mut done = Vec::new();
            for step in &self.steps {
                let now = moved.and_then(|(from, to)| step.path().moved(from, to));
                let Some(found) = step.found_done(&vault.view, now.as_ref().unwrap_or(step.path()))? else { break };
                done.push(found);
            }
            if done.is_empty() {
                return Ok(Settled::NotApplied);
            }
            // A half-done change, such as a note that moved without its links, is worse than all or none of it, so the
            // remaining steps are run now.
            match self.run(&vault, done) {
                Err(error) if error.code == Code::OutcomeUnknown => Ok(Settled::Unknown),
                ending => Ok(ending.map_or(Settled::NotApplied, Settled::Applied)),
            }
        };
        obsidian.visit_at(root, call, settle).await
    }

    /// Runs the steps after those that are `done`. If one fails, all are taken back.
    fn run(self, vault: &Visit, mut done: Vec<Ran>) -> Result<Applied> {
        let view = &vault.view;
        let ran = self.steps[done.len()..].iter().try_for_each(|step| {
            let ran = step.run(view).inspect_err(|_| view.quote_name(step.path()));
            ran.map(|step| done.push(step))
        });
        let ran = ran.map_err(|error| roll_back(view, &done, &self.subject, error));
        self.steps.iter().flat_map(Step::paths).for_each(|path| vault.indexes.touched(&view.root().join(path)));
        ran?;
        done.iter().for_each(|step| remember(vault, step, self.overwrites));
        let done: Vec<_> = done.into_iter().map(|step| step.done).collect();
        let written = done.iter().rev().find_map(|step| step.version_of(&self.subject));
        let current = || view.read(&self.subject).ok().flatten().as_deref().map(version);
        let output = self.output(view, written.or_else(current))?;
        if done.contains(&Done::Unkept) {
            return Ok(output.into());
        }
        Applied::undoable(output, &Record { root: self.root, subject: self.subject, about: self.about, done })
    }
}

/// Records what the chain that made a step now knows of the file.
fn remember(Visit { view, memory, .. }: &Visit, step: &Ran, is_overwrite: bool) {
    match (&step.done, &step.texts) {
        (Done::Edited { path, .. }, Some((old, new))) => {
            let old = old.as_ref().and_then(|old| str::from_utf8(&old.bytes).ok());
            memory.wrote(&view.key(path), old, &String::from_utf8_lossy(&new.bytes), is_overwrite);
        }
        (Done::Moved { from, to, is_folder: true, .. }, _) => remember_folder(view, memory, to, from, to),
        (Done::Moved { from, to, .. }, _) => memory.moved(&view.key(from), &view.key(to)),
        _ => {}
    }
}

/// `shown_at` is where `view` shows the folder.
fn remember_folder(view: &View, memory: &Memory, shown_at: &VaultPath, from: &VaultPath, to: &VaultPath) {
    for rest in view.walk(shown_at).unwrap_or_default().iter().filter_map(|file| file.path.below(shown_at)) {
        memory.moved(&view.key(&from.join(rest)), &view.key(&to.join(rest)));
    }
}

fn roll_back(view: &View, done: &[Ran], subject: &VaultPath, cause: Error) -> Error {
    let take_back = |step: &Ran| {
        let mut draft = Draft::new(view.clone());
        step.done.reverse(&mut draft, subject).map_err(|obstacle| Error::conflict(obstacle.message))?;
        let plan = draft.finish("", &VaultPath::default(), Map::new());
        plan.change.steps.iter().try_for_each(|step| step.run(view).map(drop))
    };
    // The person whose save stopped the change may well be saving still.
    let persist = |step: &Ran| {
        let is_final = |ending: &Result<()>| !ending.as_ref().is_err_and(|error| error.code == Code::Stale);
        (1..MOST_ATTEMPTS).map(|_| take_back(step)).find(is_final).unwrap_or_else(|| take_back(step))
    };
    match done.iter().rev().try_for_each(persist) {
        Ok(()) => cause,
        Err(error) => {
            let message = format!("{cause} The files that were already changed could not all be put back: {error}");
            Error::new(Code::OutcomeUnknown, message)
        }
    }
}
