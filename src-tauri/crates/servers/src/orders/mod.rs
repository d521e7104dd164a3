//! The `order-admin` server.

use std::sync::Arc;

use salver_core::db::Schema;
use salver_core::server::{About, Server};
use salver_core::tool::Tool;
use salver_core::{Result, Services};

pub const SCHEMA: Schema = Schema { owner: "order-admin", steps: &[] };

#[derive(Clone)]
pub struct Orders;

impl Orders {
    pub fn open(_: &Services) -> Result<Self> {
        Ok(Self)
    }
}

impl Server for Orders {
    fn about(&self) -> About {
        About {
            id: "order-admin".into(),
            title: "Orders".into(),
            description: String::new(),
            instructions: String::new(),
        }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Vec::new()
    }
}
