//! Servers and what they offer. The owner's own calls pass the gate like anyone's.

use std::time::Duration;

use axum::extract::{Path, State};
use axum::routing::{get, post, put};
use axum::{Extension, Json, Router};
use salver_core::Error;
use salver_core::caller::Caller;
use salver_core::catalog::ListedTool;
use salver_core::db::variant_name;
use salver_core::gate::{Answer, Origin};
use salver_core::journal::ChainHint;
use salver_core::server::{About, Completing, Prompt, PromptArguments, Readiness, Resource};
use salver_core::settings::{Edit, Policy, Values};
use salver_core::tool::{Output, ToolSpec};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Reply;
use super::auth::Owner;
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

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/servers", get(servers))
        .route("/servers/{id}/switch", put(switch))
        .route("/tools", get(tools))
        .route("/tools/{name}/policy", put(set_policy))
        .route("/tools/{name}/call", post(call))
        .route("/resources/read", post(read_resource))
        .route("/prompts/{name}", post(get_prompt))
        .route("/completions", post(complete))
}

async fn servers(State(app): State<App>) -> Json<Vec<ServerView>> {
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
    Json(views)
}

/// The tools that can be called now.
async fn tools(State(app): State<App>) -> Json<Vec<ToolView>> {
    app.gate.await_new_servers(&Caller::owner().into()).await;
    let settings = app.services().settings.current();
    Json(app.gate.tools(&Caller::owner().into()).iter().map(|tool| tool_view(tool, &settings)).collect())
}

fn tool_view(tool: &ListedTool, settings: &Values) -> ToolView {
    let spec = tool.spec().clone();
    let default_policy = spec.traits.effect.default_policy();
    ToolView { id: spec.name.clone(), server: tool.server.clone(), spec, policy: tool.policy(settings), default_policy }
}

async fn switch(State(app): State<App>, Path(id): Path<String>, Json(switch): Json<Switch>) -> Reply<()> {
    app.gate.catalog.server(&id)?;
    let edit = move |values: &Values| {
        let mut off: Vec<_> = values.disabled_servers.iter().filter(|other| **other != id).cloned().collect();
        off.extend((!switch.on).then_some(id));
        vec![Edit::set_list(&["disabled_servers"], &off)]
    };
    Ok(Json(app.services().settings.edit(edit).await?))
}

async fn set_policy(State(app): State<App>, Path(name): Path<String>, Json(change): Json<PolicyChange>) -> Reply<()> {
    app.gate.catalog.tool(&name).ok_or_else(|| Error::not_found(format!("There is no tool named {name}.")))?;
    let edit = match change.policy {
        Some(policy) => Edit::set(&["policy", &name], variant_name(policy)),
        None => Edit::remove(&["policy", &name]),
    };
    Ok(Json(app.services().settings.edit(|_| vec![edit]).await?))
}

async fn call(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(name): Path<String>,
    Json(call): Json<ToolCall>,
) -> Json<CallAnswer> {
    let hold = call.hold_seconds.map(|seconds| Duration::from_secs(seconds.into()));
    answer(
        app.gate.call(Origin { hold, afresh: call.afresh == Some(true), ..origin(owner) }, &name, call.arguments).await,
    )
}

async fn read_resource(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Json(read): Json<ResourceRead>,
) -> Json<CallAnswer> {
    answer(app.gate.read_resource(origin(owner), &read.uri).await)
}

async fn get_prompt(
    State(app): State<App>,
    Extension(owner): Extension<Owner>,
    Path(name): Path<String>,
    Json(arguments): Json<PromptArguments>,
) -> Json<CallAnswer> {
    answer(app.gate.get_prompt(origin(owner), &name, arguments).await)
}

async fn complete(State(app): State<App>, Json(wanted): Json<Completion>) -> Reply<Vec<String>> {
    Ok(Json(app.gate.complete(&Caller::owner().into(), &wanted.of, &wanted.argument, &wanted.typed).await?))
}

fn origin(owner: Owner) -> Origin {
    Origin::new(Caller::owner(), ChainHint::Connection(format!("{owner:?}")))
}

fn answer(Answer { call_id, chain_id, result }: Answer) -> Json<CallAnswer> {
    let (output, error) = result.map_or_else(|error| (None, Some(error)), |output| (Some(output), None));
    Json(CallAnswer { call_id, chain_id, output, error })
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<ServerView>().add::<Switch>().add::<PolicyChange>().add::<ToolCall>().add::<CallAnswer>();
    types.add::<ResourceRead>().add::<Completion>();
}
