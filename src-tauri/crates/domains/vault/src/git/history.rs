//! Earlier commits, and files as they were.

use git2::{Commit, Oid, Sort, Tree};
use salver_core::clock::local_instant;
use salver_core::text::{clip, letters_within, part_from};
use salver_core::tool::{Listing, Moment, Output};
use salver_core::{Error, Result};
use salver_git::OrExplain;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Reader;
use super::repo::Repo;
use crate::path::{VaultPath, fold};
use crate::size::PART_BYTES;

const PAGE_SIZE: usize = 20;
const MOST_FILES_NAMED: usize = 10;

/// Lists commits, newest first, twenty to a page, each with its revision, author, date, message and files. Changes
/// nothing. Give path for the history of one note, which is followed across renames. To see a commit's changed lines,
/// or a note as it was then, use Git_show; for a past date, take the newest commit up to that date.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Log {
    /// Only commits that changed this file or folder, such as People/Ann Lee.md.
    path: Option<String>,
    /// Only commits made since then. ISO 8601 such as 2026-10-27, or epoch seconds or milliseconds.
    since: Option<Moment>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for Log {
    const NAME: &str = "Git_log";
    const TITLE: &str = "List commits";

    fn read(self, repo: &Repo) -> Result<Output> {
        let since = self.since.map(|since| since.millis()).transpose()?.unwrap_or(i64::MIN);
        let (mut path, mut found) = (repo.parse(self.path.as_deref())?, Vec::new());
        let mut walk = repo.git.revwalk().or_explain()?;
        walk.set_sorting(Sort::TIME | Sort::TOPOLOGICAL).or_explain()?;
        if let Some(head) = repo.head()? {
            walk.push(head.id()).or_explain()?;
        }
        for id in walk {
            let commit = id.and_then(|id| repo.git.find_commit(id)).or_explain()?;
            if commit.time().seconds().saturating_mul(1000) < since {
                continue;
            }
            let at = |commit: &Commit| commit.tree().ok().and_then(|tree| object_at(repo, tree, &path));
            let (now, before): (_, Vec<_>) = (at(&commit), commit.parents().map(|parent| at(&parent)).collect());
            if before.contains(&now) || before.is_empty() && now.is_none() {
                continue;
            }
            if before == [None] && !path.is_root() {
                let parts = repo.parts(&changes_of(repo, &commit)?, &path);
                let renamed = parts.into_iter().find(|part| fold(part.path.as_str()) == fold(path.as_str()));
                path = renamed.and_then(|part| part.renamed_from).unwrap_or(path);
            }
            found.push(commit.id());
        }
        Output::json(&Listing::of(found, self.page, PAGE_SIZE).try_map(|id| {
            let commit = repo.git.find_commit(id).or_explain()?;
            let parts = repo.parts(&changes_of(repo, &commit)?, &VaultPath::default());
            let mut answer = summary(&commit, 300);
            answer["files"] = parts.iter().take(MOST_FILES_NAMED).map(|part| json!(part.path)).collect();
            answer["totalFiles"] = parts.len().into();
            Ok::<_, Error>(answer)
        })?)
    }
}

/// Without path: shows one commit, with its message and a patch for each file, ten files to a page. With path: gives
/// that file's whole text as it was in that commit, in parts while the result has nextOffset. Changes nothing. To bring
/// an old version back, read it here and write it with Obsidian_writeTextFile.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Show {
    /// A revision from Git_log, or HEAD, HEAD~1, a branch or a tag.
    revision: String,
    /// A file as it was named in that commit, such as People/Ann Lee.md.
    path: Option<String>,
    /// Without path: the page of files to read, from 1.
    page: Option<i64>,
    /// With path: the nextOffset of the part before.
    offset: Option<usize>,
}

impl Reader for Show {
    const NAME: &str = "Git_show";
    const TITLE: &str = "Show a commit or an old file";

    fn read(self, repo: &Repo) -> Result<Output> {
        let (commit, path) = (repo.revision(&self.revision)?, repo.parse(self.path.as_deref())?);
        let mut answer = summary(&commit, 4000);
        let object = object_at(repo, commit.tree().or_explain()?, &path);
        match object.and_then(|id| repo.git.find_blob(id).ok()) {
            Some(blob) if blob.is_binary() => return Err(Error::invalid(format!("{path} is not text."))),
            Some(blob) => {
                let text = String::from_utf8_lossy(blob.content());
                let offset = self.offset.unwrap_or(0);
                let letters = letters_within(part_from(&text, offset, PART_BYTES)?.0, PART_BYTES);
                let (part, next) = part_from(&text, offset, letters)?;
                (answer["path"], answer["content"]) = (json!(path), part.into());
                next.into_iter().for_each(|next| answer["nextOffset"] = next.into());
                if repo.is_filtered(&path) {
                    answer["note"] =
                        "This is the file as git stores it, after its filter. It may differ on disk.".into();
                }
            }
            None if object.is_none() && !path.is_root() => {
                let advice = "If that commit deleted or renamed it, ask for the one before: add ~1 to the revision.";
                return Err(Error::not_found(format!("{} has no file {path}.", self.revision)).advise(advice));
            }
            None => {
                let diff = changes_of(repo, &commit)?;
                answer["files"] =
                    serde_json::to_value(repo.patches(&diff, repo.page_of(&diff, &path, self.page), false)?)?;
            }
        }
        Output::json(&answer)
    }
}

pub(super) fn short(id: Oid) -> String {
    format!("{:.12}", id.to_string())
}

fn summary(commit: &Commit, longest_message: usize) -> Value {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    json!({
        "revision": short(commit.id()),
        "author": clip(&text(commit.author().name_bytes()), 100),
        "date": local_instant(commit.time().seconds().saturating_mul(1000)),
        "message": clip(&text(commit.message_bytes()), longest_message),
    })
}

fn changes_of<'r>(repo: &'r Repo, commit: &Commit) -> Result<git2::Diff<'r>> {
    let parent = commit.parents().next().map(|parent| parent.tree()).transpose().or_explain()?;
    repo.between(parent.as_ref(), &commit.tree().or_explain()?)
}

/// Inside the vault, a name also matches one that differs only by case or composition.
fn object_at(repo: &Repo, tree: Tree, path: &VaultPath) -> Option<Oid> {
    let (full, mut id) = (repo.full(path), tree.id());
    let outer = full.names().count() - path.names().count();
    for (depth, name) in full.names().enumerate() {
        let folder = repo.git.find_tree(id).ok()?;
        let is_alike = |entry: &git2::TreeEntry| fold(&String::from_utf8_lossy(entry.name_bytes())) == fold(name);
        let alike = || (depth >= outer).then(|| folder.iter().find(is_alike)).flatten();
        id = folder.get_name(name).or_else(alike)?.id();
    }
    Some(id)
}
