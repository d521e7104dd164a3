//! The file that describes a shop's API. It names secrets and holds none, so it can be handed on.

use std::collections::BTreeMap;
use std::path::PathBuf;

use salver_core::secrets::{Secret, SecretRef, Supplied, Supplies};
use salver_core::{Code, Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::Status;
use salver_remote::endpoint::{Endpoint, fill};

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
    query: Supplies,
    ca_file: Option<PathBuf>,
    timeout_seconds: Option<f64>,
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
    pub total: Option<String>,
    /// The query parameters that filter, where the API has them.
    pub customer: Option<String>,
    pub status: Option<String>,
    #[serde(default)]
    pub paging: Pages,
}

/// Each but `first`, `per_page` and `next` is the name of a query parameter.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pages {
    pub page: Option<String>,
    pub first: Option<usize>,
    pub offset: Option<String>,
    pub cursor: Option<String>,
    /// Where the next cursor is in the answer.
    pub next: Option<String>,
    pub size: Option<String>,
    pub per_page: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Refund {
    pub path: String,
    pub method: Option<String>,
    pub body: Option<Value>,
    pub idempotency_header: Option<String>,
    /// Where the refund's id is in the answer.
    pub id: Option<String>,
}

/// Where each field is in the API's JSON for an order.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fields {
    #[serde(alias = "orderNo")]
    pub order_no: String,
    pub customer: Words,
    pub status: String,
    pub amount: String,
    /// What has been refunded of the amount so far, in the same unit.
    pub refunded: Option<String>,
    /// How many of a whole amount's digits are decimal places: 2 for an amount in cents.
    pub amount_decimals: Option<u32>,
    pub currency: Option<String>,
    #[serde(alias = "createdAt")]
    pub created_at: String,
}

#[derive(Deserialize)]
#[serde(from = "Value")]
pub(super) struct Words(pub Vec<String>);

/// Accepts one value or a list, of texts or of numbers.
impl From<Value> for Words {
    fn from(value: Value) -> Self {
        Self(value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice).iter().map(text_of).collect())
    }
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

    fn supplies(&self) -> impl Iterator<Item = &Supplied> {
        self.headers.values().chain(self.query.values())
    }

    fn check(&self) -> Result<()> {
        self.endpoint().base()?;
        let mut seen = Vec::new();
        for (name, words) in &self.statuses {
            let status: Status = name.parse()?;
            for word in words.0.iter().map(|word| word.to_lowercase()) {
                ensure(word != OTHERS || status == Status::Closed, "only CLOSED can take \"*\".")?;
                ensure(!seen.contains(&word), &format!("the status \"{word}\" is listed twice."))?;
                seen.push(word);
            }
        }
        // A file from someone else must not send this computer's files or variables away.
        let is_local = |it: &Supplied| matches!(it, Supplied::Secret { reference, .. } if !matches!(reference, SecretRef::Stored(_)));
        ensure(
            !self.supplies().any(is_local),
            "a key is written { secret = \"NAME\" } here, not as a file or variable.",
        )?;
        ensure(self.order.path.contains("{orderNo}"), "the path under [order] must hold {orderNo}.")?;
        fill(&self.order.path, |name| {
            ensure(name == "orderNo", &format!("[order] knows no {{{name}}}.")).map(|()| String::new())
        })?;
        let Pages { page, offset, cursor, next, .. } = &self.search.paging;
        ensure(
            [page, offset, cursor].into_iter().flatten().count() <= 1,
            "paging takes one of page, offset and cursor.",
        )?;
        ensure(cursor.is_some() == next.is_some(), "paging needs cursor and next together.")?;
        let method = self.refund.as_ref().and_then(|refund| refund.method.as_deref()).unwrap_or("POST");
        ensure(
            ["POST", "PUT", "PATCH"].contains(&method.to_uppercase().as_str()),
            "a refund is a POST, PUT or PATCH.",
        )?;
        ensure(self.fields.amount_decimals.unwrap_or(0) <= 8, "amount_decimals is at most 8.")
    }
}

fn ensure(holds: bool, otherwise: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::invalid(otherwise))
}

/// Returns the value at a dotted `place`, such as `buyer.name` or `orders.0`. The empty place is the whole value.
pub(super) fn at<'a>(value: &'a Value, place: &str) -> &'a Value {
    let step = |value: &'a Value, name: &str| match (value, name.parse::<usize>()) {
        (Value::Array(_), Ok(index)) => &value[index],
        _ => &value[name],
    };
    place.split('.').filter(|name| !name.is_empty()).fold(value, step)
}

/// Returns an empty string for anything but a text, a number or a boolean.
pub(super) fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}
