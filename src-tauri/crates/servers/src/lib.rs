//! The built-in MCP servers, one folder each. A server imports no other server.

pub mod contacts;
pub mod http;
pub mod mail;
pub mod openapi;
pub mod orders;
pub mod readers;
pub mod remarkable;
pub mod remote;
pub mod system;
pub mod vault;
mod words;

use std::sync::Arc;

use salver_core::db::Schema;
use salver_core::server::Server;
use salver_core::{Result, Services};

/// The servers' own tables, for [`Services::open`].
pub const SCHEMAS: &[Schema] = &[orders::SCHEMA, mail::SCHEMA, remarkable::SCHEMA];

/// Handles for what the owner does with a server beside calling its tools, such as importing orders.
#[derive(Clone)]
pub struct BuiltIn {
    pub orders: orders::Orders,
    pub mail: mail::Mail,
    pub contacts: contacts::Contacts,
    pub remarkable: remarkable::Remarkable,
    others: Vec<Arc<dyn Server>>,
}

impl BuiltIn {
    /// `has_desktop` tells whether a notification would be shown now.
    pub fn open(services: &Services, has_desktop: impl Fn() -> bool + Send + Sync + 'static) -> Result<Self> {
        let (mail, contacts) = (mail::Mail::new(services), contacts::Contacts::new(services));
        let remarkable = remarkable::Remarkable::open(services);
        let [email, email_store] = mail.servers();
        let others: Vec<Arc<dyn Server>> = vec![
            Arc::new(vault::obsidian::Obsidian::open(services)),
            Arc::new(vault::git::Git::new(services)),
            email,
            email_store,
            Arc::new(contacts.clone()),
            Arc::new(remarkable.clone()),
            Arc::new(system::System::new(services, has_desktop)),
            Arc::new(http::Http::new(services)),
        ];
        Ok(Self { orders: orders::Orders::open(services)?, mail, contacts, remarkable, others })
    }

    pub fn servers(&self) -> Vec<Arc<dyn Server>> {
        [&[Arc::new(self.orders.clone()) as Arc<dyn Server>], &self.others[..]].concat()
    }
}
