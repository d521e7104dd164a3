//! A folder, reached through a handle that no path can leave even if a symlink appears meanwhile.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata, OpenOptions};

use crate::held::{Held, Stamp, Text, patiently, read_all, read_whole};
use crate::place::outside_a_swap;
use crate::system;

/// Takes a person's save, the text that it was based on and the current text. Returns one text with both changes.
pub type Merge = fn(&str, &str, &str) -> Option<String>;

/// An open folder. Every path that its methods take is relative to it.
#[derive(Clone)]
pub struct Folder {
    pub dir: Arc<Dir>,
    pub root: Arc<Path>,
    pub(crate) merge: Merge,
    pub(crate) is_private: bool,
}

impl Folder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let dir = Arc::new(Dir::open_ambient_dir(root, cap_std::ambient_authority())?);
        Ok(Self { dir, root: root.into(), merge: |_, _, _| None, is_private: false })
    }

    /// Sets how a save that arrives just after a replacement is merged with Salver's change. By default the save wins,
    /// and Salver's text is kept in a file beside it.
    pub fn merging(self, merge: Merge) -> Self {
        Self { merge, ..self }
    }

    /// New files are for their owner only.
    pub(crate) fn private(self) -> Self {
        Self { is_private: true, ..self }
    }

    /// For a symlink, this returns the metadata of the link itself and not of its target.
    pub fn metadata(&self, path: &Path) -> io::Result<Option<Metadata>> {
        outside_a_swap(|| optional(self.dir.symlink_metadata(path)))
    }

    /// Waits for the end of a save that is under way. A file that a program just keeps open is read as it is.
    pub fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = outside_a_swap(|| optional(self.open_file(path)))? else { return Ok(None) };
        let whole = if Stamp::of(&file)?.is_recent() { patiently(|| read_whole(&file))? } else { None };
        whole.map_or_else(|| read_all(&file), |(_, bytes)| Ok(bytes)).map(Some)
    }

    /// As [`Folder::read`], for a file that is about to be replaced. It fails with `ResourceBusy` if a program keeps
    /// the file open for writing, because that program's later writes would be lost.
    pub fn hold(&self, path: &Path) -> io::Result<Option<Held>> {
        outside_a_swap(|| optional(self.open_file(path)))?.map(Held::of).transpose()
    }

    /// Renames without overwriting. Use it only for a name that nobody else is about to take, because on some drives
    /// the check and the rename are two steps.
    pub(crate) fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        if system::rename_new(self, from, to)? {
            return Ok(());
        }
        match self.dir.symlink_metadata(to) {
            Ok(_) => Err(ErrorKind::AlreadyExists.into()),
            Err(_) => self.dir.rename(from, &self.dir, to),
        }
    }

    /// Windows and some network drives cannot sync a folder, and the change is made either way.
    pub fn sync_folder_of(&self, path: &Path) {
        drop(self.dir.open(parent(path)).and_then(|folder| folder.sync_all()));
    }

    pub(crate) fn open_file(&self, path: &Path) -> io::Result<File> {
        Ok(self.dir.open(path)?.into_std())
    }

    /// Fails with `AlreadyExists` in place of overwriting. The file is opened for appending, so that nothing which
    /// another program writes to it meanwhile is overwritten either.
    pub(crate) fn create_new(&self, path: &Path, is_private: bool) -> io::Result<File> {
        let mut options = OpenOptions::new();
        if is_private {
            #[cfg(unix)]
            cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        Ok(self.dir.open_with(path, options.write(true).append(cfg!(unix)).create_new(true))?.into_std())
    }

    /// Whether the file contains exactly `text`. This is also false while a program has the file open for writing.
    pub(crate) fn holds(&self, path: &Path, text: &Text) -> bool {
        let Ok(file) = self.open_file(path) else { return false };
        system::has_writer(&file) != Some(true) && read_all(&file).is_ok_and(|bytes| *bytes == *text.bytes)
    }

    pub(crate) fn discard(&self, spare: &Path) {
        let _ = self.dir.remove_file(spare);
    }
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Turns the error that a path does not exist into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}
