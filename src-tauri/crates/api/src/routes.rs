//! The server's side: reading a request into its endpoint's type, and writing the handler's reply.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path, Query, Request};
use axum::http::Uri;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Json, Router};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use salver_core::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::typescript::{DescribedArgument, DescribedReply};
use crate::{Download, Endpoint, Failure, Lines, Owner, Parameters, TypeScript, Upload};

const MOST_JSON_BYTES: usize = 2 << 20;

/// Endpoints with their handlers. Each handler is given a clone of `State`.
#[derive(Default)]
pub struct Routes<State = ()> {
    state: State,
    routes: Vec<Route>,
}

struct Route {
    path: &'static str,
    method: MethodFilter,
    describe: fn(&mut TypeScript),
    /// The handler is boxed, so that axum's routing is compiled once and not once for each endpoint.
    answer: Arc<dyn Fn(Request) -> BoxFuture<'static, Result<Response>> + Send + Sync>,
}

impl<State: Clone + Send + Sync + 'static> Routes<State> {
    pub fn with(state: State) -> Self {
        Self { state, routes: Vec::new() }
    }

    /// The handler's second argument says which endpoint it answers.
    pub fn serve<E, Work>(self, handler: impl Fn(State, E) -> Work + Send + Sync + 'static) -> Self
    where
        E: Served,
        Work: Future<Output = Result<E::Reply>> + Send + 'static,
    {
        self.insert(move |state, _, call| Ok(handler(state, call)))
    }

    /// As [`Self::serve`], but the handler is also given the [`Owner`], so that it can record who decided.
    pub fn serve_signed<E, Work>(self, handler: impl Fn(State, Owner, E) -> Work + Send + Sync + 'static) -> Self
    where
        E: Served,
        Work: Future<Output = Result<E::Reply>> + Send + 'static,
    {
        let unguarded = || Error::internal(format!("{} is routed outside the owner's guard", E::NAME));
        self.insert(move |state, owner, call| Ok(handler(state, owner.ok_or_else(unguarded)?, call)))
    }

    fn insert<E, Work>(
        mut self,
        start: impl Fn(State, Option<Owner>, E) -> Result<Work> + Send + Sync + 'static,
    ) -> Self
    where
        E: Served,
        Work: Future<Output = Result<E::Reply>> + Send + 'static,
    {
        let shared = Arc::new((self.state.clone(), start));
        let answer = move |request| {
            let shared = shared.clone();
            let work = async move {
                let (received, (state, start)) = (Received::read(request, E::Body::MOST_BYTES).await?, &*shared);
                let call =
                    E::from_parts(&received.parameters, E::Query::read(&received.uri)?, E::Body::read(received.body)?)?;
                let work = start(state.clone(), received.owner, call)?;
                Ok(work.await?.write())
            };
            work.boxed()
        };
        let method = MethodFilter::try_from(E::METHOD).expect("an endpoint's method is a standard one");
        self.routes.push(Route { path: E::PATH, method, describe: TypeScript::add::<E>, answer: Arc::new(answer) });
        self
    }

    /// Forgets the state's type, so that routes with different states can be put together.
    pub fn finish(self) -> Routes {
        Routes { state: (), routes: self.routes }
    }
}

impl Routes {
    pub fn describe(&self, typescript: &mut TypeScript) {
        self.routes.iter().for_each(|route| (route.describe)(typescript));
    }

    pub fn into_router(self) -> Router {
        self.routes.into_iter().fold(Router::new(), |router, Route { path, method, answer, .. }| {
            router.route(path, on(method, async move |request: Request| answer(request).await.map_err(Failure)))
        })
    }
}

impl FromIterator<Routes> for Routes {
    fn from_iter<All: IntoIterator<Item = Routes>>(all: All) -> Self {
        Self { state: (), routes: all.into_iter().flat_map(|some| some.routes).collect() }
    }
}

struct Received {
    parameters: Parameters,
    uri: Uri,
    /// Set by the guard that checks the credential.
    owner: Option<Owner>,
    body: Vec<u8>,
}

impl Received {
    async fn read(request: Request, most_bytes: usize) -> Result<Self> {
        let (mut head, body) = request.into_parts();
        let Path(parameters) = Path::<HashMap<String, String>>::from_request_parts(&mut head, &())
            .await
            .map_err(|_| Error::invalid("The request's address is not UTF-8 text."))?;
        let too_large =
            |_| Error::new(Code::TooLarge, format!("That is over {} MiB, or was cut off.", most_bytes >> 20));
        let body = axum::body::to_bytes(body, most_bytes).await.map_err(too_large)?.into();
        Ok(Self { parameters: Parameters(parameters), owner: head.extensions.get().copied(), uri: head.uri, body })
    }
}

/// An endpoint whose parts a server can read and write.
pub trait Served:
    Endpoint<Query: ReadQuery + DescribedArgument, Body: ReadBody + DescribedArgument, Reply: WriteReply + DescribedReply>
{
}

impl<E> Served for E where
    E: Endpoint<
            Query: ReadQuery + DescribedArgument,
            Body: ReadBody + DescribedArgument,
            Reply: WriteReply + DescribedReply,
        >
{
}

pub trait ReadQuery: Sized + Send {
    fn read(uri: &Uri) -> Result<Self>;
}

impl ReadQuery for () {
    fn read(_: &Uri) -> Result<()> {
        Ok(())
    }
}

impl<T: DeserializeOwned + Send> ReadQuery for (T,) {
    fn read(uri: &Uri) -> Result<Self> {
        let Query(query) = Query::try_from_uri(uri).map_err(|cause| Error::invalid(cause.body_text()))?;
        Ok((query,))
    }
}

pub trait ReadBody: Sized + Send {
    const MOST_BYTES: usize = MOST_JSON_BYTES;

    fn read(bytes: Vec<u8>) -> Result<Self>;
}

impl ReadBody for () {
    fn read(_: Vec<u8>) -> Result<()> {
        Ok(())
    }
}

impl<T: DeserializeOwned + Send> ReadBody for (T,) {
    fn read(bytes: Vec<u8>) -> Result<Self> {
        Ok((from_json(&mut serde_json::Deserializer::from_slice(&bytes))?,))
    }
}

impl<const MOST_BYTES: usize> ReadBody for (Upload<MOST_BYTES>,) {
    const MOST_BYTES: usize = MOST_BYTES;

    fn read(bytes: Vec<u8>) -> Result<Self> {
        Ok((Upload(bytes),))
    }
}

/// A refusal names the field. It leaves out the parser's own words, which can quote a password.
pub fn from_json<'json, T: DeserializeOwned>(json: impl serde::Deserializer<'json>) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|cause| match cause.path().iter().next() {
        Some(_) => Error::invalid(format!("The value of {} cannot be used.", cause.path())),
        None => Error::invalid("Salver could not read this request. If it was just updated, open its window again."),
    })
}

pub trait WriteReply {
    fn write(self) -> Response;
}

impl<T: Serialize> WriteReply for T {
    fn write(self) -> Response {
        Json(self).into_response()
    }
}

impl WriteReply for Download {
    fn write(self) -> Response {
        ([(CONTENT_TYPE, self.media_type.as_str()), (CONTENT_DISPOSITION, "attachment")], self.bytes).into_response()
    }
}

impl<T: Serialize + 'static> WriteReply for Lines<T> {
    fn write(self) -> Response {
        let lines = self.0.map(|item| serde_json::to_string(&item).map(|line| line + "\n"));
        ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response()
    }
}
