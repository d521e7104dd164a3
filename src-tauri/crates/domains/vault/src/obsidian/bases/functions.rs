//! The functions that stand alone, and those of texts, numbers, dates and objects.

use std::ops::Range;

use regex::Match;

use super::dates::Date;
use super::operators::{compare, file_of};
use super::row::{Failure, Outcome, Row};
use super::value::{BYTES_PER_STEP, Link, Pattern, Value};
use crate::obsidian::files::fold;
use crate::obsidian::note::moment;
use crate::obsidian::shown::Part;

const TYPES: [&str; 11] =
    ["boolean", "date", "duration", "file", "link", "list", "null", "number", "object", "regexp", "string"];
const MOST_DECIMALS: f64 = 20.0;
const HTML_ESCAPES: [(char, &str); 5] =
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];

impl Row<'_> {
    pub fn function(&self, name: &str, arguments: &[Value]) -> Outcome {
        let value = match (name, arguments) {
            ("now", _) => Some(Value::Date(self.world.now)),
            ("today", _) => Some(Value::Date(self.world.now.day())),
            ("list", [Value::Null]) => Some(Value::List(Vec::new())),
            ("list", [list @ Value::List(_)]) => Some(list.clone()),
            ("list", _) => Some(Value::List(arguments.to_vec())),
            ("min" | "max", _) => extreme(arguments, name),
            (_, [first, ..]) if first.is_empty() => Some(Value::Null),
            ("date", [value]) => value.as_date().map(Value::Date),
            ("duration", [value]) => value.as_duration().map(Value::Duration),
            ("number", [Value::Date(date)]) => {
                date.zoned().map(|at| Value::Number(at.timestamp().as_millisecond() as f64))
            }
            ("number", [Value::Bool(flag)]) => Some(Value::Number(u8::from(*flag).into())),
            ("number", [value]) => value.as_number().map(Value::number),
            ("file", [value]) => Some(self.as_file(&Value::Link(self.link_to(value)))),
            ("link", [target, shown @ ..]) => {
                let link = *self.link_to(target);
                Some(Value::Link(Box::new(Link { shown: shown.first().map(Value::to_string).or(link.shown), ..link })))
            }
            ("escapeHTML", [value]) => {
                let escape = |text: String, (mark, escaped): &(char, &str)| text.replace(*mark, escaped);
                Some(Value::Text(HTML_ESCAPES.iter().fold(value.to_string(), escape)))
            }
            // An answer draws nothing, so these give what they would draw.
            ("html" | "icon" | "image", [value]) => Some(Value::Text(value.to_string())),
            _ => None,
        };
        value.ok_or_else(|| Failure::misfit(format!("{name}() cannot take {}", described(arguments))))
    }

    pub fn method(&self, of: Value, name: &str, arguments: &[Value]) -> Outcome {
        let value = match (&of, name, arguments) {
            (_, "isEmpty", _) => Some(Value::Bool(of.is_empty())),
            (_, "isTruthy", _) => Some(Value::Bool(of.is_truthy())),
            (_, "toString", _) => Some(Value::Text(of.to_string())),
            (_, "isType", [wanted]) => {
                let wanted = wanted.to_string().to_lowercase();
                if !TYPES.contains(&wanted.as_str()) {
                    return Err(Failure::misfit(format!("{wanted} is none of the types {}", TYPES.join(", "))));
                }
                Some(Value::Bool(of.type_name() == wanted))
            }
            (Value::Null, ..) => Some(Value::Null),
            (Value::List(items), ..) => self.list_method(items, name, arguments)?,
            (Value::File(file), ..) => self.file_method(file, name, arguments)?,
            (Value::Link(_), "asFile", _) => Some(self.as_file(&of)),
            (Value::Link(link), "linksTo", _) => match &link.file {
                Some(file) => self.file_method(file, "hasLink", arguments)?,
                None => Some(Value::Bool(false)),
            },
            // A property that is a list in most notes may be a single link in some.
            (Value::Link(_), "contains" | "containsAll" | "containsAny", [Value::Link(_) | Value::File(_), ..]) => {
                self.list_method(std::slice::from_ref(&of), name, arguments)?
            }
            (Value::Object(fields), "keys" | "values", _) => {
                let part = |(key, value): &(String, Value)| {
                    if name == "keys" { Value::Text(key.clone()) } else { value.clone() }
                };
                Some(Value::List(fields.iter().map(part).collect()))
            }
            (Value::Pattern(_), "matches", [Value::Null]) => Some(Value::Null),
            (Value::Pattern(pattern), "matches", [text]) => {
                let text = text.to_string();
                self.spend_on_search(pattern, &text)?;
                Some(Value::Bool(pattern.regex.is_match(&text)))
            }
            (Value::Object(_) | Value::Pattern(_), ..) => None,
            (_, "abs" | "ceil" | "floor" | "round" | "toFixed", _) => number_method(&of, name, arguments),
            (_, "date", _) => of.as_date().map(|date| Value::Date(date.day())),
            (_, "time", _) => of.as_date().map(|date| Value::Text(format!("{:.0}", date.at.time()))),
            (_, "relative", _) => of.as_date().map(|date| Value::Text(date.relative_to(self.world.now))),
            (_, "format", [Value::Text(format)]) => {
                self.spend(format.len())?;
                of.as_date().and_then(Date::zoned).map(|at| Value::Text(moment::format(&at, format)))
            }
            _ => self.text_method(&of.to_string(), name, arguments)?,
        };
        value.ok_or_else(|| {
            Failure::misfit(format!("{name}({}) does not work on {}", described(arguments), of.described()))
        })
    }

    fn as_file(&self, link: &Value) -> Value {
        let file = file_of(link).inspect(|file| self.uses(file, Part::Name));
        file.cloned().map_or(Value::Null, Value::File)
    }

    fn spend_on_search(&self, pattern: &Pattern, text: &str) -> Outcome<()> {
        self.spend(text.len().saturating_mul(pattern.states) / BYTES_PER_STEP)
    }

    /// Each further search may read all the rest of the text again, though quickly.
    fn spend_on_match(&self, text: &str, found: Match) -> Outcome<()> {
        self.spend(1 + (text.len() - found.end()) / (8 * BYTES_PER_STEP))
    }

    fn text_method(&self, text: &str, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        Ok(Some(match (name, arguments) {
            ("contains" | "containsAll" | "containsAny", _) => {
                self.spend(arguments.len() * text.len() / BYTES_PER_STEP)?;
                let text = fold(text);
                let mut found =
                    arguments.iter().map(|it| !matches!(it, Value::Null) && text.contains(&fold(&it.to_string())));
                Value::Bool(if name == "containsAny" { found.any(|is| is) } else { found.all(|is| is) })
            }
            ("startsWith" | "endsWith", [Value::Null]) => Value::Null,
            ("startsWith", [start]) => Value::Bool(text.starts_with(&start.to_string())),
            ("endsWith", [end]) => Value::Bool(text.ends_with(&end.to_string())),
            ("lower", _) => Value::Text(text.to_lowercase()),
            ("trim", _) => Value::Text(text.trim().to_owned()),
            ("reverse", _) => Value::Text(text.chars().rev().collect()),
            ("title", _) => Value::Text(text.split_inclusive(char::is_whitespace).map(capitalised).collect()),
            ("repeat", [Value::Number(count)]) => {
                self.spend(text.len().max(1).saturating_mul(*count as usize) / BYTES_PER_STEP)?;
                Value::Text(text.repeat(*count as usize))
            }
            ("slice", _) => {
                let Some(range) = slice(text.chars().count(), arguments) else { return Ok(None) };
                Value::Text(text.chars().take(range.end).skip(range.start).collect())
            }
            ("replace", [old, new]) => Value::Text(self.replace(text, old, &new.to_string())?),
            ("split", [separator, most @ ..]) => {
                self.spend(text.len())?;
                let parts: Vec<_> = match separator {
                    Value::Pattern(pattern) => {
                        self.spend_on_search(pattern, text)?;
                        pattern.regex.find_iter(text).try_for_each(|found| self.spend_on_match(text, found))?;
                        pattern.regex.split(text).collect()
                    }
                    _ if separator.is_empty() => text.split_inclusive(|_| true).collect(),
                    _ => text.split(&separator.to_string()).collect(),
                };
                let most = most.first().and_then(Value::as_number).map_or(usize::MAX, |most| most as usize);
                Value::List(parts.into_iter().take(most).map(|part| Value::Text(part.to_owned())).collect())
            }
            _ => return Ok(None),
        }))
    }

    fn replace(&self, text: &str, old: &Value, new: &str) -> Outcome<String> {
        let Value::Pattern(pattern) = old else {
            let old = old.to_string();
            self.spend(text.matches(&old).count().saturating_mul(new.len()) / BYTES_PER_STEP)?;
            return Ok(text.replace(&old, new));
        };
        self.spend_on_search(pattern, text)?;
        let (mut replaced, mut copied) = (String::new(), 0);
        for groups in pattern.regex.captures_iter(text).take(if pattern.is_global { usize::MAX } else { 1 }) {
            let whole = groups.get_match();
            self.spend_on_match(text, whole)?;
            self.spend(new.len().saturating_add(new.matches('$').count() * whole.len()) / BYTES_PER_STEP)?;
            replaced += &text[copied..whole.start()];
            copied = whole.end();
            // These are JavaScript's `$1`, `$&` and `$$`. The regex crate would read `$1st` as one name.
            let mut chars = new.chars().peekable();
            while let Some(c) = chars.next() {
                match chars.next_if(|next| c == '$' && matches!(next, '1'..='9' | '&' | '$')) {
                    None | Some('$') => replaced.push(c),
                    Some(group) => {
                        replaced += groups.get(group.to_digit(10).unwrap_or(0) as usize).map_or("", |it| it.as_str());
                    }
                }
            }
        }
        Ok(replaced + &text[copied..])
    }
}

