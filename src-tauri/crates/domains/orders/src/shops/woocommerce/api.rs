//! Requests to a WooCommerce site, and what the owner must change when one fails.

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;
use reqwest::header::LOCATION;
use salver_core::text::clip;
use salver_core::{Code, Error, Result, Services};
use salver_remote::endpoint::{Endpoint, Line, Reply, Request};
use serde_json::Value;

use crate::shops::account::Access;
use crate::shops::rest::{self, Parameters, encoded, json_in, send_patiently, sentence, text};

const PAGE_SIZE: usize = 100;

pub(super) struct WooCommerce {
    pub source: String,
    pub line: Line,
    endpoint: Endpoint,
}

/// One page of a list.
pub(super) struct List {
    pub entries: Vec<Value>,
    pub total: Option<u32>,
    pub has_more: bool,
}

impl WooCommerce {
    pub async fn open(services: &Services, access: Access) -> Result<Self> {
        let wrong = |message: &str| Err(Error::new(Code::NotSetUp, message));
        let Some(consumer_key) = &access.id else { return wrong("Type the consumer key, which starts with ck_.") };
        if consumer_key.starts_with("cs_") || access.key.expose().starts_with("ck_") {
            return wrong("The two are mixed up: the consumer key starts with ck_, and its secret with cs_.");
        }
        // The redactor decodes this, so it masks the secret in both forms.
        let pair = BASE64_STANDARD.encode(format!("{consumer_key}:{}", access.key.expose()));
        let endpoint = rest::endpoint(&access, "wp-json/wc/v3", "Basic", pair);
        Ok(Self { source: access.source, line: endpoint.open(services).await?.to_service(super::NAME), endpoint })
    }

    /// Without `dp`, sums are rounded to the places that the site displays, whatever the order's currency.
    pub fn url(&self, path: &str, mut parameters: Parameters) -> Result<Url> {
        if path.starts_with("orders") {
            parameters.push(("dp", "6".into()));
        }
        self.endpoint.at(&format!("{path}?{}", encoded(&parameters)))
    }

    pub async fn page(&self, path: &str, parameters: Parameters, number: u32) -> Result<List> {
        let paging = vec![("per_page", PAGE_SIZE.to_string()), ("page", number.to_string())];
        self.read(path, [parameters, paging].concat(), number).await
    }

    pub async fn list(&self, path: &str, parameters: Parameters) -> Result<List> {
        self.read(path, parameters, 1).await
    }

    async fn read(&self, path: &str, parameters: Parameters, page: u32) -> Result<List> {
        let request = Request::get(&self.url(path, parameters)?);
        let reply = send_patiently(&self.line, &request).await?;
        let count = |name: &str| reply.headers.get(name).and_then(|it| it.to_str().ok()?.parse::<u32>().ok());
        match json_in(&self.line, &reply) {
            Value::Array(entries) if reply.status.is_success() => {
                // Some caches drop these headers.
                let has_more = count("x-wp-totalpages").map_or(entries.len() >= PAGE_SIZE, |pages| page < pages);
                Ok(List { entries, total: count("x-wp-total"), has_more })
            }
            answer => Err(self.explain(&request, &reply, &answer)),
        }
    }

    fn explain(&self, request: &Request, reply: &Reply, answer: &Value) -> Error {
        let (host, status) = (self.line.host(), reply.status);
        let target =
            reply.headers.get(LOCATION).and_then(|it| Url::parse(&request.url).ok()?.join(it.to_str().ok()?).ok());
        let moved = target.and_then(|url| super::address(url.as_str()).ok()).filter(|site| *site != self.source);
        let cause = match (status.as_u16(), answer["code"].as_str(), moved) {
            (429 | 500.., ..) => return self.line.refusal(request, reply),
            (300..=399, _, Some(site)) => format!(
                "{host} redirects to {}. If that is your shop, use that address: the key follows no redirect.",
                clip(&self.line.redactor.text(&site), 200)
            ),
            (401, Some("woocommerce_rest_cannot_view"), _) => "WooCommerce saw no key that it knows. Check the \
                consumer key. If that is right, your web host drops the Authorization header: ask them to pass it on \
                to WordPress."
                .into(),
            (401, Some(_), _) => "WooCommerce refused the key. It can be changed in Salver, under Connections.".into(),
            (403, Some(_), _) => "The key's user may not do this. Make a key for a shop manager.".into(),
            (404, Some("rest_no_route"), _) => format!("{host} runs WordPress, but WooCommerce is not active there."),
            (_, Some(_), _) => return Error { code: Code::UpstreamError, ..self.line.refusal(request, reply) },
            (401 | 403, None, _) => format!(
                "{host} answered {status} with a page. A firewall, a security plugin or a password on the whole site \
                 keeps Salver from /wp-json/."
            ),
            _ => {
                let message = format!(
                    "{host} answered {status}, but not with WooCommerce's data. Check the address, with any folder \
                     that WordPress is in. In WordPress, under Settings and Permalinks, choose anything but Plain."
                );
                return Error::new(Code::Unavailable, message);
            }
        };
        let said = text(&answer["message"]).map(|it| format!(" The site said: {}", sentence(&it))).unwrap_or_default();
        Error::new(Code::NotSetUp, cause + &said).quoting_outside_text()
    }
}
