//! A secret's value, and the ways in which the settings can point to one.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// A password or key. It has no `Display` and no `Serialize`, so it reaches no log, journal or reply by accident.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// Drops the byte order mark and the line ends that an editor or `echo` adds. Spaces stay, since a password may end
    /// in one.
    pub fn from_text(text: &str) -> Self {
        Self(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
    }

    /// The value itself. Call this only where it is sent or stored.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(value: String) -> Self {
        Self(value)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(hidden)")
    }
}

/// What a settings type holds in place of a password. [`super::Secrets::read`] gives the value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretRef {
    /// `{ secret = "name" }`
    #[serde(rename = "secret")]
    Stored(String),
    /// `{ env = "VAR" }`
    Env(String),
    /// `{ file = "path" }`
    File(PathBuf),
}

impl SecretRef {
    /// The name of its secret, if Salver stores that.
    pub fn stored_name(&self) -> Option<&str> {
        if let Self::Stored(name) = self { Some(name) } else { None }
    }

    fn parse(value: &Value) -> Option<Self> {
        Self::parse_prefixed(value).filter(|(_, prefix)| prefix.is_none()).map(|(reference, _)| reference)
    }

    /// Reads a reference and its optional prefix, as in `{ secret = "name", prefix = "Bearer " }`.
    pub(super) fn parse_prefixed(value: &Value) -> Option<(Self, Option<String>)> {
        let mut table = value.as_object()?.clone();
        let prefix = table.remove("prefix").map(String::deserialize).transpose().ok()?;
        if table.len() != 1 {
            return None;
        }
        let (kind, target) = table.iter().next()?;
        let target = target.as_str()?.to_owned();
        match kind.as_str() {
            "secret" => Some((Self::Stored(target), prefix)),
            "env" => Some((Self::Env(target), prefix)),
            "file" => Some((Self::File(target.into()), prefix)),
            _ => None,
        }
    }

    /// Every reference in or under the setting `key`, each with its own key, such as `mail.accounts[0].password`.
    pub(super) fn find_all(key: String, value: &Value) -> Vec<(String, Self)> {
        match (Self::parse_prefixed(value), value) {
            (Some((reference, _)), _) => vec![(key, reference)],
            (None, Value::Object(table)) => {
                table.iter().flat_map(|(name, inner)| Self::find_all(format!("{key}.{name}"), inner)).collect()
            }
            (None, Value::Array(items)) => {
                items.iter().enumerate().flat_map(|(at, item)| Self::find_all(format!("{key}[{at}]"), item)).collect()
            }
            (None, _) => Vec::new(),
        }
    }
}

/// This is not derived, because serde's error would quote a password that was written in place of a reference.
impl<'de> Deserialize<'de> for SecretRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const ADVICE: &str = "a password or key is not written in the settings. Store it with `salver secret set NAME` \
            and write { secret = \"NAME\" }, or write { env = \"VARIABLE\" } or { file = \"PATH\" }";
        Self::parse(&Value::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom(ADVICE))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_never_printed() {
        assert_eq!(format!("{:?}", Some(Secret::from_text("hunter2"))), "Some(Secret(hidden))");
        for typed in [json!("hunter2"), json!({"value": "hunter2"}), json!({"secret": "hunter2", "env": "B"})] {
            let refusal = SecretRef::deserialize(&typed).unwrap_err().to_string();
            assert!(refusal.contains("salver secret set") && !refusal.contains("hunter2"), "{refusal}");
        }
    }

    #[test]
    fn only_a_files_wrapping_is_trimmed() {
        for (text, value) in [("\u{feff}pw\r\n", "pw"), (" p w \n\n", " p w "), ("a\nb\n", "a\nb")] {
            assert_eq!(Secret::from_text(text).expose(), value);
        }
    }
}
