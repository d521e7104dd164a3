//! What git would do in a repository. libgit2 reads some config, attributes and ignore rules differently, so the `git`
//! program is asked where there is one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use git2::Repository;
use salver_core::files;

/// Set when Salver itself was launched from a hook. They would point git at another repository.
const INHERITED: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

pub(super) fn command(repository: &Repository) -> Command {
    let mut command = Command::new("git");
    command.current_dir(top(repository)).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0");
    for name in INHERITED {
        command.env_remove(name);
    }
    command
}

/// The fields that a command with `-z` prints. `None` when git is missing or fails.
pub(super) fn ask(repository: &Repository, arguments: &[&str]) -> Option<Vec<String>> {
    let output = command(repository).args(arguments).output().ok().filter(|output| output.status.success())?;
    let fields = output.stdout.split_inclusive(|byte| *byte == 0);
    Some(fields.filter_map(|field| Some(str::from_utf8(field).ok()?.trim_end_matches('\0').to_owned())).collect())
}

pub(super) struct Config(HashMap<String, String>);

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

    pub fn hooks_folder(&self, repository: &Repository) -> PathBuf {
        match self.get("core.hookspath") {
            Some(chosen) => top(repository).join(files::expand_tilde(Path::new(chosen))),
            None => repository.commondir().join("hooks"),
        }
    }
}

fn top(repository: &Repository) -> &Path {
    repository.workdir().unwrap_or(repository.path())
}
