//! Files that tools have made.

use salver_api::{Download, Routes, endpoints};
use salver_core::exports::Export;
use salver_core::{Error, Result};

use super::desktop::Request;
use crate::App;

endpoints! {
    ListExportsOfCall = GET "/calls/{id}/exports" (id: String) -> Vec<Export>;
    GetExport = GET "/exports/{id}" (id: String) -> Export;
    DownloadExport = GET "/exports/{id}/content" (id: String) -> Download;
    ShowExportInFolder = POST "/exports/{id}/show" (id: String) -> ();
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(async |app, ListExportsOfCall { id }| app.services().exports.made_by(&id).await)
        .serve(async |app, GetExport { id }| app.services().exports.get(&id).await)
        .serve(content)
        .serve(show_in_folder)
        .finish()
}

async fn content(app: App, DownloadExport { id }: DownloadExport) -> Result<Download> {
    let Export { path, media_type, .. } = app.services().exports.get(&id).await?;
    Ok(Download { media_type, bytes: tokio::fs::read(&path).await.map_err(Error::io("read", &path))? })
}

/// Each export has a folder of its own.
async fn show_in_folder(app: App, ShowExportInFolder { id }: ShowExportInFolder) -> Result<()> {
    let mut path = app.services().exports.get(&id).await?.path;
    path.pop();
    app.shell.ask(Request::OpenFolder { path }).await
}
