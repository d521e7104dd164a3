//! The index's files, and bringing them up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use salver_core::Result;

use super::file::File;
use super::postings::Postings;
use super::watch::News;
use super::words::fold_text;
use crate::obsidian::files::{Entry, Kind, VaultPath, View, Walk};

/// An edit leaves its old postings behind. Once dead files outnumber live ones by this many, the index is rebuilt.
const SPARE_DEAD: usize = 1000;

#[derive(Default)]
pub(super) struct Catalogue {
    /// The files by their numbers. A changed file gets a new number.
    pub slots: Vec<Option<Arc<File>>>,
    pub sizes: Vec<u64>,
    pub texts: Postings,
    /// The postings of the notes' paths and titles.
    pub names: Postings,
    /// The notes that could not be read, and the folders that could not be listed.
    pub unread: BTreeSet<VaultPath>,
    numbers: BTreeMap<VaultPath, u32>,
}

impl Catalogue {
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.numbers.values().filter_map(|number| self.slots[*number as usize].as_ref())
    }

    pub fn update(&mut self, view: &View, news: &News) -> Result<()> {
        let is_crowded = self.slots.len() > 2 * self.numbers.len() + SPARE_DEAD;
        if is_crowded {
            *self = Self::default();
        }
        let is_new = self.slots.is_empty();
        if !is_new {
            for path in &news.paths {
                // The spelling that an event gives may be one that the file no longer has.
                let is_spelled = |entry: &Entry| view.locate(entry.path.as_str()).as_ref() == Ok(path);
                let entry = view.entry(path).map(|entry| entry.filter(is_spelled));
                let unlisted = || Walk { files: Vec::new(), unlisted: vec![path.clone()] };
                self.forget(path);
                match entry {
                    Ok(Some(entry)) if entry.kind == Kind::File => self.add(view, entry),
                    Ok(Some(_)) => {
                        self.reconcile(view, path, view.walk_noting_gaps(path).unwrap_or_else(|_| unlisted()))
                    }
                    Ok(None) => self.reconcile(view, path, Walk::default()),
                    Err(_) => self.reconcile(view, path, unlisted()),
                }
            }
        }
        if news.anything || is_new {
            self.reconcile(view, &VaultPath::default(), view.walk_noting_gaps(&VaultPath::default())?);
        }
        if is_new {
            self.texts.shrink();
        }
        Ok(())
    }

    /// The paths below `folder` that are new, gone or changed, and the notes that are still to be read.
    pub fn differences(&self, folder: &VaultPath, on_disk: &[Entry]) -> Vec<VaultPath> {
        let below = self.numbers.range(folder.join("")..).take_while(|(path, _)| path.below(folder).is_some());
        let mut known: BTreeMap<_, _> = below.map(|(path, number)| (path, &self.slots[*number as usize])).collect();
        let is_same = |entry: &Entry, file: &Option<Arc<File>>| {
            file.as_ref().is_some_and(|file| file.entry == *entry && !file.is_unread)
        };
        let differs = |entry: &&Entry| !known.remove(&entry.path).is_some_and(|file| is_same(entry, file));
        let mut paths: Vec<_> = on_disk.iter().filter(differs).map(|entry| entry.path.clone()).collect();
        paths.extend(known.into_keys().cloned());
        paths
    }

    fn reconcile(&mut self, view: &View, folder: &VaultPath, on_disk: Walk) {
        self.differences(folder, &on_disk.files).iter().for_each(|path| self.forget(path));
        self.unread.retain(|path| path.below(folder).is_none());
        self.unread.extend(on_disk.unlisted);
        for entry in on_disk.files {
            if !self.numbers.contains_key(&entry.path) {
                self.add(view, entry);
            }
        }
    }

    fn forget(&mut self, path: &VaultPath) {
        self.unread.remove(path);
        if let Some(number) = self.numbers.remove(path) {
            self.slots[number as usize] = None;
        }
    }

    fn add(&mut self, view: &View, entry: Entry) {
        let (number, (file, text)) = (self.slots.len() as u32, File::read(view, entry));
        if file.entry.path.is_note() {
            self.texts.add(number, &fold_text(&text));
            self.names.add(number, &format!("{}\n{}", file.folded_path, file.titles));
        }
        self.unread.extend(file.is_unread.then(|| file.entry.path.clone()));
        self.sizes.push(file.entry.size);
        self.numbers.insert(file.entry.path.clone(), number);
        self.slots.push(Some(Arc::new(file)));
    }
}
