//! Agents: Markdown files that a model carries out on a schedule or on demand. Their calls pass the gate like anyone's.

mod clock;
mod due;
pub mod file;
mod folder;
pub mod model;
mod news;
mod overview;
mod run;
pub mod schedule;
mod server;
pub mod settings;
mod store;
#[cfg(test)]
mod tests;
mod views;
mod vocabulary;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use salver_core::events::Event;
use salver_core::gate::Gate;
use salver_core::{Code, Error, Result, Services};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::folder::Revision;
pub use self::news::Told;
pub use self::overview::Overview;
pub use self::run::{Applying, Rehearsal, Trigger, Wish};
pub use self::store::purge::purge;
pub use self::store::{Cause, Run, RunStatus, SCHEMA, Turn, restored};
pub use self::views::{AgentDetail, AgentState, AgentView, RunDetail};
pub use self::vocabulary::{Template, TopicView, Vocabulary};

/// The id of the server, and of the [`Event::Data`] that says that agents or their runs have changed.
pub const SERVER: &str = "scheduler";

#[derive(Clone)]
pub struct Agents(Arc<Shared>);

pub struct Shared {
    services: Services,
    vocabulary: Vocabulary,
    /// Absent until the start and after the close, because the gate holds this too, as a server.
    gate: Mutex<Option<Gate>>,
    loaded: RwLock<folder::Loaded>,
    /// Held from reading the folder to publishing what was read, or to writing a file.
    disk: tokio::sync::Mutex<()>,
    git: tokio::sync::Mutex<()>,
    history_problem: Mutex<Option<String>>,
    /// One for each agent, held for the length of a run.
    lanes: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    /// By run.
    active: Mutex<HashMap<String, run::Active>>,
    /// Runs that have ended, by id, while the database refuses to record that.
    unsaved: Mutex<HashMap<String, Run>>,
    lull: due::Lull,
    vigil: news::Vigil,
    /// Tells the clock that schedules may have changed.
    wake: Notify,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl std::ops::Deref for Agents {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Agents {
    pub fn new(services: &Services, vocabulary: Vocabulary) -> Self {
        Self(Arc::new(Shared {
            services: services.clone(),
            vocabulary,
            gate: Mutex::default(),
            loaded: RwLock::default(),
            disk: tokio::sync::Mutex::default(),
            git: tokio::sync::Mutex::default(),
            history_problem: Mutex::default(),
            lanes: Mutex::default(),
            active: Mutex::default(),
            unsaved: Mutex::default(),
            lull: due::Lull::default(),
            vigil: news::Vigil::default(),
            wake: Notify::new(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }))
    }

    /// From now on, follows the folder, the news and the clock.
    pub fn start(&self) {
        self.tasks.spawn(self.closing.clone().run_until_cancelled_owned(self.clone().follow_folder()));
        self.tasks.spawn(self.closing.clone().run_until_cancelled_owned(self.clone().follow_news()));
        self.tasks.spawn(self.clone().keep_time());
    }

    /// Closes the runs that a crash cut off, and reads the folder.
    pub async fn attach(&self, gate: &Gate) -> Result<()> {
        *self.gate.lock() = Some(gate.clone());
        let now = self.now();
        let filed = self.reload().await.entries.iter().map(|entry| entry.id.clone()).collect();
        let settle = move |db: &rusqlite::Transaction| {
            store::runs::close_interrupted(db, now).and_then(|()| restored::pause_everyone(db, filed))
        };
        self.services.db.write(settle).await
    }

    /// Ends running runs as `interrupted`. Queued ones wait for the next start.
    pub async fn close(&self) {
        const GRACE: Duration = Duration::from_secs(10);
        self.closing.cancel();
        self.tasks.close();
        let _ = tokio::time::timeout(GRACE, self.tasks.wait()).await;
        self.gate.lock().take();
    }

    fn gate(&self) -> Result<Gate> {
        self.gate
            .lock()
            .clone()
            .ok_or_else(|| Error::new(Code::Unavailable, "Salver is starting or stopping. Try again."))
    }

    fn now(&self) -> salver_core::clock::Millis {
        self.services.clock.millis()
    }

    fn changed(&self) {
        self.lull.end();
        self.wake.notify_one();
        self.services.events.emit(Event::Data { server: SERVER.into() });
    }

    fn notify(&self, title: String, body: String) {
        tracing::warn!("{title}: {body}");
        self.services.events.emit(Event::Notification { title, body });
    }
}
