//! The functions of lists.

use std::collections::HashSet;

use super::expression::Expression;
use super::functions::{extreme, slice};
use super::operators::{Key, equals, file_of, plain_tag};
use super::row::{Failure, Outcome, Row};
use super::value::{BYTES_PER_STEP, Value};

impl Row<'_> {
    /// `filter`, `map` and `reduce`, whose first argument is evaluated for each item.
    pub fn each(&self, of: Value, name: &str, arguments: &[Expression]) -> Outcome {
        let items = match of {
            Value::List(items) => items,
            Value::Null => return Ok(Value::Null),
            other => return Err(Failure::misfit(format!("{name}() needs a list, not {}", other.described()))),
        };
        let mut so_far = arguments.get(1).map(|start| self.evaluate(start)).transpose()?;
        let (outer, mut results) = (self.variables.borrow().len(), Vec::new());
        for (index, item) in items.into_iter().enumerate() {
            let variables = [("value", item.clone()), ("index", Value::Number(index as f64))];
            self.variables.borrow_mut().extend(variables.into_iter().chain(so_far.take().map(|acc| ("acc", acc))));
            let result = self.evaluate(&arguments[0]);
            self.variables.borrow_mut().truncate(outer);
            match (name, result?) {
                ("reduce", result) => so_far = Some(result),
                ("map", result) => results.push(result),
                (_, result) => results.extend(result.is_truthy().then_some(item)),
            }
        }
        Ok(so_far.unwrap_or(Value::List(results)))
    }

    pub fn list_method(&self, items: &[Value], name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        let list = |items: Vec<Value>| Some(Value::List(items));
        Ok(match (name, arguments) {
            ("contains" | "containsAll" | "containsAny", _) => {
                let weight = |values: &[Value]| values.iter().filter_map(Value::weight).sum::<usize>();
                self.spend(weight(items).saturating_mul(weight(arguments)))?;
                let mut found = arguments.iter().map(|wanted| items.iter().any(|item| is_or_is_below(item, wanted)));
                Some(Value::Bool(if name == "containsAny" { found.any(|is| is) } else { found.all(|is| is) }))
            }
            ("flat", _) => list(items.iter().flat_map(flattened).collect()),
            ("reverse", _) => list(items.iter().rev().cloned().collect()),
            ("slice", _) => slice(items.len(), arguments).and_then(|range| list(items[range].to_vec())),
            ("join", [separator]) => {
                let separator = separator.to_string();
                self.spend(items.len().saturating_mul(separator.len()) / BYTES_PER_STEP)?;
                Some(Value::Text(items.iter().map(Value::to_string).collect::<Vec<_>>().join(&separator)))
            }
            ("sort", _) => {
                self.spend(items.len() * items.len().max(1).ilog2() as usize)?;
                let mut keyed: Vec<_> = items.iter().map(|item| (Key::of(item), item)).collect();
                keyed.sort_by(|a, b| a.0.order(&b.0, false));
                list(keyed.into_iter().map(|(_, item)| item.clone()).collect())
            }
            ("unique", _) => {
                let identity = |item: &Value| match file_of(item) {
                    Some(file) => ("file", file.entry.path.to_string()),
                    None => (item.type_name(), item.to_string()),
                };
                let mut seen = HashSet::new();
                list(items.iter().filter(|item| seen.insert(identity(item))).cloned().collect())
            }
            ("min" | "max", _) => extreme(items, name),
            ("sum" | "mean" | "median" | "stddev", _) => {
                let numbers = items.iter().filter(|item| !item.is_empty()).map(Value::as_number);
                numbers.collect::<Option<_>>().map(|numbers| Value::number(statistic(numbers, name)))
            }
            _ => None,
        })
    }
}

/// A list of tags holds `a` if it holds `a/b`.
fn is_or_is_below(item: &Value, wanted: &Value) -> bool {
    match (item, wanted) {
        (Value::Tag(tag), Value::Tag(wanted) | Value::Text(wanted)) => {
            (plain_tag(tag) + "/").starts_with(&(plain_tag(wanted) + "/"))
        }
        _ => equals(item, wanted),
    }
}

fn flattened(value: &Value) -> Vec<Value> {
    if let Value::List(items) = value { items.iter().flat_map(flattened).collect() } else { vec![value.clone()] }
}

fn statistic(mut numbers: Vec<f64>, name: &str) -> f64 {
    let (sum, count) = (numbers.iter().sum::<f64>(), numbers.len());
    let mean = sum / count as f64;
    match name {
        "sum" => sum,
        "median" if count > 0 => {
            numbers.sort_by(f64::total_cmp);
            numbers[(count - 1) / 2].midpoint(numbers[count / 2])
        }
        "stddev" => (numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>() / count as f64).sqrt(),
        _ => mean,
    }
}
