//! A vault as one call sees it: the files on disk, overlaid with whatever earlier plans would leave there.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use salver_core::home::Home;
use salver_core::tool::{Contents, Overlay};
use salver_core::trust::Quotes;
use salver_core::{Code, Error, Result, Services};
use salver_disk::Held;
use unicode_normalization::UnicodeNormalization;

use super::disk::Disk;
use super::{Entry, Kind, VaultPath, Walk, fold};
use crate::guard::{Guard, other_spelling};
use crate::{planned, presence};

/// A larger file can be listed and moved, but is never held in memory.
pub(super) const LARGEST_READ: u64 = 64 << 20;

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
    pub fn open(root: PathBuf, services: &Services, overlay: Overlay) -> Result<Self> {
        let secret_files = services.secrets.referenced_files();
        Self::guarding(root, services.home.clone(), services.agents_folder(), &secret_files, overlay)
    }

    pub fn guarding(
        root: PathBuf,
        home: Home,
        agents: PathBuf,
        secret_files: &[PathBuf],
        overlay: Overlay,
    ) -> Result<Self> {
        let (disk, private) = (Disk::open(&root)?, Arc::new(Guard::private(&root, &home, secret_files)));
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
        Ok(Self { overlay: Overlay::default(), quotes: Quotes::default(), ..self.clone() })
    }

    pub fn home(&self) -> &Home {
        &self.home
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
                path = self.follow(&path)?;
                self.quote_name(&path);
            }
        }
        self.private.check(&path, "open")?;
        Ok(path)
    }

    fn follow(&self, link: &VaultPath) -> Result<VaultPath> {
        let target = self.root.join(link).canonicalize().ok();
        target.and_then(|target| VaultPath::under(&self.root, &target)).ok_or_else(|| {
            Error::invalid(format!("{link} is a symbolic link that leads outside the vault, or nowhere."))
        })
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
        let mut alike: Vec<_> = on_disk.filter(|path| self.is_unplanned(path)).collect();
        alike.extend(self.planned_in(folder).into_iter().map(|entry| entry.path));
        alike.retain(|path| fold(path.name()) == folded);
        alike.sort();
        alike.dedup();
        let exact = alike.iter().find(|path| path.name() == name);
        match (exact.or(alike.iter().find(|path| path.name().nfc().eq(composed.chars()))), alike.as_slice()) {
            (Some(path), _) | (None, [path]) => Ok(path.clone()),
            // The file system answers to a name that its listing lacks, so the guard cannot tell what is meant.
            (None, []) if self.is_unplanned(&typed) && self.disk.metadata(&typed)?.is_some() => {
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

    /// Returns `None` for what is missing, and for what is neither a file nor a folder. A symlink that leaves the vault
    /// is an error, since it hides what Obsidian shows.
    pub fn entry(&self, path: &VaultPath) -> Result<Option<Entry>> {
        Ok(match self.planned(path) {
            Some(contents) => contents.as_ref().map(|bytes| Entry::planned(path.clone(), Kind::File, bytes.len())),
            None if self.planned_folder(path) == Some(true) => Some(Entry::planned(path.clone(), Kind::Folder, 0)),
            None => match self.disk.metadata(path)?.filter(|_| self.planned_folder(path).is_none()) {
                Some(metadata) if metadata.is_symlink() => self.follow(path).map(|_| None)?,
                Some(metadata) => Entry::found(path.clone(), &metadata),
                None => (!self.planned_in(path).is_empty()).then(|| Entry::planned(path.clone(), Kind::Folder, 0)),
            },
        })
    }

    /// When a file was created, if its drive records that.
    pub fn created(&self, path: &VaultPath) -> Result<Option<std::time::SystemTime>> {
        Ok(self.disk.metadata(path)?.and_then(|found| found.created().ok()).map(cap_std::time::SystemTime::into_std))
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
        let (mut entries, _) = self.list_all(folder)?;
        entries.retain(|entry| self.is_shown(&entry.path));
        Ok(entries)
    }

    /// The files and folders directly in a folder, hidden ones too, and then what is neither, such as symlinks.
    pub(super) fn list_all(&self, folder: &VaultPath) -> Result<(Vec<Entry>, Vec<VaultPath>)> {
        let (mut entries, mut others) = (Vec::new(), Vec::new());
        for (name, found) in self.disk.entries(folder)? {
            let path = folder.join(&name);
            match self.is_unplanned(&path).then(|| Entry::listed(path, &found)) {
                Some(Some(entry)) => entries.push(entry),
                Some(None) => others.push(folder.join(&name)),
                None => {}
            }
        }
        entries.extend(self.planned_in(folder));
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);
        others.sort();
        Ok((entries, others))
    }

    fn is_shown(&self, path: &VaultPath) -> bool {
        !path.name().starts_with('.') && !self.is_private(path)
    }

    /// The files at any depth below a folder. A folder further down that cannot be listed is passed over.
    pub fn walk(&self, folder: &VaultPath) -> Result<Vec<Entry>> {
        Ok(self.walk_noting_gaps(folder)?.files)
    }

    pub fn walk_noting_gaps(&self, folder: &VaultPath) -> Result<Walk> {
        let mut walk = Walk::default();
        self.walk_into(folder, &mut walk).map(|()| walk)
    }

    /// As [`View::list`], and the symlinks in the folder that leave the vault.
    pub fn list_noting_gaps(&self, folder: &VaultPath) -> Result<(Vec<Entry>, Vec<VaultPath>)> {
        let (mut entries, mut others) = self.list_all(folder)?;
        entries.retain(|entry| self.is_shown(&entry.path));
        others.retain(|path| self.is_shown(path) && self.entry(path).is_err());
        Ok((entries, others))
    }

    fn walk_into(&self, folder: &VaultPath, walk: &mut Walk) -> Result<()> {
        let (entries, closed) = self.list_noting_gaps(folder)?;
        walk.unlisted.extend(closed);
        for entry in entries {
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
        self.read_only().check(path, "change")
    }

    /// Refuses a folder in which some place is guarded.
    pub(super) fn ensure_writable_below(&self, folder: &VaultPath) -> Result<()> {
        self.private.check_below(folder)?;
        self.read_only().check_below(folder)
    }

    fn read_only(&self) -> &Guard {
        self.read_only.get_or_init(|| Guard::read_only(&self.root, &self.home, &self.agents))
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

    /// Whether a folder would be there, if an earlier plan moves it there or away.
    pub(super) fn planned_folder(&self, path: &VaultPath) -> Option<bool> {
        self.overlay.iter().next()?;
        self.overlay.get(&planned::folder_key(&self.root, path)).map(Option::is_some)
    }

    fn is_unplanned(&self, path: &VaultPath) -> bool {
        self.planned(path).is_none() && self.planned_folder(path).is_none()
    }

    fn planned_in(&self, folder: &VaultPath) -> Vec<Entry> {
        let entry = |(path, contents): (VaultPath, &Contents)| {
            let size = contents.as_ref()?.len();
            Some(match path.below(folder)?.split_once('/') {
                Some((name, _)) => Entry::planned(folder.join(name), Kind::Folder, 0),
                None => Entry::planned(path.clone(), Kind::File, size),
            })
        };
        let moved_here = planned::folders(&self.root, &self.overlay).filter(|path| path.parent() == *folder);
        let folders = moved_here.map(|path| Entry::planned(path, Kind::Folder, 0));
        self.planned_files().filter_map(entry).chain(folders).collect()
    }
}

pub(super) fn as_text<'a>(path: &VaultPath, bytes: &'a [u8]) -> Result<&'a str> {
    let not_text = |_| Error::invalid(format!("{path} is not UTF-8 text, so it cannot be read or edited as text."));
    str::from_utf8(bytes).map_err(not_text)
}
