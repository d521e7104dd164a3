//! The body of a request to the model. Messages are only ever added, since thinking is bound to what came before it.

use std::sync::Arc;

use salver_core::catalog::ListedTool;
use salver_core::clock::{MINUTE, Millis};
use serde_json::{Value, json};

use crate::file::{Agent, prompt};

/// Thinking counts against it too.
const LONGEST_REPLY: u32 = 16_000;

pub(super) struct Request(pub Value);

impl Request {
    /// `times` are this run's start and the last successful one's.
    pub fn new(
        agent: &Agent,
        model: &str,
        tools: &[Arc<ListedTool>],
        times: (Millis, Option<Millis>),
        opening: Vec<Value>,
    ) -> Self {
        let between_runs = json!({"type": "ephemeral", "ttl": cache_lifetime(agent, times.0)});
        let definition = |tool: &Arc<ListedTool>| {
            let spec = tool.spec();
            json!({"name": spec.name, "description": spec.description, "input_schema": spec.input_schema})
        };
        let mut tools: Vec<_> = tools.iter().map(definition).collect();
        if let Some(last) = tools.last_mut() {
            last["cache_control"] = between_runs.clone();
        }
        let (fixed, varying) = prompt::split(&agent.prompt);
        let system = [
            (!fixed.is_empty()).then(|| json!({"type": "text", "text": fixed, "cache_control": between_runs})),
            (!varying.is_empty()).then(|| text(prompt::fill(varying, times.0, times.1))),
        ];
        let mut body = json!({
            "model": model,
            "max_tokens": LONGEST_REPLY,
            "stream": true,
            "tools": tools,
            "system": system.into_iter().flatten().collect::<Vec<_>>(),
            "messages": [{"role": "user", "content": opening}],
            // This one moves along with the conversation.
            "cache_control": {"type": "ephemeral"},
        });
        if let Some(effort) = &agent.effort {
            body["output_config"] = json!({"effort": effort});
        }
        Self(body)
    }

    pub fn add(&mut self, role: &str, content: Vec<Value>) {
        if let Some(messages) = self.0["messages"].as_array_mut().filter(|_| !content.is_empty()) {
            messages.push(json!({"role": role, "content": content}));
        }
    }
}

pub(super) fn text(text: impl Into<String>) -> Value {
    json!({"type": "text", "text": text.into()})
}

/// An hour's cache costs more to write. That pays only when the next run would miss the short one and hit the long one.
fn cache_lifetime(agent: &Agent, now: Millis) -> &'static str {
    let mut next = agent.schedule.iter().filter(|_| agent.enabled).flat_map(|schedule| schedule.times_after(now));
    match (next.next(), next.next()) {
        (Some(first), Some(second))
            if first - now <= 55 * MINUTE && (5 * MINUTE..=55 * MINUTE).contains(&(second - first)) =>
        {
            "1h"
        }
        _ => "5m",
    }
}
