//! Which notes hold which terms. Terms lie in one string, so that a part of a word is found by one scan of it.
//!
//! Most postings are packed into three flat buffers, which are saved and loaded as they are. Only those of the notes
//! that have changed since are in lists that can grow.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use memchr::memmem::Finder;

use super::saved;

/// A longer term is a picture or a key, which would only fill the memory.
const LONGEST_TERM: usize = 128;

#[derive(Clone, Default)]
pub(super) struct Postings {
    packed: Arc<Packed>,
    recent: Recent,
    /// The notes that have a term which is too long to be here, in rising order.
    pub incomplete: Vec<u32>,
}

#[derive(Clone, Default)]
struct Terms {
    /// All the terms, each after a newline.
    text: String,
    /// Where each term's newline is.
    starts: Vec<u32>,
}

#[derive(Default)]
struct Packed {
    terms: Terms,
    /// Where each term's list ends in `lists`.
    ends: Vec<u32>,
    lists: Vec<u8>,
}

#[derive(Clone, Default)]
struct Recent {
    terms: Terms,
    by_hash: HashTable<u32>,
    hasher: RandomState,
    lists: Vec<List>,
}

/// For each note, its distance from the one before in seven-bit groups, and then a count.
#[derive(Clone, Default)]
struct List {
    bytes: Vec<u8>,
    last: u32,
}

/// The notes that hold one term, each with how often.
#[derive(Clone, Copy)]
pub(super) struct Occurrences<'a>(&'a [u8]);

impl Postings {
    /// Notes must come in rising order.
    pub fn add(&mut self, note: u32, term: &str) {
        if term.len() <= LONGEST_TERM {
            let id = self.recent.intern(term);
            self.recent.lists[id].count(note);
        } else if self.incomplete.last() != Some(&note) {
            self.incomplete.push(note);
        }
    }

    /// Visits the terms that hold `part`, or start with it if it follows a newline. A term may come twice, with other
    /// notes, and its notes may be gone.
    pub fn containing(&self, part: &str, mut visit: impl FnMut(&str, Occurrences)) {
        let (finder, Self { packed, recent, .. }) = (Finder::new(part), self);
        packed.terms.containing(&finder, |id| visit(packed.terms.get(id), packed.list(id)));
        recent.terms.containing(&finder, |id| visit(recent.terms.get(id), Occurrences(&recent.lists[id].bytes)));
    }

    /// As [`Postings::containing`], for every term.
    pub fn each(&self, mut visit: impl FnMut(&str, Occurrences)) {
        let Self { packed, recent, .. } = self;
        (0..packed.ends.len()).for_each(|id| visit(packed.terms.get(id), packed.list(id)));
        (0..recent.lists.len()).for_each(|id| visit(recent.terms.get(id), Occurrences(&recent.lists[id].bytes)));
    }

    /// Gives each note its new number, and drops those that have none. New numbers must keep the old ones' order.
    pub fn pack(&mut self, numbers: &[Option<u32>]) {
        let Self { packed: old, recent, incomplete } = std::mem::take(self);
        let (mut new, mut list) = (Packed::default(), List::default());
        new.lists = saved::buffer(old.lists.len() + recent.lists.iter().map(|list| list.bytes.len()).sum::<usize>());
        let mut append = |term: &str, older: Occurrences, newer: &[u8]| {
            for occurrences in [older, Occurrences(newer)] {
                occurrences.each(|note, count| numbers[note].into_iter().for_each(|note| list.push(note, count)));
            }
            if !list.bytes.is_empty() {
                new.terms.push(term);
                new.lists.append(&mut list.bytes);
                new.ends.push(new.lists.len() as u32);
                list.last = 0;
            }
        };
        let mut is_merged = vec![false; recent.lists.len()];
        for id in 0..old.ends.len() {
            let term = old.terms.get(id);
            let again = recent.find(term).inspect(|id| is_merged[*id] = true);
            append(term, old.list(id), again.map_or(&[][..], |id| &recent.lists[id].bytes));
        }
        for id in (0..recent.lists.len()).filter(|id| !is_merged[*id]) {
            append(recent.terms.get(id), Occurrences(&[]), &recent.lists[id].bytes);
        }
        self.packed = Arc::new(new);
        self.incomplete = incomplete.iter().filter_map(|note| numbers[*note as usize]).collect();
    }

