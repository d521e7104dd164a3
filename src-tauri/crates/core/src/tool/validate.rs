//! Checking arguments against a tool's schema, in words that a model can act on.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::{Map, Value};

use super::ToolSpec;
use crate::{Error, Result, suggest};

const MOST_PROBLEMS: usize = 5;

pub struct Validator {
    schema: jsonschema::Validator,
    /// The arguments for which null is a real value, as in "assign to nobody".
    nullable: Vec<String>,
}

impl Validator {
    pub fn new(name: &str, schema: &Map<String, Value>) -> Result<Self> {
        let compiled = jsonschema::validator_for(&Value::Object(schema.clone()));
        let compiled =
            compiled.map_err(|cause| Error::internal(format!("The schema of {name} is invalid: {cause}")))?;
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let nullable = properties.filter(|(_, property)| property["type"][1] == "null").map(|(name, _)| name.clone());
        Ok(Self { schema: compiled, nullable: nullable.collect() })
    }

    /// Returns the arguments without the nulls that models send for "not given".
    pub fn check(&self, spec: &ToolSpec, arguments: Value) -> Result<Value> {
        let mut given = match arguments {
            Value::Object(given) => given,
            Value::Null => Map::new(),
            _ => return Err(Error::invalid("The arguments must be a JSON object.").advise(signature(spec))),
        };
        given.retain(|name, value| !value.is_null() || is_required(spec, name) || self.nullable.contains(name));
        let arguments = Value::Object(given);
        let problems: Vec<_> =
            self.schema.iter_errors(&arguments).take(MOST_PROBLEMS).map(|problem| explain(&problem, spec)).collect();
        if problems.is_empty() {
            return Ok(arguments);
        }
        Err(Error::invalid(problems.join(" ")).advise(signature(spec)))
    }
}

fn explain(problem: &ValidationError, spec: &ToolSpec) -> String {
    let place = problem.instance_path().as_str().trim_start_matches('/');
    match problem.kind() {
        ValidationErrorKind::Required { property } if place.is_empty() => {
            format!("The argument {property} is missing.")
        }
        ValidationErrorKind::AdditionalProperties { unexpected } if place.is_empty() => {
            let unknown =
                |name: &String| format!("There is no argument \"{name}\".{}", suggest::hint(name, names(spec)));
            unexpected.iter().take(MOST_PROBLEMS).map(unknown).collect::<Vec<_>>().join(" ")
        }
        ValidationErrorKind::Enum { options } => format!("{place} must be one of {options}."),
        // The value is left out of the message, because it can be as long as a whole file.
        _ => format!("{}.", problem.masked_with(if place.is_empty() { "The input" } else { place })),
    }
}

fn names(spec: &ToolSpec) -> impl Iterator<Item = &str> {
    let properties = spec.input_schema.get("properties").and_then(Value::as_object);
    properties.into_iter().flat_map(|properties| properties.keys().map(String::as_str))
}

fn is_required(spec: &ToolSpec, name: &str) -> bool {
    let required = spec.input_schema.get("required").and_then(Value::as_array);
    required.is_some_and(|required| required.iter().any(|other| other == name))
}

fn signature(spec: &ToolSpec) -> String {
    let marked = |name| format!("{name}{}", if is_required(spec, name) { "" } else { "?" });
    format!("Call it as {}({}).", spec.name, names(spec).map(marked).collect::<Vec<_>>().join(", "))
}
