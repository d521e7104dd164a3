//! Servers and what they offer. The owner's own calls pass the gate like anyone's.

use std::time::Duration;

use salver_api::{Owner, Routes, endpoints};
use salver_core::caller::Caller;
use salver_core::catalog::ListedTool;
use salver_core::db::variant_name;
use salver_core::gate::{Answer, Origin};
use salver_core::journal::ChainHint;
use salver_core::server::{About, Completing, Prompt, PromptArguments, Readiness, Resource};
use salver_core::settings::{Edit, Policy, Values};
use salver_core::tool::{Output, ToolSpec};
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ServerView {
    #[serde(flatten)]
    pub about: About,
    pub readiness: Readiness,
    pub tools: Vec<ToolView>,
    pub resources: Vec<Resource>,
    pub resource_templates: Vec<Resource>,
    pub prompts: Vec<Prompt>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolView {
    /// Its name.
    pub id: String,
    pub server: String,
    #[serde(flatten)]
    pub spec: ToolSpec,
    pub policy: Policy,
    pub default_policy: Policy,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Switch {
    pub on: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct PolicyChange {
    /// `null` goes back to the tool's default.
    pub policy: Option<Policy>,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ToolCall {
    #[serde(default)]
    #[ts(type = "Record<string, unknown>")]
    pub arguments: serde_json::Value,
    /// In place of the setting. With 0, a call that must be approved is answered "pending" at once.
    pub hold_seconds: Option<u32>,
    /// For a button: a new request, even if the same call was just decided.
    pub afresh: Option<bool>,
}

/// A tool's own error is an answer, not a failure of the request.
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallAnswer {
    pub call_id: String,
    pub chain_id: String,
    pub output: Option<Output>,
    pub error: Option<Error>,
}

#[derive(Deserialize, TS)]
pub struct ResourceRead {
    uri: String,
}

#[derive(Deserialize, TS)]
pub struct Completion {
    of: Completing,
    argument: String,
    typed: String,
}

endpoints! {
    ListServers = GET "/servers" -> Vec<ServerView>;
    SwitchServer = PUT "/servers/{id}/switch" (id: String) body(Switch) -> ();
    /// The tools that can be called now.
    ListTools = GET "/tools" -> Vec<ToolView>;
    SetPolicy = PUT "/tools/{name}/policy" (name: String) body(PolicyChange) -> ();
    CallTool = POST "/tools/{name}/call" (name: String) body(ToolCall) -> CallAnswer;
    ReadResource = POST "/resources/read" body(ResourceRead) -> CallAnswer;
    GetPrompt = POST "/prompts/{name}" (name: String) body(PromptArguments) -> CallAnswer;
    Complete = POST "/completions" body(Completion) -> Vec<String>;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(servers)
        .serve(switch)
        .serve(tools)
        .serve(set_policy)
        .serve_signed(call)
        .serve_signed(async |app, owner, ReadResource { body }| {
            Ok(app.gate.read_resource(origin(owner), &body.uri).await.into())
        })
        .serve_signed(async |app, owner, GetPrompt { name, body }| {
            Ok(app.gate.get_prompt(origin(owner), &name, body).await.into())
        })
        .serve(async |app, Complete { body }| {
            app.gate.complete(&Caller::owner().into(), &body.of, &body.argument, &body.typed).await
        })
        .finish()
}

async fn servers(app: App, _: ListServers) -> Result<Vec<ServerView>> {
    let (settings, mut views) = (app.services().settings.current(), Vec::new());
    for listed in app.gate.catalog.servers() {
        views.push(ServerView {
            about: listed.about.clone(),
            readiness: listed.readiness(&settings),
            tools: listed.tools.iter().map(|tool| tool_view(tool, &settings)).collect(),
            resources: listed.server.resources().await.unwrap_or_default(),
            resource_templates: listed.server.resource_templates(),
            prompts: listed.server.prompts(),
        });
    }
    Ok(views)
}

async fn tools(app: App, _: ListTools) -> Result<Vec<ToolView>> {
    app.gate.await_new_servers(&Caller::owner().into()).await;
    let settings = app.services().settings.current();
    Ok(app.gate.tools(&Caller::owner().into()).iter().map(|tool| tool_view(tool, &settings)).collect())
}

fn tool_view(tool: &ListedTool, settings: &Values) -> ToolView {
    let spec = tool.spec().clone();
    let default_policy = spec.traits.effect.default_policy();
    ToolView { id: spec.name.clone(), server: tool.server.clone(), spec, policy: tool.policy(settings), default_policy }
}

async fn switch(app: App, SwitchServer { id, body: switch }: SwitchServer) -> Result<()> {
    app.gate.catalog.server(&id)?;
    let edit = move |values: &Values| {
        let mut off: Vec<_> = values.disabled_servers.iter().filter(|other| **other != id).cloned().collect();
        off.extend((!switch.on).then_some(id));
        vec![Edit::set_list(&["disabled_servers"], &off)]
    };
    app.services().settings.edit(edit).await
}

async fn set_policy(app: App, SetPolicy { name, body: change }: SetPolicy) -> Result<()> {
    app.gate.catalog.tool(&name).ok_or_else(|| Error::not_found(format!("There is no tool named {name}.")))?;
    let edit = match change.policy {
        Some(policy) => Edit::set(&["policy", &name], variant_name(policy)),
        None => Edit::remove(&["policy", &name]),
    };
    app.services().settings.edit(|_| vec![edit]).await
}

async fn call(app: App, owner: Owner, CallTool { name, body: call }: CallTool) -> Result<CallAnswer> {
    let hold = call.hold_seconds.map(|seconds| Duration::from_secs(seconds.into()));
    let origin = Origin { hold, afresh: call.afresh == Some(true), ..origin(owner) };
    Ok(app.gate.call(origin, &name, call.arguments).await.into())
}

fn origin(owner: Owner) -> Origin {
    Origin::new(Caller::owner(), ChainHint::Connection(format!("{owner:?}")))
}

impl From<Answer> for CallAnswer {
    fn from(Answer { call_id, chain_id, result }: Answer) -> Self {
        let (output, error) = result.map_or_else(|error| (None, Some(error)), |output| (Some(output), None));
        Self { call_id, chain_id, output, error }
    }
}
