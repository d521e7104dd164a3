//! Signing in through a browser: where the owner begins, and where the provider sends them back to.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::response::IntoResponse;
use axum::routing::get;
use salver_api::{Routes, endpoints};
use salver_module::Surroundings;

use crate::Mail;
use crate::oauth::{CALLBACK_PATH, Callback};

endpoints! {
    /// Answers with the address to open in a browser.
    BeginSignIn = POST "/mail/accounts/{name}/sign-in" (name: String) -> String;
    /// When the account's refresh token was stored, if it has one.
    GetSignInTime = GET "/mail/accounts/{name}/sign-in" (name: String) -> Option<i64>;
}

pub(crate) fn routes(mail: Mail, host: Arc<dyn Surroundings>) -> Routes {
    Routes::with((mail, host))
        .serve(async |(mail, host), BeginSignIn { name }| {
            Ok(mail.sign_ins.begin(mail.settings()?.account(Some(&name))?, &host.url())?.into())
        })
        .serve(async |(mail, _), GetSignInTime { name }| {
            mail.sign_ins.signed_in_at(mail.settings()?.account(Some(&name))?).await
        })
        .finish()
}

/// Its credential is the `state` that Salver made up.
pub(crate) fn callback(mail: Mail) -> Router {
    Router::new().route(CALLBACK_PATH, get(finish)).with_state(mail)
}

/// Plain text, since part of it is the provider's.
async fn finish(State(mail): State<Mail>, Query(callback): Query<Callback>) -> impl IntoResponse {
    let (status, text) = match mail.sign_ins.finish(callback).await {
        Ok(address) => (StatusCode::OK, format!("Salver is signed in to {address}. You can close this page.")),
        Err(error) => (StatusCode::BAD_REQUEST, format!("Salver was not signed in. {error}")),
    };
    (status, [(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text)
}
