//! Which notes differ from a snapshot. After one look at them all, only those that the index has seen change are
//! compared again, so a poll costs no more in a large vault than in a small one.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use globset::GlobMatcher;

use super::snapshot::Snapshot;
use crate::obsidian::files::{VaultPath, fold};
use crate::obsidian::index::{Catalogue, Index};

/// Feeds are polled every minute, so a tracker that has been unused for this long is that of a deleted agent.
const KEPT_FOR: Duration = Duration::from_secs(600);

/// By their owners. A poll holds the lock throughout, so that two at once do not both look at every note.
pub type Trackers = Arc<tokio::sync::Mutex<HashMap<String, Tracker>>>;

pub struct Tracker {
    pub(super) snapshot: Snapshot,
    /// The notes that are new, gone or changed since the snapshot.
    pub(super) differing: BTreeSet<VaultPath>,
    /// The index that was last looked at, and its count of changes at that time.
    index: Weak<Index>,
    change_count: usize,
    used_at: Instant,
}

impl Tracker {
    pub(super) fn new(snapshot: Snapshot) -> Self {
        Self { snapshot, differing: BTreeSet::new(), index: Weak::new(), change_count: 0, used_at: Instant::now() }
    }

    pub(super) fn is_in_use(&self) -> bool {
        self.used_at.elapsed() < KEPT_FOR
    }

    pub(super) fn follow(&mut self, index: &Arc<Index>, catalogue: &Catalogue, glob: &GlobMatcher) {
        let Self { snapshot, differing, .. } = self;
        let is_watched = |path: &&VaultPath| path.is_note() && glob.is_match(fold(path.as_str()));
        let differs =
            |path: &VaultPath| catalogue.file(path).and_then(|file| file.version()) != snapshot.version(path.as_str());
        let is_same_index = self.index.ptr_eq(&Arc::downgrade(index));
        match catalogue.changed_since(self.change_count).filter(|_| is_same_index) {
            Some(changed) => {
                for path in changed.filter(is_watched) {
                    if differs(path) {
                        differing.insert(path.clone())
                    } else {
                        differing.remove(path)
                    };
                }
            }
            None => {
                let present = catalogue.files().map(|file| &file.entry.path).filter(is_watched);
                *differing = present.filter(|path| differs(path)).cloned().collect();
                let earlier = snapshot.notes().map(|(path, _)| VaultPath::default().join(path));
                differing.extend(earlier.filter(|path| catalogue.file(path).is_none()));
            }
        }
        (self.index, self.change_count, self.used_at) =
            (Arc::downgrade(index), catalogue.change_count(), Instant::now());
    }
}
