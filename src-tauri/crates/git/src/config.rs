//! A repository's config, and the hooks and signing that follow from it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::Repository;
use salver_core::files;

use crate::ask;

pub const STAGING_HOOKS: &[&str] = &["post-index-change"];
pub const COMMIT_HOOKS: &[&str] =
    &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction", "post-index-change"];

pub struct Config(HashMap<String, String>);

impl Config {
    pub fn of(repository: &Repository) -> Self {
        let setting = |field: &String| {
            let (name, value) = field.split_once('\n').unwrap_or((field, "true"));
            (name.to_owned(), value.to_owned())
        };
        if let Some(fields) = ask(repository, &["config", "--list", "-z"]) {
            return Self(fields.iter().map(setting).collect());
        }
        let mut settings = HashMap::new();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let keep = |entry: &git2::ConfigEntry| {
            settings.insert(
                text(entry.name_bytes()),
                if entry.has_value() { text(entry.value_bytes()) } else { "true".into() },
            );
        };
        drop(repository.config().and_then(|config| config.entries(None)?.for_each(keep)));
        Self(settings)
    }

    /// `name` is in lower case.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn signs(&self) -> bool {
        self.get("commit.gpgsign").is_some_and(|value| git2::Config::parse_bool(value) != Ok(false))
    }

    /// Those of `names` that git would run.
    pub fn hooks(&self, repository: &Repository, names: &[&'static str]) -> Vec<&'static str> {
        let folder = self.hooks_folder(repository);
        names.iter().copied().filter(|name| is_executable(&folder.join(name))).collect()
    }

    pub fn hooks_folder(&self, repository: &Repository) -> PathBuf {
        match self.get("core.hookspath") {
            Some(chosen) => top(repository).join(files::expand_tilde(Path::new(chosen))),
            None => repository.commondir().join("hooks"),
        }
    }
}

pub(crate) fn top(repository: &Repository) -> &Path {
    repository.workdir().unwrap_or(repository.path())
}

#[cfg(unix)]
fn is_executable(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(file: &Path) -> bool {
    file.is_file()
}
