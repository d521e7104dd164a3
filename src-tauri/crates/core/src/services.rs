//! What the host lends to the gate and to every server.

use std::path::PathBuf;

use crate::clock::Clock;
use crate::db::{Db, Schema, lost};
use crate::events::Events;
use crate::exports::Exports;
use crate::home::Home;
use crate::secrets::{self, Secrets};
use crate::settings::Settings;
use crate::{Result, files};

pub const SCHEMA: Schema = Schema {
    owner: "core",
    steps: &[
        include_str!("migrations/001.sql"),
        include_str!("migrations/002.sql"),
        include_str!("migrations/003.sql"),
    ],
};

#[derive(Clone)]
pub struct Services {
    pub home: Home,
    pub clock: Clock,
    pub db: Db,
    pub events: Events,
    pub settings: Settings,
    pub secrets: Secrets,
    pub exports: Exports,
}

impl Services {
    /// Opens a home, whose lock the caller holds. `schemas` are the servers' tables.
    pub fn open(home: Home, clock: Clock, schemas: &[Schema]) -> Result<Self> {
        home.create()?;
        lost::refuse_lost(&home)?;
        let db = Db::open(&home.database(), &[&[SCHEMA], schemas].concat())?;
        lost::note_records(&home)?;
        secrets::recover(&home)?;
        let events = Events::new(clock.millis());
        let settings = Settings::open(&home, events.clone());
        let exports = Exports::new(&home, db.clone(), events.clone());
        let secrets = Secrets::new(&home, clock.clone(), settings.clone());
        Ok(Self { home, clock, db, events, settings, secrets, exports })
    }

    /// The folder that holds the agents' files. A relative path in the settings starts at the home.
    pub fn agents_folder(&self) -> PathBuf {
        let chosen = self.settings.current().agents.folder.clone().filter(|folder| !folder.as_os_str().is_empty());
        chosen.map_or_else(|| self.home.agents(), |folder| self.home.root().join(files::expand_tilde(&folder)))
    }
}
