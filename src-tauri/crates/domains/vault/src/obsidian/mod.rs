//! The `obsidian` server: a vault's notes, read and edited as plain files. Obsidian need not be running.

mod bases;
mod config;
mod daily;
pub(super) mod files;
mod index;
pub(super) mod meaning;
mod names;
mod news;
mod note;
mod relink;
mod resolve;
mod seen;
mod shown;
mod sweep;
mod templates;
#[cfg(test)]
mod tests;
mod tools;
mod vet;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use salver_core::caller::Caller;
use salver_core::clock::Clock;
use salver_core::events::Event;
use salver_core::feed::Feed;
use salver_core::files::blocking;
use salver_core::server::{About, Readiness, Server};
use salver_core::settings::Values;
use salver_core::tool::{Call, Overlay, Tool};
use salver_core::trust::Quotes;
use salver_core::undo::{Undoer, undoer};
use salver_core::{Result, Services};

use self::files::{Record, VaultPath, View};
use self::index::Indexes;
use self::meaning::Meaning;
use self::news::Trackers;
pub use self::news::{CARRIED, SCHEMA, TOPIC};
use self::seen::{Memory, Seen};
use self::vet::{Cut, UnderWay};
use super::roots;

const ID: &str = "obsidian";
const BETWEEN_ANNOUNCEMENTS: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Obsidian {
    services: Services,
    indexes: Indexes,
    pub meaning: Meaning,
    trackers: Trackers,
    seen: Seen,
    cut: Cut,
    under_way: UnderWay,
}

/// One vault, as one call sees it.
pub struct Visit {
    view: View,
    clock: Clock,
    indexes: Indexes,
    meaning: Meaning,
    memory: Memory,
    cut: Cut,
    under_way: UnderWay,
}

impl Visit {
    /// Records that an answer shows a note's name and these whole lines of it, since they may be outside text.
    fn quote(&self, path: &VaultPath, lines: &str) {
        self.view.quote_name(path);
        self.view.quotes.stored(Some(&self.view.key(path)), lines);
    }
}

fn quote_names(quotes: &Quotes, path: &VaultPath) {
    quotes.path(path.as_str());
}

impl Obsidian {
    /// Starts indexing in the background, now and whenever the settings change.
    pub fn open(services: &Services) -> Self {
        let indexes = Indexes::default();
        let obsidian = Self {
            services: services.clone(),
            meaning: Meaning::new(services, &indexes),
            indexes,
            trackers: Trackers::default(),
            seen: Seen::default(),
            cut: Cut::default(),
            under_way: UnderWay::default(),
        };
        let (follower, mut events) = (obsidian.clone(), services.events.subscribe(None));
        tokio::spawn(async move {
            loop {
                let this = follower.clone();
                let _ = blocking(move || this.index_roots()).await;
                while !matches!(events.next().await.event, Event::Settings | Event::Reset) {}
            }
        });
        let (stirred, events) = (obsidian.indexes.stirred.clone(), services.events.clone());
        tokio::spawn(async move {
            loop {
                stirred.notified().await;
                events.emit(Event::Data { server: ID.into() });
                tokio::time::sleep(BETWEEN_ANNOUNCEMENTS).await;
            }
        });
        obsidian
    }

    /// Only the default vault is indexed before it is used.
    fn index_roots(&self) -> Result<()> {
        let written = roots::written(&self.services.settings.current())?;
        let real: Vec<_> = written.iter().filter_map(|root| roots::real(&self.services, root).ok()).collect();
        self.indexes.keep_only(&self.services.home, &real);
        let Some(first) = real.into_iter().next() else { return Ok(()) };
        self.indexes.of(&View::open(first, &self.services, Overlay::default())?).map(drop)
    }

    /// Runs `work` off the async threads, on the vault that `root` names.
    async fn visit<T: Send + 'static>(
        &self,
        root: Option<String>,
        call: &Call,
        work: impl FnOnce(Visit) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (this, call) = (self.clone(), call.clone());
        blocking(move || work(this.enter(roots::choose(&this.services, root.as_deref())?, &call)?)).await
    }

    async fn visit_at<T: Send + 'static>(
        &self,
        root: PathBuf,
        call: &Call,
        work: impl FnOnce(Visit) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (this, call) = (self.clone(), call.clone());
        blocking(move || work(this.enter(root, &call)?)).await
    }

    fn enter(&self, root: PathBuf, call: &Call) -> Result<Visit> {
        let view = View::open(root, &self.services, call.overlay.clone())?;
        Ok(Visit {
            view: view.quoting(call.quotes.clone()),
            clock: call.clock.clone(),
            indexes: self.indexes.clone(),
            meaning: self.meaning.clone(),
            memory: self.seen.by(&call.chain_id),
            cut: self.cut.clone(),
            under_way: self.under_way.clone(),
        })
    }
}

impl Server for Obsidian {
    fn about(&self) -> About {
        About {
            id: ID.into(),
            title: "Obsidian vault".into(),
            description: "Search, read and edit your notes. Every change can be undone.".into(),
            instructions: "Paths start at the vault's root and use /, such as People/Ann.md. You cannot undo, but the \
                           user can, in Salver's Activity. Search before you create \
                           a note. Prefer the narrowest edit that does the job: it leaves the rest of the note as it \
                           is."
            .into(),
        }
    }

    fn readiness(&self, settings: &Values) -> Readiness {
        roots::readiness(settings)
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        tools::all(self)
    }

    fn feed(&self) -> Option<Arc<dyn Feed>> {
        Some(Arc::new(self.clone()))
    }

    fn change_caller(&self, db: &rusqlite::Connection, old: &Caller, new: &Caller) -> Result<()> {
        news::change_watcher(db, &old.id, &new.id)
    }

    fn undoer(&self) -> Option<Arc<dyn Undoer>> {
        Some(undoer::<Record, _>(Arc::new(self.clone())))
    }
}
