//! Noticing that what one caller is offered has changed.

use std::sync::Arc;

use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ServerNotification, ToolListChangedNotification,
};
use salver_core::caller::Access;
use salver_core::catalog::{Listed, ListedTool};
use salver_core::events::Event;
use salver_core::gate::Gate;
use salver_core::server::{Prompt, Resource};

/// What a caller is offered at one moment. It is cheap to take: no server is asked for its resources.
#[derive(Clone, Default)]
pub struct Offer {
    servers: Vec<Arc<Listed>>,
    tools: Vec<Arc<ListedTool>>,
    prompts: Vec<Prompt>,
}

impl Offer {
    pub fn to(gate: &Gate, access: &Access) -> Self {
        Self { servers: gate.servers(access), tools: gate.tools(access), prompts: gate.prompts(access) }
    }

    /// Calls `tell` for each list that differs from this offer, now and after every change, until the future is
    /// dropped.
    pub async fn follow<Sent: Future>(
        mut self,
        gate: &Gate,
        access: &Access,
        tell: impl Fn(ServerNotification) -> Sent,
    ) {
        let mut events = gate.services.events.subscribe(None);
        loop {
            let now = Self::to(gate, access);
            if !self.tools.iter().map(|tool| tool.spec()).eq(now.tools.iter().map(|tool| tool.spec())) {
                tell(ToolListChangedNotification::default().into()).await;
            }
            if self.prompts != now.prompts {
                tell(PromptListChangedNotification::default().into()).await;
            }
            if self.resources_missing_from(&now).await != now.resources_missing_from(&self).await {
                tell(ResourceListChangedNotification::default().into()).await;
            }
            self = now;
            while !matches!(events.next().await.event, Event::Catalog | Event::Settings | Event::Clients | Event::Reset)
            {
            }
        }
    }

    async fn resources_missing_from(&self, other: &Self) -> Vec<Resource> {
        let mut resources = Vec::new();
        for listed in &self.servers {
            if !other.servers.iter().any(|kept| Arc::ptr_eq(kept, listed)) {
                resources.extend(listed.server.resource_templates());
                resources.extend(listed.server.resources().await.unwrap_or_default());
            }
        }
        resources
    }
}
