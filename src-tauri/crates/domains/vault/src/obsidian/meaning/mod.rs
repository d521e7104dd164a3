//! Search by meaning. A small model, which runs in this process, turns each piece of a note into a vector, and the
//! notes whose vectors lie nearest to a question's join those that the word search finds.

mod connection;
mod fusion;
mod indexing;
mod model;
mod nearest;
mod pieces;
mod second_look;
mod session;
mod settings;
mod store;
mod wording;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use salver_core::events::Event;
use salver_core::{Result, Services};
use tokio::runtime::Handle;
use tokio::task::AbortHandle;

use self::session::Session;
use self::settings::Choice;
use super::index::Indexes;

/// The server in the data events that announce progress. It is not `obsidian`, whose events wake agents.
const NEWS: &str = "meaning";

#[derive(Clone)]
pub struct Meaning {
    services: Services,
    indexes: Indexes,
    /// It is set when the host starts its background work. Until then nothing is downloaded or indexed.
    runtime: Arc<OnceLock<Handle>>,
    running: Arc<Mutex<Option<Running>>>,
}

/// Dropping it stops the session's work.
struct Running {
    session: Arc<Session>,
    task: AbortHandle,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Meaning {
    pub(super) fn new(services: &Services, indexes: &Indexes) -> Self {
        Self { services: services.clone(), indexes: indexes.clone(), runtime: Arc::default(), running: Arc::default() }
    }

    /// Follows the settings in the background, until `closing` ends.
    pub fn start(self, closing: impl Future<Output = ()> + Send + 'static) {
        let mut events = self.services.events.subscribe(None);
        self.runtime.get_or_init(Handle::current).clone().spawn(async move {
            let follow = async {
                loop {
                    // A slip in the settings is shown under Connections, and in each search's answer.
                    let _ = self.session();
                    while !matches!(events.next().await.event, Event::Settings | Event::Reset) {}
                }
            };
            tokio::select! {
                () = closing => self.stop(),
                () = follow => {}
            }
        });
    }

    /// The session for the settings as they are now, which is started if need be. `None` means switched off.
    fn session(&self) -> Result<Option<Arc<Session>>> {
        let mut running = self.running.lock();
        let choice = Choice::read(&self.services.settings.current()).inspect_err(|_| *running = None)?;
        running.take_if(|running| running.session.choice != choice);
        if running.is_none()
            && choice.enabled
            && let Some(runtime) = self.runtime.get()
        {
            let session = Arc::new(Session::new(&self.services, &self.indexes, choice));
            *running = Some(Running { task: runtime.spawn(indexing::run(session.clone())).abort_handle(), session });
        }
        Ok(running.as_ref().map(|running| running.session.clone()))
    }

    fn stop(&self) {
        *self.running.lock() = None;
    }

    /// Checks the model again, and downloads it if it is damaged. The vectors in the cache are kept.
    fn restart(&self) -> Result<()> {
        self.stop();
        self.session()?;
        announce(&self.services);
        Ok(())
    }
}

/// Holds the vectors, and the model if it was downloaded.
fn cache_folder(services: &Services) -> PathBuf {
    services.home.cache().join("meaning")
}

fn announce(services: &Services) {
    services.events.emit(Event::Data { server: NEWS.into() });
}
