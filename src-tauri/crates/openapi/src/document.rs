//! Reading an OpenAPI 3.0 or 3.1 document into operations that stand alone.

use salver_core::tool::foreign::{flatten, referent};
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const METHODS: [&str; 6] = ["get", "head", "post", "put", "patch", "delete"];
pub(super) const FORM: &str = "application/x-www-form-urlencoded";
/// Links from one reference to the next.
const MOST_HOPS: usize = 8;
/// About 50 MB of a usual document.
const MOST_YAML_NODES: usize = 5_000_000;

pub struct Document {
    pub title: String,
    /// Its first server, which may be relative.
    pub server: Option<String>,
    pub operations: Vec<Operation>,
    /// The headers and query parameters that carry its credentials: place, name and prefix.
    pub credentials: Vec<(Place, String, Option<String>)>,
}

/// Stored, and compared with what the owner has seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    /// Its operationId, or else its method and path.
    pub name: String,
    pub method: String,
    pub path: String,
    pub summary: String,
    pub description: String,
    pub(super) parameters: Vec<Parameter>,
    pub(super) body: Option<Body>,
    /// Why Salver cannot call it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    /// The address, where the settings leave it to the document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) server: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Parameter {
    pub name: String,
    pub place: Place,
    pub required: bool,
    pub style: Style,
    pub schema: Map<String, Value>,
}

/// How a list or an object is written.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Style {
    /// `id=1&id=2`
    Repeated,
    /// `id=1,2`
    Joined(char),
    /// `filter[status]=paid`
    Deep,
    Json,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Body {
    pub media_type: String,
    pub required: bool,
    pub schema: Map<String, Value>,
}

impl Document {
    /// JSON or YAML. Blocks.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let root: Value = match text.trim_start().chars().next() {
            Some('{') => serde_json::from_str(&text).map_err(|cause| cause.to_string()),
            Some('<') => Err("it is a web page, which may link to the document, as openapi.json".into()),
            _ => serde_saphyr::from_str_with_options(&text, yaml_options())
                .map_err(|it| it.to_string().lines().next().unwrap_or_default().into()),
        }
        .map_err(|cause| Error::invalid(format!("The OpenAPI document cannot be read: {cause}.")))?;
        if !words(&root["openapi"]).starts_with('3') {
            let what =
                if root["swagger"].is_null() { "has no openapi: 3.x line" } else { "is Swagger 2, so convert it" };
            return Err(Error::invalid(format!("Salver reads OpenAPI 3.0 and 3.1. This document {what}.")));
        }
        let mut operations: Vec<Operation> = Vec::new();
        for (path, item) in entries(&root["paths"]).filter(|(path, _)| path.starts_with('/')) {
            let item = followed(item, &root).unwrap_or(item);
            for method in METHODS.into_iter().filter(|method| item[method].is_object()) {
                let mut operation = Operation::read(method, path, item, &root);
                if operation.name.is_empty() || operations.iter().any(|other| other.name == operation.name) {
                    operation.name = operation.route();
                }
                operations.push(operation);
            }
        }
        Ok(Self {
            title: words(&root["info"]["title"]),
            server: server(&root),
            operations,
            credentials: schemes(&root),
        })
    }
}

impl Operation {
    /// `GET /orders/{id}`
    pub fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn only_reads(&self) -> bool {
        self.method == "GET" || self.method == "HEAD"
    }

    fn read(method: &str, path: &str, item: &Value, root: &Value) -> Self {
        let own = &item[method];
        let mut operation = Self {
            name: words(&own["operationId"]),
            method: method.to_uppercase(),
            path: path.to_owned(),
            summary: words(&own["summary"]),
            description: words(&own["description"]),
            parameters: Vec::new(),
            body: None,
            obstacle: None,
            server: None,
        };
        if own["deprecated"] == true {
            operation.description.insert_str(0, "Deprecated. ");
        }
        operation.obstacle = operation.read_inputs(item, own, root).err();
        operation
    }

