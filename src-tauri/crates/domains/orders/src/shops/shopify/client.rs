//! Sends GraphQL to a store: it signs in, waits when it is throttled, and tells a sure refusal from a lost answer.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::{StatusCode, Url};
use salver_core::secrets::Supplied;
use salver_core::text::{clip, one_line};
use salver_core::{Code, Error, Result, Services};
use salver_remote::endpoint::{Endpoint, Line, Reply, Request};
use salver_remote::{Fault, FaultKind};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::token;
use crate::shops::account::Access;

const PATH: &str = "admin/api/2026-10/graphql.json";
/// The longest that one request waits for Shopify's rate limit, in all. The slowest plan restores a query's 1,000 points
/// in ten seconds.
const MOST_WAITING: Duration = Duration::from_secs(15);
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
/// Shopify answers the rest of a query when it withholds these.
const PROTECTED_FIELDS: [&str; 4] = ["email", "phone", "billingAddress", "shippingAddress"];

pub(super) struct Client {
    pub access: Access,
    pub services: Services,
    endpoint: Endpoint,
    /// It carries the token, so it is opened again when that is renewed.
    line: Mutex<Option<Arc<Line>>>,
}

pub(super) struct Answer<Data> {
    pub data: Data,
    /// Whether Shopify withheld protected customer data.
    pub lacks_customers: bool,
    /// The points that Shopify reserved for the query.
    pub cost: Option<u64>,
}

impl Client {
    pub fn new(services: &Services, access: Access) -> Result<Self> {
        if access.id.is_none() && access.key.expose().starts_with("shpss_") {
            return Err(Error::invalid("That key is an app's secret, so type the app's client id too."));
        }
        let (url, ca_file) = (access.base.to_string(), access.ca_file.clone());
        let endpoint = Endpoint { url, ca_file, timeout_seconds: access.timeout_seconds, ..Endpoint::default() };
        Ok(Self { access, services: services.clone(), endpoint, line: Mutex::default() })
    }

    pub async fn read<Data: DeserializeOwned>(&self, document: &str, variables: Value) -> Result<Answer<Data>> {
        self.change(document, variables).await.map_err(as_read)
    }

    /// An error means that nothing was done, unless its code is `outcome_unknown`.
    pub async fn change<Data: DeserializeOwned>(&self, document: &str, variables: Value) -> Result<Answer<Data>> {
        let body = json!({"query": document, "variables": variables}).to_string();
        let mut answer = self.send(&post(&self.endpoint.at(PATH)?, "application/json", body)).await?;
        let (withheld, errors): (Vec<_>, Vec<_>) = errors(&answer).iter().partition(|error| is_withheld(error));
        if errors.iter().any(|error| error["extensions"]["code"] == "ACCESS_DENIED") {
            // The next call then has any scope that the owner adds in answer to this error.
            self.forget_token().await;
        }
        if !errors.is_empty() {
            return Err(failure(&errors));
        }
        let (lacks_customers, cost) =
            (!withheld.is_empty(), answer["extensions"]["cost"]["requestedQueryCost"].as_u64());
        let data = serde_json::from_value(answer["data"].take())
            .map_err(|cause| lost("Shopify's answer is not as its API describes.").with_detail(cause))?;
        Ok(Answer { data, lacks_customers, cost })
    }

    pub async fn forget_token(&self) {
        token::forget();
        *self.line.lock().await = None;
    }

    /// Shopify checks the token and the rate limit before it runs anything, so even a refund can be sent again then.
    async fn send(&self, request: &Request) -> Result<Value> {
        let (mut can_renew, mut waited) = (self.access.id.is_some(), Duration::ZERO);
        loop {
            let line = self.line().await?;
            let reply = line.send(request).await?;
            let seconds = match reply.status {
                StatusCode::UNAUTHORIZED if can_renew => {
                    can_renew = false;
                    self.forget_token().await;
                    continue;
                }
                StatusCode::TOO_MANY_REQUESTS => {
                    reply.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok())
                }
                StatusCode::OK => {
                    let json = serde_json::from_slice(&reply.body).ok().filter(Value::is_object);
                    let mut answer = json.ok_or_else(|| lost(format!("{} answered without JSON.", line.name())))?;
                    line.redactor.json(&mut answer);
                    if !is_throttled(&answer) {
                        return Ok(answer);
                    }
                    seconds_to_restore(&answer["extensions"]["cost"])
                }
                _ => return Err(refusal(&line, request, &reply)),
            };
            let wait = Duration::try_from_secs_f64(seconds.unwrap_or(1.0)).unwrap_or_default().max(SHORTEST_WAIT);
            waited = waited.saturating_add(wait);
            if waited > MOST_WAITING {
                let message = "Shopify is limiting Salver's requests, so nothing was done. Try again in a minute.";
                return Err(Error::new(Code::Unavailable, message));
            }
            tokio::time::sleep(wait).await;
        }
    }

    async fn line(&self) -> Result<Arc<Line>> {
        let mut slot = self.line.lock().await;
        if let Some(line) = slot.as_ref() {
            return Ok(line.clone());
        }
        let value = token::token(&self.services, &self.access, &self.endpoint).await?.expose().to_owned();
        let headers = [("X-Shopify-Access-Token".into(), Supplied::Typed { value, prefix: None })].into();
        let line = Endpoint { headers, ..self.endpoint.clone() }.open(&self.services).await?;
        Ok(slot.insert(Arc::new(line.to_service("Shopify"))).clone())
    }
}

