//! The places inside a vault that no tool may touch, because a file there would give its writer new powers.

use std::path::{Path, PathBuf};

use salver_core::home::Home;
use salver_core::{Code, Error, Result, files};
use salver_git::Config;
use unicode_normalization::UnicodeNormalization;

use super::path::VaultPath;

const OWN: &str = "is one of Salver's own files";
const SECRET: &str = "holds a password or key that Salver uses";
const GIT: &str = "is inside git's own folder";
const OBSIDIAN: &str = ".obsidian";
/// A settings folder can have any name that starts with a dot, so it is known by these.
const SETTINGS_FILES: [&str; 6] = [
    "app.json",
    "appearance.json",
    "community-plugins.json",
    "core-plugins.json",
    "workspace.json",
    "workspace-mobile.json",
];

pub(super) struct Guard {
    root: PathBuf,
    root_names: Vec<String>,
    /// The names that mark a place at any depth, and what the refusal says of it.
    names: &'static [(&'static str, &'static str)],
    places: Vec<(Vec<String>, &'static str)>,
}

impl Guard {
    /// Guards the places that may not even be read, because they hold credentials. `secret_files` are those that the
    /// settings read passwords from.
    pub fn private(root: &Path, home: &Home, secret_files: &[PathBuf]) -> Self {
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
        let secret_files = secret_files.iter().map(|file| (names_of(&real(file)), SECRET));
        let places = places.iter().map(|place| (names_of(place), OWN)).chain(secret_files).collect();
        Self { root: root.to_owned(), root_names: names_of(root), names: &[(".git", GIT)], places }
    }

    /// Guards the places that may be read but not written.
    pub fn read_only(root: &Path, home: &Home, agents: &Path) -> Self {
        const SETTINGS: &str = "is inside Obsidian's settings folder";
        const AGENTS: &str = "is among Salver's agents";
        let mut folders = vec![(agents.to_owned(), AGENTS), (home.agents(), AGENTS)];
        folders.extend(home.files().iter().map(|file| (home.root().join(file.name), OWN)));
        let mut places: Vec<_> = settings_folders(root).iter().map(|name| (root.join(name), SETTINGS)).collect();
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
        Self { root: root.to_owned(), root_names: names_of(root), names: &[(OBSIDIAN, SETTINGS)], places }
    }

    /// Why the path is guarded, if it is.
    pub fn reason(&self, path: &VaultPath) -> Option<&'static str> {
        // A walk asks about every file, so the usual case is settled first. Every guarded name starts with a dot.
        let is_plain = path.as_str().is_ascii() && !path.as_str().contains('~') && !path.is_hidden();
        let meets_root = |place: &[String]| place.iter().zip(&self.root_names).all(|(guarded, name)| guarded == name);
        if is_plain && !self.places.iter().any(|(place, _)| meets_root(place)) {
            return None;
        }
        let inside: Vec<_> = path.names().map(plain).filter(|name| !name.is_empty()).collect();
        let is_below = |place: &[String]| {
            place.len() <= self.root_names.len() + inside.len()
                && meets_root(place)
                && place.iter().skip(self.root_names.len()).zip(&inside).all(|(guarded, name)| spells(name, guarded))
        };
        // A profile such as `.obsidian-mobile` may not have reached this device yet.
        let marks = |name: &str, marker: &str| spells(name, marker) || marker == OBSIDIAN && name.starts_with(marker);
        let by_name = self.names.iter().find(|(marker, _)| inside.iter().any(|name| marks(name, marker)));
        let by_place = || self.places.iter().find(|(place, _)| is_below(place)).map(|(_, reason)| *reason);
        by_name.map(|(_, reason)| *reason).or_else(by_place)
    }

    pub fn check(&self, path: &VaultPath, verb: &str) -> Result<()> {
        if let Some(reason) = self.reason(path) {
            return Err(Error::new(Code::DeniedByPolicy, format!("No tool can {verb} {path}: it {reason}.")));
        }
        // Some drives make short names that have nothing in common with the long ones.
        let parts = std::iter::successors(Some(path.clone()), |part| Some(part.parent()));
        let mut parts = parts.take_while(|part| part.as_str().contains('~'));
        parts
            .find(|part| part.name().contains('~') && self.is_unlisted(part))
            .map_or(Ok(()), |part| Err(other_spelling(&part)))
    }

    /// Refuses a folder that has a guarded place somewhere below it, whether or not that place exists.
    pub fn check_below(&self, folder: &VaultPath) -> Result<()> {
        let names: Vec<_> = self.root_names.iter().cloned().chain(folder.names().map(plain)).collect();
        let is_below = |place: &[String]| {
            place.len() > names.len() && names.iter().zip(place).all(|(name, guarded)| spells(name, guarded))
        };
        self.places.iter().find(|(place, _)| is_below(place)).map_or(Ok(()), |(_, reason)| {
            let message = format!("No tool can change {folder}/ as a whole: a place in it {reason}.");
            Err(Error::new(Code::DeniedByPolicy, message))
        })
    }

    /// Whether the file system answers to this name, although its folder lists none like it.
    fn is_unlisted(&self, path: &VaultPath) -> bool {
        let place = path.names().fold(self.root.clone(), |folder, name| folder.join(name));
        let (entries, name) =
            (|| place.parent().into_iter().flat_map(Path::read_dir).flatten().flatten(), plain(path.name()));
        place.symlink_metadata().is_ok() && !entries().any(|entry| plain(&entry.file_name().to_string_lossy()) == name)
    }
}

