//! The built-in MCP servers, one folder each. A server imports no other server.

pub mod orders;

use std::sync::Arc;

use salver_core::db::Schema;
use salver_core::server::Server;
use salver_core::{Result, Services};

/// The servers' own tables, for [`Services::open`].
pub const SCHEMAS: &[Schema] = &[orders::SCHEMA];

/// Handles for what the owner does with a server beside calling its tools, such as importing orders.
#[derive(Clone)]
pub struct BuiltIn {
    pub orders: orders::Orders,
}

impl BuiltIn {
    pub fn open(services: &Services) -> Result<Self> {
        Ok(Self { orders: orders::Orders::open(services)? })
    }

    pub fn servers(&self) -> Vec<Arc<dyn Server>> {
        vec![Arc::new(self.orders.clone())]
    }
}
