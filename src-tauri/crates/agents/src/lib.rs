//! Agents are Markdown files that a model carries out on a schedule, on news or on demand.
//!
//! [`Agents`] runs them, and makes their calls through the gate like any other caller. The `scheduler` server, with
//! which callers manage agents, is a type of its own in the gate's catalog. Ownership runs one way: `Agents` owns a
//! handle to the gate, the gate owns the server, and the server only borrows `Agents` for the length of a call.

mod drafts;
mod due;
pub mod file;
mod folder;
mod follow_up;
mod listing;
pub mod model;
mod module;
mod news;
mod notepad;
mod overview;
mod run;
pub mod schedule;
mod scheduler;
pub mod settings;
mod store;
#[cfg(test)]
mod tests;
mod ticker;
mod views;
mod vocabulary;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use salver_core::clock::Millis;
use salver_core::events::Event;
use salver_core::gate::Gate;
use salver_core::{Result, Services};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::drafts::{Draft, Drafts};
pub use self::folder::Revision;
pub use self::follow_up::FollowUpView;
pub use self::listing::ChainListing;
pub use self::module::MODULE;
pub use self::news::RunNews;
pub use self::notepad::{NotepadEdit, NotepadView};
pub use self::overview::Overview;
pub use self::run::{Applying, Rehearsal, Trigger, Wish};
pub use self::scheduler::Scheduler;
pub use self::store::purge::purge;
pub use self::store::{Cause, Run, RunStatus, SCHEMA, Turn, restored};
pub use self::views::{AgentDetail, AgentState, AgentView, RunDetail};
pub use self::vocabulary::{Template, TopicView, Vocabulary};

/// The id of the [`Scheduler`] server, and of the [`Event::Data`] which says that agents or their runs have changed.
pub const SERVER: &str = "scheduler";

#[derive(Clone)]
pub struct Agents(Arc<Shared>);

pub struct Shared {
    gate: Gate,
    services: Services,
    vocabulary: Vocabulary,
    /// The folder as it was last read.
    contents: RwLock<folder::FolderContents>,
    /// Held while the folder is read into `contents` or a file is written, so that an older reading never wins. It
    /// guards the names for which no records are left to move.
    disk_lock: tokio::sync::Mutex<folder::Names>,
    /// Held while a commit is made.
    git_lock: tokio::sync::Mutex<()>,
    /// Why the last commit failed, if it did.
    history_problem: Mutex<Option<String>>,
    /// A run holds its agent's lock, so that an agent never has two runs at once.
    run_locks: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    /// The runs that are under way, by their ids.
    active_runs: Mutex<HashMap<String, run::ActiveRun>>,
    /// The runs whose endings the database has not accepted yet, by their ids.
    unsaved_endings: Mutex<HashMap<String, Run>>,
    notepad_drafts: notepad::Drafts,
    due_cache: due::DueCache,
    news_watch: news::NewsWatch,
    /// Tells the ticker that schedules may have changed.
    wake_ticker: Notify,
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
    /// Reads nothing and starts nothing. Call [`Agents::load`] and then [`Agents::start`].
    pub fn new(gate: &Gate, vocabulary: Vocabulary) -> Self {
        let agents = Self(Arc::new(Shared {
            gate: gate.clone(),
            services: gate.services.clone(),
            vocabulary,
            contents: RwLock::default(),
            disk_lock: tokio::sync::Mutex::default(),
            git_lock: tokio::sync::Mutex::default(),
            history_problem: Mutex::default(),
            run_locks: Mutex::default(),
            active_runs: Mutex::default(),
            unsaved_endings: Mutex::default(),
            notepad_drafts: Mutex::default(),
            due_cache: due::DueCache::default(),
            news_watch: news::NewsWatch::default(),
            wake_ticker: Notify::new(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }));
        gate.add_agent_tool(notepad::tool(&agents));
        agents
    }

    /// Reads the folder, and ends the runs that a crash cut off. The gate's catalog must be complete by now, because
    /// each agent's grant is looked up in it.
    pub async fn load(&self) -> Result<()> {
        let now = self.now();
        let agent_ids = self.reload().await.entries.iter().map(|entry| entry.id.clone()).collect();
        let recover = move |db: &rusqlite::Transaction| {
            store::runs::close_interrupted(db, now)?;
            restored::pause_all_if_restored(db, agent_ids)
        };
        self.services.db.write(recover).await
    }

    /// Starts the tasks that follow the folder, the news, the decisions and the schedules.
    pub fn start(&self) {
        self.tasks.spawn(self.closing.clone().run_until_cancelled_owned(self.clone().follow_folder()));
        self.tasks.spawn(self.closing.clone().run_until_cancelled_owned(self.clone().follow_news()));
        self.tasks.spawn(self.closing.clone().run_until_cancelled_owned(self.clone().follow_decisions()));
        self.tasks.spawn(self.closing.clone().run_until_cancelled_owned(self.clone().report_interrupted_follow_ups()));
        self.tasks.spawn(self.clone().follow_schedules());
    }

    /// Ends the runs under way as `interrupted`. Queued ones wait for the next start.
    pub async fn close(&self) {
        const GRACE: Duration = Duration::from_secs(10);
        self.closing.cancel();
        self.tasks.close();
        let _ = tokio::time::timeout(GRACE, self.tasks.wait()).await;
    }

    fn now(&self) -> Millis {
        self.services.clock.millis()
    }

    /// Tells the ticker and the window that an agent or a run has changed.
    fn announce_change(&self) {
        self.due_cache.invalidate();
        self.wake_ticker.notify_one();
        self.services.events.emit(Event::Data { server: SERVER.into() });
    }

    fn notify(&self, title: String, body: String) {
        tracing::warn!("{title}: {body}");
        self.services.events.emit(Event::Notification { title, body });
    }
}
