//! Argument schemas in the one profile that every known client accepts.
//!
//! The root is an object with `properties`; nothing is referenced; each node has one `type`; an optional argument is
//! simply not required; there are no integer formats, boolean schemas or combinators; arrays have `items`.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::scalar::MARK;

/// The type's doc comment, its portable schema, and its arguments that are scalars.
pub fn describe<Arguments: JsonSchema>() -> (String, Map<String, Value>, Vec<String>) {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<Arguments>().to_value();
    make_portable(&mut schema);
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    let scalars = properties.filter_map(|(name, node)| node.as_object_mut()?.shift_remove(MARK).map(|_| name.clone()));
    let scalars = scalars.collect();
    let mut root = schema.as_object().cloned().unwrap_or_default();
    let description = root.shift_remove("description").and_then(|text| text.as_str().map(str::to_owned));
    root.insert("type".into(), json!("object"));
    root.entry("properties").or_insert(json!({}));
    // A misspelt optional argument would otherwise be dropped in silence.
    root.insert("additionalProperties".into(), json!(false));
    (description.unwrap_or_default(), root, scalars)
}

fn make_portable(schema: &mut Value) {
    let Some(node) = schema.as_object_mut() else { return };
    drop_null(node);
    merge_constants(node);
    node.shift_remove("title");
    if node.get("type") != Some(&json!("string")) {
        node.shift_remove("format");
    }
    if node.get("additionalProperties") == Some(&json!(true)) {
        node.shift_remove("additionalProperties");
    }
    if let Some(Value::String(text)) = node.get_mut("description") {
        *text = text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n");
    }
    for (key, value) in node {
        match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(make_portable),
            ("items" | "additionalProperties", child) => make_portable(child),
            _ => {}
        }
    }
}

/// Turns the forms that `Option<T>` takes into plain `T`.
fn drop_null(node: &mut Map<String, Value>) {
    if let Some(Value::Array(choices)) = node.get("anyOf")
        && let [Value::Object(some), none] = choices.clone().as_slice()
        && none["type"] == "null"
    {
        node.shift_remove("anyOf");
        for (key, value) in some {
            node.entry(key).or_insert(value.clone());
        }
    }
    if let Some(Value::Array(types)) = node.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        node.insert("type".into(), only);
    }
    if let Some(Value::Array(values)) = node.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if node.get("default").is_some_and(Value::is_null) {
        node.shift_remove("default");
    }
}

/// Turns the `oneOf` of an enum with documented variants into one `enum`.
fn merge_constants(node: &mut Map<String, Value>) {
    let Some(Value::Array(choices)) = node.get("oneOf") else { return };
    let values_of = |choice: &Value| match choice.get("const") {
        Some(value) => Some(vec![value.clone()]),
        None => choice.get("enum")?.as_array().cloned(),
    };
    if let Some(values) = choices.iter().map(values_of).collect::<Option<Vec<_>>>() {
        node.shift_remove("oneOf");
        node.insert("type".into(), json!("string"));
        node.insert("enum".into(), values.concat().into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code)]
    enum Mode {
        /// First.
        Append,
        Replace,
    }

    /// Does a thing,
    /// on two lines.
    #[derive(JsonSchema)]
    #[expect(dead_code)]
    struct Arguments {
        /// From 1.
        page: Option<u32>,
        mode: Option<Mode>,
        title: Vec<String>,
    }

    #[test]
    fn rust_types_become_portable_schemas() {
        let (description, schema, _) = describe::<Arguments>();
        assert_eq!(description, "Does a thing, on two lines.");
        let expected = json!({
            "type": "object",
            "properties": {
                "page": {"type": "integer", "minimum": 0, "description": "From 1."},
                "mode": {"type": "string", "enum": ["Replace", "Append"]},
                "title": {"type": "array", "items": {"type": "string"}},
            },
            "required": ["title"],
            "additionalProperties": false,
        });
        assert_eq!(Value::Object(schema), expected);
    }
}
