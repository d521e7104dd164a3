//! Every change of an agent's file is a git commit of that file alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use git2::build::TreeUpdateBuilder;
use git2::{Commit, ErrorCode, FileMode, Oid, Repository, RepositoryInitOptions, RepositoryState, Signature};
use salver_core::clock::Millis;
use salver_core::files::blocking;
use salver_core::tool::Diff;
use salver_core::{Error, Result, Services};
use salver_git::{COMMIT_HOOKS, Config, OrExplain};
use serde::{Deserialize, Serialize};
use tokio::sync::MutexGuard;
use ts_rs::TS;

use super::Entry;
use super::load::{id_on_its_line, is_agent_name};
use crate::Agents;

pub(super) const OUTSIDE_EDIT_NOTE: &str = "Changed outside Salver.";
pub(super) const MADE_NOTE: &str = "Made in Salver from the template";
const MOST_REVISIONS: usize = 100;
/// The git config key that marks a repository as made by Salver. Commits there skip the owner's global hooks and
/// signing.
const OWN_MARK: &str = "salver.agents";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "AgentRevision")]
pub struct Revision {
    /// The commit's id.
    pub id: String,
    /// Git's id for the file's text, which is also what a run records.
    pub version: String,
    pub at: Millis,
    pub author: String,
    pub message: String,
    /// The difference from the revision before.
    pub diff: Diff,
    /// What restoring it would change: keys of the header, and `prompt`. Empty if there is nothing to restore.
    pub restores: Vec<String>,
}

impl Agents {
    pub(crate) async fn commit_outside_edits(&self) {
        // `commit` has recorded any failure for the editor to show.
        let _ = self.commit(&self.git_lock.lock().await, OUTSIDE_EDIT_NOTE, None).await;
    }

    /// Commits each agent's file that has changed, and the file `also` even if its text does not look like an agent's. A
    /// failure is also recorded for the editor to show, and the next commit takes up what this one left.
    pub(super) async fn commit(&self, _git_lock: &MutexGuard<'_, ()>, note: &str, also: Option<&str>) -> Result<()> {
        let (services, note, also) = (self.services.clone(), note.to_owned(), also.map(str::to_owned));
        let committed = blocking(move || {
            let folder = services.agents_folder();
            let Ok(listing) = std::fs::read_dir(&folder) else { return Ok(false) };
            let names: BTreeSet<_> = listing.flatten().filter_map(|item| item.file_name().into_string().ok()).collect();
            let history = match History::find(&services)? {
                Some(history) => history,
                None if names.iter().any(|name| is_agent_name(name)) => History::create(&folder)?,
                None => return Ok(false),
            };
            history.commit_changes(names, &note, also.as_deref())
        })
        .await;
        let problem = committed.as_ref().err().map(|error| format!("The latest changes are not committed. {error}"));
        let before = std::mem::replace(&mut *self.history_problem.lock(), problem.clone());
        if before != problem || committed == Ok(true) {
            self.announce_change();
        }
        committed.map(drop)
    }

    /// The revisions of an agent's file, newest first, and on through those of the names that it had before.
    pub async fn history(&self, id: &str) -> Result<Vec<Revision>> {
        let entry = self.entry(id).await?;
        self.commit_outside_edits().await;
        let with_changes = |(revision, text): (Revision, String)| Revision {
            restores: self.restoring_changes(&entry, &text),
            ..revision
        };
        Ok(self.revisions(&entry).await?.into_iter().map(with_changes).collect())
    }

    pub(super) async fn text_at(&self, entry: &Entry, revision: &str) -> Result<String> {
        let found = self.revisions(entry).await?.into_iter().find(|(known, _)| known.id == revision);
        let missing = || Error::not_found(format!("{} has no text in the commit {revision}.", entry.file));
        found.map(|(_, text)| text).ok_or_else(missing)
    }

    async fn revisions(&self, entry: &Entry) -> Result<Vec<(Revision, String)>> {
        let (services, file) = (self.services.clone(), entry.file.clone());
        blocking(move || {
            History::find(&services)?.map_or(Ok(Vec::new()), |history| history.revisions(file).or_explain())
        })
        .await
    }
}

struct History {
    git: Repository,
    folder: PathBuf,
    /// The folder's place in the repository: empty, or ending in a slash.
    prefix: String,
}

