//! Choosing changed files by the paths that a caller gave, and staging them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use git2::{ObjectType, Oid};
use salver_core::tool::{Action, Applied, Call, Contents, Limit, Output, Plan, Preview, Settled, Traits};
use salver_core::{Error, Result, ids, suggest};
use salver_git::{OrExplain, PATHS_AT_ONCE, STAGING_HOOKS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Git;
use super::rehearsed::Taken;
use super::repo::{Repo, covers, covers_exactly};
use super::status::Changed;
use super::transition::{Held, Transition};
use crate::path::VaultPath;
use crate::roots::{InVault, facts_of};

pub(super) const MOST_NAMED: usize = 20;
const LARGEST_SHOWN: u64 = 1 << 20;

/// The files that a call stages or commits.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Selection {
    pub root: PathBuf,
    /// Each file's index entry before the call.
    pub entries: BTreeMap<VaultPath, Held>,
    /// The files that are taken as they are on disk. The others are taken as they are staged.
    pub from_disk: Vec<VaultPath>,
}

impl Selection {
    /// The changed files at or below `paths`.
    pub fn at(repo: &Repo, paths: &[String]) -> Result<Self> {
        repo.ensure_calm()?;
        let wanted = paths.iter().map(|typed| repo.parse(Some(typed))).collect::<Result<Vec<_>>>()?;
        let (mut changes, index) = (repo.changes()?, repo.fresh_index()?);
        for path in wanted.iter().filter(|path| !changes.iter().any(|change| covers(path, &change.path))) {
            let is_tracked = || {
                let mut tracked = index.iter().filter_map(|entry| String::from_utf8(entry.path).ok());
                tracked.any(|full| repo.inside(full.as_ref()).is_some_and(|tracked| covers(path, &tracked)))
            };
            if !repo.full(path).is_root() && repo.git.is_path_ignored(repo.full(path)) == Ok(true) && !is_tracked() {
                return Err(Error::conflict(format!(
                    "{path} is ignored by .gitignore, so it is never staged. Leave it out."
                )));
            }
            if !repo.root.join(path).exists() && repo.planned(path).is_none() && !is_tracked() {
                let near = suggest::nearest(path.as_str(), changes.iter().map(|change| change.path.as_str()), 2);
                near.iter().for_each(|near| repo.quotes.path(near));
                let hint = suggest::hint(path.as_str(), near);
                return Err(Error::not_found(format!("There is no file {path}.{hint}"))
                    .advise("Git_status lists the changed ones."));
            }
        }
        // Another letter case counts only when nothing is spelled as given: A.md and a.md can be two files.
        let is_spelled = |path: &VaultPath| {
            changes.iter().any(|change| covers_exactly(path, &change.path))
                || cfg!(target_os = "linux") && repo.root.join(path).exists()
        };
        let rules: Vec<_> =
            wanted.iter().map(|path| (path, if is_spelled(path) { covers_exactly } else { covers })).collect();
        changes.retain(|change| rules.iter().any(|(path, covers)| covers(path, &change.path)));
        let from_disk = changes.iter().filter(|change| change.unstaged.is_some()).map(|change| change.path.clone());
        Ok(Self { from_disk: from_disk.collect(), ..Self::as_staged(repo, &changes)? })
    }

    pub fn as_staged(repo: &Repo, changes: &[Changed]) -> Result<Self> {
        let index = repo.fresh_index()?;
        let entries = changes.iter().map(|change| (change.path.clone(), repo.staged(&index, &change.path))).collect();
        Ok(Self { root: repo.root.clone(), entries, from_disk: Vec::new() })
    }

