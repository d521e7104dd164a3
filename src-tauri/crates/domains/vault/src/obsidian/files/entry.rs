//! A file or a folder, as a listing shows it.

use std::io::ErrorKind;
use std::time::SystemTime;

use cap_std::fs::{DirEntry, Metadata};

use super::VaultPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub path: VaultPath,
    pub kind: Kind,
    pub size: u64,
    pub modified: SystemTime,
    /// When its inode last changed, in nanoseconds, or 0 where the system does not say. No program can set this back,
    /// so it shows an edit that has kept the size and the time.
    pub changed: i64,
}

/// The files at any depth below a folder.
#[derive(Default)]
pub struct Walk {
    pub files: Vec<Entry>,
    /// The folders further down that cannot be listed, and the symlinks that leave the vault. They may hold more.
    pub unlisted: Vec<VaultPath>,
}

impl Entry {
    /// An entry whose metadata cannot be read is still listed. Reading it will then report what is wrong.
    pub(super) fn listed(path: VaultPath, entry: &DirEntry) -> Option<Self> {
        match entry.metadata() {
            Ok(metadata) => Self::found(path, &metadata),
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(_) => {
                let kind = if entry.file_type().ok()?.is_dir() { Kind::Folder } else { Kind::File };
                Some(Self { path, kind, size: 0, modified: SystemTime::UNIX_EPOCH, changed: 0 })
            }
        }
    }

    pub(super) fn found(path: VaultPath, metadata: &Metadata) -> Option<Self> {
        let kind = if metadata.is_dir() { Kind::Folder } else { metadata.is_file().then_some(Kind::File)? };
        let modified = metadata.modified().map_or(SystemTime::UNIX_EPOCH, cap_std::time::SystemTime::into_std);
        #[cfg(unix)]
        let changed = {
            use cap_std::fs::MetadataExt;
            metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = 0;
        Some(Self { path, kind, size: metadata.len(), modified, changed })
    }

    pub(super) fn planned(path: VaultPath, kind: Kind, size: usize) -> Self {
        Self { path, kind, size: size as u64, modified: SystemTime::now(), changed: 0 }
    }
}
