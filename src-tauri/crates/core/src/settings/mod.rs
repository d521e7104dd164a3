//! `salver.toml`: reloaded when it changes, and edited without losing its comments.
//!
//! A broken file never loosens a policy: the last good one stays in force, across restarts too. Where there was
//! none, Salver is paused.

mod edit;
mod values;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::{Mutex, RwLock};

pub use self::edit::{Edit, apply as edited};
pub use self::values::{Policy, Theme, Values};
use crate::events::{Event, Events};
use crate::home::Home;
use crate::{Error, Result, files};

/// Editors save in several steps; a half-written file must not be read as the settings.
const QUIET_TIME: Duration = Duration::from_millis(40);

#[derive(Clone)]
pub struct Settings(Arc<Shared>);

struct Shared {
    file: PathBuf,
    last_good_file: PathBuf,
    events: Events,
    state: RwLock<(Arc<Values>, Option<String>)>,
    /// Held from reading the file to publishing it.
    turn: Mutex<()>,
    watcher: Mutex<Option<RecommendedWatcher>>,
}

impl Settings {
    pub fn open(home: &Home, events: Events) -> Self {
        let last_good_file = home.data().join("settings.last-good.toml");
        let last_good = last_good_file.exists().then(|| read(&last_good_file).ok()).flatten();
        let shared = Arc::new(Shared {
            file: home.settings_file(),
            state: RwLock::new((Arc::new(last_good.unwrap_or_else(Values::paused)), None)),
            last_good_file,
            events,
            turn: Mutex::default(),
            watcher: Mutex::default(),
        });
        match watch(Arc::downgrade(&shared), &shared.file) {
            Ok(watcher) => *shared.watcher.lock() = Some(watcher),
            Err(cause) => tracing::warn!("hand edits to salver.toml will need a restart: {cause}"),
        }
        shared.reload();
        Self(shared)
    }

    pub fn current(&self) -> Arc<Values> {
        self.0.state.read().0.clone()
    }

    /// Why the file is not in force, if it is not.
    pub fn problem(&self) -> Option<String> {
        self.0.state.read().1.clone()
    }

    /// Edits the file as it is on disk now. Edits that would break it are refused.
    pub async fn edit(&self, edits: impl FnOnce(&Values) -> Vec<Edit> + Send + 'static) -> Result<()> {
        let shared = self.0.clone();
        files::blocking(move || {
            let turn = shared.turn.lock();
            let before = read(&shared.file)?;
            let after = Values::parse(&edit::apply(&before.text, edits(&before))?)?;
            files::write_atomic(&shared.file, after.text.as_bytes())?;
            drop(turn);
            shared.reload();
            Ok(())
        })
        .await
    }
}

impl Shared {
    fn reload(&self) {
        let _turn = self.turn.lock();
        let before = self.state.read().clone();
        let after = match read(&self.file) {
            Ok(values) => (Arc::new(values), None),
            Err(error) => (before.0.clone(), Some(error.to_string())),
        };
        if after == before {
            return;
        }
        *self.state.write() = after.clone();
        self.events.emit(Event::Settings);
        if let Some(problem) = &after.1 {
            tracing::warn!("the settings are not in force: {problem}");
        } else if let Err(error) = files::write_atomic(&self.last_good_file, after.0.text.as_bytes()) {
            tracing::warn!("{error}");
        }
    }
}

fn read(file: &Path) -> Result<Values> {
    let text = files::read_optional(file).map_err(|cause| Error::invalid(format!("{cause}. Save it as UTF-8.")))?;
    Values::parse(&text.unwrap_or_default())
}

/// Watches folders, not the file, because editors replace it by renaming.
fn watch(shared: Weak<Shared>, file: &Path) -> notify::Result<RecommendedWatcher> {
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
        while changes.recv().is_ok() {
            while changes.recv_timeout(QUIET_TIME).is_ok() {}
            shared.upgrade().inspect(|shared| shared.reload());
        }
    })?;
    Ok(watcher)
}
