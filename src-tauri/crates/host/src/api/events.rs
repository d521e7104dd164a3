//! The one event stream.

use futures::{StreamExt, stream};
use salver_api::{Lines, Routes, endpoints};
use salver_core::Result;
use salver_core::events::Numbered;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Resume {
    /// The last `seq` that was seen. Without it, or when it is too old, the stream starts with `reset`.
    after: Option<u64>,
}

endpoints! {
    FollowEvents = GET "/events" query(Resume) -> Lines<Numbered>;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app).serve(events).finish()
}

async fn events(app: App, FollowEvents { query }: FollowEvents) -> Result<Lines<Numbered>> {
    let subscription = app.services().events.subscribe(Some(query.after.unwrap_or(0)));
    let events = stream::unfold(subscription, async |mut subscription| Some((subscription.next().await, subscription)));
    Ok(Lines::of(events.take_until(app.closing.cancelled_owned())))
}
