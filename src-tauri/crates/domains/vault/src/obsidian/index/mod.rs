//! What is known of a vault without reading it again. It lives in memory, and follows the disk.

mod catalogue;
mod file;
mod postings;
mod query;
mod search;
mod watch;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};
use salver_core::Result;

use self::catalogue::Catalogue;
pub use self::file::{File, text_of};
pub use self::query::Query;
pub use self::search::{Found, Scope};
use self::watch::Watch;
pub use self::words::fold_text;
use super::files::{VaultPath, View};

/// One index for each root that has been used.
#[derive(Clone, Default)]
pub struct Indexes {
    by_root: Arc<Mutex<HashMap<PathBuf, Arc<Index>>>>,
    /// This is notified when the system reports a change in any indexed vault.
    pub stirred: Arc<tokio::sync::Notify>,
}

impl Indexes {
    /// The first call for a root starts building its index in the background.
    pub fn of(&self, view: &View) -> Result<Arc<Index>> {
        let mut indexes = self.by_root.lock();
        if let Some(index) = indexes.get(view.root()) {
            return Ok(index.clone());
        }
        let index = Arc::new(Index { watch: Watch::telling(self.stirred.clone()), ..Index::default() });
        index.in_background(view, |index, view| index.current(view).map(drop))?;
        indexes.insert(view.root().to_owned(), index.clone());
        Ok(index)
    }

    /// Marks a path that Salver itself wrote, so that the change shows before the system reports it. Roots may nest.
    pub fn touched(&self, place: &std::path::Path) {
        for (root, index) in self.by_root.lock().iter() {
            index.watch.mark(VaultPath::under(root, place));
        }
    }

    /// Frees the indexes of vaults that are no longer set up.
    pub fn keep_only(&self, roots: &[PathBuf]) {
        self.by_root.lock().retain(|root, _| roots.contains(root));
    }
}

#[derive(Default)]
pub struct Index {
    catalogue: Mutex<Catalogue>,
    watch: Watch,
    is_built: AtomicBool,
}

impl Index {
    /// Every file as `view` shows it, by path. Waits for the index to be built.
    pub fn files(self: &Arc<Self>, view: &View) -> Result<Vec<Arc<File>>> {
        let mut files: Vec<_> = self.current(view)?.files().cloned().collect();
        for (path, _) in view.planned_files().filter(|(path, _)| !path.is_hidden()) {
            files.retain(|file| file.entry.path != path);
            files.extend(view.entry(&path)?.map(|entry| Arc::new(File::read(view, entry).0)));
        }
        if view.planned_files().next().is_some() {
            files.sort_by(|a, b| a.entry.path.cmp(&b.entry.path));
        }
        Ok(files)
    }

    /// As [`Index::files`], but trusting no watcher: for a change that must miss no file.
    pub fn files_rechecked(self: &Arc<Self>, view: &View) -> Result<Vec<Arc<File>>> {
        self.watch.mark_all();
        self.files(view)
    }

    /// The notes and folders that [`Index::files`] knows nothing about, because they cannot be read.
    pub fn unread(self: &Arc<Self>, view: &View) -> Result<Vec<VaultPath>> {
        Ok(self.current(view)?.unread.iter().cloned().collect())
    }

    fn current(self: &Arc<Self>, view: &View) -> Result<MutexGuard<'_, Catalogue>> {
        let mut catalogue = self.catalogue.lock();
        let news = self.watch.take(view.root());
        if !news.is_empty() {
            let update = view.without_plans().and_then(|disk| catalogue.update(&disk, &news));
            update.inspect_err(|_| self.watch.mark_all())?;
        }
        self.is_built.store(true, Ordering::Release);
        if self.watch.is_audit_due() {
            self.in_background(view, Self::audit)?;
        }
        Ok(catalogue)
    }

    /// Compares the index with the disk, because watchers lose events and network drives send none. The walk holds no
    /// lock, so that it delays no search.
    fn audit(self: &Arc<Self>, view: &View) -> Result<()> {
        let on_disk = view.walk_noting_gaps(&VaultPath::default())?;
        let catalogue = self.catalogue.lock();
        let mut differing = catalogue.differences(&VaultPath::default(), &on_disk.files);
        differing.extend(catalogue.unread.iter().cloned().chain(on_disk.unlisted));
        drop(catalogue);
        differing.into_iter().for_each(|path| self.watch.mark(Some(path)));
        Ok(())
    }

    fn in_background(self: &Arc<Self>, view: &View, work: fn(&Arc<Self>, &View) -> Result<()>) -> Result<()> {
        let (index, view) = (self.clone(), view.without_plans()?);
        let run = move || work(&index, &view).unwrap_or_else(|error| tracing::warn!("indexing failed: {error}"));
        Ok(std::thread::Builder::new().name("salver-index".into()).spawn(run).map(drop)?)
    }
}
