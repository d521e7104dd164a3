//! `salver.toml`: reloaded when it changes, and edited without losing its comments.
//!
//! A broken file never loosens a policy: the last good file stays in force, across restarts too. If there has never
//! been a good file, Salver is paused. A half-saved file can still be valid TOML, so only the stricter parts of a hand
//! edit take effect at once. The rest waits until the file has stopped changing for a while.

mod edit;
mod stored;
mod stricter;
mod values;
mod watch;

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use notify::RecommendedWatcher;
use parking_lot::{Mutex, MutexGuard, RwLock};

pub use self::edit::{Edit, apply as edited};
pub use self::stored::{Pause, last_good, read};
pub use self::stricter::{Stricter, StricterWhen};
pub use self::values::{Policy, Retention, Theme, Values};
use crate::events::{Event, Events};
use crate::home::Home;
use crate::{Code, Error, Result, files};

/// A file that is edited by hand counts as completely saved once it has not changed for this long.
pub const STILL_TIME: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Settings(Arc<Shared>);

struct Shared {
    home: Home,
    events: Events,
    published: RwLock<Published>,
    /// Held from reading the file to publishing it.
    state: Mutex<State>,
    watcher: Mutex<Option<RecommendedWatcher>>,
}

#[derive(Clone, PartialEq)]
struct Published {
    values: Arc<Values>,
    problem: Option<Error>,
    is_settled: bool,
}

struct State {
    /// The settings in force, before `pauses` are added. This is `None` until there has been a good file.
    accepted: Option<Values>,
    /// The text of the last good copy.
    copied: Option<String>,
    file: FileState,
    /// Pauses that the owner has asked for, and that are not written into the file yet.
    pauses: Vec<Pause>,
    stricter_edits: Vec<StricterWhen>,
}

enum FileState {
    InForce,
    /// Edited by hand, and perhaps not saved whole yet.
    Changing {
        text: String,
        modified: Option<SystemTime>,
        since: Instant,
    },
    Broken(Error),
}

impl Settings {
    /// This blocks for up to five seconds if the file has only just been edited.
    pub fn open(home: &Home, events: Events) -> Self {
        let last_good = last_good(home);
        let mut state = State {
            copied: last_good.as_ref().map(|values| values.text.clone()),
            accepted: read_at_start(home, last_good.as_ref()).or(last_good),
            file: FileState::InForce,
            pauses: Pause::ALL.into_iter().filter(|pause| pause.marker(home).exists()).collect(),
            stricter_edits: stricter::of_core(),
        };
        state.read_file(home);
        let shared = Arc::new(Shared {
            home: home.clone(),
            events,
            published: RwLock::new(state.published()),
            state: Mutex::new(state),
            watcher: Mutex::default(),
        });
        shared.publish(&mut shared.state.lock());
        let watched = Arc::downgrade(&shared);
        let look = move || {
            let shared = watched.upgrade()?;
            shared.reload().time_left()
        };
        match watch::watch(&home.settings_file(), look) {
            Ok(watcher) => *shared.watcher.lock() = Some(watcher),
            Err(cause) => tracing::warn!("hand edits to salver.toml will need a restart: {cause}"),
        }
        Self(shared)
    }

    /// Registers the ways in which modules' settings get stricter, so that such hand edits take effect at once.
    pub fn register_stricter_edits(&self, stricter_edits: Vec<StricterWhen>) {
        self.0.state.lock().stricter_edits.extend(stricter_edits);
    }

    pub fn current(&self) -> Arc<Values> {
        self.0.published.read().values.clone()
    }

    /// Emits the settings event after a secret has changed, because readers of the settings must react to that in the
    /// same way.
    pub(crate) fn announce(&self) {
        self.0.events.emit(Event::Settings);
    }

    /// Why the file is broken, if it is.
    pub fn problem(&self) -> Option<String> {
        self.0.published.read().problem.as_ref().map(Error::to_string)
    }

