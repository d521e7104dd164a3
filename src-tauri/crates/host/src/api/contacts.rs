//! The address book's account.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use salver_contacts::account::{Form, Shown};
use salver_remote::Finding;

use super::Reply;
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new().route("/contacts", get(show).put(save).delete(remove)).route("/contacts/test", post(test))
}

async fn show(State(app): State<App>) -> Reply<Option<Shown>> {
    Ok(Json(app.built_in.contacts.account().await?))
}

async fn save(State(app): State<App>, Json(form): Json<Form>) -> Reply<()> {
    Ok(Json(app.built_in.contacts.save(form).await?))
}

async fn remove(State(app): State<App>) -> Reply<()> {
    Ok(Json(app.built_in.contacts.remove().await?))
}

async fn test(State(app): State<App>, Json(form): Json<Form>) -> Reply<Vec<Finding>> {
    Ok(Json(app.built_in.contacts.test(form).await?))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<Shown>().add::<Form>();
}
