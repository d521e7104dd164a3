//! Committing. The commit is built in an index of its own, so that whatever else is staged stays staged.

use git2::{Index, Oid, Signature};
use salver_core::text::clip;
use salver_core::tool::{Action, Applied, Call, Limit, Output, Plan, Preview, Rewrite, Settled, Traits};
use salver_core::{Code, Error, Result};
use salver_git::{COMMIT_HOOKS, OrExplain};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Git;
use super::history::short;
use super::rehearsed::Taken;
use super::repo::Repo;
use super::stage::{MOST_NAMED, Selection};
use super::transition::{BranchMove, Transition};
use crate::path::VaultPath;
use crate::presence::OWNER_ONLY;
use crate::roots::InVault;

/// Makes a git commit in the vault's repository, and never pushes: only the user can. With paths it commits just those
/// files as they are now, with no need for Git_add, and leaves anything else that is staged alone: prefer this. Without
/// paths it commits what is staged. The owner can undo it; if the repository has hooks, the owner is asked first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Commit {
    /// What changed and why, such as "Add meeting notes for Ann Lee".
    #[schemars(length(max = 20000))]
    message: String,
    /// Files or folders, such as ["People/Ann Lee.md"], or ["."] for every change in the vault. After a move, give the
    /// old path, the new one and the notes whose links changed. No wildcards.
    #[schemars(length(min = 1))]
    paths: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Planned {
    selection: Selection,
    message: String,
    branch: String,
    parent: Option<String>,
}

impl Action<Git> for InVault<Commit> {
    const NAME: &str = "Git_commit";
    const TITLE: &str = "Commit";
    const TRAITS: Traits = Traits::WRITE.limited_by(Limit::Folders);
    type Change = Planned;

    async fn plan(self, git: &Git, call: &Call) -> Result<Plan<Planned>> {
        git.visit(self.vault_root_path, call, move |repo| self.arguments.plan(repo)).await
    }

    async fn apply(planned: Planned, git: &Git, call: &Call) -> Result<Applied> {
        let root = planned.selection.root.clone();
        let commit = move |repo: &Repo| {
            planned.selection.stage(repo)?;
            match (planned.commit(repo), planned.found(repo)?) {
                (Ok(()), Some(id)) => planned.finish(repo, id),
                (Ok(()), None) => {
                    Err(Error::new(Code::OutcomeUnknown, "Git committed, but a hook has moved the branch."))
                }
                // The commit was made, but git was stopped during the post-commit hook.
                (Err(error), Some(id)) if error.code != Code::Stale => planned.finish(repo, id),
                (Err(error), _) => Err(error).inspect_err(|_| planned.selection.restore(repo)),
            }
        };
        git.visit_at(root, call, commit).await
    }

    async fn settle(planned: Planned, git: &Git, call: &Call) -> Result<Settled> {
        let root = planned.selection.root.clone();
        let settle = move |repo: &Repo| match planned.found(repo)? {
            Some(id) => planned.finish(repo, id).map(Settled::Applied),
            None if repo.tip(&planned.branch) == planned.parent => Ok(Settled::NotApplied),
            None => Ok(Settled::Unknown),
        };
        git.visit_at(root, call, settle).await
    }
}

impl Commit {
    fn plan(self, repo: &Repo) -> Result<Plan<Planned>> {
        let message = self.message.trim().to_owned();
        if message.is_empty() || message.contains('\0') {
            return Err(Error::invalid("The message is empty, or holds a null character. Say what changed."));
        }
        repo.ensure_calm()?;
        let detached =
            || Error::conflict("No branch is checked out. Run `git switch` to one first.").advise(OWNER_ONLY);
        let branch = repo.branch()?.ok_or_else(detached)?;
        let selection = match &self.paths {
            Some(paths) => Selection::at(repo, paths)?,
            None => {
                let staged: Vec<_> = repo.changes()?.into_iter().filter(|change| change.staged.is_some()).collect();
                Selection::as_staged(repo, &staged)?
            }
        };
        if selection.entries.is_empty() {
            return Err(nothing_to_commit(self.paths.is_some()));
        }
        identities(repo)?;
        let preview = Preview::new("Commit", clip(message.lines().next().unwrap_or_default(), 100))
            .text("Message", &message)
            .text("Branch", branch.trim_start_matches("refs/heads/"));
        let rewrites = vec![Rewrite::remark(&message)];
        let planned = Planned { selection: selection.clone(), message, parent: repo.tip(&branch), branch };
        let plan = selection.describe(repo, Plan { rewrites, ..Plan::new(planned, preview) }, COMMIT_HOOKS)?;
        Ok(repo.note_taken(plan, Taken::Committed, selection.entries.keys()))
    }
}