    /// Adds its files' diffs and its version to a plan, and asks the owner if any of `hooks` would run.
    pub fn describe<C>(&self, repo: &Repo, mut plan: Plan<C>, hooks: &[&'static str]) -> Result<Plan<C>> {
        let (tree, mut state) =
            (repo.head_tree()?, format!("{:?} {:?}", repo.branch()?, repo.head()?.map(|head| head.id())));
        for (number, (path, held)) in self.entries.iter().enumerate() {
            let (file, is_from_disk) = (repo.root.join(path), self.from_disk.binary_search(path).is_ok());
            // Git stores a link itself, and what it leads to may be outside the vault.
            let size =
                file.symlink_metadata().ok().filter(|found| is_from_disk && found.is_file()).map(|found| found.len());
            let planned = if is_from_disk { repo.planned(path) } else { repo.taken(Taken::Staged, path) };
            let on_disk = match planned {
                Some(contents) => contents.as_ref().and_then(|bytes| Oid::hash_object(ObjectType::Blob, bytes).ok()),
                None => size.and_then(|_| Oid::hash_file(ObjectType::Blob, &file).ok()),
            };
            state += &format!("\n{path} {held:?} {on_disk:?}");
            if number < MOST_NAMED {
                let stored = |held: &Held| match held {
                    Some((id, _)) => Some(repo.git.find_blob(id.parse().ok()?).ok()?.content().to_vec()),
                    None => Some(Vec::new()),
                };
                let bytes_of = |contents: &Contents| Some(contents.as_deref().unwrap_or_default().to_vec());
                let new = match (planned, size) {
                    (Some(contents), _) => bytes_of(contents),
                    (None, Some(size)) => (size <= LARGEST_SHOWN).then(|| std::fs::read(&file).ok()).flatten(),
                    (None, None) => stored(if is_from_disk { &None } else { held }),
                };
                let old = repo
                    .taken(Taken::Committed, path)
                    .map_or_else(|| stored(&repo.committed(tree.as_ref(), path)), bytes_of);
                let texts = [old, new].map(|bytes| String::from_utf8(bytes?).ok());
                plan.preview = match texts {
                    [Some(old), Some(new)] if !repo.is_filtered(path) => plan.preview.diff(path.as_str(), &old, &new),
                    _ => plan.preview.text("File", path),
                };
            }
        }
        if self.entries.len() > MOST_NAMED {
            plan.preview = plan.preview.text("Also", format!("{} more files.", self.entries.len() - MOST_NAMED));
        }
        plan.facts = facts_of(&repo.root, self.entries.keys());
        let plan = plan.target(repo.key(), "the git repository", Some(ids::digest(state)));
        Ok(match repo.hooks(hooks).join(", ").as_str() {
            "" => plan,
            hooks => {
                plan.irreversible(format!("Git will run this repository's hooks ({hooks}), which Salver cannot undo."))
            }
        })
    }

    /// Stages all of the files, or none.
    pub fn stage(&self, repo: &Repo) -> Result<()> {
        repo.learn_filters(&self.from_disk);
        if repo.hooks(STAGING_HOOKS).is_empty() && !self.from_disk.iter().any(|path| repo.is_filtered(path)) {
            let mut index = repo.fresh_index()?;
            for path in &self.from_disk {
                let is_there = repo.root.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir());
                let full = repo.full(path);
                if is_there { index.add_path(full.as_ref()) } else { index.remove_path(full.as_ref()) }.or_explain()?;
            }
            return index.write().or_explain();
        }
        let staged = self.from_disk.chunks(PATHS_AT_ONCE).try_for_each(|some| {
            let paths = some.iter().map(|path| format!(":(literal){}", repo.full(path)));
            repo.run(
                &["add", "--all", "--force", "--"].map(str::to_owned).into_iter().chain(paths).collect::<Vec<_>>(),
                None,
            )
            .map(drop)
        });
        staged.inspect_err(|_| self.restore(repo))
    }

    pub fn restore(&self, repo: &Repo) {
        if let Err(error) = repo.set_entries(&self.entries) {
            tracing::warn!("the index was not put back: {error}");
        }
    }

    /// Describes how the index has changed since the call was planned.
    pub fn transition(&self, repo: &Repo) -> Result<Transition> {
        let index = repo.fresh_index()?;
        let entries =
            self.entries.iter().map(|(path, before)| (path.clone(), [before.clone(), repo.staged(&index, path)]));
        let entries = entries.filter(|(_, [before, after])| before != after).collect();
        Ok(Transition { root: self.root.clone(), branch: None, entries })
    }
}

/// Stages files for a later commit, as git add does: new, changed and deleted ones, but never ignored ones. No note
/// changes, and the owner can undo it. You rarely need it, since Git_commit with paths stages and commits in one step.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Add {
    /// Files or folders, such as ["People/Ann Lee.md", "Daily"], or ["."] for the whole vault. No wildcards.
    #[schemars(length(min = 1))]
    paths: Vec<String>,
}

impl Action<Git> for InVault<Add> {
    const NAME: &str = "Git_add";
    const TITLE: &str = "Stage files";
    const TRAITS: Traits = Traits { idempotent: true, ..Traits::WRITE }.limited_by(Limit::Folders);
    type Change = Selection;

    async fn plan(self, git: &Git, call: &Call) -> Result<Plan<Selection>> {
        let plan = move |repo: &Repo| {
            let selection = Selection::at(repo, &self.arguments.paths)?;
            let preview = Preview::new(Self::TITLE, self.arguments.paths.join(", "));
            let plan = selection.describe(repo, Plan::new(selection.clone(), preview), STAGING_HOOKS)?;
            Ok(repo.note_taken(plan, Taken::Staged, selection.entries.keys()))
        };
        git.visit(self.vault_root_path, call, plan).await
    }

    async fn apply(selection: Selection, git: &Git, call: &Call) -> Result<Applied> {
        let root = selection.root.clone();
        let stage = move |repo: &Repo| selection.stage(repo).and_then(|()| staged(repo, &selection.transition(repo)?));
        git.visit_at(root, call, stage).await
    }

    async fn settle(selection: Selection, git: &Git, call: &Call) -> Result<Settled> {
        let root = selection.root.clone();
        let settle = move |repo: &Repo| match selection.transition(repo)? {
            transition if transition.entries.is_empty() => Ok(Settled::NotApplied),
            transition => staged(repo, &transition).map(Settled::Applied),
        };
        git.visit_at(root, call, settle).await
    }
}

fn staged(repo: &Repo, transition: &Transition) -> Result<Applied> {
    let named: Vec<_> = transition.entries.keys().take(MOST_NAMED).collect();
    named.iter().for_each(|path| repo.quotes.path(path.as_str()));
    let output = Output::json(&json!({"staged": named, "total": transition.entries.len()}))?;
    if repo.hooks(STAGING_HOOKS).is_empty() { Applied::undoable(output, transition) } else { Ok(output.into()) }
}
