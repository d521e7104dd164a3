//! Replacing a file that a person's editor may be saving at the same moment. No save is lost, and neither is any text
//! in a crash. Every function blocks.
//!
//! [`replace`] is for a single file. A [`Folder`] is for a tree of files that no path may leave.

mod folder;
mod held;
mod late;
mod place;
mod recover;
mod replace;
mod spare;
mod system;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};
use std::path::Path;

use parking_lot::Mutex;

pub use self::folder::{Folder, Merge, optional};
pub use self::held::{Held, Text, version};

/// This lock keeps recovery from mistaking the spare files of a running write for the leftovers of a crash.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Puts `new` in place of `expected`, where `None` is no file. Returns false, with nothing changed, if the file holds
/// anything else or is still being saved. A new file is for its owner only. `path` must not be a symlink.
pub fn replace(path: &Path, expected: Option<&[u8]>, new: Option<&[u8]>) -> io::Result<bool> {
    let (parent, name) = path.parent().zip(path.file_name().map(Path::new)).ok_or(ErrorKind::InvalidInput)?;
    let (_alone, folder) = (ONE_AT_A_TIME.lock(), Folder::open(parent)?.private());
    folder.recover([name])?;
    let old = match folder.hold(name) {
        Err(cause) if cause.kind() == ErrorKind::ResourceBusy => return Ok(false),
        held => held?,
    };
    if old.as_ref().map(|old| &*old.text.bytes) != expected {
        return Ok(false);
    }
    match (old, new) {
        (old, Some(new)) => folder.replace(name, old, &Text::new(new)),
        (Some(old), None) => folder.remove(name, old),
        (None, None) => Ok(true),
    }
}

/// Cleans up after every [`replace`] in this folder that a crash cut short.
pub fn recover(folder: &Path) -> io::Result<()> {
    let _alone = ONE_AT_A_TIME.lock();
    Folder::open(folder)?.private().recover_all()
}
