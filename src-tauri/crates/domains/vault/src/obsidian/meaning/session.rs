//! What search by meaning knows and holds, for as long as its settings stay the same.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard, RwLock};
use salver_core::{Result, Services};
use salver_embedding::Model;
use serde::Serialize;
use tokio::sync::Notify;
use ts_rs::TS;

use super::settings::Choice;
use super::store::{Key, Store};
use super::{announce, cache_folder, model};
use crate::obsidian::files::{Entry, VaultPath};
use crate::obsidian::index::{File, Indexes};

pub(super) const MEGABYTE: u64 = 1_000_000;
const BETWEEN_ANNOUNCEMENTS: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(rename = "MeaningStage")]
pub enum Stage {
    Starting,
    /// It counts bytes.
    Downloading {
        done: u64,
        total: u64,
    },
    /// It counts notes.
    Indexing {
        done: u64,
        total: u64,
    },
    Ready {
        notes: u64,
    },
    Failed {
        problem: String,
    },
}

/// One note, as it was when it was cut into pieces.
pub(super) struct Note {
    pub entry: Entry,
    /// The word index makes a new `File` for each edit, even for one that keeps the size and the time.
    pub file: Weak<File>,
    /// The first line and the key of each piece.
    pub pieces: Box<[(u32, Key)]>,
    /// The pieces leave out much of it.
    pub is_read_in_part: bool,
}

pub(super) type Notes = HashMap<VaultPath, Note, foldhash::fast::RandomState>;

/// Whoever needs both locks takes `vaults` before the store. Neither is held while the model runs, because its
/// background thread may get no turn for a long time.
pub(super) struct Session {
    pub services: Services,
    pub indexes: Indexes,
    pub choice: Choice,
    /// The notes of each vault, by its real path.
    pub vaults: RwLock<HashMap<PathBuf, Notes>>,
    /// A search has met notes that are not indexed.
    pub missed: Notify,
    /// The model or the store has been used.
    pub used: Notify,
    model: Mutex<Option<Arc<Model>>>,
    store: Mutex<Option<Store>>,
    stage: Mutex<(Stage, Instant)>,
}

impl Session {
    pub fn new(services: &Services, indexes: &Indexes, choice: Choice) -> Self {
        Self {
            services: services.clone(),
            indexes: indexes.clone(),
            choice,
            vaults: RwLock::default(),
            missed: Notify::new(),
            used: Notify::new(),
            model: Mutex::default(),
            store: Mutex::default(),
            stage: Mutex::new((Stage::Starting, Instant::now())),
        }
    }

    pub fn stage(&self) -> Stage {
        self.stage.lock().0.clone()
    }

    /// Progress within a download or an indexing is announced only now and then.
    pub fn set_stage(&self, new: Stage) {
        let (stage, announced_at) = &mut *self.stage.lock();
        let is_news = match (&*stage, &new) {
            (Stage::Downloading { done: before, .. }, Stage::Downloading { done, .. }) => {
                done / MEGABYTE != before / MEGABYTE
            }
            (Stage::Indexing { .. }, Stage::Indexing { .. }) => announced_at.elapsed() > BETWEEN_ANNOUNCEMENTS,
            (old, new) => old != new,
        };
        *stage = new;
        if is_news {
            *announced_at = Instant::now();
            announce(&self.services);
        }
    }

    pub fn model_folder(&self) -> PathBuf {
        let owners = |written: &Path| model::owners_folder(&self.services, written);
        self.choice.folder.as_deref().map_or_else(|| cache_folder(&self.services), owners)
    }

    /// Loads the model unless it is loaded. This function blocks.
    pub fn model(&self) -> Result<Arc<Model>> {
        let mut loaded = self.model.lock();
        let model = match &*loaded {
            Some(model) => model.clone(),
            None => loaded.insert(Arc::new(model::load(&self.model_folder())?)).clone(),
        };
        self.used.notify_one();
        Ok(model)
    }

    /// Reads the store unless it is in memory. This function blocks.
    pub fn store(&self) -> Result<MappedMutexGuard<'_, Store>> {
        let mut loaded = self.store.lock();
        let store = loaded.take().map_or_else(|| Store::open(&cache_folder(&self.services).join("vectors")), Ok)?;
        self.used.notify_one();
        Ok(MutexGuard::map(loaded, |loaded| loaded.insert(store)))
    }

    pub fn is_loaded(&self) -> bool {
        self.model.try_lock().is_none_or(|model| model.is_some())
    }

    /// Frees the model and the vectors. With `prune`, the vectors that no note needs leave the cache too. This function
    /// blocks.
    pub fn unload(&self, prune: bool) -> Result<()> {
        let vaults = self.vaults.read();
        let mut loaded = self.store.lock();
        let closed = loaded.take().filter(|_| prune).map_or(Ok(()), |store| {
            let pieces = vaults.values().flat_map(Notes::values).flat_map(|note| &note.pieces);
            store.close(&pieces.map(|(_, key)| *key).collect::<HashSet<_>>())
        });
        drop((loaded, vaults));
        *self.model.lock() = None;
        salver_embedding::return_freed_memory();
        closed
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Without pruning it cannot fail.
        let _ = self.unload(false);
    }
}
