//! One `[servers.ID]` of the settings.

use std::path::PathBuf;

use salver_core::secrets::{Supplied, Supplies};
use salver_core::{Code, Error, Result, ids};
use salver_remote::endpoint::Endpoint;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

pub const SECTION: &str = "servers";
pub const LONGEST_ID: usize = 24;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "HostedSettings", optional_fields = nullable)]
pub struct Spec {
    pub title: Option<String>,
    pub command: Option<String>,
    #[ts(as = "Option<Vec<SuppliedShape>>")]
    pub args: Option<Vec<Supplied>>,
    pub cwd: Option<PathBuf>,
    #[ts(as = "Option<std::collections::BTreeMap<String, SuppliedShape>>")]
    pub env: Option<Supplies>,
    /// With a key in it, this is a secret whose prefix is the start of the address.
    #[ts(as = "Option<SuppliedShape>")]
    pub url: Option<Supplied>,
    pub openapi: Option<String>,
    pub base_url: Option<String>,
    /// By operationId, or as `GET /path`. Without it, all.
    pub operations: Option<Vec<String>>,
    #[ts(as = "Option<std::collections::BTreeMap<String, SuppliedShape>>")]
    pub headers: Option<Supplies>,
    #[ts(as = "Option<std::collections::BTreeMap<String, SuppliedShape>>")]
    pub query: Option<Supplies>,
    pub ca_file: Option<PathBuf>,
    pub timeout_seconds: Option<f64>,
}

#[derive(TS)]
#[ts(
    rename = "Supplied",
    type = "string | { secret?: string, env?: string, file?: string, typed?: string, prefix?: string }"
)]
struct SuppliedShape;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "HostedKind")]
pub enum Kind {
    Command,
    Url,
    Openapi,
}

impl Spec {
    pub fn read(id: &str, table: &Value) -> Result<Self> {
        let wrong = |cause: String| Error::new(Code::NotSetUp, format!("salver.toml, [{SECTION}.{id}]: {cause}"));
        let mut spec = Self::deserialize(table).map_err(|cause| wrong(format!("{cause}.")))?;
        if let Some((name, _)) = spec.supplies().find(|(_, value)| matches!(value, Supplied::Typed { .. })) {
            return Err(wrong(format!("{name} is text, or {{ secret = \"NAME\" }}.")));
        }
        spec.check().map_err(|error| wrong(error.message)).map(|()| spec)
    }

    pub fn check(&self) -> Result<()> {
        if self.targets().count() != 1 || self.targets().any(|target| target.trim().is_empty()) {
            return Err(Error::invalid("A server has exactly one of command, url and openapi."));
        }
        // If the secret part could continue the host name, neither the owner nor the secret's binding would show where
        // requests go.
        let ends_host = |prefix: &str| prefix.split_once("://").is_some_and(|(_, rest)| rest.contains(['/', '?']));
        if self.url.as_ref().is_some_and(|url| !matches!(url, Supplied::Plain(_)) && !ends_host(url.plain_part())) {
            return Err(Error::invalid(
                "A secret url needs a prefix with the whole host, such as prefix = \"https://example.com/\".",
            ));
        }
        let launched = [self.args.is_some(), self.env.is_some(), self.cwd.is_some()].contains(&true);
        let reached = [self.headers.is_some(), self.query.is_some(), self.ca_file.is_some()].contains(&true);
        let stray = match self.kind() {
            Kind::Command if reached => "headers, query and ca_file need a url or openapi.",
            Kind::Url | Kind::Openapi if launched => "args, env and cwd need a command.",
            Kind::Command | Kind::Url if self.base_url.is_some() || self.operations.is_some() => {
                "base_url and operations need openapi."
            }
            _ if self.url.is_some() || self.base_url.is_some() => return self.endpoint().base().map(drop),
            _ => return Ok(()),
        };
        Err(Error::invalid(stray))
    }

    pub fn kind(&self) -> Kind {
        match (&self.command, &self.url) {
            (Some(_), _) => Kind::Command,
            (None, Some(_)) => Kind::Url,
            (None, None) => Kind::Openapi,
        }
    }

    /// Those of the command, the address and the document that are given, with any secret masked.
    fn targets(&self) -> impl Iterator<Item = String> {
        [self.command.clone(), self.url.as_ref().map(Supplied::shown), self.openapi.clone()].into_iter().flatten()
    }

    /// The endpoint's address leaves out the part of `url` that is secret.
    pub fn endpoint(&self) -> Endpoint {
        Endpoint {
            url: self.url.as_ref().map(Supplied::plain_part).or(self.base_url.as_deref()).unwrap_or_default().into(),
            headers: self.headers.clone().unwrap_or_default(),
            query: self.query.clone().unwrap_or_default(),
            ca_file: self.ca_file.clone(),
            timeout_seconds: self.timeout_seconds,
        }
    }

    /// A digest of the settings that say which server this is, and which of its operations the owner chose. Typing a
    /// key again does not change it.
    pub fn version(&self) -> String {
        let Self { command, args, cwd, env, url, openapi, base_url, operations, .. } = self;
        ids::digest(serde_json::json!([command, args, cwd, env, url, openapi, base_url, operations]).to_string())
    }

    /// The whole command, or the address.
    pub fn launch_line(&self) -> String {
        let is_plain =
            |word: &str| !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || "\"'".contains(c));
        let quoted = |word: String| if is_plain(&word) { word } else { Value::from(word).to_string() };
        self.targets().chain(self.args.iter().flatten().map(Supplied::shown)).map(quoted).collect::<Vec<_>>().join(" ")
    }
}

/// An id starts each of its tools' names, and is a part of paths.
pub fn check_id(id: &str) -> Result<()> {
    let is_plain = id.starts_with(|c: char| c.is_ascii_alphabetic()) && id.chars().all(is_name_character);
    if is_plain && id.len() <= LONGEST_ID && !id.eq_ignore_ascii_case("salver") {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "A server's name is up to {LONGEST_ID} letters (a to z), digits, dashes or underscores, starts with a letter, \
         and is not salver."
    )))
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Keeps only the characters that every client accepts in a name, and joins the pieces with underscores.
pub fn plain_name(text: &str) -> String {
    text.split(|c| !is_name_character(c)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
