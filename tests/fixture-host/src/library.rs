//! The `fixture` server, with the resources and prompts that the conformance suite asks for by name.

use std::sync::Arc;

use async_trait::async_trait;
use salver_core::server::{About, Completing, Prompt, PromptArgument, PromptArguments, Resource, Server};
use salver_core::tool::{Content, Tool};
use salver_core::{Error, Result};
use serde_json::json;

use crate::tools;

/// One pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const TEXT_URI: &str = "test://static-text";
const BINARY_URI: &str = "test://static-binary";

/// The extras are what the tools that trigger a list change add and take away.
#[derive(Clone, Copy, Default)]
pub struct Fixture {
    pub extra_tool: bool,
    pub extra_prompt: bool,
}

pub fn picture() -> Content {
    Content::Image { data: PNG.into(), media_type: "image/png".into() }
}

pub fn document(uri: &str, media_type: &str, text: impl ToString) -> Content {
    Content::TextResource { uri: uri.into(), media_type: media_type.into(), text: text.to_string() }
}

fn resource(uri: &str, media_type: &str) -> Resource {
    Resource { uri: uri.into(), name: uri.into(), description: "A fixture.".into(), media_type: media_type.into() }
}

fn prompt(name: &str, arguments: &[&str]) -> Prompt {
    let required =
        |name: &&str| PromptArgument { name: (*name).into(), description: "Any text.".into(), required: true };
    let arguments = arguments.iter().map(required).collect();
    Prompt { name: name.into(), title: name.into(), description: "A fixture.".into(), arguments }
}

#[async_trait]
impl Server for Fixture {
    fn about(&self) -> About {
        About {
            id: "fixture".into(),
            title: "Fixture".into(),
            description: "Tools, resources and prompts for tests.".into(),
            instructions: "These tools exist for tests.".into(),
        }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        tools::all(*self)
    }

    async fn resources(&self) -> Result<Vec<Resource>> {
        Ok(vec![resource(TEXT_URI, "text/plain"), resource(BINARY_URI, "image/png")])
    }

    fn resource_templates(&self) -> Vec<Resource> {
        vec![resource("test://template/{id}/data", "application/json")]
    }

    fn owns_resource(&self, uri: &str) -> bool {
        uri.starts_with("test://")
    }

    async fn read_resource(&self, uri: &str) -> Result<Vec<Content>> {
        let id = uri.strip_prefix("test://template/").and_then(|rest| rest.strip_suffix("/data"));
        Ok(vec![match (uri, id) {
            (TEXT_URI, _) => document(uri, "text/plain", "Some text."),
            (BINARY_URI, _) => picture(),
            (_, Some(id)) => document(uri, "application/json", json!({"id": id})),
            _ => return Err(Error::not_found(format!("There is no resource {uri}."))),
        }])
    }

    fn prompts(&self) -> Vec<Prompt> {
        let mut prompts = vec![
            prompt("test_simple_prompt", &[]),
            prompt("test_prompt_with_arguments", &["arg1", "arg2"]),
            prompt("test_prompt_with_embedded_resource", &["resourceUri"]),
            prompt("test_prompt_with_image", &[]),
        ];
        prompts.extend(self.extra_prompt.then(|| prompt("test_extra_prompt", &[])));
        prompts
    }

    async fn prompt(&self, name: &str, arguments: &PromptArguments) -> Result<Vec<Content>> {
        let text = Content::text(format!("The prompt {name}, with {arguments:?}."));
        Ok(match arguments.get("resourceUri") {
            Some(uri) => vec![document(uri, "text/plain", "Some text."), text],
            None if name == "test_prompt_with_image" => vec![picture(), text],
            None => vec![text],
        })
    }

    /// More values than MCP lets one answer hold.
    async fn complete(&self, of: &Completing, _: &str, typed: &str) -> Result<Vec<String>> {
        let is_ours = matches!(of, Completing::Prompt { name } if name.starts_with("test_"));
        if !is_ours {
            return Ok(Vec::new());
        }
        Ok((0..150).map(|number| format!("{typed}{number}")).collect())
    }
}
