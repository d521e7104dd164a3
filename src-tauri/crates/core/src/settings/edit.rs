//! Changing one key of `salver.toml` and nothing else.

use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use crate::{Error, Result};

/// A dotted key and its new value, where `None` removes the key. Inside a list of tables, a part of the key is an
/// index, and the index just past the end adds a table.
pub struct Edit {
    key: Vec<String>,
    value: Option<Value>,
}

impl Edit {
    pub fn set(key: &[&str], value: impl Into<Value>) -> Self {
        Self { value: Some(value.into()), ..Self::remove(key) }
    }

    /// A whole number is written as an integer, without a decimal point.
    pub fn set_number(key: &[&str], number: f64) -> Self {
        if number.fract() == 0.0 { Self::set(key, number as i64) } else { Self::set(key, number) }
    }

    pub fn set_list(key: &[&str], items: &[String]) -> Self {
        Self::set(key, items.iter().collect::<Value>())
    }

    /// `{ secret = "name" }`
    pub fn set_secret(key: &[&str], name: &str) -> Self {
        Self::set(key, Value::from_iter([("secret", name)]))
    }

    /// Null removes the key.
    pub fn set_json(key: &[&str], value: &Json) -> Self {
        Self { value: toml_of(value), ..Self::remove(key) }
    }

    pub fn remove(key: &[&str]) -> Self {
        Self { key: key.iter().map(|part| (*part).to_owned()).collect(), value: None }
    }

    fn apply(self, document: &mut DocumentMut) -> Result<()> {
        let Some((last, parents)) = self.key.split_last() else { return Ok(()) };
        let mut item = document.as_item_mut();
        for (name, next) in parents.iter().zip(&self.key[1..]) {
            let position = position_in(item, name);
            let is_there = position.map_or_else(|| item.get(name), |position| item.get(position)).is_some();
            if !is_there && self.value.is_none() {
                return Ok(());
            }
            if !is_there {
                add_table(item, name, next == "0");
            }
            let inner = match position {
                Some(position) => item.get_mut(position),
                None => item.get_mut(name),
            };
            item = inner.ok_or_else(|| not_a_table(name))?;
        }
        if let (Some(at), None) = (position_in(item, last), &self.value) {
            match item {
                Item::ArrayOfTables(list) if at < list.len() => drop(list.remove(at)),
                Item::Value(Value::Array(list)) if at < list.len() => drop(list.remove(at)),
                _ => {}
            }
            return Ok(());
        }
        let table = item.as_table_like_mut().ok_or_else(|| not_a_table(&parents.join(".")))?;
        match (self.value, table.get_mut(last).and_then(Item::as_value_mut)) {
            (Some(mut value), Some(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            (Some(value), None) => drop(table.insert(last, Item::Value(value))),
            (None, _) => drop(table.remove(last)),
        }
        Ok(())
    }
}

fn position_in(list: &Item, name: &str) -> Option<usize> {
    if list.is_array_of_tables() || list.is_array() { name.parse().ok() } else { None }
}

/// Adds the table `name`, or a list of tables under that name, or one more table to a list.
fn add_table(parent: &mut Item, name: &str, is_list: bool) {
    let mut table = Table::new();
    table.set_implicit(true);
    match parent {
        Item::ArrayOfTables(list) => list.push(Table::new()),
        Item::Value(Value::Array(list)) => list.push(InlineTable::new()),
        Item::Value(Value::InlineTable(own)) => {
            own.insert(name, if is_list { Array::new().into() } else { InlineTable::new().into() });
        }
        Item::Table(own) => {
            own.insert(name, if is_list { Item::ArrayOfTables(ArrayOfTables::new()) } else { Item::Table(table) });
        }
        _ => {}
    }
}

fn not_a_table(name: &str) -> Error {
    Error::invalid(format!("salver.toml: {name} must be a table, written [{name}]"))
}

fn toml_of(json: &Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::Bool(on) => (*on).into(),
        Json::Number(number) => number.as_i64().map(Value::from).or(number.as_f64().map(Value::from))?,
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().filter_map(toml_of).collect(),
        Json::Object(fields) => fields.iter().filter_map(|(name, value)| Some((name, toml_of(value)?))).collect(),
    })
}

pub fn apply(text: &str, edits: Vec<Edit>) -> Result<String> {
    let body = text.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = body.parse().map_err(|cause| Error::invalid(format!("salver.toml: {cause}")))?;
    edits.into_iter().try_for_each(|edit| edit.apply(&mut document))?;
    // toml_edit writes plain line feeds and no byte order mark.
    let mut edited = document.to_string();
    if body.contains("\r\n") {
        edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Ok(format!("{}{edited}", &text[..text.len() - body.len()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_comments_line_endings_and_the_byte_order_mark() {
        let before = "\u{feff}# mine\r\nport = 1\r\n\r\n[approvals]\r\n# why\r\nhold_seconds = 45   # patience\r\n";
        let after = apply(before, vec![Edit::set_number(&["approvals", "hold_seconds"], 10.0)]).unwrap();
        assert_eq!(after, before.replace("45", "10"));
        assert_eq!(apply(before, vec![Edit::remove(&["policy", "x"])]).unwrap(), before);
    }

    #[test]
    fn a_list_of_tables_grows_and_shrinks() {
        let name = |at: &str, name: &str| Edit::set(&["mail", "accounts", at, "name"], name);
        let two = apply("", vec![name("0", "a"), name("1", "b")]).unwrap();
        assert_eq!(two, "[[mail.accounts]]\nname = \"a\"\n\n[[mail.accounts]]\nname = \"b\"\n");
        let one = apply(&two, vec![Edit::remove(&["mail", "accounts", "1"]), name("0", "c")]).unwrap();
        assert_eq!(one, "[[mail.accounts]]\nname = \"c\"\n");
        let inline = apply("mail.accounts = [{ name = \"a\" }]\n", vec![name("1", "b")]).unwrap();
        assert_eq!(inline, "mail.accounts = [{ name = \"a\" }, { name = \"b\" }]\n");
    }
}