impl Planned {
    fn commit(&self, repo: &Repo) -> Result<()> {
        let folder = tempfile::Builder::new().prefix("salver-").tempdir_in(repo.git.path())?;
        let (file, staged, parent) = (folder.path().join("index"), repo.fresh_index()?, repo.head()?);
        if parent.as_ref().map(|parent| parent.id().to_string()) != self.parent {
            return Err(Error::new(Code::Stale, "Another commit was made just now, so nothing was done. Try again."));
        }
        let (mut index, old_tree) = (Index::open(&file).or_explain()?, repo.head_tree()?);
        old_tree.iter().try_for_each(|tree| index.read_tree(tree)).or_explain()?;
        let paths = || self.selection.entries.keys();
        if paths().all(|path| repo.staged(&staged, path) == repo.committed(old_tree.as_ref(), path)) {
            return Err(nothing_to_commit(true));
        }
        paths().try_for_each(|path| repo.hold(&mut index, path, &repo.staged(&staged, path)))?;

        if repo.config().signs() || !repo.hooks(COMMIT_HOOKS).is_empty() {
            index.write().or_explain()?;
            let arguments = ["commit", "--quiet", "--cleanup=whitespace", "--message", &self.message];
            return repo.run(&arguments.map(str::to_owned), Some(&file)).map(drop);
        }
        let tree = index.write_tree_to(&repo.git).and_then(|id| repo.git.find_tree(id)).or_explain()?;
        let ([author, committer], message) =
            (identities(repo)?, git2::message_prettify(self.message.as_str(), None).or_explain()?);
        let id = repo.git.commit(None, &author, &committer, &message, &tree, &Vec::from_iter(&parent)).or_explain()?;
        let moved = BranchMove { name: self.branch.clone(), from: self.parent.clone(), to: Some(id.to_string()) };
        repo.move_branch(&moved, &format!("commit: {}", message.lines().next().unwrap_or_default()))
    }

    /// Returns the planned commit if it is the branch's tip. A hook may have added to its message.
    fn found(&self, repo: &Repo) -> Result<Option<Oid>> {
        let Some(tip) = repo.tip(&self.branch).map(|tip| repo.revision(&tip)).transpose()? else { return Ok(None) };
        let follows = tip.parent_ids().next().map(|id| id.to_string()) == self.parent;
        let subject = self.message.lines().next().unwrap_or_default().trim();
        let is_ours =
            String::from_utf8_lossy(tip.message_bytes()).contains(subject) || !repo.hooks(COMMIT_HOOKS).is_empty();
        Ok((follows && is_ours).then(|| tip.id()))
    }

    fn finish(&self, repo: &Repo, id: Oid) -> Result<Applied> {
        let commit = repo.git.find_commit(id).or_explain()?;
        let (tree, old_tree) =
            (commit.tree().or_explain()?, commit.parents().next().and_then(|parent| parent.tree().ok()));
        let parts = repo.parts(&repo.between(old_tree.as_ref(), &tree)?, &VaultPath::default());
        let files: Vec<_> = parts.iter().take(MOST_NAMED).map(|part| &part.path).collect();
        files.iter().for_each(|path| repo.quotes.path(path.as_str()));
        let branch = self.branch.trim_start_matches("refs/heads/");
        let output =
            Output::json(&json!({"revision": short(id), "branch": branch, "files": files, "totalFiles": parts.len()}))?;
        if repo.hooks(COMMIT_HOOKS).is_empty() {
            let branch =
                Some(BranchMove { name: self.branch.clone(), from: self.parent.clone(), to: Some(id.to_string()) });
            return Applied::undoable(output, &Transition { branch, ..self.selection.transition(repo)? });
        }
        // A hook may have changed what was committed, and the repository's own index does not have that change.
        let held: Vec<_> = parts.iter().map(|part| (&part.path, repo.committed(Some(&tree), &part.path))).collect();
        if let Err(error) = repo.set_entries(held.iter().map(|(path, held)| (*path, held))) {
            tracing::warn!("the index was not brought up to the commit: {error}");
        }
        Ok(output.into())
    }
}

/// The author and the committer.
fn identities(repo: &Repo) -> Result<[Signature<'static>; 2]> {
    let of = |role: &str| {
        let part =
            |part: &str| [role, "user"].iter().find_map(|section| repo.config().get(&format!("{section}.{part}")));
        Signature::now(part("name")?, part("email")?).ok()
    };
    of("author").zip(of("committer")).map(Into::into).ok_or_else(|| {
        let message = "Git does not know who commits. Run `git config --global user.name \"Your Name\"` \
                       and `git config --global user.email your@address`.";
        Error::new(Code::NotSetUp, message).advise(OWNER_ONLY)
    })
}

fn nothing_to_commit(has_paths: bool) -> Error {
    if has_paths {
        return Error::conflict("There is nothing to commit: those paths have no changes.");
    }
    Error::conflict("There is nothing to commit: nothing is staged.")
        .advise("Give paths, such as [\".\"] for the whole vault.")
}
