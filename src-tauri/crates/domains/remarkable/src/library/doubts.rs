//! Files that could not be read. The mirror fetches each again, since its copy may be damaged and still have the right
//! size and time. It does so once for each start, because the original may be just as damaged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

/// With whether the doubt is still open.
static DOUBTS: Mutex<BTreeMap<PathBuf, bool>> = Mutex::new(BTreeMap::new());

pub fn raise(file: &Path) {
    DOUBTS.lock().entry(file.to_owned()).or_insert(true);
}

pub fn is_open(file: &Path) -> bool {
    DOUBTS.lock().get(file) == Some(&true)
}

/// It has just been fetched.
pub fn settle(file: &Path) {
    if let Some(is_open) = DOUBTS.lock().get_mut(file) {
        *is_open = false;
    }
}
