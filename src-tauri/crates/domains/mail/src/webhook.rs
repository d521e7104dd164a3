//! `POST /inbound/sendgrid`: SendGrid's Inbound Parse, with a secret of its own.

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use salver_api::{Failure, bearer};
use salver_core::{Code, Error};
use serde_json::json;

use crate::Mail;

/// SendGrid takes 30 MB, and the raw form carries that with its encoding.
const LARGEST_POST: usize = 48 << 20;

pub(super) fn routes(mail: Mail) -> Router {
    Router::new().route("/inbound/sendgrid", post(receive)).with_state(mail)
}

async fn receive(State(mail): State<Mail>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let keep = async {
        // Before the body is read, so that a stranger cannot make Salver hold one.
        mail.admit_inbound(&secret(&head.headers).unwrap_or_default()).await?;
        let too_large =
            |_| Error::new(Code::TooLarge, format!("The post was cut off, or is over {} MiB.", LARGEST_POST >> 20));
        let body = axum::body::to_bytes(body, LARGEST_POST).await.map_err(too_large)?;
        let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        mail.receive(content_type.unwrap_or_default(), body.into()).await
    };
    match keep.await {
        Ok(id) => Json(json!({"emailId": id})).into_response(),
        Err(error) if error.code == Code::Unauthorized => Failure(error).into_response(),
        // SendGrid tries again after a 5xx, so a locked keychain or a slip in the settings loses no mail.
        Err(error) if matches!(error.code, Code::NotSetUp | Code::Unavailable) => {
            tracing::warn!("inbound mail was put off: {error}");
            Failure(Error::new(Code::Unavailable, "Salver cannot take mail just now.")).into_response()
        }
        Err(error) => {
            tracing::warn!("inbound mail was refused: {error}");
            Failure(error.public()).into_response()
        }
    }
}

/// SendGrid can send no header of one's choice, but does send the password in its address.
fn secret(headers: &HeaderMap) -> Option<String> {
    bearer(headers).map(str::to_owned).or_else(|| {
        let pair = STANDARD.decode(headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Basic ")?).ok()?;
        Some(str::from_utf8(&pair).ok()?.split_once(':')?.1.to_owned())
    })
}