    /// Hands over what has been packed, as the four buffers that [`Postings::load`] takes.
    pub fn save(&self, mut write: impl FnMut(&[u8]) -> std::io::Result<()>) -> std::io::Result<()> {
        let bytes = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
        write(self.packed.terms.text.as_bytes())?;
        write(&bytes(&self.packed.ends))?;
        write(&self.packed.lists)?;
        write(&bytes(&self.incomplete))
    }

    pub fn load(mut read: impl FnMut() -> Option<Vec<u8>>) -> Option<Self> {
        let numbers = |bytes: Vec<u8>| bytes.as_chunks().0.iter().map(|four| u32::from_le_bytes(*four)).collect();
        let text = String::from_utf8(read()?).ok()?;
        let starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect();
        let packed = Packed { terms: Terms { text, starts }, ends: numbers(read()?), lists: read()? };
        Some(Self { packed: Arc::new(packed), recent: Recent::default(), incomplete: numbers(read()?) })
    }
}

impl Terms {
    fn get(&self, id: usize) -> &str {
        &self.text[self.starts[id] as usize + 1..self.end(id)]
    }

    fn end(&self, id: usize) -> usize {
        self.starts.get(id + 1).map_or(self.text.len(), |next| *next as usize)
    }

    fn push(&mut self, term: &str) {
        self.starts.push(self.text.len() as u32);
        self.text.push('\n');
        self.text.push_str(term);
    }

    fn containing(&self, finder: &Finder, mut visit: impl FnMut(usize)) {
        let mut from = 0;
        while from < self.text.len()
            && let Some(at) = finder.find(&self.text.as_bytes()[from..])
        {
            let id = self.starts.partition_point(|start| *start as usize <= from + at) - 1;
            visit(id);
            from = self.end(id);
        }
    }
}

impl Packed {
    fn list(&self, id: usize) -> Occurrences<'_> {
        let start = id.checked_sub(1).map_or(0, |before| self.ends[before]);
        Occurrences(&self.lists[start as usize..self.ends[id] as usize])
    }
}

impl Recent {
    fn find(&self, term: &str) -> Option<usize> {
        self.by_hash.find(self.hasher.hash_one(term), |id| self.terms.get(*id as usize) == term).map(|id| *id as usize)
    }

    fn intern(&mut self, term: &str) -> usize {
        self.find(term).unwrap_or_else(|| {
            let Self { terms, by_hash, hasher, lists } = self;
            let rehash = |id: &u32| hasher.hash_one(terms.get(*id as usize));
            by_hash.insert_unique(hasher.hash_one(term), lists.len() as u32, rehash);
            terms.push(term);
            lists.push(List::default());
            lists.len() - 1
        })
    }
}

impl List {
    fn count(&mut self, note: u32) {
        match self.bytes.last_mut() {
            Some(count) if self.last == note => *count = count.saturating_add(1),
            _ => self.push(note, 1),
        }
    }

    fn push(&mut self, note: u32, count: u8) {
        let mut distance = note - std::mem::replace(&mut self.last, note);
        while distance >= 0x80 {
            self.bytes.push(distance as u8 | 0x80);
            distance >>= 7;
        }
        self.bytes.extend_from_slice(&[distance as u8, count]);
    }
}

impl Occurrences<'_> {
    pub fn each(self, mut visit: impl FnMut(usize, u8)) {
        let (mut bytes, mut note, mut shift) = (self.0.iter(), 0, 0);
        while let Some(byte) = bytes.next() {
            note += usize::from(byte & 0x7f) << shift;
            shift += 7;
            if byte & 0x80 == 0 {
                visit(note, bytes.next().copied().unwrap_or_default());
                shift = 0;
            }
        }
    }
}
