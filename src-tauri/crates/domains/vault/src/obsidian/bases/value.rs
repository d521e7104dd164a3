//! The values that expressions work with.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use serde_json::{Value as Json, json};

use super::dates::{Date, Duration};
use crate::obsidian::index::File;

const LARGEST_PATTERN: usize = 1 << 20;
const MOST_STATES: usize = LARGEST_PATTERN / 32;
const DEEPEST: usize = 64;
/// Handling this much text counts as one step.
pub(super) const BYTES_PER_STEP: usize = 32;

#[derive(Clone)]
pub(super) enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    /// As written, with or without its `#`.
    Tag(String),
    Date(Date),
    Duration(Duration),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
    Link(Box<Link>),
    File(Arc<File>),
    Pattern(Rc<Pattern>),
}

#[derive(Clone)]
pub(super) struct Link {
    pub target: String,
    pub shown: Option<String>,
    /// `None` if the link is broken.
    pub file: Option<Arc<File>>,
}

pub(super) struct Pattern {
    pub regex: Regex,
    pub is_global: bool,
    /// At most about this many states are tried for each byte of a text.
    pub states: usize,
}

impl Pattern {
    pub fn new(source: &str, flags: &str) -> Result<Self, String> {
        if let Some(flag) = flags.chars().find(|flag| !"gimsu".contains(*flag)) {
            return Err(format!("The flag {flag} of /{source}/ is not supported."));
        }
        let mut builder = RegexBuilder::new(source);
        builder.case_insensitive(flags.contains('i')).multi_line(flags.contains('m'));
        let regex = builder.dot_matches_new_line(flags.contains('s')).size_limit(LARGEST_PATTERN).build();
        let regex = regex.map_err(|cause| {
            let cause = cause.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ").trim_end_matches('.');
            format!("/{source}/ cannot be used: {cause}.")
        })?;
        let repeats = source.split(['{', ',', '}']).filter_map(|count| count.parse::<usize>().ok());
        let states = repeats.fold(source.len(), |states, count| states.saturating_mul(count.max(1)));
        Ok(Self { regex, is_global: flags.contains('g'), states: states.clamp(8, MOST_STATES) })
    }
}

impl Value {
    /// A division by zero has no value.
    pub fn number(number: f64) -> Self {
        // Adding zero turns -0 into 0.
        if number.is_finite() { Self::Number(number + 0.0) } else { Self::Null }
    }

    /// The name that `isType` takes.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::Text(_) | Self::Tag(_) => "string",
            Self::Date(_) => "date",
            Self::Duration(_) => "duration",
            Self::List(_) => "list",
            Self::Object(_) => "object",
            Self::Link(_) => "link",
            Self::File(_) => "file",
            Self::Pattern(_) => "regexp",
        }
    }

    /// How an error speaks of it.
    pub fn described(&self) -> String {
        format!("the {} \"{}\"", self.type_name(), salver_core::text::clip(&self.to_string(), 60))
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(fields) => fields.is_empty(),
            _ => false,
        }
    }

    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Bool(flag) => *flag,
            Self::Number(number) => *number != 0.0,
            Self::Duration(duration) => duration.millis() != 0.0,
            other => !other.is_empty(),
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Duration(duration) => Some(duration.millis()),
            Self::Text(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        }
    }

    /// People also write a date as a link to its daily note.
    pub fn as_date(&self) -> Option<Date> {
        match self {
            Self::Date(date) => Some(*date),
            Self::Text(text) => Date::parse(text),
            Self::Link(link) => Date::parse(link.target.rsplit('/').next()?),
            Self::List(items) if items.len() == 1 => items[0].as_date(),
            _ => None,
        }
    }

    pub fn as_duration(&self) -> Option<Duration> {
        match self {
            Self::Duration(duration) => Some(*duration),
            Self::Text(text) => Duration::parse(text),
            _ => None,
        }
    }

    /// The steps that it takes to copy, or `None` if it is nested too deep to be handled.
    pub fn weight(&self) -> Option<usize> {
        self.weight_at(0)
    }

    fn weight_at(&self, depth: usize) -> Option<usize> {
        let inner = |value: &Self| if depth < DEEPEST { value.weight_at(depth + 1) } else { None };
        let held = match self {
            Self::Text(text) | Self::Tag(text) => text.len() / BYTES_PER_STEP,
            Self::Link(link) => (link.target.len() + link.shown.as_ref().map_or(0, String::len)) / BYTES_PER_STEP,
            Self::List(items) => items.iter().map(inner).sum::<Option<_>>()?,
            Self::Object(fields) => fields
                .iter()
                .map(|(name, value)| Some(name.len() / BYTES_PER_STEP + inner(value)?))
                .sum::<Option<_>>()?,
            _ => 0,
        };
        Some(1 + held)
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => json!(flag),
            Self::Number(number) if *number == (*number as i64) as f64 => json!(*number as i64),
            Self::Number(number) => json!(number),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), value.to_json())).collect(),
            other => other.to_string().into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Bool(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) | Self::Tag(text) => f.write_str(text),
            Self::Date(date) => date.fmt(f),
            Self::Duration(duration) => duration.fmt(f),
            Self::List(items) => f.write_str(&items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            Self::Object(_) => self.to_json().fmt(f),
            Self::Link(link) => match &link.shown {
                Some(shown) => write!(f, "[[{}|{shown}]]", link.target),
                None => write!(f, "[[{}]]", link.target),
            },
            Self::File(file) => file.entry.path.fmt(f),
            Self::Pattern(pattern) => write!(f, "/{}/", pattern.regex),
        }
    }
}
