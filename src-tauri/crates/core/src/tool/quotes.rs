//! How a tool tells the gate which stored text its answer shows, since some of that may have come from outside.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::prints::{self, Print};

/// The stored text that a tool's answer or error shows. If any of it came from outside, the caller has read outside
/// text.
#[derive(Clone, Default)]
pub struct Quotes {
    lines: Arc<Mutex<HashSet<Print>>>,
    /// The paths that are long enough for their short names to say something together.
    paths: Arc<Mutex<HashSet<String>>>,
    is_outside: Arc<AtomicBool>,
}

impl Quotes {
    /// Reports whole lines that are stored under this key. The key is `None` when it is not known.
    pub fn stored(&self, key: Option<&str>, lines: &str) {
        self.lines.lock().extend(prints::of(key, lines));
    }

    /// Reports words that may have been stored as a [remark](super::Rewrite::remark).
    pub fn remark(&self, words: &str) {
        self.lines.lock().extend(prints::of(Some(""), words).into_iter().filter(|print| print.place.is_none()));
    }

    /// Reports the names of a file and of its folders, which are stored as remarks.
    pub fn path(&self, path: &str) {
        for name in path.split('/') {
            self.remark(name);
            self.remark(name.rsplit_once('.').map_or("", |(stem, _)| stem));
        }
        if path.contains('/') && prints::count_letters(path) >= prints::TELLING_LETTERS {
            self.paths.lock().insert(path.to_owned());
        }
    }

    /// Reports content that is outside text whatever it says, such as a PDF's.
    pub fn outside(&self) {
        self.is_outside.store(true, Ordering::Relaxed);
    }

    pub(crate) fn take_outside(&self) -> bool {
        self.is_outside.swap(false, Ordering::Relaxed)
    }

    pub(crate) fn take(&self) -> (HashSet<Print>, HashSet<String>) {
        (std::mem::take(&mut *self.lines.lock()), std::mem::take(&mut *self.paths.lock()))
    }
}