    fn read_inputs(&mut self, item: &Value, own: &Value, root: &Value) -> Result<(), String> {
        if let Some(elsewhere) = server(own).or(server(item)).filter(|it| Some(it) != server(root).as_ref()) {
            return Err(format!("It has an address of its own, {elsewhere}."));
        }
        let outside = || "It refers to another file. Bundle the document into one.".to_owned();
        for given in [item, own].into_iter().flat_map(|it| it["parameters"].as_array().into_iter().flatten()) {
            let parameter = Parameter::read(followed(given, root).ok_or_else(outside)?, root)?;
            self.parameters.retain(|other| (&other.name, other.place) != (&parameter.name, parameter.place));
            self.parameters.push(parameter);
        }
        // Documents often leave a path's parameters undeclared.
        for (name, _) in self.path.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
            if !self.parameters.iter().any(|other| other.name == name && other.place == Place::Path) {
                let given = json!({"name": name, "in": "path", "schema": {"type": "string"}});
                self.parameters.push(Parameter::read(&given, root)?);
            }
        }
        let body = followed(&own["requestBody"], root).ok_or_else(outside)?;
        let of_kind = |is: fn(&str) -> bool| entries(&body["content"]).find(|(media_type, _)| is(media_type));
        let chosen = of_kind(|it| it.contains("json") || it == "*/*")
            .or(of_kind(|it| it.starts_with(FORM)))
            .or(of_kind(|it| it.starts_with("text/") || it.ends_with("xml")));
        match (chosen, entries(&body["content"]).next()) {
            _ if self.only_reads() && body["required"] == true => {
                return Err(format!("It needs a body, which Salver does not send with {}.", self.method));
            }
            _ if self.only_reads() => {}
            (Some((media_type, content)), _) => {
                let is_text = !media_type.contains("json") && !media_type.starts_with(FORM) && media_type != "*/*";
                let schema = if is_text { &json!({"type": "string"}) } else { &content["schema"] };
                let media_type = if media_type.contains('*') && !is_text { "application/json" } else { media_type };
                let (media_type, required) = (media_type.to_owned(), body["required"] == true);
                self.body = Some(Body { media_type, required, schema: described(schema, body, root) });
            }
            (None, Some((other, _))) => return Err(format!("Its body is {other}, which Salver does not send.")),
            (None, None) => {}
        }
        Ok(())
    }
}

impl Parameter {
    fn read(given: &Value, root: &Value) -> Result<Self, String> {
        let name = words(&given["name"]);
        let place =
            Place::deserialize(&given["in"]).map_err(|_| format!("Its parameter {name} has no known place."))?;
        let content = entries(&given["content"]).next().map(|(_, content)| content);
        let style = match (given["style"].as_str(), given["explode"].as_bool()) {
            _ if content.is_some() => Style::Json,
            (Some(odd @ ("label" | "matrix")), _) => return Err(format!("Its parameter {name} has the {odd} style.")),
            _ if place != Place::Query => Style::Joined(','),
            (Some("deepObject"), _) => Style::Deep,
            (Some("spaceDelimited"), None | Some(false)) => Style::Joined(' '),
            (Some("pipeDelimited"), None | Some(false)) => Style::Joined('|'),
            (_, Some(false)) => Style::Joined(','),
            _ => Style::Repeated,
        };
        let schema = described(&content.unwrap_or(given)["schema"], given, root);
        Ok(Self { name, place, required: place == Place::Path || given["required"] == true, style, schema })
    }
}

/// YAML 1.2, as OpenAPI has it, so `NO` and `on` are text.
fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! { max_nodes: MOST_YAML_NODES, max_events: 2 * MOST_YAML_NODES },
    }
}

/// With the description and the example of what holds it.
fn described(schema: &Value, holder: &Value, root: &Value) -> Map<String, Value> {
    let mut flat = flatten(schema, root);
    let own = flat.get("description").unwrap_or(&Value::Null);
    let description = words(holder.get("description").unwrap_or(own));
    let example = [&holder["example"], &schema["example"], &schema["examples"][0]].into_iter().find(|it| !it.is_null());
    let text = format!("{description} {}", example.map(|example| format!("Example: {example}")).unwrap_or_default());
    flat.extend((!text.trim().is_empty()).then(|| ("description".into(), text.trim().into())));
    flat
}

fn server(root: &Value) -> Option<String> {
    let first = &root["servers"][0];
    let default = |name: &str| Ok(words(&first["variables"][name]["default"]));
    salver_remote::endpoint::fill(first["url"].as_str()?, default).ok()
}

fn schemes(root: &Value) -> Vec<(Place, String, Option<String>)> {
    let read = |(_, scheme): (_, &Value)| match (scheme["type"].as_str()?, words(&scheme["scheme"]).to_lowercase()) {
        ("apiKey", _) => Some((Place::deserialize(&scheme["in"]).ok()?, words(&scheme["name"]), None)),
        ("http", kind) if kind == "basic" => Some((Place::Header, "Authorization".into(), Some("Basic ".into()))),
        ("http" | "oauth2", _) => Some((Place::Header, "Authorization".into(), Some("Bearer ".into()))),
        _ => None,
    };
    entries(&root["components"]["securitySchemes"]).filter_map(read).collect()
}

/// `None` when a reference leads out of the document, or in a circle.
fn followed<'a>(mut value: &'a Value, root: &'a Value) -> Option<&'a Value> {
    for _ in 0..MOST_HOPS {
        let Some(reference) = value["$ref"].as_str() else { return Some(value) };
        value = referent(reference, root)?;
    }
    None
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// YAML reads an unquoted 3.1 as a number.
fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}
