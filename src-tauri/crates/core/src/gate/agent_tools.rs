//! Tools with which an agent keeps its own records. They belong to no server, so no app is offered them. They change
//! no user data, so no policy or rule applies to them: an agent has one exactly if its file lists it.

use std::sync::Arc;

use super::Gate;
use crate::catalog::ListedTool;
use crate::tool::Tool;

impl Gate {
    pub fn add_agent_tool(&self, tool: Arc<dyn Tool>) {
        self.agent_tools.lock().push(ListedTool::new("salver", tool));
    }

    pub fn agent_tools(&self) -> Vec<Arc<ListedTool>> {
        self.agent_tools.lock().clone()
    }

    pub(super) fn agent_tool(&self, name: &str) -> Option<Arc<ListedTool>> {
        self.agent_tools.lock().iter().find(|tool| tool.spec().name == name).cloned()
    }
}
