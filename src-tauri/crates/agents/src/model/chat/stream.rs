//! A reply, put together from the chunks of Chat Completions.

use std::collections::HashSet;

use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use crate::model::reply::Block;
use crate::model::{Fault, FaultKind, Reply, Usage};

/// Where the parts of a reply go among its blocks.
const THINKING: u64 = 0;
const TEXT: u64 = 1;
const FIRST_CALL: u64 = 2;

#[derive(Default)]
pub struct Chunks {
    /// The `index` that the stream gave each call, in the order of their blocks.
    indexes: Vec<u64>,
    refusal: String,
    finish_reason: Option<String>,
}

impl Chunks {
    pub fn add(&mut self, chunk: &Value, reply: &mut Reply) -> Result<(), Fault> {
        add_usage(&chunk["usage"], reply);
        let choice = &chunk["choices"][0];
        if let Some(error) = [&chunk["error"], &choice["error"]].into_iter().find(|error| !error.is_null()) {
            return Err(Fault::of_event(error));
        }
        let delta = &choice["delta"];
        let piece = |field: &str| delta[field].as_str().filter(|piece| !piece.is_empty());
        let thought = ["reasoning_content", "reasoning"].into_iter().find_map(|field| Some((field, piece(field)?)));
        if let Some((field, text)) = thought {
            let block = reply.block(THINKING, "thinking");
            block.fields.insert("field".into(), field.into());
            block.append("thinking", text);
        }
        for detail in delta["reasoning_details"].as_array().into_iter().flatten() {
            add_detail(reply.block(THINKING, "thinking"), detail);
        }
        if let Some(text) = piece("content") {
            reply.block(TEXT, "text").append("text", text);
        }
        // Mistral's reasoning models send a list of parts in place of text.
        for part in delta["content"].as_array().into_iter().flatten() {
            for thought in part["thinking"].as_array().into_iter().flatten().filter_map(|it| it["text"].as_str()) {
                reply.block(THINKING, "thinking").append("thinking", thought);
            }
            if let Some(text) = part["text"].as_str() {
                reply.block(TEXT, "text").append("text", text);
            }
        }
        self.refusal += piece("refusal").unwrap_or_default();
        for call in delta["tool_calls"].as_array().into_iter().flatten() {
            self.add_call(call, reply);
        }
        match choice["finish_reason"].as_str() {
            Some("error") => return Err(FaultKind::Outage.because("The model's server broke off its reply.")),
            Some("") | None => {}
            // A gateway's closing `stop` must not hide that the reply was cut short.
            Some(_) if self.finish_reason.as_deref().is_some_and(|earlier| !is_natural_end(earlier)) => {}
            Some(reason) => self.finish_reason = Some(reason.to_lowercase()),
        }
        Ok(())
    }

    /// Some servers give every call the index 0, or none, and some give every call the same id, or none.
    fn add_call(&mut self, call: &Value, reply: &mut Reply) {
        let index = call["index"].as_u64().unwrap_or(0);
        let id = call["id"].as_str().unwrap_or_default();
        let name = call["function"]["name"].as_str().unwrap_or_default();
        let piece = match &call["function"]["arguments"] {
            Value::String(piece) => piece.clone(),
            Value::Null => String::new(),
            object => object.to_string(),
        };
        let places: Vec<u64> =
            (FIRST_CALL..).zip(&self.indexes).filter(|(_, given)| **given == index).map(|(place, _)| place).collect();
        let latest = places.last().copied();
        let by_id =
            places.into_iter().rfind(|place| !id.is_empty() && reply.block(*place, "tool_use").text("id") == id);
        let place = match by_id.or(latest).filter(|place| goes_on(reply.block(*place, "tool_use"), id, name, &piece)) {
            Some(place) => place,
            None if id.is_empty() && name.is_empty() && piece.is_empty() => return,
            None => {
                self.indexes.push(index);
                FIRST_CALL + self.indexes.len() as u64 - 1
            }
        };
        let block = reply.block(place, "tool_use");
        let extra = call["extra_content"].clone();
        for (field, value) in [("id", Value::from(id)), ("name", Value::from(name)), ("extra_content", extra)] {
            if !value.is_null() && value != "" {
                block.fields.entry(field).or_insert(value);
            }
        }
        // Some gateways send `{}` before or after the real arguments, and some send them all again at the end.
        if block.input == "{}" && piece.starts_with('{') {
            block.input = piece;
        } else if !repeats(&block.input, &piece) {
            block.input += &piece;
        }
    }

