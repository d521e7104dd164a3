//! Generates docs/tools.md from the built-in servers, and fails when the committed page has drifted.

use std::path::Path;

use salver_core::caller::Caller;
use salver_core::catalog::Listed;
use salver_core::db::variant_name;
use salver_core::gate::STATUS_TOOL;
use salver_core::home::Home;
use salver_core::server::{Prompt, Resource};
use salver_core::tool::{Effect, ToolSpec};
use serde_json::{Value, json};

use crate::{Host, Options};

const HEADER: &str = "# Tools

<!-- Generated from the code by `npm run generate`. Do not edit. -->

Every built-in server's tools, resources and prompts, in the words that a model reads. A client sees those of the
servers that are set up and granted to it. `[policy]` in the [settings](settings.md) overrides a tool's default policy,
and [MCP](mcp.md) describes results and errors.
";

#[tokio::test(flavor = "multi_thread")]
async fn generated_tool_reference_matches_the_servers() {
    let scratch = tempfile::tempdir().unwrap();
    let options = Options { port: Some(0), ..Options::default() };
    let host = Host::start(Home::at(scratch.path()).unwrap(), options).await.unwrap();
    let gate = &host.app.gate;

    let mut blocks = vec![HEADER.trim_end().to_owned()];
    for listed in gate.catalog.servers() {
        blocks.extend(server(&listed).await);
    }
    let status = gate.tools(&Caller::owner().into()).into_iter().find(|tool| tool.spec().name == STATUS_TOOL).unwrap();
    blocks.push("## Every server that can ask".into());
    blocks.extend(tool(status.spec()));
    blocks.push("## Agents that list it".into());
    blocks.extend(gate.agent_tools().iter().flat_map(|listed| tool(listed.spec())));
    host.app.stop.cancel();
    host.run().await;

    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/tools.md");
    let generated = blocks.join("\n\n") + "\n";
    if std::env::var_os("SALVER_GENERATE").is_some() {
        std::fs::write(&page, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(page).unwrap_or_default();
    assert!(committed == generated, "docs/tools.md is out of date: run `npm run generate`");
}

async fn server(listed: &Listed) -> Vec<String> {
    let about = &listed.about;
    let mut blocks = vec![format!("## {} (`{}`)", about.title, about.id), about.description.clone()];
    if !about.instructions.is_empty() {
        blocks.push(format!("Instructions to the model: {}", about.instructions));
    }
    blocks.extend(listed.tools.iter().flat_map(|listed| tool(listed.spec())));
    // A server that is not set up has only its templates to show.
    let resources = [listed.server.resource_templates(), listed.server.resources().await.unwrap_or_default()].concat();
    let row = |resource: Resource| [format!("`{}`", resource.uri), resource.media_type, resource.description];
    if let Some(table) = table(["Address", "Type", "Description"], resources.into_iter().map(row)) {
        blocks.extend([format!("### Resources of `{}`", about.id), table]);
    }
    blocks.extend(listed.server.prompts().into_iter().flat_map(prompt));
    blocks
}

fn tool(spec: &ToolSpec) -> Vec<String> {
    let effect = match spec.traits.effect {
        Effect::Read => "changes no user data",
        Effect::Write => "changes something that Salver can undo",
        Effect::Destructive if spec.traits.undoable => "changes something that matters, which Salver can undo",
        Effect::Destructive => "cannot be undone, or leaves the machine",
    };
    let policy = variant_name(spec.traits.effect.default_policy());
    let mut blocks = vec![
        format!("### `{}`", spec.name),
        format!("{}. Effect: {effect}. Default policy: `{policy}`.", spec.title),
        spec.description.clone(),
    ];
    let schema = json!(spec.input_schema);
    let rows = schema["properties"].as_object().into_iter().flatten().map(|(name, argument)| {
        let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        argument_row(name, kind(argument), required, argument["description"].as_str().unwrap_or_default())
    });
    blocks.extend(table(ARGUMENT_COLUMNS, rows));
    blocks
}

fn prompt(prompt: Prompt) -> Vec<String> {
    let mut blocks = vec![format!("### Prompt `{}`", prompt.name), prompt.description];
    let rows = prompt
        .arguments
        .iter()
        .map(|given| argument_row(&given.name, "string".into(), given.required, &given.description));
    blocks.extend(table(ARGUMENT_COLUMNS, rows));
    blocks
}

const ARGUMENT_COLUMNS: [&str; 4] = ["Argument", "Type", "Required", "Description"];

fn argument_row(name: &str, kind: String, required: bool, description: &str) -> [String; 4] {
    [format!("`{name}`"), kind, if required { "yes" } else { "no" }.into(), description.into()]
}

fn kind(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str().unwrap_or_default()) {
        (Some(values), _) => values.iter().map(|value| format!("`{value}`")).collect::<Vec<_>>().join(", "),
        (None, "array") => format!("array of {}", kind(&schema["items"])),
        (None, name) => name.to_owned(),
    }
}

/// `None` when there are no rows.
fn table<const N: usize>(columns: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Option<String> {
    let line = |cells: [String; N]| {
        format!("| {} |", cells.map(|cell| cell.replace('|', r"\|").replace('\n', " ")).join(" | "))
    };
    let rows: Vec<_> = rows.map(line).collect();
    let head = [line(columns.map(str::to_owned)), line(columns.map(|_| "---".to_owned()))];
    (!rows.is_empty()).then(|| [head.to_vec(), rows].concat().join("\n"))
}
