//! The mail accounts.

use axum::extract::{Path, State};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use salver_mail::accounts::Form;
pub use salver_mail::accounts::Shown as MailAccount;
use salver_remote::Finding;

use super::Reply;
use crate::App;

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/mail/accounts", get(list).post(save))
        .route("/mail/accounts/{name}", delete(remove))
        .route("/mail/accounts/{name}/sign-in", post(sign_in))
        .route("/mail/test", post(test))
}

async fn list(State(app): State<App>) -> Reply<Vec<MailAccount>> {
    Ok(Json(app.built_in.mail.accounts().await?))
}

async fn save(State(app): State<App>, Json(form): Json<Form>) -> Reply<()> {
    Ok(Json(app.built_in.mail.save(form).await?))
}

async fn remove(State(app): State<App>, Path(name): Path<String>) -> Reply<()> {
    Ok(Json(app.built_in.mail.remove(&name).await?))
}

async fn test(State(app): State<App>, Json(form): Json<Form>) -> Reply<Vec<Finding>> {
    Ok(Json(app.built_in.mail.test(form).await?))
}

/// The address to open in a browser.
async fn sign_in(State(app): State<App>, Path(name): Path<String>) -> Reply<String> {
    let mail = &app.built_in.mail;
    Ok(Json(mail.sign_ins.begin(mail.settings()?.account(Some(&name))?, &app.url())?.into()))
}

#[cfg(test)]
pub(super) fn types(types: &mut super::bindings::Types) {
    types.add::<MailAccount>().add::<Form>().add::<Finding>();
}
