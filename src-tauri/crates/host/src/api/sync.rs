//! Bringing a local copy up to date. The answer is a stream of progress that ends with the outcome.

use axum::Router;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::post;
use futures::channel::mpsc;
use salver_core::tool::{Progress, ProgressReport};
use salver_core::{Error, Result};
pub use salver_remote::CopyState;
use serde::{Deserialize, Serialize};

use super::reply::json_lines;
use crate::App;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Mail,
    Contacts,
    Remarkable,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum SyncNews {
    Progress { done: u64, total: u64 },
    Ended { copies: Vec<CopyState> },
    Failed { error: Error },
}

pub(super) fn routes() -> Router<App> {
    Router::new().route("/sync/{source}", post(start))
}

async fn start(State(app): State<App>, Path(source): Path<Source>) -> Response {
    let (news, stream) = mpsc::unbounded();
    let listener = news.clone();
    let progress = Progress::new(move |ProgressReport { done, total, .. }| {
        let _ = listener.unbounded_send(SyncNews::Progress { done: done as u64, total: total.unwrap_or(done) as u64 });
    });
    tokio::spawn(app.closing.clone().run_until_cancelled_owned(async move {
        let _ = news.unbounded_send(match sync(&app, source, &progress).await {
            Ok(copies) => SyncNews::Ended { copies },
            Err(error) => SyncNews::Failed { error },
        });
    }));
    json_lines(stream)
}

async fn sync(app: &App, source: Source, progress: &Progress) -> Result<Vec<CopyState>> {
    let crate::BuiltIn { mail, contacts, remarkable, .. } = &app.built_in;
    match source {
        Source::Contacts => Ok(vec![contacts.sync(progress).await?]),
        Source::Remarkable => Ok(vec![remarkable.sync(progress).await?]),
        Source::Mail => {
            mail.settings()?.account(None)?;
            mail.sync(progress).await?;
            mail.copy_states().await
        }
    }
}
