//! What staging or committing did to the index and the branch. Its undo is the same thing backwards.

use std::collections::BTreeMap;
use std::path::PathBuf;

use git2::{Index, IndexEntry, IndexEntryExtendedFlag as Mark, IndexTime, Oid, Tree};
use salver_core::tool::{Applied, Call, Output, Overlay, Plan, Preview, Settled};
use salver_core::undo::{Reversal, Undo};
use salver_core::{Code, Error, Result};
use salver_git::OrExplain;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Git;
use super::repo::Repo;
use crate::path::VaultPath;

/// A file as git holds it: its blob's id, and its mode with [`ONLY_INTENDED`]. `None` where it holds none.
pub(super) type Held = Option<(String, u32)>;

/// A bit that no mode uses. It marks the empty entry that `git add -N` leaves.
const ONLY_INTENDED: u32 = 1 << 31;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Transition {
    pub root: PathBuf,
    pub branch: Option<BranchMove>,
    /// Each file's index entry, before and after.
    pub entries: BTreeMap<VaultPath, [Held; 2]>,
}

/// `None` is a branch with no commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct BranchMove {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Repo {
    pub(super) fn staged(&self, index: &Index, path: &VaultPath) -> Held {
        let mark = if self.is_marked(index, path, Mark::INTENT_TO_ADD) { ONLY_INTENDED } else { 0 };
        index.get_path(self.full(path).as_ref(), 0).map(|entry| (entry.id.to_string(), entry.mode | mark))
    }

    pub(super) fn committed(&self, tree: Option<&Tree>, path: &VaultPath) -> Held {
        let entry = tree?.get_path(self.full(path).as_ref()).ok()?;
        Some((entry.id().to_string(), entry.filemode() as u32))
    }

    /// Reads the index from disk again, since the git program may have written it.
    pub(super) fn fresh_index(&self) -> Result<Index> {
        let mut index = self.git.index().or_explain()?;
        index.read(true).or_explain().map(|()| index)
    }

    /// Sets the index entry of `path` to `held`. An entry that is already right is left alone, because its recorded
    /// times save git from reading the file.
    pub(super) fn hold(&self, index: &mut Index, path: &VaultPath, held: &Held) -> Result<()> {
        let (full, never) = (self.full(path), IndexTime::new(0, 0));
        match held {
            _ if self.staged(index, path) == *held => Ok(()),
            None => index.remove(full.as_ref(), 0).or_explain(),
            Some((id, mode)) => {
                let flags_extended = if mode & ONLY_INTENDED == 0 { 0 } else { Mark::INTENT_TO_ADD.bits() };
                let (id, mode, path) = (id.parse().or_explain()?, mode & !ONLY_INTENDED, full.to_string().into_bytes());
                let (ctime, mtime) = (never, never);
                let entry = IndexEntry {
                    ctime,
                    mtime,
                    dev: 0,
                    ino: 0,
                    mode,
                    uid: 0,
                    gid: 0,
                    file_size: 0,
                    id,
                    flags: 0,
                    flags_extended,
                    path,
                };
                index.add(&entry).or_explain()
            }
        }
    }

    pub(super) fn set_entries<'a>(&self, entries: impl IntoIterator<Item = (&'a VaultPath, &'a Held)>) -> Result<()> {
        let mut index = self.fresh_index()?;
        entries.into_iter().try_for_each(|(path, held)| self.hold(&mut index, path, held))?;
        index.write().or_explain()
    }

    pub(super) fn tip(&self, branch: &str) -> Option<String> {
        self.git.refname_to_id(branch).ok().map(|id| id.to_string())
    }

    /// Moves the branch only if it is still at `from`, so that a commit made meanwhile is never dropped.
    pub(super) fn move_branch(&self, BranchMove { name, from, to }: &BranchMove, why: &str) -> Result<()> {
        let id = |id: &Option<String>| id.as_deref().map(str::parse::<Oid>).transpose().or_explain();
        if self.tip(name) != *from {
            return Err(Error::new(Code::Stale, "Another commit was made just now, so nothing was done. Try again."));
        }
        match (id(from)?, id(to)?) {
            (Some(from), Some(to)) => self.git.reference_matching(name, to, true, from, why).map(drop),
            (None, Some(to)) => self.git.reference(name, to, false, why).map(drop),
            (_, None) => self.git.find_reference(name).and_then(|mut reference| reference.delete()),
        }
        .or_explain()
    }

    /// Why a commit must stay: taking it out would rewrite history that something else rests on.
    fn why_lasting(&self, BranchMove { name, to, .. }: &BranchMove, tip: Option<&String>) -> Result<Option<String>> {
        let Some(id) = to.as_deref().and_then(|id| id.parse::<Oid>().ok()) else { return Ok(None) };
        if tip != to.as_ref() || self.branch()?.as_ref() != Some(name) {
            return Ok(Some("The commit stays, because the branch has moved on or another is checked out.".into()));
        }
        if !self.hooks(&["reference-transaction"]).is_empty() {
            return Ok(Some("The commit stays, because moving the branch would skip a hook.".into()));
        }
        let holder = self.git.references().or_explain()?.flatten().find(|other| {
            let reaches = |tip: git2::Commit| tip.id() == id || self.git.graph_descendant_of(tip.id(), id) == Ok(true);
            other.name_bytes() != name.as_bytes()
                && other.symbolic_target_bytes().is_none()
                && other.peel_to_commit().is_ok_and(reaches)
        });
        let named = |holder: git2::Reference| String::from_utf8_lossy(holder.shorthand_bytes()).into_owned();
        Ok(holder.map(|holder| format!("The commit stays, because {} holds it too.", named(holder))))
    }
}

