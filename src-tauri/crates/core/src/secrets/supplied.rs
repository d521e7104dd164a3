//! Headers, query parameters and variables that Salver hands to another system, and keeping that system's echo of them
//! from models and the journal.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::{Secret, SecretRef, Secrets, keys_in};
use crate::Result;

const MASK: &str = "[secret]";
/// Masking anything shorter would garble ordinary text.
const SHORTEST: usize = 6;
const LONGEST_WORD: usize = 12;

/// By the name of the header, parameter or variable.
pub type Supplies = BTreeMap<String, Supplied>;

#[derive(Clone, PartialEq)]
pub enum Supplied {
    Plain(String),
    Secret {
        reference: SecretRef,
        prefix: Option<String>,
    },
    /// A secret from a form, `{ typed: "…" }`, that is not stored yet. It is never written out.
    Typed {
        value: String,
        prefix: Option<String>,
    },
}

impl Supplied {
    /// With a mask in place of a secret.
    pub fn shown(&self) -> String {
        match self {
            Self::Plain(text) => text.clone(),
            Self::Secret { prefix, .. } | Self::Typed { prefix, .. } => {
                [prefix.as_deref().unwrap_or_default(), MASK].concat()
            }
        }
    }

    /// The name of its secret, if Salver stores that.
    pub fn stored_name(&self) -> Option<String> {
        match self {
            Self::Secret { reference: SecretRef::Stored(name), .. } => Some(name.clone()),
            _ => None,
        }
    }
}

/// By hand, because serde's own message would quote a key that was typed in the wrong place.
impl<'de> Deserialize<'de> for Supplied {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const ADVICE: &str = "a value is text, or { secret = \"NAME\" } with an optional prefix = \"Bearer \"";
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self::Plain(text)),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(Self::Plain(scalar.to_string())),
            table if table["typed"].is_string() => {
                let [value, prefix] = ["typed", "prefix"].map(|key| table[key].as_str().map(str::to_owned));
                Ok(Self::Typed { value: value.unwrap_or_default(), prefix })
            }
            table => SecretRef::parse_prefixed(&table)
                .map(|(reference, prefix)| Self::Secret { reference, prefix })
                .ok_or_else(|| serde::de::Error::custom(ADVICE)),
        }
    }
}

/// As the settings spell it.
impl Serialize for Supplied {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Plain(text) => text.serialize(serializer),
            Self::Typed { .. } => self.shown().serialize(serializer),
            Self::Secret { reference, prefix: None } => reference.serialize(serializer),
            Self::Secret { reference, prefix } => {
                let mut table = json!(reference);
                table["prefix"] = json!(prefix);
                table.serialize(serializer)
            }
        }
    }
}

/// Whether a plain value is likely to be a password or key, by its name or its form.
pub fn is_credential(name: &str, value: &str) -> bool {
    const SIGNS: &str = "auth authorization cookie credential credentials key keys passwd password secret token";
    const ABOUT_ONE: &str = "dir file host id method mode name path port type uri url user username";
    let name = name.to_lowercase().replace("project_key", "").replace("space_key", "");
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_sign = |word: &&str| ["pass", "pat"].contains(word) || SIGNS.split(' ').any(|sign| word.ends_with(sign));
    let is_about_one = ABOUT_ONE.split(' ').any(|last| words.last() == Some(&last));
    words.iter().any(is_sign) && !is_about_one || value.contains("Bearer ") || password_in(value).is_some()
}

