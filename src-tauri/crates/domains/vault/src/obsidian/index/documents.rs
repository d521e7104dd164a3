//! The text of PDF and Office files. Extracting it is slow, so it is done once for each version of a file, and kept.

use std::collections::HashSet;
use std::path::PathBuf;

use parking_lot::Mutex;
use salver_documents::Refusal;
use salver_documents::document::{Part, ReadDocument};

use super::saved;
use crate::obsidian::files::{Entry, View, version};

pub(super) struct Documents {
    folder: PathBuf,
    /// The files whose failure may not be their own fault. They are tried again at the next start.
    given_up: Mutex<HashSet<String>>,
}

impl Documents {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder, given_up: Mutex::default() }
    }

    /// Returns `None` if the file has not been extracted yet, and no parts if it cannot be or has no text.
    pub fn parts(&self, entry: &Entry) -> Option<Vec<Part>> {
        let name = name_of(entry);
        if self.given_up.lock().contains(&name) {
            return Some(Vec::new());
        }
        rmp_serde::from_slice(&saved::Reader::open(&self.folder.join(name))?.next()?).ok()
    }

    /// Afterwards [`Documents::parts`] has an answer. This takes up to the reader's limit of time.
    pub fn extract(&self, view: &View, entry: &Entry) {
        let name = name_of(entry);
        let keep = |parts: Vec<Part>| {
            let bytes = rmp_serde::to_vec(&parts).ok()?;
            saved::write(&self.folder.join(&name), |writer| writer.put(&bytes)).ok()?;
            self.parts(entry)
        };
        if read(view, entry).and_then(keep).is_none() {
            self.given_up.lock().insert(name);
        }
    }

    pub fn forget(&self, entry: &Entry) {
        let _ = std::fs::remove_file(self.folder.join(name_of(entry)));
    }

    /// Removes the texts of all other files, such as those that came and went between two saves of the index.
    pub fn keep_only<'a>(&self, entries: impl Iterator<Item = &'a Entry>) {
        let wanted: HashSet<_> = entries.map(name_of).collect();
        for kept in std::fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if !kept.path().file_stem().and_then(|name| name.to_str()).is_some_and(|name| wanted.contains(name)) {
                let _ = std::fs::remove_file(kept.path());
            }
        }
    }
}

/// Returns `None` if another try might go better.
fn read(view: &View, entry: &Entry) -> Option<Vec<Part>> {
    let bytes = view.read(&entry.path).ok()??.to_vec();
    match salver_documents::run(ReadDocument { name: entry.path.name().to_owned(), bytes }).ok()? {
        Ok(document) => Some(document.parts.into_iter().filter(|part| !part.text.trim().is_empty()).collect()),
        Err(Refusal::Time(_)) => None,
        Err(_) => Some(Vec::new()),
    }
}

fn name_of(entry: &Entry) -> String {
    version(&saved::entry::to_bytes(entry))
}
