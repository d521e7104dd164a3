//! The YAML between two `---` lines at a note's very start.

use std::ops::Range;

use salver_core::{Error, Result};
use serde_json::{Map, Value};

use super::lines::{self, BOM};

pub type Properties = Map<String, Value>;

pub struct Frontmatter {
    /// Whole lines.
    pub yaml: Range<usize>,
    /// After the closing line.
    pub end: usize,
}

pub fn find(text: &str) -> Option<Frontmatter> {
    let is_fence = |at: usize| text[at..lines::end(text, at)].trim_end() == "---";
    let first = if text.starts_with(BOM) { BOM.len() } else { 0 };
    let start = is_fence(first).then(|| lines::next(text, first))?;
    let starts = std::iter::successors(Some(start), |at| Some(lines::next(text, *at)));
    let close = starts.take_while(|at| *at < text.len()).find(|at| is_fence(*at))?;
    Some(Frontmatter { yaml: start..close, end: lines::next(text, close) })
}

/// Where the Markdown begins.
pub fn body_start(text: &str) -> usize {
    find(text).map_or(text.len() - text.strip_prefix(BOM).unwrap_or(text).len(), |found| found.end)
}

/// Empty for a note that has none.
pub fn read(text: &str) -> Result<Properties> {
    find(text).map_or(Ok(Properties::new()), |found| parse(&text[found.yaml]))
}

/// `01234` and `no` are text, as people mean them.
pub(super) fn parse(yaml: &str) -> Result<Properties> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    let broken = |cause: &str| {
        Error::conflict(format!(
            "The note's properties are not valid YAML: {cause}. Read the note, and mend them with Obsidian_replaceText."
        ))
    };
    // The opening line stands in front, so that an error's line number is the note's.
    match serde_saphyr::from_str_with_options(&format!("---\n{yaml}"), options) {
        Ok(Value::Object(properties)) => Ok(properties),
        Ok(Value::Null) => Ok(Properties::new()),
        Ok(_) => Err(broken("they are not `name: value` lines")),
        Err(cause) => Err(broken(cause.to_string().lines().next().unwrap_or_default())),
    }
}

/// A property's value in any letter case of its name.
pub fn get<'a>(properties: &'a Properties, name: &str) -> Option<&'a Value> {
    let alike = || properties.iter().find(|(key, _)| key.to_lowercase() == name.to_lowercase()).map(|(_, value)| value);
    properties.get(name).or_else(alike)
}

/// The texts of a property that holds one or a list.
pub fn texts<'a>(properties: &'a Properties, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let value = get(properties, name);
    let items =
        value.and_then(Value::as_array).map_or(value.map(std::slice::from_ref).unwrap_or_default(), Vec::as_slice);
    items.iter().filter_map(Value::as_str)
}
