//! The repository as a rehearsal sees it, including the writes, staging and commits that it has only simulated.

use salver_core::Result;
use salver_core::tool::{Contents, Overlay, Plan};

use super::repo::Repo;
use super::status::{Changed, Kind};
use crate::path::VaultPath;
use crate::planned;

/// Whether a simulated call has staged a file or committed it.
#[derive(Clone, Copy)]
pub(super) enum Taken {
    Staged,
    Committed,
}

impl Repo {
    fn taken_key(&self, taken: Taken, path: &VaultPath) -> String {
        format!("git-{}:{}", taken as u8, planned::key(&self.root, path))
    }

    /// Returns the contents that earlier plans would leave in the file, or `None` if no plan has touched it.
    pub(super) fn planned(&self, path: &VaultPath) -> Option<&Contents> {
        self.overlay.get(&planned::key(&self.root, path))
    }

    pub(super) fn taken(&self, taken: Taken, path: &VaultPath) -> Option<&Contents> {
        self.overlay.get(&self.taken_key(taken, path))
    }

    /// Records in the plan that these files would be staged or committed. That reads every file, so it is done only in
    /// a rehearsal that has changed something.
    pub(super) fn note_taken<'a, C>(
        &self,
        plan: Plan<C>,
        taken: Taken,
        paths: impl Iterator<Item = &'a VaultPath>,
    ) -> Plan<C> {
        if self.overlay == Overlay::default() {
            return plan;
        }
        paths.fold(plan, |plan, path| plan.leaves(self.taken_key(taken, path), self.contents(path)))
    }

    fn contents(&self, path: &VaultPath) -> Contents {
        self.planned(path).cloned().unwrap_or_else(|| std::fs::read(self.root.join(path)).ok().map(Into::into))
    }

    pub(super) fn add_planned(&self, changes: &mut Vec<Changed>) -> Result<()> {
        if self.overlay == Overlay::default() {
            return Ok(());
        }
        let tree = self.head_tree()?;
        for (path, contents) in planned::files(&self.root, &self.overlay) {
            changes.retain(|change| change.path != path);
            let committed = self.committed(tree.as_ref(), &path).map(|(id, _)| id);
            let id = |bytes| git2::Oid::hash_object(git2::ObjectType::Blob, bytes).ok().map(|id| id.to_string());
            let kind = match (contents.as_deref().and_then(id), committed) {
                (now, before) if now == before => continue,
                (None, _) => Kind::Deleted,
                (_, None) if self.git.is_path_ignored(self.full(&path)) == Ok(true) => continue,
                (_, None) => Kind::Untracked,
                _ => Kind::Modified,
            };
            changes.push(Changed { path, staged: None, unstaged: Some(kind) });
        }
        let is_as = |taken, path: &VaultPath| self.taken(taken, path).is_some_and(|then| *then == self.contents(path));
        changes.retain(|change| !is_as(Taken::Committed, &change.path));
        for change in changes.iter_mut().filter(|change| is_as(Taken::Staged, &change.path)) {
            let kind = change.unstaged.take().map(|kind| if kind == Kind::Untracked { Kind::Added } else { kind });
            change.staged = kind.or(change.staged);
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(())
    }
}
