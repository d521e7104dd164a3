//! The `email` server, which is live, and the `email-store` server, which reads a local copy. They share the accounts,
//! the connections and the ids.

pub mod accounts;
mod credential;
mod imap;
mod inbound;
mod link;
mod live;
mod message;
pub mod oauth;
mod records;
pub mod settings;
mod store;
mod terms;
mod view;

use std::sync::Arc;

use salver_core::server::{Readiness, Server};
use salver_core::settings::Values;
use salver_core::tool::Traits;
use salver_core::{Result, Services};

pub use self::records::SCHEMA;
use self::settings::{HINT, MailSettings};
pub use self::store::{STORE, TOPIC};

/// Mail is written by strangers.
const READS_MAIL: Traits = Traits { returns_outside_text: true, ..Traits::READ };

#[derive(Clone)]
pub struct Mail {
    services: Services,
    pub sign_ins: oauth::SignIns,
    pool: imap::Pool,
    copy: Arc<store::LocalCopy>,
    workers: store::Workers,
}

impl Mail {
    /// Opens no file and no connection.
    pub fn new(services: &Services) -> Self {
        Self {
            services: services.clone(),
            sign_ins: oauth::SignIns::new(services),
            pool: imap::Pool::default(),
            copy: Arc::new(store::LocalCopy::new(services)),
            workers: store::Workers::default(),
        }
    }

    pub fn servers(&self) -> [Arc<dyn Server>; 2] {
        [Arc::new(live::Email(self.clone())), Arc::new(store::EmailStore(self.clone()))]
    }

    pub fn settings(&self) -> Result<MailSettings> {
        MailSettings::of(&self.services.settings.current())
    }
}

fn readiness(settings: &Values) -> Readiness {
    match MailSettings::of(settings) {
        Ok(mail) if mail.accounts.is_empty() && mail.inbound.is_none() => Readiness::NotSetUp { hint: HINT.into() },
        Ok(_) => Readiness::Ready,
        Err(error) => Readiness::NotSetUp { hint: error.message },
    }
}

/// Models send an empty text for an argument that they mean to leave out.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