impl History {
    fn find(services: &Services) -> Result<Option<Self>> {
        let written = services.agents_folder();
        let folder = written.canonicalize().map_err(Error::io("open", &written))?;
        let git = match Repository::discover(&folder) {
            Err(cause) if cause.code() == ErrorCode::NotFound => return Ok(None),
            found => found.or_explain()?,
        };
        let Some(top) = git.workdir().and_then(|top| top.canonicalize().ok()) else { return Ok(None) };
        let Ok(inside) = folder.strip_prefix(&top) else { return Ok(None) };
        let prefix: String = inside.iter().map(|name| format!("{}/", name.to_string_lossy())).collect();
        // A repository that happens to enclose the default home, such as one of dotfiles, is not meant for agents.
        let home = services.home.root().canonicalize()?;
        let is_by_chance = !services.home.is_chosen() && folder.starts_with(&home) && !top.starts_with(&home);
        let is_ignored = !prefix.is_empty() && git.is_path_ignored(format!("{prefix}agent.md")).or_explain()?;
        Ok((!is_by_chance && !is_ignored).then_some(Self { git, folder, prefix }))
    }

    fn create(folder: &Path) -> Result<Self> {
        salver_core::files::private_dir(&folder.join(".git"))?;
        let mut options = RepositoryInitOptions::new();
        let git = Repository::init_opts(folder, options.initial_head("main").external_template(false)).or_explain()?;
        let mut config = git.config().or_explain()?;
        config.set_bool(OWN_MARK, true).and_then(|()| config.set_bool("core.autocrlf", false)).or_explain()?;
        Ok(Self { git, folder: folder.to_owned(), prefix: String::new() })
    }

