//! A vault as one call sees it: the files on disk, overlaid with whatever earlier plans would leave there.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use cap_std::fs::{DirEntry, Metadata};
use salver_core::home::Home;
use salver_core::tool::{Contents, Overlay};
use salver_core::trust::Quotes;
use salver_core::{Code, Error, Result};
use salver_disk::Held;
use unicode_normalization::UnicodeNormalization;

use super::disk::Disk;
use super::{VaultPath, fold};
use crate::guard::{Guard, other_spelling};
use crate::{planned, presence};

/// A larger file can be listed and moved, but is never held in memory.
pub(super) const LARGEST_READ: u64 = 64 << 20;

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
}

/// The files at any depth below a folder.
#[derive(Default)]
pub struct Walk {
    pub files: Vec<Entry>,
    /// The folders further down that cannot be listed. They may hold more.
    pub unlisted: Vec<VaultPath>,
}

/// Every method blocks.
#[derive(Clone)]
pub struct View {
    root: Arc<Path>,
    home: Home,
    agents: PathBuf,
    pub(super) disk: Disk,
    pub(super) overlay: Overlay,
    /// What the call shows of the vault, in its answer or its error.
    pub quotes: Quotes,
    private: Arc<Guard>,
    read_only: Arc<OnceLock<Guard>>,
}

impl View {
    /// `root` is a real path.
    pub fn open(root: PathBuf, home: Home, agents: PathBuf, overlay: Overlay) -> Result<Self> {
        let (disk, private) = (Disk::open(&root)?, Arc::new(Guard::private(&root, &home)));
        presence::ensure(&home, &root)?;
        let (quotes, read_only) = (Quotes::default(), Arc::default());
        Ok(Self { root: disk.root(), home, agents, disk, overlay, quotes, private, read_only })
    }

    pub fn quoting(self, quotes: Quotes) -> Self {
        Self { quotes, ..self }
    }

    /// Records a name that the caller is shown and has not typed. It may be outside text, since a chain may have chosen
    /// it after reading some.
    pub fn quote_name(&self, path: &VaultPath) {
        self.quotes.path(path.as_str());
    }

