//! What is known of a vault without reading it again. It follows the disk, and is kept in `cache/` between starts.

mod catalogue;
mod copies;
mod documents;
mod excluded;
mod file;
mod forgiving;
mod matches;
mod narrow;
mod parallel;
mod pattern;
mod postings;
mod query;
mod rank;
mod saved;
mod search;
mod spelling;
#[cfg(test)]
mod tests;
mod update;
mod upkeep;
mod watch;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use salver_core::Result;
use salver_core::home::Home;
use tokio::sync::Notify;

pub use self::catalogue::Catalogue;
use self::catalogue::Gap;
use self::copies::Copies;
use self::documents::Documents;
pub use self::excluded::Excluded;
use self::excluded::Exclusions;
pub use self::file::{File, text_of};
pub use self::matches::{Line, Matches};
pub use self::query::Query;
pub use self::search::{Body, Found, Hit, Scope};
use self::update::Update;
use self::upkeep::Upkeep;
use self::watch::Watch;
pub use self::words::fold_text;
use super::files::{VaultPath, View};

/// Up to this many files, comparing them all with the disk takes a few milliseconds.
const FEW_FILES: usize = 2000;

/// One index for each root that has been used.
#[derive(Clone, Default)]
pub struct Indexes {
    by_root: Arc<Mutex<HashMap<PathBuf, Arc<Index>>>>,
    /// This is notified when a change is noticed in any indexed vault.
    pub stirred: Arc<Notify>,
}

impl Indexes {
    /// The first call for a root starts loading or building its index in the background.
    pub fn of(&self, view: &View) -> Result<Arc<Index>> {
        let mut indexes = self.by_root.lock();
        if let Some(index) = indexes.get(view.root()) {
            return Ok(index.clone());
        }
        let index = Index::new(view, self.stirred.clone());
        index.in_background(view, |index, view| index.on_disk(view).map(drop))?;
        indexes.insert(view.root().to_owned(), index.clone());
        Ok(index)
    }

    /// Marks a path that Salver itself wrote, so that the change shows before the system reports it. Roots may nest.
    pub fn touched(&self, place: &std::path::Path) {
        for (root, index) in self.by_root.lock().iter() {
            index.watch.mark(VaultPath::under(root, place));
        }
    }

    /// Frees the indexes of vaults that are no longer set up, and deletes what was saved of them.
    pub fn keep_only(&self, home: &Home, roots: &[PathBuf]) {
        let removed: Vec<_> = self.by_root.lock().extract_if(|root, _| !roots.contains(root)).collect();
        removed.iter().for_each(|(_, index)| index.upkeep.end());
        saved::keep_only(home, roots);
    }
}

pub struct Index {
    /// A reader takes a share and lets go of the lock. An update that finds it shared works on a copy.
    catalogue: Mutex<Option<Arc<Catalogue>>>,
    watch: Watch,
    /// Its place in `cache/`.
    folder: PathBuf,
    documents: Documents,
    copies: Copies,
    exclusions: Exclusions,
    upkeep: Upkeep,
}

impl Index {
    fn new(view: &View, stirred: Arc<Notify>) -> Arc<Self> {
        let folder = saved::folder_of(view.home(), view.root());
        Arc::new(Self {
            catalogue: Mutex::default(),
            watch: Watch::telling(stirred),
            documents: Documents::in_folder(folder.join("documents")),
            copies: Copies::in_folder(&folder),
            folder,
            exclusions: Exclusions::default(),
            upkeep: Upkeep::default(),
        })
    }

    /// Every file as `view` shows it, by path. Waits for the index to be built.
    pub fn files(self: &Arc<Self>, view: &View) -> Result<Vec<Arc<File>>> {
        Ok(self.as_seen(view)?.files().cloned().collect())
    }

    /// As [`Index::files`], but trusting no watcher: for a change that must miss no file.
    pub fn files_rechecked(self: &Arc<Self>, view: &View) -> Result<Vec<Arc<File>>> {
        self.watch.mark_all();
        self.files(view)
    }

    /// The notes and folders that [`Index::files`] knows nothing about, because they cannot be read.
    pub fn unread(self: &Arc<Self>, view: &View) -> Result<Vec<VaultPath>> {
        let catalogue = self.on_disk(view)?;
        Ok(catalogue.gaps.iter().filter(|(_, gap)| **gap == Gap::Unread).map(|(path, _)| path.clone()).collect())
    }

    pub fn excluded(&self, view: &View) -> Excluded {
        self.exclusions.current(view)
    }

    /// The files on the disk. The watcher is trusted only where the vault is too large to look through each time.
    pub fn catalogue(self: &Arc<Self>, view: &View) -> Result<Arc<Catalogue>> {
        if self.on_disk(view)?.numbers.len() <= FEW_FILES {
            self.watch.mark_all();
        }
        self.on_disk(view)
    }

    /// With the view's plans.
    fn as_seen(self: &Arc<Self>, view: &View) -> Result<Arc<Catalogue>> {
        let mut catalogue = self.on_disk(view)?;
        if view.planned_files().next().is_some() {
            Update { catalogue: Arc::make_mut(&mut catalogue), view, documents: &self.documents }.foresee()?;
        }
        Ok(catalogue)
    }

    fn on_disk(self: &Arc<Self>, view: &View) -> Result<Arc<Catalogue>> {
        let mut held = self.catalogue.lock();
        let catalogue = match held.take() {
            Some(catalogue) => held.insert(catalogue),
            None => held.insert(Arc::new(self.open(&view.without_plans()?)?)),
        };
        let news = self.watch.take(view.root());
        if !news.is_empty() {
            let follow = |view: View| {
                Update { catalogue: Arc::make_mut(catalogue), view: &view, documents: &self.documents }.follow(&news)
            };
            view.without_plans().and_then(follow).inspect_err(|_| self.watch.mark_all())?;
        }
        self.start_upkeep(catalogue, view)?;
        Ok(catalogue.clone())
    }

    /// Loads what was saved, and reads the files that have changed since.
    fn open(&self, view: &View) -> Result<Catalogue> {
        let (root, saved) = (VaultPath::default(), self.saved_file());
        let (loaded, on_disk) = std::thread::scope(|scope| {
            let loading = std::thread::Builder::new().spawn_scoped(scope, || Catalogue::load(&saved));
            // The watcher starts first, so that it hears of every change that the walk is too early for.
            self.watch.take(view.root());
            let on_disk = update::walk_vault(view);
            (loading.ok().and_then(|loading| loading.join().ok()?), on_disk)
        });
        let mut catalogue = loaded.unwrap_or_default();
        Update { catalogue: &mut catalogue, view, documents: &self.documents }.reconcile(&root, on_disk?);
        self.save_after_opening(&mut catalogue);
        Ok(catalogue)
    }

    fn saved_file(&self) -> PathBuf {
        self.folder.join("index")
    }
}
