//! Which paths may have changed. Nothing is read until someone asks, so an idle vault costs nothing.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::path::VaultPath;

/// Past this, looking at the whole vault is cheaper than remembering each path.
const MOST_MARKED: usize = 20_000;

#[derive(Default)]
pub(super) struct Watch {
    news: Arc<Mutex<News>>,
    /// This is `Some(None)` if the system refused to watch, as it does past its limit of folders.
    watcher: Mutex<Option<Option<RecommendedWatcher>>>,
    stirred: Arc<Notify>,
}

#[derive(Default)]
pub(super) struct News {
    /// These paths are read again even if they look the same, since an edit can keep both the size and the time.
    pub paths: BTreeSet<VaultPath>,
    pub anything: bool,
}

impl News {
    pub fn is_empty(&self) -> bool {
        !self.anything && self.paths.is_empty()
    }

    fn mark(&mut self, path: Option<VaultPath>) {
        if self.paths.len() < MOST_MARKED {
            self.paths.extend(path.filter(|path| !path.is_hidden()));
        } else {
            self.anything = true;
        }
    }
}

impl Watch {
    pub fn telling(stirred: Arc<Notify>) -> Self {
        Self { stirred, ..Self::default() }
    }

    pub fn mark(&self, path: Option<VaultPath>) {
        self.news.lock().mark(path);
    }

    pub fn mark_all(&self) {
        self.news.lock().anything = true;
    }

    /// Without a watcher, anything may always have changed.
    pub fn take(&self, root: &Path) -> News {
        let mut watcher = self.watcher.lock();
        let was_watching = matches!(*watcher, Some(Some(_)));
        watcher.get_or_insert_with(|| {
            let failed = |cause: &notify::Error| tracing::warn!("{} cannot be watched: {cause}", root.display());
            self.start(root).inspect_err(failed).ok()
        });
        let news = std::mem::take(&mut *self.news.lock());
        // The folder itself was moved or replaced, and the watcher went with the old one.
        if news.paths.contains(&VaultPath::default()) {
            *watcher = None;
        }
        News { anything: news.anything || !was_watching, ..news }
    }

    /// Announces a change that the system has not reported.
    pub fn stir(&self) {
        self.stirred.notify_one();
    }

    fn start(&self, root: &Path) -> notify::Result<RecommendedWatcher> {
        let (news, watched, stirred) = (self.news.clone(), root.to_owned(), self.stirred.clone());
        let hear = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => {
                for path in event
                    .paths
                    .iter()
                    .filter_map(|path| VaultPath::under(&watched, path))
                    .filter(|path| !path.is_hidden())
                {
                    news.lock().mark(Some(path));
                    stirred.notify_one();
                }
            }
            _ => news.lock().anything = true,
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(hear, config)?;
        watcher.watch(root, RecursiveMode::Recursive)?;
        Ok(watcher)
    }
}
