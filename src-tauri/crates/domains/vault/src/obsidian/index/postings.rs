//! Which notes hold which terms. Terms lie in one string, so that a part of a word is found by one scan of it.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use memchr::memmem;

use super::words;

/// A longer run of letters is a picture or a key, which would only fill the memory.
const LONGEST_TERM: usize = 128;

#[derive(Default)]
pub(super) struct Postings {
    /// All the terms, each followed by a newline.
    text: String,
    starts: Vec<u32>,
    by_hash: HashTable<u32>,
    hasher: RandomState,
    lists: Vec<List>,
    /// The notes that have a term which is too long to be here.
    incomplete: Vec<u32>,
}

/// For each note, its distance from the one before in seven-bit groups, and then a count.
#[derive(Default)]
struct List {
    bytes: Vec<u8>,
    last: u32,
}

impl Postings {
    /// Notes must come in rising order.
    pub fn add(&mut self, note: u32, folded: &str) {
        words::terms(folded, |term| {
            if term.len() <= LONGEST_TERM {
                let id = self.intern(term);
                self.lists[id].count(note);
            } else if self.incomplete.last() != Some(&note) {
                self.incomplete.push(note);
            }
        });
    }

    pub fn is_whole(&self, note: u32) -> bool {
        self.incomplete.binary_search(&note).is_err()
    }

    /// Returns, for each of the first `notes` numbers, the weight of all occurrences of `part`. `part` must lie within
    /// one term.
    pub fn tally(&self, part: &str, notes: usize) -> Vec<u32> {
        let mut weights = vec![0; notes];
        let is_pair_half = part.chars().count() == 1 && part.starts_with(words::is_unspaced);
        for at in memmem::find_iter(self.text.as_bytes(), part) {
            let id = self.starts.partition_point(|start| *start as usize <= at) - 1;
            // Each such character starts one term, and would count twice if the term that it ends counted too.
            if !is_pair_half || self.starts[id] as usize == at {
                let weight = words::weight(&self.text, at, at + part.len());
                self.lists[id].each(|note, count| weights[note as usize] += weight * count);
            }
        }
        weights
    }

    pub fn shrink(&mut self) {
        self.lists.iter_mut().for_each(|list| list.bytes.shrink_to_fit());
        self.lists.shrink_to_fit();
    }

    fn intern(&mut self, term: &str) -> usize {
        let Self { text, starts, by_hash, hasher, lists, .. } = self;
        let spelling = |id: &u32| {
            let end = starts.get(*id as usize + 1).map_or(text.len(), |next| *next as usize);
            &text.as_bytes()[starts[*id as usize] as usize..end - 1]
        };
        let hash = hasher.hash_one(term.as_bytes());
        if let Some(id) = by_hash.find(hash, |id| spelling(id) == term.as_bytes()) {
            return *id as usize;
        }
        by_hash.insert_unique(hash, starts.len() as u32, |id| hasher.hash_one(spelling(id)));
        starts.push(text.len() as u32);
        text.extend([term, "\n"]);
        lists.push(List::default());
        lists.len() - 1
    }
}

impl List {
    fn count(&mut self, note: u32) {
        if self.last == note
            && let Some(count) = self.bytes.last_mut()
        {
            return *count = count.saturating_add(1);
        }
        let mut distance = note - std::mem::replace(&mut self.last, note);
        while distance >= 0x80 {
            self.bytes.push(distance as u8 | 0x80);
            distance >>= 7;
        }
        self.bytes.extend([distance as u8, 1]);
    }

    fn each(&self, mut visit: impl FnMut(u32, u32)) {
        let (mut bytes, mut note, mut shift) = (self.bytes.iter(), 0, 0);
        while let Some(byte) = bytes.next() {
            note += u32::from(byte & 0x7f) << shift;
            shift += 7;
            if byte & 0x80 == 0 {
                visit(note, bytes.next().map_or(0, |count| u32::from(*count)));
                shift = 0;
            }
        }
    }
}
