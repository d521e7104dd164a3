//! What differs between the last commit, the index and the files.

use std::collections::BTreeMap;
use std::path::Path;

use git2::{Index, IndexEntryExtendedFlag as Mark, Status as Flags, StatusOptions};
use salver_core::Result;
use salver_core::tool::{Listing, Output};
use salver_git::OrExplain;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Reader;
use super::repo::Repo;
use crate::path::VaultPath;

const PAGE_SIZE: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Added,
    Untracked,
    Modified,
    Deleted,
    Conflicted,
}

#[derive(Serialize)]
pub(super) struct Changed {
    pub path: VaultPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staged: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unstaged: Option<Kind>,
}

impl Repo {
    /// libgit2 takes a file that a sparse checkout leaves out for deleted, and one from `git add -N` for staged.
    pub(super) fn is_marked(&self, index: &Index, path: &VaultPath, mark: Mark) -> bool {
        index.get_path(self.full(path).as_ref(), 0).is_some_and(|entry| entry.flags_extended & mark.bits() != 0)
    }

    /// Lists the changed files inside the vault, sorted by path. Ignored files and nested repositories are left out.
    pub(super) fn changes(&self) -> Result<Vec<Changed>> {
        let (mut options, vault) = (StatusOptions::new(), self.full(&VaultPath::default()));
        let within = format!(":(literal){}", if vault.is_root() { "." } else { vault.as_str() });
        let untracked =
            salver_git::ask(&self.git, &["ls-files", "-z", "--others", "--exclude-standard", "--", &within]);
        options.include_untracked(untracked.is_none()).recurse_untracked_dirs(true).exclude_submodules(true);
        if !vault.is_root() {
            options.pathspec(vault.as_str()).disable_pathspec_match(true);
        }
        let statuses = self.git.statuses(Some(&mut options)).or_explain()?;
        let changed = |entry: git2::StatusEntry| {
            let full = str::from_utf8(entry.path_bytes()).ok().filter(|full| !full.ends_with('/'))?;
            let first = |kinds: &[(Flags, Kind)]| {
                kinds.iter().find(|(flags, _)| entry.status().intersects(*flags)).map(|(_, kind)| *kind)
            };
            let staged = first(&[
                (Flags::INDEX_NEW, Kind::Added),
                (Flags::INDEX_DELETED, Kind::Deleted),
                (Flags::INDEX_MODIFIED | Flags::INDEX_TYPECHANGE, Kind::Modified),
            ]);
            let unstaged = first(&[
                (Flags::CONFLICTED, Kind::Conflicted),
                (Flags::WT_NEW, Kind::Untracked),
                (Flags::WT_DELETED, Kind::Deleted),
                (Flags::WT_MODIFIED | Flags::WT_TYPECHANGE, Kind::Modified),
            ]);
            Some(Changed { path: self.inside(Path::new(full))?, staged, unstaged })
        };
        let mut by_path: BTreeMap<_, _> = statuses.iter().filter_map(changed).map(|it| (it.path.clone(), it)).collect();
        for path in
            untracked.iter().flatten().filter(|full| !full.ends_with('/')).filter_map(|full| self.inside(full.as_ref()))
        {
            let new = Changed { path: path.clone(), staged: None, unstaged: None };
            by_path.entry(path).or_insert(new).unstaged = Some(Kind::Untracked);
        }
        let (mut changes, index) = (by_path.into_values().collect::<Vec<_>>(), self.fresh_index()?);
        for change in &mut changes {
            if self.is_marked(&index, &change.path, Mark::SKIP_WORKTREE) {
                change.unstaged = None;
            } else if self.is_marked(&index, &change.path, Mark::INTENT_TO_ADD) {
                change.staged = None;
                change.unstaged = change.unstaged.filter(|kind| *kind == Kind::Deleted).or(Some(Kind::Untracked));
            }
        }
        self.learn_filters(changes.iter().filter(|change| change.unstaged.is_some()).map(|change| &change.path));

        // libgit2 compares a filtered file unfiltered, and so takes it for modified.
        let is_doubtful =
            |change: &&mut Changed| change.unstaged == Some(Kind::Modified) && self.is_filtered(&change.path);
        let doubtful: Vec<_> = changes.iter_mut().filter(is_doubtful).collect();
        let cleaned = self.cleaned(&doubtful.iter().map(|change| &change.path).collect::<Vec<_>>(), false)?;
        for (change, id) in doubtful.into_iter().zip(cleaned) {
            if index.get_path(self.full(&change.path).as_ref(), 0).is_some_and(|entry| entry.id == id) {
                change.unstaged = None;
            }
        }
        changes.retain(|change| change.staged.or(change.unstaged).is_some());
        self.add_planned(&mut changes)?;
        Ok(changes)
    }
}

/// Lists the vault's files that differ from the last commit, each with its staged and its unstaged change (added,
/// untracked, modified or deleted), twenty to a page, and names the branch. Changes nothing. For the changed lines, use
/// Git_diff; for earlier commits, Git_log.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Status {
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for Status {
    const NAME: &str = "Git_status";
    const TITLE: &str = "List uncommitted changes";

    fn read(self, repo: &Repo) -> Result<Output> {
        let Listing { items, page, size, total } = Listing::of(repo.changes()?, self.page, PAGE_SIZE);
        let branch = repo.branch()?.map(|name| name.trim_start_matches("refs/heads/").to_owned());
        let mut answer =
            json!({"branch": branch, "clean": total == 0, "items": items, "page": page, "size": size, "total": total});
        if let Some(what) = repo.unfinished()? {
            answer["unfinished"] = what.into();
        }
        Output::json(&answer)
    }
}
