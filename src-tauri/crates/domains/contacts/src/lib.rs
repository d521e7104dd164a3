//! The `contacts` server: address books over CardDAV, or a WebDAV folder of vCards. Every server searches
//! differently, so Salver keeps a copy and searches that.

mod account;
mod change;
mod copy;
mod dav;
mod discover;
mod edit;
mod entry;
mod groups;
mod memory;
mod read;
mod sign_in;
mod undo;
mod upload;
mod vcard;

use std::sync::Arc;

use salver_core::Services;
use salver_core::server::{About, Readiness, Server};
use salver_core::settings::{Stricter, Values};
use salver_core::tool::{Tool, Toolbox};
use salver_core::undo::{Undoer, undoer};
use salver_module::{Module, Parts};

const ID: &str = "contacts";

pub const MODULE: Module = Module {
    sections: &[ID],
    stricter_edits: || vec![(ID, Stricter::Gone)],
    ..Module::new(|services, _| {
        let contacts = Contacts { services: services.clone(), state: Arc::default(), memory: Arc::default() };
        Ok(Parts { servers: vec![Arc::new(contacts.clone())], connections: vec![contacts.into()], ..Parts::default() })
    })
};

#[derive(Clone)]
pub struct Contacts {
    services: Services,
    /// Locked for the length of a sync or a write.
    state: Arc<tokio::sync::Mutex<copy::State>>,
    memory: Arc<parking_lot::Mutex<memory::Memory>>,
}

impl Server for Contacts {
    fn about(&self) -> About {
        About {
            id: ID.into(),
            title: "Contacts".into(),
            description: "Looks up and edits your address book. Every change can be undone.".into(),
            instructions: "Search before you create a contact, and read one before you change it.".into(),
        }
    }

    fn readiness(&self, settings: &Values) -> Readiness {
        account::Account::of(settings)
            .map_or_else(|error| Readiness::NotSetUp { hint: error.message }, |_| Readiness::Ready)
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone()))
            .query::<read::ListAddressBooks>()
            .query::<read::SearchContacts>()
            .query::<read::GetContact>()
            .action::<edit::CreateContact>()
            .action::<edit::UpdateContact>()
            .action::<upload::UploadVCard>()
            .action::<edit::DeleteContact>()
            .finish()
    }

    fn undoer(&self) -> Option<Arc<dyn Undoer>> {
        Some(undoer::<undo::Written, Self>(Arc::new(self.clone())))
    }
}
