//! The Gallery: exported reMarkable pages, and the library that they come from. Exporting is a tool call.

use axum::extract::{Path, Query, State};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use salver_remarkable::gallery::{Book, ExportedPage};
use salver_remarkable::{Catalogue, Contents, Words};
use serde::Deserialize;

use super::reply::download;
use super::{Failure, Reply};
use crate::App;

#[derive(Deserialize)]
struct Size {
    #[serde(default)]
    thumbnail: bool,
}

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/gallery/books", get(books))
        .route("/gallery/books/{id}", get(exported_pages).delete(delete))
        .route("/gallery/exports/{id}/picture", get(exported_picture))
        .route("/gallery/exports/{id}/words", get(exported_words))
        .route("/gallery/documents", get(catalogue))
        .route("/gallery/documents/{id}", get(contents))
        .route("/gallery/documents/{id}/{number}/picture", get(picture))
        .route("/gallery/documents/{id}/{number}/words", get(words))
}

async fn books(State(app): State<App>) -> Reply<Vec<Book>> {
    Ok(Json(app.built_in.remarkable.books().await?))
}

async fn exported_pages(State(app): State<App>, Path(id): Path<String>) -> Reply<Vec<ExportedPage>> {
    Ok(Json(app.built_in.remarkable.exported_pages(id).await?))
}

/// The body lists the pages' ids.
async fn delete(State(app): State<App>, Path(id): Path<String>, Json(pages): Json<Vec<String>>) -> Reply<()> {
    Ok(Json(app.built_in.remarkable.delete_exports(id, pages).await?))
}

async fn exported_picture(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(size): Query<Size>,
) -> Result<Response, Failure> {
    Ok(download("image/png", app.built_in.remarkable.exported_picture(&id, size.thumbnail).await?))
}

async fn exported_words(State(app): State<App>, Path(id): Path<String>) -> Reply<Words> {
    Ok(Json(app.built_in.remarkable.exported_words(id).await?))
}

async fn catalogue(State(app): State<App>) -> Reply<Catalogue> {
    Ok(Json(app.built_in.remarkable.catalogue().await?))
}

async fn contents(State(app): State<App>, Path(id): Path<String>) -> Reply<Contents> {
    Ok(Json(app.built_in.remarkable.contents(&id).await?))
}

async fn picture(
    State(app): State<App>,
    Path((id, number)): Path<(String, i64)>,
    Query(size): Query<Size>,
) -> Result<Response, Failure> {
    Ok(download("image/png", app.built_in.remarkable.picture(&id, number, size.thumbnail).await?))
}

async fn words(State(app): State<App>, Path((id, number)): Path<(String, i64)>) -> Reply<Words> {
    Ok(Json(app.built_in.remarkable.words(&id, number).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Book>().add::<ExportedPage>().add::<Catalogue>().add::<Contents>().add::<Words>();
}
