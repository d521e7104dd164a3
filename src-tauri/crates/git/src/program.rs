//! Running the `git` program.

use std::io::{ErrorKind, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use git2::{AttrCheckFlags, AttrValue, Repository};
use salver_core::text::clip;
use salver_core::{Code, Error, Result};

use crate::config::top;

/// Long enough for a hook, or for someone to type a passphrase.
const PATIENCE: Duration = Duration::from_secs(120);
/// Within every system's limit on a command's length.
pub const PATHS_AT_ONCE: usize = 100;
const FILTERS: [&str; 2] = ["filter", "working-tree-encoding"];

/// Set when Salver itself was launched from a hook. They would point git at another repository.
const INHERITED: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

fn command(repository: &Repository) -> Command {
    let mut command = Command::new("git");
    command.current_dir(top(repository)).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0");
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    for name in INHERITED {
        command.env_remove(name);
    }
    command
}

/// The fields that a command with `-z` prints. `None` when git is missing or fails.
pub fn ask(repository: &Repository, arguments: &[&str]) -> Option<Vec<String>> {
    let output = command(repository).args(arguments).output().ok().filter(|output| output.status.success())?;
    let fields = output.stdout.split_inclusive(|byte| *byte == 0);
    Some(fields.filter_map(|field| Some(str::from_utf8(field).ok()?.trim_end_matches('\0').to_owned())).collect())
}

/// Whether each path, from the top of the repository, has a filter.
pub fn filtered(repository: &Repository, paths: &[&str]) -> Vec<bool> {
    let of_some = |some: &[&str]| {
        let answers = ask(repository, &[&["check-attr", "-z"][..], &FILTERS, &["--"], some].concat());
        let is_filtered = |path: &&str| {
            let is_set = |[of, _, value]: &[String; 3]| of == path && !["unspecified", "unset"].contains(&&**value);
            let by_library = |name: &&str| {
                let value = repository.get_attr_bytes(Path::new(path), name, AttrCheckFlags::default());
                value.is_ok_and(|it| matches!(AttrValue::from_bytes(it), AttrValue::String(_) | AttrValue::Bytes(_)))
            };
            answers
                .as_ref()
                .map_or_else(|| FILTERS.iter().any(by_library), |fields| fields.as_chunks().0.iter().any(is_set))
        };
        some.iter().map(is_filtered).collect::<Vec<_>>()
    };
    paths.chunks(PATHS_AT_ONCE).flat_map(of_some).collect()
}

/// Gives its standard output. `index` stands in for the repository's own. Blocks.
pub fn run(repository: &Repository, arguments: &[String], index: Option<&Path>) -> Result<String> {
    // Files, not pipes: what a hook leaves running would hold a pipe open.
    let (printed, complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = tokio::process::Command::from(command(repository));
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
            "This repository has hooks, signing or filters, which only the git program can apply. It must be \
                 installed.",
        )),
        Ok(Err(cause)) => Err(Error::conflict(format!("`{name}` could not be started: {cause}."))),
        Err(_) => Err(Error::conflict(format!("`{name}` was stopped after {} seconds.", PATIENCE.as_secs()))),
    }
}
