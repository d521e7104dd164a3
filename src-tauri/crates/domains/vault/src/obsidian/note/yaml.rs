//! Where each part of some YAML stands in its text, and how to write a value.

use std::ops::Range;

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use super::placeholders::Masked;

pub(super) struct Node {
    /// The node's bytes, without an anchor or a tag before it, or a comment after it.
    pub range: Range<usize>,
    pub shape: Shape,
}

pub(super) enum Shape {
    Scalar {
        text: String,
        style: ScalarStyle,
    },
    List {
        flow: bool,
        items: Vec<Node>,
    },
    /// Keys and values take turns.
    Map {
        flow: bool,
        items: Vec<Node>,
    },
    Alias,
}

impl Node {
    /// Returns `None` if the YAML is broken or empty.
    pub fn parse(yaml: &str) -> Option<Self> {
        Self::parse_exactly(yaml).or_else(|| Self::parse_exactly(&Masked::of(yaml)?.yaml))
    }

    fn parse_exactly(yaml: &str) -> Option<Self> {
        let mut open: Vec<Self> = Vec::new();
        for event in Parser::new_from_str(yaml) {
            let (event, span) = event.ok()?;
            let Some(mut range) = span.byte_range() else { continue };
            let node = match event {
                Event::Scalar { value, style, .. } => {
                    range.end = range.start + yaml.get(range.clone())?.trim_end().len();
                    if matches!(style, ScalarStyle::Plain { .. })
                        && matches!(&*value, "" | "~")
                        && yaml[range.clone()] != *value
                    {
                        range.end = range.start;
                    }
                    Self { range, shape: Shape::Scalar { text: value.into_owned(), style } }
                }
                Event::Alias { .. } => Self { range, shape: Shape::Alias },
                Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                    let (flow, items) = (style == StructureStyle::Flow, Vec::new());
                    let is_list = matches!(event, Event::SequenceStart { .. });
                    let shape = if is_list { Shape::List { flow, items } } else { Shape::Map { flow, items } };
                    open.push(Self { range, shape });
                    continue;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    let mut node = open.pop()?;
                    let last = node.items().iter().rfind(|item| !item.range.is_empty());
                    node.range.end = if node.is_flow() { range.end } else { last.unwrap_or(&node).range.end };
                    node
                }
                _ => continue,
            };
            match open.last_mut().map(|parent| &mut parent.shape) {
                Some(Shape::List { items, .. } | Shape::Map { items, .. }) => items.push(node),
                _ => return Some(node),
            }
        }
        None
    }

    pub fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List { items, .. } | Shape::Map { items, .. } => items,
            Shape::Scalar { .. } | Shape::Alias => &[],
        }
    }

    pub fn is_flow(&self) -> bool {
        matches!(self.shape, Shape::List { flow: true, .. } | Shape::Map { flow: true, .. })
    }

    pub fn text(&self) -> Option<&str> {
        if let Shape::Scalar { text, .. } = &self.shape { Some(text) } else { None }
    }

    /// The quotation mark around it.
    pub fn quote(&self) -> Option<char> {
        match self.shape {
            Shape::Scalar { style: ScalarStyle::SingleQuoted { .. }, .. } => Some('\''),
            Shape::Scalar { style: ScalarStyle::DoubleQuoted { .. }, .. } => Some('"'),
            _ => None,
        }
    }

    /// A map's keys with their values.
    pub fn entries(&self) -> &[[Self; 2]] {
        if let Shape::Map { items, .. } = &self.shape { items.as_chunks().0 } else { &[] }
    }

    pub fn scalars(&self) -> Vec<&Self> {
        if self.text().is_some() { vec![self] } else { self.items().iter().flat_map(Self::scalars).collect() }
    }
}

/// Writes a value on one line. Text is quoted only when it must be, or when `quote` is how it was written before.
pub(super) fn inline(value: &Value, quote: Option<char>) -> String {
    match value {
        Value::String(text) if quote == Some('\'') && !text.contains(needs_escape) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        Value::String(text) if quote.is_none() && is_plain(text) => text.clone(),
        other => {
            let escape = |c: char| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
            other.to_string().chars().map(escape).collect()
        }
    }
}

/// Writes a value that stands between brackets, where a comma or a bracket would end plain text.
pub(super) fn in_flow(value: &Value) -> String {
    let ends_early = value.as_str().is_some_and(|text| text.contains([',', '[', ']', '{', '}']));
    inline(value, ends_early.then_some('"'))
}

/// What follows the colon of a key that is indented by `indent`, as Obsidian writes it.
pub(super) fn after_colon(value: &Value, indent: usize) -> String {
    let margin = " ".repeat(indent + 2);
    match value {
        Value::Null => String::new(),
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(|item| format!("\n{margin}- {}", inline(item, None))).collect()
        }
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().map(|(name, value)| format!("\n{}", entry(name, value, indent + 2))).collect()
        }
        other => format!(" {}", inline(other, None)),
    }
}

pub(super) fn entry(name: &str, value: &Value, indent: usize) -> String {
    format!("{}{}:{}", " ".repeat(indent), inline(&name.into(), None), after_colon(value, indent))
}

/// Whether it reads back as this text, even in the older YAML in which `no` is false and `01234` a number.
fn is_plain(text: &str) -> bool {
    let reads_back = || serde_saphyr::from_str::<Value>(&format!("k: {text}")).is_ok_and(|read| read["k"] == text);
    let is_number =
        text.replace('_', "").parse::<f64>().is_ok() || text.chars().all(|c| c.is_ascii_digit() || c == ':');
    !text.contains(needs_escape) && !is_number && text != "<<" && !text.starts_with("---") && reads_back()
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
