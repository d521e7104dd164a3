//! A reply, put together from its stream. Blocks stay raw JSON, since thinking must go back exactly as it came.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use super::Usage;
use super::fault::Fault;

#[derive(Debug, Default)]
pub struct Reply {
    blocks: BTreeMap<u64, Block>,
    /// Whether the server has sent any of it.
    pub has_begun: bool,
    pub usage: Usage,
    pub is_usage_estimated: bool,
    /// In dollars, if the server says what it charged.
    pub charged: Option<Decimal>,
    pub stop_reason: Option<String>,
    pub stop_details: Value,
}

#[derive(Debug, Default)]
pub(super) struct Block {
    pub fields: Map<String, Value>,
    /// A call's arguments, as far as they have come.
    pub input: String,
    is_garbled: bool,
}

pub struct ToolUse {
    pub id: String,
    pub name: String,
    /// `None` if the arguments were not a JSON object.
    pub input: Option<Value>,
}

impl Reply {
    /// Returns whether the reply is now whole. Unknown events are skipped.
    pub(super) fn add_event(&mut self, event: &Value) -> Result<bool, Fault> {
        let index = event["index"].as_u64().unwrap_or(0);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => self.update_usage(&event["message"]["usage"]),
            "content_block_start" => {
                let fields = event["content_block"].as_object().cloned().unwrap_or_default();
                self.blocks.insert(index, Block { fields, ..Block::default() });
            }
            "content_block_delta" => self.blocks.entry(index).or_default().extend(&event["delta"]),
            "message_delta" => {
                self.update_usage(&event["usage"]);
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    self.stop_reason = Some(reason.to_owned());
                    self.stop_details = event["delta"]["stop_details"].clone();
                }
            }
            "message_stop" => {
                self.parse_arguments();
                return Ok(true);
            }
            _ if !event["error"].is_null() => return Err(Fault::of_event(&event["error"])),
            _ => {}
        }
        Ok(false)
    }

    /// Each figure is a running total, and may be absent.
    fn update_usage(&mut self, usage: &Value) {
        let figures = [
            (&mut self.usage.input, &usage["input_tokens"]),
            (&mut self.usage.output, &usage["output_tokens"]),
            (&mut self.usage.cache_read, &usage["cache_read_input_tokens"]),
            (&mut self.usage.cache_write, &usage["cache_creation_input_tokens"]),
            (&mut self.usage.cache_write_hour, &usage["cache_creation"]["ephemeral_1h_input_tokens"]),
        ];
        for (figure, given) in figures {
            *figure = given.as_u64().map_or(*figure, |tokens| tokens.min(u32::MAX.into()));
        }
    }

    /// The block at `index`, which is begun if it is not there.
    pub(super) fn block(&mut self, index: u64, kind: &str) -> &mut Block {
        let block = self.blocks.entry(index).or_default();
        block.fields.entry("type").or_insert_with(|| kind.into());
        block
    }

    /// Parses the arguments of each call, which came in pieces. Servers refuse to be sent back any that are no object.
    pub(super) fn parse_arguments(&mut self) {
        for block in self.blocks.values_mut().filter(|block| block.text("type").ends_with("tool_use")) {
            if ["", "null"].contains(&block.input.trim()) {
                block.fields.entry("input").or_insert(json!({}));
                continue;
            }
            let input = serde_json::from_str::<Map<String, Value>>(&block.input);
            block.is_garbled = input.is_err();
            block.fields.insert("input".into(), input.unwrap_or_default().into());
        }
    }

    /// The blocks to send back. The API refuses text that is blank.
    pub fn content(&self) -> Vec<Value> {
        let is_blank = |block: &Block| {
            block.text("type").is_empty() || block.text("type") == "text" && block.text("text").trim().is_empty()
        };
        self.blocks.values().filter(|block| !is_blank(block)).map(|block| block.fields.clone().into()).collect()
    }

    pub fn calls(&self) -> Vec<ToolUse> {
        let call = |block: &Block| ToolUse {
            id: block.text("id").to_owned(),
            name: block.text("name").to_owned(),
            input: block.fields.get("input").cloned().filter(|_| !block.is_garbled),
        };
        self.blocks.values().filter(|block| block.text("type") == "tool_use").map(call).collect()
    }

    pub fn has_words(&self) -> bool {
        self.blocks.values().any(|block| !block.text("text").is_empty() || !block.text("thinking").is_empty())
    }

    pub fn words(&self) -> String {
        split_thinking(&self.joined("text")).1.to_owned()
    }

    pub fn thinking(&self) -> String {
        format!("{}\n\n{}", self.joined("thinking"), split_thinking(&self.joined("text")).0).trim().to_owned()
    }

    /// Joins the blocks of one type. Their text is in a field that has the name of the type.
    fn joined(&self, kind: &str) -> String {
        let texts =
            self.blocks.values().filter(|block| block.text("type") == kind).map(|block| block.text(kind).trim());
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
    }
}

/// A server that does not parse a model's thinking leaves it at the start of the text. Gives it, and the rest.
fn split_thinking(text: &str) -> (&str, &str) {
    let Some(rest) = text.strip_prefix("<think>") else { return ("", text) };
    let (thinking, words) = rest.split_once("</think>").unwrap_or((rest, ""));
    (thinking.trim(), words.trim())
}

impl Block {
    pub fn text(&self, field: &str) -> &str {
        self.fields.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn append(&mut self, field: &str, piece: &str) {
        match self.fields.entry(field).or_insert(Value::Null) {
            Value::String(text) => text.push_str(piece),
            other => *other = piece.into(),
        }
    }

    fn extend(&mut self, delta: &Value) {
        match delta["type"].as_str().and_then(|kind| kind.strip_suffix("_delta")) {
            Some("input_json") => self.input += delta["partial_json"].as_str().unwrap_or_default(),
            Some(field @ ("text" | "thinking" | "signature")) => {
                self.append(field, delta[field].as_str().unwrap_or_default());
            }
            Some("citations") => match self.fields.entry("citations").or_insert(Value::Null) {
                Value::Array(citations) => citations.push(delta["citation"].clone()),
                other => *other = json!([delta["citation"]]),
            },
            _ => {}
        }
    }
}