fn number_method(of: &Value, name: &str, arguments: &[Value]) -> Option<Value> {
    let number = of.as_number()?;
    let decimals = arguments.first().map_or(Some(0.0), Value::as_number)?.clamp(0.0, MOST_DECIMALS).trunc();
    let scale = 10f64.powf(decimals);
    Some(match name {
        "abs" => Value::number(number.abs()),
        "ceil" => Value::number(number.ceil()),
        "floor" => Value::number(number.floor()),
        // JavaScript rounds a half upwards here, and away from zero in `toFixed`. Rust would print the even digit.
        "round" => Value::number((number * scale + 0.5).floor() / scale),
        _ => {
            let is_half = (number * 2f64.powf(decimals)).fract().abs() == 0.5;
            let number = if is_half { (number * scale).round() / scale } else { number };
            Value::Text(format!("{number:.*}", decimals as usize))
        }
    })
}

/// The `min` or `max` of the values that are not empty, or `None` if they cannot be compared.
pub(super) fn extreme(values: &[Value], name: &str) -> Option<Value> {
    let mut values = values.iter().filter(|value| !value.is_empty());
    let Some(first) = values.next() else { return Some(Value::Null) };
    let better = |best, next| Some(if compare(next, best)?.is_gt() == (name == "max") { next } else { best });
    values.try_fold(first, better).cloned()
}

/// The range that the arguments of `slice` name. A negative one counts from the end.
pub(super) fn slice(length: usize, arguments: &[Value]) -> Option<Range<usize>> {
    let place = |value: &Value| {
        let index = value.as_number()?;
        Some((if index < 0.0 { index + length as f64 } else { index } as usize).min(length))
    };
    let start = place(arguments.first()?)?;
    Some(start..arguments.get(1).map_or(Some(length), place)?.max(start))
}

fn capitalised(word: &str) -> String {
    let mut chars = word.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars.flat_map(char::to_lowercase)).collect()
}

fn described(values: &[Value]) -> String {
    values.iter().take(3).map(Value::described).collect::<Vec<_>>().join(", ")
}
