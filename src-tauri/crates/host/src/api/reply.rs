//! How the control API answers: JSON, with every failure in the shape of [`Error`].

use axum::Json;
use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};
use salver_core::{Code, Error};
use serde::Serialize;

pub type Reply<T> = Result<Json<T>, Failure>;

pub struct Failure(pub Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::InvalidArguments | Code::CurrencyNeeded => StatusCode::BAD_REQUEST,
            Code::NotFound | Code::UnknownTool => StatusCode::NOT_FOUND,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Unavailable | Code::Interrupted => StatusCode::SERVICE_UNAVAILABLE,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::CONFLICT,
        };
        if self.0.code == Code::Internal {
            tracing::error!("{}", self.0);
        }
        // The owner may see the cause, so it goes in the message.
        (status, Json(Error { message: self.0.to_string(), detail: None, ..self.0 })).into_response()
    }
}

/// A file to save, which a browser never renders.
pub(super) fn download(media_type: &str, bytes: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, "attachment")], bytes).into_response()
}

/// An open-ended answer of one JSON value a line.
pub(super) fn json_lines<T: Serialize>(items: impl Stream<Item = T> + Send + 'static) -> Response {
    let lines = items.map(|item| serde_json::to_string(&item).map(|line| line + "\n"));
    ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response()
}

/// Gives axum's own plain-text refusals our shape, and keeps every answer out of caches.
pub(crate) async fn finish(mut response: Response) -> Response {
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
