//! Orders from a shop's own HTTP API, in place of Salver's table. Tickets stay Salver's.

mod check;
mod description;
mod earlier;
mod fields;
mod file;
mod mapping;
mod paging;
mod place;
mod refund;
mod request;
mod search;
pub mod setup;

use async_trait::async_trait;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use salver_core::text::clip;
use salver_core::{Code, Error, Result, Services};
use serde_json::Value;

use self::description::Description;
pub use self::file::FILE;
use self::place::at;
use super::details::ShopRefund;
use super::order::fold;
use super::shops::{KnownTickets, Quote, RefundRequest, Shop};
use super::{Filter, Order, Orders, Page, Paging, store};
use salver_remote::endpoint::{Line, Request, escaped, fill, segment};

pub(super) struct Backend {
    description: Description,
    line: Line,
    services: Services,
}

/// A successful answer to a read.
struct Answer {
    json: Value,
    headers: HeaderMap,
}

impl Orders {
    pub(super) async fn described_source(&self) -> Result<Option<String>> {
        Ok(self.description().await?.map(|description| description.source()))
    }

    pub(super) async fn backend_names_no_currency(&self) -> bool {
        matches!(self.description().await, Ok(Some(description)) if description.fields.currency.is_none())
    }

    pub(super) async fn backend(&self) -> Result<Option<Backend>> {
        let Some(description) = self.description().await? else { return Ok(None) };
        Backend::open(&self.services, description).await.map(Some)
    }
}

#[async_trait]
impl Shop for Backend {
    fn name(&self) -> &str {
        self.description.name.as_deref().unwrap_or(self.host())
    }

    fn source(&self) -> String {
        self.description.source()
    }

    fn lists_refunds(&self) -> bool {
        false
    }

    async fn get(&self, order_no: &str) -> Result<Order> {
        self.get_order(order_no).await
    }

    async fn search(&self, filter: &Filter, paging: Paging, tickets: &KnownTickets) -> Result<Page<Order>> {
        self.list(filter, paging, tickets).await
    }

    async fn quote(&self, request: RefundRequest<'_>) -> Result<Quote> {
        self.quote_refund(request).await
    }

    async fn refund(&self, request: RefundRequest<'_>, _: &Quote) -> Result<ShopRefund> {
        self.send_refund(request).await
    }

    async fn test(&self) -> Result<String> {
        self.try_reading().await
    }
}

impl Backend {
    async fn open(services: &Services, description: Description) -> Result<Self> {
        Ok(Self { line: description.endpoint().open(services).await?, description, services: services.clone() })
    }

    fn host(&self) -> &str {
        self.line.host()
    }

    async fn get_order(&self, order_no: &str) -> Result<Order> {
        if let Some(found) = self.find_any_spelling(order_no).await? {
            return Ok(found);
        }
        // A proxy with nothing behind it answers 404 too, but not only for this order.
        let list = self.description.endpoint().at(&self.description.search.path)?;
        self.read_list(&self.description.search.paging.url(list, 0, 0, "")).await?;
        let message = format!("{} has no order \"{}\".", self.name(), clip(order_no.trim(), 80));
        Err(Error::not_found(message).advise(store::CHECK_THE_NUMBER))
    }

    /// Looks for the number as it was typed, and then in upper case without a `#`, as most shops write it.
    async fn find_any_spelling(&self, order_no: &str) -> Result<Option<Order>> {
        let typed = order_no.trim();
        let mut spellings = vec![typed.to_owned(), fold(typed.trim_start_matches('#')).to_uppercase()];
        spellings.dedup();
        for spelling in spellings {
            if let Some(found) = self.find(&spelling).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    async fn find(&self, order_no: &str) -> Result<Option<Order>> {
        let Ok(path) = fill_path(&self.description.order.path, |_| Ok(order_no.to_owned())) else { return Ok(None) };
        let answer = match self.read(&self.description.endpoint().at(&path)?).await {
            // An API whose numbers are integers calls any other text invalid.
            Err(error) if matches!(error.code, Code::NotFound | Code::InvalidArguments) => return Ok(None),
            answer => answer?,
        };
        let raw = at(&answer.json, &self.description.order.at).clone();
        if raw.is_null() {
            return Ok(None);
        }
        // A lookup that is really a search may answer with a similar order.
        let (mut order, bare) = (self.description.order_in(&raw)?, |number: &str| fold(number.trim_start_matches('#')));
        order.details.for_refund = raw;
        Ok((bare(&order.id) == bare(order_no)).then_some(order))
    }

    /// Reads a list of orders. A list always exists and Salver wrote the request, so "not found" and "invalid" are
    /// reported as the backend's fault and not the caller's.
    async fn read_list(&self, url: &Url) -> Result<Answer> {
        self.read(url).await.map_err(|error| match error.code {
            Code::NotFound | Code::InvalidArguments => Error::new(
                Code::Unavailable,
                format!("The order system is down, or is not as described, so nothing is known. {}", error.message),
            ),
            _ => error,
        })
    }

    async fn read(&self, url: &Url) -> Result<Answer> {
        let request = Request::get(url);
        let down = |error: Error| match error.code {
            Code::Unavailable => {
                Error { message: format!("The order system is down, so nothing is known. {}", error.message), ..error }
            }
            _ => error,
        };
        let reply = self.line.send(&request).await.map_err(down)?;
        let json = serde_json::from_slice::<Value>(&reply.body);
        // A proxy's or a web server's own page says nothing about the order.
        let is_foreign = reply.status == StatusCode::NOT_FOUND && reply.body.trim_ascii_start().starts_with(b"<");
        if !reply.status.is_success() && !is_foreign {
            return Err(down(self.line.refusal(&request, &reply)));
        }
        let mut json = json.map_err(|_| {
            let message = format!("{} answered {} without JSON. Its address may be wrong.", self.host(), reply.status);
            down(Error::new(Code::Unavailable, message))
        })?;
        self.line.redactor.json(&mut json);
        Ok(Answer { json, headers: reply.headers })
    }
}

/// Each value is escaped for its place, before or after the `?`.
fn fill_path(template: &str, value_of: impl Fn(&str) -> Result<String>) -> Result<String> {
    let (path, query) = template.split_at(template.find('?').unwrap_or(template.len()));
    Ok(fill(path, |name| segment(name, &value_of(name)?))? + &fill(query, |name| Ok(escaped(&value_of(name)?)))?)
}
