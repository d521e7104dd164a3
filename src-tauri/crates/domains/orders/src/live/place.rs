//! Places in an API's JSON: dotted paths such as `buyer.name`, `orders.0` or `refunds.*.amount`.

use serde::Deserialize;
use serde_json::Value;

/// Places, or an API's words.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub(super) struct Words(pub Vec<String>);

/// Accepts one value or a list, of texts or of numbers.
impl From<Value> for Words {
    fn from(value: Value) -> Self {
        Self(value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice).iter().map(text_of).collect())
    }
}

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.iter().any(|own| own.to_lowercase() == word.to_lowercase())
    }

    /// Joins the texts that `value` has at these places.
    pub fn joined(&self, value: &Value, separator: &str) -> Option<String> {
        let texts = self.0.iter().filter_map(|place| all_at(value, place)).flatten().map(text_of);
        let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
        (!texts.is_empty()).then(|| texts.join(separator))
    }
}

/// Returns null where there is nothing. The empty place is the whole value.
pub(super) fn at<'a>(value: &'a Value, place: &str) -> &'a Value {
    steps(place).try_fold(value, step).unwrap_or(&Value::Null)
}

/// Returns the values at a place in which `*` stands for each entry of a list. It is `None` if a part of the place does
/// not exist, which tells a misspelt place from an empty list.
pub(super) fn all_at<'a>(value: &'a Value, place: &str) -> Option<Vec<&'a Value>> {
    steps(place).try_fold(vec![value], |values, name| {
        let mut found = Vec::new();
        for value in values {
            match (value, name) {
                (Value::Array(entries), "*") => found.extend(entries),
                (Value::Null, "*") => {}
                _ => found.push(step(value, name)?),
            }
        }
        Some(found)
    })
}

fn steps(place: &str) -> impl Iterator<Item = &str> {
    place.split('.').filter(|name| !name.is_empty())
}

fn step<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    match value {
        Value::Array(entries) if name == "last" => entries.last(),
        Value::Array(entries) => entries.get(name.parse::<usize>().ok()?),
        _ => value.get(name),
    }
}

/// Returns an empty string for anything but a text, a number or a boolean.
pub(super) fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

pub(super) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}
