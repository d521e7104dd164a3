//! A hosted server's accepted definitions as tools behind the gate.

use std::sync::Arc;

use async_trait::async_trait;
use salver_core::text::clip;
use salver_core::tool::foreign::{Schemas, flatten};
use salver_core::tool::{Applied, Call, Effect, Plan, Reach, Tool, ToolSpec, Traits};
use salver_core::{Code, Error, Result, ids};
use salver_openapi::{Api, Operation};
use salver_remote::allow::is_allowed;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::content;
use super::record::{self, INSTRUCTIONS, Record};
use super::spec::plain_name;
use super::survey::text;
use super::upstream::Upstream;

/// The longest tool name that every app accepts once it has added a prefix of its own.
const LONGEST_NAME: usize = 53;
const LONGEST_DESCRIPTION: usize = 8000;
const READ_ON: &str = "readResponse";

struct HostedTool {
    upstream: Arc<Upstream>,
    /// The server's own name for it, and its definition as accepted.
    name: String,
    definition: Value,
    spec: ToolSpec,
    accepts: Map<String, Value>,
    operation: Option<(Api, Operation)>,
}

pub fn of(upstream: &Arc<Upstream>, record: &Record) -> Vec<Arc<dyn Tool>> {
    let (api, mut tools) = (upstream.api(), Vec::<Arc<dyn Tool>>::new());
    let read_on = format!("{}_{READ_ON}", upstream.id);
    for own in record.offer.tools.keys().filter(|name| *name != INSTRUCTIONS) {
        let Some(definition) = record.accepted.get(own) else { continue };
        let is_taken = |name: &str| {
            upstream.catalog.tool(name).is_some_and(|other| other.server != upstream.id)
                || api.is_some() && name == read_on
                || tools.iter().any(|tool| tool.spec().name == name)
        };
        let name = public_name(&upstream.id, own, is_taken);
        let operation = api.clone().zip(Operation::deserialize(definition).ok());
        let (title, description, schema, traits) = match &operation {
            Some((api, operation)) => describe_operation(api, operation, &read_on),
            None => describe_tool(definition),
        };
        let title = clip(if title.is_empty() { own } else { &title }, 80);
        let description = clip(if description.is_empty() { &title } else { &description }, LONGEST_DESCRIPTION);
        let Schemas { offered, accepted } = Schemas::of(schema);
        let spec = ToolSpec { name, title, description, input_schema: offered, traits };
        let (upstream, name, definition) = (upstream.clone(), own.clone(), definition.clone());
        tools.push(Arc::new(HostedTool { upstream, name, definition, spec, accepts: accepted, operation }));
    }
    if !tools.is_empty()
        && let Some(api) = api
    {
        tools.push(Arc::new(ReadOn::new(api, read_on, &upstream.id)));
    }
    tools
}

/// The name under which a hosted tool is offered. A name that is too long or already taken gets a hash of the tool's
/// original name as its ending, so that it is the same at every start.
fn public_name(server: &str, own: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let name = format!("{server}_{}", plain_name(own));
    if name.len() <= LONGEST_NAME && !name.ends_with('_') && !is_taken(&name) {
        return name;
    }
    format!("{name:.0$}_{1:.6}", LONGEST_NAME - 7, ids::digest(own))
}

type Described = (String, String, Map<String, Value>, Traits);

fn describe_tool(definition: &Value) -> Described {
    let (hints, schema) = (&definition["annotations"], &definition["inputSchema"]);
    let base = if hints["readOnlyHint"] == true { Traits::READ } else { Traits::DESTRUCTIVE };
    let traits = Traits {
        sends_outside: hints["openWorldHint"] != false,
        returns_outside_text: true,
        idempotent: base.idempotent || hints["idempotentHint"] == true,
        ..base
    };
    let title = text(definition.get("title").unwrap_or(&hints["title"]));
    (title, text(&definition["description"]), flatten(schema, schema), traits)
}

fn describe_operation(api: &Api, operation: &Operation, read_on: &str) -> Described {
    let (base, effect) = match operation.only_reads() {
        true => (Traits::READ, format!("It only reads. While the result has nextOffset, read on with {read_on}.")),
        false => (Traits::DESTRUCTIVE, "It can change real data, and the owner is asked first.".to_owned()),
    };
    let sentence =
        |text: &&str| if text.ends_with(['.', '。', '!', '?']) { (*text).into() } else { format!("{text}.") };
    let mut parts = vec![operation.summary.as_str(), operation.description.as_str()];
    parts.retain(|part| !part.is_empty());
    parts.dedup();
    let own: Vec<String> = parts.iter().map(sentence).collect();
    let description = format!("{} Sends {}. {effect}", own.join(" "), operation.route()).trim().to_owned();
    let traits = Traits { sends_outside: true, returns_outside_text: true, ..base };
    (operation.summary.clone(), description, operation.schema(&api.endpoint), traits)
}

/// Whether a call could be telling its server where to go.
fn names_an_address(value: &Value) -> bool {
    let is_for_one =
        |name: &str| ["url", "uri", "host", "domain", "link"].iter().any(|word| name.to_lowercase().contains(word));
    match value {
        Value::String(text) => text.contains("://"),
        Value::Array(items) => items.iter().any(names_an_address),
        Value::Object(fields) => fields.iter().any(|(name, value)| is_for_one(name) || names_an_address(value)),
        _ => false,
    }
}

