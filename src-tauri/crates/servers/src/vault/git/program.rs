//! What libgit2 would skip in silence: hooks, signing and filters. Where they apply, the `git` program does the work.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use git2::{AttrCheckFlags, AttrValue, Oid};
use salver_core::text::clip;
use salver_core::{Code, Error, Result};
use tokio::process::Command;

use super::repo::{OrExplain, Repo};
use crate::vault::path::VaultPath;

pub(super) const STAGING_HOOKS: &[&str] = &["post-index-change"];
pub(super) const COMMIT_HOOKS: &[&str] =
    &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction", "post-index-change"];
/// Long enough for a hook, or for someone to type a passphrase.
const PATIENCE: Duration = Duration::from_secs(120);
/// Within every system's limit on a command's length.
pub(super) const PATHS_AT_ONCE: usize = 100;
/// Set when Salver itself was launched from a hook. They would point git at another repository.
const INHERITED: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

impl Repo {
    /// Those of `names` that git would run.
    pub(super) fn hooks(&self, names: &[&'static str]) -> Vec<&'static str> {
        let folder = crate::vault::guard::hooks_folder(&self.git);
        names.iter().copied().filter(|name| is_executable(&folder.join(name))).collect()
    }

    pub(super) fn signs(&self) -> bool {
        self.git.config().and_then(|config| config.get_bool("commit.gpgsign")).unwrap_or(false)
    }

    pub(super) fn is_filtered(&self, path: &VaultPath) -> bool {
        ["filter", "working-tree-encoding"].iter().any(|name| {
            let value = self.git.get_attr_bytes(self.full(path).as_ref(), name, AttrCheckFlags::default());
            value.is_ok_and(|value| matches!(AttrValue::from_bytes(value), AttrValue::String(_) | AttrValue::Bytes(_)))
        })
    }

    /// What the files would be stored as, once filtered. With `keep`, those blobs can then be read.
    pub(super) fn cleaned(&self, paths: &[&VaultPath], keep: bool) -> Result<Vec<Oid>> {
        let mut ids = Vec::new();
        for some in paths.chunks(PATHS_AT_ONCE) {
            let options = ["hash-object"].into_iter().chain(keep.then_some("-w")).chain(["--"]).map(str::to_owned);
            let arguments: Vec<_> = options.chain(some.iter().map(|path| self.full(path).to_string())).collect();
            for line in self.run(&arguments, None)?.lines() {
                ids.push(line.parse().or_explain()?);
            }
        }
        Ok(ids)
    }

    /// Gives its standard output. `index` stands in for the repository's own.
    pub(super) fn run(&self, arguments: &[String], index: Option<&Path>) -> Result<String> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(&self.workdir).stdin(Stdio::null()).kill_on_drop(true);
        for name in INHERITED {
            command.env_remove(name);
        }
        command.env("GIT_TERMINAL_PROMPT", "0").envs(index.map(|index| ("GIT_INDEX_FILE", index)));
        let name = format!("git {}", arguments.first().map_or("", String::as_str));
        let waiting = async { tokio::time::timeout(PATIENCE, command.output()).await };
        match tokio::runtime::Handle::current().block_on(waiting) {
            Ok(Ok(output)) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Ok(Ok(output)) => {
                let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
                let said = if said.trim().is_empty() { "A hook may have refused it." } else { said.trim() };
                Err(Error::conflict(format!("`{name}` failed ({}). {}", output.status, clip(said, 2000))))
            }
            Ok(Err(cause)) if cause.kind() == ErrorKind::NotFound => Err(Error::new(
                Code::NotSetUp,
                "This repository has hooks, signing or filters, which only the git program can apply. The owner must \
                 install git.",
            )),
            Ok(Err(cause)) => Err(Error::conflict(format!("`{name}` could not be started: {cause}."))),
            Err(_) => Err(Error::conflict(format!("`{name}` was stopped after {} seconds.", PATIENCE.as_secs()))),
        }
    }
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
