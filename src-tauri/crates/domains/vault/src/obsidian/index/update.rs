//! Bringing a catalogue up to date with a vault's files.

use salver_core::Result;
use salver_documents::document::is_document;

use super::catalogue::{Catalogue, Gap};
use super::documents::Documents;
use super::file::Reading;
use super::parallel;
use super::watch::News;
use super::words::fold_text;
use crate::obsidian::files::{Entry, Kind, VaultPath, View, Walk};

/// How much text is read ahead of adding it.
const BATCH_BYTES: u64 = 2 << 20;
const FILES_PER_THREAD: usize = 16;
const FOLDERS_PER_THREAD: usize = 4;

pub(super) struct Update<'a> {
    pub catalogue: &'a mut Catalogue,
    pub view: &'a View,
    pub documents: &'a Documents,
}

/// How the files below a folder differ from what is known of them.
#[derive(Default)]
pub(super) struct Differences {
    /// These are new or changed, or are still to be read.
    pub stale: Vec<Entry>,
    pub gone: Vec<VaultPath>,
}

impl Differences {
    pub fn between(catalogue: &Catalogue, folder: &VaultPath, mut on_disk: Vec<Entry>) -> Self {
        on_disk.sort_by(|a, b| a.path.cmp(&b.path));
        let below = catalogue.numbers.range(folder.join("")..).take_while(|(path, _)| path.below(folder).is_some());
        let (mut known, mut differences) = (below.peekable(), Self::default());
        for entry in on_disk {
            while let Some((path, _)) = known.next_if(|(path, _)| **path < entry.path) {
                differences.gone.push(path.clone());
            }
            let number = known.next_if(|(path, _)| **path == entry.path).map(|(_, number)| *number as usize);
            let file = number.and_then(|number| catalogue.slots[number].as_ref());
            if file.is_none_or(|file| file.entry != entry || file.lacks_text) {
                differences.stale.push(entry);
            }
        }
        differences.gone.extend(known.map(|(path, _)| path.clone()));
        differences
    }
}

/// Walks the whole vault on several cores, level by level. The files come in no order.
pub(super) fn walk_vault(view: &View) -> Result<Walk> {
    let (mut entries, unlisted) = view.list_noting_gaps(&VaultPath::default())?;
    let mut walk = Walk { files: Vec::new(), unlisted };
    while !entries.is_empty() {
        let folders: Vec<_> = entries.extract_if(.., |entry| entry.kind == Kind::Folder).map(|it| it.path).collect();
        walk.files.append(&mut entries);
        let listings = parallel::map(&folders, FOLDERS_PER_THREAD, |folder| view.list_noting_gaps(folder));
        for (folder, listing) in folders.into_iter().zip(listings) {
            let (listed, unlisted) = listing.unwrap_or_else(|_| (Vec::new(), vec![folder]));
            entries.extend(listed);
            walk.unlisted.extend(unlisted);
        }
    }
    Ok(walk)
}

impl Update<'_> {
    pub fn follow(&mut self, news: &News) -> Result<()> {
        let (view, mut files) = (self.view, Vec::new());
        for path in &news.paths {
            // The spelling that an event gives may be one that the file no longer has.
            let is_spelled = |entry: &Entry| view.locate(entry.path.as_str()).as_ref() == Ok(path);
            let unlisted = || Walk { unlisted: vec![path.clone()], ..Walk::default() };
            let below = match view.entry(path).map(|entry| entry.filter(is_spelled)) {
                Ok(Some(entry)) if entry.kind == Kind::File => {
                    files.push(entry);
                    self.reconcile(path, Walk::default());
                    continue;
                }
                Ok(Some(_)) => view.walk_noting_gaps(path).unwrap_or_else(|_| unlisted()),
                Ok(None) => Walk::default(),
                Err(_) => unlisted(),
            };
            self.forget(path);
            self.reconcile(path, below);
        }
        self.read(&files);
        if news.anything {
            self.reconcile(&VaultPath::default(), walk_vault(view)?);
        }
        Ok(())
    }

    /// Lays the view's plans over the catalogue, which must be a copy.
    pub fn foresee(&mut self) -> Result<()> {
        for (path, _) in self.view.planned_files().filter(|(path, _)| !path.is_hidden()) {
            self.catalogue.remove(&path);
            self.read(self.view.entry(&path)?.as_slice());
        }
        Ok(())
    }

    pub fn reconcile(&mut self, folder: &VaultPath, on_disk: Walk) {
        let Differences { stale, gone } = Differences::between(self.catalogue, folder, on_disk.files);
        gone.iter().for_each(|path| self.forget(path));
        let from_folder = self.catalogue.gaps.range(folder.join("")..).map(|(path, _)| path);
        for path in from_folder.take_while(|path| path.below(folder).is_some()).cloned().collect::<Vec<_>>() {
            self.catalogue.gaps.remove(&path);
        }
        self.catalogue.gaps.extend(on_disk.unlisted.into_iter().map(|path| (path, Gap::Unread)));
        self.read(&stale);
    }

    fn forget(&mut self, path: &VaultPath) {
        if let Some(file) = self.catalogue.remove(path).filter(|_| is_document(path.name())) {
            self.documents.forget(&file.entry);
        }
    }

    fn read(&mut self, entries: &[Entry]) {
        let (view, documents, mut bytes) = (self.view, self.documents, 0);
        let fills_batch = |entry: &Entry| {
            bytes = if bytes < BATCH_BYTES { bytes + entry.size } else { entry.size };
            bytes >= BATCH_BYTES
        };
        for batch in entries.split_inclusive(fills_batch) {
            for (reading, gap) in parallel::map(batch, FILES_PER_THREAD, |entry| read(view, documents, entry)) {
                self.put(reading, gap);
            }
        }
    }

    fn put(&mut self, reading: Reading, gap: Option<Gap>) {
        let (new, path) = (&reading.file, reading.file.entry.path.clone());
        match self.catalogue.file(&path) {
            Some(old) if old.entry != new.entry => self.forget(&path),
            Some(old) if (old.version(), old.lacks_text) != (new.version(), new.lacks_text) => {
                self.catalogue.remove(&path);
            }
            // Nothing has changed, or nothing was there. The system reports one save several times.
            _ => drop(self.catalogue.gaps.remove(&path)),
        }
        if self.catalogue.file(&path).is_none() {
            self.catalogue.add(reading);
        }
        self.catalogue.gaps.extend(gap.map(|gap| (path, gap)));
    }
}

fn read(view: &View, documents: &Documents, entry: &Entry) -> (Reading, Option<Gap>) {
    let mut reading = Reading::of(view, entry.clone());
    let gap = match is_document(entry.path.name()).then(|| documents.parts(entry)) {
        None => reading.file.is_unread.then_some(Gap::Unread),
        Some(None) => Some(Gap::DocumentWaiting),
        Some(Some(parts)) => {
            reading.text = parts.iter().map(|part| fold_text(&part.text) + "\n").collect();
            parts.is_empty().then_some(Gap::DocumentWithoutText)
        }
    };
    reading.file.lacks_text = gap.is_some();
    (reading, gap)
}