    /// Call when the stream has ended. Returns whether the reply is whole.
    pub fn finish(self, reply: &mut Reply) -> bool {
        let Some(reason) = self.finish_reason else { return false };
        let mut ids = HashSet::new();
        for place in (FIRST_CALL..).take(self.indexes.len()) {
            let block = reply.block(place, "tool_use");
            if block.text("id").is_empty() || !ids.insert(block.text("id").to_owned()) {
                block.fields.insert("id".into(), salver_core::ids::new_id("call").into());
            }
            // No server takes back a call without a name.
            block.fields.entry("name").or_insert_with(|| "unnamed".into());
        }
        let reason = match reason.as_str() {
            _ if !self.refusal.is_empty() => "refusal",
            "content_filter" => "refusal",
            "length" => "max_tokens",
            "model_length" => "model_context_window_exceeded",
            "tool_calls" => "tool_use",
            // Several servers say `stop` even when there are calls.
            end if is_natural_end(end) && !self.indexes.is_empty() => "tool_use",
            end if is_natural_end(end) => "end_turn",
            other => other,
        };
        if !self.refusal.is_empty() {
            reply.stop_details = json!({"explanation": self.refusal});
        }
        reply.stop_reason = Some(reason.to_owned());
        reply.parse_arguments();
        true
    }
}

/// Gateways pass on the word of whichever provider is behind them.
fn is_natural_end(reason: &str) -> bool {
    ["stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence", "tool_use"]
        .contains(&reason)
}

/// Whether a piece with this id, name and arguments belongs to the call in `block`, and begins no other.
fn goes_on(block: &Block, id: &str, name: &str, piece: &str) -> bool {
    let differs = |field: &str, given: &str| !given.is_empty() && !["", given].contains(&block.text(field));
    if name.is_empty() {
        return true;
    }
    if differs("name", name) || differs("id", id) {
        return false;
    }
    // The name is repeated, and the arguments are whole. Without ids, only a new call explains that.
    whole(&block.input).is_none()
        || !block.text("id").is_empty()
            && (block.input == "{}" || !piece.starts_with('{') || repeats(&block.input, piece))
}

fn whole(arguments: &str) -> Option<Map<String, Value>> {
    // The cheap check spares parsing a long call again for each of its pieces.
    arguments.trim_end().ends_with('}').then(|| serde_json::from_str(arguments).ok()).flatten()
}

/// Whether `piece` adds nothing to arguments that are whole.
fn repeats(arguments: &str, piece: &str) -> bool {
    whole(piece).is_some_and(|again| whole(arguments).is_some_and(|known| again.is_empty() || again == known))
}

/// Unlike the Messages API, this one counts cached tokens as part of the prompt's.
fn add_usage(usage: &Value, reply: &mut Reply) {
    let tokens = |figure: &Value| figure.as_u64().unwrap_or(0).min(u32::MAX.into());
    let (prompt, details) = (tokens(&usage["prompt_tokens"]), &usage["prompt_tokens_details"]);
    if prompt > 0 {
        let cache_read = tokens(&details["cached_tokens"]).min(prompt);
        let cache_write = tokens(&details["cache_write_tokens"]).min(prompt - cache_read);
        // Some servers count thinking only in the total.
        let output = tokens(&usage["completion_tokens"]).max(tokens(&usage["total_tokens"]).saturating_sub(prompt));
        let input = prompt - cache_read - cache_write;
        reply.usage = Usage { input, output, cache_read, cache_write, cache_write_hour: 0 };
    }
    let dollars = |figure: &Value| Decimal::try_from(figure.as_f64().filter(|it| (0.0..1e6).contains(it))?).ok();
    if let Some(cost) = dollars(&usage["cost"]) {
        // With the owner's own key at the provider behind it, OpenRouter's cost is only its fee.
        let behind = dollars(&usage["cost_details"]["upstream_inference_cost"]).filter(|_| usage["is_byok"] == true);
        reply.charged = Some((cost + behind.unwrap_or_default()).round_dp(10).normalize());
    }
}

/// OpenRouter streams a signed piece of thinking in parts, and wants it back whole.
fn add_detail(block: &mut Block, part: &Value) {
    let Some(details) = block.fields.entry("details").or_insert(json!([])).as_array_mut() else { return };
    let is_same = |last: &&mut Value| {
        last["type"] == part["type"] && last["index"] == part["index"] && part["type"] != "reasoning.encrypted"
    };
    let Some(last) = details.last_mut().filter(is_same).and_then(Value::as_object_mut) else {
        return details.push(part.clone());
    };
    for (field, value) in part.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && *value != "") {
        match (last.get_mut(field), value) {
            (Some(Value::String(text)), Value::String(more)) if field == "text" || field == "summary" => *text += more,
            _ => drop(last.insert(field.clone(), value.clone())),
        }
    }
}
