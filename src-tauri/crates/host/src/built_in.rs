//! The built-in MCP servers, one folder each. A server imports no other server.

use std::sync::Arc;

use salver_core::db::Schema;
use salver_core::server::Server;
use salver_core::{Result, Services};

/// The servers' own tables, for [`Services::open`].
pub const SCHEMAS: &[Schema] = &[salver_orders::SCHEMA, salver_mail::SCHEMA, salver_remarkable::SCHEMA];

/// Handles for what the owner does with a server beside calling its tools, such as importing orders.
#[derive(Clone)]
pub struct BuiltIn {
    pub orders: salver_orders::Orders,
    pub mail: salver_mail::Mail,
    pub contacts: salver_contacts::Contacts,
    pub remarkable: salver_remarkable::Remarkable,
    others: Vec<Arc<dyn Server>>,
}

impl BuiltIn {
    /// `has_desktop` tells whether a notification would be shown now.
    pub fn open(services: &Services, has_desktop: impl Fn() -> bool + Send + Sync + 'static) -> Result<Self> {
        let (mail, contacts) = (salver_mail::Mail::new(services), salver_contacts::Contacts::new(services));
        let remarkable = salver_remarkable::Remarkable::open(services);
        let [email, email_store] = mail.servers();
        let others: Vec<Arc<dyn Server>> = vec![
            Arc::new(salver_vault::obsidian::Obsidian::open(services)),
            Arc::new(salver_vault::git::Git::new(services)),
            email,
            email_store,
            Arc::new(contacts.clone()),
            Arc::new(remarkable.clone()),
            Arc::new(salver_system::System::new(services, has_desktop)),
            Arc::new(salver_web::Http::new(services)),
        ];
        Ok(Self { orders: salver_orders::Orders::open(services)?, mail, contacts, remarkable, others })
    }

    pub fn servers(&self) -> Vec<Arc<dyn Server>> {
        [&[Arc::new(self.orders.clone()) as Arc<dyn Server>], &self.others[..]].concat()
    }
}
