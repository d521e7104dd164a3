//! Changing one key of `salver.toml` and nothing else.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::{Error, Result};

/// A dotted key, and its new value; `None` removes it.
pub struct Edit {
    key: Vec<String>,
    value: Option<Value>,
}

impl Edit {
    pub fn set(key: &[&str], value: impl Into<Value>) -> Self {
        Self { value: Some(value.into()), ..Self::remove(key) }
    }

    /// A whole number is written as one.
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

    pub fn remove(key: &[&str]) -> Self {
        Self { key: key.iter().map(|part| (*part).to_owned()).collect(), value: None }
    }

    fn apply(self, document: &mut DocumentMut) -> Result<()> {
        let Some((last, parents)) = self.key.split_last() else { return Ok(()) };
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for name in parents {
            if self.value.is_none() && !table.contains_key(name) {
                return Ok(());
            }
            table = (table.entry(name).or_insert(Item::Table(Table::new())).as_table_like_mut())
                .ok_or_else(|| Error::invalid(format!("salver.toml: {name} must be a table, written [{name}]")))?;
        }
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

pub(super) fn apply(text: &str, edits: Vec<Edit>) -> Result<String> {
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
}
