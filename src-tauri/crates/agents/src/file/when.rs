//! The `when` key: the news that an agent waits for.

use salver_core::feed::Topic;
use salver_core::{Error, Result, suggest};
use serde_json::Value;

/// One thing that an agent waits for.
#[derive(Debug, Clone)]
pub struct When {
    topic: Topic,
    /// Empty if the topic takes no pattern.
    pattern: String,
}

impl PartialEq for When {
    fn eq(&self, other: &Self) -> bool {
        self.topic.name == other.topic.name && self.pattern == other.pattern
    }
}

impl When {
    /// Reads the value of `when`, which people write as one name, a list or a mapping. Each part fails on its own.
    pub(super) fn read_all(given: &Value, topics: &[Topic]) -> Vec<Result<Self>> {
        let named = |name: &str, value: &Value| Self::read_named(name, value, topics);
        match given {
            Value::Array(items) => items.iter().flat_map(|item| Self::read_all(item, topics)).collect(),
            Value::Object(keys) => keys.iter().flat_map(|(name, value)| named(name, value)).collect(),
            Value::Null => Vec::new(),
            Value::String(text) => match text.split_once(':') {
                Some((name, pattern)) => named(name, &pattern.trim().trim_matches(['"', '\'']).into()),
                None => text.split(',').flat_map(|name| named(name, &Value::Null)).collect(),
            },
            other => named(&other.to_string(), &Value::Null),
        }
    }

    /// A topic that takes a pattern may be given a list of them, so one name can give several results.
    fn read_named(name: &str, value: &Value, topics: &[Topic]) -> Vec<Result<Self>> {
        let normal_name = name.trim().to_lowercase().replace(['-', ' '], "_");
        let Some(topic) = topics.iter().find(|topic| topic.name == normal_name) else {
            let names: Vec<_> = topics.iter().map(|topic| topic.name).collect();
            let hint = suggest::hint(&normal_name, names.iter().copied());
            return vec![Err(Error::invalid(format!("\"{name}\" is not one of {}.{hint}", names.join(", "))))];
        };
        match value {
            Value::Array(patterns) if topic.pattern.is_some() => {
                patterns.iter().flat_map(|pattern| Self::read_named(name, pattern, topics)).collect()
            }
            _ => vec![read_pattern(topic, value).map(|pattern| Self { topic: *topic, pattern })],
        }
    }

    /// How a file would name this topic.
    pub(crate) fn example(topic: &Topic) -> String {
        match topic.pattern {
            Some(pattern) => format!("{{{}: \"{}\"}}", topic.name, pattern.example),
            None => topic.name.to_owned(),
        }
    }

    /// The server whose feed has this news.
    pub fn server(&self) -> &'static str {
        self.topic.server
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// The key under which its cursor is stored. If this changed, agents would lose their place.
    pub fn key(&self) -> String {
        format!("{} {}", self.server(), self.pattern)
    }

    pub fn in_words(&self) -> String {
        match self.topic.pattern {
            Some(_) => format!("{} in {}", self.topic.words, self.pattern),
            None => self.topic.words.to_owned(),
        }
    }
}

fn read_pattern(topic: &Topic, value: &Value) -> Result<String> {
    let name = topic.name;
    match (topic.pattern, value) {
        (Some(pattern), Value::String(typed)) if !typed.trim().is_empty() => {
            (pattern.read)(typed).map_err(|error| Error::invalid(format!("{name}: {error}")))
        }
        (Some(_), _) => Err(Error::invalid(format!("{name} needs a pattern, as in `when: {}`.", When::example(topic)))),
        (None, Value::Null | Value::Bool(true)) => Ok(String::new()),
        (None, _) => Err(Error::invalid(format!("{name} takes no value."))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::read;
    use crate::tests::TOPICS;

    #[test]
    fn it_is_read_however_it_is_written() {
        let cases = [
            ("when: new_letter", "new letters"),
            ("when: New-Letter, new_parcel", "new letters, new parcels"),
            ("when: {box_opened: \"Hall\"}", "opened boxes in hall"),
            ("when:\n  box_opened: [Hall, Shed]", "opened boxes in hall, opened boxes in shed"),
            ("when:\n  - new_letter\n  - box_opened: Hall\n  - new_letter", "new letters, opened boxes in hall"),
            ("when: \"box_opened: Hall\"", "opened boxes in hall"),
            ("when:", ""),
            ("when: new_lettre", "Did you mean new_letter?"),
            ("when: box_opened", "needs a pattern, as in `when: {box_opened: \"hall\"}`"),
            ("when: {new_letter: work}", "takes no value"),
            ("when: {box_opened: \"a/b\"}", "box_opened: A room's name has only letters."),
        ];
        for (keys, expected) in cases {
            let parsed = read(&format!("---\nagent_id: a\n{keys}\n---\nWork."), TOPICS);
            let words: Vec<_> = parsed.agent().unwrap().when.iter().map(When::in_words).collect();
            match parsed.findings.first() {
                Some(found) => assert!(found.message.contains(expected) && !expected.is_empty(), "{keys}: {found}"),
                None => assert_eq!(words.join(", "), expected),
            }
        }
    }

    #[test]
    fn a_cursor_is_stored_under_the_server_and_the_pattern() {
        let parsed = read("---\nagent_id: a\nwhen: [new_letter, box_opened: Hall]\n---\nWork.", TOPICS);
        let keys: Vec<_> = parsed.agent().unwrap().when.iter().map(When::key).collect();
        assert_eq!(keys, ["post ", "boxes hall"]);
    }
}
