//! A call's arguments as one line that a person can read.

use serde_json::Value;

use crate::text::clip;

const LONGEST_GIST: usize = 140;

pub(crate) fn gist(arguments: &Value) -> String {
    let values = arguments.as_object().into_iter().flatten().map(|(name, value)| in_words(name, value));
    clip(&joined(values, " · ").replace(['\r', '\n', '\t'], " "), LONGEST_GIST)
}

fn in_words(name: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(code) if is_worded_code(name, code) => {
            format!("{}{}", &code[..1], code[1..].to_lowercase().replace('_', " "))
        }
        Value::String(text) => text.clone(),
        Value::Array(list) => {
            let separator = if list.iter().any(Value::is_object) { "; " } else { ", " };
            joined(list.iter().map(|entry| in_words(name, entry)), separator)
        }
        Value::Object(fields) => {
            joined(fields.iter().map(|(name, value)| format!("{name}: {}", in_words(name, value))), ", ")
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

/// A `reasonCode` such as WRONG_ITEM is words. Other codes, such as a country's or a coupon's, are read as they are.
fn is_worded_code(name: &str, text: &str) -> bool {
    name == "reasonCode" && !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join(separator)
}

#[test]
fn lists_and_codes_are_words() {
    let items = serde_json::json!([{"lineId": "1", "quantity": 2}, {"lineId": "3", "quantity": 1}]);
    let refund = serde_json::json!({"items": items, "orderNo": "SO_A", "reasonCode": "WRONG_ITEM", "to": null});
    assert_eq!(gist(&refund), "lineId: 1, quantity: 2; lineId: 3, quantity: 1 · SO_A · Wrong item");
    assert_eq!(gist(&serde_json::json!({"paths": ["a.md", "b\nc.md"], "top": 5})), "a.md, b c.md · 5");
}
