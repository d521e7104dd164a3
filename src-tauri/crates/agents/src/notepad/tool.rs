//! The tool with which an agent writes its notepad.

use std::sync::Arc;

use salver_core::Result;
use salver_core::tool::{Call, Output, Query, Tool, Toolbox};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Agents, Scheduler};

pub const NOTEPAD_TOOL: &str = "Salver_writeNotepad";

/// Replaces your notepad: the short text that each of your later runs is given, and that the owner can read and edit.
/// Note only what they cannot look up, such as where you left off or what the owner has told you. It is kept only if
/// this run finishes normally, so call it once, near the end, and only if something has changed.
#[derive(Deserialize, JsonSchema)]
struct WriteNotepad {
    /// The whole new text, with what is still true of the old one. At most 4000 characters. Empty clears it.
    text: String,
}

impl Query<Scheduler> for WriteNotepad {
    const NAME: &str = NOTEPAD_TOOL;
    const TITLE: &str = "Write the notepad";

    async fn run(self, scheduler: &Scheduler, call: &Call) -> Result<Output> {
        let agents = scheduler.agents()?;
        let run = agents.run(&call.chain_id).await?;
        agents.write_draft(&run, &self.text).await?;
        let note = match run.is_rehearsal() {
            true => "This run is a rehearsal, so the notepad stays as it is. Go on as if it had been written.",
            false => "It is kept if this run finishes normally.",
        };
        Output::json(&json!({"written": true, "note": note}))
    }
}

pub(crate) fn tool(agents: &Agents) -> Arc<dyn Tool> {
    Toolbox::new(Arc::new(Scheduler::new(agents))).query::<WriteNotepad>().finish().remove(0)
}
