//! Where a provider sends the browser back to after a sign-in. Its credential is the `state` that Salver made up.

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::response::IntoResponse;
use axum::routing::get;
use salver_mail::oauth::{CALLBACK_PATH, Callback};

use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new().route(CALLBACK_PATH, get(finish))
}

/// Plain text, since part of it is the provider's.
async fn finish(State(app): State<App>, Query(callback): Query<Callback>) -> impl IntoResponse {
    let (status, text) = match app.built_in.mail.sign_ins.finish(callback).await {
        Ok(address) => (StatusCode::OK, format!("Salver is signed in to {address}. You can close this page.")),
        Err(error) => (StatusCode::BAD_REQUEST, format!("Salver was not signed in. {error}")),
    };
    (status, [(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text)
}
