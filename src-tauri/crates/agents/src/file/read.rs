//! From a file's text to an [`Agent`], or to what is wrong with it.

use std::str::FromStr;

use rust_decimal::Decimal;
use salver_core::feed::Topic;
use salver_core::{Error, Result, suggest};
use serde_json::Value;

use super::header::Header;
use super::{Agent, Finding, Severity, When, first_error, prompt};
use crate::schedule::{Schedule, zone_named};

const KEYS: [&str; 15] = [
    "agent_id",
    "schedule",
    "tools",
    "description",
    "enabled",
    "timezone",
    "model",
    "effort",
    "max_turns",
    "max_cost_usd",
    "max_run_tokens",
    "timeout_minutes",
    "when",
    "follow_up",
    "per_sender",
];
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];
const LONGEST_ID: usize = 64;

/// The outcome of reading a file's text.
#[derive(Debug, Clone, PartialEq)]
pub struct Parsed {
    /// Whatever could be read, even if the file has errors. It is `None` when the header cannot be read at all.
    pub(crate) partial: Option<Agent>,
    pub findings: Vec<Finding>,
}

impl Parsed {
    pub(crate) fn failed(finding: Finding) -> Self {
        Self { partial: None, findings: vec![finding] }
    }

    /// `None` while the file has an error.
    pub fn agent(&self) -> Option<&Agent> {
        if first_error(&self.findings).is_some() { None } else { self.partial.as_ref() }
    }

    pub(crate) fn id(&self) -> Option<&str> {
        self.partial.as_ref().map(|agent| agent.id.as_str()).filter(|id| !id.is_empty())
    }
}

/// `topics` are the names that `when` may use.
pub fn read(text: &str, topics: &[Topic]) -> Parsed {
    let mut keys = match Header::of(text) {
        Ok(header) => KeyReader { header, findings: Vec::new() },
        Err(finding) => return Parsed::failed(finding),
    };
    let zone = keys.get("timezone", zone_named);
    let body = keys.header.body();
    let agent = Agent {
        id: keys.get("agent_id", valid_id).unwrap_or_default(),
        description: keys.header.values.get("description").and_then(scalar).unwrap_or_default(),
        enabled: keys.get("enabled", |text| switch("enabled", text)).unwrap_or(true),
        schedule: keys.get("schedule", |text| Schedule::parse(text, zone)),
        when: keys.when(topics),
        follow_up: keys.get("follow_up", |text| switch("follow_up", text)).unwrap_or(false),
        per_sender: keys.get("per_sender", |text| switch("per_sender", text)).unwrap_or(false),
        tools: keys.tools(),
        model: keys.get("model", |text| Ok(text.to_owned())),
        effort: keys.get("effort", effort),
        max_turns: keys.positive("max_turns", 10_000, "a whole number, such as 30"),
        max_cost_usd: keys.positive("max_cost_usd", Decimal::from(1_000_000), "a number of dollars, such as 0.50"),
        max_run_tokens: keys.positive("max_run_tokens", 1 << 40, "a whole number, such as 500000"),
        timeout_minutes: keys.positive("timeout_minutes", 10_080.0, "a number, such as 15"),
        prompt: body.trim().to_owned(),
    };
    keys.check_whole_header();
    keys.findings.extend(prompt::findings(&body, keys.header.body_line()));
    Parsed { partial: Some(agent), findings: keys.findings }
}

/// Reads the header's keys one by one, and collects what is wrong with them.
struct KeyReader<'a> {
    header: Header<'a>,
    findings: Vec<Finding>,
}

