//! What each chain has read of each note, so that no write replaces text that its writer has not seen.
//!
//! Forgetting is safe, since an overwrite then asks the owner. So this lives in memory, and is bounded.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::files::version;
use super::note::sections::Section;

const MOST_KEPT: usize = 20_000;

#[derive(Clone)]
pub struct Reading {
    pub version: String,
    /// The byte ranges of that version that the chain has not read.
    unread: Vec<Range<usize>>,
    sections: Vec<u64>,
    at: Instant,
}

impl Reading {
    pub fn is_whole(&self) -> bool {
        self.unread.is_empty()
    }

    /// False when the section has changed since the chain first looked at the note, and was not read again.
    pub fn knows_section(&self, body: &str) -> bool {
        self.sections.contains(&hash(body))
    }
}

/// The readings of all chains, by chain and file.
#[derive(Clone, Default)]
pub struct Seen(Arc<Mutex<HashMap<(String, String), Reading>>>);

/// One chain's part of [`Seen`]. Files are named by their keys.
#[derive(Clone)]
pub struct Memory {
    seen: Seen,
    chain_id: String,
}

impl Seen {
    pub fn by(&self, chain_id: &str) -> Memory {
        Memory { seen: self.clone(), chain_id: chain_id.to_owned() }
    }
}

impl Memory {
    pub fn of(&self, file: &str) -> Option<Reading> {
        self.seen.0.lock().get(&(self.chain_id.clone(), file.to_owned())).cloned()
    }

    pub fn read(&self, file: &str, text: &str, part: Range<usize>) {
        let (earlier, version) = (self.of(file), version(text.as_bytes()));
        let same = earlier.as_ref().filter(|earlier| earlier.version == version);
        let gaps = same.map_or_else(|| std::iter::once(0..text.len()).collect(), |same| same.unread.clone());
        let around = |gap: Range<usize>| [gap.start..gap.end.min(part.start), gap.start.max(part.end)..gap.end];
        let unread: Vec<_> = gaps.into_iter().flat_map(around).filter(|gap| !gap.is_empty()).collect();
        let is_known = |body: &Range<usize>| {
            unread.iter().all(|gap| gap.end <= body.start || body.end <= gap.start)
                || earlier.as_ref().is_none_or(|earlier| earlier.knows_section(&text[body.clone()]))
        };
        let known = Section::all(text).into_iter().map(|section| section.body).filter(is_known);
        let sections = known.map(|body| hash(&text[body])).collect();
        self.keep(file, Reading { version, unread, sections, at: Instant::now() });
    }

    /// The chain's own edit does not put its reading out of date, nor bring it up to date. `old` is `None` for a new
    /// file.
    pub fn wrote(&self, file: &str, old: Option<&str>, new: &str, is_overwrite: bool) {
        let old = match old {
            Some(old) if !is_overwrite => old,
            _ => return self.read(file, new, 0..new.len()),
        };
        let Some(mut reading) = self.of(file) else { return };
        let unknown =
            Section::all(old).into_iter().filter(|section| !reading.knows_section(&old[section.body.clone()]));
        let unknown: Vec<_> = unknown.map(|section| section.address()).collect();
        let known = Section::all(new).into_iter().filter(|section| !unknown.contains(&section.address()));
        reading.sections = known.map(|section| hash(&new[section.body])).collect();
        if reading.version == version(old.as_bytes()) {
            reading.version = version(new.as_bytes());
            reading.unread = (!reading.is_whole()).then_some(0..new.len()).into_iter().collect();
        }
        self.keep(file, reading);
    }

    pub fn moved(&self, from: &str, to: &str) {
        let reading = self.forget(from);
        self.forget(to);
        reading.into_iter().for_each(|reading| self.keep(to, reading));
    }

    pub fn forget(&self, file: &str) -> Option<Reading> {
        self.seen.0.lock().remove(&(self.chain_id.clone(), file.to_owned()))
    }

    fn keep(&self, file: &str, reading: Reading) {
        let mut all = self.seen.0.lock();
        if all.len() >= MOST_KEPT {
            let mut times: Vec<_> = all.values().map(|reading| reading.at).collect();
            let middle = *times.select_nth_unstable(MOST_KEPT / 2).1;
            all.retain(|_, reading| reading.at > middle);
        }
        all.insert((self.chain_id.clone(), file.to_owned()), Reading { at: Instant::now(), ..reading });
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.trim().hash(&mut hasher);
    hasher.finish()
}
