//! The tools that the conformance suite asks for by name, and a few that misbehave on request.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use salver_core::tool::{Applied, Call, Content, Output, Tool, ToolSpec, Traits};
use salver_core::{Error, Result};
use serde_json::{Value, json};

use crate::GATE;
use crate::library::{Fixture, document, picture};

/// A header and no samples.
const WAV: &str = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQAAAAA=";

enum Behaviour {
    Panic,
    Answer(Vec<Content>),
    Echo,
    Fail(Error),
    Report,
    /// Reports once, and then works until the file in `until` exists.
    Wait,
    Become(Fixture),
}

pub fn all(fixture: Fixture) -> Vec<Arc<dyn Tool>> {
    use Behaviour::{Answer, Become, Echo, Fail, Report, Wait};
    let text = || Content::text("Some text.");
    let embedded = || document("test://embedded-resource", "text/plain", "Some text.");
    let plain = |name, behaviour| tool(name, json!({"properties": {}}), behaviour);
    let mut tools = vec![
        plain("test_panic", Behaviour::Panic),
        plain("test_simple_text", Answer(vec![text()])),
        plain("test_image_content", Answer(vec![picture()])),
        plain("test_audio_content", Answer(vec![Content::Audio { data: WAV.into(), media_type: "audio/wav".into() }])),
        plain("test_embedded_resource", Answer(vec![embedded()])),
        plain("test_multiple_content_types", Answer(vec![text(), picture(), embedded()])),
        plain("test_error_handling", Fail(Error::internal("SELECT secret FROM /private/path"))),
        plain("test_tool_with_progress", Report),
        plain("test_logging_tool", Report),
        plain("test_streaming_elicitation", Report),
        plain("test_trigger_tool_change", Become(Fixture { extra_tool: !fixture.extra_tool, ..fixture })),
        plain("test_trigger_prompt_change", Become(Fixture { extra_prompt: !fixture.extra_prompt, ..fixture })),
        tool("test_custom_header", json!({"properties": {"text": {"type": "string", "x-mcp-header": "Text"}}}), Echo),
        tool("test_wait", json!({"properties": {"until": {"type": "string"}}, "required": ["until"]}), Wait),
        tool("json_schema_2020_12_tool", every_keyword(), Echo),
    ];
    tools.extend(fixture.extra_tool.then(|| plain("test_extra_tool", Echo)));
    tools
}

/// The suite checks that a schema is passed on whole.
fn every_keyword() -> Value {
    let text = json!({"type": "string"});
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"street": text, "city": text}}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "contactMethod": text, "phone": text, "email": text},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    })
}

fn tool(name: &str, mut schema: Value, behaviour: Behaviour) -> Arc<dyn Tool> {
    schema["type"] = "object".into();
    let spec = ToolSpec {
        name: name.into(),
        title: name.into(),
        description: "A fixture.".into(),
        input_schema: schema.as_object().cloned().unwrap_or_default(),
        traits: Traits::READ,
    };
    Arc::new(Scripted { spec, behaviour })
}

struct Scripted {
    spec: ToolSpec,
    behaviour: Behaviour,
}

#[async_trait]
impl Tool for Scripted {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn apply(&self, arguments: &Value, call: &Call) -> Result<Applied> {
        match &self.behaviour {
            Behaviour::Answer(content) => return Ok(Output::of(content.clone()).into()),
            Behaviour::Fail(error) => return Err(error.clone()),
            Behaviour::Panic => panic!("at /private/path"),
            Behaviour::Echo => {}
            Behaviour::Report => {
                for done in [0.0, 50.0, 100.0] {
                    call.progress.report(done, Some(100.0), "Working");
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
            }
            Behaviour::Wait => {
                call.progress.report(0.0, None, "Working");
                while !tokio::fs::try_exists(arguments["until"].as_str().unwrap_or_default()).await? {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            }
            Behaviour::Become(next) => GATE.wait().catalog.insert(Arc::new(*next)),
        }
        Ok(Output::json(arguments)?.into())
    }
}
