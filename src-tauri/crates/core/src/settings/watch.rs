//! Noticing that `salver.toml` has changed.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::files;

/// The file is read only after this long without a change. Most editors have finished saving by then, so the owner sees
/// no error about a half-written file.
const QUIET_TIME: Duration = Duration::from_millis(40);

/// Calls `look` at once, after each change, and when the time that it returns has passed. Watches folders, not the
/// file, because editors replace it by renaming.
pub(super) fn watch(
    file: &Path,
    look: impl Fn() -> Option<Duration> + Send + 'static,
) -> notify::Result<RecommendedWatcher> {
    let places = [file.to_owned(), files::link_target(file)];
    let names = places.clone().map(|place| place.file_name().map(ToOwned::to_owned));
    let (changed, changes) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let ours = |path: &PathBuf| names.iter().any(|name| name.as_deref() == path.file_name());
        if event.is_ok_and(|event| event.need_rescan() || !event.kind.is_access() && event.paths.iter().any(ours)) {
            let _ = changed.send(());
        }
    })?;
    for folder in places.iter().filter_map(|place| place.parent()) {
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
    }
    std::thread::Builder::new().name("salver-settings".into()).spawn(move || {
        while changes.recv_timeout(look().unwrap_or(Duration::MAX)) != Err(RecvTimeoutError::Disconnected) {
            while changes.recv_timeout(QUIET_TIME).is_ok() {}
        }
    })?;
    Ok(watcher)
}