    /// Returns a view of the disk as it is, without the overlay.
    pub fn without_plans(&self) -> Result<Self> {
        Self::open(self.root.to_path_buf(), self.home.clone(), self.agents.clone(), Overlay::default())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a typed path leads, whether or not something is there. A name that differs from an existing one only by
    /// case or composition is that one, and symlinks are followed as long as they stay inside.
    pub fn locate(&self, typed: &str) -> Result<VaultPath> {
        let wanted = VaultPath::parse(typed, &self.root)?;
        self.private.check(&wanted, "open")?;
        let mut path = VaultPath::default();
        for name in wanted.names() {
            path = self.spelling(&path, name)?;
            if self.disk.metadata(&path)?.is_some_and(|found| found.is_symlink()) {
                let target = self.root.join(&path).canonicalize().ok();
                path = target.and_then(|target| VaultPath::under(&self.root, &target)).ok_or_else(|| {
                    Error::invalid(format!("{path} is a symbolic link that leads outside the vault, or nowhere."))
                })?;
                self.quote_name(&path);
            }
        }
        self.private.check(&path, "open")?;
        Ok(path)
    }

    /// As [`View::locate`], for a file that is to be moved: moving what a link points at would break the link.
    pub fn locate_unlinked(&self, typed: &str) -> Result<VaultPath> {
        let wanted = VaultPath::parse(typed, &self.root)?;
        let (path, folder) = (self.locate(wanted.as_str())?, self.locate(wanted.parent().as_str())?);
        if wanted.is_root() || self.spelling(&folder, wanted.name())? == path {
            return Ok(path);
        }
        Err(Error::conflict(format!("{wanted} is a symbolic link to {path}, so it cannot be moved or deleted.")))
    }

    fn spelling(&self, folder: &VaultPath, name: &str) -> Result<VaultPath> {
        // Elsewhere the file system would find the name in any case, without telling how it is spelled.
        let typed = folder.join(name);
        if cfg!(target_os = "linux") && self.kind(&typed)?.is_some() {
            return Ok(typed);
        }
        let (folded, composed) = (fold(name), name.nfc().collect::<String>());
        let on_disk = self.disk.entries(folder)?.into_iter().map(|(name, _)| folder.join(&name));
        let mut alike: Vec<_> = on_disk.filter(|path| self.planned(path).is_none()).collect();
        alike.extend(self.planned_in(folder).into_iter().map(|entry| entry.path));
        alike.retain(|path| fold(path.name()) == folded);
        alike.sort();
        alike.dedup();
        let exact = alike.iter().find(|path| path.name() == name);
        match (exact.or(alike.iter().find(|path| path.name().nfc().eq(composed.chars()))), alike.as_slice()) {
            (Some(path), _) | (None, [path]) => Ok(path.clone()),
            // The file system answers to a name that its listing lacks, so the guard cannot tell what is meant.
            (None, []) if self.planned(&typed).is_none() && self.disk.metadata(&typed)?.is_some() => {
                if self.disk.is_listed(&typed)? { Ok(typed) } else { Err(other_spelling(&typed)) }
            }
            (None, []) => Ok(folder.join(&composed)),
            (None, several) => {
                let several = several.iter().map(VaultPath::as_str).collect::<Vec<_>>().join(" or ");
                Err(Error::invalid(format!("{typed} could be {several}. Spell it as one of them.")))
            }
        }
    }

    pub fn kind(&self, path: &VaultPath) -> Result<Option<Kind>> {
        Ok(self.entry(path)?.map(|entry| entry.kind))
    }

    /// Returns `None` for what is missing, and for what is neither a file nor a folder.
    pub fn entry(&self, path: &VaultPath) -> Result<Option<Entry>> {
        Ok(match self.planned(path) {
            Some(contents) => contents.as_ref().map(|bytes| Entry::planned(path.clone(), Kind::File, bytes.len())),
            None => match self.disk.metadata(path)? {
                Some(metadata) => Entry::found(path.clone(), &metadata),
                None => (!self.planned_in(path).is_empty()).then(|| Entry::planned(path.clone(), Kind::Folder, 0)),
            },
        })
    }

    pub fn read(&self, path: &VaultPath) -> Result<Contents> {
        if let Some(contents) = self.planned(path) {
            return Ok(contents.clone());
        }
        Ok(if self.is_file_to_read(path)? { self.disk.read(path)?.map(Into::into) } else { None })
    }

    /// A file on the disk, for replacing it.
    pub(super) fn hold(&self, path: &VaultPath) -> Result<Option<Held>> {
        if self.is_file_to_read(path)? { self.disk.hold(path) } else { Ok(None) }
    }

    /// Returns false if nothing is at the path, and an error if something other than a readable file is.
    fn is_file_to_read(&self, path: &VaultPath) -> Result<bool> {
        match self.disk.metadata(path)? {
            None => Ok(false),
            Some(found) if found.is_dir() => Err(Error::invalid(format!("{path}/ is a folder. Name a file in it."))),
            Some(found) if !found.is_file() => Err(Error::invalid(format!("{path} is not an ordinary file."))),
            Some(found) if found.len() > LARGEST_READ => {
                Err(Error::new(Code::TooLarge, format!("{path} is larger than {} MiB.", LARGEST_READ >> 20)))
            }
            Some(_) => Ok(true),
        }
    }

    /// Returns the text exactly as stored, byte order mark and line endings included, or `None` if the file does not
    /// exist.
    pub fn text(&self, path: &VaultPath) -> Result<Option<String>> {
        self.read(path)?.map(|bytes| as_text(path, &bytes).map(str::to_owned)).transpose()
    }

    /// What Obsidian shows directly in a folder, by name. A symlink's target is listed where it really is.
    pub fn list(&self, folder: &VaultPath) -> Result<Vec<Entry>> {
        let on_disk = self.disk.entries(folder)?.into_iter();
        let on_disk = on_disk.filter_map(|(name, entry)| Entry::listed(folder.join(&name), &entry));
        let mut entries: Vec<_> = on_disk.filter(|entry| self.planned(&entry.path).is_none()).collect();
        entries.extend(self.planned_in(folder));
        entries.retain(|entry| !entry.path.name().starts_with('.') && !self.is_private(&entry.path));
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);
        Ok(entries)
    }

