//! Comparing, ordering and arithmetic.

use std::cmp::Ordering;
use std::sync::Arc;

use jiff::civil::DateTime;

use super::dates::{Date, Duration};
use super::row::{Failure, Outcome};
use super::value::Value;
use crate::obsidian::files::fold;
use crate::obsidian::index::{File, fold_text};

/// Values are ordered by this many characters or items at most, since a key is kept for every note.
const LONGEST_KEY: usize = 200;

pub(super) fn apply(mark: &str, left: &Value, right: &Value) -> Outcome {
    let holds: fn(Ordering) -> bool = match mark {
        "==" | "!=" => return Ok(Value::Bool(equals(left, right) == (mark == "=="))),
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return calculate(mark, left, right),
    };
    if left.is_empty() || right.is_empty() {
        return Ok(Value::Null);
    }
    let misfit = || Failure::misfit(format!("{} cannot be compared with {}", left.described(), right.described()));
    compare(left, right).map(|order| Value::Bool(holds(order))).ok_or_else(misfit)
}

pub(super) fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    let amount = |value: &Value| value.as_number().or_else(|| Some(value.as_duration()?.millis()));
    match (left, right) {
        (Value::Date(_), _) | (_, Value::Date(_)) => Some(left.as_date()?.at.cmp(&right.as_date()?.at)),
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        _ => amount(left)?.partial_cmp(&amount(right)?),
    }
}

pub(super) fn equals(left: &Value, right: &Value) -> bool {
    use Value::{List, Null, Object, Tag, Text};
    match (left, right) {
        (Null, other) | (other, Null) => other.is_empty(),
        (List(left), List(right)) => left.len() == right.len() && left.iter().zip(right).all(|(a, b)| equals(a, b)),
        (List(items), one) | (one, List(items)) => matches!(&items[..], [only] if equals(only, one)),
        (Object(left), Object(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| a.0 == b.0 && equals(&a.1, &b.1))
        }
        (Tag(tag), Tag(other) | Text(other)) | (Text(other), Tag(tag)) => plain_tag(tag) == plain_tag(other),
        (Value::Date(date), other) | (other, Value::Date(date)) => other.as_date().is_some_and(|other| {
            if date.has_time && other.has_time { date.at == other.at } else { date.at.date() == other.at.date() }
        }),
        (Value::Link(link), Text(text)) | (Text(text), Value::Link(link)) => {
            let text = text.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).unwrap_or(text);
            *text == link.target || link.file.as_ref().is_some_and(|file| is_called(file, text))
        }
        (Value::File(file), Text(text)) | (Text(text), Value::File(file)) => is_called(file, text),
        (Value::Link(left), Value::Link(right)) if left.file.is_none() => {
            right.file.is_none() && left.target == right.target
        }
        (Value::Link(_) | Value::File(_), _) => {
            file_of(left).zip(file_of(right)).is_some_and(|(left, right)| Arc::ptr_eq(left, right))
        }
        (Value::Bool(flag), Text(text)) | (Text(text), Value::Bool(flag)) => text.parse() == Ok(*flag),
        _ => compare(left, right) == Some(Ordering::Equal),
    }
}

/// A tag as the index keeps it.
pub fn plain_tag(tag: &str) -> String {
    fold(tag.trim().trim_start_matches('#'))
}

pub(super) fn file_of(value: &Value) -> Option<&Arc<File>> {
    match value {
        Value::File(file) => Some(file),
        Value::Link(link) => link.file.as_ref(),
        _ => None,
    }
}

fn is_called(file: &File, text: &str) -> bool {
    let path = &file.entry.path;
    [path.as_str(), path.name()].iter().any(|name| *name == text || name.strip_suffix(".md") == Some(text))
}

