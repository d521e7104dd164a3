//! An index's work in the background. Each job is started by a use of the index, so an idle vault costs nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use salver_core::Result;
use salver_documents::document::is_document;

use super::Index;
use super::catalogue::{Catalogue, Gap};
use super::update::Differences;
use crate::obsidian::files::{Entry, VaultPath, View};

const AUDIT_EVERY: Duration = Duration::from_secs(10);
/// A large vault is audited less often, so that audits take the same small share of a core.
const AUDIT_PAUSE_PER_FILE: Duration = Duration::from_millis(2);
/// Changes that are not saved are only read again at the next start. So the index is saved once there are this many,
/// and one more for each hundred files, or else after an hour.
const MOST_UNSAVED: usize = 200;
const SAVE_EVERY: Duration = Duration::from_secs(3600);
/// A save waits, so that it does not delay the answer that set it off.
const SAVE_DELAY: Duration = Duration::from_secs(2);
/// So does returning freed memory.
const RETURN_DELAY: Duration = Duration::from_millis(300);
/// If copying the notes fails, as on a full disk, not every search tries it again.
const BETWEEN_COPYINGS: Duration = Duration::from_secs(600);
/// A smaller vault's upkeep leaves too little memory behind to be worth returning.
const LARGE_VAULT: usize = 5000;

pub(super) struct Upkeep {
    audited_at: Mutex<Instant>,
    /// This is `None` if a save is due whenever it was last done.
    saved_at: Mutex<Option<Instant>>,
    copied_at: Mutex<Option<Instant>>,
    is_saving: AtomicBool,
    is_extracting: AtomicBool,
    /// The vault has been removed.
    has_ended: AtomicBool,
}

impl Default for Upkeep {
    fn default() -> Self {
        Self {
            audited_at: Mutex::new(Instant::now()),
            saved_at: Mutex::default(),
            copied_at: Mutex::default(),
            is_saving: AtomicBool::new(false),
            is_extracting: AtomicBool::new(false),
            has_ended: AtomicBool::new(false),
        }
    }
}

impl Upkeep {
    pub fn end(&self) {
        self.has_ended.store(true, Ordering::SeqCst);
    }

    fn is_audit_due(&self, files: usize) -> bool {
        let mut audited_at = self.audited_at.lock();
        let is_due = audited_at.elapsed() > AUDIT_EVERY.max(AUDIT_PAUSE_PER_FILE * files as u32);
        if is_due {
            *audited_at = Instant::now();
        }
        is_due
    }

    fn is_save_due(&self, Catalogue { unpacked, numbers, .. }: &Catalogue) -> bool {
        let is_old = self.saved_at.lock().is_none_or(|at| at.elapsed() > SAVE_EVERY);
        *unpacked > if is_old { 0 } else { MOST_UNSAVED + numbers.len() / 100 }
    }
}

impl Index {
    pub(super) fn start_upkeep(self: &Arc<Self>, catalogue: &Catalogue, view: &View) -> Result<()> {
        let upkeep = &self.upkeep;
        if upkeep.is_audit_due(catalogue.numbers.len()) {
            self.in_background(view, Self::audit)?;
        }
        if upkeep.is_save_due(catalogue) && !upkeep.is_saving.swap(true, Ordering::SeqCst) {
            let started = self.in_background(view, Self::save_soon);
            started.inspect_err(|_| upkeep.is_saving.store(false, Ordering::SeqCst))?;
        }
        if next_waiting(catalogue).is_some() && !upkeep.is_extracting.swap(true, Ordering::SeqCst) {
            let started = self.in_background(view, |index, view| {
                let outcome = index.extract_documents(view);
                index.upkeep.is_extracting.store(false, Ordering::SeqCst);
                outcome
            });
            started.inspect_err(|_| upkeep.is_extracting.store(false, Ordering::SeqCst))?;
        }
        Ok(())
    }

    pub(super) fn in_background(
        self: &Arc<Self>,
        view: &View,
        work: fn(&Arc<Self>, &View) -> Result<()>,
    ) -> Result<()> {
        let (index, view) = (self.clone(), view.without_plans()?);
        let run = move || {
            work(&index, &view).unwrap_or_else(|error| tracing::warn!("indexing failed: {error}"));
            // Each job has a new thread, and glibc keeps what a thread has freed, so the process would grow job by job.
            let files = index.catalogue.lock().as_ref().map_or(0, |catalogue| catalogue.numbers.len());
            if files >= LARGE_VAULT {
                std::thread::sleep(RETURN_DELAY);
                salver_embedding::return_freed_memory();
            }
        };
        Ok(std::thread::Builder::new().name("salver-index".into()).spawn(run).map(drop)?)
    }