pub(super) fn password_in(address: &str) -> Option<&str> {
    let authority = address.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

impl Secrets {
    /// The values to hand over to `servers`, which are as for [`Self::read_for`]. `redactor` learns those that are secret.
    pub async fn supply(
        &self,
        supplies: &Supplies,
        servers: &[&str],
        redactor: &mut Redactor,
    ) -> Result<Vec<(String, Secret)>> {
        let mut values = Vec::new();
        for (name, supplied) in supplies {
            values.push((name.clone(), self.supply_one(name, supplied, servers, redactor).await?));
        }
        Ok(values)
    }

    /// Likewise for a program's arguments.
    pub async fn supply_arguments(&self, arguments: &[Supplied], redactor: &mut Redactor) -> Result<Vec<Secret>> {
        let mut values: Vec<Secret> = Vec::new();
        for argument in arguments {
            let value = self.supply_one("", argument, &[], redactor).await?;
            for key in keys_in(values.last().map_or("", Secret::expose), value.expose()) {
                redactor.learn(key);
            }
            values.push(value);
        }
        Ok(values)
    }

    async fn supply_one(
        &self,
        name: &str,
        supplied: &Supplied,
        servers: &[&str],
        redactor: &mut Redactor,
    ) -> Result<Secret> {
        let (prefix, value, is_secret) = match supplied {
            Supplied::Plain(text) => (None, Secret::from(text.clone()), is_credential(name, text)),
            Supplied::Secret { reference, prefix } => {
                (prefix.as_deref(), self.read_for(reference, servers).await?, true)
            }
            Supplied::Typed { value, prefix } => (prefix.as_deref(), value.clone().into(), true),
        };
        if is_secret {
            redactor.learn(value.expose());
        }
        Ok([prefix.unwrap_or_default(), value.expose()].concat().into())
    }
}

#[derive(Clone, Default)]
pub struct Redactor {
    /// Longest first.
    spellings: Vec<String>,
}

impl Redactor {
    /// With its parts (the token of "Bearer token", the lines of a key), as they are and as JSON or a URL spells them.
    pub fn learn(&mut self, secret: &str) {
        let token = secret.split_once(' ').map(|(_, token)| token);
        for part in [secret].into_iter().chain(token).chain(password_in(secret)).chain(secret.lines()).map(str::trim) {
            let in_json = json!(part).to_string();
            let in_json = &in_json[1..in_json.len() - 1];
            let in_url = part.bytes().map(|byte| match byte {
                _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).to_string(),
                _ => format!("%{byte:02X}"),
            });
            if part.len() >= SHORTEST {
                self.spellings.extend([part.into(), in_json.into(), in_json.replace('/', "\\/"), in_url.collect()]);
            }
        }
        self.spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.spellings.dedup();
    }

    pub fn text(&self, text: &str) -> String {
        self.spellings.iter().fold(text.to_owned(), |text, secret| masked(&text, secret))
    }

    /// Every string in it.
    pub fn json(&self, value: &mut Value) {
        self.json_except(value, &[]);
    }

    /// Likewise, but for the fields of these names.
    pub fn json_except(&self, value: &mut Value, spared: &[&str]) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json_except(item, spared)),
            Value::Object(fields) => {
                let others =
                    fields.iter_mut().filter(|(name, field)| field.is_object() || !spared.contains(&name.as_str()));
                others.for_each(|(_, field)| self.json_except(field, spared));
            }
            _ => {}
        }
    }
}

/// A password that is an ordinary word, such as `postgres`, is left where it is only part of a name.
fn masked(text: &str, secret: &str) -> String {
    if secret.len() > LONGEST_WORD || !secret.chars().all(char::is_alphabetic) {
        return text.replace(secret, MASK);
    }
    let (mut shown, mut done, joins) = (String::new(), 0, |c: char| c.is_alphabetic() || c == '_');
    for (at, _) in text.match_indices(secret) {
        let (before, after) = (&text[..at], &text[at + secret.len()..]);
        if !before.ends_with(joins) && !after.starts_with(joins) && !after.starts_with("://") {
            shown.extend([&text[done..at], MASK]);
            done = at + secret.len();
        }
    }
    shown + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_masked_in_each_spelling() {
        let mut redactor = Redactor::default();
        redactor.learn("Bearer ab/c\"d+1");
        redactor.learn("on");
        let echo = r#"Bearer ab/c"d+1, ab/c\"d+1, ab\/c\"d+1 and ?k=ab%2Fc%22d%2B1 on Bearer"#;
        assert_eq!(redactor.text(echo), "[secret], [secret], [secret] and ?k=[secret] on Bearer");
    }

    #[test]
    fn a_password_that_is_a_word_leaves_names_alone() {
        let mut redactor = Redactor::default();
        redactor.learn("postgres://me:postgres@db/shop");
        let echo = "postgres_query on postgresql at postgres://me:postgres@db";
        assert_eq!(redactor.text(echo), "postgres_query on postgresql at postgres://me:[secret]@db");
    }

    #[test]
    fn credentials_are_told_by_name_or_form() {
        let cases = [
            ("Authorization", "", true),
            ("GITHUB_PAT", "", true),
            ("DATABASE_URL", "postgres://me:pw@db/shop", true),
            ("apiKey", "", true),
            ("API_KEY_2", "", true),
            ("MCP_HEADERS", r#"{"Authorization": "Bearer a"}"#, true),
            ("JIRA_PROJECT_KEY", "PLATFORM", false),
            ("KEYCLOAK_URL", "https://example.test:1/@a", false),
            ("AUTH_MODE", "service", false),
            ("PATH", "/usr/bin", false),
            ("GIT_AUTHOR_NAME", "Ann", false),
            ("REMOTE", "ssh://git@example.test/a", false),
        ];
        for (name, value, expected) in cases {
            assert_eq!(is_credential(name, value), expected, "{name}");
        }
    }
}