    /// Whether the file is whole and in force. Only then is it safe to delete what the settings do not name.
    pub fn is_settled(&self) -> bool {
        self.0.published.read().is_settled
    }

    /// The file's settings, once a hand edit that is under way has taken effect. A broken file is an error.
    pub async fn after_hand_edit(&self) -> Result<Arc<Values>> {
        let shared = self.0.clone();
        files::blocking(move || shared.wait_for_hand_edit().map(|_state| shared.published.read().values.clone())).await
    }

    /// Edits the file, with effect at once. Edits that would break it are refused.
    pub async fn edit(&self, edits: impl FnOnce(&Values) -> Vec<Edit> + Send + 'static) -> Result<()> {
        self.try_edit(|values| Ok(edits(values))).await
    }

    /// As [`Self::edit`], but `edits` may fail. It first waits for a hand edit that is under way, because writing back
    /// a half-saved file would lose the rest of it.
    pub async fn try_edit(&self, edits: impl FnOnce(&Values) -> Result<Vec<Edit>> + Send + 'static) -> Result<()> {
        let shared = self.0.clone();
        files::blocking(move || {
            let mut state = shared.wait_for_hand_edit()?;
            let before = state.accepted.clone().unwrap_or_default();
            state.accepted =
                Some(stored::write(&shared.home, &before.text, edit::apply(&before.text, edits(&before)?)?)?);
            shared.publish(&mut state);
            Ok(())
        })
        .await
    }

    /// The pause takes effect at once, whatever state the file is in. It is written into the file as soon as that is
    /// valid and completely saved.
    pub async fn pause(&self, pause: Pause) -> Result<()> {
        let shared = self.0.clone();
        files::blocking(move || {
            let (mut state, marker) = (shared.state.lock(), pause.marker(&shared.home));
            if !state.pauses.contains(&pause) {
                state.pauses.push(pause);
            }
            shared.publish(&mut state);
            let marked = files::write_private(&marker, b"");
            state.read_file(&shared.home);
            shared.publish(&mut state);
            marked.or_else(|cause| match state.pauses.contains(&pause) {
                true => Err(Error::conflict(format!("The pause holds, but only until Salver stops. {cause}"))),
                false => Ok(()),
            })
        })
        .await
    }

    /// A pause that is written in the file can be lifted only while the file is valid and completely saved.
    pub async fn resume(&self, pause: Pause) -> Result<()> {
        let shared = self.0.clone();
        let is_in_file = files::blocking(move || {
            let (mut state, marker) = (shared.state.lock(), pause.marker(&shared.home));
            if marker.exists() {
                std::fs::remove_file(&marker).map_err(Error::io("remove", &marker))?;
            }
            state.pauses.retain(|other| *other != pause);
            shared.publish(&mut state);
            Ok(state.accepted.as_ref().is_none_or(|values| pause.is_in(values)))
        });
        if is_in_file.await? { self.edit(move |_| vec![pause.edit(false)]).await } else { Ok(()) }
    }
}

/// Returns the file's settings, unless it is broken or still changing. No watcher has run yet, so the file's
/// modification time says how long it has been unchanged.
fn read_at_start(home: &Home, last_good: Option<&Values>) -> Option<Values> {
    let (written, modified) = (read(home).ok()?, stored::modified(home));
    let only_tightens = |good| stricter::tightened(good, &written, &stricter::of_core()).tables() == written.tables();
    if last_good.is_none_or(only_tightens) {
        return Some(written);
    }
    let age = modified.and_then(|time| time.elapsed().ok()).unwrap_or_default();
    std::thread::sleep(STILL_TIME.saturating_sub(age));
    (stored::modified(home) == modified).then_some(written)
}

impl Shared {
    fn reload(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.read_file(&self.home);
        self.publish(&mut state);
        state
    }

