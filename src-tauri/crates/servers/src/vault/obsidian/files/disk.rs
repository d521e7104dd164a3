//! The system calls, made through a handle that cannot leave the root even if a symlink appears meanwhile.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use cap_std::fs::{Dir, DirEntry, Metadata, OpenOptions};
use salver_core::{Code, Error, Result, ids};

use super::VaultPath;

pub(super) struct Disk(Dir);

impl Disk {
    pub fn open(root: &Path) -> Result<Self> {
        let unusable = |cause| Error::conflict(format!("The vault's folder cannot be opened: {cause}."));
        Dir::open_ambient_dir(root, cap_std::ambient_authority()).map(Self).map_err(unusable)
    }

    /// Of a symlink itself, not of its target.
    pub fn metadata(&self, path: &VaultPath) -> Result<Option<Metadata>> {
        optional(self.0.symlink_metadata(path)).map_err(failed("look at", path))
    }

    pub fn read(&self, path: &VaultPath) -> Result<Option<Vec<u8>>> {
        optional(self.0.read(path)).map_err(failed("read", path))
    }

    /// Those whose names are Unicode: no caller could name the others.
    pub fn entries(&self, folder: &VaultPath) -> Result<Vec<(String, DirEntry)>> {
        let entries = optional(self.0.read_dir(folder)).map_err(failed("list", folder))?.into_iter().flatten();
        Ok(entries.flatten().filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry))).collect())
    }

    /// The folders that writing `path` would create, innermost first.
    pub fn missing_folders(&self, path: &VaultPath) -> Vec<VaultPath> {
        let folders = std::iter::successors(Some(path.parent()), |folder| Some(folder.parent()));
        folders.take_while(|folder| !folder.is_root() && !self.0.exists(folder)).collect()
    }

    /// Removes what a write that was cut short left behind.
    pub fn discard_partial(&self, path: &VaultPath) {
        let _ = self.0.remove_file(temporary_for(path));
    }

    /// A crash leaves the old bytes or the new. An existing file keeps its mode.
    pub fn write(&self, path: &VaultPath, bytes: &[u8]) -> Result<()> {
        let temporary = temporary_for(path);
        self.discard_partial(path);
        let write = || {
            self.0.create_dir_all(path.parent())?;
            let mut file = self.0.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
            if let Ok(existing) = self.0.metadata(path) {
                file.set_permissions(existing.permissions())?;
            }
            file.write_all(bytes)?;
            file.sync_all()?;
            self.0.rename(&temporary, &self.0, path)
        };
        write().inspect_err(|_| drop(self.0.remove_file(&temporary))).map_err(failed("write", path))?;
        self.sync_folder_of(path);
        Ok(())
    }

    pub fn rename(&self, from: &VaultPath, to: &VaultPath) -> Result<()> {
        let rename = self.0.create_dir_all(to.parent()).and_then(|()| self.0.rename(from, &self.0, to));
        rename.map_err(failed("move", from))?;
        self.sync_folder_of(to);
        Ok(())
    }

    pub fn remove(&self, path: &VaultPath) -> Result<()> {
        self.0.remove_file(path).map_err(failed("remove", path))?;
        self.sync_folder_of(path);
        Ok(())
    }

    /// Those that hold something by now stay.
    pub fn remove_empty(&self, folders: &[VaultPath]) {
        folders.iter().for_each(|folder| drop(self.0.remove_dir(folder)));
    }

    /// Windows and some network drives cannot sync a folder, and the change is made either way.
    fn sync_folder_of(&self, path: &VaultPath) {
        drop(self.0.open(path.parent()).and_then(|folder| folder.sync_all()));
    }
}

fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// A full disk or a missing permission is something to tell the user, so it is not an internal error.
fn failed<'a>(verb: &'a str, path: &'a VaultPath) -> impl FnOnce(io::Error) -> Error + 'a {
    move |cause| {
        let code = if cause.kind() == ErrorKind::StorageFull { Code::Unavailable } else { Code::Conflict };
        Error::new(code, format!("Could not {verb} {path}: {cause}."))
    }
}

/// It follows from the file's name, so that it can be found after a crash.
fn temporary_for(path: &VaultPath) -> VaultPath {
    path.parent().join(&format!(".salver-{:.16}.tmp", ids::digest(path.name())))
}
