//! The YAML between two `---` lines: its values, the line of each, and changing one.

use salver_core::{Error, Result};
use serde_json::{Map, Value};

use super::{Finding, Severity};

pub(super) struct Header<'a> {
    /// All the lines of the file, each with its line ending.
    lines: Vec<&'a str>,
    /// The indexes of the two `---` lines.
    open: usize,
    close: usize,
    pub values: Map<String, Value>,
}

impl<'a> Header<'a> {
    pub fn of(text: &'a str) -> Result<Self, Finding> {
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let bare = |index: usize| lines.get(index).map(|line| line.trim_start_matches('\u{feff}').trim_end());
        let open = (0..lines.len()).find(|index| bare(*index) != Some("")).unwrap_or(0);
        if bare(open) != Some("---") {
            let message = "An agent's file starts with a line of ---, then agent_id and tools, then --- again.";
            return Err(Severity::Error.at(open + 1, message));
        }
        let unclosed = || Severity::Error.at(open + 1, "This --- is never closed. Put another before the prompt.");
        let close = (open + 1..lines.len()).find(|index| bare(*index) == Some("---")).ok_or_else(unclosed)?;
        let yaml: String =
            lines[open + 1..close].iter().map(|line| as_yaml(&line.replace('\u{a0}', " ")) + "\n").collect();
        let options = serde_saphyr::options! {
            strict_booleans: true,
            leading_zero_numbers_as_strings: true,
            non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
            with_snippet: false,
        };
        // Blank lines stand in for what comes before, so that the parser's line numbers are the file's.
        match serde_saphyr::from_str_with_options(&("\n".repeat(open + 1) + &yaml), options) {
            Ok(Value::Object(values)) => {
                let values = values.into_iter().map(|(key, value)| (key.to_ascii_lowercase(), value)).collect();
                Ok(Self { lines, open, close, values })
            }
            Ok(Value::Null) => Ok(Self { lines, open, close, values: Map::new() }),
            Ok(_) => {
                Err(Severity::Error.at(open + 2, "Write each setting as `name: value`, with a space after the colon."))
            }
            Err(cause) => {
                let line = cause.location().map_or(open + 1, |place| (place.line() as usize).clamp(open + 1, close));
                Err(Severity::Error.at(line, explain_yaml_error(&cause)))
            }
        }
    }

    fn index_of(&self, key: &str) -> Option<usize> {
        let is_key = |line: &str| {
            line.split_once(':')
                .is_some_and(|(name, _)| name.trim_end().trim_matches(['"', '\'']).eq_ignore_ascii_case(key))
        };
        (self.open + 1..self.close).find(|index| is_key(self.lines[*index]))
    }

    /// The number of the key's line, or of the opening `---` if the key is absent.
    pub fn line_of(&self, key: &str) -> usize {
        self.index_of(key).unwrap_or(self.open) + 1
    }

    pub fn line_of_item(&self, key: &str, item: &str) -> usize {
        let holds = |line: &str| {
            without_comment(line).split(|c: char| c.is_whitespace() || "[],\"'".contains(c)).any(|word| word == item)
        };
        let first = self.line_of(key) - 1;
        (first..self.close).find(|index| holds(self.lines[*index])).unwrap_or(first) + 1
    }

    pub fn body(&self) -> String {
        self.lines[self.close + 1..].concat().replace("\r\n", "\n")
    }

    pub fn body_line(&self) -> usize {
        self.close + 2
    }

    fn line_ending(&self) -> &'static str {
        if self.lines[self.open].ends_with("\r\n") { "\r\n" } else { "\n" }
    }
}

fn explain_yaml_error(cause: &serde_saphyr::Error) -> String {
    if let serde_saphyr::Error::DuplicateMappingKey { key: Some(key), .. } = cause.without_snippet() {
        return format!("{key} is given twice. Keep one.");
    }
    // The finding names the line, so the parser's own mention of it is cut off.
    let text = cause.to_string();
    let first_line = text.lines().next().unwrap_or_default();
    let cause = first_line.split(" at line ").next().unwrap_or(first_line);
    format!("This is not valid YAML: {cause}. Indent with spaces, and put quotes around a value that holds a colon.")
}

/// People write `schedule: */15 * * * *` without the quotes that YAML wants before a star.
fn as_yaml(line: &str) -> String {
    match without_comment(line).strip_prefix("schedule:").map(str::trim) {
        Some(bare) if bare.starts_with(['*', '?', '@']) => format!("schedule: {}", Value::from(bare)),
        _ => line.trim_end_matches(['\r', '\n']).to_owned(),
    }
}

fn without_comment(line: &str) -> &str {
    line.split(" #").next().unwrap_or(line).trim_end()
}

fn editable(text: &str) -> Result<Header<'_>> {
    Header::of(text).map_err(|fault| Error::conflict(format!("The agent's file must be mended first, at {fault}")))
}

/// Changes one key's lines, and no others. A key that is absent goes last.
pub fn set_key(text: &str, key: &str, value: &Value) -> Result<String> {
    let header = editable(text)?;
    let (lines, ending) = (&header.lines, header.line_ending());
    let scalar = |value: &Value| match value.as_str() {
        Some(text)
            if text.starts_with(char::is_alphanumeric) && !text.contains([':', '\n']) && !text.contains(" #") =>
        {
            text.to_owned()
        }
        _ => value.to_string(),
    };
    let (inline, below) = match value.as_array() {
        Some(items) if !items.is_empty() => {
            (String::new(), items.iter().map(|item| format!("  - {}{ending}", scalar(item))).collect())
        }
        _ => (format!(" {}", scalar(value)), String::new()),
    };
    let (start, end, comment) = match header.index_of(key) {
        Some(start) => {
            let is_next_key =
                |index: &usize| lines[*index].starts_with(|c: char| !c.is_whitespace() && !"-#".contains(c));
            let next = (start + 1..header.close).find(is_next_key).unwrap_or(header.close);
            let has_value = |index: &usize| !lines[*index].trim().is_empty() && !lines[*index].trim().starts_with('#');
            let last = (start..next).rfind(has_value).unwrap_or(start);
            (start, last + 1, lines[start][without_comment(lines[start]).len()..].trim_end())
        }
        None => (header.close, header.close, ""),
    };
    let edited = format!("{}{key}:{inline}{comment}{ending}{below}{}", lines[..start].concat(), lines[end..].concat());

    // The edit works on lines and not on YAML, so it is checked to have left every other key as it was.
    let others = |mut values: Map<String, Value>| {
        values.shift_remove(key);
        values
    };
    if Header::of(&edited).is_ok_and(|after| others(after.values) == others(header.values.clone())) {
        return Ok(edited);
    }
    Err(Error::conflict(format!(
        "The file is laid out so that {key} cannot be changed alone. Change it in the editor."
    )))
}

pub fn set_prompt(text: &str, prompt: &str) -> Result<String> {
    let header = editable(text)?;
    let ending = header.line_ending();
    let prompt = prompt.trim().replace("\r\n", "\n").replace('\n', ending);
    Ok(format!("{}{ending}{prompt}{ending}", header.lines[..=header.close].concat().trim_end()))
}