    fn head(&self) -> Option<Commit<'_>> {
        self.git.head().and_then(|head| head.peel_to_commit()).ok()
    }

    fn path(&self, file: &str) -> String {
        format!("{}{file}", self.prefix)
    }

    fn blob(&self, commit: &Commit, file: &str) -> Option<Oid> {
        Some(commit.tree().ok()?.get_path(Path::new(&self.path(file))).ok()?.id())
    }

    fn text(&self, blob: Oid) -> Option<String> {
        String::from_utf8(self.git.find_blob(blob).ok()?.content().to_vec()).ok()
    }

    fn names_in(&self, commit: &Commit) -> Option<Vec<String>> {
        let mut tree = commit.tree().ok()?;
        if !self.prefix.is_empty() {
            tree = self.git.find_tree(tree.get_path(Path::new(self.prefix.trim_end_matches('/'))).ok()?.id()).ok()?;
        }
        Some(tree.iter().filter_map(|entry| String::from_utf8(entry.name_bytes().to_vec()).ok()).collect())
    }

    /// Returns whether anything was committed.
    fn commit_changes(&self, present: BTreeSet<String>, note: &str, also: Option<&str>) -> Result<bool> {
        // Removals come last, so that a renamed file is added while its old name is still there to be found.
        let committed = self.head().and_then(|head| self.names_in(&head)).unwrap_or_default();
        let names = present.iter().chain(committed.iter().filter(|name| !present.contains(*name)));
        let mut has_committed = false;
        for file in names.filter(|name| is_agent_name(name)) {
            let old = self.head().and_then(|head| self.blob(&head, file));
            let (old_text, new_text) =
                (old.and_then(|blob| self.text(blob)), std::fs::read_to_string(self.folder.join(file)).ok());
            // Other Markdown files in the folder are left for the owner to commit.
            let is_agent = [&old_text, &new_text].into_iter().flatten().any(|text| text.contains("agent_id"));
            if (is_agent || also == Some(file)) && old_text != new_text {
                let exists = self.folder.join(file).symlink_metadata().is_ok();
                let verb = if !exists {
                    "Remove"
                } else if old.is_some() {
                    "Edit"
                } else {
                    "Add"
                };
                has_committed |= self.commit(file, exists, &format!("{verb} the agent {file}\n\n{note}\n"))?;
            }
        }
        Ok(has_committed)
    }

    fn commit(&self, file: &str, exists: bool, message: &str) -> Result<bool> {
        if self.git.state() != RepositoryState::Clean || self.git.head_detached() == Ok(true) {
            return Err(Error::conflict("The repository is in the middle of a merge or a rebase, or on no branch."));
        }
        let (config, path) = (Config::of(&self.git), self.path(file));
        let needs_program = || {
            let is_filtered = salver_git::filtered(&self.git, &[&path]) == [true];
            config.signs() || is_filtered || !config.hooks(&self.git, COMMIT_HOOKS).is_empty()
        };
        if config.get(OWN_MARK).is_none() && needs_program() {
            return self.commit_with_program(&path, exists, message);
        }
        let identity = config
            .get("user.name")
            .zip(config.get("user.email"))
            .and_then(|(name, email)| Signature::now(name, email).ok());
        let author = identity.map_or_else(|| Signature::now("Salver", "agents@salver.invalid"), Ok).or_explain()?;
        self.commit_with_library(file, exists, message, &author).or_explain()
    }

    /// Builds on the last commit's tree and not on the index, so that whatever else is staged stays staged.
    fn commit_with_library(
        &self,
        file: &str,
        exists: bool,
        message: &str,
        author: &Signature,
    ) -> Result<bool, git2::Error> {
        let (path, parent, mut index) = (self.path(file), self.head(), self.git.index()?);
        index.read(true)?;
        if exists {
            index.add_path(Path::new(&path))?
        } else {
            index.remove_path(Path::new(&path))?
        }
        let staged = index.get_path(Path::new(&path), 0);
        if staged.as_ref().map(|entry| entry.id) == parent.as_ref().and_then(|parent| self.blob(parent, file)) {
            return Ok(false);
        }
        let mut update = TreeUpdateBuilder::new();
        match staged {
            Some(entry) => {
                let modes = [FileMode::Link, FileMode::BlobExecutable];
                update.upsert(
                    &path,
                    entry.id,
                    modes.into_iter().find(|mode| u32::from(*mode) == entry.mode).unwrap_or(FileMode::Blob),
                )
            }
            None => update.remove(&path),
        };
        let base =
            parent.as_ref().map_or_else(|| self.git.treebuilder(None)?.write(), |parent| Ok(parent.tree_id()))?;
        let tree = self.git.find_tree(update.create_updated(&self.git, &self.git.find_tree(base)?)?)?;
        index.write()?;
        self.git.commit(Some("HEAD"), author, author, message, &tree, &Vec::from_iter(&parent)).map(|_| true)
    }

    fn commit_with_program(&self, path: &str, exists: bool, message: &str) -> Result<bool> {
        let only = format!(":(literal){path}");
        let run = |words: &[&str]| {
            let arguments: Vec<_> = words.iter().copied().chain(["--", &only]).map(str::to_owned).collect();
            salver_git::run(&self.git, &arguments, None)
        };
        run(if exists { &["add"] } else { &["rm", "--cached", "--ignore-unmatch"] })?;
        if run(&["diff", "--cached", "--name-only"])?.is_empty() {
            return Ok(false);
        }
        run(&["commit", "--quiet", "--only", "--message", message]).map(|_| true)
    }

    /// Each revision comes with its text.
    fn revisions(&self, mut file: String) -> Result<Vec<(Revision, String)>, git2::Error> {
        let (mut walk, mut revisions) = (self.git.revwalk()?, Vec::new());
        self.head().iter().try_for_each(|head| walk.push(head.id()))?;
        walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::TIME)?;
        for id in walk {
            let commit = self.git.find_commit(id?)?;
            let earlier =
                |file: &str| commit.parents().filter_map(|parent| self.blob(&parent, file)).collect::<Vec<_>>();
            let Some(blob) = self.blob(&commit, &file).filter(|blob| !earlier(&file).contains(blob)) else { continue };
            let text = self.text(blob).unwrap_or_default();
            let message = String::from_utf8_lossy(commit.message_bytes()).trim().to_owned();
            // Whatever had this name before was another agent.
            let is_first = message.contains(MADE_NOTE);
            if !is_first
                && earlier(&file).is_empty()
                && let Some(name) = self.name_before(&commit, &text)
            {
                file = name;
                if earlier(&file).contains(&blob) {
                    continue;
                }
            }
            let before = earlier(&file).first().and_then(|blob| self.text(*blob)).unwrap_or_default();
            let revision = Revision {
                id: commit.id().to_string(),
                version: blob.to_string(),
                at: commit.time().seconds() * 1000,
                author: String::from_utf8_lossy(commit.author().name_bytes()).into_owned(),
                message: self.naming_versions(message, &file),
                diff: Diff::between(&file, &before, &text),
                restores: Vec::new(),
            };
            revisions.push((revision, text));
            if is_first || revisions.len() == MOST_REVISIONS {
                break;
            }
        }
        Ok(revisions)
    }

    /// The file that had this text's `agent_id` before the commit.
    fn name_before(&self, commit: &Commit, text: &str) -> Option<String> {
        let (parent, id) = (commit.parent(0).ok()?, id_on_its_line(text)?);
        let id_in = |name: &str| id_on_its_line(&self.text(self.blob(&parent, name)?)?);
        self.names_in(&parent)?.into_iter().find(|name| is_agent_name(name) && id_in(name).as_ref() == Some(&id))
    }

    /// Earlier releases named the commit that a text was restored from, but History lists versions.
    fn naming_versions(&self, message: String, file: &str) -> String {
        const RESTORED: &str = "Restored in Salver from ";
        let reworded = message.split_once(RESTORED).and_then(|(start, commit)| {
            let version = self.blob(&self.git.find_commit_by_prefix(commit.strip_suffix('.')?).ok()?, file)?;
            Some(format!("{start}{RESTORED}version {:.7}.", version.to_string()))
        });
        reworded.unwrap_or(message)
    }
}