/// The names of the folders in which Obsidian keeps the vault's settings. `.obsidian` comes first, even if it is missing.
pub(super) fn settings_folders(root: &Path) -> Vec<String> {
    let names = root.read_dir().into_iter().flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
    let hidden = names.filter(|name| name.starts_with('.') && ![OBSIDIAN, ".trash"].contains(&name.as_str()));
    let holds_settings = |name: &String| SETTINGS_FILES.iter().any(|file| root.join(name).join(file).exists());
    let mut renamed: Vec<_> = hidden.filter(|name| name.starts_with(OBSIDIAN) || holds_settings(name)).collect();
    renamed.sort();
    [OBSIDIAN.to_owned()].into_iter().chain(renamed).collect()
}

pub(super) fn other_spelling(path: &VaultPath) -> Error {
    Error::new(Code::DeniedByPolicy, format!("{path} is the file system's second name for something."))
        .advise("Use the name that Obsidian_listFiles shows.")
}

/// Whether a name is the guarded one, or a short name that Windows could give to it. Both are [`plain`]. Short names
/// are refused on every system, since a vault may be synced to one that has them.
fn spells(name: &str, guarded: &str) -> bool {
    name == guarded || name.contains('~') && is_short_name(name, guarded)
}

/// For `Salver agents`: `SALVER~1`, `SALVE~10`, `SA1F3C~1` and `SALV~YD0`.
fn is_short_name(name: &str, long: &str) -> bool {
    let squeezed = |part: &str| {
        let kept = part.chars().filter(|c| !matches!(c, ' ' | '.'));
        kept.map(|c| if "+,;=[]".contains(c) { '_' } else { c }).collect::<String>()
    };
    let long = long.trim_start_matches('.');
    let (long_stem, long_extension) = long.rsplit_once('.').unwrap_or((long, ""));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let (Some((start, number)), long_stem) = (stem.rsplit_once('~'), squeezed(long_stem)) else { return false };
    let is_cut = stem.chars().count() == 8 && start.len() >= 4 && long_stem.starts_with(start);
    let is_hashed = start.len().checked_sub(4).and_then(|at| start.split_at_checked(at)).is_some_and(|(kept, hash)| {
        long_stem.chars().take(2).eq(kept.chars()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    });
    (start == long_stem || is_cut || is_hashed)
        && stem.chars().count() <= 8
        && !number.is_empty()
        && squeezed(long_extension).chars().take(3).eq(extension.chars())
}

/// Where a place is, or would be if it were created.
fn real(place: &Path) -> PathBuf {
    let place = files::link_target(place);
    let resolve = |part: &Path| Some(part.canonicalize().ok()?.join(place.strip_prefix(part).ok()?));
    place.ancestors().find_map(resolve).unwrap_or_else(|| place.clone())
}

fn names_of(path: &Path) -> Vec<String> {
    path.components().map(|name| plain(&name.as_os_str().to_string_lossy())).filter(|name| !name.is_empty()).collect()
}

/// Strips what some file system ignores in a name: case, composition, invisible characters, trailing dots and a
/// stream's name.
fn plain(name: &str) -> String {
    let invisible = |c: &char| {
        matches!(
            c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'
                ..='\u{180f}'
        ) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}')
            || matches!(c, '\u{feff}' | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
    };
    let name = name.split(':').next().unwrap_or(name);
    let mut folded = match name.is_ascii() {
        true => name.to_ascii_lowercase(),
        // Going through upper case turns `ſ`, `ı` and `ß` into the letters that file systems take them for.
        false => {
            let small = name.nfkd().filter(|c| !invisible(c)).flat_map(char::to_lowercase);
            small.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
        }
    };
    folded.truncate(folded.trim_end_matches(['.', ' ']).len());
    folded
}

#[test]
fn no_other_spelling_of_a_closed_place_passes() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    git2::Repository::init(&root).unwrap().config().unwrap().set_str("core.hooksPath", ".githooks").unwrap();
    let home = Home::at(&root.join("Salver home")).unwrap();
    let guards = [Guard::private(&root, &home, &[]), Guard::read_only(&root, &home, &root.join("Work/Salver agents"))];
    let passes =
        |path: &&str| guards.iter().all(|it| it.check(&VaultPath::parse(path, &root).unwrap(), "change").is_ok());
    let agents = [
        "SALVER~1",
        "salver~4",
        "SALVE~12",
        "SA1F3C~1",
        "SALV~YD0",
        "SALVER~1. ",
        "Salver agents.",
        "ſalver agentſ",
        "Salver agents::$INDEX_ALLOCATION",
        "Sal\u{ad}ver a\u{200d}gents",
        " /Salver agents",
    ];
    let agents = agents.map(|name| format!("Work/{name}/a.md"));
    let others = ["GITHOO~1/pre-commit", "GIT~2/config", "a/.gıt/x", "OBSIDI~2/app.json", "SALVER~1/SALVER~1.TOM"];
    let closed = agents.iter().map(String::as_str).chain(others);
    assert_eq!(closed.filter(passes).collect::<Vec<_>>(), [""; 0]);
    let open = ["Work/SALVER~1.md", "Work/Salver~1 notes/a.md", "Work/S~1/a.md", "draft~1/a.md", "git.md", "~a.md"];
    assert_eq!(open.into_iter().filter(passes).collect::<Vec<_>>(), open);
}