fn calculate(mark: &str, left: &Value, right: &Value) -> Outcome {
    use Value::{List, Null, Number, Text};
    let is_text = |value: &Value| matches!(value, Text(_) | Value::Tag(_));
    // After a date, a text that starts with a digit is meant as a duration, even if it is a wrong one.
    let is_shift =
        matches!(right, Text(text) if text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()));
    let shifted = |date: Date, by: Duration| date.plus(by.times(if mark == "-" { -1.0 } else { 1.0 })).map(Value::Date);
    let result = match (mark, left, right) {
        ("+" | "-", Value::Date(_) | Value::Link(_), _)
            if let Some((date, by)) = left.as_date().zip(right.as_duration()) =>
        {
            shifted(date, by)
        }
        ("+", Value::Date(_), _) if is_shift => None,
        ("+", Null, _) if is_shift => Some(Null),
        ("+", List(left), List(right)) => Some(List([&left[..], &right[..]].concat())),
        ("+" | "-", Value::Duration(left), _) if let Some(right) = right.as_duration() => {
            Some(Value::Duration(left.plus(right.times(if mark == "-" { -1.0 } else { 1.0 }))))
        }
        ("+", ..) if is_text(left) || is_text(right) => Some(Text(format!("{left}{right}"))),
        _ if left.is_empty() || right.is_empty() => Some(Null),
        ("-", ..) if let Some(date) = left.as_date() => match right.as_date() {
            Some(earlier) => Some(Number(date.millis_since(earlier))),
            None => right.as_duration().and_then(|by| shifted(date, by)),
        },
        ("*", Value::Duration(duration), Number(factor)) => Some(Value::Duration(duration.times(*factor))),
        ("/", Value::Duration(duration), Number(parts)) if *parts != 0.0 => {
            Some(Value::Duration(duration.times(1.0 / parts)))
        }
        _ => left.as_number().zip(right.as_number()).map(|(left, right)| {
            Value::number(match mark {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                "/" => left / right,
                _ => left % right,
            })
        }),
    };
    result.ok_or_else(|| {
        let hint = if left.as_date().is_some() { " (a duration is such as \"30d\", \"2w\" or \"1M\")" } else { "" };
        Failure::misfit(format!("{} {mark} {} has no result{hint}", left.described(), right.described()))
    })
}

/// What a value is sorted by. It is empty if the value is.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(Vec<Piece>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Number(i64),
    Date(DateTime),
    Text(String),
}

impl Key {
    pub fn of(value: &Value) -> Self {
        let items = if let Value::List(items) = value { &items[..] } else { std::slice::from_ref(value) };
        Self(items.iter().filter(|item| !item.is_empty()).take(LONGEST_KEY).map(Piece::of).collect())
    }

    /// Empty values come last in both directions.
    pub fn order(&self, other: &Self, is_descending: bool) -> Ordering {
        let order = if is_descending { other.cmp(self) } else { self.cmp(other) };
        self.0.is_empty().cmp(&other.0.is_empty()).then(order)
    }
}

impl Piece {
    fn of(value: &Value) -> Self {
        // The bits of numbers with one sign are in the order of their sizes.
        let number = |number: f64| Self::Number(number.abs().to_bits() as i64 * number.signum() as i64);
        match value {
            Value::Number(amount) => number(*amount),
            Value::Duration(duration) => number(duration.millis()),
            _ if let Some(date) = value.as_date() => Self::Date(date.at),
            Value::Text(_) if let Some(amount) = value.as_number() => number(amount),
            Value::Link(link) => Self::natural(link.shown.as_ref().unwrap_or(&link.target)),
            other => Self::natural(&other.to_string()),
        }
    }

    /// Pads numbers, so that "Week 9" comes before "Week 10".
    fn natural(text: &str) -> Self {
        let text: Vec<_> = fold_text(text).chars().take(LONGEST_KEY).collect();
        let runs = text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(String::from_iter);
        let padded =
            |run: String| if run.starts_with(|c: char| c.is_ascii_digit()) { format!("{run:0>12}") } else { run };
        Self::Text(runs.map(padded).collect())
    }
}
