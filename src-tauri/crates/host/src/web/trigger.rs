//! `POST /agents/{id}/trigger`, for clients that hold that agent's trigger grant.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use salver_agents::Trigger;
use salver_api::{Failure, bearer, finish, unauthorized};
use salver_core::{Code, Error, Result};
use serde_json::{Value, json};

use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new().route(
        "/agents/{id}/trigger",
        post(trigger).layer(DefaultBodyLimit::max(256 << 10)).layer(map_response(finish)),
    )
}

async fn trigger(State(app): State<App>, Path(id): Path<String>, headers: HeaderMap, body: Bytes) -> Response {
    let how =
        format!("`salver client add NAME --trigger {id}` issues one, and so does Connections in Salver's window.");
    let Some(client) = bearer(&headers).and_then(|token| app.gate.clients.by_token(token)) else {
        return unauthorized(&format!("Send a client token as `Authorization: Bearer TOKEN`. {how}"));
    };
    app.gate.clients.record_seen(&client.id);
    // A webhook keeps its address when its agent is renamed.
    let id = app.agents.current_id(&id).await.unwrap_or(id);
    if !client.grant.triggers.contains(&id) {
        let refusal = Error::new(Code::NotGranted, format!("This needs a token that may start {id}. {how}"));
        return (StatusCode::FORBIDDEN, Json(refusal)).into_response();
    }
    let key = headers.get("idempotency-key").filter(|key| !key.is_empty());
    let idempotency_key = key.map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    let queue = async {
        app.agents
            .trigger(&id, Trigger { caller: client.caller(), input: input(&body)?, idempotency_key, chain_id: None })
            .await
    };
    match queue.await {
        Ok(run) => {
            (StatusCode::ACCEPTED, Json(json!({"runId": run.id, "chainId": run.chain_id, "status": run.status})))
                .into_response()
        }
        Err(error) => {
            tracing::warn!("{} could not trigger {id}: {error}", client.name);
            Failure(error.public()).into_response()
        }
    }
}

/// A webhook cannot wrap what it sends, so a body that is not just `{"input": …}` is itself the input.
fn input(body: &[u8]) -> Result<Option<Value>> {
    if body.trim_ascii().is_empty() {
        return Ok(None);
    }
    let not_json = |cause| Error::invalid(format!("The body is not JSON: {cause}. Send nothing, or {{\"input\": …}}."));
    let input = match serde_json::from_slice(body).map_err(not_json)? {
        Value::Object(mut fields) if fields.keys().all(|name| name == "input") => fields.remove("input"),
        whole => Some(whole),
    };
    Ok(input.filter(|input| !input.is_null()))
}
