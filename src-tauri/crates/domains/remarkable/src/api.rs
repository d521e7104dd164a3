//! What the owner does with reMarkable documents beside calling tools: the Gallery, imports, and the tablet's key.

use salver_api::{Download, Routes, Upload, endpoints};
use salver_module::Samples;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::gallery::{Book, ExportedPage};
use crate::{Catalogue, Contents, LARGEST_IMPORT_BYTES, Remarkable, Summary, Words};

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "ImportedFile")]
pub struct Importing {
    pub name: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct HostKey {
    pub fingerprint: String,
}

#[derive(Deserialize, TS)]
#[ts(optional_fields)]
pub struct PictureSize {
    thumbnail: Option<bool>,
}

endpoints! {
    ListBooks = GET "/gallery/books" -> Vec<Book>;
    ListExportedPages = GET "/gallery/books/{id}" (id: String) -> Vec<ExportedPage>;
    /// The body lists the pages' ids.
    DeleteExportedPages = DELETE "/gallery/books/{id}" (id: String) body(Vec<String>) -> ();
    GetExportedPicture = GET "/gallery/exports/{id}/picture" (id: String) query(PictureSize) -> Download;
    GetExportedWords = GET "/gallery/exports/{id}/words" (id: String) -> Words;
    ListDocuments = GET "/gallery/documents" -> Catalogue;
    GetDocument = GET "/gallery/documents/{id}" (id: String) -> Contents;
    GetPagePicture = GET "/gallery/documents/{id}/{page}/picture" (id: String, page: i64) query(PictureSize) -> Download;
    GetPageWords = GET "/gallery/documents/{id}/{page}/words" (id: String, page: i64) -> Words;
    ImportDocument = POST "/remarkable/imports" query(Importing) body(Upload<LARGEST_IMPORT_BYTES>) -> Summary;
    RemoveImportedDocument = DELETE "/remarkable/imports/{id}" (id: String) -> ();
    TrustTablet = PUT "/remarkable/host-key" body(HostKey) -> ();
    AddSampleNotebook = POST "/demo/notebook" -> ();
}

pub(crate) fn routes(server: Remarkable) -> Routes {
    Routes::with(server)
        .serve(async |server, ListBooks {}| server.books().await)
        .serve(async |server, ListExportedPages { id }| server.exported_pages(id).await)
        .serve(async |server, DeleteExportedPages { id, body }| server.delete_exports(id, body).await)
        .serve(async |server, GetExportedPicture { id, query }| {
            server.exported_picture(&id, query.thumbnail == Some(true)).await.map(png)
        })
        .serve(async |server, GetExportedWords { id }| server.exported_words(id).await)
        .serve(async |server, ListDocuments {}| server.catalogue().await)
        .serve(async |server, GetDocument { id }| server.contents(&id).await)
        .serve(async |server, GetPagePicture { id, page, query }| {
            server.picture(&id, page, query.thumbnail == Some(true)).await.map(png)
        })
        .serve(async |server, GetPageWords { id, page }| server.words(&id, page).await)
        .serve(async |server, ImportDocument { query, body: Upload(file) }| server.import(query.name, file).await)
        .serve(async |server, RemoveImportedDocument { id }| server.remove_import(id).await)
        .serve(async |server, TrustTablet { body }| server.trust(&body.fingerprint).await)
        .serve(async |server, AddSampleNotebook {}| server.add().await.map(drop))
        .finish()
}

fn png(bytes: Vec<u8>) -> Download {
    Download { media_type: "image/png".into(), bytes }
}
