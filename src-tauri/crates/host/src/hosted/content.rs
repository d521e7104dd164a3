//! What an MCP server answers, as the gate's content.

use salver_core::text::clip;
use salver_core::tool::{Content, Output};
use salver_core::{Code, Error, Result};
use serde_json::Value;

use super::survey::text;

const LONGEST_ERROR: usize = 20_000;

pub fn tool_result(result: &Value) -> Result<Output> {
    let mut output = Output::of(each(&result["content"], block));
    // Structured content is meant to repeat the text, so it is passed on only when there is no text.
    if output.to_text().is_empty() && !result["structuredContent"].is_null() {
        output.content.push(Content::text(result["structuredContent"].to_string()));
    }
    match output.to_text() {
        _ if result["isError"] != true => {
            let is_empty = output.content.iter().all(holds_nothing);
            Ok(output.empty_if(is_empty))
        }
        words if words.is_empty() => Err(Error::new(Code::UpstreamError, "The server gave an error, and no cause.")),
        words => Err(Error::new(Code::UpstreamError, clip(&words, LONGEST_ERROR))),
    }
}

/// MCP has no way to declare an empty result. A part that is blank, or an empty JSON value, has no room for any words.
fn holds_nothing(part: &Content) -> bool {
    part.as_text().is_some_and(|text| ["", "[]", "{}"].contains(&text.trim()))
}

pub fn each<T>(list: &Value, read: fn(&Value) -> T) -> Vec<T> {
    list.as_array().into_iter().flatten().map(read).collect()
}

pub fn message(message: &Value) -> Content {
    let part = block(&message["content"]);
    if message["role"] == "assistant" { Content::Reply { part: Box::new(part) } } else { part }
}

pub fn resource(contents: &Value) -> Content {
    let (uri, media_type) = (text(&contents["uri"]), contents["mimeType"].as_str());
    match contents["blob"].as_str() {
        Some(data) => {
            let media_type = media_type.unwrap_or("application/octet-stream").into();
            Content::BinaryResource { uri, media_type, data: data.into() }
        }
        None => Content::TextResource {
            uri,
            media_type: media_type.unwrap_or("text/plain").into(),
            text: text(&contents["text"]),
        },
    }
}

/// A link to a resource, which older clients refuse, and any kind that is yet to come are passed on as their JSON.
fn block(block: &Value) -> Content {
    let (data, media_type) = (text(&block["data"]), text(&block["mimeType"]));
    match block["type"].as_str() {
        Some("text") => Content::text(text(&block["text"])),
        Some("image") => Content::Image { data, media_type },
        Some("audio") => Content::Audio { data, media_type },
        Some("resource") => resource(&block["resource"]),
        _ => Content::text(block.to_string()),
    }
}
