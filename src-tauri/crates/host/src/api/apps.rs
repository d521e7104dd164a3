//! AI apps: their state, and connecting, testing and disconnecting them.

use futures::future::try_join_all;
use salver_api::{Routes, endpoints};
use salver_core::{Result, files};

use crate::App;
use crate::apps::moves::{self, AppServer, ServersMoved};
use crate::apps::{self, AppConnected, AppDisconnected, AppPreview, AppRequest, AppStatus, Entry, Proof, describe};

endpoints! {
    ListApps = GET "/apps" -> Vec<AppStatus>;
    GetApp = GET "/apps/{id}" (id: String) -> AppStatus;
    PreviewApp = POST "/apps/{id}/preview" (id: String) body(AppRequest) -> AppPreview;
    ConnectApp = POST "/apps/{id}/connect" (id: String) body(AppRequest) -> AppConnected;
    TestApp = POST "/apps/{id}/test" (id: String) -> Proof;
    DisconnectApp = POST "/apps/{id}/disconnect" (id: String) body(AppRequest) -> AppDisconnected;
    ListAppServers = GET "/apps/{id}/servers" (id: String) -> Vec<AppServer>;
    /// The body is the versions of the servers to move.
    MoveServersIn = POST "/apps/{id}/servers/move" (id: String) body(Vec<String>) -> ServersMoved;
    MoveServersBack = POST "/apps/{id}/servers/move-back" (id: String) -> ServersMoved;
    MakeStdioEntry = POST "/clients/{name}/entry" (name: String) -> Entry;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, ListApps {}| {
            try_join_all(apps::SUPPORTED.iter().map(|known| apps::status(&app.gate, known))).await
        })
        .serve(async |app, GetApp { id }| apps::status(&app.gate, describe(&id)?).await)
        .serve(preview)
        .serve(|app, ConnectApp { id, body }| {
            run_to_the_end(async move { apps::connect(&app.gate, describe(&id)?, body).await })
        })
        .serve(async |app, TestApp { id }| apps::test(&app.gate, describe(&id)?).await)
        .serve(|app, DisconnectApp { id, body }| {
            run_to_the_end(async move { apps::disconnect(&app, describe(&id)?, body).await })
        })
        .serve(async |app, ListAppServers { id }| moves::candidates(&app, describe(&id)?).await)
        .serve(|app, MoveServersIn { id, body }| {
            run_to_the_end(async move { moves::move_in(&app, describe(&id)?, &body).await })
        })
        .serve(|app, MoveServersBack { id }| {
            run_to_the_end(async move { moves::move_back(&app, describe(&id)?).await })
        })
        .serve(async |app, MakeStdioEntry { name }| apps::entry_for(&app.gate, &name).await)
        .finish()
}

async fn preview(app: App, PreviewApp { id, body }: PreviewApp) -> Result<AppPreview> {
    let (known, home) = (describe(&id)?, app.services().home.clone());
    body.grant(&app.gate, known)?;
    files::blocking(move || apps::preview(&home, known, &body)).await
}

/// Does the work in a task of its own, which a caller that leaves cannot stop halfway.
async fn run_to_the_end<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    tokio::spawn(work).await?
}
