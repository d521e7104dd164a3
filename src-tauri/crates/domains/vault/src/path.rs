//! A place inside a vault.

use std::fmt;
use std::path::Path;

use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// From the root, with `/` between names and no `.` or `..`. Empty for the root itself. One that came from
/// `View::locate` is spelled as on disk and passes through no symlink.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct VaultPath(String);

impl VaultPath {
    /// A path as a caller typed it. It may start with `/`, or with the root's own path.
    pub fn parse(typed: &str, root: &Path) -> Result<Self> {
        let outside = || {
            let advice = "Give a path from the vault's root, such as People/Ann.md.";
            Error::invalid(format!("{typed} is outside the vault. {advice}"))
        };
        if typed.contains(char::is_control) {
            return Err(Error::invalid(format!("The path {typed:?} holds a control character.")));
        }
        let given = Path::new(typed.trim());
        let inside = match given.strip_prefix(root) {
            Ok(inside) => inside,
            // `/People/Ann.md` is how people write a path from the vault's root; `/etc/hosts` is not.
            Err(_) if given.is_absolute() && names_a_place_elsewhere(given, root) => return Err(outside()),
            Err(_) => given,
        };
        let (inside, mut names) = (inside.to_string_lossy(), Vec::new());
        for name in inside.split(['/', '\\']) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop().ok_or_else(outside)?),
                "~" if names.is_empty() => return Err(outside()),
                name if names.is_empty() && name.ends_with(':') => return Err(outside()),
                name => names.push(name),
            }
        }
        Ok(Self(names.join("/")))
    }

    /// A path that the file system gave. `None` outside the root, or when it is not Unicode.
    pub fn under(root: &Path, absolute: &Path) -> Option<Self> {
        let names: Option<Vec<_>> = absolute.strip_prefix(root).ok()?.iter().map(|name| name.to_str()).collect();
        Some(Self(names?.join("/")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|name| !name.is_empty())
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Its name without the extension.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    pub fn parent(&self) -> Self {
        Self(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned())
    }

    pub fn join(&self, name: &str) -> Self {
        Self(if self.is_root() { name.to_owned() } else { [self.as_str(), "/", name].concat() })
    }

    /// The rest of this path, when it is below `folder`.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        if folder.is_root() { Some(&self.0) } else { self.0.strip_prefix(&folder.0)?.strip_prefix('/') }
    }

    /// Where this path is once `from` has moved to `to`, if it is `from` or below it.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        if self == from { Some(to.clone()) } else { self.below(from).map(|rest| to.join(rest)) }
    }

    /// Obsidian shows and indexes nothing whose name, or whose folder's name, starts with a dot.
    pub fn is_hidden(&self) -> bool {
        self.names().any(|name| name.starts_with('.'))
    }

    pub fn is_note(&self) -> bool {
        self.name().rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("md"))
    }

    pub fn is_base(&self) -> bool {
        self.name().rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("base"))
    }

    pub fn is_canvas(&self) -> bool {
        self.name().rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("canvas"))
    }
}

/// Whether the first folder of an absolute path exists on this machine and not in the vault.
fn names_a_place_elsewhere(absolute: &Path, root: &Path) -> bool {
    let folders = absolute.ancestors().filter_map(|folder| Some((folder, folder.file_name()?)));
    folders.last().is_some_and(|(top, name)| top.exists() && !root.join(name).exists())
}

impl AsRef<Path> for VaultPath {
    fn as_ref(&self) -> &Path {
        Path::new(if self.is_root() { "." } else { &self.0 })
    }
}

impl fmt::Display for VaultPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Equal for names that Obsidian, macOS and Windows take for the same: case and composition are ignored, and so is the
/// kind of space. macOS puts a narrow one into the names of screenshots, and links to them have a plain one.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    name.to_lowercase().nfc().map(|c| if matches!(c, '\u{a0}' | '\u{202f}') { ' ' } else { c }).collect()
}
