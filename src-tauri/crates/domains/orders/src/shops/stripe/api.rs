//! Requests to Stripe's API, and what its errors mean.

use std::sync::atomic::{AtomicBool, Ordering};

use salver_core::secrets::Supplied;
use salver_core::{Code, Error, Result, Services};
use salver_remote::endpoint::{Endpoint, Line, Reply, Request};
use serde_json::Value;

use crate::shops::account::Access;
use crate::shops::rest::{self, Parameters, each, encoded, json_in, send_patiently, sentence, text};

/// Stripe answers in the shape of this version, whichever one the account has.
const VERSION: &str = "2023-08-16";
const PAGE_SIZE: &str = "100";
const MOST_PAGES_OF_PARTS: usize = 20;

pub(super) struct Stripe {
    pub source: String,
    pub is_test_mode: bool,
    pub endpoint: Endpoint,
    pub line: Line,
    may_read_customers: AtomicBool,
}

impl Stripe {
    pub async fn open(services: &Services, access: Access) -> Result<Self> {
        let mut endpoint = rest::endpoint(&access, "v1", "Bearer", access.key.expose().to_owned());
        endpoint.headers.insert("Stripe-Version".into(), Supplied::Plain(VERSION.into()));
        Ok(Self {
            is_test_mode: access.key.expose().split('_').nth(1) == Some("test"),
            source: access.source,
            line: endpoint.open(services).await?.to_service(super::NAME),
            endpoint,
            may_read_customers: AtomicBool::new(true),
        })
    }

    /// Returns `Null` if the request names an object that Stripe does not have.
    pub async fn read(&self, path: &str, parameters: Parameters) -> Result<Value> {
        let (request, reply) = self.fetch(path, &parameters).await?;
        self.answer_in(&request, &reply)
    }

    /// Returns `None` if the key may not read this.
    pub async fn read_if_allowed(&self, path: &str, parameters: Parameters) -> Result<Option<Value>> {
        let (request, reply) = self.fetch(path, &parameters).await?;
        if reply.status == 403 { Ok(None) } else { self.answer_in(&request, &reply).map(Some) }
    }

    /// Reads a list of charges, each with its refunds and, if the key may read those, its customer.
    pub async fn charges(&self, path: &str, parameters: Parameters) -> Result<Value> {
        self.expanded(path, parameters, "data.").await
    }

    /// `place` leads from the answer to its charges, as in "data.charge.".
    pub async fn expanded(&self, path: &str, mut parameters: Parameters, place: &str) -> Result<Value> {
        parameters.push(("expand[]", format!("{place}refunds")));
        if self.may_read_customers.load(Ordering::Relaxed) {
            let with_customer = [parameters.clone(), vec![("expand[]", format!("{place}customer"))]].concat();
            if let Some(answer) = self.read_if_allowed(path, with_customer).await? {
                return Ok(answer);
            }
            self.may_read_customers.store(false, Ordering::Relaxed);
        }
        self.read(path, parameters).await
    }

    /// Reads every page of a list that belongs to one payment.
    pub async fn read_all(&self, path: &str, parameters: Parameters) -> Result<Vec<Value>> {
        let (mut all, mut after) = (Vec::new(), None);
        for _ in 0..MOST_PAGES_OF_PARTS {
            let page = self.read(path, [parameters.clone(), paging(after.as_deref())].concat()).await?;
            all.extend_from_slice(each(&page["data"]));
            after = last_if_more(&page);
            if after.is_none() {
                return Ok(all);
            }
        }
        Err(Error::new(Code::TooLarge, format!("This payment has over {} lines or refunds.", all.len())))
    }

    async fn fetch(&self, path: &str, parameters: &Parameters) -> Result<(Request, Reply)> {
        let request = Request::get(&self.endpoint.at(&format!("{path}?{}", encoded(parameters)))?);
        let reply = send_patiently(&self.line, &request).await?;
        Ok((request, reply))
    }

    fn answer_in(&self, request: &Request, reply: &Reply) -> Result<Value> {
        let json = json_in(&self.line, reply);
        if reply.status.is_success() && json["object"].is_string() {
            return Ok(json);
        }
        if json["error"]["code"] == "resource_missing" {
            return Ok(Value::Null);
        }
        let Some(said) = text(&json["error"]["message"]).map(|message| sentence(&message)) else {
            let (name, status) = (self.line.name(), reply.status);
            let message = format!("{name} answered {status}, but not as its API does, so nothing is known.");
            return Err(Error::new(Code::Unavailable, message));
        };
        let (code, cause) = match reply.status.as_u16() {
            401 => (Code::NotSetUp, "Stripe refused the key. It can be changed in Salver, under Connections"),
            403 => (Code::NotSetUp, "The key lacks a permission. Edit it in Stripe's Dashboard, under API keys"),
            429 => (Code::Unavailable, "Stripe is getting too many requests. Try again in a minute"),
            400..500 => (Code::UpstreamError, "Stripe refused the request"),
            _ => return Err(self.line.refusal(request, reply)),
        };
        Err(Error::new(code, format!("{cause}. Stripe said: {said}")).quoting_outside_text())
    }
}

/// Asks for the largest page, after the object with this id.
pub(super) fn paging(after: Option<&str>) -> Parameters {
    let after = after.map(|id| ("starting_after", id.to_owned()));
    after.into_iter().chain([("limit", PAGE_SIZE.to_owned())]).collect()
}

/// The id after which the list's next page starts.
pub(super) fn last_if_more(list: &Value) -> Option<String> {
    if list["has_more"] == true { text(&each(&list["data"]).last()?["id"]) } else { None }
}