    fn wait_for_hand_edit(&self) -> Result<MutexGuard<'_, State>> {
        const TRIES: usize = 3;
        for _ in 0..TRIES {
            let state = self.reload();
            if let FileState::Broken(problem) = &state.file {
                return Err(problem.clone());
            }
            let Some(time_left) = state.time_left() else { return Ok(state) };
            drop(state);
            std::thread::sleep(time_left);
        }
        Err(Error::new(
            Code::Unavailable,
            "Another program keeps changing salver.toml. Try again when it has finished.",
        ))
    }

    fn publish(&self, state: &mut State) {
        // The last good copy is written before the settings are published, so that a crash cannot lose settings that
        // have been in force.
        if let Some(text) = state.accepted.as_ref().map(|it| &it.text).filter(|it| state.copied.as_ref() != Some(*it)) {
            match files::write_private(&self.home.last_good_settings(), text.as_bytes()) {
                Ok(()) => state.copied = Some(text.clone()),
                Err(error) => tracing::warn!("{error}"),
            }
        }
        let now = state.published();
        let before = std::mem::replace(&mut *self.published.write(), now.clone());
        if now != before {
            self.events.emit(Event::Settings);
        }
    }
}

impl State {
    /// Reads the file. While it is still changing, only its stricter parts are accepted; after that, all of it is.
    fn read_file(&mut self, home: &Home) {
        let (written, modified) = match read(home) {
            Ok(written) => (written, stored::modified(home)),
            Err(problem) => {
                if !matches!(&self.file, FileState::Broken(known) if *known == problem) {
                    tracing::warn!("the settings are not in force: {problem}");
                }
                self.file = FileState::Broken(problem);
                return;
            }
        };
        let is_known = self.accepted.as_ref().is_some_and(|accepted| accepted.text == written.text);
        let since = match &self.file {
            FileState::Changing { text, modified: then, since } if *text == written.text && *then == modified => {
                Some(*since).filter(|since| since.elapsed() < STILL_TIME)
            }
            FileState::InForce | FileState::Broken(_) if is_known => None,
            _ => Some(Instant::now()),
        };
        if let Some(since) = since {
            self.accepted = self.accepted.as_ref().map(|old| stricter::tightened(old, &written, &self.stricter_edits));
            self.file = FileState::Changing { text: written.text, modified, since };
        } else {
            self.accepted = Some(self.write_pauses(home, written));
            self.file = FileState::InForce;
        }
    }

    /// Writes the waiting pauses into the file. If that fails, they stay in `pauses` and remain in force.
    fn write_pauses(&mut self, home: &Home, written: Values) -> Values {
        if self.pauses.is_empty() {
            return written;
        }
        let Ok(paused) = self.with_pauses(&written).and_then(|text| stored::write(home, &written.text, text)) else {
            return written;
        };
        for pause in self.pauses.drain(..) {
            let _ = std::fs::remove_file(pause.marker(home));
        }
        paused
    }

    fn with_pauses(&self, values: &Values) -> Result<String> {
        edit::apply(&values.text, self.pauses.iter().map(|pause| pause.edit(true)).collect())
    }

    /// How long it is until a hand edit takes full effect, if one is under way.
    fn time_left(&self) -> Option<Duration> {
        let FileState::Changing { since, .. } = &self.file else { return None };
        Some(STILL_TIME.saturating_sub(since.elapsed()))
    }

    fn published(&self) -> Published {
        let values = match &self.accepted {
            Some(accepted) if self.pauses.is_empty() => Some(accepted.clone()),
            Some(accepted) => self.with_pauses(accepted).and_then(|text| Values::parse(&text)).ok(),
            None => None,
        };
        Published {
            values: Arc::new(values.unwrap_or_else(Values::paused)),
            problem: if let FileState::Broken(problem) = &self.file { Some(problem.clone()) } else { None },
            is_settled: matches!(self.file, FileState::InForce),
        }
    }
}
