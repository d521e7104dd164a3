//! Every module's connections: listing, testing, saving, removing and syncing them.

use futures::channel::mpsc;
use salver_api::{Lines, Routes, endpoints};
use salver_core::tool::{Progress, ProgressReport};
use salver_core::{Error, Result};
use salver_module::connection::{AnyAccount, AnyConnection, AnyForm, CopyState, Finding, KindId, Words};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::App;

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionKind {
    pub id: KindId,
    pub words: Words,
}

/// Not in the path, since an id may be any text.
#[derive(Serialize, Deserialize, TS)]
pub struct WhichAccount {
    pub id: String,
}

#[derive(Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum SyncNews {
    Progress { done: u64, total: u64 },
    Ended { copies: Vec<CopyState> },
    Failed { error: Error },
}

endpoints! {
    ListConnectionKinds = GET "/connections" -> Vec<ConnectionKind>;
    ListAccounts = GET "/connections/{kind}" (kind: KindId) -> Vec<AnyAccount>;
    SaveAccount = PUT "/connections/{kind}" (kind: KindId) body(AnyForm) -> Vec<Finding>;
    RemoveAccount = DELETE "/connections/{kind}" (kind: KindId) body(WhichAccount) -> ();
    /// Tries a form, and stores nothing.
    TestAccount = POST "/connections/{kind}/test" (kind: KindId) body(AnyForm) -> Vec<Finding>;
    /// Tries an account as it is stored.
    CheckAccount = POST "/connections/{kind}/check" (kind: KindId) body(WhichAccount) -> Vec<Finding>;
    /// Answers with its progress, and last with the outcome. It goes on if the caller leaves.
    SyncAccounts = POST "/connections/{kind}/sync" (kind: KindId) -> Lines<SyncNews>;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, ListConnectionKinds {}| app.modules.connections.iter().map(describe).collect())
        .serve(async |app, ListAccounts { kind }| find(&app, &kind)?.list().await)
        .serve(async |app, SaveAccount { kind, body }| find(&app, &kind)?.save(body).await)
        .serve(async |app, RemoveAccount { kind, body }| find(&app, &kind)?.remove(&body.id).await)
        .serve(async |app, TestAccount { kind, body }| find(&app, &kind)?.test(body).await)
        .serve(async |app, CheckAccount { kind, body }| find(&app, &kind)?.check(&body.id).await)
        .serve(sync)
        .finish()
}

fn describe(connection: &AnyConnection) -> Result<ConnectionKind> {
    Ok(ConnectionKind { id: connection.id(), words: connection.words() })
}

fn find<'app>(app: &'app App, kind: &KindId) -> Result<&'app AnyConnection> {
    let found = app.modules.connections.iter().find(|connection| connection.id() == *kind);
    found.ok_or_else(|| Error::not_found(format!("There is no kind of connection named {kind}.")))
}

async fn sync(app: App, SyncAccounts { kind }: SyncAccounts) -> Result<Lines<SyncNews>> {
    let with_copies = || app.modules.connections.iter().filter(|connection| connection.words().copy.is_some());
    let Some(connection) = with_copies().find(|connection| connection.id() == kind).cloned() else {
        let names: Vec<_> = with_copies().map(|connection| connection.id().to_string()).collect();
        return Err(Error::invalid(format!("Salver keeps no copy named {kind}. Choose from: {}.", names.join(", "))));
    };
    let (news, stream) = mpsc::unbounded();
    let listener = news.clone();
    let progress = Progress::new(move |ProgressReport { done, total, .. }| {
        let _ = listener.unbounded_send(SyncNews::Progress { done: done as u64, total: total.unwrap_or(done) as u64 });
    });
    tokio::spawn(app.closing.clone().run_until_cancelled_owned(async move {
        let _ = news.unbounded_send(match connection.sync(&progress).await {
            Ok(copies) => SyncNews::Ended { copies },
            Err(error) => SyncNews::Failed { error: error.for_owner() },
        });
    }));
    Ok(Lines::of(stream))
}
