//! The owner's credentials: a token in an owner-only file, and sessions that a page gets for a one-time code.
//!
//! No credential outlives the host. Credentials are sent in a header, because cookies on 127.0.0.1 are shared between
//! ports.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use parking_lot::Mutex;
use salver_api::{Owner, Routes, bearer, endpoints, unauthorized};
use salver_core::clock::{Clock, MINUTE, Millis};
use salver_core::{Code, Error, Result, ids};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

const CODE_LIFETIME: Millis = 10 * MINUTE;

/// Tokens and codes are looked up by their hashes, so that the time a comparison takes says nothing about a secret.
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

endpoints! {
    MakeSignInLink = POST "/sign-in-links" -> SignInLink;
    /// Its credential is the one-time code in its body.
    OpenSession = POST "/sessions" body(SignIn) -> Session;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app).serve(new_link).finish()
}

/// These need no owner's token.
pub(super) fn open_routes(app: App) -> Routes {
    Routes::with(app.keys).serve(open_session).finish()
}

async fn new_link(app: App, _: MakeSignInLink) -> Result<SignInLink> {
    let (code, now) = (ids::new_token(), app.keys.clock.millis());
    let mut codes = app.keys.codes.lock();
    codes.retain(|_, expires_at| *expires_at > now);
    codes.insert(ids::digest(&code), now + CODE_LIFETIME);
    Ok(SignInLink { url: format!("{}/#code={code}", app.url()) })
}

async fn open_session(keys: OwnerKeys, OpenSession { body }: OpenSession) -> Result<Session> {
    let expires_at = keys.codes.lock().remove(&ids::digest(&body.code));
    if expires_at.is_none_or(|at| at <= keys.clock.millis()) {
        let message = "This sign-in link was used, or is too old. Open Salver from the tray, or run `salver ui`.";
        return Err(Error::new(Code::Unauthorized, message));
    }
    let token = ids::new_token();
    keys.tokens.lock().insert(ids::digest(&token), Owner::Window);
    Ok(Session { token })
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
