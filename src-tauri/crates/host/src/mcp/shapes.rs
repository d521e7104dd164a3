//! The gate's types as MCP spells them.

use rmcp::ErrorData;
use rmcp::model::{
    self, CallToolResult, ContentBlock, ErrorCode, JsonObject, ResourceContents, ResourceTemplate, ToolAnnotations,
};
use salver_core::journal::ChainHint;
use salver_core::server::{Prompt, Resource};
use salver_core::tool::{Content, Effect, Output, ToolSpec};
use salver_core::{Code, Error, Result};
use serde_json::json;

/// Where VS Code and Codex name their conversation, in a request's `_meta`.
const CONVERSATION_KEYS: [&str; 3] = ["vscode.conversationId", "threadId", "sessionId"];

/// Every hint is spelled out, because the defaults say destructive and open-world.
pub fn tool(spec: &ToolSpec) -> model::Tool {
    let traits = spec.traits;
    let annotations = ToolAnnotations::with_title(&spec.title)
        .read_only(traits.effect == Effect::Read)
        .destructive(traits.effect == Effect::Destructive)
        .idempotent(traits.idempotent)
        .open_world(traits.sends_outside || traits.returns_outside_text && !traits.in_own_records);
    model::Tool::new(spec.name.clone(), spec.description.clone(), spec.input_schema.clone())
        .with_title(&spec.title)
        .with_annotations(annotations)
}

/// A result never has structured content, because some clients then drop the text, and others reject an error that has
/// it.
pub fn tool_result(result: Result<Output>) -> CallToolResult {
    match result {
        Ok(output) => CallToolResult::success(output.content.into_iter().map(block).collect()),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(json!(error).to_string())]),
    }
}

pub fn block(content: Content) -> ContentBlock {
    match content {
        Content::Text { text } => ContentBlock::text(text),
        Content::Image { data, media_type } => ContentBlock::image(data, media_type),
        Content::Audio { data, media_type } => ContentBlock::audio(data, media_type),
        Content::Reply { part } => block(*part),
        resource => ContentBlock::resource(contents(resource, "")),
    }
}

pub fn message(content: Content) -> model::PromptMessage {
    let role = if matches!(content, Content::Reply { .. }) { model::Role::Assistant } else { model::Role::User };
    model::PromptMessage::new(role, block(content))
}

/// `read` is the address for a part that does not carry its own.
pub fn contents(content: Content, read: &str) -> ResourceContents {
    let (contents, media_type) = match content {
        Content::Reply { part } => return self::contents(*part, read),
        Content::Text { text } => (ResourceContents::text(text, read), "text/plain".to_owned()),
        Content::Image { data, media_type } | Content::Audio { data, media_type } => {
            (ResourceContents::blob(data, read), media_type)
        }
        Content::TextResource { uri, media_type, text } => (ResourceContents::text(text, uri), media_type),
        Content::BinaryResource { uri, media_type, data } => (ResourceContents::blob(data, uri), media_type),
    };
    contents.with_mime_type(media_type)
}

pub fn resource(Resource { uri, name, description, media_type }: Resource) -> model::Resource {
    model::Resource::new(uri, name).with_description(description).with_mime_type(media_type)
}

pub fn template(Resource { uri, name, description, media_type }: Resource) -> ResourceTemplate {
    ResourceTemplate::new(uri, name).with_description(description).with_mime_type(media_type)
}

pub fn prompt(prompt: Prompt) -> model::Prompt {
    let arguments = prompt.arguments.into_iter().map(|argument| {
        model::PromptArgument::new(argument.name)
            .with_description(argument.description)
            .with_required(argument.required)
    });
    model::Prompt::new(prompt.name, Some(prompt.description), Some(arguments.collect())).with_title(prompt.title)
}

/// For the methods that have no `isError` result.
pub fn failure(error: Error) -> ErrorData {
    let code = match error.code {
        Code::InvalidArguments | Code::NotFound | Code::Conflict => ErrorCode::INVALID_PARAMS,
        _ => ErrorCode::INTERNAL_ERROR,
    };
    ErrorData::new(code, error.message, Some(json!({"code": error.code, "retryable": error.retryable})))
}

/// The conversation that the client names, or else its trace.
pub fn conversation(meta: &JsonObject) -> Option<ChainHint> {
    let text = |key: &str| meta.get(key)?.as_str().filter(|text| !text.is_empty());
    let trace = || text("traceparent")?.split('-').nth(1).filter(|id| id.len() == 32 && id.chars().any(|c| c != '0'));
    CONVERSATION_KEYS.into_iter().find_map(text).or_else(trace).map(|name| ChainHint::Conversation(name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conversation_id_comes_before_a_trace_id() {
        let trace = "4bf92f3577b34da6a3ce929d0e0e4736";
        let parent = format!("00-{trace}-00f067aa0ba902b7-01");
        let cases = [
            (json!({"vscode.conversationId": "talk", "traceparent": parent}), Some("talk")),
            (json!({"sessionId": "session", "threadId": "thread"}), Some("thread")),
            (json!({"threadId": "", "sessionId": 7, "traceparent": parent}), Some(trace)),
            (json!({"traceparent": format!("00-{}-00f067aa0ba902b7-01", "0".repeat(32))}), None),
            (json!({"traceparent": "not-a-trace", "claudecode/toolUseId": "one call only"}), None),
        ];
        for (meta, expected) in cases {
            let expected = expected.map(|name| ChainHint::Conversation(name.to_owned()));
            assert_eq!(conversation(meta.as_object().unwrap()), expected, "{meta}");
        }
    }
}
