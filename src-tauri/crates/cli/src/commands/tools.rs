//! `tools` and `call`.

use salver_core::db::variant_name;
use salver_core::tool::{Content, Output};
use salver_core::{Code, Error, Result};
use salver_host::api::tools::{CallTool, ListTools, ToolCall, ToolView};
use serde_json::value::RawValue;

use crate::{Context, print};

pub fn list(context: &Context) -> Result<()> {
    context.show(&context.api()?.call(ListTools {})?, |tools: &Vec<ToolView>| {
        let row = |tool: &ToolView| {
            let (effect, policy) = (variant_name(tool.spec.traits.effect), variant_name(tool.policy));
            [tool.id.clone(), tool.server.clone(), effect, policy, tool.spec.title.clone()]
        };
        print::table(["TOOL", "SERVER", "EFFECT", "POLICY", "DOES"], tools.iter().map(row), "Every server is off.")
    })
}

#[derive(clap::Args)]
pub struct Call {
    /// A name from `salver tools`
    tool: String,
    /// The arguments, such as '{"orderNo": "SO20261027001"}'; - reads them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
}

impl Call {
    pub fn run(self, context: &Context) -> Result<()> {
        let text = if self.arguments == "-" { std::io::read_to_string(std::io::stdin())? } else { self.arguments };
        let arguments = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
            Error::invalid(format!("The arguments are not JSON: {cause}. Quote them whole: '{{\"name\": \"value\"}}'"))
        })?;
        let api = context.api()?;
        let spinner =
            print::spinner(&format!("Calling {}. If it must be approved, see `salver approvals list`.", self.tool));
        let body = ToolCall { arguments, hold_seconds: None, afresh: None };
        let answer = api.call(CallTool { name: self.tool, body })?;
        drop(spinner);

        if let Some(error) = answer.error {
            if context.json {
                print::raw(&serde_json::to_string(&error)?)?;
            }
            return Err(for_the_owner(error, &answer.call_id));
        }
        let output = answer.output.unwrap_or_default();
        match (context.json, only_json(&output)) {
            (true, Some(json)) => print::raw(json.get()),
            (true, None) => print::raw(&serde_json::to_string(&output)?),
            (false, _) => print::text(&readable(&output)),
        }
    }
}

/// The gate's advice is written for a model; the owner has commands.
fn for_the_owner(error: Error, call_id: &str) -> Error {
    let message = match (error.code, &error.approval_id) {
        (Code::PendingApproval, Some(id)) => {
            format!("pending_approval: nothing has happened yet. `salver approvals approve {id}` applies it.")
        }
        (Code::Internal, _) => format!("The call failed inside Salver. `salver log {call_id}` shows the cause."),
        (code, _) => format!("{}: {}", variant_name(code), error.message),
    };
    Error { message, ..error }
}

/// The result as the tool wrote it, when it is one JSON document.
fn only_json(output: &Output) -> Option<&RawValue> {
    match output.content.as_slice() {
        [Content::Text { text }] => serde_json::from_str(text).ok(),
        _ => None,
    }
}

pub fn readable(output: &Output) -> String {
    let part = |part: &Content| part.as_text().unwrap_or("(binary content: --json has it)").to_owned();
    output.content.iter().map(part).collect::<Vec<_>>().join("\n")
}