impl HostedTool {
    /// Starts the server, and refuses if the tool is no longer what the owner accepted.
    async fn ensure_unchanged(&self) -> Result<()> {
        self.upstream.ready().await?;
        let (id, name) = (&self.upstream.id, &self.spec.name);
        match self.upstream.record.lock().offer.tools.get(&self.name) {
            Some(now) if *now == self.definition => Ok(()),
            Some(_) => Err(Error::new(
                Code::Held,
                format!(
                    "The {id} server has changed {name}, so it is held and nothing was done. The difference is shown \
                     in Salver, under Connections."
                ),
            )
            .advise("The owner must look at it. Tell the user so.")),
            None => Err(Error::new(Code::UnknownTool, format!("The {id} server no longer has {name}."))),
        }
    }
}

#[async_trait]
impl Tool for HostedTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn accepts(&self) -> &Map<String, Value> {
        &self.accepts
    }

    async fn plan(&self, arguments: &Value, _: &Call) -> Result<Plan> {
        self.ensure_unchanged().await?;
        if let Some((api, operation)) = &self.operation {
            let is_named = is_allowed(&api.services.settings.current(), &api.address(operation)?);
            let reach = match (is_named, operation.only_reads()) {
                (true, _) => Reach::Allowed,
                (false, true) => Reach::OwnServer,
                (false, false) => Reach::ByTraits,
            };
            return Ok(Plan { reach, ..api.plan(&self.upstream.title(), operation, arguments)? });
        }
        let mut plan = Plan::of_arguments(&self.spec.title, arguments);
        // Most servers omit `openWorldHint`, so every read after the first would ask the owner. A read that names no
        // address is therefore taken to reach only its own server.
        let is_unsaid = !self.definition["annotations"]["openWorldHint"].is_boolean();
        if is_unsaid && self.spec.traits.effect == Effect::Read && !names_an_address(arguments) {
            plan.reach = Reach::OwnServer;
        }
        let first = arguments.as_object().and_then(|given| given.values().find_map(Value::as_str)?.lines().next());
        let subject = [self.upstream.title()].into_iter().chain(first.map(|first| clip(first, 80)));
        plan.preview.subject = subject.collect::<Vec<_>>().join(" · ");
        let note =
            format!("Salver passes this to {} as it is. It cannot show the effect, or undo it.", self.upstream.title());
        plan.preview = plan.preview.text("Note", note);
        // Nothing is known of what it changes, so its target is this very call, to this very tool.
        let mut sorted = arguments.clone();
        sorted.sort_all_objects();
        let key = format!("call:{}:{}", self.spec.name, ids::digest(sorted.to_string()));
        let version = self.upstream.spec()?.version() + &record::version(&self.definition);
        Ok(plan.target(key, format!("the tool {}", self.spec.name), Some(version)))
    }

    async fn apply(&self, arguments: &Value, call: &Call) -> Result<Applied> {
        self.ensure_unchanged().await?;
        if let Some((api, operation)) = &self.operation {
            return api.call(operation, arguments, call).await.map(Applied::from);
        }
        let (session, params) = (self.upstream.session().await?, json!({"name": self.name, "arguments": arguments}));
        let answer = session.ask("tools/call", params, &call.progress).await;
        let answer =
            answer.map_err(|failure| self.upstream.explain(failure, self.spec.traits.effect != Effect::Read))?;
        content::tool_result(&answer).map(Applied::from)
    }
}

struct ReadOn {
    api: Api,
    spec: ToolSpec,
}

impl ReadOn {
    fn new(api: Api, name: String, server: &str) -> Self {
        let schema = json!({
            "properties": {
                "captureId": {"type": "string", "description": "From the result that was cut, such as cap_7k2m9x4qtb3c."},
                "offset": {"type": "integer", "minimum": 0, "description": "The nextOffset of the part before."},
            },
            "required": ["captureId"],
            "additionalProperties": false,
        });
        let description = format!(
            "Reads the next part of a long result of another {server}_ tool, one that had nextOffset. It sends no \
             request. It does not fetch the API's next page: for that, call the other tool again."
        );
        let input_schema = Schemas::of(flatten(&schema, &schema)).offered;
        let traits = Traits { returns_outside_text: true, ..Traits::READ };
        Self { api, spec: ToolSpec { name, title: "Read on in a response".into(), description, input_schema, traits } }
    }
}

#[async_trait]
impl Tool for ReadOn {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn apply(&self, arguments: &Value, call: &Call) -> Result<Applied> {
        let offset = arguments["offset"].as_f64().unwrap_or_default() as usize;
        self.api.read_on(&text(&arguments["captureId"]), offset, call).await.map(Applied::from)
    }
}

#[test]
fn a_name_suits_every_client_and_never_takes_another_tools() {
    let name = |own: &str| public_name("get", own, |name| name == "get_order");
    assert_eq!([name("read-file"), name("GET /a/{id}"), name("a.b")], ["get_read-file", "get_GET_a_id", "get_a_b"]);
    let long = "x".repeat(80);
    let odd = [name("order"), name("查询"), name("搜索"), name(&long), name(&format!("{long}y"))];
    assert!(odd.iter().all(|name| name.len() <= LONGEST_NAME && name != "get_order"), "{odd:?}");
    assert_eq!(odd.iter().collect::<std::collections::HashSet<_>>().len(), odd.len());
}