    /// If much had to be read, this saves at once: that adds little, and Salver may be stopped after its first answer.
    pub(super) fn save_after_opening(&self, catalogue: &mut Catalogue) {
        if catalogue.unpacked > catalogue.numbers.len() / 4 {
            catalogue.pack();
            self.save(catalogue);
        }
        *self.upkeep.saved_at.lock() = (catalogue.unpacked == 0).then(Instant::now);
        *self.upkeep.audited_at.lock() = Instant::now();
    }

    /// For a search that had to open very many notes, so that later ones need not.
    pub(super) fn copy_soon(self: &Arc<Self>, view: &View) {
        let mut copied_at = self.upkeep.copied_at.lock();
        if copied_at.is_none_or(|at| at.elapsed() > BETWEEN_COPYINGS) {
            *copied_at = self.in_background(view, Self::copy).ok().map(|()| Instant::now());
        }
    }

    pub(super) fn copy(self: &Arc<Self>, view: &View) -> Result<()> {
        let outcome = self.copies.write(view, &*self.on_disk(view)?);
        // A note may have been deleted, and the index saved, in the meantime.
        self.copies.keep_only(&*self.on_disk(view)?);
        self.tidy_if_ended();
        Ok(outcome?)
    }

    fn save_soon(self: &Arc<Self>, _: &View) -> Result<()> {
        std::thread::sleep(SAVE_DELAY);
        let packed = self.catalogue.lock().as_mut().map(|catalogue| {
            Arc::make_mut(catalogue).pack();
            catalogue.clone()
        });
        packed.inspect(|catalogue| self.save(catalogue));
        *self.upkeep.saved_at.lock() = Some(Instant::now());
        self.upkeep.is_saving.store(false, Ordering::SeqCst);
        Ok(())
    }

    /// A full disk must not stop searches, so a failure only costs time at the next start.
    fn save(&self, catalogue: &Catalogue) {
        if self.has_ended() {
            return;
        }
        if let Err(cause) = catalogue.save(&self.saved_file()) {
            tracing::warn!("the vault's index could not be saved: {cause}");
        }
        let entries = catalogue.files().map(|file| &file.entry);
        self.documents.keep_only(entries.filter(|entry| !entry.path.is_note() && is_document(entry.path.name())));
        self.copies.keep_only(catalogue);
        self.tidy_if_ended();
    }

    fn extract_documents(self: &Arc<Self>, view: &View) -> Result<()> {
        while !self.has_ended() {
            let Some(entry) = next_waiting(&*self.on_disk(view)?).cloned() else { break };
            self.documents.extract(view, &entry);
            self.watch.mark(Some(entry.path));
            self.tidy_if_ended();
        }
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.upkeep.has_ended.load(Ordering::SeqCst)
    }

    /// The vault may have been removed while a file of it was being written.
    fn tidy_if_ended(&self) {
        if self.has_ended() {
            let _ = std::fs::remove_dir_all(&self.folder);
        }
    }

    /// Compares the index with the disk, because watchers lose events and network drives send none. The walk holds no
    /// lock, so that it delays no search.
    fn audit(self: &Arc<Self>, view: &View) -> Result<()> {
        let root = VaultPath::default();
        let on_disk = view.walk_noting_gaps(&root)?;
        let Some(catalogue) = self.catalogue.lock().clone() else { return Ok(()) };
        let Differences { stale, gone } = Differences::between(&catalogue, &root, on_disk.files);
        let differing = stale.into_iter().map(|entry| entry.path).chain(gone).chain(on_disk.unlisted);
        let unnoticed: Vec<_> = differing.filter(|path| !catalogue.gaps.contains_key(path)).collect();
        unnoticed.iter().chain(catalogue.gaps.keys()).for_each(|path| self.watch.mark(Some(path.clone())));
        if !unnoticed.is_empty() {
            self.watch.stir();
        }
        Ok(())
    }
}

fn next_waiting(catalogue: &Catalogue) -> Option<&Entry> {
    let (path, _) = catalogue.gaps.iter().find(|(_, gap)| **gap == Gap::DocumentWaiting)?;
    Some(&catalogue.file(path)?.entry)
}