pub(super) fn post(url: &Url, media_type: &str, body: String) -> Request {
    Request { method: "POST".into(), body: Some((media_type.into(), body)), ..Request::get(url) }
}

/// Every request to Shopify is a POST, which [`Line`] takes for a change. A read has no outcome to be unknown.
pub(super) fn as_read(error: Error) -> Error {
    if error.code != Code::OutcomeUnknown {
        return error;
    }
    let cause = error.message.split_once(". ").map_or(error.message.as_str(), |(_, cause)| cause);
    let unavailable = Error::new(Code::Unavailable, format!("Shopify could not be read, so nothing is known. {cause}"));
    Error { detail: error.detail, quotes_outside_text: error.quotes_outside_text, ..unavailable }
}

pub(super) fn lost(cause: impl Into<String>) -> Error {
    Fault::new(FaultKind::Unreachable, cause).after_sending()
}

/// A status speaks of the store or of Salver's request, and never of an order or of the caller's arguments.
pub(super) fn refusal(line: &Line, request: &Request, reply: &Reply) -> Error {
    let cause = match reply.status.as_u16() {
        402 => "is frozen until its Shopify bill is paid",
        404 => "is not a store that Shopify knows. Check the address, under Connections",
        423 => "has been locked by Shopify",
        400 | 410 | 422 => return Error { code: Code::UpstreamError, ..line.refusal(request, reply) },
        _ => return line.refusal(request, reply),
    };
    Error::new(Code::Unavailable, format!("{} {cause}.", line.host()))
}

fn errors(answer: &Value) -> &[Value] {
    answer["errors"].as_array().map_or(&[], Vec::as_slice)
}

fn path(error: &Value) -> &[Value] {
    error["path"].as_array().map_or(&[], Vec::as_slice)
}

fn is_withheld(error: &Value) -> bool {
    matches!(error["extensions"]["code"].as_str(), None | Some("ACCESS_DENIED"))
        && path(error).iter().filter_map(Value::as_str).any(|field| PROTECTED_FIELDS.contains(&field))
}

fn is_throttled(answer: &Value) -> bool {
    answer["data"].is_null() && errors(answer).iter().any(|error| error["extensions"]["code"] == "THROTTLED")
}

fn seconds_to_restore(cost: &Value) -> Option<f64> {
    let bucket = &cost["throttleStatus"];
    let lacking = cost["requestedQueryCost"].as_f64()? - bucket["currentlyAvailable"].as_f64()?;
    Some(lacking / bucket["restoreRate"].as_f64()?)
}

/// Only an error that is known to come before a mutation runs shows that it did not run.
fn failure(errors: &[&Value]) -> Error {
    let mut messages: Vec<_> = errors.iter().filter_map(|error| error["message"].as_str()).collect();
    messages.dedup();
    let words = clip(&one_line(&messages.join(" ")), 500);
    let all_are = |codes: &[&str]| {
        let has_code = |error: &Value| error["extensions"]["code"].as_str().is_some_and(|code| codes.contains(&code));
        errors.iter().all(|error| has_code(error) && path(error).len() <= 1)
    };
    let error = if all_are(&["ACCESS_DENIED"]) {
        let scopes = "The app needs the scope read_orders to read orders, and write_orders to refund them.";
        Error::new(Code::NotSetUp, format!("Shopify denied access. {scopes} It said: {words}"))
    } else if all_are(&["MAX_COST_EXCEEDED", "SHOP_INACTIVE", "INVALID_VARIABLE"]) {
        Error::new(Code::UpstreamError, format!("Shopify refused the request: {words}"))
    } else {
        lost(format!("Shopify said: {words}"))
    };
    error.quoting_outside_text()
}
