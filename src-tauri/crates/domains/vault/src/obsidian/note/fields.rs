//! Dataview's inline fields, in which many vaults keep what others keep in properties.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::frontmatter::{self, Properties};
use super::lines;
use super::tasks::{Task, code_and_html, covers};

const MOST_FIELDS: usize = 200;

/// A field on a line of its own, or between brackets. `std::vector` and a flash card's `front::back` are none.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let (name, link) = (r"[*_]*(\p{L}[\p{L}\p{N} _-]*?)[*_]*[ \t]*::", r"\[\[[^\]\r\n]*\]\]");
    let alone = format!(r"^[ \t>]*(?:[-*+][ \t]+)?{name}([ \t\[0-9].*|)$");
    let between = format!(r"\[{name}((?:{link}|[^\[\]\r\n])*)\]|\({name}([ \t][^()\r\n]*)\)");
    Regex::new(&format!("(?mR){alone}|{between}")).expect("the pattern is valid")
});

/// The fields outside code. One that is given twice is a list, and one on a task's line belongs to the task.
pub fn all(text: &str) -> Properties {
    let (body, mut fields) = (&text[frontmatter::body_start(text)..], Properties::new());
    if !body.contains("::") {
        return fields;
    }
    let code = std::cell::LazyCell::new(|| code_and_html(body));
    for found in FIELD.captures_iter(body).take(MOST_FIELDS) {
        let (whole, [name, written]) = found.extract();
        let at = found.get_match().start() + whole.find("::").unwrap_or(0);
        if covers(&code, at) || Task::on(&body[lines::start(body, at)..lines::end(body, at)]).is_some() {
            continue;
        }
        let value = typed(written.trim());
        match fields.get_mut(name) {
            Some(Value::Array(items)) => items.push(value),
            Some(first) => *first = json!([first.take(), value]),
            None => drop(fields.insert(name.to_owned(), value)),
        }
    }
    fields
}

/// `01234` and `1.10` would lose a digit as numbers.
fn typed(written: &str) -> Value {
    match serde_json::from_str::<Value>(written) {
        _ if written.is_empty() => Value::Null,
        Ok(Value::Number(number)) if number.to_string() == written => Value::Number(number),
        Ok(value @ (Value::Bool(_) | Value::String(_))) => value,
        _ => written.into(),
    }
}

#[test]
fn fields_are_found_where_dataview_finds_them() {
    let cases = [
        ("\u{feff}Last contact:: 2026-10-27\r\nzip:: 01234\r\n", json!({"Last contact": "2026-10-27", "zip": "01234"})),
        ("- **公司**:: [[Acme]]\n> won:: true\nnext::", json!({"公司": "[[Acme]]", "won": true, "next": null})),
        ("Met [with:: [[Ann]]] and [with:: Bo] for (hours:: 2).", json!({"with": ["[[Ann]]", "Bo"], "hours": 2})),
        ("- [ ] Call [due:: 2026-10-27]\n\nstd::vector `[a:: b]`\n```\nc:: d\n```", json!({})),
    ];
    for (note, expected) in cases {
        assert_eq!(Value::Object(all(note)), expected, "{note}");
    }
}
