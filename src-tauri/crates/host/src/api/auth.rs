//! The owner's credentials: a token in an owner-only file, and sessions that a page gets for a one-time code.
//!
//! None outlives the host. They travel in a header, because cookies on 127.0.0.1 are shared between ports.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use salver_core::clock::{Clock, MINUTE, Millis};
use salver_core::{Code, Error, ids};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

const CODE_LIFETIME: Millis = 10 * MINUTE;

/// How the owner is reaching the API. Handlers take it as an `Extension`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Window,
    CommandLine,
}

impl Owner {
    /// For the record of who decided: the system's user name, and where they did it.
    pub fn signature(self) -> String {
        let user = ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
        let place = match self {
            Self::Window => "window",
            Self::CommandLine => "command line",
        };
        format!("{} ({place})", user.as_deref().unwrap_or("owner"))
    }
}

/// Looked up by hash, so that the time a comparison takes says nothing about a secret.
#[derive(Clone)]
pub(crate) struct OwnerKeys {
    owner_token: Arc<str>,
    tokens: Arc<Mutex<HashMap<String, Owner>>>,
    codes: Arc<Mutex<HashMap<String, Millis>>>,
    clock: Clock,
}

impl OwnerKeys {
    pub fn new(clock: Clock) -> Self {
        let token = ids::new_token();
        let tokens = Arc::new(Mutex::new(HashMap::from([(ids::digest(&token), Owner::CommandLine)])));
        Self { owner_token: token.into(), tokens, codes: Arc::default(), clock }
    }

    pub fn owner_token(&self) -> String {
        self.owner_token.to_string()
    }
}

#[derive(Serialize, Deserialize, TS)]
pub struct SignInLink {
    /// Works once. The code is in the fragment, which a browser never sends or logs.
    pub url: String,
}

#[derive(Deserialize, TS)]
pub struct SignIn {
    code: String,
}

#[derive(Serialize, TS)]
pub struct Session {
    token: String,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/sign-in-links", post(new_link))
}

async fn new_link(State(app): State<App>) -> Json<SignInLink> {
    let (code, now) = (ids::new_token(), app.keys.clock.millis());
    let mut codes = app.keys.codes.lock();
    codes.retain(|_, expires_at| *expires_at > now);
    codes.insert(ids::digest(&code), now + CODE_LIFETIME);
    Json(SignInLink { url: format!("{}/#code={code}", app.url()) })
}

pub(super) async fn open_session(State(app): State<App>, Json(sign_in): Json<SignIn>) -> Response {
    let expires_at = app.keys.codes.lock().remove(&ids::digest(&sign_in.code));
    if expires_at.is_none_or(|at| at <= app.keys.clock.millis()) {
        return unauthorized(
            "This sign-in link was used, or is too old. Open Salver from the tray, or run `salver ui`.",
        );
    }
    let token = ids::new_token();
    app.keys.tokens.lock().insert(ids::digest(&token), Owner::Window);
    Json(Session { token }).into_response()
}

pub(super) async fn require_owner(State(app): State<App>, mut request: Request, next: Next) -> Response {
    let owner = bearer(request.headers()).and_then(|token| app.keys.tokens.lock().get(&ids::digest(token)).copied());
    let Some(owner) = owner else {
        return unauthorized(
            "/api is for Salver's owner, and client tokens do not work here. Open Salver from the tray, or run `salver ui`.",
        );
    };
    request.extensions_mut().insert(owner);
    next.run(request).await
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// A 401. `advice` says how to get a credential.
pub(crate) fn unauthorized(advice: &str) -> Response {
    let challenge = [(WWW_AUTHENTICATE, "Bearer realm=\"Salver\"")];
    (StatusCode::UNAUTHORIZED, challenge, Json(Error::new(Code::Unauthorized, advice))).into_response()
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<SignIn>().add::<Session>();
}
