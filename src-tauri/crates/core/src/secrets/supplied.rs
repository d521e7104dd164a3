//! Headers, query parameters, variables, arguments and addresses that Salver hands to another system. Each is plain
//! text or a secret.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::redactor::MASK;
use super::{Redactor, Secret, SecretRef, Secrets, is_credential, keys_in, keys_in_address};
use crate::Result;

/// Values by the name of their header, parameter or variable.
pub type Supplies = BTreeMap<String, Supplied>;

/// One value in the settings. What is handed over for a secret is its `prefix` followed by its value.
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
    /// The text that the owner may see, with a mask in place of a secret.
    pub fn shown(&self) -> String {
        match self {
            Self::Plain(text) => text.clone(),
            Self::Secret { prefix, .. } | Self::Typed { prefix, .. } => {
                [prefix.as_deref().unwrap_or_default(), MASK].concat()
            }
        }
    }

    /// The part that is not secret: all of a plain value, or the prefix of a secret.
    pub fn plain_part(&self) -> &str {
        match self {
            Self::Plain(text) => text,
            Self::Secret { prefix, .. } | Self::Typed { prefix, .. } => prefix.as_deref().unwrap_or_default(),
        }
    }

    pub fn reference(&self) -> Option<&SecretRef> {
        if let Self::Secret { reference, .. } = self { Some(reference) } else { None }
    }

    /// The name of its secret, if Salver stores that.
    pub fn stored_name(&self) -> Option<String> {
        self.reference()?.stored_name().map(str::to_owned)
    }
}

/// This is not derived, because serde's error would quote a key that was typed in the wrong place.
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

/// Writes the form that the settings use. A typed secret is masked.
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

impl Secrets {
    /// Reads the values to send to `servers`, which are as for [`Self::read_for`]. `redactor` learns the secret ones.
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

    /// Reads a program's arguments. `redactor` learns the secret ones, and any key that is written in a plain one.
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

    /// Reads an address whose end may be a secret, to send to `server`. `redactor` learns each key in it.
    pub async fn supply_address(&self, address: &Supplied, server: &str, redactor: &mut Redactor) -> Result<Secret> {
        let whole = self.supply_one("", address, &[server], redactor).await?;
        // The secret starts with a key, whether or not that looks like one.
        let first = whole.expose()[address.plain_part().len()..].split(['/', '?', '&', '#']).next();
        for key in keys_in_address(whole.expose()).into_iter().map(|at| &whole.expose()[at]).chain(first) {
            redactor.learn(key);
            redactor.learn(&percent_encoding::percent_decode_str(key).decode_utf8_lossy());
        }
        Ok(whole)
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
        self.withheld().await.ensure_absent_from(value.expose(), "A setting of this server")?;
        if is_secret {
            redactor.learn(value.expose());
        }
        Ok([prefix.unwrap_or_default(), value.expose()].concat().into())
    }
}