    /// The files at any depth below a folder. A folder further down that cannot be listed is passed over.
    pub fn walk(&self, folder: &VaultPath) -> Result<Vec<Entry>> {
        Ok(self.walk_noting_gaps(folder)?.files)
    }

    pub fn walk_noting_gaps(&self, folder: &VaultPath) -> Result<Walk> {
        let mut walk = Walk::default();
        self.walk_into(folder, &mut walk).map(|()| walk)
    }

    fn walk_into(&self, folder: &VaultPath, walk: &mut Walk) -> Result<()> {
        for entry in self.list(folder)? {
            match entry.kind {
                Kind::File => walk.files.push(entry),
                Kind::Folder => self.walk_into(&entry.path, walk).unwrap_or_else(|_| walk.unlisted.push(entry.path)),
            }
        }
        Ok(())
    }

    pub fn is_private(&self, path: &VaultPath) -> bool {
        self.private.reason(path).is_some()
    }

    pub fn ensure_writable(&self, path: &VaultPath) -> Result<()> {
        self.private.check(path, "change")?;
        self.read_only.get_or_init(|| Guard::read_only(&self.root, &self.home, &self.agents)).check(path, "change")
    }

    /// The files that earlier plans would write or remove. Empty in an ordinary call.
    pub fn planned_files(&self) -> impl Iterator<Item = (VaultPath, &Contents)> {
        planned::files(&self.root, &self.overlay)
    }

    pub fn key(&self, path: &VaultPath) -> String {
        planned::key(&self.root, path)
    }

    pub(super) fn planned(&self, path: &VaultPath) -> Option<&Contents> {
        self.overlay.iter().next().and_then(|_| self.overlay.get(&self.key(path)))
    }

    fn planned_in(&self, folder: &VaultPath) -> Vec<Entry> {
        let entry = |(path, contents): (VaultPath, &Contents)| {
            let size = contents.as_ref()?.len();
            Some(match path.below(folder)?.split_once('/') {
                Some((name, _)) => Entry::planned(folder.join(name), Kind::Folder, 0),
                None => Entry::planned(path.clone(), Kind::File, size),
            })
        };
        self.planned_files().filter_map(entry).collect()
    }
}

pub(super) fn as_text<'a>(path: &VaultPath, bytes: &'a [u8]) -> Result<&'a str> {
    let not_text = |_| Error::invalid(format!("{path} is not UTF-8 text, so it cannot be read or edited as text."));
    str::from_utf8(bytes).map_err(not_text)
}

impl Entry {
    /// An entry whose metadata cannot be read is still listed. Reading it will then report what is wrong.
    fn listed(path: VaultPath, entry: &DirEntry) -> Option<Self> {
        match entry.metadata() {
            Ok(metadata) => Self::found(path, &metadata),
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(_) => {
                let kind = if entry.file_type().ok()?.is_dir() { Kind::Folder } else { Kind::File };
                Some(Self { path, kind, size: 0, modified: SystemTime::UNIX_EPOCH })
            }
        }
    }

    fn found(path: VaultPath, metadata: &Metadata) -> Option<Self> {
        let kind = if metadata.is_dir() { Kind::Folder } else { metadata.is_file().then_some(Kind::File)? };
        let modified = metadata.modified().map_or(SystemTime::UNIX_EPOCH, cap_std::time::SystemTime::into_std);
        Some(Self { path, kind, size: metadata.len(), modified })
    }

    fn planned(path: VaultPath, kind: Kind, size: usize) -> Self {
        Self { path, kind, size: size as u64, modified: SystemTime::now() }
    }
}
