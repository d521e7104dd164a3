//! The file that describes a shop's API. It names secrets and holds none, so it can be handed on.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::tz::TimeZone;
use salver_core::secrets::{Secret, Supplied, Supplies};
use salver_core::{Code, Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::place::Words;
use crate::Status;
use salver_remote::endpoint::Endpoint;

/// In `[statuses]`, this stands for every word that is not listed.
pub(super) const OTHERS: &str = "*";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    pub name: Option<String>,
    base_url: String,
    #[serde(default)]
    headers: Supplies,
    #[serde(default)]
    pub query: Supplies,
    ca_file: Option<PathBuf>,
    timeout_seconds: Option<f64>,
    /// The zone of the times that have no offset.
    time_zone: Option<String>,
    pub order: Lookup,
    pub search: Search,
    pub refund: Option<Refund>,
    pub fields: Fields,
    pub statuses: BTreeMap<String, Words>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lookup {
    pub path: String,
    /// Where the order is in the answer.
    #[serde(default)]
    pub at: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    pub path: String,
    /// Where the list and its length are in the answer.
    #[serde(default)]
    pub items: String,
    pub total: Option<Spot>,
    /// The query parameters that filter, where the API has them.
    pub customer: Option<String>,
    pub text: Option<String>,
    pub status: Option<String>,
    pub since: Option<String>,
    pub before: Option<String>,
    #[serde(default)]
    pub time_format: TimeFormat,
    #[serde(default)]
    pub paging: Pages,
}

/// Where a list's answer has a value.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "this is a place such as \"meta.total\", or { header = \"NAME\" }")]
pub(super) enum Spot {
    Body(String),
    Header { header: String },
}

/// How the API takes `since` and `before`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TimeFormat {
    #[default]
    Iso,
    Local,
    Date,
    Seconds,
    Milliseconds,
}

/// Each of `page`, `offset`, `cursor` and `size` is the name of a query parameter.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pages {
    pub page: Option<String>,
    pub first: Option<usize>,
    pub offset: Option<String>,
    pub cursor: Option<String>,
    /// Where the next cursor is in the answer.
    pub next: Option<Spot>,
    /// The `Link` header gives the next page's address.
    #[serde(default)]
    pub link: bool,
    /// The API gives all its orders in one answer.
    #[serde(default)]
    pub none: bool,
    pub size: Option<String>,
    pub per_page: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Refund {
    pub path: String,
    pub method: Option<String>,
    pub body: Option<Value>,
    #[serde(default)]
    pub format: BodyFormat,
    /// The template for each entry of `{items}`.
    pub item: Option<Value>,
    /// The API's words for Salver's reason codes.
    #[serde(default)]
    pub reason_codes: BTreeMap<String, String>,
    pub idempotency_header: Option<String>,
    /// Where the answer has the refund's id, its status, its amount and the cause of a failure.
    pub id: Option<String>,
    pub status: Option<String>,
    pub amount: Option<String>,
    pub failure: Option<String>,
    #[serde(default)]
    pub statuses: RefundStatuses,
    /// An answer that has all the values of one of these is a sure refusal.
    #[serde(default)]
    pub refusals: Vec<BTreeMap<String, Words>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum BodyFormat {
    #[default]
    Json,
    Form,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RefundStatuses {
    pub paid: Words,
    pub pending: Words,
    pub failed: Words,
}

impl Description {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let wrong = |cause: String| Error::new(Code::NotSetUp, format!("The order API's description{cause}"));
        let description: Self = toml_edit::de::from_str(text).map_err(|cause| {
            let before = cause.span().filter(|span| span.start > 0).and_then(|span| text.get(..span.start));
            let line = before.map(|before| format!(", line {}", before.matches('\n').count() + 1));
            wrong(format!("{}: {}.", line.unwrap_or_default(), cause.message().trim()))
        })?;
        description.check().map_err(|error| wrong(format!(": {}", error.message)))?;
        Ok(description)
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint {
            url: self.base_url.clone(),
            headers: self.headers.clone(),
            query: self.query.clone(),
            ca_file: self.ca_file.clone(),
            timeout_seconds: self.timeout_seconds,
        }
    }

    /// Returns the address that marks an order as this backend's.
    pub fn source(&self) -> String {
        self.base_url.trim().trim_end_matches('/').to_owned()
    }

    pub fn secret_names(&self) -> Vec<String> {
        let names: std::collections::BTreeSet<_> = self.supplies().filter_map(Supplied::stored_name).collect();
        names.into_iter().collect()
    }

    /// Uses `key` for the secret `name`, so that a key can be tried before it is stored.
    pub fn use_typed(&mut self, name: &str, key: &Secret) {
        for supplied in self.headers.values_mut().chain(self.query.values_mut()) {
            if let Supplied::Secret { reference, prefix } = supplied
                && reference.stored_name() == Some(name)
            {
                *supplied = Supplied::Typed { value: key.expose().to_owned(), prefix: prefix.take() };
            }
        }
    }

    pub fn words_for(&self, status: Status) -> Vec<&String> {
        self.statuses.iter().filter(|(name, _)| name.parse() == Ok(status)).flat_map(|(_, words)| &words.0).collect()
    }

    pub fn zone(&self) -> Result<TimeZone> {
        let Some(name) = &self.time_zone else { return Ok(TimeZone::system()) };
        TimeZone::get(name)
            .map_err(|_| Error::invalid(format!("\"{name}\" is not a time zone, as UTC and Europe/Berlin are.")))
    }

    pub fn supplies(&self) -> impl Iterator<Item = &Supplied> {
        self.headers.values().chain(self.query.values())
    }
}
