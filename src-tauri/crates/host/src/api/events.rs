//! The one event stream.

use axum::Router;
use axum::extract::{Query, State};
use axum::response::Response;
use axum::routing::get;
use futures::{StreamExt, stream};
use serde::Deserialize;

use super::reply::json_lines;
use crate::App;

#[derive(Deserialize)]
struct Resume {
    /// The last `seq` that was seen. Without it, or when it is too old, the stream starts with `reset`.
    #[serde(default)]
    after: u64,
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/events", get(events))
}

async fn events(State(app): State<App>, Query(resume): Query<Resume>) -> Response {
    let subscription = app.services().events.subscribe(Some(resume.after));
    let events = stream::unfold(subscription, async |mut subscription| Some((subscription.next().await, subscription)));
    json_lines(events.take_until(app.closing.cancelled_owned()))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<salver_core::events::Numbered>();
}
