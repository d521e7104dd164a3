//! The system calls on a vault's files, with errors that name the file.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{DirEntry, Metadata};
use salver_core::undo::merge;
use salver_core::{Code, Error, Result};
use salver_disk::{Folder, Held, Text, optional};

use super::{VaultPath, fold};

#[derive(Clone)]
pub(super) struct Disk(Folder);

impl Disk {
    pub fn open(root: &Path) -> Result<Self> {
        let unusable = |cause| Error::conflict(format!("The vault's folder cannot be opened: {cause}."));
        Ok(Self(Folder::open(root).map_err(unusable)?.merging(merge::revert)))
    }

    pub fn root(&self) -> Arc<Path> {
        self.0.root.clone()
    }

    /// Returns the metadata of a symlink itself, not of its target.
    pub fn metadata(&self, path: &VaultPath) -> Result<Option<Metadata>> {
        self.0.metadata(path.as_ref()).map_err(failed("look at", path))
    }

    pub fn read(&self, path: &VaultPath) -> Result<Option<Vec<u8>>> {
        self.0.read(path.as_ref()).map_err(failed("read", path))
    }

    /// As [`Disk::read`], for a file that is to be replaced.
    pub fn hold(&self, path: &VaultPath) -> Result<Option<Held>> {
        match self.0.hold(path.as_ref()) {
            Err(cause) if cause.kind() == ErrorKind::ResourceBusy => {
                let message = format!("Another program is writing to {path}, so nothing was done.");
                Err(Error { retryable: true, ..Error::new(Code::Stale, message) }.advise("Retry when it has finished."))
            }
            held => held.map_err(failed("read", path)),
        }
    }

    /// Puts `new` in place of `old`, or where no file is. Returns false, and changes nothing, if somebody has saved the
    /// file since.
    pub fn replace(&self, path: &VaultPath, old: Option<Held>, new: &Text) -> Result<bool> {
        self.0.replace(path.as_ref(), old, new).map_err(failed("write", path))
    }

    /// Returns false, and changes nothing, if somebody has saved the file since.
    pub fn remove(&self, path: &VaultPath, old: Held) -> Result<bool> {
        self.0.remove(path.as_ref(), old).map_err(failed("remove", path))
    }

    /// Clears away what a crash left of a change to these files, which was about `subject`.
    pub fn recover<'a>(&self, subject: &VaultPath, paths: impl Iterator<Item = &'a VaultPath>) -> Result<()> {
        self.0.recover(paths.map(AsRef::<Path>::as_ref)).map_err(failed("restore", subject))
    }

    /// Lists the entries whose names are Unicode. No caller could name the others.
    pub fn entries(&self, folder: &VaultPath) -> Result<Vec<(String, DirEntry)>> {
        let entries = optional(self.0.dir.read_dir(folder)).map_err(failed("list", folder))?.into_iter().flatten();
        Ok(entries.flatten().filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry))).collect())
    }

    /// The folders that writing `path` would create, innermost first.
    pub fn missing_folders(&self, path: &VaultPath) -> Vec<VaultPath> {
        let folders = std::iter::successors(Some(path.parent()), |folder| Some(folder.parent()));
        folders.take_while(|folder| !folder.is_root() && !self.0.dir.exists(folder)).collect()
    }

    /// Returns false, and changes nothing, if a file is at `to`. A program that is saving the file goes on under the
    /// new name.
    pub fn rename(&self, from: &VaultPath, to: &VaultPath) -> Result<bool> {
        self.0.dir.create_dir_all(to.parent()).map_err(failed("move", from))?;
        match self.0.rename(from.as_ref(), to.as_ref()) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
            // A file system that ignores case has found the file itself.
            Err(_) if fold(from.as_str()) == fold(to.as_str()) && !self.is_listed(to)? => {
                self.0.dir.rename(from, &self.0.dir, to)
            }
            Err(_) => return Ok(false),
            Ok(()) => Ok(()),
        }
        .map_err(failed("move", from))?;
        self.0.sync_folder_of(to.as_ref());
        Ok(true)
    }

    /// Moves a folder in one step. The system puts a folder in place of nothing but an empty one, so no file is lost.
    pub fn rename_folder(&self, from: &VaultPath, to: &VaultPath) -> Result<()> {
        self.0.dir.create_dir_all(to.parent()).map_err(failed("move", from))?;
        self.0.dir.rename(from, &self.0.dir, to).map_err(failed("move", from))?;
        self.0.sync_folder_of(to.as_ref());
        Ok(())
    }

    /// Whether the file's folder lists it under exactly this spelling.
    pub fn is_listed(&self, path: &VaultPath) -> Result<bool> {
        Ok(self.entries(&path.parent())?.iter().any(|(name, _)| name == path.name()))
    }

    /// Removes the folders, except those that hold something by now.
    pub fn remove_empty(&self, folders: &[VaultPath]) {
        folders.iter().for_each(|folder| drop(self.0.dir.remove_dir(folder)));
    }
}

/// A full disk or a missing permission is something to tell the user, so it is not an internal error.
fn failed<'a>(verb: &'a str, path: &'a VaultPath) -> impl FnOnce(io::Error) -> Error + 'a {
    move |cause| {
        let code = if cause.kind() == ErrorKind::StorageFull { Code::Unavailable } else { Code::Conflict };
        Error::new(code, format!("Could not {verb} {path}: {cause}."))
    }
}
