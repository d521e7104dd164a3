//! The optional parts of a request. Servers differ in which they take, and few say so beforehand. So a part that a
//! server names in its refusal is given up, and the request is sent again.

use serde_json::{Value, json};

use super::chat;
use super::fault::{Fault, FaultKind};
use super::profile::{EFFORTS, Profile};
use super::providers::{Api, Provider};

/// Thinking counts against a reply's length, and only what is written is paid for.
const USUAL_REPLY: u64 = 64_000;
const LONGEST_REPLY: u64 = 128_000;
const SHORTEST_REPLY: u64 = 256;

#[derive(Clone, Copy, PartialEq)]
enum Marks {
    /// A mark at the top level caches the conversation up to its latest message.
    AtTopLevel,
    /// Older gateways know only marks on blocks.
    OnLastBlock,
    None,
}

pub(super) struct Dialect {
    api: Api,
    pub reply_tokens: u64,
    /// For Chat Completions, whether the limit goes under its older name, `max_tokens`.
    has_older_limit: bool,
    has_tried_both_limits: bool,
    effort: Option<String>,
    has_tried_no_reasoning: bool,
    shows_thinking: bool,
    marks: Marks,
    pub sees_pictures: bool,
    asks_for_usage: bool,
    returns_reasoning: bool,
}

impl Dialect {
    /// Also gives a note for the owner, if the model lacks the effort that was asked for.
    pub fn new(
        provider: &Provider,
        profile: &Profile,
        effort: Option<&str>,
        has_older_limit: bool,
    ) -> (Self, Option<String>) {
        let usual = if matches!(effort, Some("xhigh" | "max")) { LONGEST_REPLY } else { USUAL_REPLY };
        let wanted = provider.max_reply_tokens.map_or(usual, u64::from);
        let given = match (effort, &profile.efforts) {
            (Some(asked), Some(levels)) => {
                EFFORTS.into_iter().rev().skip_while(|level| *level != asked).find(|level| levels.contains(level))
            }
            _ => effort,
        };
        let note = effort.filter(|asked| given != Some(asked)).map(|asked| match given {
            Some(given) => format!("The model has no effort {asked}, so it got {given}."),
            None => format!("The model has no effort {asked}, so that was left out."),
        });
        let is_marked = provider.api == Api::Anthropic || profile.needs_cache_mark;
        let dialect = Self {
            api: provider.api,
            reply_tokens: wanted.min(profile.reply_tokens.unwrap_or(wanted)),
            has_older_limit,
            has_tried_both_limits: false,
            effort: given.map(str::to_owned),
            has_tried_no_reasoning: false,
            shows_thinking: provider.api == Api::Anthropic && profile.thinks_adaptively,
            marks: if is_marked { Marks::AtTopLevel } else { Marks::None },
            sees_pictures: profile.sees_pictures != Some(false),
            asks_for_usage: true,
            returns_reasoning: true,
        };
        (dialect, note)
    }

    /// `room` is what the context window has left for the reply.
    pub fn reply_limit(&self, room: Option<u64>) -> u64 {
        self.reply_tokens.min(room.map_or(u64::MAX, |room| room.max(SHORTEST_REPLY)))
    }

    /// `conversation` has the `system`, `tools` and `messages` of the Messages API.
    pub fn body(&self, model: &str, conversation: &Value, reply_limit: u64) -> Value {
        let mut body = conversation.clone();
        if !self.sees_pictures {
            let note = json!({"type": "text", "text": "[Salver left a picture out: you cannot see pictures.]"});
            let parts = blocks_mut(&mut body).filter_map(|block| block.get_mut("content")?.as_array_mut()).flatten();
            parts.filter(|part| part["type"] == "image").for_each(|part| *part = note.clone());
        }
        match self.api {
            Api::Anthropic => self.complete_for_messages(&mut body, reply_limit),
            Api::Openai => {
                body = chat::translate(&body, self.returns_reasoning);
                body[if self.has_older_limit { "max_tokens" } else { "max_completion_tokens" }] = reply_limit.into();
                if let Some(effort) = &self.effort {
                    body["reasoning_effort"] = effort.as_str().into();
                }
                if self.asks_for_usage {
                    body["stream_options"] = json!({"include_usage": true});
                }
            }
        }
        if self.marks == Marks::AtTopLevel {
            body["cache_control"] = json!({"type": "ephemeral"});
        }
        body["model"] = model.into();
        body["stream"] = true.into();
        body
    }