impl Transition {
    fn reverse(self, repo: &Repo, overlay: &Overlay) -> Result<Reversal<Self>> {
        repo.ensure_calm()?;
        let (index, key) = (repo.fresh_index()?, repo.key());
        let tip_key = format!("{key}:tip");
        let entry_key = |path: &VaultPath| format!("{key}:entry:{}", repo.full(path));
        let mut tip = planned(overlay, &tip_key).unwrap_or(repo.head()?.map(|head| head.id().to_string()));
        let mut preview = Preview::new("Unstage", format!("{} of the vault's files", self.entries.len()));
        let tree = tip.as_deref().map(|tip| repo.revision(tip)?.tree().or_explain()).transpose()?;
        if let Some(moved) = &self.branch {
            if let Some(message) = repo.why_lasting(moved, tip.as_ref())? {
                return Ok(Reversal::Lasting { message });
            }
            tip = moved.from.clone();
            preview = Preview::new("Take back a commit", format!("{:.12}", moved.to.clone().unwrap_or_default()))
                .text("Your files", "They stay as they are, with their changes uncommitted again.");
        }

        let mut entries = BTreeMap::new();
        for (path, [before, after]) in self.entries {
            let now = planned(overlay, &entry_key(&path)).unwrap_or_else(|| repo.staged(&index, &path));
            let was_committed_since = self.branch.is_none() && repo.committed(tree.as_ref(), &path) == after;
            let is_kept =
                before.as_ref().is_none_or(|(id, _)| id.parse().is_ok_and(|id| repo.git.find_blob(id).is_ok()));
            // What someone has staged since is theirs, and stays.
            if now == after && before != after && is_kept && !was_committed_since {
                preview = if entries.len() < 20 { preview.text("Unstages", &path) } else { preview };
                entries.insert(path, [after, before]);
            }
        }
        if entries.is_empty() && self.branch.is_none() {
            return Ok(Reversal::Lasting { message: "These files have been committed or staged anew since.".into() });
        }
        let branch = self.branch.map(|BranchMove { name, from, to }| BranchMove { name, from: to, to: from });
        let mut leaves = vec![(tip_key, Some(serde_json::to_vec(&tip)?.into()))];
        for (path, [_, held]) in &entries {
            leaves.push((entry_key(path), Some(serde_json::to_vec(held)?.into())));
        }
        let plan = Plan { leaves, ..Plan::new(Self { root: self.root, branch, entries }, preview) };
        Ok(Reversal::Ready(plan.target(key, "the git repository", None)))
    }

    /// Running it twice does no harm.
    fn run(&self, repo: &Repo) -> Result<Applied> {
        let set = |side: usize| repo.set_entries(self.entries.iter().map(|(path, held)| (path, &held[side])));
        set(1)?;
        if let Some(moved) = self.branch.as_ref().filter(|moved| repo.tip(&moved.name) != moved.to) {
            repo.move_branch(moved, "salver: undo").inspect_err(|_| drop(set(0)))?;
        }
        Ok(Output::json(&json!({"unstaged": self.entries.len(), "commitTakenBack": self.branch.is_some()}))?.into())
    }
}

/// Reads from the overlay what the planned undo of a later step would leave under `key`.
fn planned<T: serde::de::DeserializeOwned>(overlay: &Overlay, key: &str) -> Option<T> {
    serde_json::from_slice(overlay.get(key)?.as_deref()?).ok()
}

impl Undo<Git> for Transition {
    type Change = Self;

    async fn plan(self, git: &Git, call: &Call) -> Result<Reversal<Self>> {
        let overlay = call.overlay.clone();
        git.visit_at(self.root.clone(), call, move |repo| self.reverse(repo, &overlay)).await
    }

    async fn apply(change: Self, git: &Git, call: &Call) -> Result<Applied> {
        git.visit_at(change.root.clone(), call, move |repo| change.run(repo)).await
    }

    async fn settle(change: Self, git: &Git, call: &Call) -> Result<Settled> {
        Self::apply(change, git, call).await.map(Settled::Applied)
    }
}
