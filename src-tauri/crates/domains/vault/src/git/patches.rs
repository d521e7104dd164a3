//! Differences as patches, within bounds.

use git2::{Delta, DiffFindOptions, DiffOptions, Patch, Tree};
use salver_core::text::{clip, letters_within};
use salver_core::tool::{Listing, Output};
use salver_core::{Error, Result};
use salver_git::OrExplain;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Reader;
use super::repo::{Repo, covers};
use crate::path::VaultPath;
use crate::size::PART_BYTES;

const FILES_PER_PAGE: usize = 10;

/// One file of a diff.
pub(super) struct Part {
    index: usize,
    pub path: VaultPath,
    pub renamed_from: Option<VaultPath>,
    status: Delta,
}

impl Repo {
    pub(super) fn diff_options(&self) -> DiffOptions {
        let (mut options, vault) = (DiffOptions::new(), self.full(&VaultPath::default()));
        options.ignore_submodules(true);
        if !vault.is_root() {
            options.pathspec(vault.as_str()).disable_pathspec_match(true);
        }
        options
    }

    pub(super) fn between(&self, old: Option<&Tree>, new: &Tree) -> Result<git2::Diff<'_>> {
        let mut diff = self.git.diff_tree_to_tree(old, Some(new), Some(&mut self.diff_options())).or_explain()?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true))).or_explain().map(|()| diff)
    }

    pub(super) fn parts(&self, diff: &git2::Diff, wanted: &VaultPath) -> Vec<Part> {
        let part = |(index, delta): (usize, git2::DiffDelta)| {
            let (old, path) = (self.inside(delta.old_file().path()?)?, self.inside(delta.new_file().path()?)?);
            let is_wanted = covers(wanted, &path) || covers(wanted, &old);
            is_wanted.then(|| Part { index, renamed_from: (old != path).then_some(old), path, status: delta.status() })
        };
        diff.deltas().enumerate().filter_map(part).collect()
    }

    /// Set `from_files` when the diff's new side is the files on disk.
    pub(super) fn patches(&self, diff: &git2::Diff, parts: Listing<Part>, from_files: bool) -> Result<Listing<Value>> {
        let share = PART_BYTES / parts.items.len().max(1);
        parts.try_map(|part| {
            let mut answer = json!({"path": part.path, "status": format!("{:?}", part.status).to_lowercase()});
            if let Some(old) = &part.renamed_from {
                answer["oldPath"] = json!(old);
            }
            let is_cleaned = from_files && part.status != Delta::Deleted && self.is_filtered(&part.path);
            let (added, removed, text) = if is_cleaned {
                let old = diff.get_delta(part.index).and_then(|delta| self.git.find_blob(delta.old_file().id()).ok());
                let new = self.cleaned(&[&part.path], true)?.pop().and_then(|id| self.git.find_blob(id).ok());
                let [old, new] = [&old, &new].map(|blob| blob.as_ref().map_or(&[][..], git2::Blob::content));
                written(Some(Patch::from_buffers(old, None, new, None, None).or_explain()?))?
            } else {
                written(Patch::from_diff(diff, part.index).or_explain()?)?
            };
            let letters = letters_within(&text, share);
            (answer["added"], answer["removed"], answer["patch"]) =
                (added.into(), removed.into(), clip(&text, letters).into());
            if text.chars().count() > letters {
                answer["truncated"] = true.into();
            }
            Ok(answer)
        })
    }

    pub(super) fn page_of(&self, diff: &git2::Diff, wanted: &VaultPath, page: Option<i64>) -> Listing<Part> {
        Listing::of(self.parts(diff, wanted), page, FILES_PER_PAGE)
    }
}

/// Lines added and removed, and the hunks without the header, whose paths would be the repository's.
fn written(patch: Option<Patch>) -> Result<(usize, usize, String)> {
    let Some(mut patch) = patch.filter(|patch| !patch.delta().flags().is_binary()) else {
        return Ok((0, 0, "A binary file.".into()));
    };
    let (_, added, removed) = patch.line_stats().or_explain()?;
    let text = String::from_utf8_lossy(&patch.to_buf().or_explain()?).into_owned();
    Ok((added, removed, text.find("\n@@").map_or("", |at| &text[at + 1..]).to_owned()))
}

/// Shows changed lines as a patch for each file, ten files to a page. Changes nothing. For everything since the last
/// commit, new files included, pass from HEAD; with no arguments, staged changes are left out. A patch that is marked
/// truncated comes longer when you give its path. To see what one commit did, use Git_show, or for one file pass from
/// REVISION~1, to REVISION and path.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Diff {
    /// The older commit, such as HEAD, HEAD~3, a branch, or a revision from Git_log.
    from: Option<String>,
    /// The newer commit. Leave it out to compare with the files as they are now.
    to: Option<String>,
    /// Only this file or folder, such as People/Ann Lee.md.
    path: Option<String>,
    /// True to show what is staged for the next commit.
    staged: Option<bool>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for Diff {
    const NAME: &str = "Git_diff";
    const TITLE: &str = "Show changed lines";

    fn read(self, repo: &Repo) -> Result<Output> {
        let tree = |name: Option<String>| {
            let name = name.filter(|name| !name.trim().is_empty());
            name.map(|name| repo.revision(&name)?.tree().or_explain()).transpose()
        };
        let (from, to, wanted) = (tree(self.from)?, tree(self.to)?, repo.parse(self.path.as_deref())?);
        let (staged, mut options) = (self.staged == Some(true), repo.diff_options());
        let from_files = to.is_none() && !staged;
        options.include_untracked(from_files).recurse_untracked_dirs(from_files).show_untracked_content(from_files);
        let diff = match (from, to) {
            (Some(from), Some(to)) if !staged => repo.between(Some(&from), &to)?,
            (_, Some(_)) => return Err(Error::invalid("to needs from, and cannot go with staged.")),
            (from, None) if staged => repo
                .git
                .diff_tree_to_index(from.or(repo.head_tree()?).as_ref(), None, Some(&mut options))
                .or_explain()?,
            (None, None) => repo.git.diff_index_to_workdir(None, Some(&mut options)).or_explain()?,
            (from, None) => repo.git.diff_tree_to_workdir_with_index(from.as_ref(), Some(&mut options)).or_explain()?,
        };
        let mut parts = repo.parts(&diff, &wanted);
        if from_files {
            let index = repo.fresh_index()?;
            parts.retain(|part| !repo.is_marked(&index, &part.path, git2::IndexEntryExtendedFlag::SKIP_WORKTREE));
            repo.learn_filters(parts.iter().map(|part| &part.path));
            let is_doubtful = |part: &&Part| part.status == Delta::Modified && repo.is_filtered(&part.path);
            let doubtful: Vec<_> = parts.iter().filter(is_doubtful).collect();
            let cleaned = repo.cleaned(&doubtful.iter().map(|part| &part.path).collect::<Vec<_>>(), false)?;
            let is_same =
                |(part, id): &(&Part, _)| diff.get_delta(part.index).is_some_and(|it| it.old_file().id() == *id);
            let same: Vec<_> = doubtful.into_iter().zip(cleaned).filter(is_same).map(|(part, _)| part.index).collect();
            parts.retain(|part| same.binary_search(&part.index).is_err());
        }
        Output::json(&repo.patches(&diff, Listing::of(parts, self.page, FILES_PER_PAGE), from_files)?)
    }
}
