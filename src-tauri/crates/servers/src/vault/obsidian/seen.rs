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
    /// Bytes of that version.
    unread: Vec<Range<usize>>,
    sections: Vec<u64>,
    at: Instant,
}

impl Reading {
    pub fn is_whole(&self) -> bool {
        self.unread.is_empty()
    }

    /// Whether that version had a section with this very text.
    pub fn had_section(&self, body: &str) -> bool {
        self.sections.contains(&hash(body))
    }

    fn nothing_of(text: &str) -> Self {
        let sections = Section::all(text).into_iter().map(|section| hash(&text[section.body])).collect();
        let unread = std::iter::once(0..text.len()).filter(|all| !all.is_empty()).collect();
        Self { version: version(text.as_bytes()), unread, sections, at: Instant::now() }
    }
}

/// By chain and file.
#[derive(Clone, Default)]
pub struct Seen(Arc<Mutex<HashMap<(String, String), Reading>>>);

/// One chain's part of it. Files are named by their keys.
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
        let earlier = self.of(file).filter(|earlier| earlier.version == version(text.as_bytes()));
        let mut reading = earlier.unwrap_or_else(|| Reading::nothing_of(text));
        let around = |gap: Range<usize>| [gap.start..gap.end.min(part.start), gap.start.max(part.end)..gap.end];
        reading.unread = reading.unread.into_iter().flat_map(around).filter(|gap| !gap.is_empty()).collect();
        self.keep(file, reading);
    }

    /// The chain's own edit does not put its reading out of date. `old` is `None` for a new file.
    pub fn wrote(&self, file: &str, old: Option<&[u8]>, new: &str, is_overwrite: bool) {
        let earlier = self.of(file).filter(|earlier| old.is_some_and(|old| version(old) == earlier.version));
        if old.is_none() || is_overwrite || earlier.as_ref().is_some_and(Reading::is_whole) {
            self.read(file, new, 0..new.len());
        } else if earlier.is_some() {
            self.read(file, new, 0..0);
        }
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
