//! Converts schemas from a hosted server or an OpenAPI document to the portable profile of [`schema`](super::schema).
//!
//! What the profile cannot express is widened, never narrowed, since the remote system checks its own arguments anyway.

use serde_json::{Map, Value, json};

type Node = Map<String, Value>;

/// The most nodes for one tool. References can make a small document expand without end.
const MOST_NODES: usize = 1500;
const DEEPEST: usize = 24;
const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const COUNTS: [&str; 4] = ["minLength", "maxLength", "minItems", "maxItems"];
/// Marks a node that also takes null, until [`Schemas::of`] spells that out or drops it.
const NULLABLE: &str = "nullable";

/// The schema that a tool offers to clients, and the wider one that its arguments are checked against.
pub struct Schemas {
    pub offered: Node,
    /// This takes null where the original does. It has no patterns, since those are in the remote system's dialect.
    pub accepted: Node,
}

impl Schemas {
    /// `flat` is from [`flatten`].
    pub fn of(mut flat: Node) -> Self {
        flat.retain(|key, _| matches!(key.as_str(), "properties" | "required" | "additionalProperties"));
        flat.shift_insert(0, "type".into(), json!("object"));
        flat.entry("properties").or_insert(json!({}));
        let (mut offered, mut accepted) = (flat.clone(), flat);
        visit(&mut offered, &|node| drop(node.shift_remove(NULLABLE)));
        visit(&mut accepted, &|node| {
            node.retain(|key, _| key != "pattern" && key != "format");
            if node.shift_remove(NULLABLE).is_some() {
                if let Some(only) = node.get_mut("type") {
                    *only = json!([only, "null"]);
                }
                if let Some(Value::Array(choices)) = node.get_mut("enum") {
                    choices.push(Value::Null);
                }
            }
        });
        Self { offered, accepted }
    }
}

fn visit(node: &mut Node, change: &dyn Fn(&mut Node)) {
    change(node);
    for (key, value) in node {
        match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                properties.values_mut().filter_map(Value::as_object_mut).for_each(|child| visit(child, change));
            }
            ("items" | "additionalProperties", Value::Object(child)) => visit(child, change),
            _ => {}
        }
    }
}

/// Returns the schema without references and combinators. References point into `document`.
pub fn flatten(schema: &Value, document: &Value) -> Node {
    Flattener { document, nodes: 0, open: Vec::new() }.node(schema, 0)
}

/// What a `$ref` points to, when that is inside the document.
pub fn referent<'a>(reference: &str, document: &'a Value) -> Option<&'a Value> {
    document.pointer(&percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}

struct Flattener<'a> {
    document: &'a Value,
    nodes: usize,
    /// The references that are being followed.
    open: Vec<String>,
}

