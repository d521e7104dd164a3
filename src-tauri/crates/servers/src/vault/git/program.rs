//! What libgit2 would skip in silence: hooks, signing and filters. Where they apply, the `git` program does the work.

use std::io::{ErrorKind, Read, Seek};
use std::path::Path;
use std::time::Duration;

use git2::{AttrCheckFlags, AttrValue, Oid};
use salver_core::text::clip;
use salver_core::{Code, Error, Result};
use tokio::process::Command;

use super::repo::{OrExplain, Repo};
use crate::vault::git_rules;
use crate::vault::path::VaultPath;

pub(super) const STAGING_HOOKS: &[&str] = &["post-index-change"];
pub(super) const COMMIT_HOOKS: &[&str] =
    &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction", "post-index-change"];
/// Long enough for a hook, or for someone to type a passphrase.
const PATIENCE: Duration = Duration::from_secs(120);
/// Within every system's limit on a command's length.
pub(super) const PATHS_AT_ONCE: usize = 100;
const FILTERS: [&str; 2] = ["filter", "working-tree-encoding"];

impl Repo {
    /// Those of `names` that git would run.
    pub(super) fn hooks(&self, names: &[&'static str]) -> Vec<&'static str> {
        let folder = self.config().hooks_folder(&self.git);
        names.iter().copied().filter(|name| is_executable(&folder.join(name))).collect()
    }

    pub(super) fn signs(&self) -> bool {
        self.config().get("commit.gpgsign").is_some_and(|value| git2::Config::parse_bool(value) != Ok(false))
    }

    pub(super) fn is_filtered(&self, path: &VaultPath) -> bool {
        self.learn_filters([path]);
        self.filtered.borrow().get(path) != Some(&false)
    }

    /// Ahead of many questions, since each would start the program.
    pub(super) fn learn_filters<'a>(&self, paths: impl IntoIterator<Item = &'a VaultPath>) {
        let mut known = self.filtered.borrow_mut();
        let new: Vec<_> = paths.into_iter().filter(|path| !known.contains_key(path)).collect();
        for some in new.chunks(PATHS_AT_ONCE) {
            let full: Vec<_> = some.iter().map(|path| self.full(path)).collect();
            let question = ["check-attr", "-z"].into_iter().chain(FILTERS).chain(["--"]);
            let answers =
                git_rules::ask(&self.git, &question.chain(full.iter().map(VaultPath::as_str)).collect::<Vec<_>>());
            for (path, full) in some.iter().zip(&full) {
                let by_git = |fields: &Vec<String>| {
                    let is_set = |[of, _, value]: &[String; 3]| {
                        of == full.as_str() && !["unspecified", "unset"].contains(&&**value)
                    };
                    fields.as_chunks().0.iter().any(is_set)
                };
                let by_library = |name: &&str| {
                    let value = self.git.get_attr_bytes(full.as_ref(), name, AttrCheckFlags::default());
                    value
                        .is_ok_and(|it| matches!(AttrValue::from_bytes(it), AttrValue::String(_) | AttrValue::Bytes(_)))
                };
                known.insert((*path).clone(), answers.as_ref().map_or_else(|| FILTERS.iter().any(by_library), by_git));
            }
        }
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
        // Files, not pipes: what a hook leaves running would hold a pipe open.
        let (printed, complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::from(git_rules::command(&self.git));
        command.args(arguments).envs(index.map(|index| ("GIT_INDEX_FILE", index))).kill_on_drop(true);
        command.stdout(printed.try_clone()?).stderr(complaints.try_clone()?);
        let text = |mut file: std::fs::File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.take(1 << 20).read_to_end(&mut bytes))?;
            Ok::<_, Error>(String::from_utf8_lossy(&bytes).into_owned())
        };
        let name = format!("git {}", arguments.first().map_or("", String::as_str));
        let waiting = async { tokio::time::timeout(PATIENCE, command.status()).await };
        match tokio::runtime::Handle::current().block_on(waiting) {
            Ok(Ok(status)) if status.success() => text(printed),
            Ok(Ok(status)) => {
                let said = text(complaints)? + &text(printed)?;
                let said = if said.trim().is_empty() { "A hook may have refused it." } else { said.trim() };
                Err(Error::conflict(format!("`{name}` failed ({status}). {}", clip(said, 2000))))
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
