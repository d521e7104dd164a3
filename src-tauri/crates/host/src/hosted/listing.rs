//! A hosted server as the catalog holds it: its record at one moment.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use salver_core::server::{About, Completing, Prompt, PromptArguments, Readiness, Resource, Server};
use salver_core::settings::Values;
use salver_core::text::clip;
use salver_core::tool::{Content, Progress, Tool};
use salver_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::record::{INSTRUCTIONS, Record};
use super::spec::Kind;
use super::survey::text;
use super::upstream::Upstream;
use super::{content, tools};

/// This wait is short, because completion is asked for at every keystroke.
const COMPLETING_TIME: Duration = Duration::from_secs(2);

pub struct Listing {
    upstream: Arc<Upstream>,
    record: Arc<Record>,
}

impl Listing {
    pub fn of(upstream: &Arc<Upstream>) -> Self {
        Self { upstream: upstream.clone(), record: upstream.record.lock().clone() }
    }

    async fn ask(&self, method: &str, params: Value) -> Result<Value> {
        let session = self.upstream.session().await?;
        session.ask(method, params, &Progress::default()).await.map_err(|failure| self.upstream.explain(failure, false))
    }

    /// Strips the server's prefix from a prompt's public name. Returns `None` if the prompt is not this server's.
    fn own_name<'a>(&self, name: &'a str) -> Option<&'a str> {
        let own = name.strip_prefix(&self.upstream.id)?.strip_prefix('_');
        own.filter(|own| self.record.offer.prompts.iter().any(|prompt| prompt.name == *own))
    }
}

impl Upstream {
    pub fn title(&self) -> String {
        let chosen = self.spec.as_ref().ok().and_then(|spec| spec.title.clone());
        chosen.unwrap_or_else(|| self.id.clone())
    }
}

#[async_trait]
impl Server for Listing {
    fn about(&self) -> About {
        let description = match self.upstream.spec().map(|spec| spec.kind()) {
            Ok(Kind::Openapi) if self.record.offer.title.is_empty() => "An API that you added.".into(),
            Ok(Kind::Openapi) => format!("An API that you added: {}.", clip(&self.record.offer.title, 80)),
            _ => "An MCP server that you added. Its tools ask you first, unless they say that they only read.".into(),
        };
        let instructions =
            self.record.accepted.get(INSTRUCTIONS).map(|it| text(&it["description"])).unwrap_or_default();
        About { id: self.upstream.id.clone(), title: self.upstream.title(), description, instructions }
    }

    fn returns_outside_text(&self) -> bool {
        true
    }

    fn readiness(&self, _: &Values) -> Readiness {
        self.upstream.spec().map_or_else(|error| Readiness::NotSetUp { hint: error.message }, |_| Readiness::Ready)
    }

    async fn await_tool_discovery(&self, patience: Duration) {
        self.upstream.await_tool_discovery(patience).await;
    }

    fn problem(&self) -> Option<Error> {
        let starting = || Error::new(Code::Unavailable, format!("The {} server is still starting.", self.upstream.id));
        (!self.upstream.is_known()).then(|| self.upstream.health.lock().problem.clone().unwrap_or_else(starting))
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        tools::of(&self.upstream, &self.record)
    }

    async fn resources(&self) -> Result<Vec<Resource>> {
        Ok(self.record.offer.resources.clone())
    }

    fn resource_templates(&self) -> Vec<Resource> {
        self.record.offer.templates.clone()
    }

    fn owns_resource(&self, uri: &str) -> bool {
        let starts = self.record.offer.templates.iter().filter_map(|template| template.uri.split('{').next());
        self.record.offer.resources.iter().any(|resource| resource.uri == uri)
            || starts.filter(|start| !start.is_empty()).any(|start| uri.starts_with(start))
    }

    async fn read_resource(&self, uri: &str) -> Result<Vec<Content>> {
        Ok(content::each(&self.ask("resources/read", json!({"uri": uri})).await?["contents"], content::resource))
    }

    fn prompts(&self) -> Vec<Prompt> {
        let named =
            |prompt: &Prompt| Prompt { name: format!("{}_{}", self.upstream.id, prompt.name), ..prompt.clone() };
        self.record.offer.prompts.iter().map(named).collect()
    }

    async fn prompt(&self, name: &str, arguments: &PromptArguments) -> Result<Vec<Content>> {
        let answer = self.ask("prompts/get", json!({"name": self.own_name(name), "arguments": arguments})).await?;
        Ok(content::each(&answer["messages"], content::message))
    }

    async fn complete(&self, of: &Completing, argument: &str, typed: &str) -> Result<Vec<String>> {
        let reference = match of {
            Completing::Prompt { name } => self.own_name(name).map(|name| json!({"type": "ref/prompt", "name": name})),
            Completing::Template { uri } => {
                self.owns_resource(uri).then(|| json!({"type": "ref/resource", "uri": uri}))
            }
        };
        let Some(reference) = reference else { return Ok(Vec::new()) };
        let asking =
            self.ask("completion/complete", json!({"ref": reference, "argument": {"name": argument, "value": typed}}));
        let answer = tokio::time::timeout(COMPLETING_TIME, asking).await.ok().and_then(Result::ok).unwrap_or_default();
        Ok(content::each(&answer["completion"]["values"], text))
    }
}
