//! The system calls, made through a handle that cannot leave the root even if a symlink appears meanwhile.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{Dir, DirEntry, Metadata};
use salver_core::{Code, Error, Result};

use super::held::{Held, Stamp, Text, patiently, read_all, read_whole};
use super::{VaultPath, fold, system};

#[derive(Clone)]
pub(super) struct Disk {
    pub dir: Arc<Dir>,
    pub root: Arc<Path>,
}

impl Disk {
    pub fn open(root: &Path) -> Result<Self> {
        let unusable = |cause| Error::conflict(format!("The vault's folder cannot be opened: {cause}."));
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority()).map_err(unusable)?;
        Ok(Self { dir: Arc::new(dir), root: root.into() })
    }

    /// Of a symlink itself, not of its target.
    pub fn metadata(&self, path: &VaultPath) -> Result<Option<Metadata>> {
        optional(self.dir.symlink_metadata(path)).map_err(failed("look at", path))
    }

    /// Waits for the end of a save that is under way. A file that a program just keeps open is read as it is.
    pub fn read(&self, path: &VaultPath) -> Result<Option<Vec<u8>>> {
        let read = || {
            let file = self.open_file(path)?;
            let whole = if Stamp::of(&file)?.is_recent() { patiently(|| read_whole(&file))? } else { None };
            whole.map_or_else(|| read_all(&file), |(_, bytes)| Ok(bytes))
        };
        optional(read()).map_err(failed("read", path))
    }

    /// As [`Disk::read`], for a file that is to be replaced. That would cut off a program that keeps it open to write.
    pub fn hold(&self, path: &VaultPath) -> Result<Option<Held>> {
        let Some(file) = optional(self.open_file(path)).map_err(failed("read", path))? else { return Ok(None) };
        let Some((stamp, bytes)) = patiently(|| read_whole(&file)).map_err(failed("read", path))? else {
            let message =
                format!("Another program is writing to {path}, so nothing was done. Retry when it has finished.");
            return Err(Error { retryable: true, ..Error::new(Code::Stale, message) });
        };
        Ok(Some(Held { file, stamp, text: Text::new(bytes) }))
    }

    pub fn open_file(&self, path: &VaultPath) -> io::Result<File> {
        Ok(self.dir.open(path)?.into_std())
    }

    /// Those whose names are Unicode: no caller could name the others.
    pub fn entries(&self, folder: &VaultPath) -> Result<Vec<(String, DirEntry)>> {
        let entries = optional(self.dir.read_dir(folder)).map_err(failed("list", folder))?.into_iter().flatten();
        Ok(entries.flatten().filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry))).collect())
    }

    /// The folders that writing `path` would create, innermost first.
    pub fn missing_folders(&self, path: &VaultPath) -> Vec<VaultPath> {
        let folders = std::iter::successors(Some(path.parent()), |folder| Some(folder.parent()));
        folders.take_while(|folder| !folder.is_root() && !self.dir.exists(folder)).collect()
    }

    /// False, with nothing changed, if a file is at `to`. A program that is saving the file goes on under the new name.
    pub fn rename(&self, from: &VaultPath, to: &VaultPath) -> Result<bool> {
        self.dir.create_dir_all(to.parent()).map_err(failed("move", from))?;
        match system::rename_new(self, from, to) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
            // A file system that ignores case has found the file itself.
            Err(_) if fold(from.as_str()) == fold(to.as_str()) && !self.is_listed(to)? => {
                self.dir.rename(from, &self.dir, to)
            }
            Err(_) => return Ok(false),
            Ok(()) => Ok(()),
        }
        .map_err(failed("move", from))?;
        self.sync_folder_of(to);
        Ok(true)
    }

    /// Under exactly this spelling.
    pub fn is_listed(&self, path: &VaultPath) -> Result<bool> {
        Ok(self.entries(&path.parent())?.iter().any(|(name, _)| name == path.name()))
    }

    /// Those that hold something by now stay.
    pub fn remove_empty(&self, folders: &[VaultPath]) {
        folders.iter().for_each(|folder| drop(self.dir.remove_dir(folder)));
    }

    /// Windows and some network drives cannot sync a folder, and the change is made either way.
    pub fn sync_folder_of(&self, path: &VaultPath) {
        drop(self.dir.open(path.parent()).and_then(|folder| folder.sync_all()));
    }
}

fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// A full disk or a missing permission is something to tell the user, so it is not an internal error.
pub(super) fn failed<'a>(verb: &'a str, path: &'a VaultPath) -> impl FnOnce(io::Error) -> Error + 'a {
    move |cause| {
        let code = if cause.kind() == ErrorKind::StorageFull { Code::Unavailable } else { Code::Conflict };
        Error::new(code, format!("Could not {verb} {path}: {cause}."))
    }
}
