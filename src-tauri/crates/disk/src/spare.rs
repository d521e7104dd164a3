//! The names of the hidden files through which a replacement passes. A name says all that recovery needs to know:
//! `.salver-FILE-OLD-NEW-UNIQUE.tmp`, where `OLD` and `NEW` are the versions that the replacement went from and to.

use std::io;
use std::path::{Path, PathBuf};

use crate::held::version;

/// In place of the version of a file that does not exist.
pub const NO_FILE: &str = "none";
/// In place of both versions while the spare is being written.
pub const PARTIAL: &str = "partial";
/// In place of the new version of a file that is on its way to another name.
pub const MOVING: &str = "moving";
/// Ends the name of a file that was moved out of the way, so that its own name was free for a moment.
pub const ASIDE: &str = "_aside";
/// Ends the name of a spare that is being copied to its place.
pub const COPYING: &str = "_copying";
/// A longer name would leave no room for the rest, so its hash stands for it.
const LONGEST_NAME: usize = 120;

pub struct Spare<'a> {
    pub file: &'a str,
    pub old: &'a str,
    pub new: &'a str,
    pub unique: &'a str,
}

impl<'a> Spare<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let mut parts = name.strip_prefix(".salver-")?.strip_suffix(".tmp")?.rsplitn(4, '-');
        Some(Self { unique: parts.next()?, new: parts.next()?, old: parts.next()?, file: parts.next()? })
    }
}

/// How the spares of `path` name it.
pub fn file_key(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    let short = name.to_str().filter(|name| name.len() <= LONGEST_NAME);
    short.map_or_else(|| version(name.as_encoded_bytes()), str::to_owned)
}

pub fn new(path: &Path, old: &str, new: &str) -> io::Result<PathBuf> {
    let unique = getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(path.with_file_name(format!(".salver-{}-{old}-{new}-{unique:x}.tmp", file_key(path))))
}

/// Another name for the same replacement, ending in [`ASIDE`] or [`COPYING`].
pub fn marked(spare: &Path, mark: &str) -> PathBuf {
    let mut name = spare.file_stem().unwrap_or_default().to_owned();
    name.push(mark);
    spare.with_file_name(name).with_added_extension("tmp")
}
