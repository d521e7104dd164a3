//! Finding out what a server offers.

use salver_core::server::{Prompt, PromptArgument, Resource};
use salver_core::text::clip;
use salver_core::tool::Progress;
use salver_core::{Result, suggest};
use salver_openapi::{Api, Operation};
use serde_json::{Value, json};

use super::record::{INSTRUCTIONS, Offer};
use super::session::{Failure, Session};

/// The most tools, resources, templates or prompts that are taken from one server. Each kind is counted separately.
const MOST_ITEMS: usize = 2000;
const MOST_PAGES: usize = 100;
const LONGEST_INSTRUCTIONS: usize = 4000;
/// What a model reads of a tool, and what sets its policy.
const DEFINING: [&str; 4] = ["title", "description", "inputSchema", "annotations"];

pub async fn of_session(session: &Session) -> Result<Offer, Failure> {
    let greeting = session.greeting();
    let list = async |capability: &str, method: &str, key: &str| match greeting["capabilities"].get(capability) {
        Some(_) => all(session, method, key).await,
        None => Ok(Vec::new()),
    };
    let mut offer = Offer { shakes_hands: session.shakes_hands(), ..Offer::default() };
    for tool in list("tools", "tools/list", "tools").await?.iter().filter(|tool| !text(&tool["name"]).is_empty()) {
        let definition = DEFINING.iter().filter_map(|key| Some((*key, tool.get(key)?.clone())));
        offer.tools.entry(text(&tool["name"])).or_insert(definition.collect());
    }
    if let Some(instructions) = greeting["instructions"].as_str() {
        offer.tools.insert(INSTRUCTIONS.into(), json!({"description": clip(instructions, LONGEST_INSTRUCTIONS)}));
    }
    // Failures are ignored here, because servers often declare resources or prompts and then lack one of the methods.
    let resources = list("resources", "resources/list", "resources").await.unwrap_or_default();
    let templates = list("resources", "resources/templates/list", "resourceTemplates").await.unwrap_or_default();
    offer.resources = resources.iter().map(|it| resource(it, "uri")).collect();
    offer.templates = templates.iter().map(|it| resource(it, "uriTemplate")).collect();
    offer.prompts = list("prompts", "prompts/list", "prompts").await.unwrap_or_default().iter().map(prompt).collect();
    Ok(offer)
}

pub async fn of_api(api: &Api, wanted: Option<&[String]>) -> Result<Offer> {
    let document = api.read().await?;
    let mut offer = Offer { title: document.title, ..Offer::default() };
    let is = |operation: &Operation, name: &str| operation.name == name || operation.route().eq_ignore_ascii_case(name);
    for name in wanted.unwrap_or_default().iter().filter(|name| !document.operations.iter().any(|it| is(it, name))) {
        let hint = suggest::hint(name, document.operations.iter().map(|operation| operation.name.as_str()));
        offer.notes.push(format!("The document has no operation {name}.{hint}"));
    }
    let is_wanted = |operation: &&Operation| wanted.is_none_or(|wanted| wanted.iter().any(|name| is(operation, name)));
    for operation in document.operations.iter().filter(is_wanted).take(MOST_ITEMS) {
        match &operation.obstacle {
            Some(obstacle) => offer.notes.push(format!("{} is left out. {obstacle}", operation.route())),
            None => drop(offer.tools.insert(operation.name.clone(), serde_json::to_value(operation)?)),
        }
    }
    Ok(offer)
}

async fn all(session: &Session, method: &str, key: &str) -> Result<Vec<Value>, Failure> {
    let (mut items, mut params) = (Vec::new(), json!({}));
    for _ in 0..MOST_PAGES {
        let page = session.ask(method, params, &Progress::default()).await?;
        items.extend(page[key].as_array().into_iter().flatten().cloned());
        match page["nextCursor"].as_str() {
            Some(cursor) if !cursor.is_empty() && items.len() < MOST_ITEMS => params = json!({"cursor": cursor}),
            _ => break,
        }
    }
    items.truncate(MOST_ITEMS);
    Ok(items)
}

fn resource(listed: &Value, uri: &str) -> Resource {
    let [uri, name, description] = [uri, "name", "description"].map(|key| text(&listed[key]));
    Resource { uri, name, description, media_type: listed["mimeType"].as_str().unwrap_or("text/plain").into() }
}

fn prompt(listed: &Value) -> Prompt {
    let argument = |it: &Value| PromptArgument {
        name: text(&it["name"]),
        description: text(&it["description"]),
        required: it["required"] == true,
    };
    Prompt {
        name: text(&listed["name"]),
        title: text(listed.get("title").unwrap_or(&listed["name"])),
        description: text(&listed["description"]),
        arguments: listed["arguments"].as_array().into_iter().flatten().map(argument).collect(),
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