    fn complete_for_messages(&self, body: &mut Value, reply_limit: u64) {
        body["max_tokens"] = reply_limit.into();
        if let Some(effort) = &self.effort {
            body["output_config"] = json!({"effort": effort});
        }
        if self.shows_thinking {
            body["thinking"] = json!({"type": "adaptive", "display": "summarized"});
        }
        match self.marks {
            Marks::AtTopLevel => {}
            Marks::OnLastBlock => {
                if let Some(last) = blocks_mut(body).filter(|block| !is_thinking(block)).last() {
                    last["cache_control"] = json!({"type": "ephemeral"});
                }
            }
            Marks::None => {
                for list in ["tools", "system"] {
                    let parts = body.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
                    parts.filter_map(Value::as_object_mut).for_each(|part| drop(part.shift_remove("cache_control")));
                }
            }
        }
    }

    /// Gives up the part that `fault` objects to, and says so. Each part goes only once and the limit only falls, so
    /// this ends. `reply_limit` is the one that was sent.
    pub fn concede(&mut self, fault: &Fault, reply_limit: u64, has_pictures: bool) -> Option<String> {
        // The limit on the reply counts against an account's tokens a minute, so no wait would let this request through.
        if fault.mentions("request too large") && fault.mentions("tokens per min") && reply_limit > 4096 {
            self.reply_tokens = (reply_limit / 4).max(4096);
            return Some(format!("The account's rate limit allows a reply of only {} tokens.", self.reply_tokens));
        }
        // llama.cpp refuses a picture with 500, and OpenRouter with 404.
        if fault.kind == FaultKind::Overflow || !matches!(fault.status, Some(400 | 402 | 404 | 422 | 500)) {
            return None;
        }
        let names = |words: &[&str]| words.iter().any(|word| fault.mentions(word));
        let is_chat = self.api == Api::Openai;
        let is_unknown =
            names(&["unsupported", "not support", "unknown", "unrecognized", "not permitted", "extra_forbidden"]);
        if names(&["max_tokens", "max_completion_tokens", "max_output_tokens"]) {
            if is_chat && is_unknown && !names(&["too large"]) && !self.has_tried_both_limits {
                (self.has_older_limit, self.has_tried_both_limits) = (!self.has_older_limit, true);
                return Some("The server takes the limit on a reply under its other name.".into());
            }
            let named = fault.numbers().filter(|tokens| (1024..reply_limit).contains(tokens)).max();
            self.reply_tokens = named.or((reply_limit > 4096).then_some((reply_limit / 4).max(4096)))?;
            return Some(format!("The server allows a reply of only {} tokens.", self.reply_tokens));
        }
        let note = if self.marks != Marks::None && names(&["cache_control"]) {
            let has_another_way = self.marks == Marks::AtTopLevel && !is_chat;
            self.marks = if has_another_way { Marks::OnLastBlock } else { Marks::None };
            if has_another_way {
                "The server takes cache marks only on blocks."
            } else {
                "The server takes no cache marks."
            }
        } else if is_chat && names(&["reasoning_effort to 'none'"]) && !self.has_tried_no_reasoning {
            (self.effort, self.has_tried_no_reasoning) = (Some("none".into()), true);
            "Over Chat Completions this model calls tools only without reasoning, so that was switched off."
        } else if self.effort.is_some() && !self.has_tried_no_reasoning && names(&["effort", "output_config", "think"])
        {
            self.effort = None;
            "The server refuses this effort, so that was left out."
        } else if self.shows_thinking && names(&["thinking"]) {
            self.shows_thinking = false;
            "The server does not show the model's thinking."
        } else if is_chat && self.asks_for_usage && names(&["stream_options", "include_usage"]) {
            self.asks_for_usage = false;
            "The server cannot be asked for its count of tokens."
        } else if is_chat
            && self.returns_reasoning
            && is_unknown
            && names(&["reasoning_content", "reasoning_details", "'reasoning'"])
        {
            self.returns_reasoning = false;
            "The server does not take the model's thinking back."
        } else if has_pictures && self.sees_pictures && names(&["image", "multimodal", "vision"]) {
            self.sees_pictures = false;
            "The server refuses pictures."
        } else {
            return None;
        };
        Some(note.into())
    }
}

/// The blocks of all messages, in order.
pub(crate) fn blocks_mut(conversation: &mut Value) -> impl Iterator<Item = &mut Value> {
    let messages = conversation.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
    messages.filter_map(|message| message.get_mut("content")?.as_array_mut()).flatten()
}

pub(crate) fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}
