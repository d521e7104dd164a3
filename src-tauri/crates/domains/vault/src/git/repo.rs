//! The repository around a vault. Git's paths start at the repository, and callers' paths at the vault.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{Commit, ErrorCode, Repository, RepositoryState, Tree};
use salver_core::tool::Overlay;
use salver_core::trust::Quotes;
use salver_core::{Code, Error, Result, Services};
use salver_git::{Config, OrExplain};

use crate::guard::Guard;
use crate::path::{VaultPath, fold};
use crate::presence;
use crate::presence::OWNER_ONLY;

/// Names the formats that libgit2 reads, whatever git's defaults are. An older git ignores these settings, whereas it
/// would refuse the options of the same meaning.
const INIT: &str = "git -c init.defaultRefFormat=files -c init.defaultObjectFormat=sha1 init";

pub struct Repo {
    pub(super) git: Repository,
    pub(super) root: PathBuf,
    pub(super) workdir: PathBuf,
    /// The vault's place in the repository.
    prefix: VaultPath,
    private: Guard,
    config: OnceCell<Config>,
    /// Whether each path that was asked about has a filter.
    pub(super) filtered: RefCell<HashMap<VaultPath, bool>>,
    /// What a rehearsal's earlier plans would have changed. It is empty in an ordinary call.
    pub(super) overlay: Overlay,
    /// What the call shows of the vault, in its answer or its error.
    pub(super) quotes: Quotes,
}

impl Repo {
    pub fn open(root: PathBuf, services: &Services) -> Result<Self> {
        let home = &services.home;
        presence::ensure(home, &root)?;
        let absent = || {
            let remedy = format!("To keep its history, run `{INIT}` in the vault's folder.");
            Error::new(Code::NotSetUp, format!("The vault is not in a git repository. {remedy}")).advise(OWNER_ONLY)
        };
        let git = match Repository::discover(&root) {
            Err(cause) if cause.code() == ErrorCode::NotFound => return Err(absent()),
            found => found.or_explain()?,
        };
        let workdir = git.workdir().and_then(|folder| folder.canonicalize().ok()).ok_or_else(absent)?;
        let prefix = VaultPath::under(&workdir, &root).ok_or_else(absent)?;
        Ok(Self {
            private: Guard::private(&root, home, &services.secrets.referenced_files()),
            git,
            root,
            workdir,
            prefix,
            config: OnceCell::new(),
            filtered: RefCell::default(),
            overlay: Overlay::default(),
            quotes: Quotes::default(),
        })
    }

    pub(super) fn quoting(self, quotes: Quotes) -> Self {
        Self { quotes, ..self }
    }

    pub(super) fn under(self, overlay: Overlay) -> Self {
        Self { overlay, ..self }
    }

    pub(super) fn config(&self) -> &Config {
        self.config.get_or_init(|| Config::of(&self.git))
    }

    /// Returns `None` when HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        let head = self.git.find_reference("HEAD").or_explain()?;
        Ok(head.symbolic_target_bytes().map(|name| String::from_utf8_lossy(name).into_owned()))
    }

    /// Returns `None` before the first commit.
    pub(super) fn head(&self) -> Result<Option<Commit<'_>>> {
        match self.git.head() {
            Err(cause) if cause.code() == ErrorCode::UnbornBranch => Ok(None),
            head => head.and_then(|head| head.peel_to_commit()).map(Some).or_explain(),
        }
    }

    pub(super) fn head_tree(&self) -> Result<Option<Tree<'_>>> {
        self.head()?.map(|commit| commit.tree()).transpose().or_explain()
    }

    /// Accepts only the name of a commit, because `HEAD:other/file` would reach outside the vault.
    pub(super) fn revision(&self, name: &str) -> Result<Commit<'_>> {
        let found = self.git.revparse_single(name.trim()).and_then(|object| object.peel_to_commit());
        found.map_err(|_| match self.head() {
            Ok(None) => Error::not_found("The repository has no commits yet."),
            _ => Error::not_found(format!("There is no commit {name}."))
                .advise("Use a revision from Git_log, or HEAD~1, or a branch."),
        })
    }

    pub(super) fn parse(&self, typed: Option<&str>) -> Result<VaultPath> {
        let path = VaultPath::parse(typed.unwrap_or_default(), &self.root)?;
        let note = path.parent().join(&format!("{}.md", path.name()));
        let is_there = |path: &VaultPath| self.planned(path).is_some() || self.root.join(path).exists();
        let path = if !is_there(&path) && is_there(&note) { note } else { path };
        self.private.check(&path, "open").map(|()| path)
    }

    /// Converts a path in the vault to a path from the repository's root.
    pub(super) fn full(&self, path: &VaultPath) -> VaultPath {
        if path.is_root() { self.prefix.clone() } else { self.prefix.join(path.as_str()) }
    }

    /// Converts a path in the repository to one in the vault. Returns `None` if it is outside the vault, or is Salver's
    /// own.
    pub(super) fn inside(&self, full: &Path) -> Option<VaultPath> {
        VaultPath::under(&self.root, &self.workdir.join(full)).filter(|path| self.private.reason(path).is_none())
    }

    /// What must be finished by hand before anything is staged or committed.
    pub(super) fn unfinished(&self) -> Result<Option<&'static str>> {
        Ok(match self.git.state() {
            RepositoryState::Clean => self.git.index().or_explain()?.has_conflicts().then_some("a conflict"),
            RepositoryState::Merge => Some("a merge"),
            RepositoryState::Revert | RepositoryState::RevertSequence => Some("a revert"),
            RepositoryState::CherryPick | RepositoryState::CherryPickSequence => Some("a cherry-pick"),
            RepositoryState::Bisect => Some("a bisect"),
            _ => Some("a rebase"),
        })
    }

    pub(super) fn ensure_calm(&self) -> Result<()> {
        let refuse = |what| {
            Error::conflict(format!("The repository is in the middle of {what}. Finish it first.")).advise(OWNER_ONLY)
        };
        self.unfinished()?.map(refuse).map_or(Ok(()), Err)
    }

    /// The key of the lock on the whole repository, which is the same whichever vault reaches it.
    pub(super) fn key(&self) -> String {
        format!("git:{}", self.git.path().display())
    }
}

/// Whether `path` is `wanted` or below it, whatever its case and composition.
pub(super) fn covers(wanted: &VaultPath, path: &VaultPath) -> bool {
    wanted.is_root() || format!("{}/", fold(path.as_str())).starts_with(&format!("{}/", fold(wanted.as_str())))
}

pub(super) fn covers_exactly(wanted: &VaultPath, path: &VaultPath) -> bool {
    path == wanted || path.below(wanted).is_some()
}
