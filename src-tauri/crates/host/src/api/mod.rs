//! The control API behind the window, the tray and the command line. Only the owner reaches it.
//!
//! Each module has its `routes`, and lists its `types` for the window's generated bindings.

pub mod activity;
mod agent_settings;
pub mod agents;
pub mod approvals;
pub mod apps;
pub mod auth;
#[cfg(test)]
mod bindings;
pub mod clients;
mod contacts;
pub mod demo;
pub mod desktop;
mod events;
mod exports;
mod gallery;
pub mod hosted;
mod hosts;
pub mod mail;
mod model;
pub mod order_backend;
pub mod orders;
pub mod provenance;
mod rehearsals;
pub mod remarkable;
mod reply;
mod rules;
pub mod runs;
pub mod secrets;
pub mod settings;
pub mod status;
pub mod storage;
pub mod sync;
pub mod tools;
pub mod undo;
pub mod vaults;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::post;
use salver_core::Error;

pub(crate) use self::reply::finish;
pub use self::reply::{Failure, Reply};
use crate::App;

pub(crate) fn routes(app: &App) -> Router<App> {
    Router::new()
        .merge(activity::routes())
        .merge(agent_settings::routes())
        .merge(agents::routes())
        .merge(approvals::routes())
        .merge(apps::routes())
        .merge(auth::routes())
        .merge(clients::routes())
        .merge(contacts::routes())
        .merge(demo::routes())
        .merge(desktop::routes())
        .merge(events::routes())
        .merge(exports::routes())
        .merge(gallery::routes())
        .merge(hosted::routes())
        .merge(hosts::routes())
        .merge(mail::routes())
        .merge(model::routes())
        .merge(order_backend::routes())
        .merge(orders::routes())
        .merge(provenance::routes())
        .merge(rehearsals::routes())
        .merge(remarkable::routes())
        .merge(rules::routes())
        .merge(runs::routes())
        .merge(secrets::routes())
        .merge(settings::routes())
        .merge(status::routes())
        .merge(storage::routes())
        .merge(sync::routes())
        .merge(tools::routes())
        .merge(undo::routes())
        .merge(vaults::routes())
        .fallback(async || Failure::from(Error::not_found("The control API has no such route.")))
        .layer(from_fn_with_state(app.clone(), auth::require_owner))
        // Its credential is the one-time code in its body.
        .route("/sessions", post(auth::open_session))
        .layer(map_response(finish))
}
