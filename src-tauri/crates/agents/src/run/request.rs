//! The conversation of a run, in the shape of the Messages API. Messages are only added until room must be made, because
//! an edit voids the prompt cache and the model's earlier thinking.

use std::sync::Arc;

use salver_core::catalog::ListedTool;
use salver_core::clock::{MINUTE, Millis};
use serde_json::{Value, json};

use super::briefing::Briefing;
use crate::file::{Agent, prompt};

pub(super) struct Request(pub Value);

impl Request {
    pub fn new(agent: &Agent, tools: &[Arc<ListedTool>], briefing: Briefing) -> Self {
        let Briefing { opening, started_at, last_success_at, .. } = briefing;
        let cache_between_runs = json!({"type": "ephemeral", "ttl": cache_lifetime(agent, started_at)});
        let definition = |tool: &Arc<ListedTool>| {
            let spec = tool.spec();
            json!({"name": spec.name, "description": spec.description, "input_schema": spec.input_schema})
        };
        let mut tools: Vec<_> = tools.iter().map(definition).collect();
        if let Some(last) = tools.last_mut() {
            last["cache_control"] = cache_between_runs.clone();
        }
        let (fixed, varying) = prompt::split(&agent.prompt);
        let system = [
            (!fixed.is_empty()).then(|| json!({"type": "text", "text": fixed, "cache_control": cache_between_runs})),
            (!varying.is_empty()).then(|| text_block(prompt::fill(varying, started_at, last_success_at))),
        ];
        Self(json!({
            "tools": tools,
            "system": system.into_iter().flatten().collect::<Vec<_>>(),
            "messages": [{"role": "user", "content": opening}],
        }))
    }

    /// Says something to the model after the results of its calls. It gets a turn of its own, because text right after
    /// results makes Claude end with an empty reply, and some Chat Completions servers refuse it.
    pub fn interject(&mut self, text: String) {
        self.add("assistant", vec![text_block("I have the results.")]);
        self.add("user", vec![text_block(text)]);
    }

    pub fn add(&mut self, role: &str, content: Vec<Value>) {
        if !content.is_empty()
            && let Some(messages) = self.0["messages"].as_array_mut()
        {
            messages.push(json!({"role": role, "content": content}));
        }
    }
}

pub(super) fn text_block(text: impl Into<String>) -> Value {
    json!({"type": "text", "text": text.into()})
}

/// Chooses how long the prompt is cached. The one-hour cache costs more to write, so it is used only when the next run
/// comes too late for the five-minute cache but within the hour.
fn cache_lifetime(agent: &Agent, now: Millis) -> &'static str {
    if !agent.enabled {
        return "5m";
    }
    let mut next = agent.schedule.iter().flat_map(|schedule| schedule.times_after(now));
    match (next.next(), next.next()) {
        (Some(first), Some(second))
            if first - now <= 55 * MINUTE && (5 * MINUTE..=55 * MINUTE).contains(&(second - first)) =>
        {
            "1h"
        }
        _ => "5m",
    }
}