impl KeyReader<'_> {
    fn report(&mut self, severity: Severity, key: &str, message: impl Into<String>) {
        self.findings.push(severity.at(self.header.line_of(key), message));
    }

    /// A key with no value counts as absent, because that is how some editors leave a property that was cleared.
    fn given(&self, key: &str) -> Option<&Value> {
        self.header.values.get(key).filter(|value| !value.is_null() && *value != "")
    }

    fn get<T>(&mut self, key: &str, parse: impl FnOnce(&str) -> Result<T>) -> Option<T> {
        let text =
            scalar(self.given(key)?).ok_or_else(|| Error::invalid(format!("{key} takes one value, not a list.")));
        text.and_then(|text| parse(&text)).inspect_err(|error| self.report(Severity::Error, key, &error.message)).ok()
    }

    fn positive<T: FromStr + PartialOrd + Default + std::fmt::Display>(
        &mut self,
        key: &str,
        most: T,
        what: &str,
    ) -> Option<T> {
        self.get(key, |text| {
            let number = text.parse().ok().filter(|number| *number > T::default() && *number <= most);
            number.ok_or_else(|| {
                Error::invalid(format!("{key} is \"{text}\", but must be {what}: above 0 and up to {most}."))
            })
        })
    }

    fn tools(&mut self) -> Vec<String> {
        let Some(given) = self.given("tools") else { return Vec::new() };
        let items = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
        let Some(texts) = items.iter().filter(|item| !item.is_null()).map(scalar).collect::<Option<Vec<_>>>() else {
            self.report(Severity::Error, "tools", "tools is a list of names, each on a line such as `  - tool_name`.");
            return Vec::new();
        };
        let mut names: Vec<String> = Vec::new();
        for name in texts.iter().flat_map(|text| text.split([',', ' ', '\n'])) {
            if !name.is_empty() && !names.iter().any(|earlier| earlier == name) {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// A part that cannot be read is only a warning, so that the agent still runs on its schedule.
    fn when(&mut self, topics: &[Topic]) -> Vec<When> {
        let mut all = Vec::new();
        for read in self.given("when").map(|given| When::read_all(given, topics)).unwrap_or_default() {
            match read {
                Ok(when) if all.contains(&when) => {}
                Ok(when) => all.push(when),
                Err(error) => {
                    self.report(Severity::Warning, "when", format!("Salver ignores this part of when. {error}"))
                }
            }
        }
        all
    }

    fn check_whole_header(&mut self) {
        if self.given("agent_id").is_none() {
            self.report(
                Severity::Error,
                "agent_id",
                "agent_id is missing. Add a line such as `agent_id: weekly-report`.",
            );
        }
        if self.given("max_turns").and_then(Value::as_u64).is_some_and(|turns| (1..5).contains(&turns)) {
            let message = "A run that uses over four fifths of its turns ends as partial. Allow 5 or more.";
            self.report(Severity::Hint, "max_turns", message);
        }
        // A file may have keys for other programs, such as `tags`, so only a near miss of a known key is reported.
        let unknown: Vec<_> = self.header.values.keys().filter(|key| !KEYS.contains(&key.as_str())).cloned().collect();
        for key in unknown {
            let absent = KEYS.into_iter().filter(|known| !self.header.values.contains_key(*known));
            if let [meant] = suggest::nearest(if key == "cron" { "schedule" } else { &key }, absent, 1)[..] {
                self.report(Severity::Warning, &key, format!("Salver ignores {key}. Did you mean {meant}?"));
            }
        }
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// An id must be safe as the name of a file and as part of a URL.
pub fn valid_id(id: &str) -> Result<String> {
    let plain = id.starts_with(char::is_alphanumeric) && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if plain && id.chars().count() <= LONGEST_ID {
        return Ok(id.to_owned());
    }
    Err(Error::invalid(format!(
        "An agent's id is up to {LONGEST_ID} letters, digits, dashes, dots or underscores, with no spaces, such as \
         weekly-report."
    )))
}

fn switch(key: &str, text: &str) -> Result<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(Error::invalid(format!("{key} is \"{text}\", but must be true or false."))),
    }
}

fn effort(text: &str) -> Result<String> {
    let known = EFFORTS.into_iter().find(|known| known.eq_ignore_ascii_case(text)).map(str::to_owned);
    known.ok_or_else(|| Error::invalid(format!("effort is \"{text}\", but must be one of {}.", EFFORTS.join(", "))))
}
