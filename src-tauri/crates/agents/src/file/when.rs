//! `when`: the news that an agent waits for.

use salver_core::{Error, Result, suggest};
use serde_json::Value;

const NAMES: [&str; 3] = ["new_mail", "new_pages", "note_changed"];

#[derive(Debug, Clone, PartialEq)]
pub enum When {
    NewMail,
    NewPages,
    /// A glob from the default vault's root.
    NoteChanged(String),
}

impl When {
    /// One, or a list, or a mapping, as YAML lets people write them.
    pub(super) fn all_in(given: &Value) -> Vec<Result<Self>> {
        match given {
            Value::Array(items) => items.iter().flat_map(Self::all_in).collect(),
            Value::Object(keys) => keys.iter().flat_map(|(name, value)| Self::named(name, value)).collect(),
            Value::Null => Vec::new(),
            Value::String(text) => match text.split_once(':') {
                Some((name, pattern)) => Self::named(name, &pattern.trim().trim_matches(['"', '\'']).into()),
                None => text.split(',').flat_map(|name| Self::named(name, &Value::Null)).collect(),
            },
            other => Self::named(&other.to_string(), &Value::Null),
        }
    }

    fn named(name: &str, value: &Value) -> Vec<Result<Self>> {
        let is_bare = value.is_null() || *value == true;
        vec![match (name.trim().to_lowercase().replace(['-', ' '], "_").as_str(), value) {
            ("note_changed", Value::Array(all)) => return all.iter().flat_map(|one| Self::named(name, one)).collect(),
            ("note_changed", Value::String(pattern)) if !pattern.trim().is_empty() => {
                glob(pattern).map(Self::NoteChanged)
            }
            ("note_changed", _) => {
                Err(Error::invalid("note_changed needs a pattern, as in `when: {note_changed: \"Inbox/**\"}`."))
            }
            ("new_mail", _) if is_bare => Ok(Self::NewMail),
            ("new_pages", _) if is_bare => Ok(Self::NewPages),
            ("new_mail" | "new_pages", _) => Err(Error::invalid(format!("{name} takes no value."))),
            (other, _) => Err(Error::invalid(format!(
                "\"{name}\" is not one of {}.{}",
                NAMES.join(", "),
                suggest::hint(other, NAMES)
            ))),
        }]
    }

    /// The server whose feed it is.
    pub fn server(&self) -> &'static str {
        match self {
            Self::NewMail => "email-store",
            Self::NewPages => "remarkable",
            Self::NoteChanged(_) => "obsidian",
        }
    }

    pub fn pattern(&self) -> &str {
        if let Self::NoteChanged(pattern) = self { pattern } else { "" }
    }

    /// Its cursor is stored under this.
    pub fn key(&self) -> String {
        format!("{} {}", self.server(), self.pattern())
    }

    pub fn in_words(&self) -> String {
        match self {
            Self::NewMail => "new mail".into(),
            Self::NewPages => "new reMarkable pages".into(),
            Self::NoteChanged(pattern) => format!("changed notes in {pattern}"),
        }
    }
}

/// A bare folder means all that is in it.
fn glob(typed: &str) -> Result<String> {
    let slashed = typed.trim().replace('\\', "/");
    let pattern = slashed.trim_start_matches("./").trim_start_matches('/');
    let pattern = match pattern.trim_end_matches('/') {
        "" => "**".to_owned(),
        folder
            if pattern.ends_with('/')
                || !folder.contains(['*', '?', '[', '{']) && !folder.to_lowercase().ends_with(".md") =>
        {
            format!("{folder}/**")
        }
        _ => pattern.to_owned(),
    };
    globset::Glob::new(&pattern).map(|_| pattern).map_err(|cause| Error::invalid(format!("note_changed: {cause}.")))
}

#[test]
fn it_is_read_however_it_is_written() {
    let cases = [
        ("when: new_mail", "new mail"),
        ("when: New-Mail, new_pages", "new mail, new reMarkable pages"),
        ("when: {note_changed: \"Inbox/**\"}", "changed notes in Inbox/**"),
        (
            "when:\n  note_changed: [/Inbox/, Clips, To do.md]",
            "changed notes in Inbox/**, changed notes in Clips/**, changed notes in To do.md",
        ),
        ("when:\n  - new_mail\n  - note_changed: Inbox/*.md\n  - new_mail", "new mail, changed notes in Inbox/*.md"),
        ("when: \"note_changed: Inbox/**\"", "changed notes in Inbox/**"),
        ("when:", ""),
        ("when: new_mial", "Did you mean new_mail?"),
        ("when: note_changed", "needs a pattern"),
        ("when: {new_mail: work}", "takes no value"),
        ("when: {note_changed: \"a/[\"}", "unclosed character class"),
    ];
    for (keys, expected) in cases {
        let reading = super::read(&format!("---\nagent_id: a\n{keys}\n---\nWork."));
        let words: Vec<_> = reading.agent().unwrap().when.iter().map(When::in_words).collect();
        match reading.findings.first() {
            Some(finding) => assert!(finding.message.contains(expected) && !expected.is_empty(), "{keys}: {finding}"),
            None => assert_eq!(words.join(", "), expected),
        }
    }
}
