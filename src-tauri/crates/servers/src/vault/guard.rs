//! The places inside a vault that no tool may touch, because a file there would give its writer new powers.

use std::path::{Path, PathBuf};

use salver_core::home::Home;
use salver_core::{Code, Error, Result, files};
use salver_git::Config;

use super::path::{VaultPath, fold};

const OWN: &str = "is one of Salver's own files";
const GIT: &str = "is inside git's own folder; use the Git_ tools";

pub(super) struct Guard {
    root: Vec<String>,
    /// The names that mark a place at any depth, and what the refusal says of it.
    names: &'static [(&'static str, &'static str)],
    places: Vec<(Vec<String>, &'static str)>,
}

impl Guard {
    /// What may not even be read: it holds credentials. `git~1` is Windows' short name for `.git`.
    pub fn private(root: &Path, home: &Home) -> Self {
        // This runs for every call, so the way to the home is followed once.
        let real_home = real(home.root());
        let resolve = |place: &PathBuf| match place.file_name() {
            Some(name) if place.parent() == Some(home.root()) && !place.is_symlink() => real_home.join(name),
            _ => real(place),
        };
        let mut places: Vec<_> = home.own_places().iter().map(resolve).collect();
        // A vault may live in the home, as the sample vault does.
        if !root.starts_with(&real_home) {
            places.push(real_home);
        }
        let places = places.iter().map(|place| (names_of(place), OWN)).collect();
        Self { root: names_of(root), names: &[(".git", GIT), ("git~1", GIT)], places }
    }

    /// What may be read but not written.
    pub fn read_only(root: &Path, home: &Home, agents: &Path) -> Self {
        const SETTINGS: &str = "is inside Obsidian's settings folder";
        const AGENTS: &str = "is among Salver's agents";
        let mut folders = vec![(agents.to_owned(), AGENTS), (home.agents(), AGENTS), (home.runbooks(), OWN)];
        let mut places = vec![(root.join(".obsidian"), SETTINGS)];
        if let Ok(repository) = git2::Repository::discover(root) {
            folders.push((Config::of(&repository).hooks_folder(&repository), "is among git's hooks"));
            places.extend([(repository.path().to_owned(), GIT), (repository.commondir().to_owned(), GIT)]);
        }
        for (folder, reason) in folders {
            // One hook or agent may be a link to a file that lies among the notes.
            let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
            places.extend(entries.filter(|entry| entry.path().is_symlink()).map(|entry| (entry.path(), reason)));
            places.push((folder, reason));
        }
        let places = places.into_iter().map(|(place, reason)| (names_of(&real(&place)), reason)).collect();
        Self { root: names_of(root), names: &[(".obsidian", SETTINGS), ("obsidi~1", SETTINGS)], places }
    }

    /// Why the path is guarded, if it is.
    pub fn reason(&self, path: &VaultPath) -> Option<&'static str> {
        let names: Vec<_> = self.root.iter().cloned().chain(path.names().map(plain)).collect();
        let by_name = self.names.iter().find(|(marker, _)| names[self.root.len()..].iter().any(|name| name == marker));
        let by_place = || self.places.iter().find(|(place, _)| names.starts_with(place)).map(|(_, reason)| *reason);
        by_name.map(|(_, reason)| *reason).or_else(by_place)
    }

    pub fn check(&self, path: &VaultPath, verb: &str) -> Result<()> {
        let refuse = |reason| Error::new(Code::DeniedByPolicy, format!("No tool can {verb} {path}: it {reason}."));
        self.reason(path).map(refuse).map_or(Ok(()), Err)
    }
}

/// Where a place is, or would be if it were created.
fn real(place: &Path) -> PathBuf {
    let place = files::link_target(place);
    let resolve = |part: &Path| Some(part.canonicalize().ok()?.join(place.strip_prefix(part).ok()?));
    place.ancestors().find_map(resolve).unwrap_or_else(|| place.clone())
}

fn names_of(path: &Path) -> Vec<String> {
    path.components().map(|name| plain(&name.as_os_str().to_string_lossy())).collect()
}

/// Without what some file system ignores in a name: case, invisible characters, trailing dots and a stream's name.
fn plain(name: &str) -> String {
    let invisible =
        |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    fold(name.split(':').next().unwrap_or(name).replace(invisible, "").trim_end_matches(['.', ' ']))
}
