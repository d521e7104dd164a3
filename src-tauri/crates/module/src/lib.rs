//! What a domain declares to the host. The host keeps one list of modules, and knows no domain otherwise.

pub mod connection;
mod people;
mod phone;
mod samples;

use std::sync::Arc;

use axum::Router;
use salver_api::Routes;
use salver_core::db::Schema;
use salver_core::feed::Topic;
use salver_core::home::OwnFile;
use salver_core::restored::Carried;
use salver_core::server::Server;
use salver_core::settings::StricterWhen;
use salver_core::{Result, Services};
use tokio_util::sync::CancellationToken;

use self::connection::AnyConnection;
pub use self::people::{People, Traces};
pub use self::phone::Phone;
pub use self::samples::{Samples, SamplesChange};

/// What is known of a domain before a home is open. Write it as `Module { …, ..Module::new(open) }`.
#[derive(Clone, Copy)]
pub struct Module {
    /// Its tables in the records.
    pub schema: Option<Schema>,
    /// The tables that a restore empties, before it adds what is `carried`. A backup's rows are never used for these.
    pub never_restored: &'static [&'static str],
    /// The rows that a restore keeps from the database that it replaces.
    pub carried: &'static [Carried],
    /// The top-level names that it has in `salver.toml`.
    pub sections: &'static [&'static str],
    /// The ways in which the module's settings get stricter. A hand edit that is stricter takes effect at once, and any
    /// other after five seconds.
    pub stricter_edits: fn() -> Vec<StricterWhen>,
    /// What it keeps in the home's root. A backup holds these.
    pub files: &'static [OwnFile],
    /// The kinds of outside file that the module parses in a child process, within caps on time and memory.
    pub readers: &'static [salver_documents::Kind],
    /// The news that agents can wait for. Each names one of its servers, which must have a feed.
    pub topics: &'static [Topic],
    /// Called once at each start, on a thread that may block. It contacts nothing.
    pub open: Open,
}

type Open = fn(&Services, &Arc<dyn Surroundings>) -> Result<Parts>;

impl Module {
    pub const fn new(open: Open) -> Self {
        Self {
            schema: None,
            never_restored: &[],
            carried: &[],
            sections: &[],
            stricter_edits: Vec::new,
            files: &[],
            readers: &[],
            topics: &[],
            open,
        }
    }
}

/// What a module may ask of the running host.
pub trait Surroundings: Send + Sync {
    /// Such as `http://127.0.0.1:7258`. The owner can change the port at any time.
    fn url(&self) -> String;

    /// Whether a notification would be shown now.
    fn has_desktop(&self) -> bool;

    /// This is `None` until every module is open.
    fn phone(&self) -> Option<Arc<dyn Phone>>;
}

/// What a module offers in an open home.
#[derive(Default)]
pub struct Parts {
    pub servers: Vec<Arc<dyn Server>>,
    pub connections: Vec<AnyConnection>,
    /// The module's endpoints under `/api`, which only the owner can call.
    pub routes: Routes,
    /// Routes outside `/api`, which only this machine can reach. Each must check a credential of its own.
    pub local_routes: Router,
    /// As `local_routes`, but these can also be reached through a tunnel that the owner has named.
    pub tunnel_routes: Router,
    /// Starts its work in the background, which must stop when the token is cancelled.
    pub start: Option<Box<dyn FnOnce(CancellationToken) + Send>>,
    pub samples: Option<Arc<dyn Samples>>,
    pub people: Option<Arc<dyn People>>,
    pub phone: Option<Arc<dyn Phone>>,
}
