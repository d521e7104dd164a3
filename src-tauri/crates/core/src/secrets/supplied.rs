//! Headers, query parameters and variables that Salver hands to another system, and keeping that system's echo of them
//! from models and the journal.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::{Secret, SecretRef, Secrets};
use crate::Result;

const MASK: &str = "[secret]";
/// Masking anything shorter would garble ordinary text.
const SHORTEST: usize = 6;

/// By the name of the header, parameter or variable.
pub type Supplies = BTreeMap<String, Supplied>;

#[derive(Clone, PartialEq)]
pub enum Supplied {
    Plain(String),
    Secret { reference: SecretRef, prefix: Option<String> },
}

/// By hand, because serde's own message would quote a key that was typed in the wrong place.
impl<'de> Deserialize<'de> for Supplied {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const ADVICE: &str = "a value is text, or { secret = \"NAME\" } with an optional prefix = \"Bearer \"";
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self::Plain(text)),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(Self::Plain(scalar.to_string())),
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
            Self::Secret { reference, prefix: None } => reference.serialize(serializer),
            Self::Secret { reference, prefix } => {
                let mut table = json!(reference);
                table["prefix"] = json!(prefix);
                table.serialize(serializer)
            }
        }
    }
}

/// Whether a plain value is likely to be a password or key, by its name or as an address with a password in it.
pub fn is_credential(name: &str, value: &str) -> bool {
    const SIGNS: [&str; 8] = ["auth", "key", "token", "secret", "passw", "credential", "cookie", "_pat_"];
    let name = format!("_{}_", name.to_lowercase().replace("author_", "_"));
    let user = value.split_once("://").and_then(|(_, rest)| rest.split_once('@')).map(|(user, _)| user);
    SIGNS.iter().any(|sign| name.contains(sign)) || user.is_some_and(|user| user.contains(':'))
}

impl Secrets {
    /// The values to hand over. `redactor` learns those that are secret.
    pub async fn supply(&self, supplies: &Supplies, redactor: &mut Redactor) -> Result<Vec<(String, Secret)>> {
        let mut values = Vec::new();
        for (name, supplied) in supplies {
            let (prefix, value, is_secret) = match supplied {
                Supplied::Plain(text) => (None, text.clone().into(), is_credential(name, text)),
                Supplied::Secret { reference, prefix } => (prefix.as_deref(), self.read(reference).await?, true),
            };
            if is_secret {
                redactor.learn(value.expose());
            }
            values.push((name.clone(), [prefix.unwrap_or_default(), value.expose()].concat().into()));
        }
        Ok(values)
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
        for part in [secret].into_iter().chain(token).chain(secret.lines()).map(str::trim) {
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
        self.spellings.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// Every string in it.
    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.json(field)),
            _ => {}
        }
    }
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
    fn credentials_are_told_by_name_or_form() {
        let cases = [
            ("Authorization", "", true),
            ("GITHUB_PAT", "", true),
            ("DATABASE_URL", "postgres://me:pw@db/shop", true),
            ("PATH", "/usr/bin", false),
            ("GIT_AUTHOR_NAME", "Ann", false),
            ("REMOTE", "ssh://git@example.test/a", false),
        ];
        for (name, value, expected) in cases {
            assert_eq!(is_credential(name, value), expected, "{name}");
        }
    }
}
