//! Runs the `git` program wherever hooks, signing or filters apply, because libgit2 would skip them silently.

use std::path::Path;

use git2::Oid;
use salver_core::Result;
use salver_git::{OrExplain, PATHS_AT_ONCE};

use super::repo::Repo;
use crate::path::VaultPath;

impl Repo {
    pub(super) fn hooks(&self, names: &[&'static str]) -> Vec<&'static str> {
        self.config().hooks(&self.git, names)
    }

    pub(super) fn is_filtered(&self, path: &VaultPath) -> bool {
        self.learn_filters([path]);
        self.filtered.borrow().get(path) != Some(&false)
    }

    /// Finds out in one go which of `paths` have a filter, since asking about each one would start the program each
    /// time.
    pub(super) fn learn_filters<'a>(&self, paths: impl IntoIterator<Item = &'a VaultPath>) {
        let mut known = self.filtered.borrow_mut();
        let new: Vec<_> = paths.into_iter().filter(|path| !known.contains_key(path)).collect();
        let full: Vec<_> = new.iter().map(|path| self.full(path)).collect();
        let answers = salver_git::filtered(&self.git, &full.iter().map(VaultPath::as_str).collect::<Vec<_>>());
        known.extend(new.into_iter().cloned().zip(answers));
    }

    /// What the files would be stored as, once filtered. With `keep`, those blobs can then be read.
    pub(super) fn cleaned(&self, paths: &[&VaultPath], keep: bool) -> Result<Vec<Oid>> {
        let mut ids = Vec::new();
        for some in paths.chunks(PATHS_AT_ONCE) {
            let options = ["hash-object"].into_iter().chain(keep.then_some("-w")).chain(["--"]).map(str::to_owned);
            let arguments: Vec<_> = options.chain(some.iter().map(|path| self.full(path).to_string())).collect();
            for line in self.run(&arguments, None)?.lines() {
                ids.push(line.parse().or_explain()?);
            }
        }
        Ok(ids)
    }

    pub(super) fn run(&self, arguments: &[String], index: Option<&Path>) -> Result<String> {
        salver_git::run(&self.git, arguments, index)
    }
}
