//! Records that an answer gave its caller outside text.

use serde_json::Value;

use super::Gate;
use crate::Result;
use crate::catalog::ListedTool;
use crate::journal::gist;
use crate::tool::{Call, Output};
use crate::trust::Reading;

impl Gate {
    pub(super) async fn note_answer(&self, call: &Call, tool: &ListedTool, arguments: &Value, answer: &Result<Output>) {
        let is_outside_text = match answer {
            Ok(output) => tool.spec().traits.returns_outside_text && !output.is_empty && !output.content.is_empty(),
            Err(error) => error.is_outside_text(),
        };
        if is_outside_text {
            self.note_reading(call, &tool.server, &tool.spec().title, &gist(arguments)).await;
        } else {
            self.note_quotes(call, tool, arguments).await;
        }
    }

    pub(super) async fn note_quotes(&self, call: &Call, tool: &ListedTool, arguments: &Value) {
        if !call.caller.is_owner() && call.quotes.hold_outside_text(&self.services).await {
            let title = format!("{} (it holds text from outside)", tool.spec().title);
            self.note_reading(call, &tool.server, &title, &gist(arguments)).await;
        }
    }

    pub(super) async fn note_reading(&self, call: &Call, server: &str, title: &str, of: &str) {
        let what = if of.is_empty() { title.to_owned() } else { format!("{title}: {of}") };
        let reading = Reading {
            what,
            at: call.clock.millis(),
            server: server.to_owned(),
            chain_id: call.chain_id.clone(),
            call_id: Some(call.id.clone()),
        };
        self.trust.note(&call.caller, &call.chain_id, reading).await;
    }
}
