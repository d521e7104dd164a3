//! How a route refuses: always as JSON in the shape of [`Error`].

use axum::Json;
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use salver_core::{Code, Error};

pub struct Failure(pub Error);

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::InvalidArguments | Code::CurrencyNeeded => StatusCode::BAD_REQUEST,
            Code::Unauthorized => return unauthorized(&self.0.message),
            Code::NotFound | Code::UnknownTool => StatusCode::NOT_FOUND,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Unavailable | Code::Interrupted => StatusCode::SERVICE_UNAVAILABLE,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::CONFLICT,
        };
        if self.0.code == Code::Internal {
            tracing::error!("{}", self.0);
        }
        (status, Json(self.0.for_owner())).into_response()
    }
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// A 401. The message says how to get a credential.
pub fn unauthorized(message: &str) -> Response {
    let challenge = [(WWW_AUTHENTICATE, "Bearer realm=\"Salver\"")];
    (StatusCode::UNAUTHORIZED, challenge, Json(Error::new(Code::Unauthorized, message))).into_response()
}

/// Gives axum's own plain-text refusals our shape, and keeps every answer out of caches.
pub async fn finish(mut response: Response) -> Response {
    let status = response.status();
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if status.is_client_error() && !is_json {
        let body = axum::body::to_bytes(response.into_body(), 1 << 16).await.unwrap_or_default();
        let code = if status == StatusCode::PAYLOAD_TOO_LARGE { Code::TooLarge } else { Code::InvalidArguments };
        let message = format!("{status}. {}", String::from_utf8_lossy(&body));
        response = (status, Json(Error::new(code, message.trim_end()))).into_response();
    }
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
