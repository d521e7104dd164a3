//! An OpenAPI document as a server: its operations, and calling them.

mod document;
mod request;

use reqwest::Url;
use reqwest::header::{HeaderName, LINK, LOCATION};
use salver_core::secrets::Supplies;
use salver_core::text::clip;
use salver_core::tool::{Call, Output, Plan, Preview};
use salver_core::{Code, Error, Result, Services, files, ids};
use serde::Serialize;
use serde_json::Value;

pub use self::document::{Document, Operation, Place};
use salver_remote::body::Shown;
use salver_remote::captures::Captures;
use salver_remote::endpoint::{Endpoint, Request};

#[derive(Clone)]
pub struct Api {
    pub services: Services,
    /// A URL, or a path that starts at the home.
    pub document: String,
    /// With no address, the document gives it.
    pub endpoint: Endpoint,
}

#[derive(Serialize)]
struct Answer {
    status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
    /// Where many APIs name the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    #[serde(flatten)]
    shown: Shown,
}

impl Api {
    /// The document's `server` is then a whole address, if it can be.
    pub async fn read(&self) -> Result<Document> {
        let source = Url::parse(self.document.trim()).ok().filter(|url| url.scheme().starts_with("http"));
        let bytes = match &source {
            Some(url) => self.fetch(url).await?,
            None => {
                let file = self.services.home.root().join(files::expand_tilde(self.document.trim().as_ref()));
                let unreadable = |cause| Error::invalid(format!("The OpenAPI document cannot be read: {cause}."));
                tokio::fs::read(&file).await.map_err(|cause| unreadable(cause).with_detail(file.display()))?
            }
        };
        let mut document = files::blocking(move || Document::read(&bytes)).await?;
        let named = Url::options().base_url(source.as_ref()).parse(document.server.as_deref().unwrap_or("/"));
        document.server = named.ok().map(String::from);
        if self.endpoint.url.is_empty() {
            document.operations.iter_mut().for_each(|operation| operation.server = document.server.clone());
        }
        Ok(document)
    }

    /// Credentials go along only to the API's own host. While that is not known, only to a host that asks for them.
    async fn fetch(&self, url: &Url) -> Result<Vec<u8>> {
        let signed = Endpoint { url: url.to_string(), ..self.endpoint.clone() };
        let bare = Endpoint { headers: Supplies::new(), query: Supplies::new(), ..signed.clone() };
        if !self.endpoint.url.is_empty() {
            return self.get(url, if self.endpoint.base()?.origin() == url.origin() { signed } else { bare }).await;
        }
        match self.get(url, bare).await {
            Err(error) if error.code == Code::NotSetUp => self.get(url, signed).await,
            outcome => outcome,
        }
    }

    async fn get(&self, url: &Url, endpoint: Endpoint) -> Result<Vec<u8>> {
        let (line, request) = (endpoint.open(&self.services).await?, Request::get(url));
        match line.send(&request).await? {
            reply if reply.status.is_success() => Ok(reply.body),
            reply => Err(line.refusal(&request, &reply)),
        }
    }

    fn endpoint_of(&self, operation: &Operation) -> Result<Endpoint> {
        let url = Some(self.endpoint.url.clone()).filter(|url| !url.is_empty()).or(operation.server.clone());
        let none = || Error::new(Code::NotSetUp, "The document names no address, so base_url must give one.");
        Ok(Endpoint { url: url.ok_or_else(none)?, ..self.endpoint.clone() })
    }

    /// Where an operation's requests go.
    pub fn address(&self, operation: &Operation) -> Result<String> {
        Ok(self.endpoint_of(operation)?.url)
    }

    /// The request is the preview. `server` is the title of the server.
    pub fn plan(&self, server: &str, operation: &Operation, arguments: &Value) -> Result<Plan> {
        let request = operation.request(&self.endpoint_of(operation)?, arguments)?;
        let url = Url::parse(&request.url).map_err(Error::internal)?;
        let route = format!("{} {}", request.method, clip(url.path(), 80));
        let title = if operation.summary.is_empty() { &operation.name } else { &operation.summary };
        let mut preview = Preview::new(clip(title, 80), format!("{server} · {route}"))
            .text("Request", format!("{} {url}", request.method));
        for (name, value) in url.query_pairs() {
            preview = preview.text("Sends", format!("{name} = {value}"));
        }
        for (name, value) in &request.headers {
            preview = preview.text("Header", format!("{name}: {value}"));
        }
        preview = request.body.iter().fold(preview, |preview, (_, text)| preview.text("Body", text));
        // A POST names a collection, in which other things may be made meanwhile.
        let whole = ids::digest(serde_json::to_string(&request)?);
        let key = if request.method == "POST" { format!("post:{whole}") } else { format!("url:{url}") };
        let plan = Plan::new(arguments.clone(), preview);
        Ok(plan.target(key, format!("the request {route}"), Some(whole)))
    }

    pub async fn call(&self, operation: &Operation, arguments: &Value, call: &Call) -> Result<Output> {
        let endpoint = self.endpoint_of(operation)?;
        let (request, line) = (operation.request(&endpoint, arguments)?, endpoint.open(&self.services).await?);
        let reply = line.send(&request).await?;
        let header = |name: HeaderName| Some(clip(&line.redactor.text(reply.headers.get(name)?.to_str().ok()?), 1000));
        let (status, location, link) = (reply.status.as_u16(), header(LOCATION), header(LINK));
        // "See other" is how some APIs say that a change is made.
        if !reply.status.is_success() && status != 303 {
            return Err(line.refusal(&request, &reply));
        }
        let url = Url::parse(&request.url).map_err(Error::internal)?;
        let shown = Shown::of(&self.services, call, (&url, &reply.headers, reply.body), &line.redactor).await?;
        let answer = Answer { status, location, link, shown };
        answer.shown.output(&answer)
    }

    pub async fn read_on(&self, capture_id: &str, offset: usize, call: &Call) -> Result<Output> {
        Captures::of(&self.services, call).read(capture_id, offset).await
    }
}
