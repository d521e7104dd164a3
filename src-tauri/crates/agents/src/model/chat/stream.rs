//! A reply, put together from the chunks of Chat Completions.

use std::collections::{HashMap, HashSet};

use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::model::reply::Block;
use crate::model::{Fault, FaultKind, Reply, Usage};

/// Where the parts of a reply go among its blocks.
const THINKING: u64 = 0;
const TEXT: u64 = 1;
const FIRST_CALL: u64 = 2;

#[derive(Default)]
pub struct Chunks {
    /// For each `index` of the stream, the block of the latest call that had it.
    places: HashMap<u64, u64>,
    calls: u64,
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
        self.refusal += piece("refusal").unwrap_or_default();
        for call in delta["tool_calls"].as_array().into_iter().flatten() {
            self.add_call(call, reply);
        }
        match choice["finish_reason"].as_str() {
            Some("error") => return Err(FaultKind::Outage.because("The model's server broke off its reply.")),
            Some("") | None => {}
            Some(reason) => self.finish_reason = Some(reason.to_owned()),
        }
        Ok(())
    }

    /// Some servers give every call the index 0, or none, so a new id also begins a new call.
    fn add_call(&mut self, call: &Value, reply: &mut Reply) {
        let index = call["index"].as_u64().unwrap_or(0);
        let given = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let (id, name) = (given(&call["id"]), given(&call["function"]["name"]));
        let known = self.places.get(&index).copied();
        let goes_on = |place: &u64| {
            let block = reply.block(*place, "tool_use");
            match &id {
                Some(id) => name.is_none() || block.text("id") == id,
                None => name.is_none() || serde_json::from_str::<Value>(&block.input).is_err(),
            }
        };
        let place = known.filter(goes_on).unwrap_or_else(|| {
            self.calls += 1;
            FIRST_CALL + self.calls
        });
        self.places.insert(index, place);
        let block = reply.block(place, "tool_use");
        let fields = [("id", id.map(Value::from)), ("name", name.map(Value::from))];
        for (field, value) in fields.into_iter().chain([("extra_content", call.get("extra_content").cloned())]) {
            if let Some(value) = value {
                block.fields.entry(field).or_insert(value);
            }
        }
        match &call["function"]["arguments"] {
            Value::String(piece) => block.input += piece,
            Value::Null => {}
            whole => block.input = whole.to_string(),
        }
    }

    /// Call when the stream has ended. Returns whether the reply is whole.
    pub fn finish(self, reply: &mut Reply) -> bool {
        let Some(reason) = self.finish_reason else { return false };
        let mut ids = HashSet::new();
        for number in 1..=self.calls {
            let block = reply.block(FIRST_CALL + number, "tool_use");
            if block.text("id").is_empty() || !ids.insert(block.text("id").to_owned()) {
                block.fields.insert("id".into(), salver_core::ids::new_id("call").into());
            }
        }
        let reason = match reason.as_str() {
            _ if !self.refusal.is_empty() => "refusal",
            "content_filter" => "refusal",
            "length" => "max_tokens",
            // Several servers say `stop` even when there are calls.
            "stop" | "eos" | "tool_calls" if self.calls > 0 => "tool_use",
            "stop" | "eos" | "tool_calls" => "end_turn",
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

#[test]
fn calls_are_told_apart_however_a_server_numbers_them() {
    let call = |index: Value, id: &str, name: &str, arguments: Value| json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
    let streams = [
        vec![
            call(json!(0), "a", "one", json!("")),
            call(json!(1), "b", "two", json!("{\"n\"")),
            call(json!(0), "", "", json!("{\"n\":1}")),
            call(json!(1), "b", "two", json!(":2}")),
        ],
        vec![call(json!(0), "a", "one", json!("{\"n\":1}")), call(json!(0), "b", "two", json!("{\"n\":2}"))],
        vec![call(Value::Null, "", "one", json!({"n": 1})), call(Value::Null, "", "two", json!({"n": 2}))],
        vec![call(json!(0), "a", "one", json!("{\"n\":1}")), call(json!(1), "a", "two", json!("{\"n\":2}"))],
    ];
    for pieces in streams {
        let (mut chunks, mut reply) = (Chunks::default(), Reply::default());
        for piece in &pieces {
            chunks.add(&json!({"choices": [{"delta": {"tool_calls": [piece]}}]}), &mut reply).unwrap();
        }
        chunks.add(&json!({"choices": [{"finish_reason": "stop"}]}), &mut reply).unwrap();
        assert!(chunks.finish(&mut reply));
        let calls = reply.calls();
        let read: Vec<_> = calls.iter().map(|call| format!("{} {}", call.name, call.input.clone().unwrap())).collect();
        assert_eq!(read, ["one {\"n\":1}", "two {\"n\":2}"], "{pieces:?}");
        assert_ne!(calls[0].id, calls[1].id);
        assert_eq!(reply.stop_reason.as_deref(), Some("tool_use"));
    }
}