impl Flattener<'_> {
    fn node(&mut self, schema: &Value, depth: usize) -> Node {
        self.nodes += 1;
        let mut node = plain_keywords(schema);
        if self.nodes > MOST_NODES || depth > DEEPEST {
            return with_implied_type(node);
        }
        self.add_children(schema, &mut node, depth + 1);
        if let Some(reference) = schema["$ref"].as_str() {
            let target = referent(reference, self.document).unwrap_or(&Value::Null);
            if self.open.iter().any(|open| open == reference) {
                add(&mut node, plain_keywords(target));
            } else {
                self.open.push(reference.to_owned());
                add(&mut node, self.node(target, depth + 1));
                self.open.pop();
            }
        }
        for part in list(&schema["allOf"]) {
            add(&mut node, self.node(part, depth + 1));
        }
        for key in ["anyOf", "oneOf"] {
            let (nulls, others): (Vec<_>, Vec<_>) = list(&schema[key]).iter().partition(|it| it["type"] == "null");
            let choices: Vec<_> = others.into_iter().map(|choice| self.node(choice, depth + 1)).collect();
            add(&mut node, choices.into_iter().reduce(either).unwrap_or_default());
            if !nulls.is_empty() {
                node.insert(NULLABLE.into(), json!(true));
            }
        }
        with_implied_type(node)
    }

    fn add_children(&mut self, schema: &Value, node: &mut Node, depth: usize) {
        let mut required =
            list(&schema["required"]).iter().filter(|name| name.is_string()).cloned().collect::<Vec<_>>();
        if let Some(properties) = schema["properties"].as_object() {
            // In OpenAPI, read-only properties are set by the server. Elsewhere `readOnly` is only a hint.
            let is_api = !self.document["openapi"].is_null();
            let (fixed, given): (Vec<_>, Vec<_>) =
                properties.iter().partition(|(_, it)| is_api && it["readOnly"] == true);
            required.retain(|name| !fixed.iter().any(|(fixed, _)| name == *fixed));
            let flat = given.into_iter().map(|(name, it)| (name.clone(), Value::Object(self.node(it, depth))));
            node.insert("properties".into(), flat.collect());
        }
        if !required.is_empty() {
            node.insert("required".into(), required.into());
        }
        if schema["items"].is_object() && schema["prefixItems"].is_null() {
            node.insert("items".into(), self.node(&schema["items"], depth).into());
        }
        match &schema["additionalProperties"] {
            _ if schema["patternProperties"].is_object() => {}
            Value::Bool(false) => drop(node.insert("additionalProperties".into(), json!(false))),
            rest @ Value::Object(_) => {
                let rest = self.node(rest, depth);
                if rest.contains_key("type") {
                    node.insert("additionalProperties".into(), rest.into());
                }
            }
            _ => {}
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The keywords that hold no other schema, where they are well formed.
fn plain_keywords(schema: &Value) -> Node {
    let mut node = Node::new();
    let named = if schema["type"].is_array() { list(&schema["type"]) } else { std::slice::from_ref(&schema["type"]) };
    let typed = |name: &&Value| TYPES.iter().any(|known| name == known);
    let types = named.iter().filter(typed).map(|name| Node::from_iter([("type".into(), name.clone())]));
    node.extend(types.reduce(either).unwrap_or_default());
    let values = schema.get("const").map_or(list(&schema["enum"]), std::slice::from_ref);
    if values.iter().any(|value| !value.is_null()) {
        node.insert("enum".into(), values.iter().filter(|value| !value.is_null()).cloned().collect());
    }
    if schema[NULLABLE] == true || named.contains(&json!("null")) || values.contains(&Value::Null) {
        node.insert(NULLABLE.into(), json!(true));
    }
    let is_kept = |key: &str, value: &Value| match key {
        "description" | "pattern" => value.is_string(),
        "format" => value.is_string() && schema["type"] == "string",
        "default" => !value.is_null(),
        _ => BOUNDS.contains(&key) && value.is_number() || COUNTS.contains(&key) && value.is_u64(),
    };
    let words = schema.as_object().into_iter().flatten();
    node.extend(words.filter(|(key, value)| is_kept(key, value)).map(|(key, value)| (key.clone(), value.clone())));
    node
}

/// Adds the keywords of `other` to `node`. Where both have one, that of `node` wins.
fn add(node: &mut Node, other: Node) {
    let names = |node: &Node| node.get("properties").and_then(Value::as_object).map_or(0, Map::len);
    let is_mixture = names(node) > 0 && names(&other) > 0;
    for (key, value) in other {
        match (node.get_mut(&key), value) {
            (None, value) => drop(node.insert(key, value)),
            (Some(Value::Object(own)), Value::Object(more)) if key == "properties" => {
                for (name, property) in more {
                    match (own.get_mut(&name), property) {
                        (Some(Value::Object(own)), Value::Object(property)) => add(own, property),
                        (_, property) => drop(own.insert(name, property)),
                    }
                }
            }
            (Some(Value::Array(own)), Value::Array(more)) if key == "required" => *own = union(own, &more),
            _ => {}
        }
    }
    if is_mixture {
        node.shift_remove("additionalProperties");
    }
}

/// A node that takes whatever either does.
fn either(mut one: Node, mut other: Node) -> Node {
    let is_number = |node: &Node| node.get("type").is_some_and(|name| name == "integer" || name == "number");
    let mut node = Node::new();
    if is_number(&one) && is_number(&other) && one["type"] != other["type"] {
        one["type"] = json!("number");
        other["type"] = json!("number");
    }
    if one.get("type") != other.get("type") {
        let words = |node: &Node| Some(node.get("type").or(node.get("description"))?.as_str()?.to_owned());
        if let (Some(a), Some(b)) = (words(&one), words(&other)) {
            node.insert("description".into(), format!("{a} or {b}").into());
        }
    }
    if one.contains_key(NULLABLE) || other.contains_key(NULLABLE) {
        node.insert(NULLABLE.into(), json!(true));
    }
    for (key, value) in one {
        let joined = match (key.as_str(), value, other.shift_remove(&key)) {
            (_, value, Some(same)) if value == same => value,
            ("enum", Value::Array(a), Some(Value::Array(b))) => union(&a, &b).into(),
            ("items", Value::Object(a), Some(Value::Object(b))) => either(a, b).into(),
            ("required", Value::Array(a), Some(Value::Array(b))) => a.into_iter().filter(|it| b.contains(it)).collect(),
            ("properties", Value::Object(mut own), Some(Value::Object(more))) => {
                for (name, property) in more {
                    let joined = match (own.get(&name).and_then(Value::as_object).cloned(), property) {
                        (Some(a), Value::Object(b)) => either(a, b).into(),
                        (_, property) => property,
                    };
                    own.insert(name, joined);
                }
                own.into()
            }
            _ => continue,
        };
        node.insert(key, joined);
    }
    if !node.contains_key("properties") && node.get("additionalProperties") == Some(&json!(false)) {
        node.shift_remove("additionalProperties");
    }
    node
}

fn union(one: &[Value], other: &[Value]) -> Vec<Value> {
    one.iter().chain(other.iter().filter(|value| !one.contains(value))).cloned().collect()
}

/// Adds the `type` that the node's other keywords imply.
fn with_implied_type(mut node: Node) -> Node {
    let all = |is: fn(&Value) -> bool| node.get("enum").is_some_and(|values| list(values).iter().all(is));
    let implied = [
        (node.contains_key("properties"), "object"),
        (node.contains_key("items"), "array"),
        (all(Value::is_string), "string"),
        (all(Value::is_number), "number"),
        (all(Value::is_boolean), "boolean"),
    ];
    if let Some((_, name)) = implied.iter().find(|(holds, _)| *holds) {
        node.entry("type").or_insert(json!(name));
    }
    if node.get("type").is_some_and(|name| name == "array") {
        node.entry("items").or_insert(json!({}));
    }
    node
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schemas(property: Value) -> Schemas {
        let schema = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "openapi": "3.1.0",
            "properties": {"it": property},
            "$defs": {
                "a b": {"type": "string", "title": "A", "description": "Theirs"},
                "Tree": {"type": "object", "properties": {"twigs": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}},
            },
        });
        Schemas::of(flatten(&schema, &schema))
    }

    #[test]
    fn every_form_becomes_portable() {
        let pet = |kind: &str, own: &str| json!({"properties": {"kind": {"const": kind}, own: {"type": "boolean"}}, "required": ["kind", own]});
        let cases = [
            (json!(true), json!({})),
            (json!({"$ref": "#/$defs/a%20b", "description": "Ours"}), json!({"description": "Ours", "type": "string"})),
            (json!({"$ref": "https://example.test/schema"}), json!({})),
            (json!({"type": ["integer", "null"], "format": "uint32", "default": null}), json!({"type": "integer"})),
            (json!({"anyOf": [{"type": "integer"}, {"type": "number"}, {"type": "null"}]}), json!({"type": "number"})),
            (json!({"type": ["string", "integer"]}), json!({"description": "string or integer"})),
            (json!({"oneOf": [{"const": "a"}, {"enum": ["b", "a"]}]}), json!({"enum": ["a", "b"], "type": "string"})),
            (json!({"type": "array", "items": [{"type": "string"}]}), json!({"type": "array", "items": {}})),
            (
                json!({"type": "number", "minimum": 0, "exclusiveMinimum": true}),
                json!({"type": "number", "minimum": 0}),
            ),
            (
                json!({"allOf": [{"properties": {"a": {}}, "additionalProperties": false}, {"properties": {"b": {}, "id": {"readOnly": true}}, "required": ["b", "id"]}]}),
                json!({"type": "object", "properties": {"a": {}, "b": {}}, "required": ["b"]}),
            ),
            (
                json!({"oneOf": [pet("cat", "purrs"), pet("dog", "barks")]}),
                json!({"type": "object", "required": ["kind"], "properties": {
                    "kind": {"type": "string", "enum": ["cat", "dog"]}, "purrs": {"type": "boolean"}, "barks": {"type": "boolean"},
                }}),
            ),
            (
                json!({"$ref": "#/$defs/Tree"}),
                json!({"type": "object", "properties": {"twigs": {"type": "array", "items": {"type": "object"}}}}),
            ),
        ];
        for (given, portable) in cases {
            let expected = json!({"type": "object", "properties": {"it": portable}});
            assert_eq!(json!(schemas(given.clone()).offered), expected, "{given}");
        }
    }

    #[test]
    fn null_is_accepted_where_the_original_takes_it() {
        let accepted = schemas(json!({"type": "string", "enum": ["a"], "nullable": true, "pattern": "(?"})).accepted;
        assert_eq!(accepted["properties"]["it"], json!({"type": ["string", "null"], "enum": ["a", null]}));
    }

    #[test]
    fn references_that_multiply_are_cut_off() {
        let level = |at: usize| {
            let next = json!({"$ref": format!("#/{}", at + 1)});
            (at.to_string(), json!({"properties": {"a": next, "b": next, "c": next, "d": next}}))
        };
        let document: Value = (0..40).map(level).collect();
        assert!(json!(flatten(&document["0"], &document)).to_string().len() < 100_000);
    }
}
