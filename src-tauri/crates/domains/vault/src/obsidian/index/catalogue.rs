//! The index's files and their terms at one moment.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::file::{File, Reading, is_searched};
use super::postings::Postings;
use super::saved;
use super::words::{self, fold_text};
use crate::obsidian::files::VaultPath;

const MOST_CHANGES_KEPT: usize = 2000;
/// Files are saved in batches, so that no second copy of them all is in memory. An empty buffer ends them.
const FILES_PER_BUFFER: usize = 200;

#[derive(Clone, Default)]
pub struct Catalogue {
    /// The files by their numbers. A changed file gets a new number.
    pub(super) slots: Vec<Option<Arc<File>>>,
    /// By the same numbers. Ranking goes through these alone, since following each file's pointers costs more.
    pub(super) sizes: Vec<Size>,
    pub(super) numbers: BTreeMap<VaultPath, u32>,
    pub(super) texts: Postings,
    /// What stands between the texts' terms.
    pub(super) marks: Postings,
    pub(super) headings: Postings,
    pub(super) titles: Postings,
    pub(super) paths: Postings,
    pub(super) gaps: BTreeMap<VaultPath, Gap>,
    /// How many files have come or gone since the postings were packed.
    pub(super) unpacked: usize,
    /// The latest of the paths that have changed, and how many there have been in all.
    changes: VecDeque<VaultPath>,
    change_count: usize,
}

#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Size {
    /// One more than the length of its text. Zero if the file is gone, or is not one that search covers.
    pub bytes: u32,
    pub name_terms: u32,
}

/// Why the index does not know what is at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    /// A note or a canvas cannot be read, or a folder cannot be listed.
    Unread,
    DocumentWaiting,
    DocumentWithoutText,
}

impl Catalogue {
    /// By path.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.numbers.values().filter_map(|number| self.slots[*number as usize].as_ref())
    }

    pub fn file(&self, path: &VaultPath) -> Option<&Arc<File>> {
        self.slots[*self.numbers.get(path)? as usize].as_ref()
    }

    /// Whether the note, or a folder above it, cannot be read.
    pub fn is_unread(&self, path: &VaultPath) -> bool {
        let places = std::iter::successors(Some(path.clone()), |place| Some(place.parent()));
        !self.gaps.is_empty() && places.take_while(|place| !place.is_root()).any(|place| self.gaps.contains_key(&place))
    }

    pub fn change_count(&self) -> usize {
        self.change_count
    }

    /// The paths that have changed since [`Catalogue::change_count`] was `count`, unless that is too long ago to say.
    pub fn changed_since(&self, count: usize) -> Option<impl Iterator<Item = &VaultPath>> {
        let first = self.changes.len().checked_sub(self.change_count.checked_sub(count)?)?;
        Some(self.changes.range(first..))
    }

    /// Returns the file that was there.
    pub(super) fn remove(&mut self, path: &VaultPath) -> Option<Arc<File>> {
        self.gaps.remove(path);
        let number = self.numbers.remove(path)? as usize;
        self.record_change(path);
        self.sizes[number] = Size::default();
        self.slots[number].take()
    }

    /// No file may be at its path.
    pub(super) fn add(&mut self, Reading { file, text, headings }: Reading) {
        let (number, path, mut size) = (self.slots.len() as u32, &file.entry.path, Size::default());
        if is_searched(path) {
            size.bytes = u32::try_from(text.len() + 1).unwrap_or(u32::MAX);
            words::terms(&fold_text(path.stem()), |_| size.name_terms += 1);
            words::terms(&text, |term| self.texts.add(number, term));
            words::marks(&text, |run| self.marks.add(number, run));
            words::terms(&headings, |term| self.headings.add(number, term));
            words::terms(&file.titles, |term| self.titles.add(number, term));
            words::terms(&file.folded_path(), |term| self.paths.add(number, term));
        }
        self.record_change(path);
        self.numbers.insert(path.clone(), number);
        self.sizes.push(size);
        self.slots.push(Some(Arc::new(file)));
    }

    fn record_change(&mut self, path: &VaultPath) {
        if self.changes.len() == MOST_CHANGES_KEPT {
            self.changes.pop_front();
        }
        self.changes.push_back(path.clone());
        self.change_count += 1;
        self.unpacked += 1;
    }

    /// Frees all that changed and deleted files have left behind.
    pub(super) fn pack(&mut self) {
        let mut unused = 0..;
        let numbers: Vec<_> = self.slots.iter().map(|slot| slot.as_ref().and_then(|_| unused.next())).collect();
        for postings in [&mut self.texts, &mut self.marks, &mut self.headings, &mut self.titles, &mut self.paths] {
            postings.pack(&numbers);
        }
        self.numbers.values_mut().for_each(|number| *number = numbers[*number as usize].unwrap_or_default());
        let mut is_kept = numbers.iter().map(Option::is_some);
        self.sizes.retain(|_| is_kept.next() == Some(true));
        self.slots.retain(Option::is_some);
        self.unpacked = 0;
    }

    /// It must have been packed.
    pub(super) fn save(&self, path: &Path) -> io::Result<()> {
        saved::write(path, |writer| {
            for batch in self.slots.chunks(FILES_PER_BUFFER).zip(self.sizes.chunks(FILES_PER_BUFFER)) {
                writer.put(&rmp_serde::to_vec(&batch).map_err(io::Error::other)?)?;
            }
            writer.put(&[])?;
            let all = [&self.texts, &self.marks, &self.headings, &self.titles, &self.paths];
            all.into_iter().try_for_each(|postings| postings.save(|bytes| writer.put(bytes)))
        })
    }

    /// What was saved. It has still to be compared with the disk, which also finds its gaps.
    pub(super) fn load(path: &Path) -> Option<Self> {
        let mut reader = saved::Reader::open(path)?;
        let (mut slots, mut sizes) = (Vec::new(), Vec::new());
        while let Some(batch) = Some(reader.next()?).filter(|batch| !batch.is_empty()) {
            let batch: (Vec<Option<Arc<File>>>, Vec<Size>) = rmp_serde::from_slice(&batch).ok()?;
            slots.extend(batch.0);
            sizes.extend(batch.1);
        }
        let numbered =
            slots.iter().zip(0..).filter_map(|(file, number)| Some((file.as_ref()?.entry.path.clone(), number)));
        let (numbers, mut postings) = (numbered.collect(), || Postings::load(|| reader.next()));
        let (texts, marks, headings, titles, paths) = (postings()?, postings()?, postings()?, postings()?, postings()?);
        Some(Self { slots, sizes, numbers, texts, marks, headings, titles, paths, ..Self::default() })
    }
}
