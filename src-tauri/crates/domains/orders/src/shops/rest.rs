//! What the shops with a REST API share.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use salver_core::secrets::Supplied;
use salver_core::text::{clip, one_line};
use salver_core::{Error, Result};
use salver_remote::endpoint::{Endpoint, Line, Reply, Request, escaped};
use serde_json::Value;

use super::KnownTickets;
use super::account::Access;
use crate::{Filter, Status, store};

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_TOTAL_WAIT: Duration = Duration::from_secs(8);

pub(super) type Parameters = Vec<(&'static str, String)>;

/// The API under `root`, whose Authorization header is `scheme` followed by `secret`.
pub(super) fn endpoint(access: &Access, root: &str, scheme: &str, secret: String) -> Endpoint {
    let authorization = Supplied::Typed { value: secret, prefix: Some(format!("{scheme} ")) };
    Endpoint {
        url: format!("{}/{root}", access.source),
        headers: [("Authorization".to_owned(), authorization)].into(),
        ca_file: access.ca_file.clone(),
        timeout_seconds: access.timeout_seconds,
        ..Endpoint::default()
    }
}

/// Writes a query or a form.
pub(super) fn encoded(parameters: &[(&str, String)]) -> String {
    let pairs = parameters.iter().map(|(name, value)| format!("{}={}", escaped(name), escaped(value)));
    Vec::from_iter(pairs).join("&")
}

/// Sends a request that is safe to repeat, and repeats it for a few seconds while the shop says to slow down.
pub(super) async fn send_patiently(line: &Line, request: &Request) -> Result<Reply> {
    let (mut backoff, mut waited) = (FIRST_WAIT, Duration::ZERO);
    loop {
        let reply = line.send(request).await?;
        let asked = reply.headers.get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        let wait = backoff.max(Duration::from_secs(asked.unwrap_or_default()));
        waited = waited.saturating_add(wait);
        if reply.status != StatusCode::TOO_MANY_REQUESTS || waited > LONGEST_TOTAL_WAIT {
            return Ok(reply);
        }
        tokio::time::sleep(wait).await;
        backoff *= 2;
    }
}

/// Returns the reply's JSON with any key masked, or `Null` if it is something else.
pub(super) fn json_in(line: &Line, reply: &Reply) -> Value {
    // A WordPress plugin that was saved with a byte order mark puts that before every answer.
    let body = String::from_utf8_lossy(&reply.body);
    let mut json = serde_json::from_str(body.trim_start_matches('\u{feff}')).unwrap_or_default();
    line.redactor.json(&mut json);
    json
}

/// Returns a text that is not blank.
pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Joins those of an object's fields that are not blank.
pub(super) fn joined(object: &Value, fields: &[&str], separator: &str) -> Option<String> {
    let parts: Vec<_> = fields.iter().filter_map(|field| text(&object[field])).collect();
    (!parts.is_empty()).then(|| parts.join(separator))
}

pub(super) fn each(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A shop's own message, as a sentence.
pub(super) fn sentence(message: &str) -> String {
    format!("{}.", clip(&one_line(message), 500).trim_end_matches('.'))
}

pub(super) fn no_such_order(shop: &str, order_no: &str, hint: &str) -> Error {
    let message = format!("{shop} has no order \"{}\". {hint}", clip(order_no.trim(), 80));
    Error::not_found(message.trim_end()).advise(store::CHECK_THE_NUMBER)
}

/// These shops have no REFUNDING of their own, so only an open ticket gives an order that status.
pub(super) fn matches_nothing(filter: &Filter, tickets: &KnownTickets) -> bool {
    filter.status == Some(Status::Refunding) && (filter.without_open_ticket || !tickets.has_open_one())
}

/// The first whole second that is not before this time. Both shops keep their times in seconds.
pub(super) fn next_second(millis: i64) -> i64 {
    millis.saturating_add(999).div_euclid(1000)
}
